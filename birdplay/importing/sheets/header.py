"""Tell a table's header from the titles above it, and its rows from the lines below them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from birdplay.importing.sheets.dates import dates
from birdplay.importing.sheets.numbers import numbers
from birdplay.importing.sheets.spelling import NO_VALUE

_MOST_TITLE_ROWS = 30
_YEAR = re.compile(r"(19|20)[0-9]{2}")
_BRACKETED = re.compile(r"\(\D.*\)|\[\D.*\]")
_UNIT = re.compile(r"[-%€$£]|°[CF]|[kmµ]?[gmlsW]|cm|kWh|km/h|m/s|min|h|days|years|[A-Z]{3}|pcs")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt(summe)?|totaal|totale|итого|合计):?")
_FOOTNOTE = re.compile(r"(?i)(sources?|notes?|quelle|(generated|exported)[\w ]*):|[*©#] ?\w")
_CLOSING = re.compile(r"```|\(\d+ rows?( affected)?\)")


@lru_cache(4096)
def _kind(cell: str) -> str | None:
    if not any(map(str.isdigit, cell)):
        return None
    if cell.isdigit() or numbers([cell], None, False):
        return "number"
    return "date" if dates([cell], None) else None


@dataclass(frozen=True)
class Row:
    cells: list[str]
    first_line: int = 0
    last_line: int = 0

    @cached_property
    def filled(self) -> dict[int, str]:
        return {place: cell.strip() for place, cell in enumerate(self.cells) if cell.strip()}

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.filled.values()).split())

    @property
    def is_remark(self) -> bool:
        """A comment, a Markdown fence, or a detail such as `Exported:` beside its value."""
        cells = list(self.filled.values())
        is_detail = [cell.endswith(":") for cell in cells] == [True, False]
        return is_detail or cells[0].startswith(("# ", "```"))


def _typed(rows: Sequence[Row]) -> dict[int, str]:
    """The columns that hold mostly numbers, or mostly dates."""
    kinds: dict[int, list[str | None]] = {}
    for row in rows[:20]:
        for place, cell in row.filled.items():
            if cell.lower() not in NO_VALUE:
                kinds.setdefault(place, []).append(_kind(cell))
    return {
        place: kind
        for place, each in kinds.items()
        for kind in ("number", "date")
        if 2 * each.count(kind) > len(each)
    }


def first_row(rows: Sequence[Row]) -> int:
    """The place of the first row that is no title. No row is empty."""
    start = 0
    for place in range(1, min(len(rows), _MOST_TITLE_ROWS)):
        if _are_titles(rows[start:place], rows[place], rows[place + 1 :]):
            start = place
    return start


def _are_titles(above: Sequence[Row], row: Row, below: Sequence[Row]) -> bool:
    others = [each for each in above if not each.is_remark]
    if not others or row.is_remark:
        last = above[-1]
        # `# Name,Town`, with one word for each column, is a header and no comment.
        words = last.text.split()[1:]
        is_names = len(words) == len(row.filled) and all(map(str.isidentifier, words))
        is_named_above = len(last.filled) == len(row.filled) > 1 and (
            not is_header(row, below) or (is_names and not _typed(below))
        )
        return not (others or row.is_remark or is_named_above)
    widest = max(len(each.filled) for each in others)
    is_apart = row.first_line > above[-1].last_line + 1
    if len(row.filled) < widest + (not is_apart) or widest > 2 < len(others):
        return False
    if widest > 1 and len(others) > 2 and _typed(others[1:]):
        return False  # They are a table of their own.
    is_words = not any(map(_kind, row.filled.values()))
    named = [n for n in _typed(below) if n in row.filled and not _kind(row.filled[n])]
    named = [n for n in named if row.filled[n].lower() not in NO_VALUE]
    if widest == 1 and len(row.filled) > 1:
        # pandas leaves the first of two columns unnamed.
        is_beside = len(row.filled) == 2 and min(others[-1].filled) > min(row.filled)
        if is_beside and not is_apart:
            return is_words and bool(named)
        if 2 * sum(len(each.cells) == 1 for each in below) > len(below):
            return False  # There is one column, and this value has the separator in it.
        return is_words or (bool(_typed(below)) and is_header(row, below))
    if len(row.filled) == widest:
        is_details = widest == 1 or any(_kind(c) for each in others for c in each.filled.values())
        return (
            is_words and bool(named) and is_details and len(others) < 10 and not _typed(others[1:])
        )
    if is_words and any(all(n not in each.filled for each in others) for n in named):
        return True
    is_wider = 2 * sum(len(each.filled) > widest for each in below) > len(below)
    return is_words and is_apart and is_wider and widest <= 2


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """False only if it is like the rows below in every column of numbers or dates."""
    typed = {n: kind for n, kind in _typed(below).items() if n in row.filled}
    cells = [row.filled[n] for n in typed]
    if not typed:
        return bool(below) or not all(map(_kind, row.filled.values()))
    if any(_kind(row.filled[n]) != kind for n, kind in typed.items()):
        return True
    if all(map(_YEAR.fullmatch, cells)):
        return not all(_YEAR.fullmatch(r.filled.get(n, "2000")) for r in below for n in typed)
    counts = ([str(first + n) for n in range(len(cells))] for first in (0, 1))
    return len(cells) > 2 and cells in counts


def names(upper: Row, lower: Row) -> list[str]:
    """Where two rows name the columns, the upper names the blanks and tells repeats apart."""
    groups = upper.filled if len(upper.filled) > 1 else {}
    own = list(lower.filled.values())
    found, group = [], ""
    for place in range(len(lower.cells)):
        group, name = groups.get(place, group), lower.filled.get(place, "")
        is_repeated = own.count(name) > 1
        found.append(f"{group} {name}".strip() if is_repeated else name or groups.get(place, ""))
    return found


def is_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row beneath the header gives units, such as kg or (EUR)."""
    if not all(_BRACKETED.fullmatch(c) or _UNIT.fullmatch(c) for c in row.filled.values()):
        return False
    typed = _typed(below)
    is_only_nulls = all(cell.lower() in NO_VALUE for cell in row.filled.values())
    return (
        bool(typed.keys() & row.filled.keys())
        and all(n in typed or _BRACKETED.fullmatch(c) or c == "-" for n, c in row.filled.items())
        and not (is_only_nulls and len(row.cells) == 1)
    )


def is_footnote(row: Row, width: int, is_apart: bool) -> bool:
    if len(row.cells) == 1 and _CLOSING.fullmatch(row.text):
        return True
    return is_apart and len(row.filled) == 1 < width and bool(_FOOTNOTE.match(row.text))


def totals(row: Row) -> dict[int, str]:
    """Its numbers, if it calls itself a row of totals."""
    words = [cell for cell in row.filled.values() if not _kind(cell)]
    is_named = len(words) == 1 and _TOTAL.fullmatch(words[0])
    return {n: cell for n, cell in row.filled.items() if is_named and _kind(cell) == "number"}
