"""A run as a pandas table."""

import pandas as pd

from birdplay.runs.export import VERDICTS, rows_of
from birdplay.runs.run import Run

_FIRST = ("task", "database", "trial", "reward", "solved", "phases_passed")
_TEXTS = (
    *("task", "database", "ending", "failure", "category", "difficulty", "ambiguities"),
    *("problem", "flags", "run", "case", "request", "agent", "mode"),
)
_COUNTS = ("phases_passed", "questions", "joins", "patience")
_TYPES = {
    **dict.fromkeys(_TEXTS, "string"),
    **dict.fromkeys(_COUNTS, "Int64"),
    **dict.fromkeys(("trial", "calls", "input_tokens", "output_tokens"), "int64"),
    **dict.fromkeys(VERDICTS, "boolean"),
    **dict.fromkeys(("gradable", "solved", "comparable"), "bool"),
}


def frame_of(run: Run) -> pd.DataFrame:
    """The columns of its CSV that the run itself holds, and its terms, so that frames can join."""
    terms = {"agent": run.agent or run.player, "mode": run.mode.value, "patience": run.patience}
    frame = pd.DataFrame(
        row | {"solved": attempt.solved, "request": attempt.request} | terms
        for attempt, row in rows_of(run, {})
    )
    frame = frame[[*_FIRST, *frame.columns.drop([*_FIRST, "label", "note"])]]
    # All the rest, which the metrics bring, are numbers.
    return frame.astype({name: _TYPES.get(name, "float64") for name in frame.columns})
