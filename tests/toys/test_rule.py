"""A rule that one file adds to the table is offered, imported and graded by."""

import json
import runpy
from pathlib import Path
from unittest import mock

import pytest

from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.rules.registry import RULES
from tests.support import run_birdplay, task, write_dataset, write_jsonl

GOLD = "SELECT name FROM items"


@pytest.fixture(autouse=True)
def toy():
    with mock.patch.dict(RULES):
        runpy.run_path(str(Path(__file__).with_name("rule.py")))
        yield


def test_a_task_that_names_it_is_rewarded_by_it(workspace, add_either):
    session = workspace.start_session(add_either(task(gold=GOLD, scoring="Row_Count")), "t1")
    for sql in ("SELECT absent", "SELECT 1", "SELECT id FROM items"):
        session.act("submit_sql", sql=sql)
    session.end()
    verdicts = [verdict for _, verdict in session.review()[0].submissions]
    assert [each.outcome for each in verdicts] == ["error", "wrong", "pass"]
    assert (verdicts[-1].official, verdicts[-1].strict, verdicts[-1].cause) == (
        True,
        False,
        "values",
    )
    assert session.view().state.reward == 0.7


def test_where_the_strict_verdict_decides_it_is_kept_as_the_official_one(workspace, add_dataset):
    dataset = workspace.dataset(add_dataset(task(gold=GOLD, scoring="row_count")))
    setup = PhaseSetup.first(dataset.databases[0], dataset.tasks[0]).scored_strictly()
    verdict = workspace._runtime.grader.grade(setup, ["SELECT id FROM items"])
    assert (verdict.passed, verdict.official) == (False, True)


def test_the_command_line_offers_it_and_grades_by_it(workspace, name, tmp_path):
    def birdplay(*arguments):
        return run_birdplay(workspace.home, *arguments)

    assert "row_count" in birdplay("import", "--help").stdout
    folder = write_dataset(tmp_path / "in", [task(gold=GOLD), task("t2", "SELECT absent")])
    refused = birdplay("import", folder, "--name", name, "--scoring", "rowcount")
    assert "Did you mean row_count?" in refused.stderr
    assert birdplay("import", folder, "--name", name, "--scoring", "row_count").returncode == 0
    answers = [{"instance_id": id_, "pred_sqls": ["SELECT id FROM items"]} for id_ in ("t1", "t2")]
    graded = birdplay("grade", name, write_jsonl(tmp_path / "p.jsonl", answers), "--json")
    found = json.loads(graded.stdout)
    assert found["summary"]["outcomes"] == {"pass": 1, "broken_task": 1}
    assert "As many rows" in birdplay("report", found["run"]).stdout
    del RULES["row_count"]
    assert "row_count" in birdplay("report", found["run"]).stdout
