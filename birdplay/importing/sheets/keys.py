"""Suggest primary and foreign keys from the columns' names, and try them on every row."""

import re
from collections.abc import Iterator, Mapping, Sequence

from birdplay.errors import InputError, did_you_mean
from birdplay.importing.sheets.columns import Column, Table
from birdplay.importing.sheets.plan import Key

Tables = Mapping[str, Table]
_ENDING = re.compile(r"_?(id|code|key|number|no|nr)$")
_OF_ITS_OWN_KIND = re.compile(r"(parent|manager|supervisor|boss)_?id|reports_?to")
_KEY_TYPES = ("bigint", "text", "uuid")


def suggested_keys(tables: Tables) -> list[Key]:
    primary = [
        key
        for table in tables.values()
        if (key := next((k for k in _primary(table) if not _fault(tables, k)), None))
    ]
    foreign: dict[tuple[str, str], Key] = {}
    for target in (key for key in primary if len(key.columns) == 1):
        for key in _foreign(tables, target):
            place = key.table, key.columns[0]
            is_mutual = Key(target.table, target.columns, Key(*place[:1], key.columns))
            if place not in foreign and is_mutual not in foreign.values():
                foreign |= {} if _fault(tables, key) else {place: key}
    return [*primary, *foreign.values()]


def accepted_keys(tables: Tables, written: Sequence[str]) -> list[Key]:
    """With the primary key that each foreign key needs. One that a row belies is refused."""
    keys = [Key.parse(each) for each in written]
    keys = list(dict.fromkeys([*keys, *(key.target for key in keys if key.target)]))
    for key in keys:
        if fault := _fault(tables, key):
            column, cell, skip, problem = fault
            grid = tables[key.table].grid
            line = grid.line_of(column.place, cell, skip) if skip >= 0 else None
            raise grid.origin.error(f"{key} cannot be a key, since {problem}.", line)
    return keys


def _stems(table: str) -> set[str]:
    name = table.rstrip("_")
    return {name, name.removesuffix("s"), name.removesuffix("es"), re.sub("ies$", "y", name)}


def _primary(table: Table) -> Iterator[Key]:
    """The likeliest first."""
    usable = [c for c in table.columns if c.type in _KEY_TYPES and (c.cells or c.stated)]
    own = {"", *_stems(table.name)}
    named = [c for c in usable if _ENDING.search(c.name) and _ENDING.sub("", c.name) in own]
    first = table.columns[0]
    is_id = first in usable and bool(_ENDING.search(first.name))
    pair = table.columns[:2]
    is_link = len(pair) == 2 and all(c in usable and _ENDING.search(c.name) for c in pair)
    # In order_items, order_id is unique only by chance.
    is_part = is_link and table.name.startswith(f"{_ENDING.sub('', first.name)}_")
    is_likely = first in usable and (is_id or first.type != "bigint") and not is_part
    yield from (Key(table.name, (column.name,)) for column in named + [first] * is_likely)
    if is_id and len(pair) == 2 and pair[1].type in (*_KEY_TYPES, "date"):
        yield from [Key(table.name, (first.name, pair[1].name))] * (
            is_link or bool(re.search("line|position|date|day|year", pair[1].name))
        )


def _foreign(tables: Tables, target: Key) -> Iterator[Key]:
    """Small numbers lie within any id, so a number must also be named for its table."""
    (parent,) = _columns(tables, target)
    stems = _stems(target.table)
    is_own = _ENDING.sub("", parent.name) in stems
    for table in tables.values():
        for column in table.columns:
            if column is parent or column.type != parent.type or not column.cells:
                continue
            stem = _ENDING.sub("", column.name).rstrip("_")
            is_named = any(stem == each or stem.endswith(f"_{each}") for each in stems)
            if table.name == target.table:
                is_likely = bool(_OF_ITS_OWN_KIND.fullmatch(column.name)) or is_named
            else:
                is_same = column.name == parent.name and bool(stem)
                is_its_own = stem in ("", *_stems(table.name)) and not is_own
                is_alike = column.type != "bigint" and not column.cells.keys().isdisjoint(
                    parent.cells
                )
                is_likely = is_named or ((is_same or is_alike) and not is_its_own)
            if is_likely:
                yield Key(table.name, (column.name,), target)


def _columns(tables: Tables, key: Key) -> list[Column]:
    known = {f"{t.name}.{c.name}": c for t in tables.values() for c in t.columns}
    for name in (names := [f"{key.table}.{each}" for each in key.columns]):
        if name not in known:
            raise InputError(f"There is no column {name} for a key.{did_you_mean(name, known)}")
    return [known[name] for name in names]


def _value(column: Column) -> str:
    return f"{column.stored}::bigint" if column.type == "bigint" else column.stored


def _fault(tables: Tables, key: Key) -> tuple[Column, str | None, int, str] | None:
    """The column, its cell, how many like it come before (-1 if unknown), and what is wrong."""
    columns, grid = _columns(tables, key), tables[key.table].grid
    first, values = columns[0], [_value(column) for column in columns]
    if key.target:
        parents = _columns(tables, key.target)
        if len(columns) > 1 or [first.type] != [parent.type for parent in parents]:
            return first, None, -1, "a foreign key joins one column to another of the same type"
        held = f"SELECT {_value(parents[0])} AS held FROM {tables[key.target.table].grid.relation}"
        rest = f"ANTI JOIN ({held}) ON held = {values[0]} WHERE {values[0]} NOT NULL LIMIT 1"
        for (cell,) in grid.select([f"c{first.place}"], rest):
            return first, cell, 0, f"{key.target.table} has no {cell[:60]}"
        return None
    for column in columns:
        for (cell,) in grid.select([f"c{column.place}"], f"WHERE {column.stored} IS NULL LIMIT 1"):
            return column, cell, 0, f"{column.name} has no value"
    for cells in grid.select(
        [f"({value})::text" for value in values],
        f"GROUP BY {', '.join(values)} HAVING count(*) > 1 LIMIT 1",
    ):
        skip = 1 if len(columns) == 1 else -1
        return first, cells[0], skip, f"{', '.join(cells)[:60]} is there more than once"
    return None
