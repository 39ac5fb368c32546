CREATE TABLE played_runs (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

ALTER TABLE sessions ADD COLUMN run TEXT;
