"""Gather what the two queries name: columns, constants, joins, and where they disagree."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from birdplay.debugging.lucky.fields import Field, origins, outputs, stored
from birdplay.debugging.lucky.query import Query, conjuncts, own
from birdplay.debugging.lucky.schema import Link, Relation
from birdplay.debugging.lucky.trials import Trials

BOUNDS = (exp.GT, exp.GTE, exp.LT, exp.LTE)
EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ)
_PATTERNS = (exp.Like, exp.ILike, exp.Glob, exp.RegexpLike, exp.RegexpILike, exp.SimilarTo)
_STRUCTURE = (exp.Table, exp.Join, exp.Distinct, exp.Limit, exp.Offset, exp.SetOperation)
_COUNTING = (exp.Limit, exp.Fetch, exp.Offset, exp.Group, exp.Window)
_MOST_LISTED = 12


@dataclass(frozen=True)
class Comparison:
    query: Query
    node: exp.Expr
    left: exp.Expr
    right: exp.Expr
    disputed: bool
    """Whether only one of the two queries makes it."""


@dataclass(frozen=True)
class Constant:
    text: str
    side: int = 0
    """1 if what passes the comparison lies above it, and -1 if below."""
    is_pattern: bool = False
    disputed: bool = False


class Clues:
    def __init__(self, trials: Trials, answer: Query, gold: Query) -> None:
        self.queries = (gold, answer)
        self._trials = trials
        ours, theirs = (Counter(outline(q, n) for n in _parts(q)) for q in self.queries)
        self._disputed = set((ours - theirs) + (theirs - ours))
        self.disputed = {
            field
            for query in self.queries
            for part in _parts(query)
            if self.is_disputed(query, part)
            for field in origins(query, part)
        }
        named = (f for q in self.queries for part in _parts(q) for f in origins(q, part))
        self.fields = list(dict.fromkeys(named))
        self.comparisons = [each for query in self.queries for each in self._comparisons(query)]
        self.comparisons.sort(key=lambda each: not each.disputed)
        self.relations: list[Relation] = list(
            dict.fromkeys(r for q in self.queries for s in q.selects for r in q.tables(s).values())
        )
        self.constants: dict[Field, list[Constant]] = {}
        self.peers: dict[Field, list[Field]] = {}
        """The fields that each is compared with."""
        for comparison in self.comparisons:
            self._note(comparison)
        self.links = list(dict.fromkeys(self._links()))

    @property
    def look_alike(self) -> bool:
        """Whether they seem to differ only in aliases and in the order of joins and conjuncts."""
        ours, theirs = (
            Counter(
                outline(query, node) if isinstance(node, exp.Limit | exp.Offset) else _kind(node)
                for node in query.tree.find_all(*_STRUCTURE)
            )
            for query in self.queries
        )
        return not self._disputed and ours == theirs

    @property
    def count_rows(self) -> bool:
        """Whether it can take many rows to make a difference."""
        return any(query.tree.find(*_COUNTING) for query in self.queries)

    def is_disputed(self, query: Query, node: exp.Expr) -> bool:
        return outline(query, node) in self._disputed

    def constants_in(self, comparison: Comparison, side: exp.Expr) -> list[Constant]:
        """Those that the other side is compared with. A subquery is asked for its own."""
        node, query = comparison.node, comparison.query
        rising = isinstance(node, exp.GT) - isinstance(node, exp.LT)
        if any(isinstance(each, exp.Column) for each in own(side)) and not _is_subquery(side):
            return []
        if isinstance(side, exp.Literal):
            texts = [side.name]
        else:
            asked = query.alone(exp.select(side.copy()), node)
            texts = [text for (text, *_) in self._trials.ask(asked) if text is not None]
        direction = rising if side is comparison.right else -rising
        is_pattern = isinstance(node, _PATTERNS)
        return [Constant(text, direction, is_pattern, comparison.disputed) for text in texts]

    def _comparisons(self, query: Query) -> Iterator[Comparison]:
        for node in query.tree.walk():
            for left, right in sides(node):
                yield Comparison(query, node, left, right, self.is_disputed(query, node))

    def _note(self, comparison: Comparison) -> None:
        query, left, right = comparison.query, comparison.left, comparison.right
        for side, other in ((left, right), (right, left)):
            counted = side.find(exp.Count) and not side.find(exp.Div)
            for field in () if counted else origins(query, side):
                self.constants.setdefault(field, []).extend(self.constants_in(comparison, other))
                self.peers.setdefault(field, []).extend(origins(query, other))

    def _links(self) -> Iterator[Link]:
        for relation in self.relations:
            yield from (link for link in relation.parents if link.parent in self.relations)
        for field, peers in self.peers.items():
            for peer in peers:
                is_key = (peer.position,) in peer.relation.keys and peer.relation != field.relation
                declared = any(each.relation.link_from(each.position) for each in (field, peer))
                if is_key and not declared:
                    yield Link(field.relation, (field.position,), peer.relation, (peer.position,))


def sides(node: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """The pairs of things that a node compares."""
    if isinstance(node, (*BOUNDS, *EQUALITIES, *_PATTERNS, exp.Nullif)):
        yield node.this, node.expression
    elif isinstance(node, exp.Between):
        yield from ((node.this, node.args[end]) for end in ("low", "high"))
    elif isinstance(node, exp.In):
        listed = [*node.expressions[:_MOST_LISTED], node.args.get("query")]
        yield from ((node.this, each) for each in listed if each)
    elif isinstance(node, exp.Case) and node.this:
        yield from ((node.this, each.this) for each in node.args["ifs"])
    elif isinstance(node, exp.StrPosition):
        yield node.this, node.args["substr"]


def outline(query: Query, node: exp.Expr) -> str:
    """Text that is the same for the same part of two queries, whatever their aliases."""
    node = node.unalias().unnest()
    if isinstance(node, exp.Column):
        field = stored(query, node)
        return f"{field.relation.table.name}.{node.name}" if field else ""
    parts = [outline(query, each) for each in node.iter_expressions()]
    plain = [f"{k}={v}" for k, v in node.args.items() if v and isinstance(v, str | bool)]
    if isinstance(node, (*EQUALITIES, exp.Connector)):
        parts.sort()
    join = node.parent if node.arg_key == "on" else None
    return f"{join.text('side') if join else ''}{node.key}({', '.join(plain + parts)})"


def _kind(node: exp.Expr) -> tuple[object, ...]:
    name = node.name if isinstance(node, exp.Table) else node.text("side")
    return node.key, name, node.args.get("distinct")


def _is_subquery(node: exp.Expr) -> bool:
    return isinstance(node.unnest(), exp.Query)


def _parts(query: Query) -> Iterator[exp.Expr]:
    for select in query.selects:
        yield from (each for n in range(len(select.selects)) for each in outputs(select, n))
        for name in ("where", "having"):
            yield from conjuncts(select.args.get(name))
        for join in select.args.get("joins") or ():
            yield from conjuncts(join.args.get("on"))
        for name in ("group", "order"):
            yield from select.args[name].expressions if select.args.get(name) else ()
    yield from (node for node in query.tree.walk() if any(True for _ in sides(node)))
