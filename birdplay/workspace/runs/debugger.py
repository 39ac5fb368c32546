"""Find, open, diagnose, label and fork the attempts of a workspace."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from birdplay.debugging.case import Case
from birdplay.debugging.diagnosis import Diagnosis, diagnose, misread
from birdplay.debugging.explanation import Explanation
from birdplay.debugging.misreading import Misreading
from birdplay.errors import InputError
from birdplay.grading.findings import Evidence
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.metrics.scores import Scores
from birdplay.players.registry import agent_of
from birdplay.reporting.slices import Facet, JoinCount
from birdplay.runs import attempts
from birdplay.runs.attempt import Attempt
from birdplay.runs.attempts import Record
from birdplay.runs.labels import Fault, Label
from birdplay.runs.measures import scores_of
from birdplay.runs.run import Run
from birdplay.runs.transcript import Transcript, Turn
from birdplay.session import rules
from birdplay.session.actions import Mode
from birdplay.session.events import Entry, Seats
from birdplay.settings import DEFAULT_PATIENCE, MAX_LISTED_SESSIONS
from birdplay.store.labels import load_labels, save_label
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.readings import gold_text
from birdplay.workspace.data.morphs import Morphs
from birdplay.workspace.play import forks
from birdplay.workspace.play.seating import Terms, both_seated
from birdplay.workspace.play.session import Session
from birdplay.workspace.play.user_seat import checked_text
from birdplay.workspace.runs.explanations import explain_case
from birdplay.workspace.runs.referees import referee_of, setup_for
from birdplay.workspace.runs.service import Runs
from birdplay.workspace.services import Services
from birdplay.workspace.trees.service import Trees

if TYPE_CHECKING:
    from birdplay.db.clauses import ClauseDiff

OWN_SESSIONS = "sessions"
"""In place of a run's id, it selects the sessions that belong to no run."""
_KEPT_BY_A_FORK = ("annotator", "additions", "strictly")
_GUESSED = "the imported file, with the route guessed by the scripted user"


@dataclass(frozen=True)
class Query:
    """What is blank does not narrow it."""

    run: str = ""
    facet: Facet | None = None
    value: str = ""
    words: str = ""
    label: Fault | None = None
    failed: bool = False
    flaky: bool = False
    """Only the trials of tasks that both pass and fail in their run, task by task."""
    mark: JoinCount | None = None
    among: str = ""
    """Only the tasks that the run with this id answered."""


class Found(NamedTuple):
    attempt: Attempt
    run: Run | None
    label: Label | None


