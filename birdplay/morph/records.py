"""What a mutation was asked for, and what it made. It is stored, so fields are only added."""

from collections import Counter
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from birdplay.errors import InputError
from birdplay.llm.usage import Usage
from birdplay.settings import DEFAULT_EXPANSIONS, DEFAULT_ISOMORPHIC, MAX_EXPANSIONS
from birdplay.tasks.lineage import RULES, TEMPLATE, Variant
from birdplay.tasks.textfiles import explain

MUTATION_FILE = "morph.json"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Fate(StrEnum):
    KEPT = "kept"
    REPEATED_SHAPE = "repeated_shape"
    REDUNDANT = "redundant"
    DUPLICATE = "duplicate"
    CAPTURED = "captured"
    ERROR = "error"
    EMPTY = "empty"
    TOO_LARGE = "too_large"
    UNCHANGED = "unchanged"
    UNSETTLED = "unsettled"
    NOT_REACHED = "not_reached"
    NOT_A_SEED = "not_a_seed"
    UNCHECKABLE = "uncheckable"
    BROKEN = "broken"
    CHANGED = "changed"

    @property
    def label(self) -> str:
        return {
            Fate.KEPT: "Kept",
            Fate.REPEATED_SHAPE: "Repeats a shape",
            Fate.REDUNDANT: "Redundant join",
            Fate.DUPLICATE: "Made of another seed too",
            Fate.CAPTURED: "Would change a name’s meaning",
            Fate.ERROR: "Fails or is too slow",
            Fate.EMPTY: "Returns nothing",
            Fate.TOO_LARGE: "Returns too much",
            Fate.UNCHANGED: "The new table is not needed",
            Fate.UNSETTLED: "Right SQL could fail",
            Fate.NOT_REACHED: "Not reached",
            Fate.NOT_A_SEED: "Cannot be expanded",
            Fate.UNCHECKABLE: "Cannot be checked",
            Fate.BROKEN: "Broken in the source",
            Fate.CHANGED: "Would not stay the same",
        }[self]


BUCKETS = {Fate.KEPT: Variant.KEPT, Fate.REPEATED_SHAPE: Variant.DISCARDED}
"""The fates of the expansions that become tasks, each with the dataset that it goes to."""


class Filter(StrEnum):
    """What an expansion must be, to become a task."""

    SOUND = "sound"
    """Its gold answers its question, and its seed's SQL does not."""
    SQLMORPH = "sqlmorph"
    """The paper's: it runs, and returns something."""


class Mend(StrEnum):
    GROUPED = "grouped"
    CONDITION = "condition"


class DiscardedError(Exception):
    """A task or a candidate is left out of the mutation, with this fate and reason."""

    def __init__(self, fate: Fate, reason: str) -> None:
        super().__init__(reason)
        self.fate = fate


class Naturalness(StrEnum):
    REGULAR = "N1"
    LOW = "N2"
    LEAST = "N3"

    @property
    def label(self) -> str:
        return f"{self} · {({'N1': 'full words', 'N2': 'abbreviated', 'N3': 'opaque'})[self]}"


class Rename(_Record):
    database: str
    table: str
    """As it is typed in SQL."""
    column: str = ""
    """Blank for the table's own name."""
    old: str
    new: str
    naturalness: Naturalness
    by: str = RULES

    @property
    def place(self) -> str:
        return ".".join(filter(None, (self.database, self.table, self.column)))

    @property
    def changes(self) -> bool:
        return self.new != self.old


class JoinGraph(_Record):
    nodes: tuple[tuple[str, str], ...] = ()
    """Each alias, with its table."""
    edges: tuple[tuple[int, int, str], ...] = ()
    """Two nodes by their places, and the equalities between them."""


class Wording(_Record):
    """A task, as far as the page compares it."""

    question: str
    sql: str
    graph: JoinGraph = JoinGraph()


class Candidate(_Record):
    source: str
    """The key of the task that it comes from."""
    fate: Fate
    reason: str = ""
    task: str = ""
    """Its id, if it is in a dataset."""
    after: Wording | None = None
    table: str = ""
    """The one that was joined."""
    written_by: str = ""
    mends: tuple[Mend, ...] = ()

    @property
    def database(self) -> str:
        return self.source.partition("/")[0]

    @property
    def key(self) -> str:
        return f"{self.database}/{self.task}"


class JoinSettings(_Record):
    num_tables: int | None = Field(default=None, ge=2)
    max_queries: int = Field(default=DEFAULT_EXPANSIONS, ge=1, le=MAX_EXPANSIONS)
    max_isomorphic: int = Field(default=DEFAULT_ISOMORPHIC, ge=0)
    sort_asc: bool = True
    filter: Filter = Filter.SOUND
    graph_first: bool = False


