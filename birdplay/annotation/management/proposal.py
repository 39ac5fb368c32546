"""Propose check queries for a gold that writes, and take their expected results from it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from birdplay.annotation.management import behaviour, objects, rows
from birdplay.annotation.management.change import Change
from birdplay.annotation.management.drafted import DraftCheck
from birdplay.annotation.management.routines import routines_of
from birdplay.annotation.management.survey import Survey
from birdplay.db import lexer
from birdplay.db.changes import Change as Statement
from birdplay.db.result import Limits
from birdplay.db.sandboxes import Sandboxes
from birdplay.errors import InputError
from birdplay.grading.checks import expecting, mismatch, tried
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.settings import MAX_CHECKS
from birdplay.tasks.checks import Check

_UNSTEADY = "Its result differs from one run of the gold to the next. Leave out what changes."


@dataclass(frozen=True)
class GoldRun:
    """Runs a phase's gold on private copies."""

    sandboxes: Sandboxes
    setup: PhaseSetup
    limits: Limits

    def proposed(self, request: str) -> list[DraftCheck]:
        """For a follow-up, the `request` holds that of phase 1 too."""
        setup, gold = self.setup, self.setup.phase.gold
        earlier = [text for step in setup.steps[1:] for text in step.texts]
        with ExitStack() as stack:
            start = original = stack.enter_context(self._after(()))
            if earlier:
                original = stack.enter_context(self._after((), first=True))
            after = stack.enter_context(self._after(gold))
            # Phase 1 runs anew as well, since what the clock gave it is free in phase 2 too.
            again = stack.enter_context(self._after(gold, first=True, earlier=earlier))
            golds = "\n".join([*earlier, *gold])
            change = Change(original, start, after, again, request, golds, setup.phase.conditions)
            found = [DraftCheck.of(each) for each in dict.fromkeys(_checks(change))]
            recorded = [_recorded(each, start, after, again) for each in found]
        sound = [each for each in recorded if not each.problem]
        # The checks that nothing else changes come last, and must not be the ones to go.
        return sound if len(sound) <= MAX_CHECKS else sound[: MAX_CHECKS - 5] + sound[-5:]

    def recorded(self, checks: Sequence[DraftCheck]) -> list[DraftCheck]:
        """Each with what it gives after the gold, or with why that cannot be expected."""
        gold = self.setup.phase.gold
        with self._after(()) as start, self._after(gold) as after, self._after(gold) as again:
            return [_recorded(each, start, after, again) for each in checks]

    def differences(self, sql: str) -> list[str]:
        """Where the SQL leaves another database than the gold, apart from the clock and chance."""
        gold = self.setup.phase.gold
        with self._after([sql]) as other, self._after(gold) as after, self._after(gold) as again:
            theirs, ours, once_more = map(_contents, (other, after, again))
        steady = (at for at in ours | theirs if ours.get(at) == once_more.get(at))
        return list(dict.fromkeys(at[0] for at in steady if ours.get(at) != theirs.get(at)))

    @contextmanager
    def _after(
        self, texts: Sequence[str], first: bool = False, earlier: Sequence[str] = ()
    ) -> Iterator[Survey]:
        """With `first`, from the state before phase 1. The `earlier` texts may fail."""
        steps = self.setup.steps[: 1 if first else None]
        with self.sandboxes.open(self.setup.database, *steps) as at, at.clone() as clone:
            for text in earlier:
                clone.run([text], self.limits)
            if error := clone.run(texts, self.limits).error:
                raise InputError(f"The SQL does not run. {error}")
            yield Survey(clone, self.limits)


def _checks(change: Change) -> Iterator[Check]:
    tables = {
        name: rows.TableChange(change, table)
        for name, table in change.after.tables.items()
        if not table.is_view
    }
    yield from objects.of_views(change)
    for routine in routines_of(change):
        yield from behaviour.of_routine(routine, tables) if routine.writes else routine.checks()
    for each in tables.values():
        yield from each.checks() if each.written else ()
    yield from objects.of_columns(change, tables.values())
    yield from objects.of_indexes(change)
    yield from behaviour.of_tables(change, tables)
    yield from rows.of_other_tables(change, list(tables.values()))
    yield from objects.of_schema(change)


def _recorded(own: DraftCheck, start: Survey, after: Survey, again: Survey) -> DraftCheck:
    dialect = after.connection.dialect
    write = tuple(each.text.rstrip(";") for each in lexer.split(own.write, dialect))
    check = own.check.model_copy(update={"write": write})

    def fails_on(survey: Survey) -> bool:
        return bool(mismatch(check, tried(check, survey.connection, survey.limits)))

    try:
        queries = len(lexer.split(check.query, dialect))
        if queries > 1 or (check.query and not queries) or not (queries or write):
            raise InputError("It needs one query, or a write. Other statements go into its write.")
        if any(Statement(each).is_control for each in (*write, check.query.strip())):
            raise InputError("It runs in a transaction of its own, which it may not end.")
        check = expecting(check, tried(check, after.connection, after.limits))
        if fails_on(again):
            raise InputError(_UNSTEADY)
    except InputError as error:
        return own.model_copy(update={"problem": str(error)})
    found = {"check": check, "problem": "", "passes_untouched": not fails_on(start)}
    return own.model_copy(update=found)


def _contents(survey: Survey) -> dict[tuple[str, str], object]:
    """A view counts by its rows, since it can be written in many ways."""
    found: dict[tuple[str, str], object] = {}
    for name, table in survey.tables.items():
        found.update(survey.checksums([table]) or {})
        found[name, ""] = {(c.name, c.type, c.nullable, c.default) for c in table.columns}
    return found | {
        (each.name, f"{each.kind} {each.table}"): " ".join(each.definition.lower().split())
        for each in survey.objects
        if each.kind != "view"
    }
