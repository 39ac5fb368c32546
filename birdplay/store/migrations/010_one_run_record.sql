ALTER TABLE revisions RENAME COLUMN deed TO summary;

-- A graded run had a second record, whose verdicts and ungraded SQL move to its attempts.
CREATE TEMP TABLE graded AS
SELECT attempts.id, json_extract(result.value, '$.verdict') AS verdict,
       json_extract(result.value, '$.verdict.outcome') AS outcome,
       json_extract(result.value, '$.sql') AS texts
FROM runs, json_each(runs.body, '$.results') AS result
CROSS JOIN attempts ON attempts.run = runs.id AND attempts.position = result.key;
CREATE INDEX temp.graded_by_id ON graded (id);

UPDATE attempts
SET body = json_set(body, '$.verdict', json((SELECT verdict FROM graded WHERE id = attempts.id)))
WHERE id IN (SELECT id FROM graded);

UPDATE attempts
SET body = json_set(
    body,
    '$.official', coalesce(
        json_extract(body, '$.verdict.passed_officially'),
        json_extract(body, '$.verdict.outcome') = 'pass'
    ),
    '$.strict', json_extract(body, '$.verdict.strict')
)
WHERE id IN (
    SELECT id FROM graded WHERE outcome IN ('pass', 'wrong', 'error', 'timeout', 'broken_task')
);

UPDATE transcripts
SET body = json_set(body, '$.ungraded_sql', json((SELECT texts FROM graded WHERE id = attempt)))
WHERE attempt IN (SELECT id FROM graded) AND json_extract(body, '$.turns') IS NULL;

DROP TABLE graded;
DROP TABLE runs;
ALTER TABLE run_headers RENAME TO runs;

CREATE TABLE attempts_by_task (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    -- The task's key: its database and its id.
    task TEXT NOT NULL,
    trial INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (run, task, trial)
);

-- An imported file may hold a task more than once.
INSERT INTO attempts_by_task
SELECT id, run, task, trial, json_set(body, '$.trial', trial)
FROM (
    SELECT *, row_number() OVER (PARTITION BY run, task ORDER BY position) - 1 AS trial
    FROM (
        SELECT *, json_extract(body, '$.database') || '/' || json_extract(body, '$.task') AS task
        FROM attempts
    )
);

DROP TABLE attempts;
ALTER TABLE attempts_by_task RENAME TO attempts;

-- Before there was a strict rule, a task that named no rule had the official one. It keeps that in
-- the sessions and runs of that time, which lack the fields that came with the strict rule.
UPDATE events SET body = json_set(body, '$.task.scoring', 'interact')
WHERE position = 0 AND json_type(body, '$.strictly') IS NULL
    AND trim(coalesce(json_extract(body, '$.task.scoring'), '')) = '';

UPDATE transcripts SET body = json_set(body, '$.task.scoring', 'interact')
WHERE json_type(body, '$.task') = 'object'
    AND trim(coalesce(json_extract(body, '$.task.scoring'), '')) = ''
    AND attempt IN (
        SELECT id FROM attempts
        WHERE run IN (SELECT id FROM runs WHERE json_type(body, '$.scored_strictly') IS NULL)
    );
