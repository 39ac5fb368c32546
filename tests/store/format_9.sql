BEGIN TRANSACTION;
CREATE TABLE annotated_datasets (
    annotation_set TEXT NOT NULL COLLATE NOCASE,
    name TEXT NOT NULL COLLATE NOCASE,
    digest TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    -- Of several sets for one dataset, that of the last row is in use.
    PRIMARY KEY (name, digest, annotation_set)
);
INSERT INTO "annotated_datasets" VALUES('own','own','f5823ff11fac49185c4b3740b2557bbce8a1d3fcfd0d91eccef96efa6e9c7389','{"tasks":{"shop/t1":{"requests":"78d551978f9e9345","gold":"9a399e045d6e810d"}},"databases":{"shop":{"data":"0022a72eec2f5a43c44cc5bd02f18e1c1949b1827eb1a454745932e9fb7f62d0","schema_text":"95a9e77eb854f050","knowledge":"4f53cda18c2baa0c"}}}');
CREATE TABLE attempts (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES run_headers (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (run, position)
);
INSERT INTO "attempts" VALUES('eb777c82865f2cc9','34fa942dcb4a04df',0,'{"case":"eb777c82865f2cc9","task":"t1","database":"shop","ending":"solved","reward":1.0,"phases_passed":1,"official":false,"strict":true,"submitted":1,"request":"List the name of every item.","traits":{"category":"Query","joins":0,"phases":1},"scores":{"ex":1,"soft_f1":1.0,"techniques":{"execution_accuracy":{"exp":1.0,"exr":1.0,"f1":1.0},"exact_column_and_exact_cell":{"exp":1.0,"exr":1.0,"f1":1.0},"exact_column_and_partial_cell":{"exp":1.0,"exr":1.0,"f1":1.0},"semantic_column_and_exact_cell":{"note":"It needs a model for embeddings, which a run calls only on request."},"semantic_column_and_partial_cell":{"note":"It needs a model for embeddings, which a run calls only on request."},"no_column_and_partial_cell":{"exp":1.0,"exr":1.0,"f1":1.0},"unified_column_and_semantic_row":{"note":"It needs a model for embeddings, which a run calls only on request."}}}}');
CREATE TABLE checks (
    dataset TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
CREATE TABLE class (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    body TEXT NOT NULL
);
INSERT INTO "class" VALUES(1,'{"join_key":"join-key","host_key":"host-key","gold":false,"model_calls":0,"assignment":null}');
CREATE TABLE console_drafts (
    console TEXT PRIMARY KEY,
    draft TEXT NOT NULL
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
CREATE TABLE ended_assignments (
    id INTEGER PRIMARY KEY,
    body TEXT NOT NULL
);
INSERT INTO "ended_assignments" VALUES(1,'{"dataset":"own","task":"shop/t1","mode":"a","patience":3,"at":"2026-12-29T15:32:14.523959Z","ended":"2026-12-29T15:32:15.758581Z"}');
CREATE TABLE events (
    session TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    action_id TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, position),
    UNIQUE (session, action_id)
);
INSERT INTO "events" VALUES('235d09b7d5271767',0,'start','{"version":1,"at":"2026-12-29T15:32:14.691827Z","kind":"started","dataset":"own","digest":"f5823ff11fac49185c4b3740b2557bbce8a1d3fcfd0d91eccef96efa6e9c7389","dumps_digest":"0022a72eec2f5a43c44cc5bd02f18e1c1949b1827eb1a454745932e9fb7f62d0","task":{"query":"List the name of every item.","sol_sql":["SELECT COUNT( DISTINCT price) FROM items"],"test_cases":[],"external_knowledge":[],"category":"Query","conditions":{"decimal":-1,"distinct":false,"order":false},"instance_id":"t1","selected_database":"shop","amb_user_query":"Show me the things.","user_query_ambiguity":{"critical_ambiguity":[],"non_critical_ambiguity":[]},"knowledge_ambiguity":[],"preprocess_sql":[],"clean_up_sqls":[],"follow_up":null,"difficulty_tier":"","scoring":""},"mode":"a","patience":3,"budget":12.0,"seats":{"agent":"person","user":"scripted"},"owner":"Zoë","parent":null,"server_version":"16.15","collation":"en_US.utf8","dialect":"postgres","seed":0,"max_questions":null,"own_question":false,"user_key":"","run":null,"rollouts":null,"annotator":"","additions":{"knowledge":{},"meanings":{}},"strictly":true}');
INSERT INTO "events" VALUES('235d09b7d5271767',1,'b7ffb4dca73e3bef','{"version":1,"at":"2026-12-29T15:32:15.615382Z","usage":null,"by":"","action":{"tool":"submit_sql","args":{"sql":"SELECT COUNT(DISTINCT price) FROM items"}},"seconds":0.20971055700010766,"thought":"","tree":"","kind":"submitted","verdict":{"outcome":"pass","strict":true,"passed_officially":false,"error":null,"detail":null,"compared_sql":["SELECT COUNT(DISTINCT price) FROM items"],"may_have_written":false,"cause":"grader_rewrite","assertion":null,"gold_passes":false}}');
CREATE TABLE guest_seats (
    session TEXT NOT NULL REFERENCES sessions (id),
    seat TEXT NOT NULL CHECK (seat IN ('agent', 'user')),
    guest TEXT NOT NULL REFERENCES guests (id),
    PRIMARY KEY (session, seat)
);
CREATE TABLE guest_sessions (
    guest TEXT NOT NULL REFERENCES guests (id),
    session TEXT NOT NULL REFERENCES sessions (id),
    PRIMARY KEY (guest, session)
);
INSERT INTO "guest_sessions" VALUES('6b0ba24118ff5df4','235d09b7d5271767');
CREATE TABLE guests (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    -- The name without its letter case.
    folded TEXT NOT NULL UNIQUE,
    -- The secret in their browser. NULL once they are signed out.
    pass TEXT UNIQUE,
    model_calls INTEGER NOT NULL DEFAULT 0
, signed_out TEXT);
INSERT INTO "guests" VALUES('6b0ba24118ff5df4','Zoë','zoë',NULL,0,'2026-12-29T15:32:15.804731+00:00');
CREATE TABLE labels (
    id TEXT PRIMARY KEY,
    fault TEXT,
    note TEXT NOT NULL
);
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
CREATE TABLE "run_headers" (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
, revision INTEGER NOT NULL DEFAULT 0);
INSERT INTO "run_headers" VALUES('34fa942dcb4a04df','{"version":1,"id":"34fa942dcb4a04df","at":"2026-12-29T15:32:16.392515Z","kind":"graded","source":"p.jsonl","dataset":"own","digest":"f5823ff11fac49185c4b3740b2557bbce8a1d3fcfd0d91eccef96efa6e9c7389","server_version":"16.15","collation":"en_US.utf8","agent":"","user":"","mode":"single","patience":null,"max_questions":null,"seed":0,"evidence":false,"cot":false,"rollouts":null,"models":{},"group":"","tasks":["shop/t1"],"tested":0,"scored_strictly":1,"phase":1,"notes":[]}',0);
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
INSERT INTO "runs" VALUES('34fa942dcb4a04df','{"version":1,"id":"34fa942dcb4a04df","at":"2026-12-29T15:32:16.392515Z","dataset":"own","digest":"f5823ff11fac49185c4b3740b2557bbce8a1d3fcfd0d91eccef96efa6e9c7389","server_version":"16.15","collation":"en_US.utf8","phase":1,"results":[{"task":"t1","database":"shop","sql":["SELECT 2"],"verdict":{"outcome":"pass","strict":true,"passed_officially":false,"error":null,"detail":null,"compared_sql":["SELECT 2"],"may_have_written":false,"cause":"grader_rewrite","assertion":null,"gold_passes":false},"metrics":{"ex":1,"soft_f1":1.0,"techniques":{"execution_accuracy":{"exp":1.0,"exr":1.0,"f1":1.0,"note":null},"exact_column_and_exact_cell":{"exp":1.0,"exr":1.0,"f1":1.0,"note":null},"exact_column_and_partial_cell":{"exp":1.0,"exr":1.0,"f1":1.0,"note":null},"semantic_column_and_exact_cell":{"exp":null,"exr":null,"f1":null,"note":"It needs a model for embeddings, which a run calls only on request."},"semantic_column_and_partial_cell":{"exp":null,"exr":null,"f1":null,"note":"It needs a model for embeddings, which a run calls only on request."},"no_column_and_partial_cell":{"exp":1.0,"exr":1.0,"f1":1.0,"note":null},"unified_column_and_semantic_row":{"exp":null,"exr":null,"f1":null,"note":"It needs a model for embeddings, which a run calls only on request."}}}}],"warnings":[]}');
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    updated TEXT NOT NULL,
    draft TEXT NOT NULL DEFAULT ''
, run TEXT);
INSERT INTO "sessions" VALUES('235d09b7d5271767','2026-12-29T15:32:15.615382+00:00','',NULL);
CREATE TABLE transcripts (
    attempt TEXT PRIMARY KEY REFERENCES attempts (id) ON DELETE CASCADE,
    -- What a search looks in, case-folded.
    words TEXT NOT NULL,
    -- NULL where a session holds it.
    body TEXT
);
INSERT INTO "transcripts" VALUES('eb777c82865f2cc9','shop/t1


list the name of every item.
select 2','{"request":"List the name of every item.","turns":[{"tool":"submit_sql","args":{"sql":"SELECT 2"},"passed":true,"texts":["SELECT 2"],"verdict":{"outcome":"pass","strict":true,"passed_officially":false,"compared_sql":["SELECT 2"],"cause":"grader_rewrite"}}],"task":{"query":"List the name of every item.","sol_sql":["SELECT COUNT( DISTINCT price) FROM items"],"category":"Query","instance_id":"t1","selected_database":"shop","amb_user_query":"Show me the things."},"dumps_digest":"0022a72eec2f5a43c44cc5bd02f18e1c1949b1827eb1a454745932e9fb7f62d0"}');
CREATE TABLE trees (
    id TEXT PRIMARY KEY,
    -- The run that it belongs to, or blank.
    run TEXT NOT NULL,
    -- It grows with every change, so that a reader knows when its copy is stale.
    revision INTEGER NOT NULL,
    summary TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX sessions_by_update ON sessions (updated);
CREATE INDEX console_runs_by_console ON console_runs (console, id);
CREATE INDEX sessions_by_run ON sessions (run);
CREATE INDEX trees_by_run ON trees (run);
CREATE INDEX events_by_task ON events (json_extract(body, '$.task.instance_id')) WHERE position = 0;
COMMIT;
PRAGMA user_version = 9;
