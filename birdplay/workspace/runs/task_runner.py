"""Play one task of a run, or measure again what was submitted to it."""

import threading
from dataclasses import dataclass, field, replace

from birdplay.db import catalog
from birdplay.db.result import Limits
from birdplay.db.sandboxes import SetupError
from birdplay.errors import InputError, ModelError, ModelReplyError, OutageError
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.llm.client import CallContext
from birdplay.llm.endpoint import Role
from birdplay.metrics.scores import NOT_ASKED_FOR, Embedder
from birdplay.players import names, problems
from birdplay.players.one_shot import OneShotModel, Shot, by_script
from birdplay.runs import attempts
from birdplay.runs.attempts import Record
from birdplay.runs.failures import RunFailure
from birdplay.runs.measures import scores_of, speed_of
from birdplay.runs.run import PAUSED, Run, Speed
from birdplay.runs.transcript import Turn
from birdplay.session.actions import Mode
from birdplay.session.events import Seat, Seats
from birdplay.settings import MAX_EX_ROWS
from birdplay.solvers.alpha_sql.records import search_settings
from birdplay.store.sessions import StoredLog
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.task import Task
from birdplay.workspace.play.seating import Terms
from birdplay.workspace.runs.plans import why_skipped
from birdplay.workspace.services import Services


@dataclass(frozen=True)
class Batch:
    """Safe for many threads."""

    services: Services
    run: Run
    dataset: Dataset
    cancel: threading.Event
    _tables: dict[str, str] = field(default_factory=dict)

    def play(self, position: int) -> Record:
        """A session that was cut short goes on from where it stood."""
        task = self.dataset.task(self.run.tasks[position])
        case = attempts.case_id(self.run.id, position)
        if reason := why_skipped(self.dataset, task, self.run.agent, self.run.mode):
            return attempts.skipped(case, task, self.dataset, reason)
        play = self._one_shot if self.run.mode is Mode.SINGLE else self._session
        return play(case, task)

    def check_rule(self) -> None:
        """One run must not mix two ways of scoring a task."""
        tasks = map(self.dataset.task, self.run.tasks)
        if self.dataset.scored_strictly(tasks) != self.run.scored_strictly:
            raise InputError(
                "This run began under the official rule, and its tasks are now scored strictly. "
                "Start a new run."
            )

    def scored(self, record: Record, embedder: Embedder | str = NOT_ASKED_FOR) -> Record:
        if not (found := self._submission(record)):
            return record
        setup, turn = found
        examined = self.services.runtime.grader.examine(setup, turn.sql, self.cancel)
        return record.with_(scores=scores_of(examined, setup.phase, embedder))

    def timed(self, record: Record, repeats: int) -> Record:
        if not record.attempt.phases_passed or not (found := self._submission(record)):
            return record.with_(speed=Speed())
        setup, turn = found
        runtime = self.services.runtime
        limits = Limits(runtime.settings.sql_timeout, MAX_EX_ROWS, drain=True, cancel=self.cancel)
        with runtime.sandboxes.open(setup.database, *setup.steps) as snapshot:
            return record.with_(speed=speed_of(snapshot, turn.sql, setup.phase, repeats, limits))

    def _submission(self, record: Record) -> tuple[PhaseSetup, Turn] | None:
        """To the run's first phase, if its result can be compared."""
        task = self.dataset.index.find(record.attempt.key) if record.transcript.task else None
        turn = record.transcript.decisive(phase := self.run.phase)
        if not task or not turn or self.dataset.obstacles(task, phase) or task.phase(phase).tests:
            return None
        return PhaseSetup.of_gold(self.dataset.database(task.selected_database), task, phase), turn

    def _session(self, case: str, task: Task) -> Record:
        run, services = self.run, self.services
        if not StoredLog(services.store, case).exists():
            seats = Seats(agent=run.agent, user=run.user)
            terms = Terms.of(seats, run.mode, run.patience or 0, run.seed, run.max_questions)
            terms = replace(terms, rollouts=run.rollouts)
            started = services.started(self.dataset, task, terms).model_copy(update={"run": run.id})
            services.begin(started, session_id=case)
        session, unusable = services.session(case), False
        try:
            session.run(cancel=self.cancel)
        except OutageError as error:
            # If it is the user's model that gives nothing usable, the agent is not to blame.
            unusable = (
                isinstance(error, ModelReplyError) and session.view().state.turn is Seat.AGENT
            )
        record = self.scored(attempts.of_session(case, session.events(), session.view()))
        return record.with_(failure=RunFailure.UNUSABLE_REPLIES) if unusable else record

    def _one_shot(self, case: str, task: Task) -> Record:
        setup = PhaseSetup.first(self.dataset.database(task.selected_database), task)
        context = CallContext(self.cancel)
        try:
            if names.searches(self.run.agent):
                return self._searched(case, task, setup, context)
            shot = self._shot(task, setup.database, context)
        except ModelError as error:
            failure = (
                RunFailure.UNUSABLE_REPLIES
                if isinstance(error, ModelReplyError)
                else RunFailure.OUTAGE
            )
            record = attempts.of_one_shot(case, task, self.dataset, None, usage=context.meter.usage)
            return record.with_(ending=PAUSED, problem=str(error), failure=failure)
        return self._graded(case, task, setup, shot).with_(usage=context.meter.usage)

    def _graded(self, case: str, task: Task, setup: PhaseSetup, shot: Shot) -> Record:
        examined = self.services.runtime.grader.examine(setup, shot.texts, self.cancel)
        turn = Turn.graded(shot.texts, examined.verdict, shot.thought, shot.tree)
        record = attempts.of_one_shot(case, task, self.dataset, turn)
        return record.with_(scores=scores_of(examined, setup.phase))

    def _searched(self, case: str, task: Task, setup: PhaseSetup, context: CallContext) -> Record:
        """A search that was cut short goes on from where it stood."""
        run, tree_runner = self.run, self.services.tree_runner
        tree = tree_runner.resumed(
            case,
            names.without_search(run.agent),
            problems.of_task(self.dataset, task, evidence=run.evidence),
            search_settings(rollouts=run.rollouts, seed=run.seed),
            run=run.id,
        )
        try:
            tree_runner.grow(tree, context)
        except SetupError as error:
            record = attempts.of_one_shot(case, task, self.dataset, None)
            return record.with_(problem=str(error), failure=RunFailure.BROKEN_TASK)
        # With no candidate, SQL that fails says more than nothing does.
        if sql := tree.sql or next((each.sql for each in tree.trials), None):
            record = self._graded(case, task, setup, Shot((sql,), tree.outcome, tree.id))
        else:
            record = attempts.of_one_shot(case, task, self.dataset, None)
            record = record.with_(failure=RunFailure.UNUSABLE_REPLIES)
        return record.with_(usage=tree.usage, judgement=tree_runner.judge(tree, self.cancel))

    def _shot(self, task: Task, database: Database, context: CallContext) -> Shot:
        if (model := names.model_of(self.run.agent)) is None:
            return by_script(self.run.agent, task, database, self.run.seed)
        if database.name not in self._tables:
            with self.services.runtime.sandboxes.open(database) as snapshot:
                tables = catalog.read_tables(snapshot, database.own_tables)
            defined = (catalog.definition(table) for table in tables if not table.is_view)
            self._tables[database.name] = "\n\n".join(defined)
        client = self.services.models.client(Role.AGENT, model)
        player = OneShotModel(client, self.run.evidence, self.run.cot)
        return player.answer(task, database, self._tables[database.name], context)
