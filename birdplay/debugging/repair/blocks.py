"""Read each SELECT, UPDATE and DELETE as its sources and the listings of its clauses."""

from collections.abc import Iterator

from sqlglot import exp

from birdplay.debugging.repair.nodes import Block, Listing, Node, Source
from birdplay.debugging.repair.parsing import (
    ExpressionReader,
    UnreadableError,
    extent,
    noted,
    statements,
)
from birdplay.debugging.repair.script import Script, covering
from birdplay.morph.parsing import name_of
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.spans import Span

ON_RANK, JOIN_RANK = 100, 101
_CLAUSES = {
    "WHERE": "where",
    "GROUP BY": "group",
    "HAVING": "having",
    "WINDOW": "windows",
    "ORDER BY": "order",
    "LIMIT": "limit",
    "OFFSET": "offset",
    "RETURNING": "returning",
}
_OF_A_WRITE = ("WHERE", "RETURNING")


def read(script: Script, dialect: Dialect) -> Node:
    """Its children are the statements. Raises `UnreadableError`."""
    reader = _BlockReader(script, dialect)
    found = [reader.expressions.node(tree) for tree in statements(script.sql, dialect)]
    span = covering(*(node.outer for node in found))
    return Node(exp.Semicolon(), span, span, (";",), found)


