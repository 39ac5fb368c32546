"""The rules of both modes. Budget, phase and reward are a pure function of the log."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from birdplay.grading.verdict import Outcome, Verdict
from birdplay.session.actions import PRICES, Action, Mode, Tool
from birdplay.session.events import (
    Asked,
    Event,
    GaveUp,
    Judged,
    Observed,
    Paused,
    Proposed,
    Refused,
    Replied,
    Seat,
    Started,
    Submitted,
    Withdrawn,
)
from birdplay.settings import MAX_QUESTION_CHARACTERS, MAX_SQL_CHARACTERS
from birdplay.tasks.task import Task

_REWARDS = {1: 0.7, 2: 0.3}
_RETRY_REWARDS = {1: 0.5, 2: 0.2}
_NO_QUESTIONS = "You have no questions left."
ENDED = "The session has ended."
TRIES_A_PHASE = 2
"""In c-Interact: one submission and one debugging retry."""


class Ending(StrEnum):
    SOLVED = "solved"
    OUT_OF_COINS = "out_of_coins"
    OUT_OF_TRIES = "out_of_tries"
    BROKEN_TASK = "broken_task"
    GAVE_UP = "gave_up"
    OUT_OF_TURNS = "out_of_turns"
    STOPPED = "stopped"
    EXPIRED = "expired"
    ABORTED = "aborted"


@dataclass(frozen=True)
class State:
    mode: Mode
    phase_count: int
    budget_left: float
    phase: int = 1
    reward: float = 0.0
    phases_passed: int = 0
    failures: int = 0
    """Failed submissions in this phase."""
    accepted_writes: tuple[str, ...] = ()
    """Phase 1's accepted SQL, unless it only read."""
    open_question: str | None = None
    ending: Ending | None = None
    open_proposal: bool = False
    questions_left: int | None = None
    """Under a limit that holds beside the budget."""
    pause: str | None = None
    """Why the model whose turn it is gave no move."""

    @property
    def turn(self) -> Seat | None:
        if self.finished:
            return None
        return Seat.USER if self.open_question is not None or self.open_proposal else Seat.AGENT

    @property
    def has_submitted(self) -> bool:
        return bool(self.failures or self.phases_passed)

    @property
    def allowance(self) -> tuple[float, str]:
        """What is left of that which now limits the agent, and its unit."""
        if self.mode is Mode.AGENTIC:
            return self.budget_left, "coin"
        if self.has_submitted:
            return TRIES_A_PHASE - self.failures, "submission"
        return self.budget_left, "question"

    @property
    def finished(self) -> bool:
        return self.ending is not None


def starting_budget(task: Task, mode: Mode, patience: int) -> float:
    questions = len(task.costly_ambiguities) + patience
    return float(6 + 2 * questions if mode is Mode.AGENTIC else questions)


def tools_of(mode: Mode) -> tuple[Tool, ...]:
    return tuple(Tool) if mode is Mode.AGENTIC else (Tool.SUBMIT_SQL, Tool.ASK_USER, Tool.GIVE_UP)


def price(mode: Mode, tool: Tool) -> float:
    if mode is Mode.AGENTIC:
        return PRICES[tool]
    return 1.0 if tool is Tool.ASK_USER else 0.0


def pay(mode: Mode, phase: int, failures: int) -> float:
    """What passing a phase earns, after so many failed submissions to it."""
    if mode is Mode.SINGLE:
        return 1.0
    return (_RETRY_REWARDS if mode is Mode.CONVERSATIONAL and failures else _REWARDS)[phase]


