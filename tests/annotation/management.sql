-- Each case has a title, a request, a gold, and answers that its proposed checks must judge rightly.
-- A case with "first" is a follow-up, whose right answers follow another right answer to phase 1.
-- "both" in a title's brackets runs it on SQLite too, and "sqlite" only there. "wider" has other tables.

-- # an update [both]
-- request
Raise the price of what costs under 2 by a tenth.
-- gold
UPDATE items SET price = round(price * 1.1, 2) WHERE price < 2
-- right
UPDATE items SET price = 1.65 WHERE id IN (2, 1)
-- wrong
UPDATE items SET price = round(price * 1.1, 2)
-- wrong
UPDATE items SET price = 1.65, name = lower(name) WHERE price < 2
-- wrong
UPDATE items SET price = 1.65 WHERE price < 2; UPDATE sales SET quantity = 9 WHERE sale_id = 1
-- wrong
UPDATE items SET price = 1.65 WHERE price < 2; DROP INDEX sales_by_item

-- # a delete that must leave its foreign key as it is
-- request
Remove the bananas and their sales.
-- gold
DELETE FROM sales WHERE item_id = 2; DELETE FROM items WHERE id = 2
-- right
WITH gone AS (DELETE FROM items WHERE name = 'Banana' RETURNING id) DELETE FROM sales USING gone WHERE item_id = id
-- wrong
ALTER TABLE sales DROP CONSTRAINT sales_item_id_fkey, ADD FOREIGN KEY (item_id) REFERENCES items ON DELETE CASCADE;
DELETE FROM items WHERE id = 2

-- # a delete and an insert, with serial numbers and the clock
-- request
Remove the sales of one unit, and then sell one of each item that costs under 2.
-- gold
DELETE FROM sales WHERE quantity = 1;
INSERT INTO sales (item_id, quantity) SELECT id, 1 FROM items WHERE price < 2 ORDER BY id
-- right
SELECT nextval('sales_sale_id_seq'); DELETE FROM sales WHERE sale_id = 2;
INSERT INTO sales (item_id, quantity, sold_at) VALUES (2, 1, clock_timestamp()), (1, 1, now())
-- wrong
INSERT INTO sales (item_id, quantity) VALUES (1, 1), (2, 1)
-- wrong
DELETE FROM sales WHERE quantity = 1; INSERT INTO sales (item_id, quantity) VALUES (1, 1), (3, 1)

-- # an update to a date that moves
-- request
The cherries are due in 30 days.
-- gold
UPDATE items SET due = current_date + 30 WHERE name = 'cherry'
-- right
UPDATE items SET due = now() + interval '30 days' WHERE id = 3
-- wrong
UPDATE items SET due = current_date WHERE id = 3
-- wrong
UPDATE items SET due = current_date + 30

-- # quotes, braces and JSON
-- in a process too
yes
-- request
Tag the apple.
-- gold
UPDATE items SET name = $$it's "x" \n %s {0} '''🍒$$, tags = '{"ripe": false}' WHERE id = 1
-- right
UPDATE items SET name = $$it's "x" \n %s {0} '''🍒$$, tags = jsonb_build_object('ripe', 1 > 2) WHERE id = 1
-- wrong
UPDATE items SET name = $$it's "x" \n %s {0} '''🍒$$, tags = '{"ripe": "false"}' WHERE id = 1

-- # a new column with a default [both]
-- request
Add a column shelf to the items, which is 1 unless given.
-- gold
ALTER TABLE items ADD COLUMN shelf integer DEFAULT 1
-- right
ALTER TABLE items ADD shelf smallint DEFAULT 1
-- wrong
ALTER TABLE items ADD COLUMN shelf integer; UPDATE items SET shelf = 1

-- # a table from a query, whose columns the request leaves open [both]
-- request
Make a table sold with what each item's name has sold in all.
-- gold
CREATE TABLE sold AS SELECT name, sum(quantity) AS units FROM items JOIN sales ON id = item_id GROUP BY name
-- right
CREATE TABLE sold AS SELECT sum(quantity) * 1.0 AS n, name AS item FROM items, sales WHERE id = item_id GROUP BY 2
-- wrong
CREATE TABLE sold AS SELECT name, count(*) AS units FROM items JOIN sales ON id = item_id GROUP BY name

