"""Judge SQL on each file of a database's test suite. It must pass on all of them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from birdplay.grading.verdict import Examined, Verdict
from birdplay.tasks.dataset import Database


def on_every_file(database: Database, judge: Callable[[Path | None], Examined]) -> Examined:
    """The results stay those on the database itself, which is the one that players see."""
    examined = judge(None)
    for path in database.test_suite:
        if not (examined.verdict.official or examined.verdict.strict):
            break
        other = judge(path)
        verdict = _both(examined.verdict, other.verdict, path.name)
        timed_out = examined.timed_out or other.timed_out
        examined = replace(examined, verdict=verdict, timed_out=timed_out)
    return examined


def _both(so_far: Verdict, other: Verdict, file: str) -> Verdict:
    """The reasons given are those of the first failure, or of the first that loses the reward."""
    both: dict[str, object] = {
        "strict": so_far.strict and other.strict,
        "may_have_written": so_far.may_have_written or other.may_have_written,
    }
    if so_far.passed_officially is not None:
        both["passed_officially"] = so_far.official and other.official
    flawless = [each.official and each.strict for each in (so_far, other)]
    if flawless == [True, False] or (so_far.passed and not other.passed):
        return other.model_copy(update=both | {"failed_on": file})
    return so_far.model_copy(update=both)
