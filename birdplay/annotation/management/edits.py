"""The changes that an annotator makes to a phase's check queries."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from birdplay.annotation.draft import Draft
from birdplay.annotation.draft_fields import PREFIXES
from birdplay.annotation.edits import Edit, within_limit
from birdplay.annotation.management.drafted import DraftCheck
from birdplay.errors import InputError
from birdplay.settings import MAX_CHECKS
from birdplay.tasks.checks import Check
from birdplay.tasks.textfiles import explain

_OPTIONS = ("title", "query", "fails", "ordered", "any_column_order", "places", "approximate")


def put_checks(draft: Draft, phase: int, checks: Sequence[DraftCheck], summary: str) -> Edit:
    if phase not in PREFIXES:
        raise InputError("A task has the phases 1 and 2.")
    if len(checks) > MAX_CHECKS:
        raise InputError(f"A phase has at most {MAX_CHECKS} check queries.")
    changed = draft.but(**{f"{PREFIXES[phase]}checks": tuple(checks)})
    return Edit(changed, summary + " of the follow-up" * (phase == 2))


def add_check(draft: Draft, phase: int) -> Edit:
    return put_checks(draft, phase, [*draft.checks_of(phase), DraftCheck()], "Added a check")


def remove_check(draft: Draft, phase: int, place: int) -> Edit:
    before, _, after = _split(draft, phase, place)
    return put_checks(draft, phase, [*before, *after], f"Removed check {place + 1}")


def remove_checks(draft: Draft, phase: int) -> Edit:
    return put_checks(draft, phase, (), "Removed the checks")


def write_check(draft: Draft, phase: int, place: int, field: str, value: Any) -> Edit:
    before, own, after = _split(draft, phase, place)
    if typing := field in ("title", "query", "write"):
        value = within_limit(str(value), sql=field != "title")
    if field == "write":
        own = own.model_copy(update={"write": value})
    elif field in _OPTIONS:
        try:
            check = Check.model_validate(own.check.model_dump() | {field: value})
        except ValidationError as error:
            raise InputError(explain(error)) from None
        own = own.model_copy(update={"check": check})
    else:
        raise InputError(f"A check has no field {field}.")
    edit = put_checks(draft, phase, [*before, own, *after], f"Edited check {place + 1}")
    return edit._replace(typing=typing)


def _split(
    draft: Draft, phase: int, place: int
) -> tuple[Sequence[DraftCheck], DraftCheck, Sequence[DraftCheck]]:
    if place not in range(len(checks := draft.checks_of(phase))):
        raise InputError("That check is no longer there.")
    return checks[:place], checks[place], checks[place + 1 :]
