"""Line up two expressions by their tree edit distance, and note each difference by itself."""

from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from sqlglot import exp

from birdplay.debugging.repair import kinds
from birdplay.debugging.repair.change import COARSE
from birdplay.debugging.repair.comparison import Comparison, Pair, on_one_column, paired
from birdplay.debugging.repair.nodes import MEMBERSHIP, MIRRORED, UNORDERED, Block, Listing, Node
from birdplay.debugging.repair.script import covering, words_of
from birdplay.debugging.repair.splicing import Put, narrowed
from birdplay.debugging.repair.words import word_changes
from birdplay.tasks.spans import Span

_FAMILIES = (exp.Connector, exp.Predicate, kinds.ARITHMETIC, exp.SetOperation, exp.Func)
_LISTS = {("AND",): "AND", ("OR",): "OR", **dict.fromkeys(MEMBERSHIP, ",")}


class _Way(Enum):
    SAME = auto()
    REPLACE = auto()
    FOLLOW = auto()
    BLOCKS = auto()
    ALIGN = auto()
    SWAP = auto()
    LIST = auto()
    WRAP = auto()
    UNWRAP = auto()


class _Plan(NamedTuple):
    cost: float
    way: _Way
    pairs: tuple[Pair, ...] = ()


class Expressions:
    def __init__(self, comparison: Comparison, blocks: Callable[[Block, Block], None]) -> None:
        self._comparison, self._blocks = comparison, blocks
        self._script, self._matching = comparison.script, comparison.matching
        self._plans: dict[Pair, _Plan] = {}
        self._done: set[Pair] = set()

    def compare(self, ours: Node, gold: Node) -> None:
        """Also offers the whole as one change, since finer ones may bind otherwise than meant."""
        changes, before = self._comparison.changes, len(self._comparison.changes)
        self.differences(ours, gold)
        if len(changes) > before and ours.children and not ours.query:
            with self._comparison.guesses():
                self.replace(ours, gold, weight=COARSE)

    def differences(self, ours: Node, gold: Node) -> None:
        if (ours, gold) in self._done:
            return
        self._done.add((ours, gold))
        _, way, pairs = self._plan(ours, gold)
        if way is not _Way.SAME and _is_opaque(ours) and _is_opaque(gold):
            scripts = self._script, self._matching.gold.script
            self._comparison.changes += word_changes(*scripts, ours.span, gold.span)
            return
        if way is _Way.REPLACE:
            self.replace(ours, gold)
        elif ours.query and gold.query and way in (_Way.BLOCKS, _Way.SAME):
            self._blocks(ours.query, gold.query)
        elif way is _Way.ALIGN and (ours.label != gold.label or not _all_paired(pairs)):
            self._relabel(ours, gold, pairs)
        elif way is _Way.SWAP and ours.comparison and gold.comparison:
            if (wanted := MIRRORED[gold.comparison]) != ours.comparison:
                self._turn(ours, gold, wanted)
        elif way is _Way.LIST:
            self._list(ours, gold, pairs)
        elif way is _Way.WRAP:
            self._wrap(ours, gold, pairs[0][1])
        elif way is _Way.UNWRAP:
            self._unwrap(ours, gold, pairs[0][0])
        for pair in pairs:
            self.differences(*pair)

    def replace(self, ours: Node, gold: Node, weight: float = 1) -> None:
        with self._comparison.writing(ours.block) as translation:
            text = translation.text(gold, ours.needs_precedence)
            if gold.query and not ours.query:
                text = text if text.startswith("(") else f"({text})"
            span, opening = ours.span, self._script.before(ours.span[0])
            if ours.query and not gold.query and ours.outer[0] <= opening.start:
                span, text = (
                    (opening.start, self._script.after(span[1]).end),
                    translation.text(gold, 8),
                )
            signed = any(
                isinstance(each.tree, exp.Neg) and each.is_literal for each in (ours, gold)
            )
            steps = [Put(span, text) if signed else narrowed(self._script, span, text)]
            if steps[0] and ours.is_column and not ours.alias and _is_read_by_name(ours):
                name = self._script[ours.span].rpartition(".")[2]
                end = ours.outer[1], ours.outer[1]
                steps.append(Put(end, self._script.keyword(" AS ") + name, 1, optional=True))
            kind, gives = kinds.of_replacement(ours, gold), frozenset([gold] if gold.place else [])
            self._comparison.note(kind, steps, ours, gold, translation, weight=weight, gives=gives)

    def _plan(self, ours: Node, gold: Node) -> _Plan:
        if ours.key == gold.key:
            return _Plan(0, _Way.SAME)
        if (ours, gold) not in self._plans:
            self._comparison.check()
            self._plans[ours, gold] = min(self._options(ours, gold), key=lambda plan: plan.cost)
        return self._plans[ours, gold]

    def _options(self, ours: Node, gold: Node) -> list[_Plan]:
        """Each change costs 1, and so does each node that it removes or writes."""
        options = [_Plan(1 + ours.size + gold.size, _Way.REPLACE)]
        if (ours.target or gold.target) and (found := self._through_names(ours, gold)):
            return found
        if ours.query and gold.query:
            if ours.label[0] == gold.label[0]:
                cost = (1 - ours.similarity(gold)) * (ours.size + gold.size)
                options.append(_Plan(cost, _Way.BLOCKS))
            return options
        shared = ours.features & gold.features
        if not shared or (isinstance(ours.tree, exp.Predicate) and shared == {ours.label}):
            return options
        if isinstance(ours.tree, (*kinds.ARITHMETIC, exp.Connector)) and _parts(ours) == _parts(
            gold
        ):
            options.append(_Plan(2, _Way.REPLACE))  # Only their order or parentheses differ.
        if not ours.query and not gold.query and _are_akin(ours, gold):
            options += filter(self._keeps_something, self._by_children(ours, gold))
        for child in _could_stand_for(gold, ours):
            if (inner := self._plan(ours, child)).way is not _Way.UNWRAP:
                cost = 1 + gold.size - child.size + inner.cost
                options.append(_Plan(cost, _Way.WRAP, ((ours, child),)))
        for child in _could_stand_for(ours, gold):
            if (inner := self._plan(child, gold)).way is not _Way.WRAP:
                cost = 1 + ours.size - child.size + inner.cost
                options.append(_Plan(cost, _Way.UNWRAP, ((child, gold),)))
        return options

    def _keeps_something(self, plan: _Plan) -> bool:
        """A test with another operator and other operands is simply another test."""
        ours, gold = (node.parent for node in plan.pairs[0]) if plan.pairs else (None, None)
        if not (ours and gold and isinstance(ours.tree, exp.Predicate)) or ours.label == gold.label:
            return True
        return any(not self._plan(*pair).cost for pair in plan.pairs) or all(
            a.similarity(b) >= 0.5 or a.is_literal for a, b in plan.pairs
        )

    def _through_names(self, ours: Node, gold: Node) -> list[_Plan]:
        """A name is right if its definition is, and the edit then belongs in the definition."""
        parts, node = self._matching.parts, ours.target
        while node:
            if any(own is node and theirs.key == gold.key for theirs, own in parts.items()):
                return [_Plan(0, _Way.SAME)]
            node = node.target
        if ours.target and (not ours.source or ours.target in parts.values()):
            return []
        if not ours.target and (gold.source in self._matching.sources or not gold.target):
            return []
        pair = (ours.target, gold) if ours.target else (ours, gold.defined)
        if not pair[0].features & pair[1].features and not ours.target:
            return []
        return [_Plan(self._plan(*pair).cost, _Way.FOLLOW, (pair,))]

    def _by_children(self, ours: Node, gold: Node) -> list[_Plan]:
        own, theirs, same = ours.children, gold.children, ours.label == gold.label
        if same and ours.label in _LISTS and not any(each.query for each in (*own, *theirs)):
            head = int(ours.label in MEMBERSHIP)
            score = (lambda *_: 1) if head else on_one_column
            pairs, left, right = paired(own[head:], theirs[head:], score)
            pairs += [(own[0], theirs[0])] * head
            cost = sum(self._plan(*pair).cost for pair in pairs)
            return [_Plan(cost + sum(1 + n.size for n in left + right), _Way.LIST, tuple(pairs))]
        compared = bool(ours.comparison and gold.comparison)
        cost, found = self._aligned(own, theirs, 0 if same or compared else 1.5)
        uneven = not same or len(found) < max(len(own), len(theirs))
        options = [_Plan(cost + 1.5 * uneven, _Way.ALIGN, found)] if found else []
        if len(own) == len(theirs) == 2 and (compared or (same and ours.label in UNORDERED)):
            crossed = ((own[0], theirs[1]), (own[1], theirs[0]))
            turned = compared and MIRRORED[gold.label[0]] != ours.label[0]
            cost = sum(self._plan(*pair).cost for pair in crossed) + 1.5 * turned
            options.append(_Plan(cost, _Way.SWAP, crossed))
        return options

    def _aligned(
        self, own: list[Node], theirs: list[Node], reluctance: float
    ) -> tuple[float, tuple[Pair, ...]]:
        """The cheapest pairs that keep their order. Other children go with the parent's words."""
        if len(own) == len(theirs) and not reluctance:
            pairs = tuple(zip(own, theirs, strict=True))
            return sum(self._plan(*pair).cost for pair in pairs), pairs
        row: list[tuple[float, tuple[Pair, ...]]] = [(0, ())]
        for node in theirs:
            row.append((row[-1][0] + node.size, ()))
        for a in own:
            above, row = row, [(row[0][0] + a.size, ())]
            for j, b in enumerate(theirs):
                cost = self._plan(a, b).cost
                both = above[j][0] + (cost and cost + reluctance - 1.1), (*above[j][1], (a, b))
                skips = (above[j + 1][0] + a.size, above[j + 1][1]), (row[j][0] + b.size, row[j][1])
                row.append(min(both, *skips, key=lambda each: each[0]))
        return row[-1]

    def _relabel(self, ours: Node, gold: Node, pairs: tuple[Pair, ...]) -> None:
        own = _between(ours.span, [pair[0].outer for pair in pairs])
        theirs = _between(gold.span, [pair[1].outer for pair in pairs])
        with self._comparison.writing(ours.block) as translation:
            puts, places, words = [], [], set[str]()
            for n, (span, other) in enumerate(zip(own, theirs, strict=True)):
                rank = (1 if n else -1) * _height(ours)
                if put := narrowed(self._script, span, translation.region(gold, other), rank):
                    puts.append(put)
                    places.append(other)
                    old, new = self._script.words_in(put.span), words_of(put.text)
                    words |= {word.text for word in old} ^ {word.text for word in new}
            if puts:
                kept = {node for pair in pairs for node in pair}
                others = [node for node in (*ours.children, *gold.children) if node not in kept]
                kind = kinds.of_relabelling(ours, gold, words - set("(),"), others)
                place = self._trimmed(covering(*places)) or gold.span
                self._comparison.note(kind, puts, ours, gold, translation, gold_span=place)

    def _turn(self, ours: Node, gold: Node, operator: str) -> None:
        span, other = (_between(n.span, [c.outer for c in n.children])[1] for n in (ours, gold))
        put, kind = (
            narrowed(self._script, span, operator),
            kinds.of_relabelling(ours, gold, set(), []),
        )
        self._comparison.note(kind, [put], ours, gold, gold_span=self._trimmed(other))

    def _list(self, ours: Node, gold: Node, pairs: tuple[Pair, ...]) -> None:
        head = int(ours.label in MEMBERSHIP)
        items = ours.children[head:]
        listing = items[0].place or Listing(ours.clause, items, _LISTS[ours.label], ours.span)
        for item in items:
            if all(item is not pair[0] for pair in pairs):
                self._comparison.drop(item)
        for item in gold.children[head:]:
            if all(item is not pair[1] for pair in pairs):
                self._comparison.add(item, listing, ours)

    def _wrap(self, ours: Node, gold: Node, inner: Node) -> None:
        with self._comparison.writing(ours.block) as translation:
            before, after = (translation.region(gold, s) for s in _between(gold.span, [inner.span]))
            if ours.precedence < inner.needs_precedence:
                before, after = f"{before}(", f"){after}"
            if gold.precedence < ours.needs_precedence:
                before, after = f"({before}", f"{after})"
            if ours.is_column and not ours.alias and _is_read_by_name(ours):
                after += self._script.keyword(" AS ") + self._script[ours.span].rpartition(".")[2]
            (start, end), height = ours.span, _height(gold) + _height(ours)
            puts = [Put((start, start), before, -height), Put((end, end), after, height)]
            kind, steps = kinds.of_wrapper(gold, inner, ours), [put for put in puts if put.text]
            mark = None if gold.label == ("NOT",) else ours.span
            self._comparison.note(kind, steps, ours, gold, translation, mark=mark)

    def _unwrap(self, ours: Node, gold: Node, inner: Node) -> None:
        loose = inner.precedence < ours.needs_precedence
        kept = inner.outer if loose or (inner.query and not gold.query) else inner.span
        marks = "()" if loose and inner.span == inner.outer else ("", "")
        around = zip(_between(ours.span, [kept]), marks, strict=True)
        puts = [Put(span, mark) for span, mark in around if mark or span[0] < span[1]]
        mark = None if ours.label == ("NOT",) else ours.span
        self._comparison.note(kinds.of_wrapper(ours, inner, ours), puts, ours, gold, mark=mark)

    def _trimmed(self, span: Span) -> Span | None:
        words = self._matching.gold.script.words_in(span)
        return (words[0].start, words[-1].end) if words else None