-- # an empty table with rules
-- request
Create reviews: a serial review_id, an item_id that must be an item's, and stars from 1 to 5.
-- gold
CREATE TABLE reviews (review_id serial PRIMARY KEY, item_id integer REFERENCES items, stars integer CHECK (stars BETWEEN 1 AND 5))
-- right
CREATE TABLE reviews (stars smallint, item_id bigint REFERENCES items, review_id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, CONSTRAINT own CHECK (stars > 0 AND stars < 6))
-- wrong
CREATE TABLE reviews (review_id serial PRIMARY KEY, item_id integer REFERENCES items, stars integer CHECK (stars BETWEEN 0 AND 5))
-- wrong
CREATE TABLE reviews (review_id serial PRIMARY KEY, item_id integer, stars integer CHECK (stars BETWEEN 1 AND 5))

-- # a partial index
-- request
Index the large sales by their time.
-- gold
CREATE INDEX large ON sales (sold_at) WHERE quantity > 2
-- right
CREATE INDEX ON sales (sold_at) WHERE quantity >= 3
-- wrong
CREATE INDEX large ON sales (sold_at)
-- wrong
CREATE INDEX large ON sales (quantity) WHERE quantity > 2

-- # uniqueness in any letter case [both]
-- in a process too
yes
-- request
No two items may have one name, in any letter case.
-- gold
CREATE UNIQUE INDEX one_name ON items (lower(name))
-- right
CREATE UNIQUE INDEX other ON items (upper(name))
-- wrong
CREATE UNIQUE INDEX one_name ON items (name)

-- # a check constraint
-- request
A sale is of at most 10.
-- gold
ALTER TABLE sales ADD CONSTRAINT few CHECK (quantity <= 10)
-- right
ALTER TABLE sales ADD CHECK (quantity < 11)
-- wrong
ALTER TABLE sales ADD CHECK (quantity < 10)
-- wrong
ALTER TABLE sales ADD CHECK (quantity <= 20)

-- # a view [both]
-- request
Create a view cheap with the name and the half_price of what costs under 2.
-- gold
CREATE VIEW cheap AS SELECT name, price / 2 AS half_price FROM items WHERE price < 2
-- right
CREATE VIEW cheap AS SELECT 0.5 * i.price AS half_price, i.name FROM items i WHERE i.price < 2 ORDER BY 2 DESC
-- wrong
CREATE TABLE cheap AS SELECT name, price / 2 AS half_price FROM items WHERE price < 2
-- wrong
CREATE VIEW cheap AS SELECT name, price / 2 AS half FROM items WHERE price < 2
-- wrong
CREATE VIEW cheap AS SELECT name, price / 2 AS half_price FROM items

-- # a materialised view
-- request
Store the takings of each item's id in a materialised view called takings.
-- gold
CREATE MATERIALIZED VIEW takings AS SELECT id, sum(quantity * price) AS amount FROM items JOIN sales ON id = item_id GROUP BY id
-- right
CREATE MATERIALIZED VIEW takings AS SELECT (sum(quantity) * price)::float AS euros, id FROM items JOIN sales ON id = item_id GROUP BY id
-- wrong
CREATE VIEW takings AS SELECT id, sum(quantity * price) AS amount FROM items JOIN sales ON id = item_id GROUP BY id

-- # a function with a helper
-- request
Write units_sold(integer), which gives what an item has sold, and 0 if it has none.
-- gold
CREATE FUNCTION or_zero(n bigint) RETURNS bigint LANGUAGE sql AS 'SELECT coalesce(n, 0)';
CREATE FUNCTION units_sold(wanted integer) RETURNS bigint LANGUAGE sql AS $$ SELECT or_zero(sum(quantity)) FROM sales WHERE item_id = wanted $$
-- right
CREATE FUNCTION units_sold(bigint) RETURNS numeric LANGUAGE plpgsql AS $$ BEGIN RETURN coalesce((SELECT sum(quantity) FROM sales WHERE item_id = $1), 0); END $$
-- wrong
CREATE FUNCTION units_sold(integer) RETURNS bigint LANGUAGE sql AS $$ SELECT sum(quantity) FROM sales WHERE item_id = $1 $$

