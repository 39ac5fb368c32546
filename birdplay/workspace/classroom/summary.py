"""What a class can learn from an assignment. It names nobody, so that it can go on a projector."""

import hashlib
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from birdplay.debugging.repair.edit import EditKind
from birdplay.errors import CancelledError, InputError
from birdplay.grading.verdict import Outcome, Verdict
from birdplay.runs import failures
from birdplay.session import rules
from birdplay.session.debrief import AmbiguityReport, debrief
from birdplay.session.events import Submitted
from birdplay.session.referee import Referee
from birdplay.session.view import Replay
from birdplay.store.results import Fault, StoredResults, whole_log
from birdplay.workspace.classroom.board import Board, Standing, Try
from birdplay.workspace.services import Services

MANY_QUESTIONS = 5
"""This many or more are one group."""
_KINDS = {
    EditKind.COLUMNS: "Which columns to show",
    EditKind.TABLE: "Which table to read",
    EditKind.JOIN: "A join",
    EditKind.FILTER: "A missing or extra condition",
    EditKind.OPERATOR: "A comparison",
    EditKind.LITERAL: "A value or a threshold",
    EditKind.AGGREGATE: "An aggregate",
    EditKind.GROUPING: "The grouping",
    EditKind.DISTINCT: "Duplicates",
    EditKind.ORDER: "Order of rows",
    EditKind.LIMIT: "How many rows to keep",
    EditKind.ARITHMETIC: "A formula",
    EditKind.NULLS: "NULLs",
}


class Missed(NamedTuple):
    task: str
    term: str
    missed: int
    of: int
    """How many students have played the task. Those who only handed in could not ask."""
    meaning: str
    """Blank while the gold is withheld."""


class CommonFault(NamedTuple):
    label: str
    students: int
    tasks: list[str]
    """The most affected first."""
    example: str
    """Blank while the gold is withheld."""


class Asking(NamedTuple):
    questions: int
    results: int
    """One for each student and task."""
    reward: float
    """The mean of their best."""


@dataclass(frozen=True)
class Summary:
    students: int
    """Those who have attempted anything."""
    missed: list[Missed]
    """The most missed first."""
    faults: list[CommonFault]
    asking: list[Asking]
    unexplained: int
    """How many wrong answers stand under their cause for now."""
    withholds: bool


class _Wrong(NamedTuple):
    session: str
    state: rules.State
    sql: str
    verdict: Verdict
    digest: str


class _Lesson(NamedTuple):
    ambiguities: tuple[AmbiguityReport, ...]
    wrong: list[_Wrong]


