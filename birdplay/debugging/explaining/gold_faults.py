"""Check a task's gold once, and say what is wrong with it."""

import re
import threading
from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

from birdplay.debugging.explanation import GoldFault
from birdplay.debugging.repair.edit import Edit, EditKind
from birdplay.grading.findings import Kind
from birdplay.grading.runtime import Runtime
from birdplay.runs.check import check_phase
from birdplay.session.referee import Referee

_MOST_KEPT = 5_000
_checked: WeakKeyDictionary[Runtime, dict[Hashable, tuple[GoldFault, ...]]] = WeakKeyDictionary()
_CLAUSES = {
    Kind.GOLD_ERROR: "it does not run",
    Kind.GOLD_FAILS_GRADER: "it fails its own verdict",
    Kind.GOLD_EMPTY: "it returns nothing",
    Kind.READS_CLOCK: "it reads the clock",
    Kind.ORDER_UNDETERMINED: "it leaves its order to chance",
    Kind.LIMIT_CUTS_TIE: "its `LIMIT` cuts a tie",
    Kind.NULL_SORTS_FIRST: "a NULL sorts first, and wins",
    Kind.SORTED_AS_TEXT: "it sorts numbers as text",
    Kind.TRUNCATED: "it has too many rows to compare",
    Kind.PLAN_DEPENDENT: "its result depends on the plan",
    Kind.TEST_ERROR: "its test is broken",
}
_OF_ANY_CLAUSE = (Kind.GOLD_EMPTY, Kind.EMPTY_TABLE, Kind.READS_CLOCK)
_RANKING = (EditKind.ORDER, EditKind.LIMIT, EditKind.NULLS, EditKind.FILTER, EditKind.ARITHMETIC)
"""Any other fault lies in which rows come first, which only such edits can copy."""


def gold_faults(referee: Referee, phase: int, cancel: threading.Event) -> tuple[GoldFault, ...]:
    """The gravest first. A wrong label is a fault of the task, but not of its gold."""
    task, dataset = referee.task, referee.dataset
    known = _checked.setdefault(referee.runtime, {})
    key = task.model_dump_json(), phase, referee.database.dumps_digest, dataset.trust_tests
    if (faults := known.get(key)) is None:
        found = check_phase(referee.runtime, dataset, task, phase, cancel)
        faults = tuple(
            GoldFault(kind=kind, detail=detail)
            for kind, detail in sorted(found, key=lambda each: not each[0].is_fatal)
            if kind is not Kind.UNKNOWN_KNOWLEDGE
        )
        # A time-out may be the machine's doing, so what is fatal is checked again.
        is_sure = not cancel.is_set() and not any(each.kind.is_fatal for each in faults)
        if is_sure and len(known) < _MOST_KEPT:
            known[key] = faults
    return faults


def warning(faults: Sequence[GoldFault], edits: Sequence[Edit]) -> str:
    if not faults:
        return ""
    kind, detail = faults[0].kind, faults[0].detail.strip().partition("\n")[0].rstrip(".")
    clause = _CLAUSES.get(kind) or f"{kind.label[0].lower()}{kind.label[1:]}"
    if kind is Kind.LIMIT_CUTS_TIE and "no ORDER BY" in detail:
        clause = "its `LIMIT` leaves the choice of rows to chance"
    teaches = any(kind in _OF_ANY_CLAUSE or each.kind in _RANKING for each in edits)
    caution = " The repair makes it match the gold, and so may teach that fault." * teaches
    said = f"{clause}. {detail[0].upper()}{detail[1:]}"
    if detail.startswith("The gold "):
        said = re.sub("The gold( SQL)?", "it", detail, count=1)
    return f"The gold is at fault: {said}.{caution}"
