CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    updated TEXT NOT NULL,
    draft TEXT NOT NULL DEFAULT ''
);
CREATE INDEX sessions_by_update ON sessions (updated);

CREATE TABLE events (
    session TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    action_id TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, position),
    UNIQUE (session, action_id)
);

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
