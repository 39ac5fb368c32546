"""Read SQL as trees, and run small queries that are built from its parts."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from birdplay.db import lexer
from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.morph.parsing import span_of
from birdplay.settings import MAX_PROBE_SECONDS
from birdplay.tasks.spans import Span

_Node = TypeVar("_Node", bound=exp.Expr)
BLOCKS = (exp.Select, exp.Update, exp.Delete)
"""Each has tables of its own, and a WHERE over them."""


@dataclass
class Prober:
    """Runs the queries of one explanation. Together they get a limited time, and then fail."""

    snapshot: Snapshot
    limits: Limits
    _left: float = MAX_PROBE_SECONDS
    _results: dict[tuple[str, ...], Result] = field(default_factory=dict)

    def know(self, text: str, result: Result) -> None:
        self._results[(text,)] = result

    def run(self, *texts: str) -> Result:
        if texts not in self._results:
            if self._left <= 0:
                return Result(error="No time is left.", timed_out=True)
            started = time.monotonic()
            # No one query may use up the time of all the others.
            seconds = min(self.limits.seconds, MAX_PROBE_SECONDS / 3)
            self._results[texts] = self.snapshot.run(texts, replace(self.limits, seconds=seconds))
            self._left -= time.monotonic() - started
        return self._results[texts]


@dataclass(frozen=True)
class Script:
    text: str
    prober: Prober

    @cached_property
    def dialect(self) -> str:
        return self.prober.snapshot.dialect.value

    @cached_property
    def statements(self) -> list[lexer.Statement]:
        return lexer.split(self.text, self.dialect)

    @cached_property
    def trees(self) -> list[exp.Expr]:
        """Of those statements that sqlglot can read."""
        trees = []
        for statement in self.statements:
            with contextlib.suppress(SqlglotError, RecursionError):
                tree = sqlglot.parse_one(statement.text.rstrip(";"), read=self.dialect)
                tree.meta["statement"] = statement
                trees.append(tree)
        return trees

    @property
    def result(self) -> Result:
        return self.prober.run(self.text)

    def find(self, *kinds: type[_Node]) -> Iterator[_Node]:
        return (node for tree in self.trees for node in tree.find_all(*kinds, bfs=False))

    def sql(self, node: exp.Expr) -> str:
        return node.sql(self.dialect, comments=False)

    def unqualified(self, node: exp.Expr) -> str:
        """Without aliases before its columns, which mean nothing outside its own query."""
        bare = node.copy()
        for column in bare.find_all(exp.Column):
            column.set("table", None)
        return self.sql(bare)

    def span(self, node: exp.Expr) -> Span:
        """From its first name or value to its last, and on to the brackets that it leaves open."""
        offset = statement_of(node).start
        spans = list(filter(None, map(span_of, node.walk()))) or [(0, 0)]
        start, end = offset + min(spans)[0], offset + max(end for _, end in spans)
        for _ in range(self.text.count("(", start, end) - self.text.count(")", start, end)):
            end = self.text.find(")", end) + 1 or end
        return start, end

    def ask(self, query: str, at: exp.Expr, **more: str) -> Result:
        """Run it where the node stands: after the statements before it, and under its WITH.

        `more` are further WITH queries, by what they are called.
        """
        withs = [w for each in _outwards(at) if (w := each.args.get("with_"))][::-1]
        ctes = {cte.alias: self.sql(cte) for each in withs for cte in each.expressions}
        entries = [*ctes.values(), *(f"{name} AS ({body})" for name, body in more.items())]
        recursive = "RECURSIVE " * any(each.args.get("recursive") for each in withs)
        earlier = self.statements[: self.statements.index(statement_of(at))]
        whole = f"WITH {recursive}{', '.join(entries)} {query}" if entries else query
        return self.prober.run(*(each.text for each in earlier if not each.may_be_read), whole)

    def count(self, query: str, at: exp.Expr) -> int | None:
        """How many rows it has. None if it does not run, as a correlated subquery does not."""
        rows = self.ask(f"SELECT count(*) FROM ({query}) AS counted", at).rows
        return int(rows[0][0] or 0) if rows else None

    def rows_of(self, block: exp.Expr, *, filtered: bool = True) -> str:
        """The FROM clause that gives the block's rows before any grouping, and its WHERE."""
        where = block.args.get("where") if filtered else None
        if isinstance(block, exp.Select):
            parts = [block.args.get("from_"), *(block.args.get("joins") or ()), where]
            return " ".join(map(self.sql, filter(None, parts)))
        tables = ", ".join(map(self.sql, _first_sources(block)))
        return f"FROM {tables} {self.sql(where) if where else ''}"

    def alone(self, source: exp.Expr) -> str:
        """A table or a subquery as it stands in FROM, without what is joined to it."""
        bare = source.copy()
        bare.set("joins", None)
        return self.sql(bare)

    def name(self, source: exp.Expr) -> str:
        """What qualifies the source's columns. It is blank for a subquery with no alias."""
        alias = source.args.get("alias")
        name = alias.this if alias else source.this
        return self.sql(name) if isinstance(name, exp.Identifier) else ""

    def columns(self, source: exp.Expr) -> list[str]:
        return self.ask(f"SELECT * FROM {self.alone(source)} LIMIT 0", source).names

    def owner(self, column: exp.Column) -> exp.Expr | None:
        """The table or subquery that the column is from, in its own block or one around it."""
        table, name = column.table.lower(), column.name.lower()
        for source in (
            s for e in _outwards(column) if isinstance(e, BLOCKS) for s in sources_of(e)
        ):
            if table == source.alias_or_name.lower() and table:
                return source
            if not table and name in map(str.lower, self.columns(source)):
                return source
        return None


def statement_of(node: exp.Expr) -> lexer.Statement:
    statement: lexer.Statement = node.root().meta["statement"]
    return statement


def sources_of(block: exp.Expr) -> list[exp.Expr]:
    first = _first_sources(block)
    joins = [join for each in (block, *first) for join in each.args.get("joins") or ()]
    return [*first, *(join.this for join in joins)]


def own(node: exp.Expr, *kinds: type[_Node]) -> list[_Node]:
    """Its parts of these kinds, apart from those in its subqueries."""
    parts = node.dfs(prune=lambda each: each is not node and isinstance(each, exp.Query))
    return [each for each in parts if isinstance(each, kinds)]


def _first_sources(block: exp.Expr) -> list[exp.Expr]:
    target = [] if isinstance(block, exp.Select) else [block.this]
    from_ = block.args.get("from_")
    return [*target, *([from_.this] if from_ else []), *(block.args.get("using") or ())]


def _outwards(node: exp.Expr | None) -> Iterator[exp.Expr]:
    while node:
        yield node
        node = node.parent
