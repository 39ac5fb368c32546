-- The id under which an outside agent started the episode at a position of its run.
CREATE TABLE episode_starts (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (run, position),
    UNIQUE (run, id)
);

-- An agent that merely stopped playing was logged in the same words as one that chose give_up.
UPDATE events SET body = json_set(body, '$.why', 'The agent left before the task had ended.')
WHERE action_id = 'end' AND json_extract(body, '$.ending') = 'gave_up';
