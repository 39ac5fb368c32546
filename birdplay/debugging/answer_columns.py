"""The columns of a run's CSV that hold what was asked, what was answered, and what is wrong."""

from birdplay.debugging.explanation import ExplainedAttempt
from birdplay.grading.verdict import Cause, Verdict
from birdplay.runs import failures
from birdplay.runs.attempts import Record
from birdplay.runs.run import Run
from birdplay.runs.transcript import Transcript
from birdplay.session.actions import Mode
from birdplay.tasks.readings import one_text

_Columns = dict[str, object]


def answer_columns(run: Run, record: Record, explanation: ExplainedAttempt | None) -> _Columns:
    """Until an attempt is explained, its explanation is what its verdict says."""
    attempt, transcript = record
    asked = run.mode is not Mode.SINGLE
    follow_up = _of_phase(transcript if asked else Transcript(request=""), 2)
    columns = {
        **_of_phase(transcript, run.phase),
        "explanation": explanation.sentence if explanation else _cause(record),
        "edits": explanation and " ".join(edit.kind for edit in explanation.edits),
        "repaired_sql": explanation and explanation.repaired_sql,
        "lucky": int(explanation.gist.lucky) if explanation and attempt.phases_passed else None,
        **{f"follow_up_{name}": text for name, text in follow_up.items()},
    }
    if was := attempt.before:
        columns |= {"parent_reward": was.reward, "judged_by": was.judged_by}
    return {name: None if cell == "" else cell for name, cell in columns.items()}


def _of_phase(transcript: Transcript, phase: int) -> _Columns:
    task, turn = transcript.task, transcript.decisive(phase)
    goal = task.phase(phase) if task and phase <= task.phase_count else None
    told = transcript.request if phase == 1 else transcript.follow_up
    return {
        "question": told or (goal and goal.request),
        "gold": goal and one_text(goal.gold),
        "prediction": one_text(turn.sql if turn else transcript.ungraded_sql),
        "error": turn and turn.verdict and _error(turn.verdict),
    }


def _cause(record: Record) -> str:
    failure = record.attempt.failure
    return f"{failures.sentence(failure)}." if failure else ""


def _error(verdict: Verdict) -> str | None:
    return verdict.detail if verdict.cause is Cause.TEST_FAILED else verdict.error