class Mutation(_Record):
    version: Literal[1] = 1
    kind: Literal["joins", "names"]
    name: str
    source: str
    source_digest: str
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    settings: dict[str, Any] = {}
    model: str = ""
    usage: Usage = Usage()
    variants: dict[Variant, str] = {}
    """The names of the datasets that were made."""
    before: dict[str, Wording] = {}
    """The source's tasks, by key."""
    candidates: tuple[Candidate, ...] = ()
    renames: tuple[Rename, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def datasets(self) -> list[str]:
        return list(self.variants.values())

    @property
    def fates(self) -> dict[Fate, int]:
        counts = Counter(each.fate for each in self.candidates)
        return {fate: counts[fate] for fate in Fate if counts[fate]}

    @property
    def kept(self) -> int:
        return self.fates.get(Fate.KEPT, 0)

    @property
    def discarded(self) -> int:
        """Of joins, only those that run and repeat a shape, as SQLMorph counts them."""
        if self.kind == "joins":
            return self.fates.get(Fate.REPEATED_SHAPE, 0)
        return len(self.candidates) - self.kept

    @property
    def mended(self) -> int:
        return sum(bool(each.mends) for each in self.candidates)

    @property
    def mends(self) -> dict[Mend, int]:
        return {mend: sum(mend in each.mends for each in self.candidates) for mend in Mend}

    @property
    def unsound(self) -> int:
        """The expansions that run, but make no sound task and could not be mended."""
        return sum(each.fate in (Fate.UNCHANGED, Fate.UNSETTLED) for each in self.candidates)

    @property
    def is_graph_first(self) -> bool:
        return bool(self.settings.get("graph_first"))

    @property
    def is_unchecked(self) -> bool:
        """Mutations that name no filter were made with SQLMorph's."""
        return self.kind == "joins" and self.settings.get("filter") != Filter.SOUND

    @property
    def soundness(self) -> str:
        """What was mended and what was dropped, in a sentence. Blank for a renaming."""
        if self.is_graph_first:
            return "Graph first: each query is new, and has only its join graph from its seed."
        if self.is_unchecked:
            return (
                "Made with SQLMorph’s own filter: a gold may count a row once for each match, "
                "and a seed’s SQL may still pass."
            )
        grouped, conditioned = self.mends[Mend.GROUPED], self.mends[Mend.CONDITION]
        both = grouped + conditioned - self.mended
        return (
            f"Mended {self.mended:,} of the {self.kept + self.discarded:,} new golds: "
            f"{grouped:,} whose join repeated rows, and {conditioned:,} whose join changed nothing"
            f"{f' ({both:,} had both faults)' * bool(both)}. "
            f"Dropped {self.unsound:,} that could not be mended."
        ) * (self.kind == "joins")

    @property
    def rewritten(self) -> list[Candidate]:
        """The tasks whose question is not their source's."""
        own = (each for each in self.candidates if each.task)
        return [e for e in own if e.after and e.after.question != self.before[e.source].question]

    def size(self, variant: Variant) -> int:
        return self.discarded if variant is Variant.DISCARDED else self.kept

    @property
    def authorship(self) -> str:
        """Who wrote the questions, in a sentence."""
        writers = Counter(each.written_by for each in self.candidates if each.written_by)
        known = {TEMPLATE: "a template, with no model", RULES: "seeded rules, with no model"}
        listed = "; ".join(f"{n:,} by {known.get(by, by)}" for by, n in writers.most_common())
        verb = "written" if self.kind == "joins" else "abbreviated"
        took = f" The model took {self.usage}." if self.usage.calls else ""
        same = sum(
            each.after.question == self.before[each.source].question
            for each in self.candidates
            if each.written_by and each.after
        )
        left = f" In {same:,} of them, the request came out unchanged." * bool(same)
        return f"Questions {verb}: {listed}.{left}{took}"

    @property
    def summary(self) -> dict[str, Any]:
        shown = {"source", "task", "fate", "reason", "table", "written_by", "mends"}
        return {
            "datasets": self.datasets,
            "kept": self.kept,
            "discarded": self.discarded,
            "mended": self.mended,
            "mends": self.mends,
            "unsound": self.unsound,
            "variants": self.variants,
            "fates": self.fates,
            "candidates": [each.model_dump(include=shown) for each in self.candidates],
            "renames": {each.place: each.new for each in self.renames if each.changes},
            "warnings": self.warnings,
        }


def join_settings(**given: Any) -> JoinSettings:
    try:
        return JoinSettings(**given)
    except ValidationError as error:
        raise InputError(explain(error)) from None
