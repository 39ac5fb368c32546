"""What the grader says about one submission."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from birdplay.db.result import Result
from birdplay.tasks.spider_schema import SpiderSchema


class Outcome(StrEnum):
    PASS = "pass"
    WRONG = "wrong"
    ERROR = "error"
    TIMEOUT = "timeout"
    BROKEN_TASK = "broken_task"
    NOT_DECIDABLE = "not_decidable"
    NO_GOLD = "no_gold"
    NO_DATABASE = "no_database"
    UNTRUSTED_TESTS = "untrusted_tests"
    UNKNOWN_RULE = "unknown_rule"
    MISSING = "missing"


_UNJUDGED = (
    Outcome.NO_GOLD,
    Outcome.NO_DATABASE,
    Outcome.UNTRUSTED_TESTS,
    Outcome.UNKNOWN_RULE,
    Outcome.MISSING,
)


class Cause(StrEnum):
    """Why a submission that ran fails either verdict. The first that explains it all is given."""

    GRADER_REWRITE = "grader_rewrite"
    TEST_FAILED = "test_failed"
    EMPTY_RESULT = "empty_result"
    TIE_ORDER = "tie_order"
    ROW_ORDER = "row_order"
    DUPLICATES = "duplicates"
    COLUMN_ORDER = "column_order"
    EXTRA_COLUMNS = "extra_columns"
    MISSING_COLUMNS = "missing_columns"
    EXTRA_ROWS = "extra_rows"
    MISSING_ROWS = "missing_rows"
    TYPES = "types"
    PRECISION = "precision"
    TEXT_FORM = "text_form"
    VALUES = "values"


class Verdict(BaseModel):
    """Only `outcome` and `error` may reach the agent before the session ends."""

    model_config = ConfigDict(frozen=True)

    outcome: Outcome
    """By the rule that scores the task."""
    strict: bool = False
    passed_officially: bool | None = None
    """Set where the strict verdict decided the outcome."""
    error: str | None = None
    """The database's message, if the submission did not run as written."""
    detail: str | None = None
    """Why a test failed, or why the task is broken. It may quote the gold."""
    compared_sql: tuple[str, ...] = ()
    """The submission as the official grader rewrote it, if results were compared."""
    may_have_written: bool = False
    cause: Cause | None = None
    assertion: str | None = None
    """The statement of the test case at which it failed."""
    gold_passes: bool = False
    """Set if the task is broken only in its clean-up, so that another submission can pass."""
    failed_on: str | None = None
    """The file of the database's test suite that the cause or the error is from, if any is."""

    @property
    def judged(self) -> bool:
        """Whether there was a submission, and something to judge it by."""
        return self.outcome not in _UNJUDGED

    @property
    def decided(self) -> bool:
        return self.judged and self.outcome is not Outcome.NOT_DECIDABLE

    @property
    def passed(self) -> bool:
        """What earns the reward."""
        return self.outcome is Outcome.PASS

    @property
    def merit(self) -> tuple[bool, ...]:
        """Of an answer's verdicts by several golds, the greatest counts."""
        return self.passed, self.outcome is not Outcome.BROKEN_TASK, self.official, self.strict

    @property
    def official_outcome(self) -> Outcome:
        if self.passed_officially is None or not self.decided:
            return self.outcome
        return Outcome.PASS if self.passed_officially else Outcome.WRONG

    @property
    def official(self) -> bool:
        return self.official_outcome is Outcome.PASS

    @property
    def note(self) -> str:
        """The error or the detail, and on which file it fails. It may quote the gold."""
        where = self.failed_on and f"On {self.failed_on} of the test suite it does not match."
        return " ".join(filter(None, (where, self.error or self.detail)))


@dataclass(frozen=True)
class Examined:
    """A verdict, with the results of both texts as written, if results were compared."""

    verdict: Verdict
    answer: Result | None = None
    gold: Result | None = None
    timed_out: bool = False
    texts: Sequence[str] = ()
    """What was submitted."""
    spider_schema: SpiderSchema | None = None
    """That of the database, for the metrics."""
    own_ex: bool | None = None
    """The official verdict, if that is what its benchmark calls EX."""

    @classmethod
    def did_not_run(cls, result: Result) -> "Examined":
        outcome = Outcome.TIMEOUT if result.timed_out else Outcome.ERROR
        return cls(Verdict(outcome=outcome, error=result.error), result, None, result.timed_out)

    def but(self, **of_verdict: object) -> "Examined":
        return replace(self, verdict=self.verdict.model_copy(update=of_verdict))
