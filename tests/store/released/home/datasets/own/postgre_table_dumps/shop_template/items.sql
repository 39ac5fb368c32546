
CREATE TABLE items (id serial PRIMARY KEY, name text, price numeric(6, 2));
INSERT INTO items (name, price) VALUES ('apple', 1.50), ('Banana', 1.50), ('cherry', 4.00);
