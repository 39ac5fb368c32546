"""How the values of a column are written, and how PostgreSQL is to be given them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from birdplay.db.catalog import literal

SPACES = " \t\n\xa0\u202f"
NO_VALUE = frozenset(
    {"", "na", "n/a", "n.a.", "null", "none", "nan", "nat", "<na>", "\\n", "-", "--", "–", "—"}
    | {"?", ".", "#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"0000-00-00", "0000-00-00 00:00:00"}
)
"""In lower case. They are NULL only among typed values: in text, NA may be Namibia."""
NO_TEXT = ("NULL", "\\N", "#N/A")
_TRUTHS = {"true": "false", "yes": "no", "t": "f", "y": "n", "wahr": "falsch", "ja": "nein"}
_TRUTHS |= {"vrai": "faux", "oui": "non", "verdadero": "falso"}


@dataclass(frozen=True)
class Spelling:
    type: str
    pattern: str
    """It is no wider than the values seen, so that one of a new kind is noticed.

    Python and DuckDB must read it alike.
    """
    convert: Callable[[str], str] = str
    """From SQL for a value that matches, to SQL for the text that PostgreSQL reads."""
    check: Callable[[str], str] | None = None
    """SQL that is NULL for a value which matches and is impossible, as 31 February is."""
    way: str | None = None
    """The order of dates or the decimal mark that it takes, if any."""
    note: str = ""
    """For the column's meaning."""
    warning: str = ""


GUARDED_CODE = Spelling("text", '="[-+0-9A-Za-z ]*"', """nullif(trim({}, '="'), '')""".format)
"""As programs write a code, so that Excel keeps its zeros."""


def fits(pattern: str, values: Collection[str]) -> bool:
    return all(map(re.compile(pattern).fullmatch, values))


def matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, {literal(pattern)})"


def listed(texts: Collection[str]) -> str:
    return f"({', '.join(map(literal, sorted(texts)))})"


def trimmed(cell: str) -> str:
    return f"trim({cell}, {literal(SPACES)})"


def booleans(values: Collection[str], wanted: str | None) -> list[Spelling]:
    """Unless it is wanted, a word needs its opposite: F alone may be a sex, and NO Norway."""
    truths = _TRUTHS | ({"1": "0"} if wanted else {})
    seen = {value.lower() for value in values}
    if not seen <= {*truths, *truths.values()} or wanted not in (None, "boolean"):
        return []
    is_paired = any({true, false} <= seen for true, false in truths.items())
    is_sure = wanted or is_paired or seen <= {"true", "false"}
    pattern = f"(?i:{'|'.join(seen)})"
    if not is_sure:
        return [Spelling("text", pattern)]
    if set(values) <= {"true", "false"}:
        return [Spelling("boolean", "true|false")]
    true = "|".join(seen & truths.keys()) or "true"
    return [Spelling("boolean", pattern, lambda cell: f"{matches(cell, f'(?i){true}')}::text")]
