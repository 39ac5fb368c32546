CREATE TABLE towns (id integer PRIMARY KEY, name varchar(12) NOT NULL UNIQUE, region text);
CREATE TABLE clubs (code text PRIMARY KEY, title text NOT NULL, fee numeric(5, 2) CHECK (fee >= 0));
CREATE TABLE members (
    id integer PRIMARY KEY,
    name text NOT NULL,
    age integer CHECK (age BETWEEN 0 AND 120),
    town_id integer NOT NULL REFERENCES towns (id),
    mentor_id integer REFERENCES members (id),
    joined date NOT NULL,
    level text NOT NULL CHECK (level IN ('junior', 'senior')),
    weight double precision,
    locker text
);
CREATE TABLE signups (
    member_id integer NOT NULL REFERENCES members (id),
    code text NOT NULL REFERENCES clubs (code),
    PRIMARY KEY (member_id, code)
);
CREATE TABLE visits (
    id integer PRIMARY KEY,
    member_id integer REFERENCES members (id) ON DELETE CASCADE,
    minutes integer NOT NULL,
    paid double precision NOT NULL,
    began timestamp NOT NULL
);
CREATE TABLE notes (member_id integer, body text);
CREATE VIEW seniors AS SELECT id, name, age FROM members WHERE level = 'senior';

INSERT INTO towns VALUES (1, 'Leeds', 'North'), (2, 'York', 'North'), (3, 'Bath', 'South');
INSERT INTO clubs VALUES ('CH', 'Chess', 10), ('GO', 'Go', 12.5), ('SW', 'Swimming', 30);
INSERT INTO members VALUES
    (1, 'Ada', 34, 1, NULL, '2023-03-14', 'junior', 61.3, '12'),
    (2, 'Bo', 67, 1, 1, '2023-07-02', 'senior', 80.1, '47'),
    (3, 'Cy', 45, 2, 1, '2024-02-20', 'junior', 72.7, '31'),
    (4, 'Di', 72, 1, 2, '2024-09-09', 'senior', 58.9, '25'),
    (5, 'Ed', 19, 3, 2, '2022-11-30', 'junior', 90.2, '58');
INSERT INTO signups VALUES (1, 'CH'), (2, 'CH'), (3, 'CH'), (4, 'CH'), (1, 'GO'), (5, 'SW'), (2, 'GO');
INSERT INTO visits VALUES
    (1, 1, 30, 0.1, '2024-05-01 09:30:00'), (2, 1, 50, 0.2, '2024-05-02 10:00:00'),
    (3, 1, 70, 0.3, '2024-06-10 18:15:00'), (4, 1, 20, 0.7, '2024-06-11 08:45:00'),
    (5, 2, 90, 1.1, '2024-05-05 11:00:00'), (6, 3, 42, 2.2, '2024-07-07 14:00:00'),
    (7, 4, 16, 3.3, '2024-07-08 15:30:00'), (8, 5, 26, 4.4, '2024-08-01 16:00:00');
INSERT INTO notes VALUES (1, 'likes chess'), (2, 'late');
