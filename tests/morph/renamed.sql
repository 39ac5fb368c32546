# title: one name in two tables becomes two names
SELECT a.name, b.name FROM author a JOIN book b ON b.author_id = a.id
SELECT a.a_nm, b.b_nm FROM ath a JOIN bk b ON b.ath_id = a.id

# title: a table's name as a qualifier, in any case, with its comment and its string
SELECT Author.NAME FROM AUTHOR /* name */ WHERE name <> 'name'
SELECT ath.a_nm FROM ath /* name */ WHERE a_nm <> 'name'

# title: a subquery sees its own table first, and then the outer one
SELECT name FROM author WHERE EXISTS (SELECT 1 FROM book WHERE name > 'Sea' AND author_id = mentor_id)
SELECT a_nm FROM ath WHERE EXISTS (SELECT 1 FROM bk WHERE b_nm > 'Sea' AND ath_id = mnt_id)

# title: an alias stays, and ORDER BY means it
SELECT stars * -1 AS stars FROM review WHERE stars > 3 ORDER BY stars LIMIT 1
SELECT sts * -1 AS stars FROM rvw WHERE sts > 3 ORDER BY stars LIMIT 1

# title: a CTE passes new names on, and hides the table of its name
WITH book AS (SELECT name, id AS stars FROM author) SELECT book.name, stars FROM book
WITH book AS (SELECT a_nm, id AS stars FROM ath) SELECT book.a_nm, stars FROM book

# title: a CTE's own list of columns stays
WITH c (name) AS (SELECT name FROM book) SELECT name FROM c
WITH c (name) AS (SELECT b_nm FROM bk) SELECT name FROM c

# title: a recursive CTE
WITH RECURSIVE up AS (SELECT name, mentor_id FROM author UNION SELECT a.name, a.mentor_id FROM up JOIN author a ON a.id = up.mentor_id) SELECT name FROM up
WITH RECURSIVE up AS (SELECT a_nm, mnt_id FROM ath UNION SELECT a.a_nm, a.mnt_id FROM up JOIN ath a ON a.id = up.mnt_id) SELECT a_nm FROM up

# title: a star in a derived table
SELECT d.name FROM (SELECT b.* FROM book b) AS d
SELECT d.b_nm FROM (SELECT b.* FROM bk b) AS d

# title: a union is named by its first branch
SELECT name FROM book UNION SELECT name FROM author ORDER BY name
SELECT b_nm FROM bk UNION SELECT a_nm FROM ath ORDER BY b_nm

# title: an alias that is another table's name
SELECT author.name FROM book AS author
SELECT author.b_nm FROM bk AS author

# title: quoted names, and a column that shares its name with a function
SELECT "Unit Price", date(date) FROM "book"
SELECT "un_pr", date(d_t) FROM "bk"

# title: USING, and joins in brackets
SELECT book_id, stars FROM (review JOIN loan USING (book_id)) JOIN book ON book.id = book_id
SELECT bk_id, sts FROM (rvw JOIN ln_ USING (bk_id)) JOIN bk ON bk.id = bk_id

# title: a window
SELECT rank() OVER (PARTITION BY book_id ORDER BY stars) AS stars FROM review
SELECT rank() OVER (PARTITION BY bk_id ORDER BY sts) AS stars FROM rvw

# title: writes
UPDATE book SET name = author.name FROM author WHERE author.id = author_id; DELETE FROM loan WHERE reader = 'Cy'; INSERT INTO author (id, name) SELECT id, name FROM book WHERE true ON CONFLICT (id) DO UPDATE SET name = excluded.name RETURNING name
UPDATE bk SET b_nm = ath.a_nm FROM ath WHERE ath.id = ath_id; DELETE FROM ln_ WHERE rdr = 'Cy'; INSERT INTO ath (id, a_nm) SELECT id, b_nm FROM bk WHERE true ON CONFLICT (id) DO UPDATE SET a_nm = excluded.a_nm RETURNING a_nm

# title: a table that the task makes
CREATE TABLE best AS SELECT book_id, max(stars) AS stars FROM review GROUP BY book_id; SELECT best.stars FROM best
CREATE TABLE best AS SELECT bk_id, max(sts) AS sts FROM rvw GROUP BY bk_id; SELECT best.sts FROM best

# title: USING between an alias and a column, which change together
SELECT reader FROM loan JOIN (SELECT 1 AS book_id) one USING (book_id)
SELECT rdr FROM ln_ JOIN (SELECT 1 AS bk_id) one USING (bk_id)

# title: postgres: a view keeps its columns
SELECT name FROM cheap
SELECT name FROM cheap

# title: sqlite: a view's columns follow
SELECT name FROM cheap
SELECT b_nm FROM cheap

# title: sqlite: a string in double quotes, and the other quotes
SELECT [name], `date` FROM book WHERE name <> "reader"
SELECT [b_nm], `d_t` FROM bk WHERE b_nm <> "reader"

# title: postgres: a function's columns, a lateral join and a schema
SELECT stars, l.name FROM public.book, unnest(ARRAY[id]) AS u (stars), LATERAL (SELECT name) l
SELECT stars, l.b_nm FROM public.bk, unnest(ARRAY[id]) AS u (stars), LATERAL (SELECT b_nm) l

# title: postgres: a JSON arrow as an argument is no lambda
SELECT jsonb_typeof(name -> 'k') AS stars FROM (SELECT to_jsonb(name) AS name FROM book) d, (SELECT date::jsonb FROM book WHERE date IS NULL) e WHERE jsonb_typeof(date -> 'k') IS NULL
SELECT jsonb_typeof(name -> 'k') AS stars FROM (SELECT to_jsonb(b_nm) AS name FROM bk) d, (SELECT d_t::jsonb FROM bk WHERE d_t IS NULL) e WHERE jsonb_typeof(d_t -> 'k') IS NULL

# title: postgres: a function's body, where date is also a type
CREATE FUNCTION since(day date) RETURNS bigint LANGUAGE sql AS $$ SELECT count(*) FROM book WHERE date::date > day AND day > DATE '2000-01-01' $$; SELECT since('2020-06-01')
CREATE FUNCTION since(day date) RETURNS bigint LANGUAGE sql AS $$ SELECT count(*) FROM bk WHERE d_t::date > day AND day > DATE '2000-01-01' $$; SELECT since('2020-06-01')
