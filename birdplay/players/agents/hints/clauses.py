"""Read one clause of a hint as limits, an order and filters, on the names and values at hand.

A clause counts only if every word of it is accounted for, so that none is half followed.
"""

import calendar
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlglot import exp

from birdplay.players.agents.hints.edits import Bound, Edit, Field, Filter, Limit, Order
from birdplay.players.users.scripted import words

if TYPE_CHECKING:
    from birdplay.solvers.stages.value_index import Value

IDLE = frozenset(
    """a add all an and are at be been by column consider count counted do does filter for from give
    had has have i in include is it just keep list look made me must need of on ones only or
    order our placed please record records restrict result results return row rows s should show
    t take that the their them those to use via want was we were where which who whose
    with""".split()  # noqa: SIM905
)
NEGATION = (
    r"\b(?:do(?:es)?n.t|(?:is|are|was|were)n.t|not|no|never|without|except|exclud\w+|ignor\w+"
    r"|leav\w+ out|skip|drop|omit|remove)\b|!=|<>"
)
_HIGH = r"top|best|highest|largest|biggest|greatest|most(?: \w+)?"
_LOW = r"bottom|worst|lowest|smallest|fewest|least(?: \w+)?"
_BY_THE_QUERY = ("top", "best", "worst")
"""They mean the head of the query's own ranking, whichever way that runs."""
_LIMIT = re.compile(
    rf"(?<!\bat )\b(?:(?P<end>{_HIGH}|{_LOW}|first|limit(?:ed)?(?: it)?(?: to)?)[ -](?P<rows>\d+)"
    rf"|(?P<rows2>\d+) (?P<end2>{_HIGH}|{_LOW}|rows?|results?|lines?)"
    rf"|(?:only|just|show|return|list)(?: me)?(?: the)? (?P<rows3>\d{{1,3}}))\b(?!\.\d)"
)
_ONE = re.compile(
    r"\b(?:only|just) the (?:single )?(?P<end>top|best|worst|highest|lowest)"
    r"(?:[ -]\w+[^s\W]\b)?\s*$"
)
_NO_LIMIT = (
    r"\b(?:(?:no|without a|remove the|drop the) limit|all of them|(?:every|all the) rows?)\b"
)
_DOWN = (
    r"\b(?:desc(?:ending)?|decreasing|reverse|z to a|high(?:est)? to low(?:est)?"
    r"|(?:highest|largest|biggest|most(?: \w+)?|best|latest|newest) first)\b"
)
_UP = (
    r"\b(?:asc(?:ending)?|increasing|low(?:est)? to high(?:est)?"
    r"|(?:lowest|smallest|fewest|least(?: \w+)?|earliest|oldest) first)\b"
)
_ALPHABET = r"\b(?:alphabetical(?:ly)?|a to z)\b"
_SORT = r"\b(?:sort(?:ed)?|rank(?:ed)?|order(?:ed)?(?= (?:\w+ ){0,2}by\b))\b"
_OPERATORS = {
    ">=": "at least|no (?:less|fewer) than|>=",
    "<=": "at most|no more than|up to|<=",
    ">": "(?:more|greater|higher) than|above|over|>",
    "<": "(?:less|fewer|lower) than|below|under|<",
    "=": "equal to|equals|exactly|=",
}
_NUMERIC = re.compile(r"int|num|dec|real|doub|float")
_MONTHS = [name.lower() for name in calendar.month_name]


@dataclass(frozen=True)
class Vocabulary:
    query: exp.Select
    fields: Sequence[Field]
    values: Sequence["Value"]
    request: str


class Clause:
    def __init__(self, text: str, known: Vocabulary) -> None:
        self._left, self._known = text.casefold(), known
        self._said = words.stems(text)
        self._used: list[Field] = []
        self._is_lost = False

    def edits(self) -> list[Edit]:
        """Empty unless all of it is understood."""
        values = self._values()
        self._left = re.sub(r"[a-z]+", lambda word: words.in_digits(word[0]), self._left)
        self._left = re.sub(r"\b([2-9])0[ -](\d)\b", r"\1\2", self._left)  # Twenty-five
        found: list[Edit] = [*self._comparisons(), *self._limits(), *self._orders()]
        negated = bool(self._take(NEGATION))
        found += self._dates()
        is_one_matter = len(values) == 1 and all(isinstance(each, Order) for each in found)
        if self._is_lost or (negated and not is_one_matter):
            return []
        found += [Filter.among(field, own, negated=negated) for field, own in values.items()]
        names = [
            *(field.table.name for field in self._known.fields),
            *(field.column.name for field in self._used),
            *(each.alias_or_name for each in self._known.query.selects),
        ]
        subject = words.stems(" ".join([self._known.request, *names]))
        rest = [each for each in words.split(self._left) if each not in IDLE]
        return found if all(words.stem(each) in subject for each in rest) else []

    def _take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        if found := re.search(pattern, self._left):
            self._left = f"{self._left[: found.start()]} {self._left[found.end() :]}"
        return found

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
                and not plain.isdigit()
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
            (len(words.stems(each.alias) & self._said), place, each.alias)
            for place, each in enumerate(self._known.query.selects, 1)
        ]
        fit, place, name = max(figures)
        for operator, said in _OPERATORS.items() if field or fit else ():
            if found := self._take(rf"(?<![a-z<>!])(?:{said}) ?[$€£]?(-?\d+(?:\.\d+)?)\b"):
                test = f"{operator} {found[1]}"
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
        if self._take(_NO_LIMIT):
            yield Limit(None)
        elif found := self._take(_LIMIT) or self._take(_ONE):
            said = found.groupdict()
            end = said["end"] or said.get("end2") or ""
            highest = None
            is_the_querys = query.args.get("order") and end in _BY_THE_QUERY
            if re.fullmatch(f"{_HIGH}|{_LOW}", end) and not is_the_querys:
                highest = bool(re.fullmatch(_HIGH, end))
            yield Limit(
                int(said.get("rows") or said.get("rows2") or said.get("rows3") or 1), highest
            )
            # "The top three by name" asks for another ranking than the query has.
            if (key := re.search(r"\bby (.*)", self._left)) and not re.search(_SORT, self._left):
                ranking = _names(query)[_ranking_place(query)]
                self._is_lost |= not words.stems(key[1]) & _name_stems(ranking)

    def _orders(self) -> Iterator[Order]:
        down, up, alphabet, sort = map(self._take, (_DOWN, _UP, _ALPHABET, _SORT))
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
        dated = [f for f in self._known.fields if re.search("date|time", f.column.type.lower())]
        if not (field := self._likeliest(dated)):
            return
        year = self._take(r"\b(?:19|20)\d\d\b")
        month = self._take(rf"\b(?:{'|'.join(_MONTHS[1:])})\b")
        if year or month:
            self._used.append(field)
            pattern = f"{year[0] if year else '____'}-"
            pattern += f"{_MONTHS.index(month[0]):02}-" if month else ""
            yield Filter(field, f"LIKE '{pattern}%'", as_text=True)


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
