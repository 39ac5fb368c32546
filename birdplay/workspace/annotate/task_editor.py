"""One annotator at one task: edit it, check it, prove its ambiguities, and play it."""

import random
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from birdplay.annotation import answers, edits, proof, suggestions
from birdplay.annotation.draft import Draft, Status
from birdplay.annotation.label import Label
from birdplay.annotation.records import task_of
from birdplay.annotation.revision import ANYBODY, Hand
from birdplay.db.result import Limits, Result
from birdplay.debugging.diagnosis import Diagnosis, diagnose
from birdplay.errors import InputError
from birdplay.grading import label_checks
from birdplay.grading.findings import Evidence
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.llm.client import CallContext
from birdplay.llm.endpoint import Role
from birdplay.players.registry import agent_of
from birdplay.players.users.scripts import script_of
from birdplay.runs.transcript import Transcript
from birdplay.session.debrief import Exchange
from birdplay.session.events import Replied, Route, Seat, Seats, Started
from birdplay.settings import DEFAULT_PATIENCE, MAX_GRID_BYTES, MAX_GRID_ROWS
from birdplay.store.revisions import Change, Document
from birdplay.store.sessions import sessions_of
from birdplay.tasks.dataset import Database, Dataset, Dialect
from birdplay.tasks.knowledge_use import KnowledgeUse, use_of
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import Record
from birdplay.workspace.annotate.check_editor import CheckEditor
from birdplay.workspace.annotate.database_editor import DatabaseEditor
from birdplay.workspace.annotate.overlay import CHOICES, DRAFT
from birdplay.workspace.annotate.soundness import faults_of
from birdplay.workspace.play.seating import Terms, both_seated
from birdplay.workspace.play.session import Session

_MOST_SESSIONS = 20


class Question(NamedTuple):
    """A question that no label covered, and the label that it could become."""

    exchange: Exchange
    label: Label


