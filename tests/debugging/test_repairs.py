import threading
import tomllib
from pathlib import Path

import pytest

from birdplay.debugging.repair import trial
from birdplay.debugging.repair.edit import joined
from birdplay.debugging.repair.search import find_repair
from birdplay.errors import CancelledError
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.morph.errors.mutants import mutants_of
from birdplay.tasks.task import Task
from tests.support import python_test, task

FIXTURES = Path(__file__).parent / "fixtures"
CASES = tomllib.loads((FIXTURES / "repairs.toml").read_text("utf-8"))
ENGINES = ("sqlite", "postgres")
OLD = "SELECT name FROM members WHERE age > 60"


@pytest.fixture(scope="module")
def setup_of(workspace, add_dataset, add_sqlite):
    script = (FIXTURES / "repairs.sql").read_text("utf-8")
    names = {
        "sqlite": add_sqlite(task(), script=script),
        "postgres": add_dataset(task(), dumps={"club.sql": script}),
    }

    def setup_of(gold, engine="sqlite", **fields):
        database = workspace.dataset(names[engine]).databases[0]
        return PhaseSetup.first(database, Task.model_validate(task(gold=gold, **fields)))

    return setup_of


@pytest.fixture(scope="module")
def repair(workspace, setup_of):
    def repair(gold, answer, engine="sqlite", cancel=None, **fields):
        setup, runtime = setup_of(gold, engine, **fields), workspace._runtime
        texts = [answer] if isinstance(answer, str) else answer
        return find_repair(runtime, setup, texts, cancel)

    return repair


def edits_of(found):
    return [[edit.kind, edit.old, edit.new] for edit in (found.edits if found else ())]


@pytest.mark.parametrize(
    ("case", "engine"),
    [
        pytest.param(case, engine, id=f"{title}, {engine}")
        for title, case in CASES.items()
        for engine in ENGINES
        if case.get("engine", engine) == engine
    ],
)
def test_repairs(repair, case, engine):
    answer, found = case["answer"], repair(case["gold"], case["answer"], engine)
    assert edits_of(found) == case["edits"]
    if found:
        first = found.edits[0]
        assert found.sql == case.get("repaired", answer.replace(first.old, first.new, 1))
        assert all(answer[slice(*edit.span)] == edit.old for edit in found.edits)
        assert len(found.edits) > 1 or first.applied(answer) == found.sql


def test_an_edit_says_where_it_lies_and_what_it_tests(repair):
    gold = "WITH old AS (SELECT name FROM members WHERE age > 60) SELECT * FROM old"
    answer = "WITH aged AS (SELECT m.name FROM members m WHERE m.age >= 60) SELECT * FROM aged"
    (edit,) = repair(gold, answer).edits
    assert (edit.clause, edit.scope, edit.column) == ("WHERE", "aged", ("members", "age"))
    assert (edit.old_context, edit.new_context) == ("m.age >= 60", "m.age > 60")
    assert gold[slice(*edit.gold_span)] == ">"


def test_each_of_two_edits_applies_by_itself(repair):
    answer = "SELECT name FROM members WHERE town = 'York' AND fee > 20"
    gold = "SELECT name, age FROM members WHERE town = 'Leeds' AND fee > 5"
    assert [edit.applied(answer) for edit in repair(gold, answer).edits[:2]] == [
        "SELECT name, age FROM members WHERE town = 'York' AND fee > 20",
        "SELECT name FROM members WHERE town = 'Leeds' AND fee > 20",
    ]


def test_what_the_rule_overlooks_needs_no_edit(repair):
    gold = "SELECT DISTINCT town, 1 FROM members WHERE age > 30"
    answer = "SELECT town, 1 FROM members WHERE age > 50"
    kinds = {
        rule: [edit.kind for edit in repair(gold, answer, scoring=rule).edits]
        for rule in ("strict", "bird_ex", "interact", "spider")
    }
    assert kinds.pop("strict") == ["distinct", "literal"]
    assert list(kinds.values()) == [["literal"]] * 3


def test_columns_are_not_moved_where_their_order_is_free(repair):
    gold, answer = "SELECT name, age, town FROM members", "SELECT age, name FROM members"
    assert edits_of(repair(gold, answer, scoring="spider")) == [["columns", "", "town"]]


