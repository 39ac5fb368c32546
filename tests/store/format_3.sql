BEGIN TRANSACTION;
CREATE TABLE checks (
    dataset TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
CREATE TABLE console_drafts (
    console TEXT PRIMARY KEY,
    draft TEXT NOT NULL
);
INSERT INTO "console_drafts" VALUES('me/demo/cafe/f1903953fb4aed3adc7dbffdb885763a93136c61f1c54bdc33dd5418b54dd677','SELECT 1');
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
INSERT INTO "console_runs" VALUES(1,'me/demo/cafe/f1903953fb4aed3adc7dbffdb885763a93136c61f1c54bdc33dd5418b54dd677','2026-12-25T11:31:49.067072+00:00','DELETE FROM order_lines WHERE order_id > 1','DELETE 897',0,'[["DELETE FROM order_lines WHERE order_id > 1", false]]');
INSERT INTO "console_runs" VALUES(2,'me/demo/cafe/f1903953fb4aed3adc7dbffdb885763a93136c61f1c54bdc33dd5418b54dd677','2026-12-25T11:31:49.103437+00:00','SELECT nothing','column "nothing" does not exist',1,NULL);
INSERT INTO "console_runs" VALUES(3,'me/demo/cafe/f1903953fb4aed3adc7dbffdb885763a93136c61f1c54bdc33dd5418b54dd677','2026-12-25T11:31:49.106057+00:00','SELECT count(*) FROM order_lines','1 row',0,NULL);
CREATE TABLE events (
    session TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    action_id TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, position),
    UNIQUE (session, action_id)
);
CREATE TABLE played_runs (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    updated TEXT NOT NULL,
    draft TEXT NOT NULL DEFAULT ''
, run TEXT);
CREATE INDEX sessions_by_update ON sessions (updated);
CREATE INDEX console_runs_by_console ON console_runs (console, id);
COMMIT;
PRAGMA user_version = 3;
