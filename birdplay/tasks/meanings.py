"""How a column's meaning is named in a key, and found by any spelling of its table and column.

A key holds names in lower case, as the official files do. Only where that would not tell two apart
does it hold a table with its schema, as in `public."Users"`, or a column in double quotes.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import TypeVar

_Found = TypeVar("_Found")
_PART = r'"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\]|\'[^\']+\'|[^."`\[]+'
_TYPED = re.compile(rf"(?:({_PART})\s*\.\s*)?({_PART})")
_USUAL_SCHEMA = "public"


def key_part(text: str) -> str:
    """In lower case, except for what is in double quotes."""
    pieces = re.split(r'("[^"]*")', text.strip())
    return "".join(piece if n % 2 else piece.lower() for n, piece in enumerate(pieces))


def exact_table(schema: str, name: str) -> str:
    return ".".join(
        each if re.fullmatch(r"[a-z_][a-z0-9_]*", each) else exact_column(each)
        for each in (schema or _USUAL_SCHEMA, name)
    )


def exact_column(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table_keys(schema: str, table: str) -> list[str]:
    return [exact_table(schema, table), exact_column(table), table.lower()]


def column_keys(schema: str, table: str, column: str) -> list[tuple[str, str]]:
    """The keys that may name a column of the catalogue, the most exact first."""
    return list(product(table_keys(schema, table), (exact_column(column), column.lower())))


def of_column(
    meanings: Mapping[tuple[str, str], _Found], schema: str, table: str, column: str
) -> _Found | None:
    """The names are the catalogue's own, with no quotes."""
    keys = column_keys(schema, table, column)
    return next((meanings[key] for key in keys if key in meanings), None)


def of_typed(meanings: Mapping[tuple[str, str], _Found], table: str, column: str) -> _Found | None:
    """The names are as somebody typed them: bare or quoted, with a schema or without."""
    found = (
        of_column(meanings, schema, name, field)
        for schema, name in _readings(table)
        for _, field in _readings(column)
    )
    return next((each for each in found if each is not None), None)


def typed_key(table: str, column: str) -> tuple[str, str]:
    """A key under which `of_column` finds what was looked up by these names."""
    (schema, name), (_, field) = (list(_readings(each))[-1] for each in (table, column))
    owner, field = (each if each == each.lower() else exact_column(each) for each in (name, field))
    return exact_table(schema, name) if schema else owner, field


def _readings(text: str) -> Iterator[tuple[str, str]]:
    """A schema and a name: first letter for letter, and last as SQL would fold them."""
    found = _TYPED.fullmatch(text := text.strip())
    if not (found and '"' in text):
        yield "", text
    if found:
        parts = [(part or "").strip() for part in found.groups()]
        yield _unquoted(parts[0]), _unquoted(parts[1])
        schema, name = (_unquoted(p if p[:1] in "\"`['" else p.lower()) for p in parts)
        yield schema, name


def _unquoted(part: str) -> str:
    if len(part) > 2 and part[0] + part[-1] in ('""', "``", "[]", "''"):
        return part[1:-1].replace('""', '"')
    return part
