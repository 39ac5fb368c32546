"""Suggest the ambiguities that show in the gold's tree, each with a reading that tests it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import sqlglot
from sqlglot import Token, TokenType, exp
from sqlglot.errors import SqlglotError

from birdplay.annotation.kinds import KINDS, SUFFIX
from birdplay.annotation.label import RULE, Group, Label
from birdplay.tasks.spans import Span
from birdplay.tasks.task import Reading

_MOST_SUGGESTIONS = 20
# Only names and literals know their place, so a node is sought among the tokens around its own.
_WIDENINGS = sorted(product(range(9), repeat=2), key=sum)


class _Ambiguity(NamedTuple):
    kind: str
    node: exp.Expr
    clarification: str
    meaning: str
    other: exp.Expr | None
    """What takes the node's place in the other reading. None only drops its DISTINCT."""


@lru_cache(maxsize=64)
def by_rule(gold: str, dialect: str) -> tuple[Label, ...]:
    """Nothing, for SQL that sqlglot cannot read."""
    try:
        text = _Text(gold, dialect, sqlglot.tokenize(gold, dialect))
        trees = filter(None, sqlglot.parse(gold, dialect))
        found = islice((each for tree in trees for each in _ambiguities(tree)), _MOST_SUGGESTIONS)
        return tuple({each.id: each for each in map(text.label, found) if each}.values())
    except (SqlglotError, RecursionError):
        return ()


def _ambiguities(tree: exp.Expr) -> Iterator[_Ambiguity]:
    for node in tree.walk():
        match node:
            case exp.Order() if node.parent is tree:
                yield _of_order(node)
            case exp.Limit() if node.parent is tree and node.expression.is_int:
                count = 5 if node.expression.name == "10" else 10
                said, other = f"Just the first {node.expression.name}.", f"The first {count}"
                yield _Ambiguity(
                    "intent", node, said, other, _but(node, expression=exp.convert(count))
                )
            case exp.Round():
                places = node.args.get("decimals")
                said = f"Round to {places.name if places else 'no'} decimal places."
                yield _Ambiguity("decimal", node, said, "Not rounded", exp.paren(node.this))
            case exp.Distinct() if not node.args.get("on"):
                yield _Ambiguity("distinct", node, "Take each only once.", "With repeats", None)
            case exp.Coalesce() if node.expressions and isinstance(
                node.expressions[-1], exp.Literal
            ):
                said = f"Where a value is missing, use {node.expressions[-1].sql()}."
                yield _Ambiguity("null", node, said, "It stays missing", exp.paren(node.this))
            case exp.Nullif() if isinstance(node.parent, exp.Div):
                said = "Where it would divide by zero, give no value."
                yield _Ambiguity("divide_zero", node, said, "No guard", exp.paren(node.this))
            case exp.Is() if _is_not_null(node):
                whole = node if node.args.get("negate") else node.parent or node
                said = "Leave out those where it is missing."
                yield _Ambiguity("null", whole, said, "Missing values stay in", exp.true())
            case exp.Join() if node.side:
                said, inner = "Keep those that have no match.", _but(node, side=None, kind=None)
                yield _Ambiguity("join", node, said, "Only those with a match", inner)
            # Inner joins are everywhere, so one stands for them all.
            case exp.Join() if node is tree.find(exp.Join) and _has_condition(node):
                said, outer = "Only those that have a match.", _but(node, side="LEFT", kind=None)
                yield _Ambiguity("join", node, said, "Those with no match too", outer)


def _of_order(node: exp.Order) -> _Ambiguity:
    other = node.copy()
    first = other.expressions[0]
    descending = bool(first.args.get("desc"))
    first.set("desc", not descending or None)
    first.set("nulls_first", not first.args.get("nulls_first"))  # As the other direction has them.
    meant, unmeant = ("highest", "lowest") if descending else ("lowest", "highest")
    return _Ambiguity("sort", node, f"Put the {meant} first.", f"The {unmeant} first", other)


def _is_not_null(node: exp.Is) -> bool:
    negated = node.args.get("negate") or isinstance(node.parent, exp.Not)
    return bool(negated and isinstance(node.expression, exp.Null) and node.find_ancestor(exp.Where))


def _has_condition(node: exp.Join) -> bool:
    condition = node.args.get("on")
    return bool(node.args.get("using") or (condition and not isinstance(condition, exp.Boolean)))


def _but(node: exp.Expr, **args: object) -> exp.Expr:
    other = node.copy()
    for name, value in args.items():
        other.set(name, value)
    return other


@dataclass(frozen=True)
class _Text:
    sql: str
    dialect: str
    tokens: list[Token]

    def label(self, found: _Ambiguity) -> Label | None:
        if not (span := self._span(found.node) if found.other else self._distinct(found.node)):
            return None
        snippet, topic = self.sql[slice(*span)], KINDS[found.kind].topic
        other = found.other.sql(self.dialect) if found.other else snippet[len("DISTINCT") :]
        return Label(
            id=f"{RULE} {found.kind} {' '.join(snippet.split())}",
            group=Group.usual_for(found.kind),
            term=topic or "how many",
            wordless=True,
            sql_snippet=snippet,
            sql_span=span,
            type=found.kind + SUFFIX,
            clarification=found.clarification,
            readings=(Reading(meaning=found.meaning, sql_snippet=other.strip()),),
            origin=RULE,
        )

    def _leaves(self, node: exp.Expr) -> list[int]:
        starts = {each.meta.get("start") for each in node.walk()}
        return [place for place, token in enumerate(self.tokens) if token.start in starts]

    def _span(self, node: exp.Expr) -> Span | None:
        """The fewest tokens that parse to it."""
        into = type(node) if isinstance(node, exp.Order | exp.Limit | exp.Join) else None
        leaves = self._leaves(node)
        for before, after in _WIDENINGS if leaves else ():
            if tokens := self.tokens[max(0, leaves[0] - before) : leaves[-1] + after + 1]:
                span = tokens[0].start, tokens[-1].end + 1
                try:
                    if sqlglot.parse_one(self.sql[slice(*span)], self.dialect, into=into) == node:
                        return span
                except SqlglotError:
                    continue
        return None

    def _distinct(self, node: exp.Expr) -> Span | None:
        """With what follows it, since the bare word may occur again."""
        follows = node.expressions or (node.parent.expressions if node.parent else [])
        leaves = self._leaves(follows[0]) if follows else []
        for token in reversed(self.tokens[: leaves[0]] if leaves else []):
            if token.token_type is TokenType.DISTINCT:
                whole = self._span(follows[0].unalias())
                return token.start, whole[1] if whole else token.end + 1
        return None
