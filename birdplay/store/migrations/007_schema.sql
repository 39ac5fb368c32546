-- The first format that was released. The files after this one change it.

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    updated TEXT NOT NULL,
    draft TEXT NOT NULL DEFAULT '',
    run TEXT
);
CREATE INDEX sessions_by_update ON sessions (updated);
CREATE INDEX sessions_by_run ON sessions (run);

CREATE TABLE events (
    session TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    action_id TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, position),
    UNIQUE (session, action_id)
);
CREATE INDEX events_by_task ON events (json_extract(body, '$.task.instance_id')) WHERE position = 0;

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE run_headers (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE attempts (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES run_headers (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (run, position)
);

-- Apart from the attempts, which are read by the thousand.
CREATE TABLE transcripts (
    attempt TEXT PRIMARY KEY REFERENCES attempts (id) ON DELETE CASCADE,
    -- What a search looks in, case-folded.
    words TEXT NOT NULL,
    -- NULL where a session holds it.
    body TEXT
);

CREATE TABLE labels (
    id TEXT PRIMARY KEY,
    fault TEXT,
    note TEXT NOT NULL
);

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

CREATE TABLE trees (
    id TEXT PRIMARY KEY,
    -- The run that it belongs to, or blank.
    run TEXT NOT NULL,
    -- It grows with every change, so that a reader knows when its copy is stale.
    revision INTEGER NOT NULL,
    summary TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX trees_by_run ON trees (run);

-- Every version of all that annotators write. The newest at each place is the one that holds.
CREATE TABLE revisions (
    dataset TEXT NOT NULL COLLATE NOCASE,
    kind TEXT NOT NULL,
    -- A task's key, or a database's name.
    subject TEXT NOT NULL,
    -- Blank for what the team shares.
    annotator TEXT NOT NULL,
    version INTEGER NOT NULL,
    at TEXT NOT NULL,
    deed TEXT NOT NULL,
    tab TEXT NOT NULL,
    step INTEGER NOT NULL,
    -- The versions that undo and redo lead to. 0 is the state before the first.
    undo_to INTEGER,
    redo_to INTEGER,
    body TEXT NOT NULL,
    PRIMARY KEY (dataset, kind, subject, annotator, version)
);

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