-- # a function of two numbers, which may raise
-- request
Write fee(amount, units): a tenth of the amount from 10 units on, else 0. No units is an error.
-- gold
CREATE FUNCTION fee(amount numeric, units integer) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN IF units = 0 THEN RAISE 'none'; END IF; RETURN CASE WHEN units >= 10 THEN amount / 10 ELSE 0 END; END $$
-- right
CREATE FUNCTION fee(a numeric, n integer) RETURNS float LANGUAGE sql AS $$ SELECT a * 0.1 * (n > 9)::int * (n / n) $$
-- wrong
CREATE FUNCTION fee(a numeric, n integer) RETURNS float LANGUAGE sql AS $$ SELECT a * 0.1 * (n > 10)::int * (n / n) $$
-- wrong
CREATE FUNCTION fee(a numeric, n integer) RETURNS float LANGUAGE sql AS $$ SELECT a * 0.1 * (n > 9)::int $$

-- # a procedure
-- request
Write a procedure restock(item, units) that adds to an item's stock.
-- gold
CREATE PROCEDURE restock(item integer, units integer) LANGUAGE sql AS $$ UPDATE items SET stock = stock + units WHERE id = item $$
-- right
CREATE PROCEDURE restock(i integer, n integer) LANGUAGE plpgsql AS $$ BEGIN UPDATE items SET stock = n + stock WHERE id = i; END $$
-- wrong
CREATE PROCEDURE restock(item integer, units integer) LANGUAGE sql AS $$ UPDATE items SET stock = units WHERE id = item $$
-- wrong
CREATE PROCEDURE restock(item integer, units integer) LANGUAGE sql AS $$ UPDATE items SET stock = stock + units $$

-- # a trigger that keeps a log
-- request
Whenever a price changes, add the item_id, old_price, changed_at and changed_by to a new table price_log.
-- gold
CREATE TABLE price_log (item_id integer, old_price numeric, changed_at timestamptz DEFAULT now(), changed_by text DEFAULT session_user);
CREATE FUNCTION log_it() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO price_log VALUES (OLD.id, OLD.price); RETURN NEW; END $$;
CREATE TRIGGER logs AFTER UPDATE ON items FOR EACH ROW WHEN (OLD.price <> NEW.price) EXECUTE FUNCTION log_it()
-- right
CREATE TABLE price_log (changed_by text, changed_at timestamp, old_price numeric(9, 2), item_id bigint, n serial PRIMARY KEY);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF OLD.price <> NEW.price THEN INSERT INTO price_log VALUES (user, clock_timestamp(), OLD.price, NEW.id); END IF; RETURN NEW; END $$;
CREATE TRIGGER t BEFORE UPDATE OF price ON items FOR EACH ROW EXECUTE FUNCTION f()
-- wrong
CREATE TABLE price_log (item_id integer, old_price numeric, changed_at timestamptz DEFAULT now(), changed_by text);
CREATE FUNCTION log_it() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO price_log VALUES (OLD.id, OLD.price); RETURN NEW; END $$;
CREATE TRIGGER logs AFTER UPDATE OF price ON items FOR EACH ROW EXECUTE FUNCTION log_it()

-- # a trigger that refuses
-- request
Refuse a new sale of more than the item's stock.
-- gold
CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.quantity > (SELECT stock FROM items WHERE id = NEW.item_id) THEN RAISE 'too many'; END IF; RETURN NEW; END $$;
CREATE TRIGGER guards BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION guard()
-- right
CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ASSERT (SELECT stock >= NEW.quantity FROM items WHERE id = NEW.item_id) IS NOT FALSE; RETURN NULL; END $$;
CREATE TRIGGER t AFTER INSERT ON sales FOR EACH ROW EXECUTE FUNCTION g()
-- wrong
CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.quantity >= (SELECT stock FROM items WHERE id = NEW.item_id) THEN RAISE 'too many'; END IF; RETURN NEW; END $$;
CREATE TRIGGER guards BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION guard()
-- wrong
CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.quantity > (SELECT stock FROM items WHERE id = NEW.item_id) THEN RAISE 'too many'; END IF; RETURN NULL; END $$;
CREATE TRIGGER guards BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION guard()

