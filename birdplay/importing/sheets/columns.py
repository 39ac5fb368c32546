"""Find the type of each column. It is proposed from a sample, and then tried on every row.

A value that does not fit joins the sample, and the type is proposed again.
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from birdplay.db.catalog import literal
from birdplay.importing.sheets.dates import dates
from birdplay.importing.sheets.grid import Grid
from birdplay.importing.sheets.names import distinct, sql_name
from birdplay.importing.sheets.numbers import numbers
from birdplay.importing.sheets.plan import TYPES, Choices
from birdplay.importing.sheets.spelling import (
    GUARDED_CODE,
    NO_TEXT,
    NO_VALUE,
    SPACES,
    Spelling,
    booleans,
    fits,
    listed,
    matches,
    trimmed,
)
from birdplay.options import DATES, DECIMAL

_SAMPLE_ROWS = 300
_COUNTEREXAMPLES = 50
_GLANCED = 10
_TESTS_AT_ONCE = 40
"""DuckDB's memory grows with the square of the filters in one query."""
_CODE = re.compile(
    r"(^|_)(id|code|no|nr|zip|postcode|plz|(tele)?phone|tel|mobile|fax|ean|upc|gtin|isbn|barcode"
    r"|sku|ssn|imei|(account|card|serial|tracking)(_number)?)(_?\d*)$"
)
_CODE_VALUE = re.compile(r"(?=.*[0-9])[-+0-9A-Z ]+")
_MAY_BE_CODE = re.compile(r"(_number|_num|nummer|[a-z]{3}((?<!pa)id|nr))$")
_DATE = re.compile(r"(^|_)(?<!_to_)(date|datum)(_|$)")
"""Sales in the year to date are no date."""
_BIRTH = re.compile(r"birth|geburt|naissance|nacimiento|(^|_)(dob|born|geboren)(_|$)")
_DATE_AS_NUMBER = "[3-5][0-9]{4}|(19|20)[0-9]{6}"


@dataclass
class Column:
    place: int
    name: str
    header: str
    wanted: str | None
    stated: str | None
    """The type that the file gives it."""
    has_points: bool
    cells: dict[str, None] = field(default_factory=dict)
    """The sample, in the order in which it was seen."""
    impossible: set[str] = field(default_factory=set)
    spellings: list[Spelling] = field(default_factory=list)
    """None for text, and two while the order of dates or the decimal mark is open."""

    @property
    def values(self) -> list[str]:
        stripped = (cell.strip(SPACES) for cell in self.cells)
        return [value for value in dict.fromkeys(stripped) if value.lower() not in NO_VALUE]

    @property
    def is_as_stated(self) -> bool:
        return bool(self.stated) and self.wanted in (None, self.stated)

    @property
    def type(self) -> str:
        if self.stated and self.is_as_stated:
            return self.stated
        return self.spellings[0].type if self.spellings else self.wanted or "text"

    @property
    def cell(self) -> str:
        """SQL for the value as it is written. It is only cleaned if the sample shows the need."""
        raw = f"c{self.place}"
        if self.cells and list(self.cells) == self.values:
            return raw
        return f"if(lower({trimmed(raw)}) IN {listed(NO_VALUE)}, NULL, {trimmed(raw)})"

    @property
    def stored(self) -> str:
        """SQL for the text that PostgreSQL is given."""
        raw = f"c{self.place}"
        if self.is_as_stated:
            return raw
        is_text = self.type == "text" and self.spellings != [GUARDED_CODE]
        if is_text or len(self.spellings) > 1:
            return f"""(CASE WHEN {raw} IN {listed(NO_TEXT)} THEN NULL WHEN {raw} >= '!' THEN {raw}
                WHEN {trimmed(raw)} <> '' THEN {raw} END)"""
        return self.spellings[0].convert(self.cell) if self.spellings else "NULL::text"

    def read(self, values: Collection[str]) -> list[Spelling]:
        wanted = self.wanted
        is_date = not wanted and _DATE.search(self.name) and fits(_DATE_AS_NUMBER, values)
        is_code = _CODE.search(self.name) or (
            _MAY_BE_CODE.search(self.name) and fits("[0-9]+", values)
        )
        found = (
            (dates(values, "date") if is_date else [])
            or booleans(values, wanted)
            or [GUARDED_CODE] * (not wanted and fits(GUARDED_CODE.pattern, values))
            or numbers(values, wanted, bool(is_code))
            or dates(values, wanted, is_past=bool(_BIRTH.search(self.name)))
        )
        return [each for each in found if not (self.has_points and each.way == "comma")]

    def propose(self) -> list[str]:
        """Gives SQL for each way in which a cell could prove the proposal wrong."""
        values = self.values
        if self.is_as_stated or self.wanted == "text":
            return []
        if not values:
            # Only an unnamed column must be known to be blank, since it is then left out.
            is_unseen = not self.header and not any(c.strip(SPACES) for c in self.cells)
            return [f"{trimmed(f'c{self.place}')} <> ''" if is_unseen else f"{self.cell} NOT NULL"]
        self.spellings = [] if self.impossible else self.read(values)
        return [
            f"NOT {matches(self.cell, each.pattern)}"
            + (
                f" OR ({self.cell} NOT NULL AND {each.check(self.cell)} IS NULL)"
                if each.check
                else ""
            )
            for each in self.spellings
        ]

    def odd_value(self) -> str | None:
        """What keeps a column from the type that it was given, or that most of its values have."""
        values = self.values
        if self.spellings or self.is_as_stated or self.wanted == "text" or not values:
            return None
        if self.impossible:
            return min(self.impossible)
        if not self.wanted and not any(self.read([value]) for value in values[:_GLANCED]):
            return None
        types = {v: next((each.type for each in self.read([v])), None) for v in values}
        odd = [value for value, type_ in types.items() if type_ in (None, "text")]
        are_codes = "bigint" in types.values() and any(map(_CODE_VALUE.fullmatch, odd))
        if not self.wanted and (2 * len(odd) > len(values) or are_codes):
            return None
        if odd:
            return odd[0]
        ends = range(1, len(values) + 1)
        return values[bisect_left(ends, True, key=lambda end: not self.read(values[:end]))]


