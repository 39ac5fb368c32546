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
