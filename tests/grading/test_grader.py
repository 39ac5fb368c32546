import tomllib
from pathlib import Path

import pytest

from birdplay.grading.cleaning import clean
from birdplay.grading.stage import Stage
from birdplay.tasks.task import Task
from tests.support import python_test, read_jsonl, task


def cases(name):
    loaded = tomllib.loads((Path(__file__).parent / "fixtures" / name).read_text("utf-8"))
    return pytest.mark.parametrize("case", loaded.values(), ids=loaded.keys())


@pytest.fixture(scope="module")
def grade(workspace, add_dataset):
    database = workspace.dataset(add_dataset(task())).databases[0]

    def grade(gold, answer, **fields):
        stage = Stage.first(database, Task.model_validate(task(gold=gold, **fields)))
        return workspace._engine.grader.grade(stage, [answer])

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


def test_every_public_case_gets_the_official_graders_verdict(workspace, data):
    folder = data / "grader-cases"
    workspace.import_dataset(data / "bird-interact", "cases", tasks=folder / "tasks.jsonl")
    run = workspace.grade("cases", folder / "predictions.jsonl")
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
