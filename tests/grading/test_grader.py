import tomllib
from pathlib import Path

import pytest

from birdplay.grading.cleaning import clean
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.tasks.task import Task
from tests.support import python_test, read_jsonl, task


def cases(name):
    loaded = tomllib.loads((Path(__file__).parent / "fixtures" / name).read_text("utf-8"))
    return pytest.mark.parametrize("case", loaded.values(), ids=loaded.keys())


@pytest.fixture(scope="module")
def grade(workspace, add_dataset):
    database = workspace.dataset(add_dataset(task())).databases[0]

    def grade(gold, answer, **fields):
        setup = PhaseSetup.first(database, Task.model_validate(task(gold=gold, **fields)))
        return workspace._runtime.grader.grade(setup, [answer])

    return grade


@cases("cleaning.toml")
def test_cleaning(case):
    assert clean(case[0]) == case[1]


@cases("results.toml")
def test_verdicts(grade, case):
    conditions = {name: case[name] for name in ("order", "decimal") if name in case}
    verdict = grade(case["gold"], case["answer"], conditions=conditions, scoring="interact")
    assert [verdict.outcome, verdict.strict] == case["verdicts"]


@cases("results.toml")
def test_on_ones_own_database_the_strict_verdict_decides_and_both_are_kept(grade, case):
    conditions = {name: case[name] for name in ("order", "decimal") if name in case}
    verdict = grade(case["gold"], case["answer"], conditions=conditions)
    official, strict = case["verdicts"]
    assert (verdict.passed, verdict.strict, verdict.official) == (
        strict,
        strict,
        official == "pass",
    )


@cases("causes.toml")
def test_causes(grade, case):
    conditions = {name: case[name] for name in ("order", "decimal") if name in case}
    verdict = grade(
        case["gold"], case["answer"], conditions=conditions, scoring=case.get("scoring", "interact")
    )
    assert verdict.cause == case.get("cause")


def test_a_failed_test_case_names_its_statement(grade):
    test = python_test("assert 1", "for n in (1, 2):", "    assert n == (", "        1), 'Not one'")
    verdict = grade("SELECT 1", "SELECT 1", category="Management", test_cases=[test])
    assert verdict.cause == "test_failed"
    assert verdict.assertion.split() == ["assert", "n", "==", "(", "1),", "'Not", "one'"]


def test_a_gold_that_reads_the_clock_is_run_afresh(grade):
    """Were it cached, it would equal itself, and the task would pass for sound."""
    assert grade("SELECT clock_timestamp()::text", "SELECT 'x'").outcome == "broken_task"


def test_a_failing_preparation_is_a_broken_task(grade):
    verdict = grade("SELECT 1", "SELECT 1", preprocess_sql=["DROP TABLE absent"])
    assert verdict.outcome == "broken_task"
    assert verdict.detail.startswith("preprocess_sql failed")


def test_a_slow_answer_times_out(open_workspace, add_dataset):
    session = open_workspace(sql_timeout=0.3).start_session(add_dataset(task()), "t1")
    assert "time limit" in session.act("submit_sql", sql="SELECT pg_sleep(50)").observation
    assert session.events()[-1].verdict.outcome == "timeout"


def test_every_public_case_gets_the_official_graders_verdict(workspace, data, name):
    folder = data / "grader-cases"
    workspace.import_dataset(data / "bird-interact", name, tasks=folder / "tasks.jsonl")
    run = workspace.grade(name, folder / "predictions.jsonl")
    expected = {
        case["instance_id"]: (case["official"], case["gold_passes"])
        for case in read_jsonl(folder / "expected.jsonl")
    }
    assert len(expected) == 80
    assert {
        r.task: (r.verdict.official, r.verdict.outcome != "broken_task") for r in run.results
    } == expected
    causes = {
        case["instance_id"]: case["cause"]
        for case in read_jsonl(folder / "expected.jsonl")
        if "cause" in case
    }
    assert {r.task: r.verdict.cause for r in run.results if r.task in causes} == causes


SALES = """
CREATE TABLE sales (Shop text, Amount integer);
INSERT INTO sales VALUES ('a', 5), ('a', 5), ('b', 5), ('c', 4), ('c', 1);
"""


@pytest.mark.parametrize(
    ("alias", "key"),
    [("Amount", "Amount"), ("Total", "Total"), ("total", "TOTAL"), ('"A b"', '"a B"')],
)
def test_sqlite_finds_ties_by_an_alias_in_any_letter_case(workspace, add_sqlite, alias, key):
    gold = f"SELECT Shop, SUM(Amount) AS {alias} FROM sales GROUP BY Shop ORDER BY {key} DESC"
    source = workspace.dataset(
        add_sqlite(task(gold=gold, conditions={"order": True}), script=SALES)
    )
    setup = PhaseSetup.first(source.databases[0], source.tasks[0])
    answer = "SELECT Shop, SUM(Amount) FROM sales GROUP BY Shop ORDER BY "
    orders = ("2 DESC, 1", "2 DESC, 1 DESC", "2, 1", "2, 1 DESC", "Shop = 'b' DESC, 1")
    strict = [workspace._runtime.grader.grade(setup, [answer + each]).strict for each in orders]
    assert strict == [True, True, False, False, False]


def follow_up_outcome(workspace, name, first, second):
    session = workspace.start_session(name, "t1")
    for sql in (first, second):
        session.act("submit_sql", sql=sql)
    assert session.view().state.phases_passed
    return session.events()[-1].verdict


def test_a_clean_up_that_fails_after_the_gold_too_is_the_tasks_fault(workspace, add_either):
    follow_up = {"query": "And two?", "sol_sql": ["SELECT 2"]}
    name = add_either(task(gold="SELECT 1", clean_up_sqls="DROP TABLE absent", follow_up=follow_up))
    assert follow_up_outcome(workspace, name, "SELECT 1", "SELECT 2").passed
    verdict = follow_up_outcome(workspace, name, "SELECT 1", "SELECT 3")
    assert verdict.outcome == "broken_task" and "clean_up_sqls failed" in verdict.detail


def test_what_a_failed_clean_up_left_does_not_fail_a_right_follow_up(workspace, add_either):
    name = add_either(
        task(
            gold="CREATE TABLE notes (a int); CREATE TABLE helper (a int); SELECT 1",
            clean_up_sqls=["DROP TABLE helper", "DROP TABLE notes"],
            follow_up={"query": "Again.", "sol_sql": ["CREATE TABLE notes (b int); SELECT 2"]},
        )
    )
    first = "CREATE TABLE notes (a int); SELECT 1"
    assert follow_up_outcome(workspace, name, first, "CREATE TABLE notes (b int); SELECT 2").passed
    assert follow_up_outcome(workspace, name, first, "SELECT 3").outcome == "wrong"


def test_a_gold_that_reads_sqlites_clock_is_run_again_for_each_answer(workspace, add_sqlite):
    source = workspace.dataset(add_sqlite(task(gold="SELECT julianday()", scoring="interact")))
    setup = PhaseSetup.first(source.databases[0], source.tasks[0])
    grader = workspace._runtime.grader
    first, second = (grader.examine(setup, ["SELECT 1"]).gold for _ in range(2))
    assert first.rows and first is not second
