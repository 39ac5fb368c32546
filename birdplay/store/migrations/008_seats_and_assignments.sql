-- When they were last signed out. NULL while they are in, and for those signed out before this.
ALTER TABLE guests ADD COLUMN signed_out TEXT;

-- Who sits where in a session for two people. In any other, the seat follows from the players.
CREATE TABLE guest_seats (
    session TEXT NOT NULL REFERENCES sessions (id),
    seat TEXT NOT NULL CHECK (seat IN ('agent', 'user')),
    guest TEXT NOT NULL REFERENCES guests (id),
    PRIMARY KEY (session, seat)
);

-- The class's earlier tasks. The present one is in its rules.
CREATE TABLE ended_assignments (
    id INTEGER PRIMARY KEY,
    body TEXT NOT NULL
);
