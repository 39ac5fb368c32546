"""What a stage hands on. It is stored, so a field or a form may be added but never changed."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from birdplay.solvers.stages.records import Record, Retrieval


class Kind(StrEnum):
    """What a stage is for, whatever its paper calls it. Beside each is the form of its output."""

    KEYWORDS = "keywords"  # Notes
    VALUES = "values"  # Values
    SCHEMA = "schema"  # Columns
    PLAN = "plan"  # Notes
    EXAMPLES = "examples"  # Notes
    GENERATION = "generation"  # Candidates
    REPAIR = "repair"  # Candidates
    GROUPS = "groups"  # Groups
    TESTS = "tests"  # Notes
    MATRIX = "matrix"  # Matrix
    TOURNAMENT = "tournament"  # Tournament
    CHOICE = "choice"  # Choice


class Notes(Record):
    """Keywords, sub-questions, examples or tests."""

    form: Literal["notes"] = "notes"
    items: tuple[str, ...] = ()
    label: str = ""
    """The class into which the stage put the question."""


class Values(Retrieval):
    form: Literal["values"] = "values"
    columns: dict[str, tuple[str, ...]] = Field(default={})
    """Those whose names or descriptions resemble a keyword, by table."""


class Columns(Record):
    form: Literal["columns"] = "columns"
    kept: dict[str, tuple[str, ...]] = Field(default={})
    """By table, each by its `sql_name`. Empty stands for all."""
    advisory: bool = False
    """Later stages still see the whole schema, so nothing is lost here."""
    links: tuple[str, ...] = ()
    """The joins and the literals that were named with the columns."""


class Candidate(Record):
    name: str
    """It is unique in a trace, and stays the same through repairs."""
    sql: str
    source: str = ""
    """Its generator, where a pipeline has several."""
    repairs: int = 0
    """How often a repair has changed its SQL."""


class Candidates(Record):
    """A repair hands on every candidate that it was given, changed or not."""

    form: Literal["candidates"] = "candidates"
    candidates: tuple[Candidate, ...] = ()


class Groups(Record):
    form: Literal["groups"] = "groups"
    groups: tuple[tuple[str, ...], ...] = ()
    """The names of the candidates that give one result, in order of first appearance."""


class Matrix(Record):
    form: Literal["matrix"] = "matrix"
    tests: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    passes: tuple[tuple[bool, ...] | None, ...] = ()
    """For each test, a verdict on each candidate, or None if the reply could not be read."""


class Bout(Record):
    first: str
    second: str
    winner: str | None
    """None if the verdict could not be read."""
    judged: bool = True
    """If not, their results are the same, and the first scored without a call."""


class Tournament(Record):
    form: Literal["tournament"] = "tournament"
    bouts: tuple[Bout, ...] = ()


class Choice(Record):
    form: Literal["choice"] = "choice"
    chosen: str | None = None
    reason: str = ""
    scores: dict[str, int] = Field(default={})
    shown: tuple[str, ...] = ()
    """The candidates that a model chose among, in the order in which it saw them."""


Output = Annotated[
    Notes | Values | Columns | Candidates | Groups | Matrix | Tournament | Choice,
    Field(discriminator="form"),
]