@dataclass
class Table:
    name: str
    grid: Grid
    columns: list[Column]
    questions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str, grid: Grid, types: Mapping[str, str]) -> "Table":
        own = (sql_name(header) or f"column_{n}" for n, header in enumerate(grid.headers, 1))
        columns = [
            Column(
                n,
                each,
                grid.headers[n],
                types.get(f"{name}.{each}"),
                grid.types.get(n),
                n in grid.with_points,
            )
            for n, each in enumerate(distinct(own))
        ]
        return cls(name, grid, columns)

    def find_types(self, choices: Choices) -> None:
        for row in self.grid.select(["*"], f"LIMIT {_SAMPLE_ROWS}"):
            for column, cell in zip(self.columns, row, strict=True):
                if cell is not None:
                    column.cells[cell] = None
        doubted = self.columns
        while doubted:
            doubted = self._refuted(doubted)
        self.columns = [c for c in self.columns if c.header or "".join(c.cells).strip(SPACES)]
        proven = {c.spellings[0].way for c in self.columns if len(c.spellings) == 1}
        proven -= {"point"} if any(c.has_points for c in self.columns) else set()
        for column in self.columns:
            if len(column.spellings) > 1:
                self._settle(column, choices, proven)
            self._warn(column)

    def _refuted(self, columns: list[Column]) -> list[Column]:
        tests = [(column, test) for column in columns for test in column.propose()]
        asked = [f"min(c{c.place}, {_COUNTEREXAMPLES}) FILTER ({test})" for c, test in tests]
        parts = (asked[n : n + _TESTS_AT_ONCE] for n in range(0, len(asked), _TESTS_AT_ONCE))
        answers = [answer for part in parts for answer in self.grid.select(part)[0]]
        found: dict[int, dict[str, None]] = {}
        for (column, _), cells in zip(tests, answers, strict=True):
            found.setdefault(column.place, {}).update(dict.fromkeys(cells or ()))
        refuted = [column for column in columns if found.get(column.place)]
        for column in refuted:
            if found[column.place].keys() <= column.cells.keys():
                column.impossible = {cell.strip(SPACES) for cell in found[column.place]}
            column.cells |= found[column.place]
        return refuted

    def _settle(self, column: Column, choices: Choices, proven: set[str | None]) -> None:
        """Choose between two readings by the answer given, or else by the other columns."""
        ways = {each.way: each for each in column.spellings}
        option, given = (DATES, choices.dates) if "dmy" in ways else (DECIMAL, choices.decimal)
        shown = proven & ways.keys()
        # Whoever separates cells with commas does not set off thousands with points.
        is_plain = fits(r"[-+0-9.]+", column.values)
        if not shown and self.grid.is_comma_separated and is_plain:
            shown = {way for way in ways if way == "point"}
        if way := given or (shown.pop() if len(shown) == 1 else None):
            column.spellings = [ways[way]]
            return
        one, other = (each.convert(column.cell) for each in column.spellings)
        found = self.grid.select([column.cell], f"WHERE {one} <> {other} LIMIT 1")
        if not found:
            del column.spellings[1:]
            return
        value = found[0][0]
        where = self.grid.origin.at(self.grid.line_of(column.place, value), short=True)
        doubt = (
            "may have the day or the month first"
            if option is DATES
            else "may have a decimal mark, or a separator of thousands"
        )
        self.questions.setdefault(
            option.keyword,
            f"{where}: {value} in {column.name} {doubt}, and no other value shows which. "
            f"Say which, with {' or '.join(map(option, option.choices))}.",
        )

    def _warn(self, column: Column) -> None:
        grid, full_name = self.grid, f"{self.name}.{column.name}"
        grid.warnings += [f"{full_name} {s.warning}" for s in column.spellings[:1] if s.warning]
        if not (column.cells or column.stated) and any(each.cells for each in self.columns):
            why = " A formula has none until a spreadsheet saves it." * bool(grid.origin.sheet)
            grid.warnings.append(f"{full_name} has no values.{why}")
        if (odd := column.odd_value()) is None:
            return
        line, shown = grid.line_of(column.place, odd), literal(odd[:60])
        if column.wanted:
            label = TYPES.get(column.wanted, column.wanted)
            problem = f"{full_name} holds {shown}, which does not fit the type “{label}”."
            raise grid.origin.error(problem, line)
        where = grid.origin.at(line, short=True)
        grid.warnings.append(
            f"{where}: {shown} is unlike the rest of {full_name}, so that is text."
        )
