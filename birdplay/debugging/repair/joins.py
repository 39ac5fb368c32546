"""Line up the tables of two queries, and note those to swap, add and remove."""

from collections.abc import Callable, Hashable, Iterator
from itertools import count

from rapidfuzz.distance import OSA
from sqlglot import exp

from birdplay.debugging.repair.blocks import JOIN_RANK
from birdplay.debugging.repair.comparison import Comparison
from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.kinds import joins
from birdplay.debugging.repair.names import offer
from birdplay.debugging.repair.nodes import Block, Node, Source
from birdplay.debugging.repair.script import within
from birdplay.debugging.repair.splicing import Drop, Put, Step
from birdplay.debugging.repair.translation import Translation


class Joins:
    def __init__(self, comparison: Comparison, ours: Block, gold: Block) -> None:
        self._comparison, self._ours, self._gold = comparison, ours, gold
        self._script, self._matching = comparison.script, comparison.matching
        self.extra, self.missing = list(ours.sources), list(gold.sources)
        self.swapped: list[Source] = []

    def match(self, compare: Callable[[Node, Node], None]) -> None:
        """`compare` is given each pair of inner queries."""
        self._pair(_same_table)
        for ours, gold in self._pair(_same_query):
            compare(ours.node.defined, gold.node.defined)
        if self._comparison.guessing:
            return
        even = len(self.extra) == len(self.missing)
        for ours, gold in self._pair(lambda a, b: _in_its_place(a, b, even=even)):
            self._swap(ours, gold)
        taken = {source.name for source in self._ours.visible()}
        for gold in self.missing:
            names = [self._matching.gold.script[gold.node.span]] * gold.is_table + [gold.spelled]
            if any(each.aliased for each in self._ours.sources):
                names.reverse()
            numbered = (f"{gold.name or 'source'}_{n}" for n in count(2))
            free = (n for each in (names, numbered) for n in each if n and "." not in n)
            name = next(each for each in free if each.strip('"`').lower() not in taken)
            taken.add(name.strip('"`').lower())
            self._matching.brought[gold] = self._ours, name

    def sides(self) -> None:
        """Which rows without a partner are kept, whichever table is named first."""
        theirs = {
            own: gold for gold, own in self._matching.sources.items() if gold.block is self._gold
        }
        optional = _optional(self._gold)
        for place, ours in enumerate(self._ours.sources):
            keyword = ours.whole[0], ours.span[0]
            if not (gold := theirs.get(ours)) or keyword[0] == keyword[1]:
                continue
            earlier = [theirs[each] for each in self._ours.sources[:place] if each in theirs]
            right = bool(earlier) and all(each in optional for each in earlier)
            side = ("", "RIGHT", "LEFT", "FULL")[2 * (gold in optional) + right]
            if side != ours.side and self._script[keyword].strip() != ",":
                words = self._script.words_in(keyword)
                put = Put(
                    (words[0].start, words[-1].end), self._script.keyword(f"{side} JOIN").strip()
                )
                self._note([put], ours.node, gold)

    def add_and_remove(self, own: list[Node], theirs: list[Node]) -> None:
        """The conditions that have no partner lose those that go with a table."""
        if self._comparison.guessing:
            return
        waiting = list(self.missing)
        present = {gold for gold in self._gold.sources if gold not in waiting}
        bridged = self._bridge(own, theirs)
        waiting = [gold for gold in waiting if gold not in bridged]
        present |= set(bridged)
        while (
            waiting and present
        ):  # With no table in common, the prediction's would be dead weight.
            gold = next((each for each in waiting if _links(each, present, theirs)), waiting[0])
            waiting.remove(gold)
            with self._comparison.writing(self._ours) as translation:
                text = self._joined(gold, present, theirs, translation)
                end = self._ours.sources[-1].whole[1] if self._ours.sources else 0
                if self._ours.sources and isinstance(self._ours.node.tree, exp.Select):
                    put = Put((end, end), text, JOIN_RANK)
                    steps = [put, *self._qualifications([gold])]
                    self._note(steps, self._ours.node, gold, translation, gives=frozenset([gold]))
            present.add(gold)
        for ours in self.extra:
            self._remove(ours, own)

    def _pair(self, score: Callable[[Source, Source], float]) -> list[tuple[Source, Source]]:
        scored = [
            (-found, i, j)
            for i, ours in enumerate(self.extra)
            for j, gold in enumerate(self.missing)
            if (found := score(ours, gold)) > 0
        ]
        pairs = []
        for ours, gold in [(self.extra[i], self.missing[j]) for _, i, j in sorted(scored)]:
            if ours in self.extra and gold in self.missing:
                self.extra.remove(ours)
                self.missing.remove(gold)
                self._matching.sources[gold] = ours
                pairs.append((ours, gold))
        for ours, gold in pairs:
            if gold.label != ours.label and not self._comparison.guessing:
                for other in self.missing:
                    other.label += "#" * (other.label == ours.label)
                gold.label = ours.label
                self._gold.node.forget()
        return pairs

    def _swap(self, ours: Source, gold: Source) -> None:
        name = self._matching.gold.script[gold.node.span]
        steps: list[Step] = [Put(ours.node.span, name)]
        if not ours.aliased:
            self._matching.brought[gold] = self._ours, name
            for column in self._uses(ours):
                if column.tree.args.get("table"):
                    start = column.span[0]
                    steps.append(Put((start, start + len(ours.spelled)), name, optional=True))
        self.swapped.append(ours)
        gives = frozenset([gold])
        self._comparison.note(EditKind.TABLE, steps, ours.node, gold.node, gives=gives)

    def _bridge(self, own: list[Node], theirs: list[Node]) -> list[Source]:
        """Where two tables are joined directly, and the gold goes through others."""
        theirs_of = {ours: gold for gold, ours in self._matching.sources.items()}
        for wrong in [each for each in own if each.clause == "ON" and joins(each) and each.place]:
            ends = sorted(wrong.sources(), key=lambda source: source.span)
            if len(ends) != 2 or not all(end in theirs_of for end in ends):
                continue
            first, last = (theirs_of[end] for end in ends)
            if not (path := _path(first, last, self.missing, theirs)):
                continue
            with self._comparison.writing(self._ours) as translation:
                present, text = {first}, ""
                for gold in path:
                    text += self._joined(gold, present, theirs, translation)
                    present.add(gold)
                links = _links(last, set(path), theirs)
                condition = self._script.keyword(" AND ").join(map(translation.text, links))
                start = self._script.before(ends[1].whole[0]).end
                steps = [Put((start, start), text, JOIN_RANK), Put(wrong.span, condition)]
                own.remove(wrong)
                theirs[:] = [each for each in theirs if each not in links]
                steps += self._qualifications(path)
                self._note(steps, ends[1].node, path[0], translation, gives=frozenset(path))
                return path
        return []

    def _joined(
        self, gold: Source, present: set[Source], theirs: list[Node], translation: Translation
    ) -> str:
        keyword, name = self._script.keyword, self._matching.brought[gold][1]
        links = _links(gold, present, theirs)
        if gold.side:
            links += [c for c in theirs if c.place is gold.on and c not in links]
        theirs[:] = [each for each in theirs if each not in links]
        if gold.node.target:
            table = translation.with_query(gold.node)
        elif gold.is_table or gold.inner:
            table = translation.item(gold.node)
        else:
            return f", {translation.region(gold.node, gold.span)}"
        table += f" {keyword('AS')} {name}" * (name != table)
        on = keyword(" AND ").join(translation.text(each, 2) for each in links)
        if not on:
            return f"{self._ours.space}{keyword('CROSS JOIN')} {table}"
        join = "LEFT JOIN" if gold in _optional(self._gold) else "JOIN"
        return f"{self._ours.space}{keyword(join)} {table} {keyword('ON')} {on}"

    def _qualifications(self, added: list[Source]) -> Iterator[Put]:
        """A bare name that a new table has too would be ambiguous."""
        for source in self._ours.sources:
            for column in self._uses(source):
                bare = not column.tree.args.get("table") and source.spelled
                if bare and any(offer(gold, column.name) for gold in added):
                    text = f"{source.spelled}.{self._script[column.span]}"
                    yield Put(column.span, text, optional=True)

    def _remove(self, ours: Source, own: list[Node]) -> None:
        sources, before = self._ours.sources, self._script.before
        if len(sources) == 1 and not ours.table and isinstance(self._ours.node.tree, exp.Select):
            spans = [(before(before(ours.span[0]).start).end, ours.span[1])]  # FROM dual
        elif ours.whole != ours.span:
            spans = [(before(ours.whole[0]).end, ours.whole[1])]
        elif ours is sources[0] and sources[1:] and sources[1].whole != sources[1].span:
            second = sources[1]
            spans = [(ours.span[0], second.span[0]), (second.span[1], second.whole[1])]
        else:
            return
        gone = [each for each in own if any(within(each.span, span) for span in spans)]
        ties = [c for c in own if c.clause == "WHERE" and joins(c) and ours in c.sources()]
        own[:] = [each for each in own if each not in gone + ties]
        steps: list[Step] = [*(Put(span, "") for span in spans), *map(Drop, ties)]
        orphans = tuple(column.span for column in self._uses(ours))
        kind, mark = EditKind.JOIN if sources[1:] else EditKind.TABLE, spans[0]
        self._comparison.note(kind, steps, ours.node, orphans=orphans, mark=mark)

    def _uses(self, source: Source) -> list[Node]:
        return [column for column in self._ours.node.columns() if column.source is source]

    def _note(
        self,
        steps: list[Step] | list[Put],
        at: Node,
        gold: Source | None,
        translation: Translation | None = None,
        **fields: object,
    ) -> None:
        fields |= {"clause": "FROM", "gold_span": gold and gold.whole}
        self._comparison.note(EditKind.JOIN, steps, at, None, translation, **fields)


