"""A metric that one file adds to the table is measured, stored, summed up and exported."""

import csv
import io
import json
import runpy
from pathlib import Path
from unittest import mock

import pytest

from birdplay.metrics.metric import Metric
from birdplay.metrics.registry import METRICS
from birdplay.reporting import facts
from tests.support import run_birdplay, task, write_jsonl

ANSWERS = {"t1": "SELECT id FROM items", "t2": "SELECT 1, 2", "t3": "SELECT absent"}


@pytest.fixture(autouse=True)
def table():
    with mock.patch.dict(METRICS):
        yield


def add_toy():
    runpy.run_path(str(Path(__file__).with_name("metric.py")))


@pytest.fixture(scope="module")
def predicted(add_dataset, tmp_path_factory):
    """A dataset of four tasks, and predictions for three."""
    lines = [{"instance_id": name, "pred_sqls": [sql]} for name, sql in ANSWERS.items()]
    file = write_jsonl(tmp_path_factory.mktemp("predicted") / "p.jsonl", lines)
    return add_dataset(*map(task, [*ANSWERS, "t4"])), file


def column(workspace, run):
    rows = csv.DictReader(io.StringIO(workspace.runs.as_csv(run).decode("utf-8-sig")))
    return [row.get("width") for row in rows]


def test_a_graded_run_stores_it_and_exports_it(workspace, open_workspace, predicted):
    add_toy()
    run = open_workspace().graded_run(workspace.grade(*predicted).id)
    assert run.summary["metrics"]["width"] == 0.25
    assert column(workspace, run) == ["1", "0", "0", "0"]
    report = workspace.runs.as_html(run).decode()
    assert "Same width<b>25.0%</b>" in report and "<th>Same width</th>" in report


def test_the_commands_print_it(workspace, predicted, tmp_path):
    def birdplay(*arguments):
        return run_birdplay(workspace.home, *arguments).stdout

    add_toy()
    assert "Same width 25.0%" in birdplay("grade", *predicted)
    graded = json.loads(birdplay("grade", *predicted, "--json"))
    assert graded["summary"]["metrics"]["width"] == 0.25
    assert graded["results"][0]["metrics"]["width"] == 1
    assert "Same width" in birdplay("report", graded["run"])
    played = ("run", predicted[0], "--agent", "oracle", "--tasks", "t1")
    assert "Same width" in birdplay(*played)
    assert json.loads(birdplay(*played, "--json"))["runs"][0]["summary"]["metrics"]["width"] == 1
    (file := tmp_path / "a.csv").write_text("a\n1\n")
    assert "EX 1, Soft-F1 1.000, Same width 1" in birdplay("compare", file, file)


def test_a_run_from_before_it_has_it_as_not_measured(workspace, predicted):
    run = workspace.grade(*predicted)
    add_toy()
    assert run.summary["metrics"]["width"] is None
    assert facts.headline(run)["Same width"] == "not measured"
    assert column(workspace, run) == [""] * 4


def test_a_stored_score_outlives_its_metric(workspace, open_workspace, predicted):
    add_toy()
    id_ = workspace.grade(*predicted).id
    del METRICS["width"]
    run = open_workspace().graded_run(id_)
    assert "width" not in run.summary["metrics"] and column(workspace, run) == [None] * 4
    assert b"Same width" not in workspace.runs.as_html(run)
    timed = workspace.runs.measure(id_, ves=True, repeats=1)
    add_toy()
    assert timed.summary["metrics"]["width"] == 0.25


class Length(Metric):
    name = label = "length"

    def score(self, pair):
        return len(pair.predicted_sql[0]) / len(pair.gold_sql[0]) if pair.gold_sql else None

    def aggregate(self, scores):
        return max(scores)


def test_a_metric_may_read_both_queries_and_sum_up_in_its_own_way(workspace, predicted, tmp_path):
    METRICS["length"] = Length()
    run = workspace.grade(*predicted)
    lengths = [len(sql) / len(task()["sol_sql"][0]) for sql in ANSWERS.values()]
    assert [each.scores.length for each in run.results[:3]] == lengths
    assert run.summary["metrics"]["length"] == max(lengths)
    gold, answer = (workspace.sql(predicted[0], "shop", q) for q in ("SELECT 1", "SELECT 1 + 0"))
    assert workspace.compare(gold, answer).length == 1.5
    (file := tmp_path / "a.csv").write_text("a\n1\n")
    assert facts.own_scores(workspace.compare(file, file))["length"] == "not measured"
