"""Names for tables and columns that SQL takes without quotes."""

import re
import unicodedata
from collections.abc import Iterable

_RESERVED = """all analyse analyze and any array as asc asymmetric authorization binary both case
    cast check collate collation column concurrently constraint create cross current_catalog
    current_date current_role current_schema current_time current_timestamp current_user default
    deferrable desc distinct do else end except false fetch for foreign freeze from full grant group
    having ilike in initially inner intersect into is isnull join lateral leading left like limit
    localtime localtimestamp natural not notnull null offset on only or order outer overlaps placing
    primary references returning right select session_user similar some symmetric system_user table
    tablesample then to trailing true union unique user using variadic verbose when where window
    with"""
_SYSTEM_COLUMNS = "tableoid xmin cmin xmax cmax ctid"
_TAKEN = frozenset(f"{_RESERVED} {_SYSTEM_COLUMNS}".split())
_SIGNS = str.maketrans({"%": " percent ", "#": " number ", "'": "", "’": ""})
_MOST_BYTES = 58
"""PostgreSQL keeps 63, and a number may be added."""


def sql_name(text: str) -> str:
    """Blank if the text has no letter or digit."""
    plain = unicodedata.normalize("NFKC", text).lower().translate(_SIGNS)
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    name = "_".join(kept.split())
    if re.match(r"\d|pg_|zz_last_", name):
        name = f"_{name}"
    name = name.encode()[:_MOST_BYTES].decode(errors="ignore").rstrip("_")
    return f"{name}_" if name in _TAKEN else name


def distinct(names: Iterable[str]) -> list[str]:
    """A repeat is numbered, and never takes a name that another has by right."""
    wanted = list(names)
    given: dict[str, None] = {}
    for name in wanted:
        free, number = name, 1
        while free in given or (number > 1 and free in wanted):
            number += 1
            free = f"{name.rstrip('_')}_{number}"
        given[free] = None
    return list(given)