class Summaries:
    """A session is read again only when it has moved."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._stored = StoredResults(services.store)
        self._seen: dict[str, tuple[int, _Lesson]] = {}

    def of(self, boards: Mapping[str, Board], withheld: Sequence[str]) -> Summary:
        """`boards` are by their tasks' names. Nothing is told of the gold of those `withheld`."""
        lines = [(n, e) for n, board in boards.items() for e in board.standings if e.attempts]
        wrong = [(name, each.guest.id, w) for name, each in lines for w in self._first_wrong(each)]
        explained = self._stored.faults({each.digest for *_, each in wrong})
        missed = (e for n, board in boards.items() for e in self._missed(n, board, n in withheld))
        return Summary(
            len({each.guest.id for _, each in lines}),
            sorted(missed, key=lambda each: (-each.missed / each.of, -each.missed)),
            _common(wrong, explained, withheld),
            _asking([each for _, each in lines]),
            len({each.digest for *_, each in wrong if _explainable(each)} - set(explained)),
            bool(withheld),
        )

    def explain(
        self,
        boards: Sequence[Board],
        on_progress: Callable[[int, int], object] | None,
        cancel: threading.Event,
    ) -> None:
        """One at a time, since the class may still be playing. Each is stored as it is made."""
        lines = (each for board in boards for each in board.standings)
        wrong = {w.digest: w for each in lines for w in self._first_wrong(each) if _explainable(w)}
        left = sorted(wrong.keys() - self._stored.faults(wrong).keys())
        for done, digest in enumerate(left):
            if on_progress:
                on_progress(done, len(left))
            fault = self._fault(wrong[digest], cancel)
            if cancel.is_set():
                raise CancelledError
            self._stored.put_fault(digest, fault)

    def _fault(self, wrong: _Wrong, cancel: threading.Event) -> Fault:
        from birdplay.debugging.explaining.explain import explain  # sqlglot is slow to import.

        try:
            started = self._services.session(wrong.session).started
            dataset = self._services.library.open(started.dataset)
            referee = Referee.of(started, dataset, self._services.runtime)
        except InputError:
            return Fault()  # Its dataset has gone, so its cause is all that can be said.
        setup = referee.setup(wrong.state)
        found = explain(referee, wrong.state.phase, setup, [wrong.sql], cancel, wrong.verdict)
        return Fault(sentences={e.kind.value: e.sentence for e in found.edits or found.classics})

    def _missed(self, name: str, board: Board, withheld: bool) -> Iterator[Missed]:
        """One who asked in any try has not missed it."""
        played = [[e for e in s.attempts if not e.started.handed_in] for s in board.standings]
        if not (played := list(filter(None, played))):
            return
        request = played[0][0].view.request
        reports = [[r for each in own for r in self._lesson(each).ambiguities] for own in played]
        known = Counter(
            term
            for own in reports
            for term in {each.term for each in own if each.status not in ("missed", "refused")}
        )
        for term, each in {e.term: e for own in reports for e in own if e.critical}.items():
            # A term that the request lacks is the name of a hidden entry.
            secret = withheld and term.casefold() not in request.casefold()
            meaning = "" if withheld else each.clarification or each.sql_snippet
            shown = "A hidden definition" if secret else term
            yield Missed(name, shown, len(played) - known[term], len(played), meaning)

    def _first_wrong(self, standing: Standing) -> list[_Wrong]:
        """In each phase. Later ones are mostly the same fault again."""
        wrong = [each for try_ in standing.attempts for each in self._lesson(try_).wrong]
        return list({each.state.phase: each for each in reversed(wrong)}.values())

    def _lesson(self, try_: Try) -> _Lesson:
        if not (known := self._seen.get(try_.session)) or known[0] != try_.counted:
            known = self._seen[try_.session] = try_.counted, self._read(try_)
        return known[1]

    def _read(self, try_: Try) -> _Lesson:
        started, events = whole_log(self._services.store, try_.session)
        replay, wrong = Replay(started), []
        for each in events[: try_.counted]:
            state = replay.state
            failure = isinstance(each, Submitted) and failures.of_verdict(each.verdict)
            if isinstance(each, Submitted) and failure and failure not in failures.BLAMELESS:
                sql, task = each.action.args["sql"], started.task.model_dump_json()
                parts = task, started.dumps_digest, state.phase, state.accepted_writes, sql
                digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
                wrong += [] if each.by else [_Wrong(try_.session, state, sql, each.verdict, digest)]
            replay.add(each)
        return _Lesson(debrief(started, replay.events, replay.view(None), None).ambiguities, wrong)


def _explainable(wrong: _Wrong) -> bool:
    return wrong.verdict.outcome is Outcome.WRONG


def _common(
    wrong: Sequence[tuple[str, str, _Wrong]],
    explained: Mapping[str, Fault],
    withheld: Sequence[str],
) -> list[CommonFault]:
    """`wrong` holds each answer with its task and its student."""
    cases: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for task, student, each in wrong:
        told = explained.get(each.digest, Fault()).sentences
        cause = failures.label(failures.of_verdict(each.verdict) or failures.RunFailure.UNKNOWN)
        labelled = {_KINDS[EditKind(kind)]: sentence for kind, sentence in told.items()}
        for label, sentence in (labelled or {cause: ""}).items():
            example = f"{task}: {sentence}" if sentence and task not in withheld else ""
            cases[label].append((student, task, example))
    faults = []
    for label, own in cases.items():
        students, tasks, examples = zip(*own, strict=True)
        commonest = (each for each, _ in Counter(examples).most_common() if each)
        by_count = [task for task, _ in Counter(tasks).most_common()]
        faults.append(CommonFault(label, len(set(students)), by_count, next(commonest, "")))
    return sorted(faults, key=lambda each: (-each.students, each.label))


def _asking(standings: Sequence[Standing]) -> list[Asking]:
    """Of those who could ask, have had a verdict or ended, and had not seen the gold."""
    rewards = defaultdict(list)
    for each in standings:
        tries = [e for e in each.attempts if not (e.started.handed_in or e.knew_gold)]
        states = [e.view.state for e in tries]
        if any(state.has_submitted or state.finished for state in states):
            questions = min(MANY_QUESTIONS, sum(len(e.questions) for e in tries))
            rewards[questions].append(max(state.reward for state in states))
    return [Asking(count, len(own), fmean(own)) for count, own in sorted(rewards.items())]
