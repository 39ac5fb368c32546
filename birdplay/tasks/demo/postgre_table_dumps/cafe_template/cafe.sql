-- A neighbourhood café, January to June 2025. Every name and figure is made up.
-- The rows are drawn by a hash of their keys, so they are the same on every server and every day.

CREATE TABLE customers (
    customer_id integer PRIMARY KEY,
    full_name text NOT NULL,
    district text,
    joined_on date NOT NULL,
    email text
);

CREATE TABLE menu_items (
    item_id integer PRIMARY KEY,
    item_name text NOT NULL,
    category text NOT NULL,
    price numeric(5, 2) NOT NULL,
    unit_cost numeric(5, 2) NOT NULL
);

CREATE TABLE orders (
    order_id integer PRIMARY KEY,
    customer_id integer REFERENCES customers,
    ordered_at timestamp NOT NULL,
    channel text NOT NULL,
    status text NOT NULL
);

CREATE TABLE order_lines (
    order_id integer REFERENCES orders,
    item_id integer REFERENCES menu_items,
    quantity integer NOT NULL,
    discount_pct integer NOT NULL,
    PRIMARY KEY (order_id, item_id)
);

-- A whole number from 0 to sides - 1.
CREATE FUNCTION roll(seed text, sides integer) RETURNS integer LANGUAGE sql IMMUTABLE
AS $$ SELECT ('x' || left(md5(seed), 7))::bit(28)::integer % sides $$;

INSERT INTO menu_items VALUES
    (1, 'Espresso', 'coffee', 2.40, 0.45),
    (2, 'Flat white', 'coffee', 3.60, 0.85),
    (3, 'Cappuccino', 'coffee', 3.50, 0.80),
    (4, 'Cold brew', 'coffee', 4.20, 1.30),
    (5, 'Green tea', 'tea', 2.80, 0.35),
    (6, 'Masala chai', 'tea', 3.70, 0.95),
    (7, 'Croissant', 'bakery', 2.90, 1.35),
    (8, 'Cinnamon bun', 'bakery', 3.40, 1.20),
    (9, 'Banana bread', 'bakery', 3.20, 1.05),
    (10, 'Lentil soup', 'lunch', 6.50, 2.40),
    (11, 'Cheese toastie', 'lunch', 6.90, 3.10),
    (12, 'Falafel wrap', 'lunch', 7.80, 4.20);

INSERT INTO customers
SELECT n,
       name,
       (ARRAY['Old Town', 'Harbour', 'Northside', 'University', NULL])[1 + roll('district' || n, 5)],
       DATE '2024-01-08' + roll('joined' || n, 350),
       CASE WHEN roll('email' || n, 5) > 0 THEN lower(replace(name, ' ', '.')) || '@example.com' END
FROM unnest(ARRAY[
    'Amara Okafor', 'Ben Castillo', 'Chloe Nguyen', 'Dev Raman', 'Elif Aydin', 'Felix Brandt',
    'Grace Mwangi', 'Hugo Lefevre', 'Ines Duarte', 'Jonas Berg', 'Keiko Mori', 'Liam Doyle',
    'Maya Haddad', 'Nico Rossi', 'Olga Petrova', 'Pablo Reyes', 'Quinn Avery', 'Rosa Lindgren',
    'Sami Virtanen', 'Tara Singh', 'Umar Bello', 'Vera Novak', 'Wei Zhang', 'Ximena Soto',
    'Yusuf Demir', 'Zoe Walsh', 'Arlo Finch', 'Bea Marlow', 'Cyrus Vale', 'Dina Karam'
]) WITH ORDINALITY AS names (name, n);

-- The lesser of two rolls favours low numbers, so some customers come far more often than others.
INSERT INTO orders
SELECT n,
       CASE WHEN roll('member' || n, 6) > 0
            THEN 1 + 7 * least(roll('who' || n, 28), roll('whom' || n, 28)) % 30 END,
       TIMESTAMP '2025-01-02 07:00' + (n - 1) * 180 / 400 * INTERVAL '1 day'
           + least(roll('time' || n, 600), roll('early' || n, 600)) * INTERVAL '1 minute',
       (ARRAY['counter', 'counter', 'counter', 'app', 'app', 'phone'])[1 + roll('channel' || n, 6)],
       CASE roll('status' || n, 12) WHEN 0 THEN 'refunded' WHEN 1 THEN 'cancelled' ELSE 'paid' END
FROM generate_series(1, 400) AS n;

INSERT INTO order_lines
SELECT order_id,
       item_id,
       (ARRAY[1, 1, 1, 2, 2, 4])[1 + roll(key || 'quantity', 6)],
       (ARRAY[0, 0, 0, 0, 10, 25])[1 + roll(key || 'discount', 6)]
FROM orders, menu_items, concat(order_id, '/', item_id) AS key
WHERE item_id = 1 + roll('cup' || order_id, 6) OR roll(key, 9) = 0
ORDER BY order_id, item_id;

DROP FUNCTION roll;
