"""A verdict does not follow the machine that gives it."""

import csv
from dataclasses import replace

import pytest

from birdplay.db import catalog
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.text_order import rests_on_text_order
from birdplay.tasks.task import Task
from tests.support import SHOP, python_test, task, write_dataset, write_jsonl

BY_NAME = "SELECT name FROM items ORDER BY name"


@pytest.fixture(scope="module")
def by_bytes(add_dataset):
    """A dataset on a server that sorts `Banana` before `apple`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("birdplay.db.collation.LOCALES", ("LOCALE 'C'",))
        ordered = task(gold=BY_NAME, conditions={"order": True})
        return add_dataset(ordered, task("other"), dumps={"a.sql": f"{SHOP} -- By bytes."})


@pytest.mark.parametrize(
    ("gold", "answer", "outcome"),
    [
        (BY_NAME, "SELECT name FROM items ORDER BY lower(name)", "not_decidable"),
        (BY_NAME, "SELECT name AS n FROM items ORDER BY 1", "pass"),
        (BY_NAME, "SELECT name FROM items WHERE id = 1 ORDER BY name", "wrong"),
        (f"{BY_NAME} LIMIT 1", "SELECT 'apple'", "not_decidable"),
        ("SELECT min(name) FROM items", "SELECT 'apple'", "not_decidable"),
        ("SELECT id FROM items WHERE name < 'b'", "SELECT 1", "not_decidable"),
        ("SELECT max(price) FROM items WHERE id < 9", "SELECT 1", "wrong"),
        ("SELECT name, id AS n FROM items ORDER BY n DESC LIMIT 1", "SELECT 'a', 1", "wrong"),
        ("SELECT id FROM items ORDER BY id", "SELECT id FROM items ORDER BY 1 DESC", "wrong"),
    ],
)
def test_a_failure_that_may_rest_on_text_order_is_not_called_wrong(
    workspace, by_bytes, gold, answer, outcome
):
    asked = Task.model_validate(task(gold=gold, conditions={"order": True}))
    setup = PhaseSetup.first(workspace.dataset(by_bytes).databases[0], asked)
    assert workspace._runtime.grader.grade(setup, [answer]).outcome == outcome


def test_a_run_on_such_a_server_says_so(workspace, by_bytes):
    assert "sort" in " ".join(workspace.run(by_bytes, agent="oracle").warnings)


def test_the_csv_has_no_verdict_where_none_could_be_given(workspace, by_bytes, tmp_path):
    answers = [{"pred_sqls": [sql]} for sql in (f'{BY_NAME} COLLATE "C" DESC', "SELECT 0")]
    graded = workspace.grade(by_bytes, write_jsonl(tmp_path / "p.jsonl", answers), keys="position")
    table = workspace.runs.as_csv(workspace.runs.get(graded.id)).decode("utf-8-sig")
    rows = [(r["failure"], r["official"], r["strict"]) for r in csv.DictReader(table.splitlines())]
    assert rows == [("not_decidable", "", ""), ("values", "0", "0")]


def test_test_cases_and_the_strict_verdict_are_in_the_datasets_zone(workspace, name, tmp_path):
    at = "timestamptz '2025-03-14 20:00+00'"
    test = python_test("assert datetime.fromtimestamp(0).hour == 8")
    tasks = [
        task("day", f"SELECT {at}::date"),
        task("code", category="Management", test_cases=test),
    ]
    folder = write_dataset(tmp_path, tasks)
    workspace.import_dataset(folder, name, time_zone="Asia/Hong_Kong", trust_tests=True)
    for id_, sql in (("day", f"SELECT date_trunc('day', {at})"), ("code", "SELECT 1")):
        assert not workspace.start_session(name, id_).act("submit_sql", sql=sql).failed


@pytest.fixture(scope="module")
def berlin(workspace, add_dataset):
    """A database in a zone where 02:30 came twice on 26 October 2025."""
    database = workspace.dataset(add_dataset(task())).databases[0]
    return replace(database, stated_time_zone="Europe/Berlin")


SUMMER, WINTER = "timestamptz '2025-10-26 02:30+02'", "timestamptz '2025-10-26 02:30+01'"
BOTH = f"FROM (VALUES (1, {SUMMER}), (2, {WINTER})) t (id, at)"


@pytest.mark.parametrize(
    ("gold", "answer", "cause"),
    [
        (SUMMER, WINTER, "values"),
        (f"1, ARRAY[{SUMMER}]", f"1.0, ARRAY[{WINTER}]", "values"),
        (f"id {BOTH} ORDER BY at", f"id {BOTH} ORDER BY at DESC", "row_order"),
        (f"1, {WINTER}", "1.0, timestamptz '2025-10-26 01:30Z'", None),
        (f"at {BOTH}", f"at::timestamp {BOTH}", None),
        ("timestamptz '2025-10-25 22:00Z'", "date '2025-10-26'", None),
    ],
)
def test_an_hour_that_comes_twice_holds_other_instants(workspace, berlin, gold, answer, cause):
    asked = Task.model_validate(task(gold=f"SELECT {gold}", conditions={"order": True}))
    setup = PhaseSetup.first(berlin, asked)
    verdict = workspace._runtime.grader.grade(setup, [f"SELECT {answer}"])
    assert (verdict.strict, verdict.cause) == (not cause, cause)


def test_a_type_that_cannot_be_read_leaves_the_order_of_text_open(workspace, berlin):
    with workspace._runtime.sandboxes.open(berlin) as snapshot:
        items = catalog.read_tables(snapshot)[0]
    odd = replace(items, columns=(replace(items.columns[0], type="'"),))
    assert not rests_on_text_order(["SELECT 1"], [items], rows_alike=False)
    assert rests_on_text_order(["SELECT 1"], [odd], rows_alike=False)
