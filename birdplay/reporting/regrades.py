"""What a regrade changed, the same on a page, in a report and in a terminal."""

from typing import Any

from birdplay.reporting.facts import with_trial
from birdplay.runs.attempt import by_task
from birdplay.runs.run import Run

FLIP_HEADER = ("Task", "Before", "Now", "Judged by")


def sentence(run: Run) -> str:
    assert run.regrade
    # A task that can no longer be graded has flipped, and must count.
    scope = run.gradable if all(each.gradable for each in run.flipped) else run
    before = scope.mean(lambda each: each.before.reward if each.before else 0)
    where = f" on the {scope.task_count:,} gradable" * (scope is not run)
    changes = [
        round(sum(each.reward - each.before.reward for each in own if each.before), 9)
        for own in by_task(run.flipped).values()
    ]
    gained, lost = sum(each > 0 for each in changes), sum(each < 0 for each in changes)
    begun = f"A regrade of run {run.regrade.parent}, on {run.dataset}."
    if not changes:
        return f"{begun} No task flipped."
    return (
        f"{begun} {gained:,} task{'s earn' if gained != 1 else ' earns'} more and {lost:,} less, "
        f"which takes the reward{where} from {before:.1%} to {scope.reward:.1%}."
    )


def outcome(reward: float, failure: str) -> str:
    return f"{reward:g} · {failure or 'Solved'}"


def flip_rows(run: Run) -> list[tuple[str, str, str, str]]:
    trials = run.trials
    return [
        (
            with_trial(each.task, each, trials),
            outcome(was.reward, was.failure),
            outcome(each.reward, each.failure_label),
            was.judged_by or run.dataset,
        )
        for each in run.with_short_names().flipped
        if (was := each.before)
    ]


def flips(run: Run) -> list[dict[str, Any]]:
    return [
        each.model_dump(
            mode="json", include={"task", "database", "trial", "reward", "failure", "case"}
        )
        | {"before": was.reward, "parent_case": was.case, "judged_by": was.judged_by or None}
        for each in run.with_short_names().flipped
        if (was := each.before)
    ]