-- # a trigger [sqlite]
-- request
A new sale lowers its item's stock.
-- gold
CREATE TRIGGER lowers AFTER INSERT ON sales BEGIN UPDATE items SET stock = stock - NEW.quantity WHERE id = NEW.item_id; END
-- right
CREATE TRIGGER t BEFORE INSERT ON sales BEGIN UPDATE items SET stock = -NEW.quantity + stock WHERE id = NEW.item_id; END
-- wrong
CREATE TRIGGER lowers AFTER INSERT ON sales BEGIN UPDATE items SET stock = stock - 1 WHERE id = NEW.item_id; END

-- # a follow-up on rows that phase 1 numbered in its own way
-- first
INSERT INTO items (name, price) VALUES ('fig', 3), ('kiwi', 5)
-- first otherwise
INSERT INTO items (name, price) VALUES ('kiwi', 5), ('fig', 3)
-- request
Halve the price of the figs.
-- gold
UPDATE items SET price = price / 2 WHERE name = 'fig'
-- right
UPDATE items SET price = 1.5 WHERE name LIKE 'f%'
-- wrong
UPDATE items SET price = price / 2 WHERE id > 3

-- # a write that follows a query [both]
-- first
SELECT name FROM items WHERE id NOT IN (SELECT item_id FROM sales)
-- request
Delete those.
-- gold
DELETE FROM items WHERE id NOT IN (SELECT item_id FROM sales)
-- right
DELETE FROM items WHERE name = 'cherry'
-- wrong
DELETE FROM sales; DELETE FROM items

-- # a follow-up that must keep the trigger of phase 1
-- first
CREATE FUNCTION sell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE items SET stock = stock - NEW.quantity WHERE id = NEW.item_id; RETURN NEW; END $$;
CREATE TRIGGER sells AFTER INSERT ON sales FOR EACH ROW EXECUTE FUNCTION sell()
-- first otherwise
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE items SET stock = stock - NEW.quantity WHERE id = NEW.item_id; RETURN NEW; END $$;
CREATE TRIGGER t BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION f()
-- request
Never let the stock go below zero.
-- gold
ALTER TABLE items ADD CHECK (stock >= 0)
-- right
ALTER TABLE items ADD CONSTRAINT enough CHECK (NOT stock < 0)
-- wrong
ALTER TABLE items ADD CHECK (stock >= 0); DROP FUNCTION f CASCADE

-- # a trigger that notes the time
-- request
Whenever a sale is changed, set its sold_at to that moment.
-- gold
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.sold_at = now(); RETURN NEW; END $$;
CREATE TRIGGER touches BEFORE UPDATE ON sales FOR EACH ROW EXECUTE FUNCTION touch()
-- right
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.sold_at := clock_timestamp(); RETURN NEW; END $$;
CREATE TRIGGER t BEFORE UPDATE ON sales FOR EACH ROW EXECUTE FUNCTION f()
-- wrong
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.sold_at := NULL; RETURN NEW; END $$;
CREATE TRIGGER t BEFORE UPDATE ON sales FOR EACH ROW EXECUTE FUNCTION f()

-- # columns and an index that are renamed and dropped [both]
-- request
Call the price cost, and drop the tags and the index sales_by_item.
-- gold
ALTER TABLE items RENAME COLUMN price TO cost; ALTER TABLE items DROP COLUMN tags; DROP INDEX sales_by_item
-- right
DROP INDEX sales_by_item; ALTER TABLE items DROP tags; ALTER TABLE items RENAME price TO cost
-- wrong
ALTER TABLE items RENAME COLUMN price TO cost; ALTER TABLE items DROP COLUMN tags
-- wrong
ALTER TABLE items RENAME COLUMN price TO cost; ALTER TABLE items DROP COLUMN due; DROP INDEX sales_by_item

