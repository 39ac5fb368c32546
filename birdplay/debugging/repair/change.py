"""One difference between a prediction and its gold, as the steps that would remove it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.nodes import Node
from birdplay.debugging.repair.script import Script, covering, within
from birdplay.debugging.repair.splicing import Drop, Put, Step, collide, puts_of
from birdplay.tasks.spans import Span

COARSE = 2.5
"""The weight of replacing a whole expression, to which two finer edits are preferred."""
LEAN = 0.9
"""That of a guess which does only a part of a true change, and is preferred if that is enough."""


@dataclass(eq=False)
class Change:
    kind: EditKind
    steps: tuple[Step, ...]
    clause: str
    gold_span: Span | None = None
    at: Node | None = None
    """The part of the prediction that it changes, or the query that it adds to."""
    mark: Span | None = None
    """The place to show, if that is not simply where its steps are."""
    needs: frozenset[Hashable] = frozenset()
    """The tables and columns of the gold's that other changes must bring in."""
    gives: frozenset[Hashable] = frozenset()
    orphans: tuple[Span, ...] = ()
    """The uses of a table that it removes, which other changes must remove too."""
    widens: int = 0
    """How many columns the result gains."""
    weight: float = 1
    guess: bool = False
    """The changes that are no guesses together turn the prediction into the gold."""
    spans: list[Span] = field(init=False)
    written: str = field(init=False)
    serial: int = field(default_factory=count().__next__)
    """Orders what is added at one place as it was found, which is as the gold has it."""

    def __post_init__(self) -> None:
        firm = [step for step in self.steps if not (isinstance(step, Put) and step.optional)]
        self.spans = [step.span for step in firm]
        self.written = " ".join(step.text for step in firm if not isinstance(step, Drop))

    @property
    def span(self) -> Span:
        return self.mark or covering(*self.spans)

    @cached_property
    def size(self) -> int:
        """In characters, removed and written."""
        return len(self.written) + sum(end - start for start, end in self.spans)

    def conflicts(self, other: "Change") -> bool:
        if self.gives & other.gives:
            return True
        return any(collide(ours, theirs) for ours in self.spans for theirs in other.spans)

    def is_supported(self, changes: Sequence["Change"]) -> bool:
        """Whether every name would have something to stand for."""
        return all(any(need in each.gives for each in changes) for need in self.needs) and all(
            any(within(orphan, span) for each in changes for span in each.spans)
            for orphan in self.orphans
        )


def puts_for(script: Script, changes: Iterable[Change]) -> list[Put]:
    ordered = sorted(changes, key=lambda change: change.serial)
    return puts_of(script, (step for change in ordered for step in change.steps))
