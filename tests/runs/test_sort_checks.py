"""A NULL that wins a top-N, and numbers in the order of text, are found only where they count."""

import pytest

from tests.support import task

CLUB = """
CREATE TABLE members (
    id integer PRIMARY KEY, name text, age integer, town text, locker varchar(9), postcode text,
    fee text, room text, floor text, joined text
);
CREATE INDEX by_floor ON members (floor);
INSERT INTO members VALUES
    (1, 'Ada', 34, 'Leeds', '9', '01067', '9.50', '9', '1', '2020-01-09'),
    (2, 'Bo', 61, 'York', '10', '9999', '12.00', '10', '20', '2019-11-10'),
    (3, 'Cy', NULL, 'Leeds', '2', '10115', 'N/A', 'B2', '20', '2021-03-02'),
    (4, 'Di', 75, 'Hull', '100', '80331', '100.25', '100', '1', '2018-07-30');
"""
NULL, TEXT = "null_sorts_first", "sorted_as_text"
# FIRST is the direction in which the engine puts NULLs first, and LAST the other.
CASES = {
    "SELECT name FROM members ORDER BY age FIRST LIMIT 1": NULL,
    "SELECT name FROM members ORDER BY age FIRST LIMIT 1 OFFSET 1": NULL,
    "SELECT name, age + 1 AS next FROM members ORDER BY next FIRST LIMIT 2": NULL,
    "SELECT name, age FROM members ORDER BY 2 FIRST LIMIT 2": NULL,
    "SELECT DISTINCT m.age FROM members m ORDER BY m.age FIRST LIMIT 1": NULL,
    "SELECT age FROM members UNION SELECT 5 ORDER BY 1 FIRST LIMIT 1": NULL,
    "SELECT name FROM members GROUP BY name ORDER BY avg(age) FIRST LIMIT 1": NULL,
    "SELECT name FROM members WHERE age = (SELECT age FROM members ORDER BY age FIRST LIMIT 1)": NULL,
    "SELECT (SELECT name FROM members WHERE town = m.town ORDER BY age FIRST LIMIT 1) FROM members m": NULL,
    "WITH r AS (SELECT name, rank() OVER (ORDER BY age FIRST) AS n FROM members) SELECT name FROM r WHERE n = 1": NULL,
    "SELECT name FROM members ORDER BY age LAST LIMIT 1": None,
    "SELECT name FROM members ORDER BY age FIRST": None,
    "SELECT name FROM members ORDER BY age FIRST NULLS LAST LIMIT 1": None,
    "SELECT name FROM members ORDER BY age NULLS FIRST LIMIT 1": None,
    "SELECT name FROM members ORDER BY age IS NULL, age FIRST LIMIT 1": None,
    "SELECT name FROM members WHERE age IS NOT NULL ORDER BY age FIRST LIMIT 1": None,
    "SELECT name FROM members ORDER BY id, age FIRST LIMIT 3": None,
    "SELECT name FROM members ORDER BY floor FIRST LIMIT 1": None,
    "SELECT name FROM members ORDER BY random() FIRST LIMIT 1": None,
    "SELECT min(age), max(age) FROM members": None,
    "SELECT name FROM members ORDER BY locker DESC LIMIT 1": TEXT,
    "SELECT name, locker AS l FROM members ORDER BY l": TEXT,
    "SELECT DISTINCT locker FROM members ORDER BY locker": TEXT,
    "SELECT name FROM members ORDER BY substr(name || locker, length(name) + 1) LIMIT 1": TEXT,
    "SELECT max(locker) FROM members": TEXT,
    "SELECT town, min(locker) FROM members WHERE town <> 'Hull' GROUP BY 1": None,
    "SELECT town FROM members GROUP BY town ORDER BY max(locker) DESC LIMIT 1": TEXT,
    "SELECT min(locker) FILTER (WHERE id < 4) FROM members": TEXT,
    "SELECT name FROM members WHERE locker = (SELECT min(locker) FROM members)": TEXT,
    "SELECT name FROM members m WHERE locker = (SELECT max(locker) FROM members WHERE floor = m.floor)": TEXT,
    "WITH t AS (SELECT name, locker AS l FROM members) SELECT name, rank() OVER (ORDER BY l) FROM t": TEXT,
    "SELECT min(fee) FROM members": TEXT,
    "SELECT name FROM members WHERE fee = (SELECT min(fee) FROM members)": TEXT,
    "SELECT name FROM members WHERE fee = (SELECT max(fee) FROM members WHERE id = 2)": None,
    "SELECT max('-' || locker), min(locker) OVER () FROM members GROUP BY locker": TEXT,
    "SELECT max(room) FROM members WHERE id <> 3": TEXT,
    "SELECT name FROM members WHERE locker > '50'": TEXT,
    "SELECT name FROM members WHERE locker BETWEEN '1' AND '20'": TEXT,
    "SELECT name FROM members ORDER BY CAST(locker AS integer) DESC LIMIT 1": None,
    "SELECT name FROM members ORDER BY length(locker), locker": None,
    "SELECT name FROM members ORDER BY id, locker": None,
    "SELECT count(*) FROM (SELECT name FROM members ORDER BY locker) t": None,
    "SELECT max(fee) FROM members WHERE id IN (2, 4) AND fee <> '12.00'": None,
    "SELECT name FROM members ORDER BY postcode": None,
    "SELECT max(room), max(name), max(joined), max(floor) FROM members": None,
    "SELECT name FROM members WHERE substr(joined, 1, 4) > '2019' ORDER BY floor DESC": None,
}
ON_ONE_ENGINE = {
    "sqlite": {
        "SELECT name FROM members WHERE locker > 50": TEXT,
        "SELECT name FROM members WHERE age > 50 ORDER BY locker + 0": None,
        'SELECT name, max("locker") FROM members': TEXT,
    },
    "postgres": {
        "SELECT DISTINCT ON (town) name FROM members ORDER BY town, age DESC": NULL,
        "SELECT name FROM members ORDER BY age DESC FETCH FIRST 1 ROW ONLY": NULL,
        "SELECT name FROM members m ORDER BY to_jsonb(m) ->> 'locker' LIMIT 1": TEXT,
        "SELECT string_agg(name, ',' ORDER BY locker) FROM members": TEXT,
        "SELECT name FROM members ORDER BY locker::int": None,
    },
}


