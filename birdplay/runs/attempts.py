"""Sum a transcript up as an attempt: the few facts that a dashboard reads."""

import contextlib
import hashlib
from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

from birdplay.runs import failures
from birdplay.runs.attempt import PAUSED, SKIPPED, Attempt, Traits
from birdplay.runs.failures import Failure, RunFailure
from birdplay.runs.transcript import Transcript, Turn
from birdplay.session.actions import Tool
from birdplay.session.debrief import usage_by_seat
from birdplay.session.events import Event
from birdplay.session.view import AgentView
from birdplay.tasks.dataset import Dataset, Dialect
from birdplay.tasks.task import Task

_REQUEST_CHARACTERS = 160


class Record(NamedTuple):
    attempt: Attempt
    transcript: Transcript

    def with_(self, **fields: Any) -> "Record":
        return Record(self.attempt.model_copy(update=fields), self.transcript)

    @property
    def words(self) -> str:
        """The text that the Debug page's search looks in."""
        attempt = self.attempt
        parts = (attempt.key, attempt.failure_label, attempt.problem or "", self.transcript.words)
        return "\n".join(parts).casefold()


def case_id(run: str, position: int) -> str:
    """It can be worked out again, so that a resumed run finds the session that was interrupted."""
    return hashlib.sha256(f"{run}/{position}".encode()).hexdigest()[:16]


def summed_up(
    transcript: Transcript, dialect: Dialect, phases: int, first: int = 1, /, **given: Any
) -> Record:
    """The `given` fields are those that a transcript cannot tell, or that are known better.

    The `first` phase is the follow-up where only that was graded.
    """
    turns = [turn for turn in transcript.turns if turn.accepted]
    spent: dict[str, float] = defaultdict(float)
    for turn in turns:
        spent[turn.tool] += turn.cost
    passed = given.get("phases_passed", 0)
    found = {
        "questions": sum(t.tool == Tool.ASK_USER and bool(t.observation) for t in turns),
        "submitted": max((turn.phase for turn in turns if turn.is_submission), default=0),
        "spent": {tool: coins for tool, coins in spent.items() if coins},
        "request": " ".join(transcript.request.split())[:_REQUEST_CHARACTERS],
        "traits": _traits(transcript.task, dialect, first, phases),
        **_verdicts(transcript.decisive(first), ""),
        **_verdicts(transcript.decisive(first + 1), "follow_up_"),
        "failure": None if passed >= phases else _failure(transcript, passed + 1),
    }
    return Record(Attempt.model_validate(found | given), transcript)


def of_session(session: str, events: list[Event], view: AgentView) -> Record:
    record = summed_up(
        Transcript.of_session(events, view),
        view.dialect,
        view.state.phase_count,
        case=session,
        session=session,
        task=view.task,
        database=view.database,
        ending=view.state.ending or PAUSED,
        reward=view.state.reward,
        phases_passed=view.state.phases_passed,
        usage=view.usage,
        temperatures={seat: used.temperatures for seat, used in usage_by_seat(events).items()},
        problem=view.state.pause,
    )
    return record.with_(failure=RunFailure.OUTAGE) if view.state.pause else record


def of_one_shot(
    case: str, task: Task, dataset: Dataset, turn: Turn | None, phase: int = 1, **given: Any
) -> Record:
    """A single turn has one phase, which pays all of the reward."""
    database = dataset.find_database(task.selected_database)
    dialect = database.dialect if database else Dialect.POSTGRES
    transcript = Transcript(
        request=task.query or task.request,
        follow_up=task.phase(2).request if phase == task.phase_count == 2 else "",
        turns=(turn,) if turn else (),
        task=task,
        dumps_digest=database.dumps_digest if database else "",
    )
    passed = bool(turn and turn.passed)
    found = {
        "case": case,
        "task": task.instance_id,
        "database": task.selected_database,
        "ending": "solved" if passed else "failed",
        "reward": float(passed),
        "phases_passed": int(passed),
    }
    return summed_up(transcript, dialect, 1, phase, **(found | given))


def skipped(case: str, task: Task, dataset: Dataset, why: str) -> Record:
    return of_one_shot(
        case, task, dataset, None, ending=SKIPPED, problem=why, failure=RunFailure.NOT_PLAYED
    )


def _verdicts(turn: Turn | None, prefix: str) -> dict[str, bool]:
    if not (turn and turn.verdict and turn.verdict.decided):
        return {}
    return {f"{prefix}official": turn.verdict.official, f"{prefix}strict": turn.verdict.strict}


def _failure(transcript: Transcript, phase: int) -> Failure:
    if not (last := transcript.decisive(phase)):
        # An imported file may number its phases in a way that the rules cannot.
        return RunFailure.UNKNOWN if transcript.decisive(phase + 1) else RunFailure.NO_SUBMISSION
    if last.verdict:
        return failures.of_verdict(last.verdict) or RunFailure.PASSES_HERE
    return RunFailure.ERROR if "error" in last.observation.lower() else RunFailure.UNKNOWN


def _traits(task: Task | None, dialect: Dialect, phase: int, phases: int) -> Traits:
    if task is None:
        return Traits(phases=phases)
    return Traits(
        category=task.category.strip().capitalize(),
        difficulty=task.difficulty_tier.strip().capitalize(),
        ambiguities=tuple(sorted({each.kind for each in task.ambiguities if each.kind})),
        joins=_joins(task.phase(phase).gold, dialect),
        by_tests=bool(task.phase(phase).tests),
        phases=phases,
    )


@lru_cache(maxsize=1024)
def _joins(gold: tuple[str, ...], dialect: Dialect) -> int | None:
    import sqlglot  # It is slow to import.

    with contextlib.suppress(sqlglot.errors.SqlglotError, RecursionError):
        trees = [tree for text in gold for tree in sqlglot.parse(text, read=dialect.value)]
        joins = [join for tree in trees if tree for join in tree.find_all(sqlglot.exp.Join)]
        return len(joins) if trees else None
    return None
