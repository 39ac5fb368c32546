"""Proposed checks judge rightly: as data, as test cases, and as the harness runs those."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

from birdplay.annotation import edits
from birdplay.db.result import Limits
from birdplay.grading.checks import first_failure
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.testcases.process import TestProcess as Runner
from tests.support import task

STORE = """
CREATE TABLE items (id serial PRIMARY KEY, name text, price numeric(6, 2),
                    stock integer DEFAULT 7, due date, tags jsonb);
CREATE TABLE sales (sale_id serial PRIMARY KEY, item_id integer REFERENCES items,
                    quantity integer NOT NULL, sold_at timestamptz DEFAULT CURRENT_TIMESTAMP);
CREATE INDEX sales_by_item ON sales (item_id);
INSERT INTO items (name, price) VALUES ('apple', 1.50), ('Banana', 1.50), ('cherry', 4.00);
INSERT INTO sales (item_id, quantity) VALUES (1, 3), (1, 1), (2, 5);
"""
# For the cases marked [wider]: single precision, small integers, and a table too large to list.
WIDER = """
CREATE TABLE orders (id smallint PRIMARY KEY, placed date, shipped date, freight real, vat real);
INSERT INTO orders SELECT n, day, day + n % 9 + 1, n * 7.31, 0.15
FROM generate_series(1, 250) n, LATERAL (SELECT date '2024-01-30' + n) AS d (day);
INSERT INTO orders VALUES (251, '2025-01-02', NULL, 1, 0), (252, '2023-12-31', '2024-01-01', 1, 0);
CREATE TABLE lines (order_id smallint REFERENCES orders, n integer, PRIMARY KEY (order_id, n));
INSERT INTO lines VALUES (1, 1), (251, 1), (252, 1);
CREATE TABLE pings (id integer PRIMARY KEY, wind integer, state text);
INSERT INTO pings SELECT n, n % 20, 'on' FROM generate_series(1, 5001) n;
"""
LIMITS = Limits(60)


def cases():
    for text in Path(__file__).with_name("management.sql").read_text("utf-8").split("-- # ")[1:]:
        title, *parts = re.split(r"\n-- (.*)\n", text)
        pairs = list(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
        title, _, engines = title.rstrip("]").partition(" [")
        for engine in {"": ["postgres"], "both": ["postgres", "sqlite"]}.get(engines, [engines]):
            yield pytest.param(engine, pairs, id=f"{title} on {engine}")


@pytest.fixture(scope="module")
def stores(add_dataset, add_sqlite):
    return {
        "postgres": add_dataset(task(), dumps={"store.sql": STORE}, trust_tests=False),
        "wider": add_dataset(task(), dumps={"store.sql": WIDER}, trust_tests=False),
        "sqlite": add_sqlite(task(), script=STORE.replace("serial", "integer")),
    }


def official_connection(clone):
    """The harness's own driver, and on PostgreSQL its containers' time zone."""
    if clone.dialect == "sqlite":
        return sqlite3.connect(clone.database)
    info = clone._connection.info
    connection = psycopg2.connect(info.dsn, password=info.password)
    connection.cursor().execute("SET TIME ZONE 'Asia/Hong_Kong'")
    connection.commit()
    return connection


def passes_officially(tests, connection):
    """The harness gives a test separate globals and locals, and calls all that it defines."""
    for test in tests:
        exec(test, {}, defined := {})
        (function,) = defined.values()
        try:
            function([], [], "shop", connection)
        except AssertionError:
            return False
    return True


def verdicts(workspace, setup, sql, in_a_process):
    """A process is slow to start, and runs the same code as the harness."""
    with workspace._runtime.sandboxes.open(setup.database, *setup.steps) as at, at.clone() as clone:
        result = clone.run([sql], LIMITS)
        assert not result.error, sql
        failure = first_failure(setup.phase.checks, clone, LIMITS)
        with closing(official_connection(clone)) as connection:
            assert passes_officially(setup.phase.tests, connection) == (not failure), (sql, failure)
        if in_a_process:
            with Runner() as runner:
                assert bool(runner.run(setup.phase, [sql], result, clone, LIMITS)) == bool(failure)
    return failure


@pytest.mark.parametrize(("engine", "parts"), list(cases()))
def test_proposed_checks_pass_right_answers_and_fail_wrong_ones(workspace, stores, engine, parts):
    case, team = dict(parts), workspace.annotations(stores[engine])
    key, phase = team.new_task("shop", "Ada").key, 2 if "first" in case else 1
    texts = {"vague": case["request"], "gold": case["gold"]}
    if phase == 2:
        texts = {"vague": "Do it.", "gold": case["first"]}
        texts |= {"next_request": case["request"], "next_gold": case["gold"]}
    for field, text in texts.items():
        team.editor(key, "Ada").edit(edits.write, field, text)

    team.editor(key, "Ada").checks(phase).accept()

    editor = team.editor(key, "Ada")
    assert editor.draft.check_faults(phase) == []
    setup = PhaseSetup.first(editor.database, editor.task)
    if phase == 2:
        first = case.get("first otherwise", case["first"])
        setup = PhaseSetup.second(editor.database, editor.task, [first])
    listed = "\n".join(each.title for each in setup.phase.checks)
    assert not all(each.passes_untouched for each in editor.draft.checks_of(phase))
    for kind, sql in parts:
        if kind in ("right", "wrong"):
            failure = verdicts(workspace, setup, sql, "in a process too" in case)
            assert bool(failure) == (kind == "wrong"), f"{sql}\n{failure or listed}"
