"""A flat query: its tables, the equalities between them, and its text with one more join."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from birdplay.db.catalog import Table, TableColumn
from birdplay.morph.changes import Changed, Edit
from birdplay.morph.parsing import folded, name_of, parse, span_of, tokens_of
from birdplay.morph.records import DiscardedError, Fate, JoinGraph
from birdplay.tasks.dataset import Dialect

_AFTER_FROM = {
    "where",
    "group",
    "having",
    "window",
    "order",
    "limit",
    "offset",
    "fetch",
    "for",
    ";",
}
_LOGIC = exp.Connector | exp.Paren


class Node(NamedTuple):
    alias: str
    """As it is typed."""
    name: str
    """The alias, folded."""
    table: Table


class End(NamedTuple):
    node: int
    column: TableColumn


Equality = tuple[End, End]


def not_a_seed(reason: str) -> DiscardedError:
    return DiscardedError(Fate.NOT_A_SEED, reason)


class Query:
    """One SELECT over tables of the catalogue. For anything else, a `DiscardedError`."""

    def __init__(self, sql: str, dialect: Dialect, tables: Sequence[Table]) -> None:
        self.sql, self.dialect = sql, dialect
        tree = parse(sql, dialect)
        if tree is None:
            raise not_a_seed("Its gold is not one statement that sqlglot reads.")
        if not isinstance(tree, exp.Select) or tree.args.get("with_") or tree.args.get("into"):
            raise not_a_seed("Its gold is not one plain SELECT, or has a WITH.")
        self._tree = tree
        self._joins: list[exp.Join] = tree.args.get("joins") or []
        sources = [each.this for each in (tree.args.get("from_"), *self._joins) if each]
        self.nodes = [self._node(each, tables) for each in sources]
        if not self.nodes:
            raise not_a_seed("Its gold reads no table.")
        self.equalities = list(self._equalities())

    @property
    def has_subquery(self) -> bool:
        return any(each is not self._tree for each in self._tree.find_all(exp.Query))

    @property
    def aggregates(self) -> bool:
        return self._tree.find(exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max) is not None

    @property
    def optional(self) -> set[int]:
        """The nodes that an outer join may leave without a row."""
        found = set()
        for place, join in enumerate(self._joins, 1):
            found |= {place} if join.side in ("LEFT", "FULL") else set()
            found |= set(range(place)) if join.side in ("RIGHT", "FULL") else set()
        return found

    @property
    def projections(self) -> list[list[End]]:
        """The columns in each item of its select list."""
        return list(map(self._ends_in, self._tree.expressions))

    @property
    def filters(self) -> list[list[End]]:
        """The columns in each predicate of its WHERE, except those that join."""
        where = self._tree.args.get("where")
        parts = where.this.walk(prune=lambda n: not isinstance(n, _LOGIC)) if where else ()
        found = [self._ends_in(each) for each in parts if not isinstance(each, _LOGIC)]
        return [ends for ends in found if not any({*ends} == {*e} for e in self.equalities)]

    def new_alias(self) -> str:
        used = {each.name.lower() for each in self._tree.find_all(exp.Identifier)}
        number = len(self.nodes) + 1
        return next(f"t{n}" for n in range(number, number + len(used) + 1) if f"t{n}" not in used)

    def captured_by(self, table: Table) -> str | None:
        """A word that is no column now, such as an alias in GROUP BY, and would become one."""
        theirs = {folded(column.name, self.dialect) for column in table.columns}
        for column in self._columns():
            known = column.table or self._end(column) or self._is_output(column)
            if not known and self._name(column.this) in theirs:
                return column.name
        return None

    def joined(self, clause: str) -> Changed:
        """The tree is changed, and the text with it, so that it keeps its spelling and layout."""
        tree = self._tree.copy()
        edits = [*self._qualify(tree), *self._expand_stars(tree), *self._append(tree, clause)]
        changed = Changed(self.sql, edits)
        if parse(changed.new, self.dialect) != tree:
            raise DiscardedError(Fate.ERROR, "The join cannot be written into this query’s text.")
        return changed

    def text_with(self, clause: str) -> str:
        """As `joined` gives it, with no parsing for each of a seed's many expansions."""
        return clause.join(self._around_a_join)

    @cached_property
    def _around_a_join(self) -> list[str]:
        clause = f"INNER JOIN {self.new_alias()} ON TRUE"
        return self.joined(clause).new.split(clause, 1)

    def _qualify(self, tree: exp.Select) -> Iterator[Edit]:
        # After a FULL or RIGHT join, a column in USING is neither table's.
        merged = {n for j in self._joins if j.side in ("FULL", "RIGHT") for n in self._shared(j)}
        for column in list(self._columns(tree)):
            if column.table or self._is_output(column) or self._name(column.this) in merged:
                continue
            if (end := self._end(column)) and (span := span_of(column.this)):
                alias = self.nodes[end.node].alias
                column.set("table", exp.parse_identifier(alias, self.dialect.value))
                yield Edit(*span, f"{alias}.{self.sql[slice(*span)]}")

    def _expand_stars(self, tree: exp.Select) -> Iterator[Edit]:
        """A bare * would add the new table's columns to the result."""
        if not (stars := [each for each in tree.expressions if isinstance(each, exp.Star)]):
            return
        if any(map(self._shared, self._joins)):
            raise not_a_seed("Its gold has both * and USING or NATURAL.")
        listed = [f"{node.alias}.*" for node in self.nodes]
        yield from (Edit(*span, ", ".join(listed)) for star in stars if (span := span_of(star)))
        own = exp.select(*listed, dialect=self.dialect.value).expressions
        tree.set(
            "expressions",
            [new for e in tree.expressions for new in (own if isinstance(e, exp.Star) else [e])],
        )

    def _append(self, tree: exp.Select, clause: str) -> Iterator[Edit]:
        words = list(_from_clause(self.sql, self.dialect, _AFTER_FROM))
        joins = tree.args.get("joins") or []
        if self.dialect is Dialect.POSTGRES:
            # A comma would hide the tables before it from the new ON.
            for comma in (token for word, token in words if word == ","):
                spaced = self.sql[comma.end + 1].isspace()
                yield Edit(comma.start, comma.end + 1, " CROSS JOIN" + " " * (not spaced))
            for join in joins:
                if not any(value for name, value in join.args.items() if name != "this"):
                    join.set("kind", "CROSS")
        added = parse(f"SELECT 1 FROM t {clause}", self.dialect)
        tree.set("joins", [*joins, *(added.args["joins"] if added else ())])
        end = words[-1][1].end + 1
        yield Edit(end, end, ("\n" if "\n" in self.sql.strip() else " ") + clause)

    def _node(self, source: exp.Expr, tables: Sequence[Table]) -> Node:
        name, schema = self._name(source.this), self._name(source.args.get("db"))
        found = [
            t for t in tables if folded(t.name, self.dialect) == name and schema in ("", t.schema)
        ]
        alias = source.args.get("alias")
        if not isinstance(source, exp.Table) or not found or (alias and alias.columns):
            raise not_a_seed("Its gold reads a subquery, or something else that is no table.")
        called = alias.this if alias else source.this
        span = span_of(called) or (0, 0)
        table = min(found, key=lambda t: t.schema != "public")
        return Node(self.sql[slice(*span)], self._name(called), table)

    def _equalities(self) -> Iterator[Equality]:
        for place, join in enumerate(self._joins, 1):
            for name in self._shared(join):
                left, right = self._find(name, range(place)), self._find(name, [place])
                if left and right:
                    yield left, right
        where = self._tree.args.get("where")
        conditions = [*(join.args.get("on") for join in self._joins), where and where.this]
        for condition in filter(None, conditions):
            for each in condition.walk(prune=lambda n: not isinstance(n, exp.And | exp.Paren)):
                if isinstance(each, exp.EQ):
                    left, right = self._end(each.left.unnest()), self._end(each.right.unnest())
                    if left and right and left.node != right.node:
                        yield left, right

    def _shared(self, join: exp.Join) -> list[str]:
        """The columns of its USING, or those that make it NATURAL."""
        if join.method != "NATURAL":
            listed = join.args.get("using") or ()
            return [self._name(e.this if isinstance(e, exp.Column) else e) for e in listed]
        place = 1 + next(n for n, each in enumerate(self._joins) if each is join)
        names = (folded(each.name, self.dialect) for each in self.nodes[place].table.columns)
        return [name for name in names if self._find(name, range(place))]

    def _columns(self, tree: exp.Select | None = None) -> Iterator[exp.Column]:
        tree = tree or self._tree
        return (each for each in tree.find_all(exp.Column) if each.parent_select is tree)

    def _ends_in(self, part: exp.Expr) -> list[End]:
        own = (each for each in part.find_all(exp.Column) if each.parent_select is self._tree)
        return [end for each in own if (end := self._end(each))]

    def _end(self, column: exp.Expr) -> End | None:
        if not isinstance(column, exp.Column):
            return None
        table = self._name(column.args.get("table"))
        places = [n for n, node in enumerate(self.nodes) if table in ("", node.name)]
        return self._find(self._name(column.this), places)

    def _find(self, name: str, places: Sequence[int]) -> End | None:
        every = (
            End(place, column) for place in places for column in self.nodes[place].table.columns
        )
        return next((end for end in every if folded(end.column.name, self.dialect) == name), None)

    def _is_output(self, column: exp.Column) -> bool:
        """A bare name in ORDER BY means the select list's, if that has one."""
        order = column.parent.parent if isinstance(column.parent, exp.Ordered) else None
        if not (order and isinstance(order.parent, exp.Select)):
            return False
        outputs = self._tree.expressions
        names = [each.args["alias"] for each in outputs if isinstance(each, exp.Alias)]
        names += [each.this for each in outputs if isinstance(each, exp.Column) and each.table]
        return self._name(column.this) in map(self._name, names)

    def _name(self, node: object) -> str:
        return name_of(node, self.dialect)


