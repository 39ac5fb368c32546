"""The official server sorts text as glibc's `en_US.utf8`. Tell whether a database does too."""

from typing import LiteralString

import psycopg

OFFICIAL = "en_US.utf8"
LOCALES: tuple[LiteralString, ...] = (
    "LOCALE 'en_US.utf8'",
    "LOCALE 'en_US.UTF-8'",
    "LOCALE 'en-US'",
    "LOCALE_PROVIDER icu ICU_LOCALE 'en-US-u-ka-shifted' LOCALE 'C.UTF-8'",
    "LOCALE 'C.UTF-8'",
)
"""For CREATE DATABASE: those that come closest to it, in order."""
# In the official order. Bytes, ICU and glibc before 2.28 each put some of them in another.
_SAMPLE = ["1 1", "1-1", "11", "a", "A", "a-a", "a b", "ab", "a c", "b", "B", "_c", "é", "f"]


def is_official(collation: str) -> bool:
    """`collation` is a name that `measure` gave."""
    return collation.lower().replace("-", "") == OFFICIAL.lower()


def measure(connection: psycopg.Connection) -> str:
    """Name a database's order of text. Some systems sort otherwise under the official name."""
    found, order = connection.execute(
        "SELECT to_jsonb(d), ARRAY(SELECT word FROM unnest(%s::text[]) AS word ORDER BY word) "
        "FROM pg_database d WHERE datname = current_database()",
        [_SAMPLE],
    ).fetchall()[0]
    if icu := found.get("daticulocale") or found.get("datlocale"):
        return f"ICU {icu}"
    name = str(found["datcollate"])
    if not is_official(name):
        return name
    return OFFICIAL if order == _SAMPLE else f"{name} (unlike glibc’s)"
