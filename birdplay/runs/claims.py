"""What a result file says of one task, and what the rules make of that."""

import json
import re
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from birdplay.llm.usage import Usage
from birdplay.runs.transcript import Transcript, Turn
from birdplay.session import rules
from birdplay.session.actions import Mode

_PHASE = re.compile(r"\bphase\s*([12])\b", re.IGNORECASE)
_PASSED = re.compile(r"\s*phase\s*[12]\s+(sql\s+|is\s+)?correct", re.IGNORECASE)
_FOLLOW_UP = re.compile(r"follow-up(?: question)?:\s*(.*?)(?:\nBudget rem|\Z)", re.I | re.DOTALL)


def _text(value: Any) -> Any:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


Text = Annotated[str, BeforeValidator(_text)]
Number = Annotated[float, Field(allow_inf_nan=False)]


@dataclass(frozen=True)
class Claim:
    task: str
    database: str
    transcript: Transcript
    reward: float | None
    passed: tuple[bool | None, bool | None] = (None, None)
    phases: int = 2
    error: str | None = None
    """Why the harness crashed on it."""
    skipped: str = ""
    """Why it could not be played."""
    position: int | None = None
    """Among the dataset's tasks, from 0, if the file gives no id."""
    submits_gold: bool = False
    """Its submissions are the gold, which the file does not hold."""
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class ResultFile:
    claims: list[Claim]
    mode: Mode
    agent: str = ""
    user: str = ""
    """Both as the file names them, if it does."""
    patience: int | None = None
    phase: int = 1
    """As in `Run`."""
    notes: tuple[str, ...] = ()
    """What reading it had to guess, or found missing."""
    source: str = ""
    """What the run calls its file."""
    unpaid: bool = False
    """As in `Run`."""


@dataclass(frozen=True)
class Recount:
    transcript: Transcript
    """With the phase of each turn, and the verdict of each submission."""
    reward: float
    phases_passed: int
    flags: tuple[str, ...]


def recount(claim: Claim, mode: Mode, first: int = 1) -> Recount:
    """A submission's phase and verdict are those of its result text. A phase is paid once.

    The `first` phase is the follow-up where only that was graded.
    """
    reward, passed = 0.0, first - 1
    turns, flags, follow_up = [], [], claim.transcript.follow_up
    failures = {1: 0, 2: 0}
    for turn in claim.transcript.turns:
        turn = _with_verdict(turn, min(passed, first + claim.phases - 2) + 1)
        # An agent that was never told the follow-up answers the request, whatever the file says.
        misnumbered = turn.phase > passed + 1 and not (turn.passed or follow_up)
        turns.append(turn.model_copy(update={"phase": passed + 1}) if misnumbered else turn)
        if not turn.is_submission:
            continue
        told = _FOLLOW_UP.search(turn.observation)
        follow_up = follow_up or (told[1].strip() if told else "")
        verb, name = "passes" if turn.passed else "fails", f"phase {turn.phase}"
        if turn.phase <= passed:
            again = "twice. A phase is paid once" if turn.passed else "after having passed it"
            flags.append(f"It {verb} {name} {again}.")
        elif turn.phase > first and mode is Mode.SINGLE:
            flags.append(f"It {verb} {name}, which a single turn does not have.")
        elif turn.phase > passed + 1:
            flags.append(f"It {verb} {name} without having passed phase 1.")
        elif failures[turn.phase] >= tries_of(mode):
            flags.append(f"It submits to {name} after its last try.")
        elif turn.passed:
            reward = round(reward + rules.pay(mode, turn.phase, failures[turn.phase]), 2)
            passed = turn.phase
        else:
            failures[turn.phase] += 1
    if claim.reward is not None and abs(claim.reward - reward) > 1e-6:
        flags.insert(
            0, f"The file reports a reward of {claim.reward:g}; the rules give {reward:g}."
        )
    if not turns and claim.reward is None and not (claim.error or claim.skipped):
        flags.append("The file holds neither a step nor a reward for it.")
    for phase, claimed in enumerate(claim.passed, 1):
        if claimed not in (None, first <= phase <= passed):
            said = "passed" if claimed else "failed"
            flags.append(f"The file says that phase {phase} {said}, but its submissions do not.")
    transcript = claim.transcript.model_copy(update={"turns": tuple(turns), "follow_up": follow_up})
    return Recount(transcript, reward, passed - first + 1, tuple(dict.fromkeys(flags)))


def _with_verdict(turn: Turn, due: int) -> Turn:
    if not turn.is_submission:
        return turn.model_copy(update={"phase": due})
    named = _PHASE.search(turn.observation.partition("\n")[0][:80])
    passed = turn.passed or bool(_PASSED.match(turn.observation))
    return turn.model_copy(update={"phase": int(named[1]) if named else due, "passed": passed})


def tries_of(mode: Mode) -> float:
    return {Mode.CONVERSATIONAL: rules.TRIES_A_PHASE, Mode.SINGLE: 1}.get(mode, float("inf"))
