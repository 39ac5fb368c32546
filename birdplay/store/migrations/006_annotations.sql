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

CREATE INDEX events_by_task ON events (json_extract(body, '$.task.instance_id')) WHERE position = 0;
