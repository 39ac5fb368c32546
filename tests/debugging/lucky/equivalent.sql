-- Each case is a title, a gold and an answer that no change of rows may be said to tell from it.
-- A title may name an engine or a rule.

-- Join order and aliases
SELECT m.name, t.name FROM members m JOIN towns t ON t.id = m.town_id WHERE age > 30;
SELECT b.name, a.name FROM towns a, members b WHERE 30 < b.age AND b.town_id = a.id;

-- IN against EXISTS
SELECT name FROM members WHERE id IN (SELECT member_id FROM visits WHERE minutes > 40);
SELECT name FROM members m WHERE EXISTS (SELECT 1 FROM visits WHERE member_id = m.id AND minutes > 40);

-- BETWEEN, De Morgan and a CTE
SELECT name FROM members WHERE age BETWEEN 30 AND 50;
WITH m AS (SELECT * FROM members) SELECT name FROM m WHERE NOT (age < 30 OR age > 50);

-- Whole numbers
SELECT count(*) FROM members WHERE age > 59;
SELECT count(id) FROM members WHERE age >= 60;

-- Whole numbers and a fraction
SELECT name FROM members WHERE age > 59.5;
SELECT name FROM members WHERE age >= 60;

-- Whole days
SELECT name FROM members WHERE joined > '2023-12-31';
SELECT name FROM members WHERE joined >= '2024-01-01';

-- A key is never NULL
SELECT count(*) FROM clubs;
SELECT count(DISTINCT code) FROM clubs;

-- A unique column
SELECT DISTINCT name FROM towns;
SELECT name FROM towns;

-- A key of two columns
SELECT code, count(*) FROM signups GROUP BY code;
SELECT code, count(DISTINCT member_id) FROM signups GROUP BY code;

-- A join along a NOT NULL foreign key
SELECT name, town_id FROM members;
SELECT m.name, t.id FROM members m JOIN towns t ON t.id = m.town_id;

-- A LEFT JOIN along one
SELECT title, member_id FROM signups s JOIN clubs c ON c.code = s.code;
SELECT title, member_id FROM signups s LEFT JOIN clubs c ON c.code = s.code;

-- A foreign key that may be NULL
SELECT count(member_id) FROM visits;
SELECT count(*) FROM visits v JOIN members m ON m.id = v.member_id;

-- A CHECK
SELECT name FROM members WHERE level = 'senior' AND age IS NOT NULL;
SELECT name FROM members WHERE level <> 'junior' AND age >= 0;

-- The length of a type
SELECT id FROM towns WHERE name <> 'A name that is too long';
SELECT id FROM towns;

-- A view
SELECT name FROM seniors;
SELECT name FROM members WHERE level = 'senior';

-- An order that nobody asked for
SELECT name FROM members ORDER BY age;
SELECT name FROM members ORDER BY name DESC;

-- The order of tied rows, ordered
SELECT name FROM members ORDER BY age;
SELECT name FROM members ORDER BY age, id DESC;

-- The order of tied rows, ordered, interact
SELECT name, age FROM members ORDER BY age;
SELECT name, age FROM (SELECT * FROM members ORDER BY id DESC LIMIT 999) AS m ORDER BY age;

-- Which tied row a LIMIT keeps
SELECT name FROM members ORDER BY weight DESC LIMIT 1;
SELECT name FROM members ORDER BY weight DESC, id DESC LIMIT 1;

-- Which tied row an OFFSET keeps
SELECT name FROM members ORDER BY age LIMIT 1 OFFSET 1;
SELECT name FROM (SELECT * FROM members ORDER BY id DESC LIMIT 999) AS m ORDER BY age LIMIT 1 OFFSET 1;

-- Which tied row a subquery keeps
SELECT t.region FROM members m JOIN towns t ON t.id = town_id ORDER BY age LIMIT 1;
SELECT region FROM towns WHERE id = (SELECT town_id FROM members ORDER BY age LIMIT 1);

-- Which tied group a LIMIT keeps
SELECT c.title FROM clubs c JOIN signups s ON s.code = c.code GROUP BY c.code, c.title ORDER BY count(*) DESC LIMIT 1;
SELECT title FROM clubs WHERE code = (SELECT code FROM signups GROUP BY code ORDER BY count(*) DESC, code DESC LIMIT 1);

-- Which tied row is numbered first
SELECT id FROM visits ORDER BY minutes DESC LIMIT 1;
SELECT id FROM (SELECT id, row_number() OVER (ORDER BY minutes DESC) AS r FROM (SELECT * FROM visits ORDER BY id DESC LIMIT 999) AS w) AS v WHERE r = 1;

-- The order of a sum of floats, bird_ex
SELECT sum(paid) FROM visits WHERE member_id = 2;
SELECT sum(p) FROM (SELECT paid AS p FROM visits WHERE member_id = 2 ORDER BY id DESC LIMIT 999) AS v;

