-- Each case is a title, a gold and an answer that passes only by luck.
-- A title ends with the most rows that the witness may change, and may name an engine or a rule.

-- A bound that nobody is on: 1
SELECT count(*) FROM members WHERE age > 60;
SELECT count(*) FROM members WHERE age >= 60;

-- Another bound: 1
SELECT name FROM members WHERE age > 60;
SELECT name FROM members WHERE age > 50;

-- The end of a BETWEEN: 1
SELECT name FROM members WHERE age BETWEEN 30 AND 50;
SELECT name FROM members WHERE age >= 30 AND age < 50;

-- A fraction between two whole numbers: 1
SELECT title FROM clubs WHERE fee > 11;
SELECT title FROM clubs WHERE fee >= 12;

-- The first day of a year: 1
SELECT name FROM members WHERE joined >= '2024-01-01';
SELECT name FROM members WHERE joined > '2024-01-01';

-- The last day's hours: 1
SELECT id FROM visits WHERE began < '2024-07-01';
SELECT id FROM visits WHERE began <= '2024-06-30';

-- A filter that another implies: 1
SELECT name FROM members WHERE age > 60 AND level = 'senior';
SELECT name FROM members WHERE age > 60;

-- A pattern for a value: 1
SELECT id FROM clubs, towns WHERE title = 'Chess' AND name = 'York';
SELECT id FROM clubs, towns WHERE title LIKE '%Chess%' AND name = 'York';

-- A NULL that COUNT skips: 1
SELECT count(*) FROM members;
SELECT count(age) FROM members;

-- A NULL in an average: 1
SELECT avg(age) FROM members;
SELECT sum(age) * 1.0 / count(*) FROM members;

-- NOT IN over a NULL: 2
SELECT name FROM members m WHERE NOT EXISTS (SELECT 1 FROM visits v WHERE v.member_id = m.id AND minutes > 60);
SELECT name FROM members WHERE id NOT IN (SELECT member_id FROM visits WHERE minutes > 60);

-- A duplicate: 1
SELECT DISTINCT name FROM members;
SELECT name FROM members;

-- A duplicate that is counted: 1
SELECT count(DISTINCT name) FROM members;
SELECT count(name) FROM members;

-- Namesakes in one group: 1
SELECT m.name, count(*) FROM members m JOIN visits v ON v.member_id = m.id GROUP BY m.id, m.name;
SELECT m.name, count(*) FROM members m JOIN visits v ON v.member_id = m.id GROUP BY m.name;

-- A tie for first place: 1
SELECT name FROM members WHERE age = (SELECT max(age) FROM members);
SELECT name FROM members WHERE age IS NOT NULL ORDER BY age DESC LIMIT 1;

-- A row with no partner: 1
SELECT t.name, count(m.id) FROM towns t LEFT JOIN members m ON m.town_id = t.id GROUP BY t.name;
SELECT t.name, count(m.id) FROM towns t JOIN members m ON m.town_id = t.id GROUP BY t.name;

-- A join along a key that may be NULL: 1
SELECT sum(minutes) FROM visits;
SELECT sum(minutes) FROM visits v JOIN members m ON m.id = v.member_id;

-- A join that multiplies rows: 1
SELECT name FROM members WHERE id IN (SELECT member_id FROM notes);
SELECT name FROM members JOIN notes ON member_id = id;

-- A count on its bound: 1
SELECT member_id FROM visits GROUP BY member_id HAVING count(*) > 3;
SELECT member_id FROM visits GROUP BY member_id HAVING count(*) >= 3;

-- A count that no group is near: 5
SELECT code FROM signups GROUP BY code HAVING count(*) < 5;
SELECT code FROM signups GROUP BY code HAVING count(*) <= 5;

-- A sum on its bound: 1
SELECT member_id FROM visits GROUP BY member_id HAVING sum(minutes) > 150;
SELECT member_id FROM visits GROUP BY member_id HAVING sum(minutes) >= 150;

-- A count in a CTE: 3
WITH n AS (SELECT member_id, count(*) AS c FROM visits GROUP BY 1) SELECT name FROM members JOIN n ON member_id = id WHERE c < 7;
WITH n AS (SELECT member_id, count(*) AS c FROM visits GROUP BY 1) SELECT name FROM members JOIN n ON member_id = id WHERE c <= 7;

-- Arithmetic on its bound: 1
SELECT id FROM visits WHERE minutes * 2 + 10 > 130;
SELECT id FROM visits WHERE minutes * 2 + 10 >= 130;

-- A row on the average: 2
SELECT name FROM members WHERE age > (SELECT avg(age) FROM members);
SELECT name FROM members WHERE age >= (SELECT avg(age) FROM members);

-- A bound in a correlated subquery: 1
SELECT name FROM members m WHERE EXISTS (SELECT 1 FROM visits WHERE member_id = m.id AND minutes > 60);
SELECT name FROM members m WHERE EXISTS (SELECT 1 FROM visits WHERE member_id = m.id AND minutes >= 60);

-- A bound through a view: 1
SELECT name FROM seniors WHERE age > 70;
SELECT name FROM seniors WHERE age >= 70;

-- A LIMIT that more rows would reach: 4
SELECT name FROM members ORDER BY id LIMIT 8;
SELECT name FROM members ORDER BY id LIMIT 20;

-- A LIMIT that the gold lacks: 1
SELECT name FROM members WHERE town_id = 2;
SELECT name FROM members WHERE town_id = 2 LIMIT 1;

-- Integer division: 1
SELECT sum(minutes) / 2.0 FROM visits;
SELECT sum(minutes) / 2 FROM visits;

