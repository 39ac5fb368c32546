"""Find what each name in a query stands for, so that aliases and qualification do not count."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from sqlglot import exp

from birdplay.db.catalog import Table
from birdplay.debugging.repair import blocks
from birdplay.debugging.repair.nodes import Block, Node, Source
from birdplay.debugging.repair.script import Script
from birdplay.morph.parsing import folded, name_of
from birdplay.tasks.dataset import Dialect

_SEES_OUTPUTS = ("ORDER BY", "GROUP BY", "DISTINCT")


class Query(NamedTuple):
    script: Script
    root: Node
    blocks: list[Block]


class Offer(NamedTuple):
    """What a source's column is: a definition in a query, or else a column of a table."""

    target: Node | None
    origin: Source | None


def read(script: Script, dialect: Dialect, tables: Mapping[str, Table]) -> Query:
    """Raises `UnreadableError`."""
    root = blocks.read(script, dialect)
    resolver = _Resolver(dialect, tables)
    resolver.visit(root, None, "", {}, "")
    return Query(script, root, resolver.blocks)


def outputs(source: Source) -> dict[str, Node]:
    if not (inner := source.inner):
        return {}
    return dict(zip(source.renames, inner.items, strict=False)) if source.renames else inner.outputs


def offer(source: Source, name: str) -> Offer | None:
    if not (inner := source.inner):
        return Offer(None, source) if name in source.known or name in source.renames else None
    if found := outputs(source).get(name):
        return Offer(found, None)
    if not any(item.tree.is_star and not item.query for item in inner.items):
        return None
    return next(filter(None, (offer(each, name) for each in inner.sources)), None)


class _Resolver:
    def __init__(self, dialect: Dialect, tables: Mapping[str, Table]) -> None:
        self._dialect, self._tables = dialect, tables
        self.blocks: list[Block] = []

    def visit(
        self, node: Node, block: Block | None, clause: str, named: dict[str, Node], scope: str
    ) -> None:
        node.block, node.clause = block, node.clause or clause
        own = node.query
        if node.is_column:
            self._column(node)
        elif node.label == ("table",):
            node.name = name_of(node.tree.this, self._dialect)
            node.target = None if node.tree.args.get("db") else named.get(node.name)
            itself = not node.target and node.name not in self._tables and _defining(node)
            node.label = ("table", "" if itself else node.name)
        elif own:
            own.scope = scope or "subquery" * bool(block)
            self.blocks.append(own)
        inner, scope = own or block, "" if own else scope
        stages = {"WITH": 0, "FROM": 1, "SELECT": 2} if own else {"WITH": 0}
        children = sorted(node.children, key=lambda child: stages.get(child.clause, 3))
        for child in children:
            if child.clause == "WITH" and (cte := child.tree.find_ancestor(exp.CTE)):
                self.visit(child, inner, "WITH", named, cte.alias)
                named = named | {name_of(cte.args["alias"].this, self._dialect): child}
                continue
            self.visit(child, inner, node.clause, named, scope)
            if own and child.clause == "FROM":
                self._source(next(each for each in own.sources if each.node is child))
        if own:
            self._positions(own)

    def _source(self, source: Source) -> None:
        node, block = source.node, source.block
        cte = node.target.tree.find_ancestor(exp.CTE) if node.target else None
        if node.label == ("table", ""):  # A recursive query is the same whatever its name.
            cte, node.name, source.label = _defining(node), "", ""
        if cte and not source.renames:
            source.renames = tuple(name_of(c, self._dialect) for c in cte.args["alias"].columns)
        if source.is_table and (table := self._tables.get(node.name)):
            source.table = table
            source.known = frozenset(folded(each.name, self._dialect) for each in table.columns)
        earlier = block.sources[: block.sources.index(source)]
        if repeats := Counter(each.node.name for each in earlier)[node.name]:
            source.label += f"#{repeats}"
        join = node.tree.find_ancestor(exp.Join, exp.Select)
        if not earlier or not isinstance(join, exp.Join):
            return
        shared = [name_of(each.find(exp.Identifier), self._dialect) for each in _using(join)]
        for name in sorted(source.known) if join.method == "NATURAL" else shared:
            if other := next((each for each in earlier if offer(each, name)), None):
                block.conditions.append(_equality(other, source, name))

    def _column(self, node: Node) -> None:
        block, tree = node.block, node.tree
        node.name = name_of(tree.this, self._dialect) or "*"
        if not block:
            return None
        qualifier = name_of(tree.args.get("table"), self._dialect)
        output = None if qualifier or node.clause == "SELECT" else block.outputs.get(node.name)
        if (
            output
            and node.clause == "ORDER BY"
            and (output.alias or _is_ambiguous(node.name, block))
        ):
            return self._refer(node, output)
        for source in block.visible():
            if qualifier and source.name != qualifier:
                continue
            if (found := offer(source, node.name)) or qualifier:
                if qualifier or not _is_ambiguous(node.name, source.block):
                    node.source, (node.target, node.origin) = source, found or (None, source)
                return None
        if output and output.alias:
            return self._refer(node, output)
        unknown = [each for each in block.sources if not each.table and not each.inner]
        if unknown:
            node.source = node.origin = unknown[0]
        elif self._dialect is Dialect.SQLITE and tree.this.args.get("quoted"):
            node.label = ("literal", "text", tree.name)  # SQLite's reading of an unknown name.
        return None

    def _positions(self, block: Block) -> None:
        for child in block.node.children:
            node = child.children[0] if isinstance(child.tree, exp.Ordered) else child
            if child.clause in _SEES_OUTPUTS and node.is_literal and node.label[2].isdecimal():
                position, items = int(node.label[2]), block.items
                if 0 < position <= len(items) and not any(each.tree.is_star for each in items):
                    self._refer(node, items[position - 1])

    @staticmethod
    def _refer(node: Node, item: Node) -> None:
        node.target = item
        if item.place:
            item.place.references.append(node)


def _is_ambiguous(name: str, block: Block) -> bool:
    shared = sum(each.implied and each.children[0].name == name for each in block.conditions)
    return sum(bool(offer(source, name)) for source in block.sources) > 1 + shared


def _defining(table: Node) -> exp.CTE | None:
    cte = table.tree.find_ancestor(exp.CTE)
    return cte if cte and cte.alias.lower() == table.tree.name.lower() else None


def _using(join: exp.Join) -> list[exp.Expr]:
    return join.args.get("using") or []


def _equality(left: Source, right: Source, name: str) -> Node:
    span, block = (right.span[1], right.whole[1]), right.block
    node = Node(exp.EQ(), span, span, ("=",), clause="ON", block=block, implied=True)
    for source in (left, right):
        column = Node(exp.column(name), span, span, ("column",), parent=node, clause="ON")
        column.block, column.name, column.source = block, name, source
        column.target, column.origin = offer(source, name) or (None, source)
        node.children.append(column)
    return node
