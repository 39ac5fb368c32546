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
CREATE TABLE class (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    body TEXT NOT NULL
);
INSERT INTO "class" VALUES(1,'{"join_key":"join-key","host_key":"host-key","gold":true,"model_calls":9,"assignment":{"dataset":"demo","task":"cafe/cafe_1","mode":"a","patience":3,"at":"2026-12-25T22:12:19.483612Z"}}');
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
INSERT INTO "events" VALUES('98c9b7fa5b8e6258',0,'start','{"version":1,"at":"2026-12-25T22:12:19.488802Z","kind":"started","dataset":"demo","digest":"97ca7fc638acb3bde98cbbfe6c9c998587f83d9c86ed347d9fc6f34f9076ee91","dumps_digest":"f1903953fb4aed3adc7dbffdb885763a93136c61f1c54bdc33dd5418b54dd677","task":{"query":"Which three menu items have the highest Units Sold? Give each one’s name and its Units Sold, highest first.","sol_sql":["SELECT m.item_name, SUM(l.quantity) AS units_sold\nFROM menu_items m\nJOIN order_lines l USING (item_id)\nJOIN orders o USING (order_id)\nWHERE o.status = ''paid''\nGROUP BY m.item_name\nORDER BY units_sold DESC\nLIMIT 3"],"test_cases":[],"external_knowledge":[7,1],"category":"Query","conditions":{"decimal":-1,"distinct":false,"order":true},"instance_id":"cafe_1","selected_database":"cafe","amb_user_query":"What are our most popular items? I’d like each one’s name and how many we sold, for the chalkboard.","user_query_ambiguity":{"critical_ambiguity":[{"term":"most popular items","sql_snippet":"LIMIT 3","is_mask":false,"type":"intent_ambiguity","deleted_knowledge":[],"clarification":"The three that we sold the most of, with the best seller first. The chalkboard only has room for three.","readings":[{"meaning":"The five that sold the most","sql_snippet":"LIMIT 5"},{"meaning":"The one that sold the most","sql_snippet":"LIMIT 1"}]},{"term":"sold","sql_snippet":"o.status = ''paid''","is_mask":false,"type":"semantic_ambiguity","deleted_knowledge":[],"clarification":"Add up the quantities, but only of orders that were paid. Refunded and cancelled ones don’t count as sold.","readings":[{"meaning":"Everything that was ordered, whatever became of it","sql_snippet":"o.status IS NOT NULL"},{"meaning":"Everything that was not cancelled","sql_snippet":"o.status <> ''cancelled''"}]}],"non_critical_ambiguity":[{"term":"order","sql_snippet":"ORDER BY units_sold DESC","is_mask":false,"type":"sort_ambiguity","deleted_knowledge":[],"clarification":"Put the best seller first.","readings":[]}]},"knowledge_ambiguity":[],"preprocess_sql":[],"clean_up_sqls":[],"follow_up":{"query":"Lovely. Now the same again, but only for orders placed through the app.","sol_sql":["SELECT m.item_name, SUM(l.quantity) AS units_sold\nFROM menu_items m\nJOIN order_lines l USING (item_id)\nJOIN orders o USING (order_id)\nWHERE o.status = ''paid'' AND o.channel = ''app''\nGROUP BY m.item_name\nORDER BY units_sold DESC\nLIMIT 3"],"test_cases":[],"external_knowledge":[7],"category":"Query","conditions":{"decimal":-1,"distinct":false,"order":true},"type":"constraint_change"},"difficulty_tier":"Simple","scoring":""},"mode":"a","patience":3,"budget":16.0,"seats":{"agent":"person","user":"scripted"},"owner":"Zoë","parent":null,"server_version":"16.15","collation":"en_US.utf8","dialect":"postgres","seed":0,"max_questions":null,"own_question":false,"user_key":"","run":null,"rollouts":null,"annotator":"","additions":{"knowledge":{},"meanings":{}}}');
INSERT INTO "events" VALUES('98c9b7fa5b8e6258',1,'62034dce12ef7dfd','{"version":1,"at":"2026-12-25T22:12:19.492341Z","usage":null,"by":"","action":{"tool":"ask_user","args":{"question":"What is most popular?"}},"seconds":0.000054091000492917374,"thought":"","tree":"","kind":"asked"}');
INSERT INTO "events" VALUES('98c9b7fa5b8e6258',2,'reply-2','{"version":1,"at":"2026-12-25T22:12:20.251390Z","usage":null,"by":"","kind":"replied","text":"The three that we sold the most of, with the best seller first. The chalkboard only has room for three.","route":"AMB","subject":"most popular items","source":"the clarification","stock":false}');
CREATE TABLE guest_sessions (
    guest TEXT NOT NULL REFERENCES guests (id),
    session TEXT NOT NULL REFERENCES sessions (id),
    PRIMARY KEY (guest, session)
);
INSERT INTO "guest_sessions" VALUES('73d733aadbd5f40f','98c9b7fa5b8e6258');
CREATE TABLE guests (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    -- The name without its letter case.
    folded TEXT NOT NULL UNIQUE,
    -- The secret in their browser. NULL once they are signed out.
    pass TEXT UNIQUE,
    model_calls INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "guests" VALUES('73d733aadbd5f40f','Zoë','zoë','guest-key',0);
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
INSERT INTO "revisions" VALUES('demo','draft','cafe/cafe_2','Zoë',1,'2026-12-25T22:12:20.268613+00:00','Set it to done','',0,0,NULL,'{"labels": [{"id": "1", "group": "critical_ambiguity", "term": "best customers", "span": [12, 26], "wordless": false, "sql_snippet": "LIMIT 5", "sql_span": [292, 299], "type": "intent_ambiguity", "is_mask": false, "clarification": "The five who have spent the most with us, the biggest spender first.", "readings": [{"meaning": "The ten who spent the most", "sql_snippet": "LIMIT 10"}, {"meaning": "The three who spent the most", "sql_snippet": "LIMIT 3"}], "hides": [], "origin": "", "record": {"term": "best customers", "sql_snippet": "LIMIT 5", "is_mask": false, "type": "intent_ambiguity", "clarification": "The five who have spent the most with us, the biggest spender first.", "readings": [{"meaning": "The ten who spent the most", "sql_snippet": "LIMIT 10"}, {"meaning": "The three who spent the most", "sql_snippet": "LIMIT 3"}]}}, {"id": "2", "group": "critical_ambiguity", "term": "spent", "span": [65, 70], "wordless": false, "sql_snippet": "SUM(l.quantity * m.price * (1 - l.discount_pct / 100.0))", "sql_span": [26, 82], "type": "knowledge_linking_ambiguity", "is_mask": true, "clarification": "I mean their Net Spend: what they paid after discounts, leaving out refunded and cancelled orders.", "readings": [{"meaning": "Menu prices, before any discount", "sql_snippet": "SUM(l.quantity * m.price)"}], "hides": [], "origin": "", "record": {"term": "spent", "sql_snippet": "SUM(l.quantity * m.price * (1 - l.discount_pct / 100.0))", "is_mask": true, "type": "knowledge_linking_ambiguity", "clarification": "I mean their Net Spend: what they paid after discounts, leaving out refunded and cancelled orders.", "readings": [{"meaning": "Menu prices, before any discount", "sql_snippet": "SUM(l.quantity * m.price)"}]}}, {"id": "3", "group": "knowledge_ambiguity", "term": "Line Value", "span": null, "wordless": false, "sql_snippet": "SUM(l.quantity * m.price * (1 - l.discount_pct / 100.0))", "sql_span": [26, 82], "type": "knowledge_ambiguity", "is_mask": false, "clarification": "A line\u2019s value is its quantity times the item\u2019s price, less that line\u2019s percentage discount.", "readings": [{"meaning": "The discount comes off only one of the items", "sql_snippet": "SUM(m.price * (l.quantity - l.discount_pct / 100.0))"}], "hides": [0], "origin": "", "record": {"term": "Line Value", "sql_snippet": "SUM(l.quantity * m.price * (1 - l.discount_pct / 100.0))", "is_mask": false, "type": "knowledge_ambiguity", "deleted_knowledge": 0, "clarification": "A line\u2019s value is its quantity times the item\u2019s price, less that line\u2019s percentage discount.", "readings": [{"meaning": "The discount comes off only one of the items", "sql_snippet": "SUM(m.price * (l.quantity - l.discount_pct / 100.0))"}]}}, {"id": "4", "group": "non_critical_ambiguity", "term": "order", "span": null, "wordless": true, "sql_snippet": "ORDER BY net_spend DESC", "sql_span": [268, 291], "type": "sort_ambiguity", "is_mask": false, "clarification": "The biggest spender goes first.", "readings": [], "hides": [], "origin": "", "record": {"term": "order", "sql_snippet": "ORDER BY net_spend DESC", "is_mask": false, "type": "sort_ambiguity", "clarification": "The biggest spender goes first."}}], "status": "done", "offered": [], "dismissed": [], "dispute_reason": "", "dispute_sql": "", "dispute_phase": 1}');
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
INSERT INTO "sessions" VALUES('98c9b7fa5b8e6258','2026-12-25T22:12:20.251390+00:00','SELECT 7',NULL);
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
PRAGMA user_version = 7;
