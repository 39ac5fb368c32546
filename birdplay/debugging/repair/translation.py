"""Write a part of the gold with the prediction's own aliases."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from sqlglot import exp

from birdplay.db.catalog import typed
from birdplay.debugging.repair.names import Query, offer, outputs
from birdplay.debugging.repair.nodes import Block, Node, Source
from birdplay.debugging.repair.script import within
from birdplay.morph.parsing import span_of
from birdplay.tasks.spans import Span


class UntranslatableError(Exception):
    """It names something that the prediction cannot see from that place."""


@dataclass
class Matching:
    """Which parts of the gold the prediction has, and which a change would bring in."""

    ours: Query
    gold: Query
    sources: dict[Source, Source] = field(default_factory=dict)
    """The prediction's, by the gold's."""
    parts: dict[Node, Node] = field(default_factory=dict)
    """The prediction's queries and their columns, by the gold's."""
    brought: dict[Source, tuple[Block, str]] = field(default_factory=dict)
    """Where a source of the gold's would stand, and under which name."""
    names: dict[Node, str] = field(default_factory=dict)
    """The name that a column would have, if it were added to an inner query."""


class Translation:
    """For one change. It notes what the text `needs` other changes to bring in."""

    def __init__(self, matching: Matching, block: Block | None) -> None:
        self._matching, self._block = matching, block
        self._ours, self._gold = matching.ours.script, matching.gold.script
        self.needs: set[Hashable] = set()

    def text(self, node: Node, precedence: int = 0) -> str:
        if node.implied:
            return " = ".join(self._column(each, node.span) for each in node.children)
        if node.is_column or (node.is_literal and node.target):
            return self._column(node, node.span, precedence)
        text = self.region(node, node.span)
        return f"({text})" if node.precedence < precedence else text

    def item(self, node: Node) -> str:
        """With its parentheses and its alias."""
        return self.region(node, node.outer)

    def region(self, node: Node, span: Span) -> str:
        parts, reached = [], span[0]
        for each in node.walk():
            if each.children or not within(each.span, span) or each.span[0] < reached:
                continue
            if text := self._name(each, span):
                parts += [self._gold.flat((reached, each.span[0])), text]
                reached = each.span[1]
        return "".join([*parts, self._gold.flat((reached, span[1]))])

    def with_query(self, table: Node) -> str:
        """The prediction's name for a WITH query of the gold's, or else its text."""
        assert table.target
        partner = self._matching.parts.get(table.target)
        if partner and partner.clause == "WITH" and (cte := partner.tree.find_ancestor(exp.CTE)):
            return str(cte.args["alias"].this.sql())
        return f"({self.region(table.target, table.target.span)})"

    def _name(self, node: Node, span: Span) -> str | None:
        """None if it stays as it is, because what it names lies within the span."""
        if node.label[:1] == ("table",):
            if not node.target or within(node.target.span, span):
                return None
            text, own = self.with_query(node), self._gold[node.span]
            return text if node.tree.alias or text == own else f"{text} AS {own}"
        home = node.source.block.node if node.source else node.target and node.target.parent
        if not home:
            return None
        if not within(home.span, span):
            return self._column(node, span, node.needs_precedence)
        if node.source and node.source.node.target in self._matching.parts and node.target:
            column = self._inner_name(node.target, None)
            return column and f"{node.source.spelled}.{column}"
        return None

    def _column(self, node: Node, span: Span, precedence: int = 0) -> str:
        block, source, matching = self._block, node.source, self._matching
        own = span_of(node.tree.this) if node.is_column else None
        name = self._gold[own] if own else "*" if node.name == "*" else typed(node.name)
        if not block or not (source or node.target):
            return self._gold[node.span]
        visible = list(block.visible())
        nested = bool(node.block) and within(node.block.node.span, span)  # type: ignore[union-attr]
        if source in matching.brought:
            home, qualifier = matching.brought[source]
            if home is block or any(each.block is home for each in visible):
                self.needs.add(source)
                alone = source in matching.sources and len(visible) == 1 and not nested
                return name if alone or not qualifier else f"{qualifier}.{name}"
        if source and (ours := matching.sources.get(source)) in visible:
            assert ours
            renamed = dict(zip(source.renames, map(typed, ours.renames), strict=False))
            found = (
                self._inner_name(node.target, ours) if node.target else renamed.get(node.name, name)
            )
            if found:
                return self._qualified(ours, found, node, nested)
        if not source and node.clause == "ORDER BY":
            item = matching.parts.get(node.target) if node.target else None
            if item and item.alias and item.key == node.key and item.block is block:
                return self._ours[span_of(item.alias) or item.span]
        for each in visible:
            if found := self._offered(each, node, name):
                return self._qualified(each, found, node, nested)
        if node.target:
            return self.text(node.target, precedence)
        raise UntranslatableError

    def _inner_name(self, item: Node, source: Source | None) -> str | None:
        if partner := self._matching.parts.get(item):
            if source and source.renames:
                return next((typed(n) for n, i in outputs(source).items() if i is partner), None)
            name = partner.alias or (partner.tree.this if partner.is_column else None)
            return self._ours[span] if name and (span := span_of(name)) else None
        if item in self._matching.names:
            self.needs.add(item)
        return self._matching.names.get(item)

    def _offered(self, source: Source, node: Node, name: str) -> str | None:
        for output, item in outputs(source).items():
            if output and item.key == node.key:
                return typed(output)
        origin, found = node.origin, offer(source, node.name)
        same = origin and found and found.origin and found.origin.node.name == origin.node.name
        return name if same else None

    def _qualified(self, source: Source, name: str, node: Node, nested: bool) -> str:
        block = source.block
        parent = node.parent
        if parent and parent.place and parent.clause == "SET" and parent.children[0] is node:
            return name
        others = [each for each in block.sources if each is not source]
        others += [each for each, (home, _) in self._matching.brought.items() if home is block]
        unsure = nested or block is not self._block or name == "*" or node.clause == "ON"
        unsure = unsure or any(offer(each, node.name) for each in others)
        habit = any(c.tree.args.get("table") for c in block.node.columns() if c.block is block)
        return f"{source.spelled}.{name}" if source.spelled and (unsure or habit) else name