def tool_refusal(state: State, tool: Tool) -> str | None:
    """Why the tool cannot be used now, or None if it can."""
    if state.finished:
        return ENDED
    if state.turn is Seat.USER and tool is not Tool.GIVE_UP:
        awaited = "judged your submission" if state.open_proposal else "answered your question"
        return f"The user has not {awaited} yet."
    if tool is Tool.ASK_USER and state.questions_left == 0:
        return _NO_QUESTIONS
    if state.mode is Mode.CONVERSATIONAL:
        if tool not in tools_of(state.mode):
            return "In c-Interact you can only ask the user and submit SQL."
        if tool is Tool.ASK_USER and state.has_submitted:
            return "Questions must come before your first submission."
        if tool is Tool.ASK_USER and state.budget_left < 1:
            return _NO_QUESTIONS
    elif tool is not Tool.SUBMIT_SQL and PRICES[tool] > state.budget_left:
        return (
            f"You cannot afford that: it costs {PRICES[tool]:g} and you have "
            f"{state.budget_left:g}. You can still submit once."
        )
    return None


def refusal(state: State, action: Action) -> str | None:
    """Why the action is not allowed, or None if it is."""
    if reason := tool_refusal(state, action.tool):
        return reason
    for name, value in action.args.items():
        most = MAX_SQL_CHARACTERS if name == "sql" else MAX_QUESTION_CHARACTERS
        what = "SQL" if name == "sql" else name.replace("_", " ")
        if not value.strip():
            return f"The {what} is empty."
        if len(value) > most:
            return f"The {what} is longer than the limit of {most:,} characters."
    return None


def begin(started: Started) -> State:
    return State(
        started.mode,
        started.task.phase_count,
        started.budget,
        questions_left=started.max_questions,
    )


def apply(state: State, event: Event) -> State:
    """What awaits the user is charged when they answer, so that an outage costs nothing."""
    pause = event.reason if isinstance(event, Paused) else None
    if pause != state.pause and not (isinstance(event, Refused) and state.turn is Seat.USER):
        state = replace(state, pause=pause)
    match event:
        case Observed():
            return _charged(state, event.action.tool)
        case Asked():
            return replace(state, open_question=event.action.args["question"])
        case Replied():
            left = state.questions_left and state.questions_left - 1
            return replace(_charged(state, Tool.ASK_USER), open_question=None, questions_left=left)
        case Withdrawn():
            return replace(state, open_question=None)
        case Submitted():
            return _after_submission(state, event.verdict, event.action.args["sql"])
        case Proposed():
            return replace(state, open_proposal=True)
        case Judged():
            verdict = Verdict(outcome=Outcome.PASS if event.accepted else Outcome.WRONG)
            return _after_submission(replace(state, open_proposal=False), verdict, "")
        case GaveUp():
            ending = Ending(event.ending)
            return replace(state, ending=ending, open_question=None, open_proposal=False)
    return state


def replay(started: Started, events: Iterable[Event]) -> State:
    state = begin(started)
    for event in events:
        state = apply(state, event)
    return state


def _charged(state: State, tool: Tool) -> State:
    return replace(state, budget_left=max(0.0, state.budget_left - price(state.mode, tool)))


def _after_submission(state: State, verdict: Verdict, sql: str) -> State:
    state = _charged(state, Tool.SUBMIT_SQL)
    if verdict.passed:
        earned = pay(state.mode, state.phase, state.failures)
        state = replace(state, reward=round(state.reward + earned, 2), phases_passed=state.phase)
        if state.phase == state.phase_count:
            return replace(state, ending=Ending.SOLVED)
        if state.mode is Mode.AGENTIC and state.budget_left == 0:
            return replace(state, ending=Ending.OUT_OF_COINS)
        writes = (sql,) if verdict.may_have_written else ()
        return replace(state, phase=2, failures=0, accepted_writes=writes)
    state = replace(state, failures=state.failures + 1)
    if verdict.outcome is Outcome.BROKEN_TASK and not verdict.gold_passes:
        return replace(state, ending=Ending.BROKEN_TASK)
    if state.mode is Mode.AGENTIC and state.budget_left == 0:
        return replace(state, ending=Ending.OUT_OF_COINS)
    if state.mode is Mode.CONVERSATIONAL and state.failures == TRIES_A_PHASE:
        return replace(state, ending=Ending.OUT_OF_TRIES)
    return state
