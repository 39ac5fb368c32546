-- It refers to the run, since an attempt's row is written anew whenever it gains a metric.
CREATE TABLE explanations (
    attempt TEXT PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    -- The task's key, and a digest of its gold and its database when it was explained.
    task TEXT NOT NULL,
    digest TEXT NOT NULL,
    gist TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX explanations_by_run ON explanations (run);