def _are_akin(ours: Node, gold: Node) -> bool:
    """Whether the words of one could take the place of the other's."""
    if not ours.children or not gold.children:
        return False
    own, theirs = (
        next((family for family in _FAMILIES if isinstance(n.tree, family)), type(n.tree))
        for n in (ours, gold)
    )
    return own == theirs


def _could_stand_for(parent: Node, other: Node) -> list[Node]:
    """The children of one side that the whole of the other may be."""
    if parent.query or isinstance(parent.tree, exp.Ordered) or other.is_literal:
        return []
    if isinstance(parent.tree, exp.Predicate) and isinstance(other.tree, exp.Predicate):
        return []
    return [child for child in parent.children if child.similarity(other) >= 0.25]


def _parts(node: Node) -> Counter[object]:
    return Counter(each.label if each.children else each.key for each in node.walk())


def _is_opaque(node: Node) -> bool:
    """A statement that sqlglot does not look into, such as a function with its body."""
    return isinstance(node.tree, exp.Command | exp.Create) and not any(n.query for n in node.walk())


def _all_paired(pairs: tuple[Pair, ...]) -> bool:
    return all(each.parent and len(each.parent.children) == len(pairs) for each in pairs[0])


def _is_read_by_name(item: Node) -> bool:
    """Whether an outer query knows the column by the name that an edit would take away."""
    return item.clause == "SELECT" and bool(
        item.place and item.block and item.block.node.clause in ("WITH", "FROM")
    )


def _between(whole: Span, parts: list[Span]) -> list[Span]:
    edges = [(whole[0], whole[0]), *parts, (whole[1], whole[1])]
    return [(left[1], right[0]) for left, right in pairwise(edges)]


def _height(node: Node) -> int:
    return 1 + max(map(_height, node.children), default=0)
