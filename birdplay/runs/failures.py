"""Why a task was not solved: a verdict's cause, or one of the reasons that need no comparison."""

from enum import StrEnum

from birdplay.grading.verdict import Cause, Outcome, Verdict


class RunFailure(StrEnum):
    ERROR = "error"
    TIMEOUT = "timeout"
    NO_SUBMISSION = "no_submission"
    FOLLOW_UP_NOT_REACHED = "follow_up_not_reached"
    UNUSABLE_REPLIES = "unusable_replies"
    AGENT_ERROR = "agent_error"
    OUTAGE = "outage"
    LEFT_OPEN = "left_open"
    BROKEN_TASK = "broken_task"
    NOT_DECIDABLE = "not_decidable"
    NOT_PLAYED = "not_played"
    PASSES_HERE = "passes_here"
    UNKNOWN = "unknown"


Failure = Cause | RunFailure
RESUMABLE = (RunFailure.OUTAGE, RunFailure.LEFT_OPEN)
"""An attempt that has one of these can still be played to its end."""
BLAMELESS = frozenset(
    {*RESUMABLE, RunFailure.BROKEN_TASK, RunFailure.NOT_DECIDABLE, RunFailure.NOT_PLAYED}
)
INTERRUPTIONS = frozenset({*RESUMABLE, RunFailure.UNUSABLE_REPLIES, RunFailure.AGENT_ERROR})
"""They stop an attempt whatever its last submission was."""

_WORDS: dict[Failure, tuple[str, str]] = {
    Cause.GRADER_REWRITE: (
        "The grader’s rewrite",
        "As written it matches the gold, but not once the official grader has rewritten both",
    ),
    Cause.TEST_FAILED: ("A test failed", "It ran, but a test case failed"),
    Cause.EMPTY_RESULT: ("No rows", "It returns no rows"),
    Cause.TIE_ORDER: (
        "Order of ties",
        "The rows are right, and only tied ones are in another order",
    ),
    Cause.ROW_ORDER: ("Order of rows", "The rows are right, but in the wrong order"),
    Cause.DUPLICATES: ("Duplicates", "The rows are right, but not how often each comes"),
    Cause.COLUMN_ORDER: ("Order of columns", "The columns are right, but in the wrong order"),
    Cause.EXTRA_COLUMNS: ("Extra columns", "It has all of the gold’s columns, and more"),
    Cause.MISSING_COLUMNS: ("Missing columns", "It has only some of the gold’s columns"),
    Cause.EXTRA_ROWS: ("Extra rows", "It has all of the gold’s rows, and more"),
    Cause.MISSING_ROWS: ("Missing rows", "It has only some of the gold’s rows"),
    Cause.TYPES: ("Types", "The values are right, but the grader cannot match their types"),
    Cause.PRECISION: ("Precision", "The values differ only in how they are rounded"),
    Cause.TEXT_FORM: ("Case or padding", "The text differs only in letter case or padding"),
    Cause.VALUES: ("Other values", "It gives another result than the gold"),
    RunFailure.ERROR: ("SQL error", "The SQL does not run"),
    RunFailure.TIMEOUT: ("Time-out", "The SQL ran out of time"),
    RunFailure.NO_SUBMISSION: ("Nothing submitted", "Nothing was submitted"),
    RunFailure.FOLLOW_UP_NOT_REACHED: (
        "Follow-up not reached",
        "Phase 1 passes in this regrade, but the follow-up was never asked",
    ),
    RunFailure.UNUSABLE_REPLIES: (
        "Unusable replies",
        "The model answered, but with no usable move",
    ),
    RunFailure.AGENT_ERROR: ("Agent’s error", "An error in the agent’s own code stopped it"),
    RunFailure.OUTAGE: ("Outage", "An outage stopped it, through no fault of the agent’s"),
    RunFailure.LEFT_OPEN: ("Left open", "It has not ended, and its agent can still carry it on"),
    RunFailure.BROKEN_TASK: (
        "Broken task",
        "The task is broken: its own gold, preparation or clean-up fails",
    ),
    RunFailure.NOT_DECIDABLE: (
        "Not decidable",
        "The verdict may rest on how this server sorts text",
    ),
    RunFailure.NOT_PLAYED: ("Not playable", "It could not be played or graded"),
    RunFailure.PASSES_HERE: ("Passes here", "It was recorded as failed, but passes here"),
    RunFailure.UNKNOWN: ("Cause unknown", "It was recorded as failed, with no cause"),
}


def label(failure: Failure) -> str:
    return _WORDS[failure][0]


def sentence(failure: Failure) -> str:
    """With no full stop, so that particulars can follow."""
    return _WORDS[failure][1]


def of_verdict(verdict: Verdict) -> Failure | None:
    """None if it passes."""
    match verdict.outcome:
        case Outcome.PASS:
            return None
        case Outcome.WRONG:
            return verdict.cause or RunFailure.UNKNOWN
        case Outcome.MISSING:
            return RunFailure.NO_SUBMISSION
    return RunFailure(verdict.outcome.value) if verdict.judged else RunFailure.NOT_PLAYED
