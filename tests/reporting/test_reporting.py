import json
from urllib.parse import parse_qsl

import pytest

from birdplay import InputError
from birdplay.metrics.scores import Technique
from birdplay.reporting import facts, figures
from birdplay.reporting.comparison import Comparison
from birdplay.reporting.costs import Cost
from birdplay.reporting.scaling import sweeps
from birdplay.reporting.slices import Facet
from birdplay.runs.attempt import Attempt
from birdplay.runs.run import Run
from birdplay.workspace.runs.debugger import Query
from tests.support import run_birdplay


def made(rewards, patience=3, mode="a", agent="scripted", **fields):
    results = [
        Attempt(
            case=f"c{n}",
            task=f"t{n}",
            database="d",
            ending="x",
            reward=r,
            phases_passed=r > 0,
            **fields,
        )
        for n, r in enumerate(rewards)
    ]
    blank = dict.fromkeys(("dataset", "digest", "server_version", "user"), "")
    terms = {"agent": agent, "mode": mode, "patience": patience}
    return Run(id=str(terms), **terms, **blank, tasks=[e.key for e in results], results=results)


@pytest.fixture(scope="module")
def run(workspace):
    return workspace.run(
        "demo", agent="scripted", patience=0, tasks=[f"cafe_{n}" for n in range(1, 7)]
    )


def test_the_law_holds_where_phase_1_reaches_the_same_agents_single_turn():
    levels = [made([0.7, 0.7, 0], 5), made([0, 0, 0], 0), made([1, 0, 0], 3)]

    def sentence(*others):
        (sweep,) = sweeps([*levels, *others])
        return sweep.sentence

    assert "holds: at patience 5" in sentence(made([1, 1, 0], None, "single"))
    assert "does not hold up to patience 5" in sentence(made([1, 1, 1], None, "single"))
    assert "Resume it" in sentence(made([0, 0, 0], None, "single", failure="outage"))
    assert "no score to reach" in sentence(made([0, 0, 0], None, "single"))
    strangers = made([1, 1, 0], None, "single", "oracle"), made([1, 1], None, "single")
    assert "To test" in sentence(*strangers)


def test_runs_with_other_options_are_another_sweep():
    runs = [
        made([1], patience).model_copy(update={"options": {"rollouts": rollouts}})
        for rollouts, patience in ((4, 0), (4, 3), (24, 3), (24, 5))
    ]
    assert [sweep.runs for sweep in sweeps(runs)] == [runs[:2], runs[2:]]


def compared(run, other):
    return Comparison.of(run, other, lambda _: None)


def test_runs_compare_on_their_shared_tasks():
    comparison = compared(made([1] * 6 + [0, 1, 1]), made([0] * 6 + [0]))
    assert (len(comparison.pairs), len(comparison.flipped)) == (7, 6)
    assert comparison.test.p_value == pytest.approx(2 / 2**6)
    assert "+85.7 points, which is unlikely to be chance" in comparison.sentence
    with pytest.raises(InputError, match="that both played"):
        compared(made([1]), made([0], failure="outage"))
    with pytest.raises(InputError, match="no task in common"):
        compared(made([1]), made([1]).model_copy(update={"results": ()}))


def test_an_outage_stays_in_the_score_and_is_shown_apart():
    results = (made([1]).results[0], made([0, 0], failure="outage").results[1])
    run = made([1, 0]).model_copy(update={"results": results})
    assert (facts.headline(run)["Reward"], facts.blameless(run)) == ("50.0%", {"Outages": 1})
    assert facts.blameless_sentence(run).endswith("On the other 1, the reward is 100.0%.")


def test_a_cost_that_was_not_paid_is_not_zero():
    priced = made([1, 0], usage={"calls": 1, "input_tokens": 5, "cost": 0.25}, spent={"a": 2})
    assert [cost.of(priced) for cost in Cost] == [0.25, 5, 1, 2, 0]
    assert [cost.of(made([1], None, "single")) for cost in Cost] == [None] * 5


def test_every_mark_leads_to_the_tasks_that_it_counts(workspace, run):
    def behind(figure):
        links = [dict(parse_qsl(link)) for link in figure.data[-1].customdata]
        queries = [Query(each["run"], Facet(each["by"]), each["is"]) for each in links]
        return [[each.attempt for each in workspace.debugger.find(query)] for query in queries]

    for figure in (figures.funnel(run), figures.causes(run)):
        assert list(map(len, behind(figure))) == list(figure.data[-1].x)
    for facet in (each for each in Facet if each.is_trait and each is not Facet.TRAINING):
        figure = figures.slices(run, facet)
        means = [sum(each.reward for each in part) / len(part) for part in behind(figure)]
        assert means == pytest.approx(figure.data[-1].x)
    assert all(behind(figures.spending(run)))
    scored = sum(each.scores is not None for each in run.results)
    assert sum(map(len, behind(figures.overlap(run, Technique.VALUE_SETS)))) == scored


def test_the_command_reports_compares_and_writes_one_file(workspace, run, tmp_path):
    other = workspace.run("demo", agent="oracle", tasks=["cafe_1", "cafe_3", "windfarm_1"])
    arguments = ("report", run.id, "--against", other.id, "--html", tmp_path / "report.html")
    printed = json.loads(run_birdplay(workspace.home, *arguments, "--json").stdout)
    assert (printed["summary"], printed["against"]["shared"]) == (run.summary, 2)
    assert [each["task"] for each in printed["against"]["flipped"]] == ["cafe_1"]
    assert "Why tasks failed" in run_birdplay(workspace.home, *arguments[:4]).stdout
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert "needs a model" in run_birdplay(workspace.home, "report", run.id, "--semantic").stderr
