CREATE TABLE checks (
    dataset TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE console_runs (
    id INTEGER PRIMARY KEY,
    console TEXT NOT NULL,
    at TEXT NOT NULL,
    sql TEXT NOT NULL,
    outcome TEXT NOT NULL,
    failed INTEGER NOT NULL,
    -- A JSON list of [sql, failed] for what changed the copy. NULL if none did, and after a reset.
    changes TEXT
);
CREATE INDEX console_runs_by_console ON console_runs (console, id);

CREATE TABLE console_drafts (
    console TEXT PRIMARY KEY,
    draft TEXT NOT NULL
);
