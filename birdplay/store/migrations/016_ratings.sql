-- What a person thinks of a question that a mutation rewrote.
CREATE TABLE ratings (
    -- Its name and the time when it was made, since a name can be used again.
    mutation TEXT NOT NULL,
    task TEXT NOT NULL,
    rating TEXT NOT NULL,
    PRIMARY KEY (mutation, task)
);