def _same_table(ours: Source, gold: Source) -> float:
    if not (ours.is_table and gold.is_table and ours.node.name == gold.node.name):
        return 0
    repeated = any("#" in each.label for source in (ours, gold) for each in source.block.sources)
    return 1 + _overlap(_role(ours), _role(gold)) if repeated else 1


def _same_query(ours: Source, gold: Source) -> float:
    if ours.is_table or gold.is_table:
        return 0
    found = ours.node.similarity(gold.node)
    return found + (ours.name == gold.name) / 10 if found >= 0.15 else 0


def _in_its_place(ours: Source, gold: Source, *, even: bool) -> float:
    """Scores another table that does the same job."""
    if not ours.is_table or not gold.is_table:
        return 0
    spelling = OSA.normalized_similarity(ours.node.name, gold.node.name)
    used = {name for _, name, _ in _role(ours)}
    fits = bool(used) and used <= gold.known
    misspelt = not ours.table and spelling > 0.6
    return 1 + spelling + fits if even or fits or misspelt else 0


def _role(source: Source) -> set[tuple[str, str, Hashable]]:
    """How its columns are used, whatever its alias."""
    found = set[tuple[str, str, Hashable]]()
    for column in source.block.node.columns():
        if column.source is source:
            beside = [] if not column.parent or column.parent.query else column.parent.children
            others = tuple(each.name or each.label for each in beside if each is not column)
            place = column.place.items.index(column) if column.place else others
            found.add((column.clause.replace("ON", "WHERE"), column.name, place))
    return found


def _overlap(ours: set[tuple[str, str, Hashable]], gold: set[tuple[str, str, Hashable]]) -> float:
    return len(ours & gold) / (len(ours | gold) or 1)


def _optional(block: Block) -> set[Source]:
    """Those that an outer join fills with NULLs."""
    found = set[Source]()
    for place, source in enumerate(block.sources):
        found |= {source} if source.side in ("LEFT", "FULL") else set()
        found |= set(block.sources[:place]) if source.side in ("RIGHT", "FULL") else set()
    return found


def _links(source: Source, present: set[Source], conditions: list[Node]) -> list[Node]:
    tying = (each for each in conditions if each.clause == "ON" or each.comparison == "=")
    return [c for c in tying if {source} < c.sources() <= present | {source}]


def _path(first: Source, last: Source, through: list[Source], links: list[Node]) -> list[Source]:
    paths = [[first]]
    for path in paths:
        if len(path) > 1 and _links(last, {path[-1]}, links):
            return path[1:]
        reached = {each[-1] for each in paths}
        paths += [[*path, s] for s in through if s not in reached and _links(s, {path[-1]}, links)]
    return []