@dataclass(frozen=True)
class TaskEditor(DatabaseEditor):
    """It shows the task as it was when first read. After a change, get a new one."""

    @property
    def document(self) -> Document:
        return self.documents[DRAFT]

    @property
    def documents(self) -> dict[str, Document]:
        """By kind. The team shares the additions to the database, and the reviewers' choices."""
        return {
            DRAFT: self._overlay.document(DRAFT, self.key, self.annotator),
            **super().documents,
            CHOICES: self._overlay.document(CHOICES, self.key),
        }

    @cached_property
    def draft(self) -> Draft:
        return self._base.under(self.revisions[DRAFT].body)

    @cached_property
    def task(self) -> Task:
        return task_of(self.draft.as_record(self._overlay.record(self.key)))

    @property
    def can_be_made_interactive(self) -> bool:
        plain = task_of(self._overlay.record(self.key)).has_evidence
        return plain and edits.make_interactive(self.draft).draft != self.draft

    @property
    def author(self) -> str:
        return self._overlay.author(self.key)

    @cached_property
    def dataset(self) -> Dataset:
        return self._overlay.dataset_for(self.task, self._services.runtime)

    @property
    def database(self) -> Database | None:
        return self.dataset.find_database(self._database_name)

    @property
    def dialect(self) -> Dialect:
        return self.database.dialect if self.database else Dialect.POSTGRES

    @property
    def knowledge_use(self) -> KnowledgeUse:
        return use_of(self.task, list(self.entries.values()))

    def others(self) -> dict[str, Draft]:
        """The other annotators' drafts. While the team is blind there are none."""
        drafts = {} if self._overlay.blind else self._overlay.drafts(self.key)
        return {name: each for name, each in drafts.items() if name != self.annotator}

    def edit(self, change: Callable[..., edits.Edit], *args: Any, hand: Hand = ANYBODY) -> None:
        """Apply one of `annotation.edits` to the draft as it now is."""
        base = self._base

        def make(body: Record) -> Change:
            before = base.under(body)
            draft, summary, typing = change(before, *args)
            if draft == before:
                return Change(body, summary)
            if draft.status is before.status and before.status in (Status.TO_DO, Status.SKIPPED):
                draft = draft.but(status=Status.DRAFT)
            return Change(draft.with_terms_since(before).layer_over(base), summary, typing)

        self.document.change(make, hand)

    def toggle_hidden(self, label_id: str, entry: int, hand: Hand = ANYBODY) -> None:
        if entry not in self.entries:
            raise InputError(f"{self._database_name} has no knowledge entry {entry}.")
        needed = entry in self.knowledge_use.needed
        self.edit(edits.toggle_hidden, label_id, self.entries[entry], needed, hand=hand)

    def checks(self, phase: int = 1) -> CheckEditor:
        return CheckEditor(self, self._services.runtime, phase)

    def suggestions(self) -> list[Label]:
        """A model's, and then the rules'."""
        from birdplay.annotation.sql_rules import by_rule  # sqlglot is slow to import.

        found = (*self.draft.offered, *by_rule(self.draft.gold, self.dialect.value))
        return suggestions.still_open(self.draft, found)

    def model(self) -> str | None:
        """The model that suggests labels, if one is set up."""
        try:
            return self._services.models.client(Role.AGENT).endpoint.model
        except InputError:
            return None

    def ask_model(self, cancel: threading.Event, tab: str = "") -> int:
        """Store what it suggests, and say how many of those are new."""
        if not (self.draft.request.strip() and self.draft.gold.strip()):
            raise InputError("A model needs the request and the gold SQL to suggest anything.")
        client = self._services.models.client(Role.AGENT)
        found = suggestions.by_model(self.draft, self.dialect, client, CallContext(cancel))
        self.edit(edits.offer, found, hand=Hand(tab))
        return len(suggestions.still_open(self.draft, found))

    def questions(self, also: tuple[Transcript, Seats] | None = None) -> list[Question]:
        """The unlabelled questions of its latest sessions, and `also` of one other attempt."""
        played = [*filter(None, [also]), *self._played()]
        found = {}
        for transcript, seats in played:
            for exchange in transcript.exchanges:
                if exchange.phase == 1 and exchange.route is not Route.AMB:
                    label = suggestions.by_question(self.draft, exchange, seats.user)
                    found[label.id] = Question(exchange, label)
        still = suggestions.still_open(self.draft, [each.label for each in found.values()])
        return [found[each.id] for each in still]

    def unanswered(
        self, phase: int, also: tuple[Transcript, Seats] | None = None
    ) -> list[Exchange]:
        """The questions of those sessions that no written answer lists, each once."""
        played = [*filter(None, [also]), *self._played()]
        found = {
            e.question: e for each, _ in played[::-1] for e in each.exchanges if e.phase == phase
        }
        return [
            e for e in found.values() if not answers.has_question(self.draft, phase, e.question)
        ][::-1]

    def reply(self, phase: int, question: str, cancel: threading.Event) -> Replied:
        """What the scripted user would say in a session on this draft."""
        if phase > self.task.phase_count:
            raise InputError("This task has no follow-up.")
        database = self.dataset.described(self._database_name)
        user = script_of(self.task, database, phase, self._services.runtime)
        return user.answer(edits.within_limit(question))

    def label_findings(self) -> list[Evidence]:
        """The checks that run no SQL."""
        return list(label_checks.of_labels(self.task, self.dataset))

    def phase_findings(self, cancel: threading.Event) -> list[tuple[int, Evidence]]:
        from birdplay.runs.check import check_phases  # sqlglot is slow to import.

        self.require_database()
        return check_phases(self._services.runtime, self.dataset, self.task, cancel)

    def gold_faults(self, cancel: threading.Event) -> list[str]:
        """Why the export would hold it back, beyond the draft's own `faults`."""
        source = self._overlay.own_task(self.key)
        return faults_of(self._services.runtime, self.dataset, self.task, source, cancel)

    def advice(self) -> list[str]:
        """What holds nothing back, but deserves a look."""
        return [
            *proof.unplayable(self.draft),
            *proof.unnamed(self.draft),
            *answers.advice(self.draft),
        ]

    def failing_readings(self, cancel: threading.Event) -> list[str]:
        """Advice too, for which SQL has to run."""
        return [
            f"{name} does not run."
            for sql, name in proof.readings_of(self.draft).items()
            if self._run(self._setup(1), (sql,), cancel).error
        ]

    @property
    def results_key(self) -> str:
        """It changes with all that the golds' results and verdicts depend on."""
        task = self.task
        phases = [task.phase(number + 1) for number in range(task.phase_count)]
        judged = [(p.gold, p.conditions, p.knowledge_ids, p.tests) for p in phases]
        known = list(self.entries), sorted(task.deleted_knowledge)
        return repr((self._overlay.dataset.digest, self.key, judged, task.scoring, known))

    def result(self, phase: int, cancel: threading.Event) -> Result:
        """The gold's. Its effects are discarded."""
        setup = self._setup(phase)
        return self._run(setup, setup.phase.gold, cancel)

    def compare(self, sql: str, cancel: threading.Event, phase: int = 1) -> Diagnosis:
        """Grade a reading's SQL, or a corrected gold, against the gold."""
        setup = self._setup(phase)
        if obstacles := obstacles_of(self.dataset, self.task, phase):
            raise InputError(obstacles[0].explanation)
        return diagnose(self._services.runtime, setup, (sql,), cancel)

    def play(self, seat: Seat) -> Session:
        """The other seat goes to a script, or to a model if the script has no readings to go by."""
        self.require_database()
        if not (self.draft.request.strip() and self.draft.gold.strip()):
            raise InputError("It needs a request and gold SQL before it can be played.")
        faults = [*self.draft.check_faults(1), *self.draft.check_faults(2)]
        if faults := [each for each in faults if each not in self.draft.inherited]:
            raise InputError(f"It cannot be played yet. {' '.join(faults)}")
        agent = "scripted"
        if agent_of(agent).why_unplayable(self.task):
            agent = "model" if self.model() else "oracle"
        players = ("person", "scripted") if seat is Seat.AGENT else (agent, "person")
        seats = both_seated(*players, self._services.models)
        terms = Terms.of(seats, "a", DEFAULT_PATIENCE, random.randrange(1_000_000))
        started = self._services.started(self.dataset, self.task, terms)
        own = {"annotator": self.annotator, "additions": self.additions}
        return self._services.begin(started.model_copy(update=own))

    @cached_property
    def _base(self) -> Draft:
        return self._overlay.base(self.key, self.annotator)

    @property
    def _database_name(self) -> str:
        return self._overlay.tasks[self.key].selected_database

    def _setup(self, phase: int) -> PhaseSetup:
        if phase > self.task.phase_count:
            raise InputError("This task has no follow-up.")
        return PhaseSetup.of_gold(self.require_database(), self.task, phase)

    def _run(self, setup: PhaseSetup, texts: tuple[str, ...], cancel: threading.Event) -> Result:
        runtime = self._services.runtime
        limits = Limits(runtime.settings.sql_timeout, MAX_GRID_ROWS, MAX_GRID_BYTES, cancel=cancel)
        return setup.run(runtime.sandboxes, texts, limits)

    def _played(self) -> Iterator[tuple[Transcript, Seats]]:
        dataset, task = self._overlay.dataset.name, self._overlay.tasks[self.key]
        played = sessions_of(self._services.store, dataset, task, _MOST_SESSIONS)
        for session_id in filter(self._services.may_open, played):
            session = self._services.session(session_id)
            started = session.started
            visible = not self._overlay.blind or started.annotator in ("", self.annotator)
            if visible and self._is_of_this_task(started):
                view = session.view()
                yield Transcript.of_session(session.events(), view), view.seats

    def _is_of_this_task(self, started: Started) -> bool:
        """Another dataset may have had this one's name, and a task with this one's id."""
        requests = self.draft.request, self._overlay.tasks[self.key].request
        same_dataset = started.digest == self._overlay.dataset.digest
        return same_dataset or bool(self.author) or started.task.request in requests
