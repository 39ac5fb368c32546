"""Read one clause of a hint as limits, an order and filters, on the names and values at hand.

A clause counts only if every word of it is accounted for, so that none is half followed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlglot import exp

from birdplay.players.agents.hints import phrases
from birdplay.players.agents.hints.edits import (
    Bound,
    Edit,
    Field,
    Filter,
    Limit,
    Order,
    Widening,
    conditions_on,
)
from birdplay.players.agents.hints.periods import period
from birdplay.players.agents.hints.phrases import IDLE
from birdplay.players.users.scripted import words

if TYPE_CHECKING:
    from birdplay.solvers.stages.value_index import Value

_NUMERIC = re.compile(r"int|num|dec|real|doub|float")
_DATED = re.compile(r"date|time")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Vocabulary:
    query: exp.Select
    fields: Sequence[Field]
    values: Sequence["Value"]
    request: str


class Clause:
    def __init__(self, text: str, known: Vocabulary) -> None:
        aliases = "|".join(
            re.escape(each.alias_or_name) for each in known.query.find_all(exp.Table)
        )
        text = re.sub(rf"(?i)\b(?:{aliases})\.(?=[a-z])", "", text)
        text = re.sub(r"(?i)\b(?:cheaper|costing less) than\b", "price below", text)
        text = re.sub(r"(?i)\b(?:dearer|more expensive|costing more) than\b", "price above", text)
        self._left, self._known = text.casefold(), known
        self._said = words.stems(text)
        self._used: list[Field] = []
        self._is_lost = False

    def edits(self) -> list[Edit]:
        """Empty unless all of it is understood."""
        values = self._values()
        self._left = phrases.in_digits(self._left)
        found: list[Edit] = [*self._comparisons(), *self._limits(), *self._orders(), *self._dates()]
        freed = self._freed(values)
        negated = bool(self._take(phrases.NEGATION))
        is_one_matter = len(values) == 1 and all(isinstance(each, Order) for each in found)
        if self._is_lost or (negated and not is_one_matter):
            return []
        found += self._filters(values, freed, negated=negated)
        names = [
            *(field.table.name for field in self._known.fields),
            *(field.column.name for field in self._used),
            *(each.alias_or_name for each in self._known.query.selects),
        ]
        subject = words.stems(" ".join([self._known.request, *names]))
        rest = [each for each in words.split(self._left) if each not in IDLE]
        return found if all(words.stem(each) in subject for each in rest) else []

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := re.search(pattern, self._left):
            self._left = f"{self._left[: found.start()]} {self._left[found.end() :]}"
        return found

    def _filters(
        self, values: dict[Field, list[str]], freed: list[Field], *, negated: bool
    ) -> Iterator[Filter | Widening]:
        """To include cancelled orders is not to keep only those."""
        adds = not negated and not re.search(phrases.ONLY, self._left)
        adds = adds and bool(re.search(phrases.ALSO, self._left))
        self._left = re.sub(phrases.ALSO, "", self._left)
        if values and (adds or negated) and self._take(phrases.EVERY):
            freed = [*freed, *values]
        yield from map(Widening, dict.fromkeys(freed))
        for field, own in values.items():
            if not adds:
                yield Filter.among(field, own, negated=negated)
            elif field not in freed:
                yield Widening(field, tuple(own))

    def _freed(self, values: dict[Field, list[str]]) -> list[Field]:
        """The columns that are no longer to be filtered: "any status", or "all orders"."""
        filtered = [
            each
            for each in self._known.fields
            if conditions_on(self._known.query, each) or each.column.name.lower() == "status"
        ]
        # Of "all orders", a period or a bound stays, since the question is mostly about that.
        kinds = {(table, column) for table, column, _ in self._known.values if filtered}
        freed = []
        for field in filtered:
            table, column = (words.stems(each.name) for each in (field.table, field.column))
            for found in re.finditer(phrases.WHATEVER, self._left):
                said = [words.stems(found["name"]), words.stems(found["name"] + found["more"])]
                if table in said:
                    is_kind = (field.table.sql_name, field.column.sql_name) in kinds
                    if is_kind and not values and re.match(phrases.EVERY, found["lead"]):
                        freed.append((field, found["lead"]))
                elif said[0] and said[0] <= column and field not in values:
                    freed.append((field, found["lead"]))
        for field, lead in freed:
            self._used.append(field)
            self._take(rf"\b{re.escape(lead)}\b")
        return [field for field, _ in freed]

    def _values(self) -> dict[Field, list[str]]:
        """With every spelling that the column has of each: `cat`, `Cat ` and `CAT`."""
        fields = {(f.table.sql_name, f.column.sql_name): f for f in self._known.fields}
        spellings: dict[str, dict[Field, list[str]]] = {}
        for table, column, value in self._known.values:
            plain, field = value.strip().casefold(), fields.get((table, column))
            if (
                field
                and plain.removesuffix("y") in self._left
                and plain not in IDLE
                and not (plain.isdigit() or _ISO.match(plain))
            ):
                spellings.setdefault(plain, {}).setdefault(field, []).append(value)
        found: dict[Field, list[str]] = {}
        for plain in sorted(spellings, key=len, reverse=True):
            forms = re.sub("y$", "(?:y|ies)", re.escape(plain)) + "(?:e?s)?"
            if self._take(rf"(?<![\w’])(?<!\w'){forms}(?!\w)"):
                own = spellings[plain]
                field = max(own, key=lambda each: (each in found, self._fit(each)))
                found.setdefault(field, []).extend(own[field])
                self._used.append(field)
        return found

    def _fit(self, field: Field) -> tuple[int, int, int]:
        column, table = (words.stems(each.name) for each in (field.column, field.table))
        return len(column & self._said), len(table & self._said), -len(field.keys)

    def _comparisons(self) -> Iterator[Filter | Bound]:
        named = [
            each
            for each in self._known.fields
            if _NUMERIC.search(each.column.type.lower())
            and not (each.column.primary_key or each.column.references)
            and self._fit(each)[0]
        ]
        field = self._likeliest(named)
        figures = [
            (sum(words.likeness(e, self._said) for e in words.stems(each.alias)), place, each.alias)
            for place, each in enumerate(self._known.query.selects, 1)
        ]
        fit, place, name = max(figures)
        if not (field or fit):
            return
        tests, self._left = phrases.bounds(self._left)
        for test in tests:
            if field and self._fit(field)[0] >= fit:
                self._used.append(field)
                yield Filter(field, test)
            else:
                yield Bound(place, name, test)

    def _likeliest(self, fields: Sequence[Field]) -> Field | None:
        """None if the clause does not tell them apart."""
        best = max(map(self._fit, fields), default=None)
        found = [each for each in fields if self._fit(each) == best]
        return found[0] if len(found) == 1 else None

    def _limits(self) -> Iterator[Limit]:
        query = self._known.query
        if self._take(phrases.NO_LIMIT):
            yield Limit(None)
        elif found := self._take(phrases.LIMIT) or self._take(phrases.ONE):
            said = found.groupdict()
            end = said["end"] or said.get("end2") or ""
            highest = None
            is_the_querys = query.args.get("order") and end in phrases.BY_THE_QUERY
            if re.fullmatch(f"{phrases.HIGH}|{phrases.LOW}", end) and not is_the_querys:
                highest = bool(re.fullmatch(phrases.HIGH, end))
            yield Limit(
                int(said.get("rows") or said.get("rows2") or said.get("rows3") or 1), highest
            )
            # "The top three by name" asks for another ranking than the query has.
            if (key := re.search(r"\bby (.*)", self._left)) and not re.search(
                phrases.SORT, self._left
            ):
                ranking = _names(query)[_ranking_place(query)]
                self._is_lost |= not words.stems(key[1]) & _name_stems(ranking)

    def _orders(self) -> Iterator[Order]:
        down, up, alphabet, sort = map(
            self._take, (phrases.DOWN, phrases.UP, phrases.ALPHABET, phrases.SORT)
        )
        if not (down or up or alphabet or sort):
            return
        query = self._known.query
        names = _names(query)
        key = re.search(r"(?<=\bby ).*", self._left)
        wanted = words.stems(key[0]) if key else frozenset()
        shared = [len(wanted & _name_stems(name)) for name in names]
        if max(shared):
            place = shared.index(max(shared))
            self._left = re.sub(r"\bnames?\b", "", self._left)
        elif key:
            self._is_lost = True
            return
        else:
            place = _first_name(names) if alphabet else _ranking_place(query)
        yield Order(place + 1, names[place], bool(down))

    def _dates(self) -> Iterator[Filter]:
        tests, rest = period(self._left)
        # SQLite keeps a date as text, which only its values tell from other text.
        written = {(t, c) for t, c, value in self._known.values if tests and _ISO.match(value)}
        dated = [
            each
            for each in self._known.fields
            if _DATED.search(each.column.type.lower())
            or (each.table.sql_name, each.column.sql_name) in written
        ]
        if tests and (field := self._likeliest(dated)):
            self._left = rest
            self._used.append(field)
            yield from (Filter(field, each, as_text=each.startswith("LIKE")) for each in tests)


def _name_stems(name: str) -> frozenset[str]:
    return words.stems(" ".join("name" if each == "nm" else each for each in words.split(name)))


def _first_name(names: Iterable[str]) -> int:
    return next((place for place, each in enumerate(names) if "name" in _name_stems(each)), 0)


def _names(query: exp.Select) -> list[str]:
    return [each.alias_or_name or each.sql() for each in query.selects]


def _ranking_place(query: exp.Select) -> int:
    """That of the column which the query sorts by, or else of its last."""
    order, names = query.args.get("order"), _names(query)
    name = order.expressions[0].this.name if order else ""
    return names.index(name) if name in names else len(names) - 1
