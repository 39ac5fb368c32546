"""Play one task of a run, or measure again what was submitted to it."""

import threading
from dataclasses import dataclass
from functools import partial

from birdplay.db.result import Limits
from birdplay.db.sandboxes import SetupError
from birdplay.errors import ModelError, ModelReplyError, OutageError
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.rules.interact import Interact
from birdplay.grading.rules.registry import scored_strictly
from birdplay.grading.verdict import Examined
from birdplay.llm.client import CallContext
from birdplay.metrics.scores import NOT_ASKED_FOR, Embedder, Speed
from birdplay.players import problems
from birdplay.players.registry import agent_of
from birdplay.runs import attempts
from birdplay.runs.attempt import PAUSED, with_trials
from birdplay.runs.attempts import Record
from birdplay.runs.failures import RunFailure
from birdplay.runs.measures import scores_of, speed_of
from birdplay.runs.run import Run
from birdplay.runs.transcript import Turn
from birdplay.session import seeds
from birdplay.session.actions import Mode
from birdplay.session.events import Seat, Seats, Started
from birdplay.settings import MAX_EX_ROWS
from birdplay.solvers.alpha_sql import vote
from birdplay.solvers.solver import Answer
from birdplay.solvers.stages.losses import Loss
from birdplay.store.sessions import StoredLog
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.workspace.play.agent_context import agent_context
from birdplay.workspace.play.seating import Terms
from birdplay.workspace.play.session import Session
from birdplay.workspace.runs.plans import why_skipped
from birdplay.workspace.services import Services
from birdplay.workspace.traces.judging import Judge


@dataclass(frozen=True)
class TaskRunner:
    """Safe for many threads."""

    services: Services
    run: Run
    dataset: Dataset
    cancel: threading.Event

    def left(self) -> list[int]:
        """The positions of the tasks that were not reached, or that can go on."""
        run = self.run
        done = {(e.key, e.trial) for e in run.results if not e.resumable}
        return [position for position, key in enumerate(with_trials(run.tasks)) if key not in done]

    def play(self, position: int) -> Record:
        """A session that was cut short goes on from where it stood."""
        task, trial = self._task(self.run.tasks[position]), self._trial(position)
        case = attempts.case_id(self.run.id, position)
        if reason := why_skipped(self.dataset, task, self.run.agent, self.run.mode):
            return attempts.skipped(case, task, self.dataset, reason).with_(trial=trial)
        if self.run.mode is not Mode.SINGLE:
            return self._play_session(position)
        seed = seeds.of_trial(self.run.seed, trial)
        return self._single_turn(case, task, seed).with_(trial=trial)

    def session(self, position: int) -> Session:
        """It is begun, unless it is stored already."""
        services, case = self.services, attempts.case_id(self.run.id, position)
        if not StoredLog(services.store, case).exists():
            services.create(self._started_at(position), (), case)
        return services.session(case)

    def started(self, task: Task, seed: int) -> Started:
        run = self.run
        seats = Seats(agent=run.agent, user=run.user, options=run.options)
        terms = Terms.of(seats, run.mode, run.patience or 0, seed, run.max_questions)
        return self.services.started(self.dataset, task, terms).model_copy(update={"run": run.id})

    def record(self, position: int, session: Session) -> Record:
        """Of the session at that position, as it stands."""
        record = attempts.of_session(session.id, session.events(), session.view())
        return self.scored(record).with_(trial=self._trial(position))

    def _started_at(self, position: int) -> Started:
        seed = seeds.of_trial(self.run.seed, self._trial(position))
        return self.started(self._task(self.run.tasks[position]), seed)

    def _trial(self, position: int) -> int:
        return self.run.tasks[:position].count(self.run.tasks[position])

    def _task(self, key: str) -> Task:
        """A run that began before the strict rule was a default goes on under the official one."""
        task = self.dataset.task(key)
        if not self.run.scored_strictly and scored_strictly(self.dataset, [task]):
            return task.model_copy(update={"scoring": Interact.name})
        return task

    def scored(
        self,
        record: Record,
        embedder: Embedder | str = NOT_ASKED_FOR,
        examined: Examined | None = None,
    ) -> Record:
        """The submission is run, unless its results are given as `examined`."""
        if not (found := self._submission(record)):
            return record
        setup, turn = found
        examined = examined or self.services.runtime.grader.examine(setup, turn.sql, self.cancel)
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
        """What was submitted to the run's first phase, if its result can be compared."""
        task = self.dataset.index.find(record.attempt.key) if record.transcript.task else None
        task = record.transcript.task if task and self.run.regrade else task
        turn = record.transcript.decisive(phase := self.run.phase)
        if not task or not turn:
            return None
        if obstacles_of(self.dataset, task, phase) or task.phase(phase).tests:
            return None
        return PhaseSetup.of_gold(self.dataset.database(task.selected_database), task, phase), turn

    def _play_session(self, position: int) -> Record:
        session, unusable = self.session(position), False
        try:
            session.run(cancel=self.cancel)
        except OutageError as error:
            # If it is the user's model that gives nothing usable, the agent is not to blame.
            agents_turn = session.view().state.turn is Seat.AGENT
            unusable = agents_turn and isinstance(error, ModelReplyError)
        record = self.record(position, session)
        return record.with_(failure=RunFailure.UNUSABLE_REPLIES) if unusable else record

    def _single_turn(self, case: str, task: Task, seed: int) -> Record:
        database = self.dataset.database(task.selected_database)
        call = CallContext(self.cancel, seed=seeds.of_request(seed, task.key))
        run, agent = self.run, agent_of(self.run.agent)
        problem = problems.of_task(self.dataset, task, evidence=run.evidence)
        context = agent_context(
            self.services,
            agent,
            run.options,
            task,
            database,
            call,
            seed=seed,
            trace_id=case,
            run=run.id,
        )
        unanswered = partial(attempts.of_one_shot, case, task, self.dataset, None)
        try:
            answer = agent.solve(problem, context)
        except SetupError as error:
            return unanswered(problem=str(error), failure=RunFailure.BROKEN_TASK)
        except ModelError as error:
            unusable = isinstance(error, ModelReplyError)
            failure = RunFailure.UNUSABLE_REPLIES if unusable else RunFailure.OUTAGE
            usage = call.meter.usage
            return unanswered(usage=usage, ending=PAUSED, problem=str(error), failure=failure)
        setup = PhaseSetup.first(database, task)
        if answer.texts:
            record = self._graded(case, task, setup, answer)
        else:
            record = unanswered(failure=RunFailure.UNUSABLE_REPLIES)
        if answer.candidates is not None:
            judge = Judge(self.services, setup, self.cancel)
            judgement = vote.judge(answer.candidates, judge.passes)
            diagnosis = judge.diagnose(answer.trace)
            if not answer.texts and diagnosis and diagnosis.loss is Loss.CUT_SHORT:
                record = unanswered(failure=RunFailure.NO_SUBMISSION)
            record = record.with_(judgement=judgement, diagnosis=diagnosis)
        return record.with_(usage=answer.usage or call.meter.usage)

    def _graded(self, case: str, task: Task, setup: PhaseSetup, answer: Answer) -> Record:
        examined = self.services.runtime.grader.examine(setup, answer.texts, self.cancel)
        turn = Turn.graded(answer.texts, examined.verdict, answer.thought, answer.trace)
        record = attempts.of_one_shot(case, task, self.dataset, turn)
        return record.with_(scores=scores_of(examined, setup.phase))
