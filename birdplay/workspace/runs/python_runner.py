"""Play one task of a run with a Python function in the agent's seat."""

from dataclasses import dataclass

from birdplay.errors import InputError, OutageError
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.players.agents.python import PythonAgent, is_python
from birdplay.runs import attempts
from birdplay.runs.attempts import Record
from birdplay.runs.failures import RunFailure
from birdplay.runs.run import Run
from birdplay.session.observations import LEFT
from birdplay.session.rules import Ending
from birdplay.solvers.solver import Answer
from birdplay.store.sessions import StoredLog
from birdplay.tasks.task import Task
from birdplay.workspace.access.redaction import Redaction
from birdplay.workspace.play.session import Session
from birdplay.workspace.play.unstored import UnstoredSession
from birdplay.workspace.runs.python_call import Game, PythonCall
from birdplay.workspace.runs.single_turn import SingleTurn
from birdplay.workspace.runs.task_runner import TaskRunner


@dataclass(frozen=True)
class PythonRunner(TaskRunner):
    """A function cannot take up a task midway, so a session is stored only once it has ended."""

    agent: PythonAgent

    def _play_session(self, position: int) -> Record:
        case = attempts.case_id(self.run.id, position)
        if (log := StoredLog(self.services.store, case)).exists():
            return self.record(position, self.services.session(case))
        session = UnstoredSession(case, self._started_at(position), self.dataset, self.services)
        try:
            call = self._called(session)
        except OutageError:
            return self.record(position, session).with_(session=None)
        if call.error:
            session.end("aborted", call.error)
        elif call.is_stuck:
            session.end("out_of_turns")
        else:
            session.end("gave_up", LEFT)
        log.create(session.entries())
        return _with_error(self.record(position, session), call.error)

    def record(self, position: int, session: Session) -> Record:
        record, view = super().record(position, session), session.view()
        aborted = view.state.ending is Ending.ABORTED
        return _with_error(record, view.steps[-1].observation) if aborted else record

    def _single_turn(self, case: str, task: Task, seed: int) -> Record:
        setup = PhaseSetup.first(self.dataset.database(task.selected_database), task)
        turn = SingleTurn(
            self.run,
            self.dataset,
            task,
            seed,
            lambda sql: self._graded(case, task, setup, Answer(sql)),
        )
        error = self._called(turn).error
        ending = Ending.ABORTED.value if error else "failed"
        record = turn.record or attempts.of_one_shot(case, task, self.dataset, None, ending=ending)
        return _with_error(record, error)

    def _called(self, game: Game) -> PythonCall:
        redaction = Redaction(self.services.runtime.settings.home, self.services.models)
        call = PythonCall(game, redaction, self.cancel)
        call.play(self.agent.function)
        return call


def agent_of_run(run: Run, given: str | PythonAgent | None) -> PythonAgent | None:
    """None unless it is a Python agent's run, which only that agent may carry on."""
    if isinstance(given, PythonAgent) and given.name == run.agent:
        return given
    if isinstance(given, PythonAgent) or is_python(run.agent):
        again = " A run holds no code, so give that agent again." * is_python(run.agent)
        raise InputError(f"The agent of the run {run.id} is {run.agent}.{again}")
    return None


def _with_error(record: Record, error: str | None) -> Record:
    """An error that comes after the task has ended changes nothing, but is still reported."""
    if error and record.attempt.ending == Ending.ABORTED:
        return record.with_(failure=RunFailure.AGENT_ERROR, problem=error)
    return record.with_(problem=error) if error else record
