"""Try small changes to a private copy until one makes an answer that passes fail."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from birdplay.db import lexer
from birdplay.db.result import Result
from birdplay.db.sandboxes import SetupError
from birdplay.debugging.lucky.boundaries import on_boundaries
from birdplay.debugging.lucky.clues import Clues
from birdplay.debugging.lucky.focus import Focus
from birdplay.debugging.lucky.footholds import footholds
from birdplay.debugging.lucky.free_choices import rests_on_chance
from birdplay.debugging.lucky.moves import of_few_rows, of_first_rows, of_many_rows
from birdplay.debugging.lucky.proof import Proof
from birdplay.debugging.lucky.query import Query, read
from birdplay.debugging.lucky.rows import Change, Changes, merged
from birdplay.debugging.lucky.schema import Schema, schema_of
from birdplay.debugging.lucky.trials import OutOfTimeError, Trials
from birdplay.debugging.lucky.witness import Witness
from birdplay.debugging.lucky.wording import witness_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.settings import MAX_WITNESS_ROWS, MAX_WITNESS_SECONDS, MAX_WITNESS_TRIES
from birdplay.tasks.dataset import Dialect

_TENTH = MAX_WITNESS_TRIES // 10
_TRIES_ON_A_FOOTHOLD = 15


def find_witness(
    runtime: Runtime, setup: PhaseSetup, texts: Sequence[str], cancel: threading.Event | None = None
) -> Witness | None:
    """For an answer that passes. None if nothing that was tried tells it from the gold."""
    dialect, gold = setup.database.dialect, setup.phase.gold
    if not gold or _words(texts, dialect) == _words(gold, dialect):
        return None
    limits, found = replace(runtime.grader.limits(cancel), seconds=MAX_WITNESS_SECONDS), None
    with (
        suppress(SetupError, OutOfTimeError),
        runtime.sandboxes.open(setup.database, *setup.steps) as snapshot,
    ):
        schema = schema_of(snapshot, setup.database.spider_schema, limits)
        if pairs := _pairs(setup, texts, schema):
            with snapshot.clone() as connection:
                trials = Trials(connection, limits)
                proof = Proof(trials, setup, pairs)
                clues = Clues(trials, *pairs[-1])
                if changes := _Search(trials, proof, clues).run():
                    for smaller in _ever_smaller(proof, changes):
                        given, wanted = (proof.result(query, smaller) for query in pairs[0])
                        found = witness_of(smaller, given, wanted, clues)
    return found


def _words(texts: Sequence[str], dialect: Dialect) -> list[list[str]]:
    """Without comments, spacing, and the letter case of what has no quotes."""
    return [
        [token.lower() if token.isidentifier() else token for token in statement.tokens]
        for text in texts
        for statement in lexer.split(text, dialect)
    ]


def _pairs(setup: PhaseSetup, texts: Sequence[str], schema: Schema) -> list[tuple[Query, Query]]:
    """As written, and as the rule rewrites them. Empty if there is nothing to search for."""
    rule, written = setup.rule, ("\n;".join(texts), "\n;".join(setup.phase.gold))
    rewritten = (rule.rewrite_answer(written[0]), rule.rewrite(written[1]))
    as_written = setup.phase.tests or all(
        _words([one], schema.dialect) == _words([other], schema.dialect)
        for one, other in zip(written, rewritten, strict=True)
    )
    pairs = []
    for pair in [written] if as_written else [written, rewritten]:
        own, gold = (read(text, schema) for text in pair)
        if not own or not gold or own.target is not gold.target or _is_the_same(own, gold):
            return []
        if rests_on_chance(own) or rests_on_chance(gold):
            return []
        pairs.append((own, gold))
    return pairs


def _is_the_same(own: Query, gold: Query) -> bool:
    return not own.target and own.sql(own.tree) == gold.sql(gold.tree)


class _Search:
    def __init__(self, trials: Trials, proof: Proof, clues: Clues) -> None:
        self._trials, self._proof, self._clues = trials, proof, clues
        self._tried: set[Changes] = set()
        self._felt: dict[object, Changes] = {}
        """For each column, the first update of it that changed the gold's result."""
        self._unchanged = Result()

    def run(self) -> Changes | None:
        trials, clues = self._trials, self._clues
        if self._proof.holds(()):  # They differ as it is.
            return None
        self._unchanged, focus = self._proof.last_gold, Focus(trials, clues)
        few = of_few_rows(focus)
        if clues.look_alike:
            return self._first(few, _TENTH)
        found = self._in_stages(focus, few) or self._from_footholds(focus)
        if not found:
            trials.start_from(())
            return self._first(of_first_rows(focus), _TENTH)
        if len(found) > 1:  # A less likely change may do it with one row.
            trials.start_from(())
            return self._first((each for each in few if len(each) == 1), 2 * _TENTH) or found
        return found

    def _in_stages(self, focus: Focus, few: Iterator[Changes]) -> Changes | None:
        stages = ((few, 1), (on_boundaries(focus), 1), (few, 2), (of_many_rows(focus), 2))
        found = (self._first(moves, tenths * _TENTH) for moves, tenths in stages)
        return next(filter(None, found), None)

    def _from_footholds(self, focus: Focus) -> Changes | None:
        trials, clues = self._trials, self._clues
        for base in footholds(focus, list(reversed(self._felt.values()))):
            if len(self._tried) >= MAX_WITNESS_TRIES - _TENTH:
                return None  # The last tenth is for the columns that are not disputed.
            trials.start_from(())
            if found := self._first([base], 1):
                return found
            if not trials.keep_the_keys(base) or trials.run("SELECT 1", base).error:
                continue
            trials.start_from(base)
            focus = Focus(trials, clues, [change.after for change in base if change.after])
            found = self._first(of_few_rows(focus), _TRIES_ON_A_FOOTHOLD, base)
            found = found or self._first(on_boundaries(focus, only_disputed=True), 6, base)
            if found:
                trials.start_from(())
                if self._proof.holds(found):
                    return found
        return None

    def _first(self, moves: Iterable[Changes], most: int, base: Changes = ()) -> Changes | None:
        def is_new(changes: Changes) -> bool:
            whole = merged(base + changes) if base else changes
            return 0 < len(whole) <= MAX_WITNESS_ROWS and whole not in self._tried

        most = min(most, MAX_WITNESS_TRIES - len(self._tried))
        real = (tuple(each for each in move if each.before != each.after) for move in moves)
        for changes in islice(filter(is_new, real), most):
            whole = merged(base + changes) if base else changes
            self._tried.add(whole)
            if self._proof.holds(changes):
                return whole
            gold = self._proof.last_gold
            if len(whole) == 1 and not gold.error and gold.rows != self._unchanged.rows:
                self._felt.setdefault((whole[0].row.relation, *whole[0].assigned), whole)
        return None


def _ever_smaller(proof: Proof, changes: Changes) -> Iterator[Changes]:
    """The changes, and then each smaller part of them that is still a proof."""
    yield changes
    tries, size = 2 * _TENTH, len(changes) // 2 or 1
    while size and tries:
        for smaller in islice(_parts(changes, size), tries):
            tries -= 1
            if proof.holds(smaller):
                yield (changes := smaller)
                break
        else:
            size //= 2


def _parts(changes: Changes, size: int) -> Iterator[Changes]:
    """Without a run of `size` changes, or else without one value of an update."""
    seen: set[object] = set()
    for end in range(len(changes), 0, -size) if size < len(changes) else ():
        start = max(end - size, 0)
        # Copies of one row stand for each other, so it is enough to do without the last.
        kinds = tuple(each.before or each.row.relation for each in changes[start:end])
        if kinds not in seen or len(changes) <= _TENTH // 4:
            seen.add(kinds)
            yield changes[:start] + changes[end:]
    for n, change in enumerate(changes if size == 1 else ()):
        for position in change.assigned if len(change.assigned) > 1 else ():
            kept = {p: cell for p, cell in change.assigned.items() if p != position}
            yield (*changes[:n], Change(change.row, change.row.but(kept)), *changes[n + 1 :])
