"""Whole edits for a program, which names its words and has no selection. Each is one step."""

import secrets

from birdplay.annotation import edits
from birdplay.annotation.draft import Draft
from birdplay.annotation.draft_fields import PREFIXES
from birdplay.annotation.edits import Edit
from birdplay.annotation.kinds import SUFFIX
from birdplay.errors import InputError
from birdplay.tasks.spans import find_snippet, find_term


def mark(draft: Draft, term: str, sql_snippet: str, kind: str, clarification: str) -> Edit:
    """A blank `term` is an ambiguity with no words. The same two texts again are the same label."""
    span, sql_span = find_term(term, draft.request), find_snippet(sql_snippet, draft.gold)
    if term.strip() and not span:
        raise InputError(f"The request does not have “{term}”. It is: {draft.request}")
    if not sql_span:
        raise InputError(f"The gold does not have “{sql_snippet}”.")
    same = (each.id for each in draft.labels if (each.span, each.sql_span) == (span, sql_span))
    if not (id_ := next(same, "")):
        draft = edits.mark(draft, id_ := secrets.token_hex(4), span, sql_span).draft
    draft = edits.set_kind(draft, id_, kind.strip().lower().removesuffix(SUFFIX)).draft
    if clarification:
        draft = edits.write_label(draft, id_, "clarification", clarification).draft
    return Edit(draft, f"Marked “{term or sql_snippet}”")


def dispute(draft: Draft, phase: int, reason: str, sql: str) -> Edit:
    if phase not in PREFIXES:
        raise InputError(f"The phase must be 1 or 2, not {phase}.")
    if phase == 2 and not draft.next_request.strip():
        raise InputError("The task has no follow-up to dispute.")
    if sql.strip() and not reason.strip():
        raise InputError("A dispute needs a reason.")
    draft = edits.write(draft, f"{PREFIXES[phase]}dispute_reason", reason).draft
    draft = edits.write(draft, f"{PREFIXES[phase]}dispute_sql", sql).draft
    return Edit(draft, "Disputed the gold" if reason.strip() else "Withdrew a dispute")
