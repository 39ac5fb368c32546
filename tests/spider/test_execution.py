import csv
import json

import psutil
import pytest

from birdplay.reporting import facts
from birdplay.reporting.slices import Facet, parts
from birdplay.tasks.selection import facet_values
from tests.spider.zoo import cases, graded, write_spider
from tests.support import run_birdplay, task

CASES = cases("execution")
OLD = "SELECT name FROM keeper WHERE age > 60"
LUCKY = "SELECT name FROM keeper WHERE age >= 60"
SUITE = ["UPDATE Keeper SET age = 20 WHERE id = 1;", "UPDATE Keeper SET age = 60 WHERE id = 2;"]


@pytest.fixture(scope="module")
def verdicts(workspace, add_spider, tmp_path_factory):
    dataset = add_spider(*(case["gold"] for case in CASES.values()))
    predictions = (case["sql"] for case in CASES.values())
    run = graded(workspace, dataset, tmp_path_factory.mktemp("run"), *predictions)
    return dict(zip(CASES, (each.verdict for each in run.results), strict=True))


@pytest.mark.parametrize("title", CASES)
def test_the_rule(verdicts, title):
    case, verdict = CASES[title], verdicts[title]
    assert verdict.outcome == ("pass" if case["official"] else "wrong")
    assert (verdict.strict, verdict.cause) == (case["strict"], case.get("cause"))
    assert case["says"] in verdict.detail if "says" in case else verdict.detail is None


@pytest.mark.parametrize("scoring", [None, "strict"])
def test_ex_is_spiders_and_not_birds(workspace, name, tmp_path, scoring):
    golds = "SELECT name, age FROM keeper", "SELECT name FROM pet ORDER BY name", OLD
    workspace.import_dataset(write_spider(tmp_path, *golds, suite=SUITE), name, scoring=scoring)
    answers = "SELECT age, name FROM keeper", "SELECT name FROM pet", LUCKY
    run = graded(workspace, name, tmp_path, *answers)
    assert [(r.official, r.scores.ex) for r in run.results] == [(True, 1), (False, 0), (False, 0)]
    assert [r.scores.techniques["execution_accuracy"].f1 for r in run.results] == [1, 0, 0]
    assert facts.headline(run)["EX"] == facts.headline(run)["Official"] == "33.3%"


@pytest.mark.parametrize(
    ("right", "remedy", "again"),
    [
        ("kind AS value FROM pet GROUP BY 1", "in capitals", "kind AS VALUE FROM pet GROUP BY 1"),
        ("DISTINCT kind FROM pet", "GROUP BY", "kind FROM pet GROUP BY kind"),
    ],
)
def test_a_player_does_not_pay_for_the_evaluators_faults(
    workspace, add_spider, right, remedy, again
):
    session = workspace.start_session(add_spider("SELECT kind FROM pet GROUP BY kind"), "0")
    coins = session.view().state.budget_left
    step = session.agent.act("submit_sql", sql=f"SELECT {right}")
    assert (step.accepted, session.view().state.budget_left) == (False, coins)
    assert remedy in step.observation
    assert session.agent.act("submit_sql", sql="SELECT name AS value FROM pet").accepted
    session.agent.act("submit_sql", sql=f"SELECT {again}")
    assert session.view().state.phases_passed == 1


def test_the_public_predictions_score_as_the_evaluator_scored_them(workspace, data, name, tmp_path):
    folder = data / "spider"
    assert workspace.import_dataset(folder, name).warnings == []
    lines = (folder / "predictions/dail_sql_gpt4.txt").read_text().splitlines()
    run = graded(workspace, name, tmp_path, *lines)
    assert [
        {
            "hardness": each.traits.difficulty.lower(),
            "execution": each.official,
            "exact_match": bool(each.scores.get("exact_match")),
        }
        for each in run.results
    ] == json.loads((folder / "expected.json").read_text())
    levels = ["Easy", "Medium", "Hard", "Extra"]
    assert [part.name for part in parts(run, Facet.DIFFICULTY)] == levels
    assert facet_values(workspace.dataset(name), "difficulty") == levels


def test_exact_match_is_shown_on_spider_alone(workspace, add_spider, add_sqlite, tmp_path):
    run = graded(workspace, add_spider(OLD, OLD, OLD, OLD), tmp_path, OLD, LUCKY, "SELECT nothing")
    other = graded(workspace, add_sqlite(task("0")), tmp_path, "SELECT name FROM items")
    assert (run.metrics["exact_match"], facts.headline(run)["Exact match"]) == (0.25, "25.0%")
    assert "exact_match" not in other.metrics
    assert "Exact match" not in facts.own_scores(other.results[0].scores)
    for each, column in ((run, ["1", "0", "0", "0"]), (other, [None])):
        run_birdplay(
            workspace.home, "export", "run", each.id, "--out", out := tmp_path / f"{each.id}.csv"
        )
        rows = csv.DictReader(out.read_text("utf-8-sig").splitlines())
        assert [row.get("exact_match") for row in rows] == column