class Debugger:
    def __init__(self, services: Services, runs: Runs, trees: Trees) -> None:
        self._services = services
        self._runs = runs
        self._trees = trees
        self._referee = partial(referee_of, services)
        self._ended: dict[str, Record] = {}

    def find(self, query: Query) -> list[Found]:
        """Run by run, the newest first, and each in the order of its tasks."""
        labels = load_labels(self._services.store)
        marked = self._marked(query.mark) if query.mark else None
        among = set(self._runs.get(query.among).gradable.tasks) if query.among else None
        found = (Found(a, run, labels.get(a.case)) for a, run in self._searched(query, labels))
        return [
            each
            for each in found
            if (each.attempt.failed or not query.failed)
            and (marked is None or each.attempt.case in marked)
            and (among is None or each.attempt.key in among)
            and (not query.facet or query.value in query.facet.of(each.attempt))
            and (not query.label or (each.label and each.label.fault is query.label))
        ]

    def case(self, case_id: str) -> Case:
        """A session that a person is still playing is refused, since a case shows the gold."""
        label = load_labels(self._services.store).get(case_id, Label(None, ""))
        if "-" in case_id:
            return self._trees.case(case_id, label)
        if run_id := self._services.runs.run_of(case_id):
            run = self._runs.get(run_id)
            attempt = next(each for each in run.results if each.case == case_id)
            transcript = self._runs.record(attempt).transcript
            if run.kind == "imported":
                transcript = self._routed(transcript, run.dataset)
            seats = Seats(agent=run.agent, user=run.user)
            return Case(attempt, transcript, run.dataset, run.mode, seats, run, label)
        session = self._services.session(case_id)
        if not (record := self._record(case_id)):
            raise InputError(
                "Only a session that has ended, on a task with gold, can be debugged. Until then "
                "the gold stays hidden."
            )
        started = session.started
        mode, seats = started.mode, started.seats
        return Case(*record, started.dataset, mode, seats, None, label, started.parent)

    def obstacle(self, case: Case, phase: int) -> str | None:
        """Why no SQL can be graded for the phase, or None if it can."""
        try:
            referee = self._referee(case)
        except InputError as error:
            return str(error)
        obstacles = obstacles_of(referee.dataset, referee.task, phase)
        return obstacles[0].explanation if obstacles else None

    def diagnose(
        self, case: Case, phase: int, sql: str | None = None, cancel: threading.Event | None = None
    ) -> Diagnosis:
        """Grade what was submitted, or `sql` in its place. Nothing is stored."""
        if obstacle := self.obstacle(case, phase):
            raise InputError(obstacle)
        referee, texts = self._referee(case), case.sql(phase) if sql is None else (sql,)
        setup = setup_for(referee, case, phase, texts, cancel)
        return diagnose(referee.runtime, setup, texts, cancel or threading.Event())

    def explain(
        self, case: Case, phase: int, sql: str | None = None, cancel: threading.Event | None = None
    ) -> Explanation:
        """Of what was submitted, or of `sql` in its place. Nothing is stored."""
        if case.run and sql is None:
            stored = self._services.explanations.of_case(case.run, case.id)
            for each in stored.phases if stored else ():
                if each.phase == phase:
                    return Explanation(**dict(each))
        return explain_case(self._services, case, phase, sql, cancel)

    def misreadings(
        self, case: Case, found: Diagnosis, cancel: threading.Event | None = None
    ) -> tuple[Misreading, ...]:
        """`found` is of phase 1, since a follow-up has no readings."""
        referee, cancel = self._referee(case), cancel or threading.Event()
        setup = PhaseSetup.first(referee.database, referee.task)
        return misread(referee.runtime, setup, referee.task, found, cancel)

    def faults(
        self, case: Case, phase: int, cancel: threading.Event | None = None
    ) -> list[Evidence]:
        """What is wrong with the task itself."""
        from birdplay.runs.check import check_phase  # sqlglot is slow to import.

        referee, cancel = self._referee(case), cancel or threading.Event()
        return check_phase(referee.runtime, referee.dataset, referee.task, phase, cancel)

    def clauses(self, case: Case, phase: int, sql: str) -> list["ClauseDiff"]:
        """Empty if the gold is not known."""
        from birdplay.db.clauses import diff_clauses  # sqlglot is slow to import.

        task = case.transcript.task
        with contextlib.suppress(InputError):
            task = self._referee(case).task  # It may have gained its gold since.
        gold = gold_text(task, phase) if task else ""
        return diff_clauses(sql, gold, self._dialect(case)) if gold else []

    def _dialect(self, case: Case) -> Dialect:
        with contextlib.suppress(InputError):
            return self._referee(case).database.dialect
        return Dialect.POSTGRES

    def scores(self, case: Case, phase: int, found: Diagnosis, cancel: threading.Event) -> Scores:
        wanted = self._referee(case).task.phase(phase)
        if scores := scores_of(found.examined, wanted, self._services.embedder(cancel)):
            return scores
        raise InputError("These metrics compare results. Here tests judge, or the gold fails.")

    def label(self, case: Case, fault: str | None, note: str = "") -> None:
        """With neither a fault nor a note, the label is removed."""
        if fault not in (None, *Fault):
            raise InputError(f"The label must be one of {', '.join(Fault)}, not {fault}.")
        label = Label(Fault(fault) if fault else None, checked_text(note))
        save_label(self._services.store, case.id, label)

    def fork(
        self,
        case: Case,
        step: int,
        *,
        agent: str = "person",
        user: str = "scripted",
        keep_question: bool = False,
        draft: str = "",
    ) -> Session:
        """A new session with the first `step` steps, and perhaps the next one's question alone.

        Its editor holds the `draft`.
        """
        turns, services, referee = case.transcript.turns, self._services, self._referee(case)
        if not 0 <= step <= len(turns):
            raise InputError(f"The step must be from 0 to {len(turns)}, not {step}.")
        if keep_question and not (step < len(turns) and turns[step].is_question):
            raise InputError(f"Step {step + 1} is no question.")
        seats = both_seated(agent, user, services.models)
        if reason := agent_of(seats.agent).why_unplayable(referee.task):
            raise InputError(reason)
        original = services.session(case.attempt.session) if case.attempt.session else None
        started = services.started(referee.dataset, referee.task, _terms(case, original, seats))
        kept: dict[str, object] = {
            "parent": case.id,
            "budget": case.transcript.budget or started.budget,
        }
        if original:
            kept |= {name: getattr(original.started, name) for name in _KEPT_BY_A_FORK}
        started = started.model_copy(update=kept)
        events = list(
            forks.copied(original, case, step, keep_question)
            if original
            else forks.replayed(referee, started, case, step, keep_question)
        )
        if rules.replay(started, [started, *events]).finished:
            raise InputError("The session has ended by then. Fork from an earlier step.")
        fork = services.begin(started, [Entry(f"fork-{n}", each) for n, each in enumerate(events)])
        if draft:
            fork.save_draft(draft)
        return fork

    def _marked(self, mark: JoinCount) -> set[str]:
        (system,) = Morphs(self._services, self._runs).report(mark.mutation, mark.runs).systems
        return system.cases(mark.side, mark.joins)

    def _searched(
        self, query: Query, labels: dict[str, Label]
    ) -> Iterator[tuple[Attempt, Run | None]]:
        words = query.words.casefold().split()
        if query.run in ("", OWN_SESSIONS) and not query.flaky:
            for session_id in self._services.recent(MAX_LISTED_SESSIONS):
                record = self._record(session_id)
                note = labels[session_id].note.casefold() if session_id in labels else ""
                if record and all(word in f"{record.words} {note}" for word in words):
                    yield record.attempt, None
        if query.run != OWN_SESSIONS:
            runs = [self._runs.get(query.run)] if query.run else self._runs.all()
            hits = self._services.runs.search(words, query.run) if words else None
            for run in runs:
                own = run.reliability.flaky_attempts if query.flaky else run.results
                yield from ((a, run) for a in own if hits is None or a.case in hits)

    def _record(self, session_id: str) -> Record | None:
        """Only once it has ended, after which it never changes."""
        if session_id not in self._ended:
            session = self._services.session(session_id)
            if (view := session.view()).state.finished and not view.own_question:
                self._ended[session_id] = attempts.of_session(session_id, session.events(), view)
        return self._ended.get(session_id)

    def _routed(self, transcript: Transcript, dataset: str) -> Transcript:
        """The official files do not say which ambiguity a question was taken to be about."""
        from birdplay.players.users.scripted.user import ScriptedUser  # sqlglot is slow to import.

        task, library = transcript.task, self._services.library
        if not task or dataset not in library.names():
            return transcript
        database = library.open(dataset).find_database(task.selected_database)
        if not database:
            return transcript
        user_in = cache(partial(ScriptedUser, task, database))

        def routed(turn: Turn) -> Turn:
            if turn.route or not turn.is_question or turn.phase > task.phase_count:
                return turn
            reply = user_in(turn.phase).answer(turn.args.get("question", ""))
            guess = {"route": reply.route, "subject": reply.subject, "source": _GUESSED}
            return turn.model_copy(update=guess)

        return transcript.model_copy(update={"turns": tuple(map(routed, transcript.turns))})


def _terms(case: Case, original: Session | None, seats: Seats) -> Terms:
    if original:
        was = original.started
        if agent_of(seats.agent).options is agent_of(was.seats.agent).options:
            seats = seats.model_copy(update={"options": was.seats.options})
        return Terms(seats, was.mode, was.patience, was.seed, was.max_questions)
    patience = case.run.patience if case.run else None
    mode = Mode.AGENTIC if case.mode is Mode.SINGLE else case.mode
    return Terms(seats, mode, DEFAULT_PATIENCE if patience is None else patience)
