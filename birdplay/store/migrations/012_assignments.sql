CREATE TABLE assignments (
    id TEXT PRIMARY KEY,
    -- When it closes or closed, in seconds since 1970. Infinite until the host closes it.
    closes REAL NOT NULL,
    -- Greater than any other row's when it was last written, so that a page knows that it is stale.
    revision INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX assignments_by_closing ON assignments (closes);
CREATE INDEX assignments_by_revision ON assignments (revision);

-- Each task that was ever set becomes an assignment, with a period for each time that it was set.
INSERT INTO ended_assignments (body)
SELECT json_extract(body, '$.assignment') FROM class WHERE json_type(body, '$.assignment') = 'object';

INSERT INTO assignments
SELECT lower(hex(randomblob(8))), CASE WHEN count(ended) < count(*) THEN 9e999 ELSE 0 END, max(id), json_object(
    'name', substr(task, instr(task, '/') + 1),
    'tasks', json_array(json_object('dataset', dataset, 'task', task)),
    'periods', json_group_array(json(period))
)
FROM (
    SELECT id, json_extract(body, '$.dataset') AS dataset, json_extract(body, '$.task') AS task,
        json_extract(body, '$.ended') AS ended,
        json_object(
            'opens', json_extract(body, '$.at'),
            'closes', json_extract(body, '$.ended'),
            'mode', json_extract(body, '$.mode'),
            'patience', json_extract(body, '$.patience'),
            'lenient', json('true')
        ) AS period
    FROM ended_assignments ORDER BY id
)
GROUP BY dataset, task ORDER BY min(id);

UPDATE assignments SET body = json_set(body, '$.id', id);
UPDATE class SET body = json_remove(body, '$.assignment');
DROP TABLE ended_assignments;

-- Its dataset's name and its task's key, as in demo/cafe/cafe_1. Blank for a draft or an own question.
ALTER TABLE guest_sessions ADD COLUMN task TEXT NOT NULL DEFAULT '';
UPDATE guest_sessions SET task = coalesce((
    SELECT json_extract(body, '$.dataset') || '/' || json_extract(body, '$.task.selected_database')
        || '/' || json_extract(body, '$.task.instance_id')
    FROM events WHERE events.session = guest_sessions.session AND position = 0
        AND json_extract(body, '$.annotator') = '' AND NOT json_extract(body, '$.own_question')
), '');
CREATE INDEX guest_sessions_by_task ON guest_sessions (task, guest);

-- What they type beside their name to come back. NULL until it is first shown.
ALTER TABLE guests ADD COLUMN code TEXT;
-- How many codes were tried for their name in the minute that is named, counted from 1970.
ALTER TABLE guests ADD COLUMN guesses INTEGER NOT NULL DEFAULT 0;
ALTER TABLE guests ADD COLUMN guessed_in INTEGER NOT NULL DEFAULT 0;
-- Whether the class's cap on model calls is theirs to use.
ALTER TABLE guests ADD COLUMN has_allowance INTEGER NOT NULL DEFAULT 1;

CREATE TABLE hints (
    session TEXT NOT NULL REFERENCES sessions (id),
    -- That of the submission which it is about.
    position INTEGER NOT NULL,
    at TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (session, position)
);
