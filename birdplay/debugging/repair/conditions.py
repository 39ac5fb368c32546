"""Line up the conditions of two queries, wherever in WHERE, ON or HAVING they stand."""

from dataclasses import replace
from itertools import product

from sqlglot import exp

from birdplay.debugging.repair import kinds
from birdplay.debugging.repair.change import LEAN
from birdplay.debugging.repair.comparison import Comparison, on_one_column, paired
from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.expressions import Expressions
from birdplay.debugging.repair.joins import Joins
from birdplay.debugging.repair.nodes import Block, Listing, Node, Source
from birdplay.debugging.repair.script import covering, within
from birdplay.debugging.repair.splicing import Add, Drop, Put, narrowed

_MOST_CROSSED = 3


class Conditions:
    def __init__(
        self, comparison: Comparison, expressions: Expressions, ours: Block, gold: Block
    ) -> None:
        self._comparison, self._expressions = comparison, expressions
        self._ours, self._gold, self._script = ours, gold, comparison.script

    def compare(self, joins: Joins) -> None:
        same, own, theirs = paired(self._ours.conditions, self._gold.conditions)
        joins.sides()
        joins.add_and_remove(own, theirs)
        for ours, gold in same:
            self._move(ours, gold)
        for source in joins.swapped:
            self._rejoin(source, own, theirs)
        _, own_having, their_having = paired(self._ours.having, self._gold.having)
        early, own, their_having = paired(own, their_having)
        for ours, gold in early:
            self._shift(ours, gold, self._ours.lists["HAVING"], EditKind.FILTER)
        self._unequal(own, theirs)
        self._unequal(own_having, their_having)
        for clause in ("WHERE", "HAVING"):
            if clause in self._ours.lists:
                self._connectors(self._ours.lists[clause], self._gold.lists[clause])

    def _unequal(self, own: list[Node], theirs: list[Node]) -> None:
        for ours, gold in product(own, theirs):
            self._one_end(ours, gold)
        pairs, own, theirs = paired(own, theirs, _same_job, _same_join, _same_aggregate)
        for ours, gold in pairs:
            if ours.implied:
                self._spell_out(ours, gold)
            elif gold.implied or not ours.features & gold.features:
                self._expressions.replace(ours, gold)
            else:
                self._expressions.compare(ours, gold)
        if self._comparison.guessing:
            return
        for ours in own:
            self._comparison.drop(ours)
        for gold in theirs:
            self._add(gold)
        with self._comparison.guesses():
            for ours in own[:_MOST_CROSSED]:
                for gold in theirs[:_MOST_CROSSED]:
                    if ours.place and kinds.joins(ours) == kinds.joins(gold):
                        self._expressions.replace(ours, gold)

    def _one_end(self, ours: Node, gold: Node) -> None:
        """A bound that is written out, where the gold has BETWEEN."""
        is_bound = gold.label == ("BETWEEN", "AND") and ours.comparison in ("<", "<=", ">", ">=")
        if is_bound and ours.children[0].key == gold.children[0].key:
            (tested, bound), upper = ours.children, ours.label[0][0] == "<"
            with self._comparison.writing(self._ours) as translation, self._comparison.guesses():
                text = f" {ours.label[0][0]}= {translation.text(gold.children[1 + upper])}"
                put = narrowed(self._script, (tested.outer[1], bound.outer[1]), text)
                kind = EditKind.LITERAL if "=" in ours.label[0] else EditKind.OPERATOR
                self._comparison.note(kind, [put], ours, gold, translation, weight=LEAN)

    def _add(self, gold: Node) -> None:
        listing, steps = listing_for(gold, self._ours), []
        if listing.clause == "WHERE" and (source := self._joined_by(gold)):
            words = self._script.words_in((source.whole[0], source.span[0]))
            plain = source.on.items or source.whole[1] == source.span[1]
            if (
                plain
                and words
                and (words[0].text != "," or gold.clause == "ON")
                and self._fits(source)
            ):
                listing = source.on
                if words[0].text in (",", "CROSS"):
                    join = " " * (words[0].text == ",") + self._script.keyword("JOIN")
                    steps.append(Put((words[0].start, words[-1].end), join))
        self._comparison.add(gold, listing, self._ours.node, *steps)

    def _fits(self, source: Source) -> bool:
        """A writer who joins in the WHERE gets the condition there."""
        comma = self._script.after(source.whole[0]).text == ","
        tied = any(each.clause == "WHERE" and kinds.joins(each) for each in self._ours.conditions)
        return not (comma and tied)

    def _joined_by(self, gold: Node) -> Source | None:
        """The prediction's table in whose ON a condition of the gold's belongs."""
        sources = self._comparison.matching.sources
        if (outer := _outer_join(gold)) or not kinds.joins(gold):
            return sources.get(outer) if outer else None
        found = [sources.get(each) for each in gold.sources()]
        return max(filter(None, found), key=lambda each: each.span) if all(found) else None

    def _move(self, ours: Node, gold: Node) -> None:
        """Under an outer join, it matters whether a condition is in the ON or in the WHERE."""
        here, there = _outer_join(ours), _outer_join(gold)
        if not ours.place or kinds.joins(ours):
            return
        if there and ours.clause == "WHERE" and (source := self._joined_by(gold)):
            self._shift(ours, gold, source.on, EditKind.JOIN)
        elif here and gold.clause == "WHERE":
            self._shift(ours, gold, self._ours.lists["WHERE"], EditKind.JOIN)

    def _shift(self, ours: Node, gold: Node, listing: Listing, kind: EditKind) -> None:
        text = self._script.flat(ours.outer)
        self._comparison.note(
            kind, [Drop(ours), Add(listing, len(listing.items), text)], ours, gold
        )

    def _rejoin(self, source: Source, own: list[Node], theirs: list[Node]) -> None:
        """A table that takes another's place brings the columns by which it is joined."""
        changes, sources = self._comparison.changes, self._comparison.matching.sources
        old = [
            each for each in own if kinds.joins(each) and source in each.sources() and each.place
        ]
        new = [c for c in theirs if kinds.joins(c) and source in map(sources.get, c.sources())]

        def same_ends(ours: Node, gold: Node) -> float:
            return ours.sources() == set(map(sources.get, gold.sources()))

        place = next(n for n, change in enumerate(changes) if change.at is source.node)
        for ours, gold in paired(old, new, same_ends)[0]:
            with self._comparison.writing(self._ours) as translation:
                swap, put = changes[place], Put(ours.span, translation.text(gold))
                needs = swap.needs | translation.needs - swap.gives
                changes[place] = replace(swap, steps=(*swap.steps, put), needs=needs)
                own.remove(ours)
                theirs.remove(gold)

    def _spell_out(self, ours: Node, gold: Node) -> None:
        with self._comparison.writing(self._ours) as translation:
            put = Put(ours.span, self._script.keyword(" ON ") + translation.text(gold))
            self._comparison.note(EditKind.JOIN, [put], ours, gold, translation)

    def _connectors(self, ours: Listing, gold: Listing) -> None:
        """The same conditions with AND for OR, or with other parentheses."""
        own, theirs = (sorted(n.key for n in _operands(each.items)) for each in (ours, gold))
        if own != theirs or {n.key for n in ours.items} == {n.key for n in gold.items}:
            return
        span, other = (covering(*(n.outer for n in each.items)) for each in (ours, gold))
        with self._comparison.writing(self._ours) as translation:
            put = narrowed(self._script, span, translation.region(self._gold.node, other))
            if put:
                # It says what the changes to single conditions would, and more simply.
                for change in self._comparison.changes:
                    change.guess = change.guess or within(change.span, span)
                fields = {"clause": ours.clause, "gold_span": other, "gives": frozenset(gold.items)}
                self._comparison.note(
                    EditKind.OPERATOR, [put], self._ours.node, None, translation, **fields
                )


