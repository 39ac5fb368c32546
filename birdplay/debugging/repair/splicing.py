"""Turn steps into splices of the text. Steps in one listing share its separators and keyword."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from birdplay.debugging.repair.nodes import Listing, Node
from birdplay.debugging.repair.script import Script, depth, is_balanced, words_of
from birdplay.tasks.spans import Span

_BEFORE_ALL = -1000


class Put(NamedTuple):
    span: Span
    text: str
    rank: int = 0
    """Orders what is added at one place."""
    optional: bool = False
    """It follows from the edit, and gives way to any other step in its place."""


class Drop(NamedTuple):
    item: Node

    @property
    def span(self) -> Span:
        return self.item.outer


class Add(NamedTuple):
    listing: Listing
    before: int
    text: str

    @property
    def span(self) -> Span:
        items = self.listing.items
        if self.before < len(items):
            return items[self.before].outer[0], items[self.before].outer[0]
        end = items[-1].outer[1] if items else self.listing.whole[1]
        return end, end


Step = Put | Drop | Add


def collide(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def narrowed(script: Script, span: Span, text: str, rank: int = 0) -> Put | None:
    """A replacement less the words that it leaves as they are. None if that is all of them."""
    old, new = script.words_in(span), words_of(text)
    if [word.text for word in old] == [word.text for word in new]:
        return None
    most, start, end = min(len(old), len(new)), 0, 0
    while start < most and old[start].text == new[start].text:
        start += 1
    while start + end < most and old[-1 - end].text == new[-1 - end].text:
        end += 1
    if is_balanced(old) and is_balanced(new):
        while not all(is_balanced(each[start : len(each) - end]) for each in (old, new)):
            unopened = any(depth(each[start : len(each) - end])[0] < 0 for each in (old, new))
            start, end = (start - 1, end) if unopened or not end else (start, end - 1)
    if start + end < most:
        called = (
            start
            and "(" in (old[start].text, new[start].text)
            and old[start - 1].end == old[start].start
        )
        start -= bool(called and old[start - 1].text.isidentifier())
        place = old[start].start, old[-1 - end].end
        return Put(place, text[new[start].start : new[-1 - end].end], rank)
    # Words are only added or only removed, so the spaces beside them go with them.
    left, right = (old[start - 1].end if start else span[0]), (old[-end].start if end else span[1])
    added = text[new[start - 1].end if start else 0 : new[-end].start if end else len(text)]
    if "\n" in script[left, right] and len(new) > len(old):
        return Put((left, left), added.rstrip(), rank)
    return Put((left, right), added, rank)


def puts_of(script: Script, steps: Iterable[Step]) -> list[Put]:
    """In the order of the text."""
    puts, dropped = [], defaultdict[Listing, set[Node]](set)
    added = defaultdict[Listing, list[Add]](list)
    for step in dict.fromkeys(steps):
        if isinstance(step, Put):
            puts.append(step)
        elif isinstance(step, Add):
            added[step.listing].append(step)
        else:
            _drop(step.item, dropped)
    for listing in dict.fromkeys([*dropped, *added]):
        if not listing.inside or len(dropped[listing]) < len(listing.items):
            puts += _in_listing(script, listing, dropped[listing], added[listing])
    firm = [put for put in puts if not put.optional]
    for put in puts:
        if put.optional and not any(collide(put.span, other.span) for other in firm):
            firm.append(put)
    return [_tidied(script, put) for put in sorted(firm, key=lambda put: (put.span, put.rank))]


def written(script: Script, puts: Iterable[Put], span: Span | None = None) -> str:
    reached, end = span or (0, len(script.sql))
    parts = []
    for put in puts:
        if reached <= put.span[0] and put.span[1] <= end:
            parts += [script[reached, put.span[0]], put.text]
            reached = put.span[1]
    return "".join([*parts, script[reached, end]])


def separator_of(script: Script, listing: Listing) -> str:
    return ", " if listing.separator == "," else f" {script.keyword(listing.separator)} "


def _drop(item: Node, dropped: defaultdict[Listing, set[Node]]) -> None:
    assert item.place
    dropped[item.place].add(item)
    if item.place.inside and len(dropped[item.place]) == len(item.place.items):
        _drop(item.place.inside, dropped)


def _in_listing(
    script: Script, listing: Listing, dropped: set[Node], added: list[Add]
) -> Iterator[Put]:
    items, separator = listing.items, separator_of(script, listing)
    kept = [item for item in items if item not in dropped]
    added = sorted(added, key=lambda add: add.before)
    if not items:
        text = listing.opener + separator.join(add.text for add in added)
        # On a line of its own, a new clause leaves a comment with the line that it is about.
        end = script.past_comment(listing.whole[1]) if "\n" in listing.opener else listing.whole[1]
        yield Put((end, end), text, listing.rank)
        return
    yield from _references(script, listing, dropped, added)
    if not kept:
        span = items[0].outer[0], items[-1].outer[1]
        if added or listing.clause == "ON":
            yield Put(span, separator.join(add.text for add in added) or script.keyword("TRUE"))
        else:
            yield Put(listing.whole, "")
        return
    if added and kept[0].label == ("OR",) and kept[0].span == kept[0].outer:
        yield Put((kept[0].span[0],) * 2, "(", _BEFORE_ALL)
        yield Put((kept[0].span[1],) * 2, ")", listing.rank - 1)
    for gone, run in groupby(enumerate(items), key=lambda each: each[1] in dropped):
        places = [place for place, _ in run]
        if not gone:
            continue
        first, last = places[0], places[-1]
        if instead := [add for add in added if first <= add.before <= last + 1]:
            added = [add for add in added if add not in instead]
            text = separator.join(add.text for add in instead)
            yield Put((items[first].outer[0], items[last].outer[1]), text)
        elif first and (listing.separator != "," or last == len(items) - 1):
            yield Put((items[first - 1].outer[1], items[last].outer[1]), "")
        else:
            yield Put((items[first].outer[0], items[last + 1].outer[0]), "")
    for add in added:
        if add.before < len(items):
            yield Put(add.span, add.text + separator, _BEFORE_ALL)
        else:
            yield Put(add.span, separator + add.text, listing.rank)


def _references(
    script: Script, listing: Listing, dropped: set[Node], added: list[Add]
) -> Iterator[Put]:
    """`ORDER BY 2` and `ORDER BY total` go on meaning what they meant."""
    for node in listing.references:
        assert node.target
        place = listing.items.index(node.target)
        shift = sum(add.before <= place for add in added)
        shift -= sum(item in dropped for item in listing.items[:place])
        if node.target in dropped:
            yield Put(node.span, script.flat(node.target.span), optional=True)
        elif shift and node.is_literal:
            yield Put(node.span, str(place + 1 + shift), optional=True)


def _tidied(script: Script, put: Put) -> Put:
    """Keeps the comments in what is removed, and keeps words apart."""
    start, end = put.span
    text = put.text or script.comments(put.span)
    if text.endswith("\n") and script.sql.startswith("\n", end):
        text = text[:-1]
    before, after = script.sql[max(start - 1, 0) : start], script.sql[end : end + 1]
    if not before:
        text = text.lstrip()
    if text and not put.text and before.isspace():
        text = text.lstrip() + " " * (not text.endswith("\n") and not after.isspace())
    if _touch(before, text or after):
        text = f" {text}"
    return put._replace(text=f"{text} " if _touch(text, after) else text)


def _touch(left: str, right: str) -> bool:
    pair = left[-1:].replace(")", "a") + right[:1]
    return len(pair) == 2 and (pair.replace("_", "a").isalnum() or pair == "--")