def test_an_answer_must_pass_on_every_file_of_the_suite(workspace, add_spider, name, tmp_path):
    first = add_spider(OLD, OLD, OLD, suite=SUITE)
    workspace.export_dataset(first, tmp_path / "out")
    workspace.import_dataset(tmp_path / "out", name)
    assert workspace.dataset(name).digest == workspace.dataset(first).digest
    for dataset in (first, name):
        run = graded(workspace, dataset, tmp_path, OLD, LUCKY, "SELECT 1")
        assert [(r.official, r.strict, r.verdict.failed_on, r.failure) for r in run.results] == [
            (True, True, None, None),
            (False, False, "zoo2.sqlite", "extra_rows"),
            (False, False, None, "values"),
        ]
    assert run.metrics["exact_match"] == pytest.approx(1 / 3)
    found = workspace.debugger.diagnose(workspace.debugger.case(run.results[1].case), 1)
    assert found.sentence == (
        "On zoo2.sqlite of the test suite, it has all of the gold’s rows, and more: 1 row is extra."
    )


def test_a_suite_needs_no_more_processes_than_one_file(open_workspace, add_spider, tmp_path):
    dataset, own = add_spider(OLD, suite=[""] * 8), open_workspace()
    before = {each.pid for each in psutil.Process().children()}
    assert graded(own, dataset, tmp_path, OLD).reward == 1
    assert len({each.pid for each in psutil.Process().children()} - before) == 1


def test_a_gold_that_fails_on_one_file_is_a_broken_task(workspace, add_spider, tmp_path):
    dataset = add_spider(OLD, suite=["DROP TABLE Keeper;"])
    (attempt,) = graded(workspace, dataset, tmp_path, OLD).results
    assert attempt.verdict.outcome == "broken_task"
    assert "on zoo1.sqlite. no such table" in attempt.verdict.detail
    assert [each.kind for each in workspace.check(dataset).findings] == ["gold_fails_grader"]


def test_the_strict_rule_needs_every_file_too(workspace, name, tmp_path):
    workspace.import_dataset(write_spider(tmp_path, OLD, OLD, suite=SUITE), name, scoring="strict")
    run = graded(workspace, name, tmp_path, OLD, LUCKY)
    assert [(each.reward, each.official) for each in run.results] == [(1, True), (0, False)]


def test_check_warns_of_what_the_evaluator_does_to_a_gold(workspace, add_spider):
    golds = "SELECT market_value FROM keeper", "SELECT DISTINCT kind FROM pet", OLD
    report = workspace.check(add_spider(*golds))
    assert [(each.task, each.kind) for each in report.findings] == [
        ("0", "gold_rewritten"),
        ("1", "gold_rewritten"),
    ]
    assert "SELECT market_1 FROM" in report.findings[0].detail
    assert report.passed


def test_a_player_loses_on_the_suite_and_then_wins(workspace, add_spider):
    session = workspace.start_session(add_spider(OLD, suite=SUITE), "0", mode="c")
    session.agent.act("submit_sql", sql=LUCKY)
    assert session.view().state.reward == 0
    assert "zoo2" not in repr(session.agent.view())
    session.agent.act("submit_sql", sql=OLD)
    assert session.view().state.phases_passed == 1


def test_a_renamed_dataset_keeps_its_suite_and_its_keys(workspace, add_spider, name, tmp_path):
    gold = 'SELECT id FROM pet JOIN keeper ON kpr = id WHERE age > 60 OR kind = "cat"'
    renames = {"zoo.Keeper": "k", "zoo.Keeper.id": "n", "zoo.Keeper.age": "a", "zoo.Pet": "p"}
    renames |= {"zoo.Pet.kpr": "kn", "zoo.Pet.kind": "kd"}
    mutation = workspace.morphs.names(add_spider(gold, suite=SUITE), name, renames=renames)
    lucky = "SELECT kn FROM p JOIN k ON kn = n WHERE a > 59 OR kd = 'cat'"
    (attempt,) = graded(workspace, name, tmp_path, lucky).results
    workspace.morphs.remove(mutation)
    assert (attempt.verdict.failed_on, attempt.scores.get("exact_match")) == ("zoo2.sqlite", 1)