def listing_for(gold: Node, block: Block) -> Listing:
    """A test of an inner query's aggregate needs a HAVING where there is no such query."""
    parts = (part for column in gold.columns() for part in column.defined.walk())
    aggregated = gold.clause == "HAVING" or any(isinstance(n.tree, exp.AggFunc) for n in parts)
    grouped = "HAVING" in block.lists and (gold.clause == "HAVING" or block.lists["GROUP BY"].items)
    return block.lists["HAVING" if aggregated and grouped else "WHERE"]


def _same_job(ours: Node, gold: Node) -> float:
    if kinds.joins(ours) != kinds.joins(gold) and ours.similarity(gold) < 0.45:
        return 0
    return on_one_column(ours, gold)


def _same_aggregate(ours: Node, gold: Node) -> float:
    return ours.similarity(gold) if ours.clause == "HAVING" else 0


def _same_join(ours: Node, gold: Node) -> float:
    """Two ties between the same tables, or a tie and an `ON TRUE`."""
    if not kinds.joins(gold):
        return 0
    if ours.clause == "ON" and not ours.columns() and ours.block:
        owner = next(each for each in ours.block.sources if within(ours.span, each.whole))
        return owner.label in {each.label for each in gold.sources()}
    return {each.label for each in ours.sources()} == {each.label for each in gold.sources()}


def _outer_join(condition: Node) -> Source | None:
    sources = condition.block.sources if condition.block and condition.clause == "ON" else ()
    return next(
        (each for each in sources if each.side and within(condition.span, each.whole)), None
    )


def _operands(nodes: list[Node]) -> list[Node]:
    parts = (_operands(n.children) if n.label in (("AND",), ("OR",)) else [n] for n in nodes)
    return [node for part in parts for node in part]
