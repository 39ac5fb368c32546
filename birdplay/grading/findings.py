"""What a check can find wrong with a task."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict

PASSES_UNTOUCHED = "Its check queries pass the untouched database, so doing nothing would pass."
NOTHING = ("SELECT 1",)


class Kind(StrEnum):
    GOLD_ERROR = "gold_error"
    GOLD_FAILS_GRADER = "gold_fails_grader"
    GOLD_EMPTY = "gold_empty"
    GOLD_REWRITTEN = "gold_rewritten"
    READS_CLOCK = "reads_clock"
    ORDER_UNDETERMINED = "order_undetermined"
    LIMIT_CUTS_TIE = "limit_cuts_tie"
    NULL_SORTS_FIRST = "null_sorts_first"
    SORTED_AS_TEXT = "sorted_as_text"
    TRUNCATED = "truncated"
    PLAN_DEPENDENT = "plan_dependent"
    TEST_ERROR = "test_error"
    PASSES_UNTOUCHED = "passes_untouched"
    TERM_NOT_IN_QUERY = "term_not_in_query"
    SNIPPET_NOT_IN_GOLD = "snippet_not_in_gold"
    UNKNOWN_KNOWLEDGE = "unknown_knowledge"
    EMPTY_TABLE = "empty_table"
    DUPLICATE_ID = "duplicate_id"

    @property
    def is_warning(self) -> bool:
        """Published tasks often have these, and play well all the same."""
        return self in (Kind.TERM_NOT_IN_QUERY, Kind.SNIPPET_NOT_IN_GOLD, Kind.GOLD_REWRITTEN)

    @property
    def is_fatal(self) -> bool:
        """Whether it keeps a right answer from passing."""
        return self in (Kind.GOLD_ERROR, Kind.GOLD_FAILS_GRADER, Kind.GOLD_EMPTY, Kind.TEST_ERROR)

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Kind.GOLD_ERROR: "Gold does not run",
    Kind.GOLD_FAILS_GRADER: "Gold fails the grader",
    Kind.GOLD_EMPTY: "Gold returns nothing",
    Kind.GOLD_REWRITTEN: "The official clean-up changes the gold",
    Kind.READS_CLOCK: "Reads the clock",
    Kind.ORDER_UNDETERMINED: "Order is left to chance",
    Kind.LIMIT_CUTS_TIE: "Limit cuts a tie",
    Kind.NULL_SORTS_FIRST: "A NULL sorts first",
    Kind.SORTED_AS_TEXT: "Numbers are sorted as text",
    Kind.TRUNCATED: "Too many rows to compare",
    Kind.PLAN_DEPENDENT: "Depends on the plan",
    Kind.TEST_ERROR: "Test is broken",
    Kind.PASSES_UNTOUCHED: "Doing nothing passes",
    Kind.TERM_NOT_IN_QUERY: "Term is not in the request",
    Kind.SNIPPET_NOT_IN_GOLD: "Snippet is not in the gold",
    Kind.UNKNOWN_KNOWLEDGE: "Unknown knowledge",
    Kind.EMPTY_TABLE: "Empty table",
    Kind.DUPLICATE_ID: "Repeated id",
}

Evidence = tuple[Kind, str]


class Finding(BaseModel):
    model_config = ConfigDict(frozen=True)

    database: str
    task: str | None
    """None for what concerns a database, and no task in particular."""
    phase: int | None
    kind: Kind
    detail: str
    """The evidence. It may quote the gold."""


class CheckReport(BaseModel):
    model_config = ConfigDict(frozen=True)

    findings: tuple[Finding, ...]
    warnings: tuple[str, ...]
    """What could not be checked."""
    tasks: int = 0
    checked: int = 0
    """How many of the tasks have a gold, and a database to run it on."""

    @property
    def checked_nothing(self) -> bool:
        return bool(self.tasks) and not self.checked

    @property
    def passed(self) -> bool:
        return not self.checked_nothing and all(each.kind.is_warning for each in self.findings)

    @property
    def coverage(self) -> str:
        """Blank if every task was checked."""
        if self.checked_nothing:
            return "No task could be checked, since none has both its gold and its database."
        if self.checked < self.tasks:
            return (
                f"Only {self.checked:,} of {self.tasks:,} tasks could be checked. "
                "The rest lack their gold or their database."
            )
        return ""
