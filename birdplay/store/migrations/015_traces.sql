-- How a pipeline answered one question.
CREATE TABLE traces (
    id TEXT PRIMARY KEY,
    -- The run and the session that it belongs to. Either may be blank.
    run TEXT NOT NULL,
    session TEXT NOT NULL,
    -- It grows with every change, so that a reader knows when its copy is stale.
    revision INTEGER NOT NULL,
    summary TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX traces_by_run ON traces (run);
CREATE INDEX traces_by_session ON traces (session);

CREATE TRIGGER traces_go_with_their_run AFTER DELETE ON runs
BEGIN DELETE FROM traces WHERE run = old.id; END;
CREATE TRIGGER traces_go_with_their_session AFTER DELETE ON sessions
BEGIN DELETE FROM traces WHERE session = old.id; END;