@pytest.mark.parametrize("engine", ON_ONE_ENGINE)
def test_each_is_found_where_it_changes_the_result(workspace, add_dataset, add_sqlite, engine):
    first, last = ("ASC", "DESC") if engine == "sqlite" else ("DESC", "ASC")
    cases = CASES | ON_ONE_ENGINE[engine]
    golds = (
        sql.replace(" FIRST", f" {first}").replace("age LAST", f"age {last}")
        if "NULLS FIRST" not in sql and "FETCH" not in sql
        else sql
        for sql in cases
    )
    tasks = [task(str(number), gold) for number, gold in enumerate(golds)]
    if engine == "sqlite":
        name = add_sqlite(*tasks, script=CLUB)
    else:
        name = add_dataset(*tasks, dumps={"club.sql": CLUB})
    findings = workspace.check(name).findings
    found = [(list(cases)[int(e.task)], e.kind) for e in findings if e.kind in (NULL, TEXT)]
    assert not [each for each in findings if each.kind == "gold_error"]
    assert found == [(sql, kind) for sql, kind in cases.items() if kind]


def test_the_findings_on_the_club_show_their_proof(workspace, data, name):
    workspace.import_dataset(data / "brought" / "club", name)
    youngest, highest = workspace.check(name).findings
    assert (youngest.task, youngest.kind, highest.task, highest.kind) == ("3", NULL, "4", TEXT)
    assert youngest.detail.endswith("With NULLs last, row 1 is (Ada), not (Cy).")
    assert highest.detail.endswith("As numbers, row 1 is (Di), not (Ada).")
