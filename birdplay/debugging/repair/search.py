"""Search for the fewest edits that make an answer pass."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from functools import cache
from weakref import WeakKeyDictionary

from birdplay.db import catalog
from birdplay.db.sandboxes import SetupError
from birdplay.db.snapshot import Snapshot
from birdplay.debugging.repair import names
from birdplay.debugging.repair.change import Change
from birdplay.debugging.repair.classics import opposite_extremes
from birdplay.debugging.repair.clauses import Clauses
from birdplay.debugging.repair.comparison import Comparison
from birdplay.debugging.repair.describing import edit_of
from birdplay.debugging.repair.edit import Repair, joined
from birdplay.debugging.repair.guesses import guesses
from birdplay.debugging.repair.merging import edits_of
from birdplay.debugging.repair.parsing import UnreadableError
from birdplay.debugging.repair.script import Script
from birdplay.debugging.repair.subsets import Subsets
from birdplay.debugging.repair.translation import Matching
from birdplay.debugging.repair.trial import ExhaustedError, Trial
from birdplay.debugging.repair.words import word_changes
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.morph.parsing import folded

MOST_WORDS = 5_000
_tables: WeakKeyDictionary[Snapshot, dict[str, catalog.Table]] = WeakKeyDictionary()


def find_repair(
    runtime: Runtime, setup: PhaseSetup, texts: Sequence[str], cancel: threading.Event | None = None
) -> Repair | None:
    """For an answer that fails. None if no repair is found within the limits."""
    ours, gold = Script(joined(texts)), Script(joined(setup.phase.gold))
    if not all(0 < len(each.words) <= MOST_WORDS for each in (ours, gold)):
        return None
    with (
        contextlib.suppress(SetupError, ExhaustedError),
        runtime.sandboxes.open(setup.database, *setup.steps) as snapshot,
    ):
        trial = Trial(runtime, setup, snapshot, ours.sql, cancel)
        trial.check()
        repair = None if trial.is_hopeless else _search(ours, gold, snapshot, trial)
        if cancel and cancel.is_set():  # A cancelled candidate looks like one that fails.
            trial.check()
        return repair
    return None


def _search(ours: Script, gold: Script, snapshot: Snapshot, trial: Trial) -> Repair | None:
    changes, more, lacks = _differences(ours, gold, snapshot, trial)
    while True:
        subsets = Subsets(ours, gold, trial, lacks)
        if not (found := subsets.fewest(changes, more)):
            return None
        if trial.is_proved(sql := subsets.sql(found)):
            edits = tuple(edit_of(ours, group, found) for group in edits_of(ours, found))
            return Repair(edits=edits, sql=sql, tries=trial.tries)
        trial.thorough = True


def _differences(
    ours: Script, gold: Script, snapshot: Snapshot, trial: Trial
) -> tuple[list[Change], Callable[[], list[Change]], int | None]:
    """The changes, a way to get more of them, and how many columns the result must gain."""
    try:
        own, theirs = (names.read(s, snapshot.dialect, _tables_of(snapshot)) for s in (ours, gold))
        comparison = Comparison(Matching(own, theirs), trial.check)
        Clauses(comparison).expressions.differences(own.root, theirs.root)
        opposite_extremes(comparison)
    except (UnreadableError, RecursionError):
        return word_changes(ours, gold, (0, len(ours.sql)), (0, len(gold.sql))), list, None
    lacks = None
    last, other = own.root.children[-1].query, theirs.root.children[-1].query
    if last and other and trial.width == len(other.items) and len(own.root.children) == 1:
        starred = any(item.tree.is_star for item in (*last.items, *other.items))
        lacks = None if starred else len(other.items) - len(last.items)
    return comparison.changes, cache(lambda: guesses(comparison, snapshot.dialect)), lacks


def _tables_of(snapshot: Snapshot) -> dict[str, catalog.Table]:
    if snapshot not in _tables:
        # Of two tables with one name, that which needs no schema comes last, and stays.
        found = sorted(catalog.read_tables(snapshot), key=lambda table: "." not in table.sql_name)
        _tables[snapshot] = {folded(table.name, snapshot.dialect): table for table in found}
    return _tables[snapshot]