def counting(sql: str, dialect: Dialect) -> str:
    """A query for the number of rows that a flat query's FROM and WHERE give."""
    (_, first), *_, (_, last) = _from_clause(sql, dialect, _AFTER_FROM - {"where"})
    return f"SELECT count(*) {sql[first.start : last.end + 1]}"


def _from_clause(sql: str, dialect: Dialect, ends: set[str]) -> Iterator[tuple[str, Token]]:
    """The tokens from FROM up to any of the `ends`, each with its word. In brackets it is blank."""
    depth, inside, previous = 0, False, None
    for token in tokens_of(sql, dialect):
        word = sql[token.start : token.end + 1].lower().split()[0]
        if depth == 0 and inside and word in ends and previous is not TokenType.DOT:
            return
        inside = inside or (depth == 0 and word == "from" and previous is not TokenType.DISTINCT)
        if inside:
            yield word * (depth == 0), token
        depth += (word in ("(", "[")) - (word in (")", "]"))
        previous = token.token_type


def graph_of(nodes: Sequence[Node], equalities: Sequence[Equality]) -> JoinGraph:
    edges: dict[tuple[int, int], list[str]] = defaultdict(list)
    for first, second in (sorted(each, key=lambda end: end.node) for each in equalities):
        edges[first.node, second.node].append(f"{first.column.name} = {second.column.name}")
    return JoinGraph(
        nodes=tuple((node.alias, node.table.sql_name) for node in nodes),
        edges=tuple((*ends, ", ".join(dict.fromkeys(texts))) for ends, texts in edges.items()),
    )
