"""Check queries as an annotator has them, each with the gold that its expected result is from."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, ConfigDict

from birdplay.db import lexer
from birdplay.grading.findings import PASSES_UNTOUCHED
from birdplay.tasks.checks import Check

NO_CHECKS = "Its gold changes the database, so it needs check queries."
STALE = "Its check queries are out of date: they need their expected results from the gold."
_WRITES = re.compile(
    r"""(?x) (insert|update|delete|merge|replace|create|alter|drop|truncate|call|do|refresh
             |comment|grant|revoke)\b
    | with\b.* [()]\ (insert|update|delete)\b (?!\ \()
    | (select|with)\b.*\ into\ """
)
_TEMPORARY = re.compile(r"create (or replace )?temp|.* into temp")


class DraftCheck(BaseModel):
    """It is stored, so a field may be added but never changed."""

    model_config = ConfigDict(frozen=True)

    check: Check = Check()
    write: str = ""
    """As it was typed. The check's own statements are cut from it when it is run."""
    basis: str = ""
    """Of all that the expected result rests on, as it was when that was taken."""
    passes_untouched: bool = False
    problem: str = ""
    """Why no result could be taken."""

    @classmethod
    def of(cls, check: Check) -> "DraftCheck":
        return cls(check=check, write=check.model_copy(update={"query": ""}).sql)

    def on(self, golds: Sequence[str]) -> "DraftCheck":
        return self.model_copy(update={"basis": self._basis(golds)})

    def is_stale(self, golds: Sequence[str]) -> bool:
        return self.basis != self._basis(golds)

    def _basis(self, golds: Sequence[str]) -> str:
        own = self.check
        texts = [each.strip() for each in (*golds, self.write, own.query)]
        options = own.fails, own.ordered, own.any_column_order, own.places, own.approximate
        return hashlib.sha256(ascii((texts, options)).encode()).hexdigest()[:16]


def writes(gold: str) -> bool:
    """As far as its text shows. A query that only prepares temporary tables is still a query."""
    statements = lexer.split(gold)
    outlines = [" ".join(t for t in e.tokens if t[-1] not in "'\"$").lower() for e in statements]
    if any(map(_TEMPORARY.match, outlines)) and any(each.may_be_read for each in statements[-2:]):
        return False
    return any(map(_WRITES.match, outlines))


def faults(checks: Sequence[DraftCheck], golds: Sequence[str]) -> Iterator[str]:
    """Why they cannot judge a gold that writes."""
    if not checks:
        yield NO_CHECKS
    elif any(each.is_stale(golds) for each in checks):
        yield STALE
    elif broken := [str(n) for n, each in enumerate(checks, 1) if each.problem]:
        yield f"The gold does not pass check {', '.join(broken)}."
    elif all(each.passes_untouched for each in checks):
        yield PASSES_UNTOUCHED
