ALTER TABLE played_runs RENAME TO run_headers;
-- It grows with every change to the run, so that a reader knows when its copy is stale.
ALTER TABLE run_headers ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

CREATE TABLE attempts (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES run_headers (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (run, position)
);

-- Apart from the attempts, which are read by the thousand.
CREATE TABLE transcripts (
    attempt TEXT PRIMARY KEY REFERENCES attempts (id) ON DELETE CASCADE,
    -- What a search looks in, case-folded.
    words TEXT NOT NULL,
    -- NULL where a session holds it.
    body TEXT
);

CREATE TABLE labels (
    id TEXT PRIMARY KEY,
    fault TEXT,
    note TEXT NOT NULL
);

CREATE INDEX sessions_by_run ON sessions (run);

INSERT INTO attempts
SELECT id, run, position, json_set(
    body,
    '$.case', id,
    '$.failure', CASE json_extract(body, '$.ending')
        WHEN 'solved' THEN NULL
        WHEN 'paused' THEN 'outage'
        WHEN 'skipped' THEN 'not_played'
        WHEN 'broken_task' THEN 'broken_task'
        ELSE 'unknown'
    END
)
FROM (
    SELECT coalesce(json_extract(result.value, '$.session'), header.id || result.key) AS id,
           header.id AS run, result.key AS position, result.value AS body
    FROM run_headers AS header, json_each(header.body, '$.results') AS result
);
UPDATE run_headers SET body = json_remove(body, '$.results');