-- Numbers sorted as text: 1
SELECT name FROM members WHERE locker IS NOT NULL ORDER BY CAST(locker AS integer) DESC LIMIT 1;
SELECT name FROM members WHERE locker IS NOT NULL ORDER BY locker DESC LIMIT 1;

-- Another aggregate of one row: 1
SELECT max(minutes) FROM visits WHERE member_id = 2;
SELECT min(minutes) FROM visits WHERE member_id = 2;

-- Another sort key: 1
SELECT member_id FROM visits ORDER BY paid DESC LIMIT 1;
SELECT member_id FROM visits ORDER BY began DESC LIMIT 1;

-- No rows on either side: 2
SELECT m.name FROM members m JOIN towns t ON t.id = town_id WHERE t.name = 'Hull' AND age > 100;
SELECT m.name FROM members m JOIN towns t ON t.id = town_id WHERE t.name = 'Hull' AND age >= 100;

-- UNION ALL for UNION: 1
SELECT name FROM members WHERE age < 30 UNION SELECT name FROM members WHERE level = 'senior';
SELECT name FROM members WHERE age < 30 UNION ALL SELECT name FROM members WHERE level = 'senior';

-- ROW_NUMBER for RANK: 1
SELECT id FROM (SELECT id, rank() OVER (ORDER BY minutes DESC) AS r FROM visits) AS v WHERE r = 1;
SELECT id FROM (SELECT id, row_number() OVER (ORDER BY minutes DESC) AS r FROM visits) AS v WHERE r = 1;

-- An order that was asked for, ordered: 1
SELECT title FROM clubs ORDER BY fee;
SELECT title FROM clubs ORDER BY code;

-- A rule that wants rows, interact: 1
SELECT name FROM members WHERE age > 70;
SELECT name FROM members WHERE age >= 70;

-- A rule of sets, bird_ex: 1
SELECT m.name FROM members m JOIN visits v ON v.member_id = m.id;
SELECT m.name FROM members m LEFT JOIN visits v ON v.member_id = m.id;

-- Columns in any order, spider, sqlite: 1
SELECT name, age FROM members WHERE level = "senior" AND age > 60;
SELECT age, name FROM members WHERE level = 'senior';

-- A subquery that is taken for one row, sqlite: 1
SELECT id FROM visits WHERE member_id IN (SELECT id FROM members WHERE name = 'Ada');
SELECT id FROM visits WHERE member_id = (SELECT id FROM members WHERE name = 'Ada');

-- A bound beside the clock: 1
SELECT name FROM members WHERE age > 60 AND joined < CURRENT_DATE;
SELECT name FROM members WHERE age >= 60 AND joined < CURRENT_DATE;

-- An hour of the day, postgres: 1
SELECT id FROM visits WHERE extract(hour FROM began) < 12;
SELECT id FROM visits WHERE extract(hour FROM began) <= 12;

-- A month, sqlite: 1
SELECT name FROM members WHERE strftime('%m', joined) > '06';
SELECT name FROM members WHERE strftime('%m', joined) >= '06';

-- The WHERE of an UPDATE, tested: 1
UPDATE members SET locker = NULL WHERE age > 60;
UPDATE members SET locker = NULL WHERE age >= 60;

-- The WHERE of a DELETE, tested: 1
DELETE FROM visits WHERE minutes < 25 AND member_id IN (SELECT id FROM members WHERE town_id = 1);
DELETE FROM visits WHERE minutes < 25;

-- The query of a view, tested: 1
CREATE VIEW elders AS SELECT name FROM members WHERE age > 60;
CREATE VIEW elders AS SELECT name FROM members WHERE age >= 60;

-- Whole years since a day, postgres: 1
SELECT count(*) FROM members WHERE extract(year FROM age(DATE '2040-06-30', joined)) > 40;
SELECT count(*) FROM members WHERE extract(year FROM age(DATE '2040-06-30', joined)) >= 40;

-- A number that is rounded down: 1
SELECT count(*) FROM visits WHERE minutes / 10 > 40;
SELECT count(*) FROM visits WHERE minutes / 10 >= 40;

-- A share that is whole with its filter and without it: 1
SELECT sum(CASE WHEN v.paid >= 0 THEN 100 ELSE 0 END) / count(*) FROM visits v JOIN members m ON m.id = v.member_id WHERE m.level = 'senior' AND m.age > 0;
SELECT sum(CASE WHEN v.paid >= 0 THEN 100 ELSE 0 END) / count(*) FROM visits v JOIN members m ON m.id = v.member_id;

-- The query of an INSERT, tested: 1
INSERT INTO towns (id, name) SELECT id + 10, name FROM members WHERE age > 60;
INSERT INTO towns (name, id) SELECT name, id + 10 FROM members WHERE age >= 60;

-- A bound on a value of a CTE whose rows a later filter picks: 1
WITH hours AS (SELECT member_id, minutes * 2 + 10 AS spent, row_number() OVER (PARTITION BY member_id ORDER BY id DESC) AS place FROM visits), latest AS (SELECT * FROM hours WHERE place = 1) SELECT m.name FROM latest l JOIN members m ON m.id = l.member_id WHERE m.name = 'Di' AND l.spent > 500;
WITH hours AS (SELECT member_id, minutes * 2 + 10 AS spent, row_number() OVER (PARTITION BY member_id ORDER BY id DESC) AS place FROM visits), latest AS (SELECT * FROM hours WHERE place = 1) SELECT m.name FROM latest l JOIN members m ON m.id = l.member_id WHERE m.name = 'Di' AND l.spent >= 500;

-- An average of floats that are cast to be rounded, postgres: 1
SELECT round(avg(weight::numeric), 2) FROM members WHERE age > 60;
SELECT round(avg(weight::numeric), 2) FROM members WHERE age >= 60;
