-- The secrets in the two links, what guests may do, and the class's task. It has one row.
CREATE TABLE class (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    body TEXT NOT NULL
);

CREATE TABLE guests (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    -- The name without its letter case.
    folded TEXT NOT NULL UNIQUE,
    -- The secret in their browser. NULL once they are signed out.
    pass TEXT UNIQUE,
    model_calls INTEGER NOT NULL DEFAULT 0
);

-- The sessions that a guest began, or was invited into.
CREATE TABLE guest_sessions (
    guest TEXT NOT NULL REFERENCES guests (id),
    session TEXT NOT NULL REFERENCES sessions (id),
    PRIMARY KEY (guest, session)
);
