"""Why a task was not solved: a verdict's cause, or one of the reasons that need no comparison."""

from enum import StrEnum

from birdplay.grading.verdict import Cause, Outcome, Verdict


class Lapse(StrEnum):
    ERROR = "error"
    TIMEOUT = "timeout"
    NO_SUBMISSION = "no_submission"
    UNUSABLE_REPLIES = "unusable_replies"
    OUTAGE = "outage"
    BROKEN_TASK = "broken_task"
    NOT_DECIDABLE = "not_decidable"
    NOT_PLAYED = "not_played"
    PASSES_HERE = "passes_here"
    UNKNOWN = "unknown"


Failure = Cause | Lapse
BLAMELESS = frozenset({Lapse.OUTAGE, Lapse.BROKEN_TASK, Lapse.NOT_DECIDABLE, Lapse.NOT_PLAYED})

_WORDS: dict[Failure, tuple[str, str]] = {
    Cause.GRADER_REWRITE: (
        "The grader’s rewrite",
        "As written it matches the gold, but not once the official grader has cut comments, "
        "DISTINCT and ROUND from both",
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
    Lapse.ERROR: ("SQL error", "The SQL does not run"),
    Lapse.TIMEOUT: ("Time-out", "The SQL ran out of time"),
    Lapse.NO_SUBMISSION: ("Nothing submitted", "Nothing was submitted"),
    Lapse.UNUSABLE_REPLIES: ("Unusable replies", "The model answered, but with no usable move"),
    Lapse.OUTAGE: ("Outage", "An outage stopped it, through no fault of the agent’s"),
    Lapse.BROKEN_TASK: (
        "Broken task",
        "The task is broken: its own gold, preparation or clean-up fails",
    ),
    Lapse.NOT_DECIDABLE: ("Not decidable", "The verdict may rest on how this server sorts text"),
    Lapse.NOT_PLAYED: ("Not playable", "It could not be played or graded"),
    Lapse.PASSES_HERE: ("Passes here", "It was recorded as failed, but passes here"),
    Lapse.UNKNOWN: ("Cause unknown", "It was recorded as failed, with no cause"),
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
            return verdict.cause or Lapse.UNKNOWN
        case Outcome.MISSING:
            return Lapse.NO_SUBMISSION
    return Lapse(verdict.outcome.value) if verdict.judged else Lapse.NOT_PLAYED
