from birdplay.db.catalog import definition
from tests.support import task

PARTITIONED = """
CREATE TABLE customer (id int PRIMARY KEY);
CREATE TABLE area (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE a_low PARTITION OF area FOR VALUES FROM (0) TO (9);
CREATE TABLE payment (day int, customer_id int, area_id int, low_id int) PARTITION BY RANGE (day);
CREATE TABLE early PARTITION OF payment FOR VALUES FROM (0) TO (9) PARTITION BY RANGE (day);
CREATE TABLE earliest (low_id int, area_id int, customer_id int, day int);
ALTER TABLE early ATTACH PARTITION earliest FOR VALUES FROM (0) TO (5);
ALTER TABLE earliest ADD FOREIGN KEY (customer_id) REFERENCES customer;
ALTER TABLE earliest ADD FOREIGN KEY (low_id) REFERENCES a_low;
ALTER TABLE payment ADD CONSTRAINT z FOREIGN KEY (area_id) REFERENCES area;
"""


def test_a_key_on_a_partition_or_to_one_is_its_tables(workspace, add_dataset):
    name = add_dataset(task(gold="TABLE payment"), dumps={"a.sql": PARTITIONED})
    tables = {table.name: table for table in workspace.explore(name, "shop").tables()}
    assert list(tables) == ["area", "customer", "payment"]
    references = [column.references for column in tables["payment"].columns]
    assert references == [None, "customer(id)", "area(id)", "area(id)"]
    assert definition(tables["payment"]) in workspace.dataset(name).databases[0].schema_text
