"""Search for the fewest edits that make an answer pass."""

import threading
from collections.abc import Sequence

from birdplay.debugging.repair.edit import Edit, EditKind, Repair, Splice, joined
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.morph.parsing import tokens_of

_COMPARISONS = {"=", "<>", "!=", "<", "<=", ">", ">="}


def find_repair(
    runtime: Runtime, setup: PhaseSetup, texts: Sequence[str], cancel: threading.Event | None = None
) -> Repair | None:
    """For an answer that fails. None if no repair is found within the limits."""
    sql, gold, dialect = joined(texts), joined(setup.phase.gold), setup.database.dialect
    for ours, theirs in zip(tokens_of(sql, dialect), tokens_of(gold, dialect), strict=False):
        span, gold_span = (ours.start, ours.end + 1), (theirs.start, theirs.end + 1)
        old, new = sql[slice(*span)], gold[slice(*gold_span)]
        if old != new:
            edit = Edit(
                kind=EditKind.OPERATOR if old in _COMPARISONS else EditKind.LITERAL,
                old=old,
                new=new,
                clause="WHERE",
                span=span,
                gold_span=gold_span,
                splices=(Splice(span=span, text=new),),
            )
            if runtime.grader.grade(setup, [edit.applied(sql)], cancel).passed:
                return Repair(edits=(edit,), sql=edit.applied(sql), tries=1)
    return None
