"""Line up two queries clause by clause."""

from rapidfuzz.distance import LCSseq
from sqlglot import exp

from birdplay.debugging.repair import kinds
from birdplay.debugging.repair.change import LEAN
from birdplay.debugging.repair.comparison import Comparison, Pair, alike, paired
from birdplay.debugging.repair.conditions import Conditions
from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.expressions import Expressions
from birdplay.debugging.repair.joins import Joins
from birdplay.debugging.repair.names import offer
from birdplay.debugging.repair.nodes import Block, Listing, Node
from birdplay.debugging.repair.script import covering
from birdplay.debugging.repair.splicing import Add, Drop, Put, Step, narrowed


class Clauses:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._matching = comparison, comparison.matching
        self._script = comparison.script
        self.expressions = Expressions(comparison, self.compare)

    def compare(self, ours: Block, gold: Block) -> None:
        self._matching.parts[gold.node] = ours.node
        joins = Joins(self._comparison, ours, gold)
        joins.match(self.expressions.differences)
        if "SELECT" in ours.lists:
            by_name = ours.node.clause in ("WITH", "FROM")
            if by_name or self._comparison.guessing:
                self._named_columns(ours, gold)
            elif not isinstance(ours.node.tree.parent, exp.Exists):
                self._columns(ours, gold)
            self._distinct(ours, gold)
        Conditions(self._comparison, self.expressions, ours, gold).compare(joins)
        for clause, listing in ours.lists.items():
            if listing.separator == "," and clause != "SELECT" and clause in gold.lists:
                self._items(ours, listing, gold.lists[clause])

    def _columns(self, ours: Block, gold: Block) -> None:
        """Which columns there are, and in which order, is one change: a part of it never passes."""
        own, theirs = ours.items, gold.items
        pairs, left, right = paired(own, theirs, alike(0.5))
        if len(left) == len(right):
            pairs, left, right = paired(own, theirs, alike(0.5), alike(0.2), lambda *_: 1)
        elif len(left) == 1 or len(right) == 1:
            pairs = paired(own, theirs, alike(0.5), _one_wraps_the_other)[0]
        steady = _in_order(pairs, theirs)
        self._matching.parts |= {b: a for a, b in steady}
        for pair in steady:
            self.expressions.compare(*pair)
        self._rearrange(ours, gold, steady, {b: a for a, b in pairs if a.key == b.key})
        # Some rules take the columns in any order, and two columns may hold the same values.
        found = [{pair[side] for pair in pairs} for side in (0, 1)]
        spare = [
            [n for n in items if n not in f] for items, f in zip((own, theirs), found, strict=True)
        ]
        unmoved = [*pairs, *zip(*spare, strict=False)]
        with self._comparison.guesses():
            self._missing_comma(ours, spare[1])
            for kept in (unmoved, pairs)[: 1 + (len(unmoved) > len(pairs))]:
                if len(kept) > len(steady):
                    self._rearrange(ours, gold, kept, {}, LEAN)
            for pair in pairs:
                self.expressions.compare(*pair)

    def _missing_comma(self, ours: Block, lacking: list[Node]) -> None:
        """Without it, the second column is read as the alias of the first."""
        for item in ours.items:
            word = self._script.before(item.outer[1])
            bare = item.alias and self._script.before(word.start).end == item.span[1]
            for gold in lacking if bare else ():
                if gold.name.upper() == word.text:
                    put, widens = Put((item.span[1],) * 2, ","), int(ours.node.parent is None)
                    fields = {"weight": LEAN, "widens": widens, "mark": item.outer}
                    self._comparison.note(EditKind.COLUMNS, [put], item, gold, None, **fields)

    def _rearrange(
        self, ours: Block, gold: Block, kept: list[Pair], moved: dict[Node, Node], weight: float = 1
    ) -> None:
        listing, partners = ours.lists["SELECT"], {b: a for a, b in kept}
        steps: list[Step] = [Drop(item) for item in listing.items if item not in partners.values()]
        added = [item for item in gold.items if item not in partners]
        with self._comparison.writing(ours) as translation:
            for item in added:
                own = moved.get(item)
                text = self._script.flat(own.outer) if own else translation.item(item)
                steps.append(Add(listing, _place(item, gold.items, partners, listing), text))
            outermost = ours.node.parent is None
            fields = {
                "clause": "SELECT",
                "gold_span": covering(*(item.outer for item in added)) if added else None,
                "weight": weight,
                "widens": (len(gold.items) - len(listing.items)) * outermost,
            }
            self._comparison.note(EditKind.COLUMNS, steps, ours.node, None, translation, **fields)

    def _named_columns(self, ours: Block, gold: Block) -> None:
        """An outer query reads these by name, so that neither order nor spare ones count."""
        names = [
            {item: name for name, item in each.outputs.items() if name} for each in (ours, gold)
        ]

        def same_name(own: Node, theirs: Node) -> float:
            return own in names[0] and names[0][own] == names[1].get(theirs)

        def both_computed(own: Node, theirs: Node) -> float:
            return own.similarity(theirs) + 0.01 if own.children and theirs.children else 0

        pairs, left, right = paired(ours.items, gold.items, same_name, alike(0.4), both_computed)
        if len(left) == len(right) == 1 and not any(n.tree.is_star for n in left + right):
            pairs, left, right = [*pairs, (left[0], right[0])], [], []
        self._matching.parts |= {b: a for a, b in pairs}
        for pair in pairs:
            self.expressions.compare(*pair)
        if self._comparison.guessing:
            return
        starred = any(item.tree.is_star for item in ours.items)
        for item in right:
            name = names[1].get(item)
            if not name or (starred and any(offer(each, name) for each in ours.sources)):
                continue
            with self._comparison.writing(ours) as translation:
                step = Add(ours.lists["SELECT"], len(ours.items), translation.item(item))
                self._matching.names[item] = (item.alias or item.tree.this).sql()
                fields = {"clause": "SELECT", "gives": frozenset([item])}
                self._comparison.note(
                    EditKind.COLUMNS, [step], ours.node, item, translation, **fields
                )
        starred = any(n.tree.is_star for each in self._matching.ours.blocks for n in each.items)
        if starred or "DISTINCT" in ours.node.label or ours.lists["GROUP BY"].items:
            for item in left:
                self._comparison.drop(item)

    def _distinct(self, ours: Block, gold: Block) -> None:
        own, theirs = (
            (each.node.label, [n.key for n in each.node.children if n.clause == "DISTINCT"])
            for each in (ours, gold)
        )
        if own != theirs:
            with self._comparison.writing(ours) as translation:
                text = translation.region(gold.node, gold.distinct)
                text = text.replace("DISTINCT", self._script.keyword("DISTINCT"), 1)
                words = self._matching.gold.script.words_in(gold.distinct)
                place = (words[0].start, words[-1].end) if words else None
                put, fields = narrowed(self._script, ours.distinct, text), {"gold_span": place}
                self._comparison.note(
                    EditKind.DISTINCT,
                    [put],
                    ours.node,
                    None,
                    translation,
                    clause="SELECT",
                    **fields,
                )

    def _items(self, block: Block, ours: Listing, gold: Listing) -> None:
        """Of GROUP BY, ORDER BY, LIMIT, OFFSET, SET or RETURNING."""
        pairs, left, right = paired(ours.items, gold.items, _same_subject, alike(0.4))
        if len(left) == len(right) and ours.clause != "SET":
            pairs += zip(left, right, strict=True)
        if ours.clause == "ORDER BY":
            steady = _in_order(sorted(pairs, key=lambda pair: pair[0].span), gold.items)
            if len(steady) < len(pairs):
                return self._replace_all(block, ours, gold)
        partners = {b: a for a, b in pairs}
        for pair in pairs:
            self.expressions.compare(*pair)
        for item in ours.items:
            if item not in partners.values():
                self._comparison.drop(item)
        for item in gold.items:
            if item not in partners:
                before = _place(item, gold.items, partners, ours)
                self._comparison.add(item, ours, block.node, before=before)
        return None

    def _replace_all(self, block: Block, ours: Listing, gold: Listing) -> None:
        span, other = (covering(*(item.outer for item in each.items)) for each in (ours, gold))
        with self._comparison.writing(block) as translation:
            put = narrowed(self._script, span, ", ".join(map(translation.text, gold.items)))
            kind, fields = kinds.of_clause(ours.clause), {"clause": ours.clause, "gold_span": other}
            self._comparison.note(kind, [put], block.node, None, translation, **fields)


def _same_subject(ours: Node, gold: Node) -> float:
    """The same sort key, or an assignment to the same column."""
    keyed = ours.clause in ("ORDER BY", "SET") and ours.children and gold.children
    return bool(keyed) and ours.children[0].key == gold.children[0].key


def _one_wraps_the_other(ours: Node, gold: Node) -> float:
    """As with `price` and `max(price)`, but not with two columns joined into one."""
    own, theirs = ({column.key for column in each.columns()} for each in (ours, gold))
    return bool(own) and own == theirs


def _in_order(pairs: list[Pair], gold: list[Node]) -> list[Pair]:
    """The most pairs that stand in the same order on both sides."""
    places = [gold.index(pair[1]) for pair in pairs]
    runs = LCSseq.editops(places, sorted(places)).as_matching_blocks()
    return [pairs[run.a + n] for run in runs for n in range(run.size)]


def _place(item: Node, gold: list[Node], partners: dict[Node, Node], listing: Listing) -> int:
    """After the partner of the item that it follows in the gold."""
    earlier = [partners[each] for each in gold[: gold.index(item)] if each in partners]
    return listing.items.index(earlier[-1]) + 1 if earlier else 0
