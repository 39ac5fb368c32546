"""A run's trials in words and tables, the same on a page, in a report and in a terminal."""

from collections import Counter

from birdplay.metrics.inference import interval
from birdplay.runs.reliability import TaskTrials
from birdplay.runs.run import Run

TITLE = "Passing over k trials"
HEADER = ("k", "pass@k", "95% interval", "pass^k", "95% interval")
FLAKY_HEADER = ("Flaky task", "Passes", "Why the others failed")
METHOD = (
    "A trial passes if it solves every phase of its task. pass@k is the chance that at least one "
    "of k trials passes, and pass^k that all k do. A flaky task has both passes and failures."
)


def sentence(run: Run) -> str:
    """How the tasks divide, and what the curves leave out."""
    found = run.reliability
    if not found.ks:
        return "No trial has finished yet."
    always = sum(each.passes == len(each.attempts) for each in found.tasks)
    flaky, count = len(found.flaky), len(found.tasks)
    unfinished = len(run.tasks) - sum(len(each.attempts) for each in found.tasks)
    unseen, most = run.task_count - count, found.ks[-1]
    parts = {
        f"Tasks that always pass: {always:,}. Flaky: {flaky:,}.": True,
        f"Never pass: {count - always - flaky:,}.": True,
        f"Trials that have not finished are left out: {unfinished:,}.": unfinished,
        f"So are the tasks that have no finished trial: {unseen:,}.": unseen,
        f"k stops at {most}, the fewest finished trials of any task.": most < run.trials,
    }
    return " ".join(part for part, holds in parts.items() if holds)


def rows(run: Run) -> list[tuple[str, ...]]:
    found = run.reliability

    def cells(share: float) -> tuple[str, str]:
        low, high = interval(share, len(found.tasks))
        return f"{share:.1%}", f"{low:.0%} to {high:.0%}"

    any_, all_ = found.pass_at, found.pass_all
    return [(str(k), *cells(any_[k]), *cells(all_[k])) for k in found.ks]


def flaky_rows(run: Run) -> list[tuple[str, str, str]]:
    return [
        (name, f"{each.passes} of {len(each.attempts)}", causes(each))
        for name, each in run.reliability.flaky.items()
    ]


def causes(trials: TaskTrials) -> str:
    """The commonest first."""
    counts = Counter(each.failure_label for each in trials.attempts if not each.solved)
    return ", ".join(label for label, _ in counts.most_common())