class _BlockReader:
    def __init__(self, script: Script, dialect: Dialect) -> None:
        self._script, self._dialect = script, dialect
        self.expressions = ExpressionReader(script, self._block)

    def _block(self, tree: exp.Expr) -> Node:
        node = Node(tree, (0, 0), (0, 0), (tree.key.upper(),))
        block = node.query = Block(node)
        if with_ := tree.args.get("with_"):
            self._adopt(block, "WITH", self.expressions.nodes(with_))
        start = self._select(block) if isinstance(tree, exp.Select) else self._write(block)
        for table, join in _tables(tree):
            self._source(block, table, join)
        if from_ := tree.args.get("from_"):
            block.space = self._script.space_before(extent(from_)[0])
        elif where := tree.args.get("where"):
            block.space = self._script.space_before(extent(where)[0])
        ends = [child.outer[1] for child in node.children] + [s.whole[1] for s in block.sources]
        end = max(ends)
        for rank, clause in enumerate(_CLAUSES, JOIN_RANK + 1):
            if isinstance(tree, exp.Select) or clause in _OF_A_WRITE:
                end = max(end, self._clause(block, clause, end, rank).whole[1])
        node.children.sort(key=lambda child: child.outer)
        span = (extent(with_)[0] if with_ else start, end)
        node.span = node.outer = span if isinstance(tree, exp.Select) else noted(tree) or span
        return node

    def _select(self, block: Block) -> int:
        tree = block.node.tree
        items = [self._item(each) for each in tree.expressions]
        self._adopt(block, "SELECT", items)
        if items:
            whole = covering(items[0].outer, items[-1].outer)
        elif from_ := tree.args.get("from_"):  # As in PostgreSQL's `EXISTS (SELECT FROM …)`.
            whole = (self._script.before(extent(from_)[0]).end,) * 2
        else:
            raise UnreadableError
        block.lists["SELECT"] = Listing("SELECT", items, ",", whole, opener=" ")
        word = last = self._script.before(whole[0])
        while word.text not in ("SELECT", ""):
            word = self._script.before(word.start)
        block.distinct = word.end, last.end
        if distinct := tree.args.get("distinct"):
            block.node.label += ("DISTINCT",)
            self._adopt(block, "DISTINCT", self.expressions.nodes(distinct))
        for item in items:
            name = item.alias or (item.tree.this if item.is_column else None)
            block.outputs.setdefault(name_of(name, self._dialect), item)
        return word.start

    def _item(self, tree: exp.Expr) -> Node:
        if not isinstance(tree, exp.Alias):
            return self.expressions.node(tree)
        node = self.expressions.node(tree.this)
        node.alias, node.outer = tree.args["alias"], covering(node.outer, extent(tree))
        return node

    def _write(self, block: Block) -> int:
        tree = block.node.tree
        if items := [self.expressions.node(each) for each in tree.expressions]:
            self._adopt(block, "SET", items)
            block.lists["SET"] = Listing("SET", items, ",", covering(*(i.outer for i in items)))
        word = self._script.before(extent(tree.this)[0])
        return (self._script.before(word.start) if word.text == "FROM" else word).start

    def _source(self, block: Block, tree: exp.Expr, join: exp.Join | None) -> None:
        lateral = isinstance(tree, exp.Lateral) and isinstance(tree.this, exp.Subquery)
        node = self.expressions.node(tree.this if lateral else tree)
        alias = tree.args.get("alias") or (tree.this.args.get("alias") if lateral else None)
        is_table = node.label == ("table",)
        name = (alias and alias.this) or (tree.this if is_table else None)
        span = covering(node.outer, extent(name) if name else node.outer)
        if not tree.args.get("joins"):
            span = covering(span, noted(tree) or span)
        whole = extent(join) if join else span
        on = self._conjuncts(block, "ON", join and join.args.get("on"), (span[1], whole[1]))
        on.rank, on.opener = ON_RANK, " " + self._script.keyword("ON ")
        self._adopt(block, "FROM", [node])
        node.name = name_of(tree.this, self._dialect) if is_table else ""
        source = Source(
            node,
            block,
            name=name_of(name, self._dialect),
            spelled=self._script[extent(name)] if name else "",
            span=span,
            whole=whole,
            on=on,
            label=node.name,
            aliased=bool(alias),
            side=join.side if join else "",
            renames=tuple(name_of(each, self._dialect) for each in alias.columns) if alias else (),
        )
        block.sources.append(source)

    def _clause(self, block: Block, clause: str, end: int, rank: int) -> Listing:
        found = block.node.tree.args.get(_CLAUSES[clause]) or []
        trees = found if isinstance(found, list) else [found]
        spans = [span for tree in trees if (span := noted(tree))]
        whole = (self._script.before(spans[0][0]).end, spans[-1][1]) if spans else (end, end)
        if clause in ("WHERE", "HAVING"):
            listing = self._conjuncts(block, clause, trees[0].this if trees else None, whole)
        else:
            parts = [part for tree in trees for part in tree.iter_expressions()]
            items = [node for part in parts for node in self.expressions.nodes(part)]
            if items and not spans:  # The offset of `LIMIT 1, 2`.
                whole = items[0].outer[0], self._script.after(items[0].outer[1]).end
            self._adopt(block, clause, items)
            listing = Listing(clause, items, ",", whole)
        listing.rank, listing.opener = rank, f"{block.space}{self._script.keyword(clause)} "
        block.lists[clause] = listing
        return listing

    def _conjuncts(self, block: Block, clause: str, tree: exp.Expr | None, whole: Span) -> Listing:
        # sqlglot gives a JOIN without an ON a condition of its own, which has no place.
        nodes = self.expressions.nodes(tree) if tree else []
        if len(nodes) > 1:
            raise UnreadableError
        bare = nodes and nodes[0].label == ("AND",) and nodes[0].span == nodes[0].outer
        listing = Listing(clause, nodes[0].children if bare else nodes, "AND", whole)
        found = list(_opened(listing))
        self._adopt(block, clause, found)
        (block.having if clause == "HAVING" else block.conditions).extend(found)
        return listing

    @staticmethod
    def _adopt(block: Block, clause: str, nodes: list[Node]) -> None:
        for node in nodes:
            node.parent, node.clause = block.node, clause
        block.node.children += nodes


def _opened(listing: Listing) -> Iterator[Node]:
    for item in listing.items:
        if item.label == ("AND",):
            yield from _opened(
                Listing(listing.clause, item.children, "AND", item.span, inside=item)
            )
        else:
            yield item


def _tables(tree: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Join | None]]:
    from_ = tree.args.get("from_")
    first = [tree.args.get("this"), from_ and from_.this, *(tree.args.get("using") or ())]
    for table in filter(None, first):
        yield table, None
        yield from ((join.this, join) for join in table.args.get("joins") or ())
    yield from ((join.this, join) for join in tree.args.get("joins") or ())