-- # an archive, with quoted names
-- request
Move the small sales to a new table "Old Sales" with the same columns, and add a uuid column ref to the items, filled at random.
-- gold
CREATE TABLE "Old Sales" AS SELECT * FROM sales WHERE quantity < 4; DELETE FROM sales WHERE quantity < 4;
ALTER TABLE items ADD ref uuid DEFAULT gen_random_uuid()
-- right
CREATE TABLE "Old Sales" (LIKE sales); ALTER TABLE items ADD ref uuid DEFAULT md5(random()::text)::uuid;
WITH gone AS (DELETE FROM sales WHERE sale_id < 3 RETURNING *) INSERT INTO "Old Sales" SELECT * FROM gone
-- wrong
CREATE TABLE "Old Sales" AS SELECT * FROM sales WHERE quantity < 4; DELETE FROM sales WHERE quantity < 4;
ALTER TABLE items ADD ref uuid

-- # a function that returns a table
-- request
Write dearer_than(amount), which lists the name and price of what costs more.
-- gold
CREATE FUNCTION dearer_than(amount numeric) RETURNS TABLE (name text, price numeric) LANGUAGE sql AS $$ SELECT name, price FROM items WHERE price > amount $$
-- right
CREATE FUNCTION dearer_than(numeric) RETURNS TABLE (p float, n varchar) LANGUAGE sql AS $$ SELECT price, name FROM items WHERE $1 < price $$
-- wrong
CREATE FUNCTION dearer_than(amount numeric) RETURNS TABLE (name text, price numeric) LANGUAGE sql AS $$ SELECT name, price FROM items WHERE price >= amount $$

-- # a foreign key that cascades
-- request
Deleting an item deletes its sales.
-- gold
ALTER TABLE sales DROP CONSTRAINT sales_item_id_fkey, ADD FOREIGN KEY (item_id) REFERENCES items ON DELETE CASCADE
-- right
ALTER TABLE sales DROP CONSTRAINT sales_item_id_fkey, ADD CONSTRAINT own FOREIGN KEY (item_id) REFERENCES items ON DELETE CASCADE
-- wrong
ALTER TABLE sales DROP CONSTRAINT sales_item_id_fkey, ADD FOREIGN KEY (item_id) REFERENCES items ON DELETE SET NULL
-- wrong
ALTER TABLE sales DROP CONSTRAINT sales_item_id_fkey

-- # a filled table with a default, whose rows only the gold numbers
-- request
Make a table queue of the cheap items' item_id, with a queued_at that defaults to now. An item must not be in it twice.
-- gold
CREATE TABLE queue (n serial, item_id integer UNIQUE, queued_at timestamp DEFAULT now());
INSERT INTO queue (item_id) SELECT id FROM items WHERE price < 2
-- right
CREATE TABLE queue (item_id bigint UNIQUE, queued_at timestamptz DEFAULT CURRENT_TIMESTAMP); INSERT INTO queue VALUES (2), (1)
-- wrong
CREATE TABLE queue (item_id integer UNIQUE, queued_at timestamp); INSERT INTO queue VALUES (1, now()), (2, now())
-- wrong
CREATE TABLE queue (item_id integer, queued_at timestamp DEFAULT now()); INSERT INTO queue VALUES (1), (2)

-- # an update in single precision [wider]
-- request
Raise all freight by 7 percent.
-- gold
UPDATE orders SET freight = freight * 1.07
-- right
UPDATE orders SET freight = freight::numeric * 1.07
-- wrong
UPDATE orders SET freight = round(freight::numeric * 1.07, 2)
-- wrong
UPDATE orders SET freight = freight * 1.07, vat = 0.150001

-- # a view in single precision [wider]
-- request
Create a view gross with each order's freight before and after VAT.
-- gold
CREATE VIEW gross AS SELECT freight AS a, freight * (1 + vat) AS b FROM orders
-- right
CREATE VIEW gross AS SELECT freight::numeric * (1 + vat::numeric) AS x, freight AS y FROM orders ORDER BY id DESC
-- wrong
CREATE VIEW gross AS SELECT freight AS a, freight * (1 + vat) + (id = 7)::int * 0.01 AS b FROM orders

