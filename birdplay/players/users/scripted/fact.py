"""One thing that the user knows, with the words by which a question can reach it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Self

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.aspects import Aspect
from birdplay.players.users.scripted.question import Claim
from birdplay.session.events import Route

Rule = Callable[[Claim], bool | None]
"""Whether a claim is so, or None if that is not certain."""

# How much a word says that a question is about a fact, by where the fact has it.
NAMED, SAID, RELATED, MENTIONED, BACKGROUND = 1.0, 0.8, 0.6, 0.5, 0.35
GOLD = "the gold"


class Answer(NamedTuple):
    text: str
    source: str


class Reach(Enum):
    """What a question must have, to be about a fact."""

    ASPECT = auto()
    """The order of the rows is the answer to any question on order."""
    SUBJECT = auto()
    """A term is the answer to a question in its words."""
    BOTH = auto()
    """What to do with a blank email needs a question on blanks, and on emails."""


@dataclass(eq=False)
class Fact:
    subject: str
    answers: list[Answer]
    """The best first. The others are for when that one would recite the gold."""
    aspects: set[Aspect] = field(default_factory=set)
    reach: Reach = Reach.SUBJECT
    names: list[str] = field(default_factory=list)
    keys: dict[str, float] = field(default_factory=dict)
    """Stems, each with its weight."""
    rule: Rule | None = None
    sql: str = ""
    """Its part of the gold, in the form in which parts are compared."""
    snippet: str = ""
    """A term's part, as its label has it."""
    is_negative: bool = False
    """It says only that the gold takes no notice of something."""
    is_general: bool = False
    """It is the answer on its aspect for whatever no other fact speaks of."""
    is_unchanged: bool = False
    """It is of a follow-up, and held in phase 1 as well."""
    route: Route = Route.LOC
    is_secret: bool = False
    """It is a critical ambiguity, of which a question buys only one."""
    part_of: "Fact | None" = None
    """The term or the knowledge entry that puts it in the user's own words."""
    rests_on: list["Fact"] = field(default_factory=list)
    """The knowledge entries that its answer names."""

    @classmethod
    def of(cls, subject: str, text: str, *aspects: Aspect, reach: Reach = Reach.SUBJECT) -> Self:
        return cls(subject, [Answer(text, GOLD)], set(aspects), reach)

    @classmethod
    def on(cls, aspect: Aspect, subject: str, text: str, rule: Rule | None = None) -> Self:
        """One that answers any question on its aspect."""
        return cls(subject, [Answer(text, GOLD)], {aspect}, Reach.ASPECT, rule=rule)

    @property
    def text(self) -> str:
        return self.answers[0].text if self.answers else ""

    @property
    def is_denial(self) -> bool:
        """Whether it says of one column, or one knowledge entry, that it plays no part."""
        return self.is_negative and self.reach is not Reach.ASPECT

    @property
    def lineage(self) -> list["Fact"]:
        """Itself, and then all that it is part of."""
        return [self, *(self.part_of.lineage if self.part_of else ())]

    @property
    def secret(self) -> "Fact | None":
        """The critical ambiguity that saying it gives away."""
        return next((each for each in self.lineage if each.is_secret), None)

    def link(self, weight: float, *texts: str) -> Self:
        return self.link_stems((each, weight) for each in words.terms(" ".join(texts)))

    def link_stems(self, weighted: Iterable[tuple[str, float]]) -> Self:
        for stem, weight in weighted:
            self.keys[stem] = max(weight, self.keys.get(stem, 0.0))
        return self

    def general(self) -> Self:
        self.is_general = True
        return self.negative()

    def negative(self) -> Self:
        self.is_negative = True
        return self
