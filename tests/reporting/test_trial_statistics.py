"""The task is the unit of every figure, checked by enumeration and by simulation."""

import itertools
import random
from statistics import fmean

import pytest
from scipy.stats import binomtest

from birdplay.metrics.inference import interval
from birdplay.reporting import facts, figures, regrades, trial_figures, trials
from birdplay.reporting.comparison import Comparison
from birdplay.reporting.paper import table_csv
from birdplay.reporting.slices import Facet, parts
from birdplay.runs.attempt import Attempt
from birdplay.runs.regrading.records import Before, Regrade
from birdplay.runs.run import Run

OUTCOMES = {
    "1": {"ending": "solved", "reward": 1, "phases_passed": 2},
    "h": {"ending": "failed", "reward": 0.7, "phases_passed": 1, "failure": "values"},
    "0": {"ending": "failed", "failure": "values"},
    "o": {"ending": "paused", "failure": "outage"},
    "x": {"ending": "stopped", "failure": "no_submission"},
    "s": {"ending": "skipped", "failure": "not_played"},
}


def run_of(*tasks):
    """A string for each task, with a letter of OUTCOMES for each trial, or - if not reached."""
    results = [
        Attempt(case=f"{n}/{trial}", task=f"t{n}", database="d", trial=trial, **OUTCOMES[each])
        for n, own in enumerate(tasks)
        for trial, each in enumerate(own)
        if each != "-"
    ]
    keys = [f"d/t{n}" for n, own in enumerate(tasks) for _ in own]
    return Run(id="r", dataset="d", digest="x", mode="a", tasks=keys).with_results(results)


def drawn(chance, chances, count):
    return run_of(*("".join("01"[chance.random() < p] for _ in range(count)) for p in chances))


def compared(first, second):
    return Comparison.of(first, second, lambda _: None)


def test_both_curves_equal_the_count_over_every_subset_of_trials():
    chance = random.Random(0)
    for _ in range(30):
        tasks = ["".join(chance.choices("01h", k=chance.randint(3, 7))) for _ in range(5)]
        summary = run_of(*tasks).summary
        for name, holds in (("pass_at", any), ("pass_all", all)):
            counted = {
                str(k): fmean(
                    fmean(holds(e == "1" for e in some) for some in itertools.combinations(own, k))
                    for own in tasks
                )
                for k in range(1, min(map(len, tasks)) + 1)
            }
            assert summary[name] == pytest.approx(counted, abs=1e-6)
        assert summary["flaky"] == [
            f"t{n}" for n, e in enumerate(tasks) if 0 < e.count("1") < len(e)
        ]


def test_an_unfinished_trial_makes_no_task_flaky_and_a_skipped_task_never_passes():
    run = run_of("11x", "11-", "101", "sss", "o--")
    summary = run.summary
    assert (summary["tasks"], summary["trials"], summary["attempts"]) == (5, 3, 15)
    assert summary["flaky"] == ["t2"]
    assert summary["pass_at"] == pytest.approx({"1": (2 + 2 / 3) / 4, "2": 3 / 4}, abs=1e-6)
    assert summary["pass_all"]["2"] == pytest.approx((2 + 1 / 3) / 4, abs=1e-6)
    assert trials.sentence(run) == (
        "Tasks that always pass: 2. Flaky: 1. Never pass: 1. Trials that have not finished are "
        "left out: 5. So are the tasks that have no finished trial: 1. k stops at 2, the fewest "
        "finished trials of any task."
    )
    assert run_of("o-", "ss").summary["pass_at"] == {} and not trial_figures.curves(run_of("--"))


def test_a_task_with_more_trials_weighs_no_more():
    run = run_of("1111111", "0")
    assert run.reward == run.rate(1) == parts(run, Facet.DATABASE)[0].reward == 0.5


def test_trials_that_are_copies_narrow_no_interval_and_strengthen_no_test():
    outcomes = "1110111010"
    once, often = run_of(*outcomes), run_of(*(each * 5 for each in outcomes))
    wilson = binomtest(7, 10).proportion_ci(method="wilson")
    assert often.reward_interval == pytest.approx(tuple(wilson))
    assert facts.headline(often) == facts.headline(once)
    tables = [table_csv(figures.slices(each, Facet.DATABASE)) for each in (once, often)]
    assert tables[0] == tables[1]
    assert trials.rows(often)[4] == ("5", "70.0%", "40% to 89%", "70.0%", "40% to 89%")
    test = compared(often, run_of(*["00000"] * 10)).test
    assert (test.better, test.p_value) == (7, pytest.approx(binomtest(7, 7).pvalue))


@pytest.mark.parametrize("shape", [(0.1, 0.1), (0.5, 1.5), (5, 1)])
def test_the_intervals_cover_the_truth(shape):
    """Each task's chance is drawn from a beta distribution, whose moments are the true curves."""
    chance, (a, b), covered = random.Random(1), shape, []
    truths = (a / (a + b), a * (a + 1) / ((a + b) * (a + b + 1)))
    for _ in range(150):
        run = drawn(chance, [chance.betavariate(a, b) for _ in range(20)], 4)
        found = run.reliability
        bounds = (run.reward_interval, interval(found.pass_all[2], len(found.tasks)))
        covered.append([low <= t <= high for t, (low, high) in zip(truths, bounds, strict=True)])
    assert all(fmean(each) >= 0.93 for each in zip(*covered, strict=True))


@pytest.mark.parametrize("counts", [(1, 5), (3, 3)])
def test_an_agent_seldom_beats_itself_whatever_the_numbers_of_trials(counts):
    chance = random.Random(2)
    tests = [compared(*(drawn(chance, [0.9] * 40, n) for n in counts)).test for _ in range(60)]
    assert fmean(each.p_value < 0.05 for each in tests) <= 0.05
    assert abs(fmean(each.difference for each in tests)) < 0.02


def test_a_comparison_takes_the_mean_of_the_trials_that_were_played():
    found = compared(run_of("o11", "100", "h1h", "ooo"), run_of("1", "1", "0", "1"))
    assert found.flipped_rows == [("d/t2", "0.8", "0"), ("d/t1", "0.333", "1")]
    assert (found.summary["shared"], found.left_out) == (3, 1)
    assert "each by the mean of its trials" in found.sentence
    assert "as many trials from each run" in found.sentence


def test_a_regrade_counts_tasks_and_lists_trials():
    run = run_of("111", "000")
    results = [
        e.model_copy(update={"before": Before(case="", reward=0, failure="")}) for e in run.results
    ]
    regrade = Regrade(parent="p", dataset_digest="x", played_digest="x")
    run = run.model_copy(update={"results": results, "regrade": regrade})
    assert "1 task earns more and 0 less" in regrades.sentence(run)
    assert [row[0] for row in regrades.flip_rows(run)] == [f"t0, trial {n}" for n in (1, 2, 3)]


def test_a_run_with_other_results_has_their_reliability():
    run = run_of("10", "11")
    assert run.reliability.pass_all[2] == 0.5
    assert run == Run.model_validate_json(run.model_dump_json())
    assert run.with_results(run.results[2:]).reliability.pass_all[2] == 1
