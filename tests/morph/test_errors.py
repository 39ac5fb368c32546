"""Mutants are graded as predictions, and reported by operator, depth and technique."""

import json
import threading

import pytest

from birdplay.errors import CancelledError, FileError, InputError
from tests.support import python_test, run_birdplay, task

BOOKS = "SELECT id, name FROM book WHERE id > 1"
BY_NAME = "exact_column_and_partial_cell"


@pytest.fixture(autouse=True)
def _leave_no_report(workspace):
    yield
    for each in workspace.morphs.error_reports():
        workspace.morphs.remove_error_report(each.id)


def test_each_metric_is_reported_by_operator_and_depth(workspace, add_library, engine):
    lucky = "SELECT name FROM author WHERE id > 0"
    name = add_library(task("books", BOOKS), task("lucky", lucky), engine=engine)
    summary = workspace.morphs.errors(name, depth=2).summary
    alone = {
        (e["task"], *e["operators"]): e for e in summary["mutants"] if len(e["operators"]) == 1
    }
    wider = alone["books", "make_inclusive"]
    assert wider["sql"] == "SELECT id, name FROM book WHERE id >= 1"
    assert (wider["ex"], wider["passed"], wider["rows"]) == (0, False, 3)
    assert wider["techniques"][BY_NAME] == pytest.approx({"exp": 2 / 3, "exr": 1, "f1": 0.8})
    assert alone["books", "drop_column"]["techniques"][BY_NAME]["exr"] == 0.5
    assert alone["lucky", "make_inclusive"]["ex"] == 1

    inclusive = summary["by_operator"]["make_inclusive"]
    assert (inclusive["mutants"], inclusive["ex"], inclusive["passed"]) == (2, 0.5, 0.5)
    assert inclusive["techniques"][BY_NAME]["f1"] == pytest.approx(0.9)
    assert inclusive["by_depth"]["2"]["mutants"] == 3
    assert [each["mutants"] for each in summary["by_depth"].values()] == [9, 10]
    assert summary["stacked"]["dropped"] == ["lucky"]
    assert [each["mutants"] for each in summary["stacked"]["by_depth"].values()] == [5, 7]


def test_a_mutant_that_fails_scores_0_and_a_task_without_mutants_says_why(workspace, add_library):
    name = add_library(
        task("sum", "SELECT COUNT(name) FROM book"),
        task("broken", "SELECT a, b FROM nowhere"),
        task("plain", "SELECT * FROM book"),
        task("none", None),
        task("write", "DELETE FROM loan", category="Management", test_cases=[python_test("pass")]),
    )
    report = workspace.morphs.errors(name)
    swapped = report.by_operator["swap_aggregate"]
    assert (swapped["errors"], swapped["ex"], swapped["techniques"][BY_NAME]["exp"]) == (1, 0, 0)
    assert "sum(text) does not exist" in report.mutants[-1].error
    reasons = [each["reason"] for each in report.summary["skipped"]]
    words = ("does not run", "No operator fits", "no gold", "Test cases")
    assert all(each in reason for each, reason in zip(words, reasons, strict=True))
    with pytest.raises(InputError, match=r"No error can be injected.*No operator fits"):
        workspace.morphs.errors(name, tasks=["plain"])


def test_a_report_is_kept_until_it_is_made_again_or_removed(workspace, add_library):
    name = add_library(task("books", BOOKS), engine="sqlite")
    morphs = workspace.morphs
    first, other, again = (morphs.errors(name, seed=seed) for seed in (0, 1, 0))
    assert [each.id for each in morphs.error_reports()] == [first.id, other.id]
    assert morphs.error_report(first.id).summary == first.summary == again.summary
    morphs.remove_error_report(first.id)
    with pytest.raises(InputError, match="no report of injected errors"):
        morphs.error_report(first.id)
    (workspace.home / "errors" / f"{other.id}.jsonl").write_text("{")
    assert morphs.error_reports() == []
    with pytest.raises(FileError, match="damaged"):
        morphs.error_report(other.id)


def test_a_cancel_leaves_nothing(workspace, add_library):
    name, cancel = add_library(task("books", BOOKS), engine="sqlite"), threading.Event()
    with pytest.raises(CancelledError):
        workspace.morphs.errors(name, depth=2, on_progress=lambda *_: cancel.set(), cancel=cancel)
    assert workspace.morphs.error_reports() == []


def test_the_command_prints_tables_or_json(workspace, add_library):
    name = add_library(task("books", BOOKS), task("other"), engine="sqlite")
    words = ("morph", "errors", name, "--depth", "2", "--seed", "3", "--tasks", "books")
    document = json.loads(run_birdplay(workspace.home, *words, "--json").stdout)
    assert document == workspace.morphs.errors(name, depth=2, seed=3, tasks=["books"]).summary
    printed = run_birdplay(workspace.home, *words).stdout
    assert all(each in printed for each in ("12 mutants of 1 task", "Remove WHERE", "2 errors"))
    assert "from 1 to 3" in run_birdplay(workspace.home, *words[:3], "--depth", "4").stderr
    assert "embeddings" in run_birdplay(workspace.home, *words, "--semantic").stderr