-- A sum of floats on its bound
SELECT member_id FROM visits GROUP BY member_id HAVING sum(paid) > 1.4;
SELECT member_id FROM (SELECT * FROM visits ORDER BY id DESC LIMIT 999) AS v GROUP BY member_id HAVING sum(paid) > 1.4;

-- The order of float arithmetic, bird_ex
SELECT paid * 100 / 4 FROM visits WHERE id = 1;
SELECT paid / 4 * 100 FROM visits WHERE id = 1;

-- Chance
SELECT count(*) FROM members;
SELECT count(*) FROM members WHERE age IS NOT NULL OR random() > 0.5;

-- A rule that does not count duplicates, bird_ex
SELECT DISTINCT name FROM members;
SELECT name FROM members;

-- A rule that fails two empty results, interact
SELECT name FROM members WHERE age > 70;
SELECT name FROM members WHERE NOT age <= 70;

-- A rule that deletes DISTINCT, spider, sqlite
SELECT count(DISTINCT name) FROM members;
SELECT count(*) FROM (SELECT name FROM members GROUP BY name);

-- A bare column, sqlite
SELECT name, count(*) FROM members WHERE town_id = 2 GROUP BY town_id;
SELECT name, count(*) FROM (SELECT * FROM members ORDER BY id DESC LIMIT 999) WHERE town_id = 2 GROUP BY town_id;

-- A bare column beside MAX, sqlite
SELECT id, max(minutes) FROM visits;
SELECT id, max(minutes) FROM (SELECT * FROM visits ORDER BY id DESC LIMIT 999);

-- The order of a list, sqlite
SELECT group_concat(name) FROM members WHERE town_id = 2;
SELECT group_concat(name) FROM (SELECT name FROM members WHERE town_id = 2 ORDER BY id DESC LIMIT 999);

-- The first row of a subquery, sqlite
SELECT (SELECT name FROM members WHERE town_id = 2);
SELECT (SELECT name FROM members WHERE town_id = 2 ORDER BY id DESC);

-- The sort key of a DISTINCT row, sqlite
SELECT DISTINCT level FROM members ORDER BY age LIMIT 1;
SELECT DISTINCT level FROM (SELECT * FROM members ORDER BY id DESC LIMIT 999) ORDER BY age LIMIT 1;

-- Dates in their own spelling, sqlite
SELECT id FROM visits WHERE strftime('%Y', began) = '2024';
SELECT id FROM visits WHERE began LIKE '2024%';

-- The order of a list, postgres
SELECT string_agg(name, ', ') FROM members WHERE town_id = 2;
SELECT string_agg(name, ', ' ORDER BY id DESC) FROM members WHERE town_id = 2;

-- DISTINCT ON, postgres
SELECT DISTINCT ON (town_id) name FROM members ORDER BY town_id, age;
SELECT DISTINCT ON (town_id) name FROM members ORDER BY town_id, age, id DESC;

-- The clock, postgres
SELECT name, now() FROM members WHERE age > 59;
SELECT name, now() FROM members WHERE age >= 60;

-- A gold that the change would make fail, postgres
SELECT 100 / minutes FROM visits;
SELECT 100 / nullif(minutes, 0) FROM visits;

-- A write, tested
DELETE FROM visits WHERE minutes > 59;
DELETE FROM visits WHERE id IN (SELECT id FROM visits WHERE minutes >= 60);

-- An INSERT with its columns in another order, tested
INSERT INTO notes SELECT id, name FROM members WHERE age > 59;
WITH old AS (SELECT * FROM members WHERE age >= 60) INSERT INTO notes (body, member_id) SELECT name, id FROM old;

-- An INSERT that takes its ids from a sequence, tested, postgres
INSERT INTO probes ("Mood", size) SELECT 'low', age FROM members WHERE age > 59;
INSERT INTO probes ("Mood", size) SELECT 'low', age FROM members WHERE age >= 60;

-- A sum of floats that come through a CASE and a CTE, on its bound
WITH kept AS (SELECT member_id, CASE WHEN minutes > 0 THEN paid ELSE 0 END AS due FROM visits ORDER BY id DESC LIMIT 1000) SELECT member_id FROM kept GROUP BY member_id HAVING sum(due) > 5;
SELECT member_id FROM (SELECT * FROM visits ORDER BY id LIMIT 1000) AS v GROUP BY member_id HAVING sum(CASE WHEN minutes > 0 THEN paid ELSE 0 END) > 5;

-- An INSERT whose rows are numbered as they come, tested, sqlite
INSERT INTO towns (id, name) SELECT NULL, name FROM members WHERE age > 69 ORDER BY name;
INSERT INTO towns (id, name) SELECT NULL, name FROM members WHERE age >= 70 ORDER BY name DESC;
