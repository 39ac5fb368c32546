"""Figures that are set side by side are of the same tasks, on the same terms."""

import csv
import io
import json
from statistics import mean

import pytest

from birdplay import InputError
from birdplay.reporting import facts
from birdplay.reporting.leaderboard import Leaderboard, place
from birdplay.runs.attempt import Attempt
from birdplay.runs.run import Run
from tests.support import run_birdplay, task, write_jsonl

NAMES, DISTINCT = "SELECT name FROM items", "SELECT COUNT( DISTINCT price) FROM items"


def graded(workspace, name, folder, **sql):
    lines = [{"instance_id": key, "pred_sqls": [text]} for key, text in sql.items()]
    return workspace.runs.get(workspace.grade(name, write_jsonl(folder / "p.jsonl", lines)).id)


@pytest.fixture(scope="module")
def partly(workspace, add_dataset, tmp_path_factory):
    """Of four gradable tasks two pass, one only strictly. Four more lack their database."""
    simple = {"difficulty_tier": "Simple"}
    here = [task("a", **simple), task("b", DISTINCT, **simple), task("c", **simple), task("d")]
    absent = [task(f"z{n}", selected_database="zoo", **simple) for n in range(4)]
    right = "SELECT COUNT(DISTINCT price) FROM items"
    folder = tmp_path_factory.mktemp("partly")
    return graded(workspace, add_dataset(*here, *absent), folder, a=NAMES, b=right, d="SELECT 1")


def test_breakdowns_are_of_the_gradable_tasks_and_the_whole_score_stays(workspace, partly):
    report = json.loads(run_birdplay(workspace.home, "report", partly.id, "--json").stdout)
    summary = report["summary"]
    assert (summary["reward"], summary["tasks"]) == (2 / 8, 8)
    assert (summary["of_gradable"]["reward"], summary["gradable"]) == (2 / 4, 4)
    assert (summary["official"], summary["strict"]) == (1 / 8, 2 / 8)
    assert report["breakdowns"]["difficulty"] == [{"name": "Simple", "n": 3, "reward": 2 / 3}]
    assert facts.headline(partly)["Reward on the 4 gradable"] == "50.0%"
    html = workspace.runs.as_html(partly).decode()
    assert "Simple (3)" in html and "<td>1</td><td>fail</td><td>pass</td>" in html


def test_the_score_columns_of_the_csv_are_filled_in_the_same_rows(workspace, partly):
    rows = list(csv.DictReader(io.StringIO(workspace.runs.as_csv(partly).decode("utf-8-sig"))))
    columns = ("reward", "ex", "official", "strict")
    filled = {name: [float(row[name]) for row in rows if row[name]] for name in columns}
    assert {name: (len(each), mean(each)) for name, each in filled.items()} == {
        "reward": (4, 0.5),
        "ex": (4, 0.5),
        "official": (4, 0.25),
        "strict": (4, 0.5),
    }


def test_tasks_whose_golds_differ_are_left_out_and_named(workspace, add_dataset, tmp_path):
    golds = [(NAMES, NAMES), (f"{NAMES.lower()}; -- the same", "SELECT id FROM items")]
    runs = [
        graded(workspace, add_dataset(task("a", a), task("b", b)), tmp_path, a=NAMES, b=NAMES)
        for a, b in golds
    ]
    comparison = workspace.runs.compare(*runs)
    assert ([a.task for a, _ in comparison.pairs], comparison.flipped) == (["a"], [])
    assert "golds differ between the runs: b." in comparison.warnings[0]
    other = graded(workspace, add_dataset(task("a", "SELECT 1")), tmp_path, a=NAMES)
    with pytest.raises(InputError, match="with the same gold"):
        workspace.runs.compare(runs[0], other)


def made(agent, rewards, **terms):
    results = [
        Attempt(case=f"c{n}", task=f"t{n}", database="d", ending="x", reward=reward)
        for n, reward in enumerate(rewards)
    ]
    usual = {"user": "scripted", "mode": "a", "patience": 3, "tasks": [e.key for e in results]}
    named = {"id": agent, "agent": agent, "dataset": "d", "digest": "x", "server_version": ""}
    return Run(**named, **usual | terms, results=results)


def test_only_paying_agents_on_the_same_tasks_and_terms_are_ranked():
    rest = {
        "oracle": made("oracle", [1, 1]),
        "scripted": made("scripted", [1, 1]),
        "search:big": made("search:big", [1, 1]),
        "model:subset": made("model:subset", [1]),
        "model:patient": made("model:patient", [1, 1], patience=7),
        "model:helped": made("model:helped", [1, 1], user="oracle"),
        "model:cut": made("model:cut", [1], tasks=["d/t0", "d/t1"]),
    }
    rivals = [made("model:a", [0, 0]), made("model:b", [1, 0]), made("model:c", [0, 1], seed=4)]
    board = Leaderboard.of([*rest.values(), *rivals])
    (ranking,) = board.rankings
    assert [(run.id, place(run, ranking)) for run in ranking] == [
        ("model:b", 1),
        ("model:c", 1),
        ("model:a", 3),
    ]
    assert {run.id for run, _ in board.apart} == set(rest)