-- # a rule between two columns [wider]
-- request
No order is shipped before the day on which it was placed.
-- gold
ALTER TABLE orders ADD CHECK (shipped >= placed)
-- right
ALTER TABLE orders ADD CHECK (shipped - placed > -1)
-- wrong
ALTER TABLE orders ADD CHECK (shipped > placed)
-- wrong
ALTER TABLE orders ADD CHECK (shipped >= placed - 1)

-- # a function of a small id [wider]
-- request
Write wait_of(order id): the days until it was shipped.
-- gold
CREATE FUNCTION wait_of(own integer) RETURNS integer LANGUAGE sql AS $$ SELECT shipped - placed FROM orders WHERE id = own $$
-- right
CREATE FUNCTION wait_of(smallint) RETURNS bigint LANGUAGE sql AS $$ SELECT shipped - placed FROM orders WHERE id = $1 $$
-- wrong
CREATE FUNCTION wait_of(integer) RETURNS bigint LANGUAGE sql AS $$ SELECT placed - shipped FROM orders WHERE id = $1 $$

-- # a procedure of a small id [wider]
-- request
Write a procedure unship(order id).
-- gold
CREATE PROCEDURE unship(own smallint) LANGUAGE sql AS $$ UPDATE orders SET shipped = NULL WHERE id = own $$
-- right
CREATE PROCEDURE unship(n integer) LANGUAGE sql AS $$ UPDATE orders SET shipped = NULL WHERE id = n $$
-- wrong
CREATE PROCEDURE unship(n integer) LANGUAGE sql AS $$ UPDATE orders SET placed = NULL WHERE id = n $$

-- # a trigger on a large table [wider]
-- request
A new ping with a wind of over 25 is off.
-- gold
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.wind > 25 THEN NEW.state = 'off'; END IF; RETURN NEW; END $$;
CREATE TRIGGER t BEFORE INSERT ON pings FOR EACH ROW EXECUTE FUNCTION f()
-- right
CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.state = 'off'; RETURN NEW; END $$;
CREATE TRIGGER u BEFORE INSERT ON pings FOR EACH ROW WHEN (NEW.wind >= 26) EXECUTE FUNCTION g()
-- wrong
CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.state = 'off'; RETURN NEW; END $$;
CREATE TRIGGER u BEFORE INSERT ON pings FOR EACH ROW WHEN (NEW.wind >= 25) EXECUTE FUNCTION g()

-- # a function of a year [wider]
-- request
Write orders_in(year), which counts the orders that were placed in it.
-- gold
CREATE FUNCTION orders_in(y integer) RETURNS bigint LANGUAGE sql AS $$ SELECT count(*) FROM orders o WHERE extract(year FROM o.placed) = y $$
-- right
CREATE FUNCTION orders_in(bigint) RETURNS integer LANGUAGE sql AS $$ SELECT count(*) FROM orders WHERE date_part('year', placed) = $1 $$
-- wrong
CREATE FUNCTION orders_in(y integer) RETURNS bigint LANGUAGE sql AS $$ SELECT count(*) FROM orders WHERE extract(year FROM shipped) = y $$

-- # a trigger that asks whether the parent has a value [wider]
-- request
Refuse to delete a line of an order that has been shipped.
-- gold
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ASSERT (SELECT shipped IS NULL FROM orders WHERE id = OLD.order_id); RETURN OLD; END $$;
CREATE TRIGGER t BEFORE DELETE ON lines FOR EACH ROW EXECUTE FUNCTION f()
-- right
CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ASSERT OLD.order_id IN (SELECT id FROM orders WHERE shipped IS NULL); RETURN NULL; END $$;
CREATE TRIGGER u AFTER DELETE ON lines FOR EACH ROW EXECUTE FUNCTION g()
-- wrong
CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$;
CREATE TRIGGER u BEFORE DELETE ON lines FOR EACH ROW EXECUTE FUNCTION g()
