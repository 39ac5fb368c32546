"""The shape of a query in Spider's small grammar."""

from dataclasses import dataclass
from typing import NamedTuple

from birdplay.tasks.spider_schema import ColumnName

STAR = ("", "*")


class Term(NamedTuple):
    column: ColumnName
    aggregate: str = ""
    distinct: bool = False


class Expression(NamedTuple):
    """A term, or two with an arithmetic operator between them."""

    terms: tuple[Term, ...]
    operator: str = ""


class Selected(NamedTuple):
    expression: Expression
    aggregate: str = ""


class Condition(NamedTuple):
    left: Expression
    negated: bool
    operator: str
    operands: tuple["Query | Term | str | float | None", ...]
    """Two for BETWEEN, and otherwise one."""


class Conditions(NamedTuple):
    """A flat list, since the grammar has no brackets around conditions."""

    each: tuple[Condition, ...] = ()
    connectives: tuple[str, ...] = ()


class Order(NamedTuple):
    keys: tuple[Expression, ...]
    direction: str
    """The last that is named counts for all of the keys."""


@dataclass(frozen=True)
class Query:
    distinct: bool
    selected: tuple[Selected, ...]
    sources: tuple["Query | str", ...]
    on: Conditions
    where: Conditions
    group: tuple[Term, ...]
    having: Conditions
    order: Order | None
    limited: bool
    set_operator: str
    rest: "Query | None"
    """All that follows the set operator."""

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.on.each + self.where.each + self.having.each

    @property
    def connectives(self) -> tuple[str, ...]:
        return self.on.connectives + self.where.connectives + self.having.connectives
