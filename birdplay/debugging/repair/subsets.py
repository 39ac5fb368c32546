"""Choose, among all changes, the fewest that make the prediction pass."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice

from birdplay.debugging.repair.change import COARSE, Change, puts_for
from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.merging import edits_of, grouped, is_tangled
from birdplay.debugging.repair.script import Script, substance, words_of
from birdplay.debugging.repair.splicing import written
from birdplay.debugging.repair.trial import ExhaustedError, Trial

Changes = tuple[Change, ...]
MOST_EDITS = 6
_LIKELIEST = (
    *(EditKind.LITERAL, EditKind.OPERATOR, EditKind.COLUMNS, EditKind.TABLE, EditKind.ARITHMETIC),
    *(EditKind.NULLS, EditKind.AGGREGATE, EditKind.FILTER, EditKind.DISTINCT, EditKind.LIMIT),
    *(EditKind.GROUPING, EditKind.JOIN, EditKind.ORDER),
)
_NEARLY_ALL = 0.85
_MOST_COMBINED = 3
_MOST_CHANGES = 40
_TRIES_TO_IMPROVE = 40


class Subsets:
    """First each true difference alone. Then all of them, less those that do not matter. Then
    whatever is smaller still, so that a guess never wins against a true difference of its size.
    """

    def __init__(self, ours: Script, gold: Script, trial: Trial, lacks: int | None) -> None:
        """`lacks` is how many columns the result must gain, if that is known."""
        self._ours, self._gold, self._trial, self._lacks = ours, gold, trial, lacks
        self._best: Changes | None = None

    def fewest(self, changes: list[Change], more: Callable[[], list[Change]]) -> Changes | None:
        with contextlib.suppress(ExhaustedError):
            self._search(sorted(changes, key=_likelihood), more)
        return self._best

    def sql(self, changes: Sequence[Change]) -> str:
        return written(self._ours, puts_for(self._ours, changes))

    def _search(self, changes: list[Change], more: Callable[[], list[Change]]) -> None:
        true = [change for change in changes if not change.guess]
        lean = [change for change in changes if change.weight < 1]
        if any(self._accept((change,)) for change in [*lean, *true][:_MOST_CHANGES]):
            return
        unique: dict[object, Change] = {}
        for change in sorted([*changes, *more()], key=_likelihood):
            unique.setdefault(change.steps, change)
        changes = list(unique.values())
        guesses = [change for change in changes if change.guess]
        if any(self._accept((each,)) for each in guesses[:_MOST_CHANGES] if each.weight <= 1):
            return
        needed = self._pruned(_compatible(true)) or self._pruned(_compatible(_coarsest(changes)))
        for guess in guesses if needed else ():
            assert needed
            others_ = [change for change in needed if not change.conflicts(guess)]
            fewer = _supported([*others_, guess])
            if self._cost(fewer) < self._cost(needed) and self._accept(fewer):
                needed = fewer
        limit = self._trial.tries + _TRIES_TO_IMPROVE
        for subset in self._subsets(changes, needed or ()):
            if self._best and self._trial.tries >= limit:
                return
            if not self._best or self._cost(subset) < self._cost(self._best):
                self._accept(subset)

    def _pruned(self, changes: Changes) -> Changes | None:
        """Those of the changes that are needed, if all of them together pass."""
        if not changes or not self._trial.passes(self.sql(changes)):
            return None
        settled = set[Change]()
        while open_ := [change for change in changes if change not in settled]:
            fewer = _supported([change for change in changes if change is not open_[-1]])
            if fewer and self._fits(fewer) and self._trial.passes(self.sql(fewer)):
                changes, settled = fewer, {c for c in settled if not c.gives and not c.orphans}
            else:
                settled.add(open_[-1])
        self._accept(changes)
        return changes

    def _subsets(self, changes: list[Change], needed: Changes) -> Iterator[Changes]:
        """By size, and first those with the most changes that are known to be needed."""
        pool = [*needed, *(change for change in changes if change not in needed)][:_MOST_CHANGES]
        for size in range(1, _MOST_COMBINED + 1):
            if self._best and size >= self._cost(self._best):
                return
            fitting = (each for each in combinations(pool, size) if self._fits(each))
            yield from sorted(
                islice(fitting, 5000),
                key=lambda each: (
                    sum(change.weight for change in each),
                    sum(change not in needed for change in each),
                    sum(change.guess for change in each),
                ),
            )

    def _accept(self, changes: Changes) -> bool:
        possible = self._fits(changes) and not any(
            a.conflicts(b) for a, b in combinations(changes, 2)
        )
        if possible and self._is_a_repair(changes) and self._trial.passes(self.sql(changes)):
            self._best = changes
            return True
        return False

    def _fits(self, changes: Changes) -> bool:
        if self._lacks is not None and sum(change.widens for change in changes) != self._lacks:
            return False
        return all(change.is_supported(changes) for change in changes)

    def _cost(self, changes: Changes) -> float:
        groups = grouped(self._ours, changes)
        return sum(COARSE + 0.1 if is_tangled(g) else max(c.weight for c in g) for g in groups)

    def _is_a_repair(self, changes: Changes) -> bool:
        """Not if it mostly writes the gold in the prediction's place."""
        edits = len(edits_of(self._ours, changes)) if len(changes) > 1 else 1
        if edits > MOST_EDITS:
            return False
        own, theirs = substance(self._ours.words), substance(self._gold.words)
        spans = [span for change in changes for span in change.spans]
        kept = own - sum(substance(self._ours.words_in(span)) for span in spans)
        added = sum(substance(words_of(change.written)) for change in changes)
        if edits == 1:
            is_small = (added <= 2 and added < theirs) or kept == own
            return kept > 0 if is_small else added <= _NEARLY_ALL * theirs and kept >= own / 5
        if added > theirs / 2:
            return added <= _NEARLY_ALL * theirs and kept >= 0.4 * own and edits <= _MOST_COMBINED
        return kept >= 0.3 * own


def _likelihood(change: Change) -> tuple[bool, float, int, int]:
    return change.guess, change.weight, _LIKELIEST.index(change.kind), change.size


def _coarsest(changes: list[Change]) -> list[Change]:
    """The true differences, with whole expressions in the place of their parts."""
    return [c for c in changes if c.weight > 1] + [c for c in changes if not c.guess]


def _compatible(changes: list[Change]) -> Changes:
    kept: list[Change] = []
    for change in changes:
        if not any(change.conflicts(other) for other in kept):
            kept.append(change)
    return _supported(kept)


def _supported(changes: list[Change]) -> Changes:
    kept = [change for change in changes if change.is_supported(changes)]
    return tuple(kept) if len(kept) == len(changes) else _supported(kept)
