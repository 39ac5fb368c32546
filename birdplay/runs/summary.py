"""What is said of a whole run: its figures as JSON gives them, and its warnings."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from birdplay.llm.usage import FALLBACKS
from birdplay.players.agents.outside import is_outside
from birdplay.runs.attempt import Exposure, by_task, mean_by_task
from birdplay.runs.failures import RunFailure
from birdplay.runs.gist import summed
from birdplay.runs.reliability import ALIKE_TRIALS
from birdplay.tasks.task_file import some

if TYPE_CHECKING:
    from birdplay.runs.run import Run

UNPAID = (
    "This run is not comparable with those of agents that pay for what they read: its solver "
    "read the database, and ran any SQL of its own, at no cost in coins."
)


def summary_of(run: "Run") -> dict[str, Any]:
    failures, gradable, metrics = run.failures, run.gradable, run.metrics
    summary = {
        "tasks": run.task_count,
        "trials": run.trials,
        "attempts": len(run.tasks),
        "done": len(run.results),
        "reward": run.reward,
        "reward_interval": list(run.reward_interval),
        "phase1": run.rate(1),
        "phase2": run.rate(2),
        **run.verdicts,
        "scored_strictly": run.scored_strictly * run.task_count // (len(run.tasks) or 1),
        **run.reliability.summary,
        "gradable": gradable.task_count,
        "of_gradable": {
            "reward": gradable.reward,
            "phase1": gradable.rate(1),
            "phase2": gradable.rate(2),
            **gradable.verdicts,
            "metrics": metrics if gradable is run else gradable.metrics,
        },
        "by_exposure": {
            each.value: {"tasks": count, "reward": reward}
            for each, (count, reward) in by_exposure(run).items()
        }
        or None,
        "comparable": run.comparable,
        "questions": run.mean(lambda each: each.questions),
        "outages": failures[RunFailure.OUTAGE],
        "broken": failures[RunFailure.BROKEN_TASK],
        "endings": dict(Counter(each.ending for each in run.results)),
        "failures": {failure.value: count for failure, count in failures.most_common()},
        "usage": run.usage.model_dump(),
        "metrics": metrics,
        "search": run.search_scores,
        "explained": (explained := summed([each.gist for each in run.results if each.gist])),
        "lucky": explained and explained["lucky"],
    }
    if graded := run.graded:
        summary["passed"] = sum(each.passed for each in graded)
        summary["outcomes"] = dict(Counter(each.outcome.value for each in graded))
    return summary


def by_exposure(run: "Run") -> dict[Exposure, tuple[int, float]]:
    """The number of tasks of each kind, and their reward. Empty unless a trained model played."""
    parts = {each: [a for a in run.results if a.exposure is each] for each in Exposure}
    return {
        each: (len(by_task(own)), round(mean_by_task(own, lambda a: a.reward), 6))
        for each, own in parts.items()
        if own
    }


def _seen_warnings(run: "Run") -> list[str]:
    parts = by_exposure(run) if run.exposures else {}
    unseen = parts.pop(Exposure.UNSEEN, None)
    seen = " and ".join(f"{each.value} on {count:,}" for each, (count, _) in parts.items())
    rest = f"On the other {unseen[0]:,} it is {unseen[1]:.1%}." if unseen else "None is unseen."
    said = f"The model was {seen} of these tasks, which flatters its reward. {rest}"
    return [said] * bool(parts)


def warnings_of(run: "Run") -> list[str]:
    problems = Counter((each.ending, each.problem) for each in run.results if each.problem)
    broken = [each.task for each in run.results if each.failure is RunFailure.BROKEN_TASK]
    fallbacks = Counter(name for each in run.results for name in each.usage.fallbacks)
    awaited = f"This run is not finished. Only its agent can carry it on, by the id {run.id}."
    return [
        *[awaited] * bool(run.left and is_outside(run.agent)),
        *[UNPAID] * (not run.comparable),
        *_seen_warnings(run),
        *run.notes,
        *[ALIKE_TRIALS] * run.trials_may_be_alike,
        *(
            f"In {count} of {len(run.tasks)} {run.unit}s the model {FALLBACKS[name]}."
            for name, count in fallbacks.items()
        ),
        *(f"{each.task}: {flag}" for each in run.results for flag in each.flags),
        *[f"Broken tasks, whose own SQL fails: {some(dict.fromkeys(broken))}."] * bool(broken),
        *(
            f"{count} of {len(run.tasks)} {run.unit}s {'was' if count == 1 else 'were'} "
            f"{ending}, and earned nothing more. {problem}"
            for (ending, problem), count in problems.items()
        ),
    ]
