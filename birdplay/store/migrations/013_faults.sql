-- What is wrong with the answers of a class. Students who submit the same SQL share a row.
CREATE TABLE faults (
    -- Of the task, its database, the phase and the SQL.
    digest TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
