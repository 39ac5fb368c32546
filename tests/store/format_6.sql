BEGIN TRANSACTION;
CREATE TABLE attempts (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES run_headers (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (run, position)
);
CREATE TABLE checks (
    dataset TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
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
CREATE TABLE events (
    session TEXT NOT NULL REFERENCES sessions (id),
    position INTEGER NOT NULL,
    action_id TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, position),
    UNIQUE (session, action_id)
);
INSERT INTO "events" VALUES('c46e9b68ddff28ab',0,'start','{"version":1,"at":"2026-12-25T20:02:51.916627Z","kind":"started","dataset":"demo","digest":"ec3c3b5b434f59493ba5216934cc3fd10d519cf9c37a92d8d658bfbd06c90b51","dumps_digest":"f1903953fb4aed3adc7dbffdb885763a93136c61f1c54bdc33dd5418b54dd677","task":{"query":"","sol_sql":["SELECT item_name FROM menu_items WHERE price < 3"],"test_cases":[],"external_knowledge":[],"category":"Query","conditions":{"decimal":-1,"distinct":false,"order":false},"instance_id":"cafe_eae256","selected_database":"cafe","amb_user_query":"Which things are cheap?","user_query_ambiguity":{"critical_ambiguity":[{"term":"cheap","sql_snippet":"price < 3","is_mask":false,"type":"semantic_ambiguity","deleted_knowledge":[],"clarification":"","readings":[],"term_span":[17,22],"sql_span":[39,48]}],"non_critical_ambiguity":[]},"knowledge_ambiguity":[],"preprocess_sql":[],"clean_up_sqls":[],"follow_up":null,"difficulty_tier":"","scoring":""},"mode":"a","patience":3,"budget":14.0,"seats":{"agent":"person","user":"scripted"},"owner":"","parent":null,"server_version":"16.15","collation":"en_US.utf8","dialect":"postgres","seed":528294,"max_questions":null,"own_question":false,"user_key":"","run":null,"rollouts":null,"annotator":"Ada","additions":{"knowledge":{"12":{"id":12,"knowledge":"Entry 12","description":"","definition":"","type":"domain_knowledge","children_knowledge":[-1]}},"meanings":{"cafe|orders|status":"Paid or not."}}}');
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
INSERT INTO "revisions" VALUES('demo','team','','',1,'2026-12-25T20:02:49.980103+00:00','Turned blind work on','',0,0,NULL,'{"blind": true}');
INSERT INTO "revisions" VALUES('demo','origin','cafe/cafe_eae256','',1,'2026-12-25T20:02:49.981429+00:00','Began a task','',0,0,NULL,'{"author": "Ada", "record": {"instance_id": "cafe_eae256", "selected_database": "cafe", "amb_user_query": "", "query": "", "sol_sql": [], "external_knowledge": [], "test_cases": [], "category": "Query", "conditions": {"decimal": -1, "distinct": false, "order": false}, "preprocess_sql": [], "clean_up_sqls": [], "user_query_ambiguity": {"critical_ambiguity": [], "non_critical_ambiguity": []}, "knowledge_ambiguity": []}}');
INSERT INTO "revisions" VALUES('demo','draft','cafe/cafe_eae256','Ada',1,'2026-12-25T20:02:49.981501+00:00','Began it','',0,0,NULL,'{"status": "draft"}');
INSERT INTO "revisions" VALUES('demo','draft','cafe/cafe_eae256','Ada',2,'2026-12-25T20:02:49.989089+00:00','Edited the ambiguous request','',0,1,NULL,'{"vague": "Which things are cheap?", "labels": [], "status": "draft", "offered": [], "dismissed": [], "dispute_reason": "", "dispute_sql": "", "dispute_phase": 1}');
INSERT INTO "revisions" VALUES('demo','draft','cafe/cafe_eae256','Ada',3,'2026-12-25T20:02:49.992114+00:00','Edited the gold SQL','',0,2,NULL,'{"vague": "Which things are cheap?", "gold": "SELECT item_name FROM menu_items WHERE price < 3", "labels": [], "status": "draft", "offered": [], "dismissed": [], "dispute_reason": "", "dispute_sql": "", "dispute_phase": 1}');
INSERT INTO "revisions" VALUES('demo','draft','cafe/cafe_eae256','Ada',4,'2026-12-25T20:02:49.994227+00:00','Marked “cheap”','',0,3,NULL,'{"vague": "Which things are cheap?", "gold": "SELECT item_name FROM menu_items WHERE price < 3", "labels": [{"id": "a", "group": "critical_ambiguity", "term": "cheap", "span": [17, 22], "wordless": false, "sql_snippet": "price < 3", "sql_span": [39, 48], "type": "semantic_ambiguity", "is_mask": false, "clarification": "", "readings": [], "hides": [], "origin": "", "record": {}}], "status": "draft", "offered": [], "dismissed": [], "dispute_reason": "", "dispute_sql": "", "dispute_phase": 1}');
INSERT INTO "revisions" VALUES('demo','additions','cafe','',1,'2026-12-25T20:02:50.000393+00:00','Added entry 12 (Ada)','',0,0,NULL,'{"knowledge": {"12": {"id": 12, "knowledge": "Entry 12", "description": "", "definition": "", "type": "domain_knowledge", "children_knowledge": [-1]}}, "meanings": {}}');
INSERT INTO "revisions" VALUES('demo','additions','cafe','',2,'2026-12-25T20:02:50.004289+00:00','Edited the meaning of orders.status (Ada)','',0,1,NULL,'{"knowledge": {"12": {"id": 12, "knowledge": "Entry 12", "description": "", "definition": "", "type": "domain_knowledge", "children_knowledge": [-1]}}, "meanings": {"cafe|orders|status": "Paid or not."}}');
INSERT INTO "revisions" VALUES('demo','draft','cafe/cafe_eae256','Ada',5,'2026-12-25T20:02:50.012467+00:00','Set it to done','',0,4,NULL,'{"vague": "Which things are cheap?", "gold": "SELECT item_name FROM menu_items WHERE price < 3", "labels": [{"id": "a", "group": "critical_ambiguity", "term": "cheap", "span": [17, 22], "wordless": false, "sql_snippet": "price < 3", "sql_span": [39, 48], "type": "semantic_ambiguity", "is_mask": false, "clarification": "", "readings": [], "hides": [], "origin": "", "record": {}}], "status": "done", "offered": [], "dismissed": [], "dispute_reason": "", "dispute_sql": "", "dispute_phase": 1}');
INSERT INTO "revisions" VALUES('demo','draft','cafe/cafe_eae256','Bo',1,'2026-12-25T20:02:50.016581+00:00','Edited the dispute’s reason','',0,0,NULL,'{"labels": [], "status": "draft", "offered": [], "dismissed": [], "dispute_reason": "Too few.", "dispute_sql": "", "dispute_phase": 1}');
INSERT INTO "revisions" VALUES('demo','draft','cafe/cafe_eae256','Bo',2,'2026-12-25T20:02:50.019187+00:00','Set it to done','',0,1,NULL,'{"labels": [], "status": "done", "offered": [], "dismissed": [], "dispute_reason": "Too few.", "dispute_sql": "", "dispute_phase": 1}');
INSERT INTO "revisions" VALUES('demo','choices','cafe/cafe_eae256','',1,'2026-12-25T20:02:50.027582+00:00','Took Ada’s version (Bo)','',0,0,NULL,'{"8b624a702d82c892": "Ada"}');
CREATE TABLE "run_headers" (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
, revision INTEGER NOT NULL DEFAULT 0);
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    updated TEXT NOT NULL,
    draft TEXT NOT NULL DEFAULT ''
, run TEXT);
INSERT INTO "sessions" VALUES('c46e9b68ddff28ab','2026-12-25T20:02:51.916627+00:00','',NULL);
CREATE TABLE transcripts (
    attempt TEXT PRIMARY KEY REFERENCES attempts (id) ON DELETE CASCADE,
    -- What a search looks in, case-folded.
    words TEXT NOT NULL,
    -- NULL where a session holds it.
    body TEXT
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
CREATE INDEX sessions_by_update ON sessions (updated);
CREATE INDEX console_runs_by_console ON console_runs (console, id);
CREATE INDEX sessions_by_run ON sessions (run);
CREATE INDEX trees_by_run ON trees (run);
CREATE INDEX events_by_task ON events (json_extract(body, '$.task.instance_id')) WHERE position = 0;
COMMIT;
PRAGMA user_version = 6;