def test_an_order_is_repaired_only_where_it_counts(repair):
    gold, answer = f"{OLD} ORDER BY name DESC", "SELECT name FROM members WHERE age > 50"
    assert edits_of(repair(gold, answer)) == [["literal", "50", "60"]]
    found = repair(gold, answer, conditions={"order": True})
    assert found.sql == gold


WRITES = {
    "the SET of an UPDATE": (
        "UPDATE members SET fee = fee + 5 WHERE age > 60",
        "UPDATE members SET fee = fee + 50 WHERE 60 < age",
        [["literal", "50", "5"]],
        (7, 119, 4),
    ),
    "a missing assignment and WHERE": (
        "UPDATE members SET fee = 0, town = 'Hull' WHERE age > 60",
        "UPDATE members AS m SET town = 'Hull'",
        [["columns", "", "fee = 0"], ["filter", "", "age > 60"]],
        (7, 72, 4),
    ),
    "the WHERE of a DELETE": (
        "DELETE FROM members WHERE id > 5 AND id NOT IN (SELECT id FROM members WHERE age > 60)",
        "DELETE FROM members WHERE id >= 5 AND id NOT IN (SELECT id FROM members WHERE age > 60)",
        [["operator", ">=", ">"]],
        (6, 102, 3),
    ),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("gold", "answer", "edits", "after"), WRITES.values(), ids=WRITES)
def test_a_write_is_repaired_until_its_test_passes(repair, gold, answer, edits, after, engine):
    state = "SELECT count(*), sum(fee), count(DISTINCT town) FROM members"
    test = python_test(f"assert execute_queries({state!r}, db_name, conn)[0] == [{after}]")
    found = repair(gold, answer, engine, category="Management", test_cases=[test])
    assert edits_of(found) == edits


def test_the_body_of_a_function_is_repaired_word_by_word(repair):
    gold = "CREATE FUNCTION f(n int) RETURNS int LANGUAGE sql AS $$ SELECT n * 2 + 1 $$"
    test = python_test("assert execute_queries('SELECT f(4)', db_name, conn)[0] == [(9,)]")
    answer = gold.replace("* 2", "* 3").replace("int)", "integer)")
    found = repair(gold, answer, "postgres", category="Management", test_cases=[test])
    assert edits_of(found) == [["literal", "3", "2"]]


def test_spans_count_in_the_statements_joined(repair):
    texts = ["SELECT 1 -- first", "SELECT name FROM members WHERE age > 70"]
    (edit,) = repair(OLD, texts).edits
    assert joined(texts)[slice(*edit.span)] == "70"


@pytest.mark.parametrize("engine", ENGINES)
def test_injected_errors_get_their_kinds(workspace, setup_of, repair, engine):
    gold = (
        "SELECT t.name, sum(m.fee), count(DISTINCT m.town) FROM teams t "
        "JOIN members m ON m.team_id = t.id WHERE t.budget >= 30 AND t.id < 5 AND t.town <> 'Hull' "
        "GROUP BY t.name HAVING count(*) > 0 ORDER BY t.name DESC LIMIT 3"
    )
    setup, tried = setup_of(gold, engine), set()
    for mutant in mutants_of(gold, setup.database.dialect, depth=2)[::3]:
        if not workspace._runtime.grader.grade(setup, [mutant.sql]).passed:
            kinds = {edit.kind for edit in repair(gold, mutant.sql, engine).edits}
            assert kinds <= set(mutant.kinds), mutant.sql
            tried |= kinds
    assert len(tried) >= 5


def test_the_tries_are_bounded(repair, monkeypatch):
    gold, answer = (
        "SELECT name FROM members WHERE age > 60",
        "SELECT name FROM members WHERE age < 40",
    )
    monkeypatch.setattr(trial, "MOST_TRIES", 1)
    assert repair(gold, answer) is None


def test_a_search_can_be_cancelled(repair):
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(CancelledError):
        repair(OLD, OLD.replace("60", "70"), cancel=cancel)


@pytest.mark.parametrize(
    "answer",
    ["", ";", "-- nothing", "'", "SELECT " + "(" * 900 + "1" + ")" * 900, "SELECT " + "1, " * 3000],
    ids=["blank", "semicolon", "comment", "quote", "deep", "long"],
)
def test_what_is_hardly_sql_gets_no_repair(repair, answer):
    assert repair(OLD, answer) is None


def test_nothing_passes_a_gold_that_fails(repair):
    assert repair("SELECT nobody FROM members", "SELECT name FROM members") is None
