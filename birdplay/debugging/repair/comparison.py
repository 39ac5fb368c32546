"""Collect the changes that lining up two queries gives."""

import contextlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from birdplay.debugging.repair.change import Change
from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.kinds import of_item
from birdplay.debugging.repair.nodes import Block, Listing, Node
from birdplay.debugging.repair.splicing import Add, Drop, Step
from birdplay.debugging.repair.translation import Matching, Translation, UntranslatableError

Pair = tuple[Node, Node]
Score = Callable[[Node, Node], float]


class Comparison:
    def __init__(self, matching: Matching, check: Callable[[], None]) -> None:
        """`check` raises if the work is to stop."""
        self.matching, self.check = matching, check
        self.script = matching.ours.script
        self.changes: list[Change] = []
        self.guessing = False

    @contextlib.contextmanager
    def writing(self, block: Block | None) -> Iterator[Translation]:
        """A change that cannot be written in the prediction's names is left out."""
        with contextlib.suppress(UntranslatableError):
            yield Translation(self.matching, block)

    @contextlib.contextmanager
    def guesses(self) -> Iterator[None]:
        before, self.guessing = self.guessing, True
        yield
        self.guessing = before

    def note(
        self,
        kind: EditKind,
        steps: Sequence[Step | None],
        at: Node,
        gold: Node | None = None,
        translation: Translation | None = None,
        **fields: Any,
    ) -> None:
        if not (found := tuple(filter(None, steps))):
            return
        gives: frozenset[Hashable] = fields.get("gives", frozenset())
        needs = frozenset(translation.needs if translation else ()) - gives
        known: dict[str, Any] = {
            "clause": at.clause,
            "gold_span": gold and gold.span,
            "guess": self.guessing,
        }
        self.changes.append(Change(kind, found, at=at, needs=needs, **(known | fields)))

    def drop(self, item: Node) -> None:
        if item.place:
            self.note(of_item(item), [Drop(item)], item)

    def add(self, gold: Node, listing: Listing, at: Node, *steps: Step, before: int = -1) -> None:
        """`at` is the query or the expression that has the listing."""
        with self.writing(at.query or at.block) as translation:
            text = translation.text(gold, 2 if listing.separator == "AND" else 0)
            if listing.separator == "AND" and gold.query:
                text = translation.item(gold)
            step = Add(listing, before if before >= 0 else len(listing.items), text)
            fields = {"clause": listing.clause, "gives": frozenset([gold]), "mark": step.span}
            self.note(of_item(gold), [step, *steps], at, gold, translation, **fields)


def paired(
    ours: Sequence[Node], gold: Sequence[Node], *scores: Score
) -> tuple[list[Pair], list[Node], list[Node]]:
    """The pairs, and what is left of each side. Equal parts pair first, and then, for each
    score in turn, those that score highest above 0.
    """
    left, right, pairs = list(ours), list(gold), list[Pair]()
    for score in (lambda a, b: float(a.key == b.key), *scores):
        scored = [
            (-found, abs(i - j), i, j)
            for i, a in enumerate(left)
            for j, b in enumerate(right)
            if (found := score(a, b)) > 0
        ]
        taken: dict[int, int] = {}
        for *_, i, j in sorted(scored):
            if i not in taken and j not in taken.values():
                taken[i] = j
        pairs += [(left[i], right[j]) for i, j in taken.items()]
        left = [node for i, node in enumerate(left) if i not in taken]
        right = [node for j, node in enumerate(right) if j not in taken.values()]
    return sorted(pairs, key=lambda pair: pair[0].span), left, right


def alike(least: float) -> Score:
    return lambda ours, gold: found if (found := ours.similarity(gold)) >= least else 0


def on_one_column(ours: Node, gold: Node) -> float:
    """Scores two conditions that test the same column, or are much alike."""
    found = ours.similarity(gold)
    if found >= 0.45:
        return found
    tested = [{c.key for c in each.columns() if c.block is each.block} for each in (ours, gold)]
    return found if tested[0] & tested[1] else 0
