"""Put results and verdicts into the words that an agent reads."""

import re
from itertools import islice

from birdplay.db.grid import Grid
from birdplay.db.result import Result
from birdplay.grading.verdict import Outcome, Verdict
from birdplay.session.actions import Action
from birdplay.session.events import Judged, Observed
from birdplay.session.rules import Ending, State

_MOST_ROWS = 100
_MOST_CELL_CHARACTERS = 100
_MOST_WORDS = 500

ENDINGS = {
    Ending.SOLVED: "The task is complete.",
    Ending.OUT_OF_COINS: "No bird-coins are left, so the session has ended.",
    Ending.OUT_OF_TRIES: "That was the last try, so the session has ended.",
    Ending.BROKEN_TASK: "This phase is a broken task: its own SQL fails. "
    "The session has ended, and you keep what you earned.",
    Ending.GAVE_UP: "You gave up, so the session has ended.",
    Ending.OUT_OF_TURNS: "The agent has had all its turns, so the session has ended.",
    Ending.STOPPED: "The user or the host ended the session.",
    Ending.EXPIRED: "The agent left the session idle for too long, so it has expired.",
    Ending.ABORTED: "The agent’s code raised an error, so the session has ended.",
}
LEFT = "The agent left before the task had ended."
"""It counts as giving up, but the agent never chose that tool."""


def of_result(action: Action, result: Result) -> Observed:
    if result.error:
        return Observed(action=action, observation=f"SQL error: {result.error}", failed=True)
    if result.columns is None:
        text = f"The SQL ran ({result.status}). Its effects were discarded."
        return Observed(action=action, observation=text)
    grid = Grid.of(result)
    return Observed(action=action, observation=_as_text(grid), grid=grid)


def of_verdict(verdict: Verdict, before: State, after: State) -> str:
    """Nothing but the database's own error message tells an agent why it failed."""
    if verdict.passed:
        text = f"Phase {before.phase} is correct. Reward: {after.reward - before.reward:.1f}."
    elif verdict.error:
        text = f"Phase {before.phase} failed. SQL error: {verdict.error}"
    elif verdict.outcome is Outcome.BROKEN_TASK:
        text = f"Phase {before.phase} did not pass."
    elif verdict.outcome is Outcome.NOT_DECIDABLE:
        text = f"Phase {before.phase} cannot be decided: this server sorts text in its own order."
    else:
        text = f"Phase {before.phase} failed. Your SQL is not correct."
    return _with_ending(text, after)


def of_judgement(judged: Judged, after: State) -> str:
    text = f"The user {'accepted' if judged.accepted else 'rejected'} the result."
    return _with_ending(f"{text} They said: {judged.comment}" if judged.comment else text, after)


def _with_ending(text: str, after: State) -> str:
    return f"{text}\n{ENDINGS[after.ending]}" if after.ending else text


def _as_text(grid: Grid) -> str:
    if not grid.rows:
        return "The result is too large to show." if grid.truncated else "The result has no rows."
    lines = [" | ".join(map(_cell, row)) for row in (grid.columns, *grid.rows[:_MOST_ROWS])]
    text = "\n".join(lines)
    cut = grid.truncated or len(grid.rows) > _MOST_ROWS
    notice = "\n[The result is truncated.]"
    words = list(islice(re.finditer(r"\S+", text), _MOST_WORDS + 1))
    room = _MOST_WORDS - len(notice.split())
    if len(words) > (room if cut else _MOST_WORDS):
        text, cut = text[: words[room - 1].end()], True
    return text + notice if cut else text


def _cell(cell: str | None) -> str:
    if cell is None:
        return "NULL"
    return cell if len(cell) <= _MOST_CELL_CHARACTERS else cell[: _MOST_CELL_CHARACTERS - 1] + "…"
