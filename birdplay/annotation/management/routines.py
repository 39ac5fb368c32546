"""Propose calls of the functions and procedures that a gold defines, on values from the data."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from rapidfuzz import fuzz

from birdplay.annotation.management import values
from birdplay.annotation.management.change import Change
from birdplay.annotation.management.survey import MOMENT, NUMBER, Column, Object, Table, mentions
from birdplay.db.catalog import literal
from birdplay.tasks.checks import Check

_SIGNATURES = """
SELECT p.oid::regproc::text, prokind = 'p', prorettype::regtype::text, (
    SELECT json_agg(json_build_array(coalesce(name, ''), format_type(type, NULL), typcategory,
                                     coalesce(mode, 'i')) ORDER BY place)
    FROM unnest(coalesce(proallargtypes, proargtypes), proargnames, proargmodes)
         WITH ORDINALITY AS a (type, name, mode, place) JOIN pg_type t ON t.oid = type)
FROM pg_proc p WHERE proname = {} AND prokind <> 'a' AND pg_get_functiondef(p.oid) = {}
"""
_WRITES = re.compile(
    r"(?i)\b(insert\s+into|update\s+\S+\s+(\w+\s+)?set|delete\s+from|truncate|merge)\b"
)
_COMPARED = (
    r'"?\)*(?:::\w+)?\s*(?:[<>!=]+|i?like|between(?:\s+\w+\s+and)?)\s*(?:\w+\()*(?:\w+\.)?"?'
)
_CALL = r"(\w+\s*\([^()]*\))(?:::\w+)?"
_INTEGERS = ("smallint", "integer", "bigint")
_ALL_VALUES = 1_000
_LISTED_CALLS = 60
_ABSENT = {NUMBER: "-1", "S": "no such value"}


@dataclass(frozen=True)
class Routine:
    change: Change
    object: Object
    name: str
    is_procedure: bool
    parameters: tuple[Column, ...]
    outputs: tuple[int, ...]
    """The places at which a procedure's call has an OUT parameter."""

    @cached_property
    def text(self) -> str:
        return self.change.after.with_routines(self.object.definition)

    @property
    def writes(self) -> bool:
        return self.is_procedure or bool(_WRITES.search(self.text))

    def call(self, arguments: tuple[str | None, ...]) -> str:
        cells = zip(map(self.change.literal, arguments, self.parameters), self._types, strict=True)
        given = [cell + "::smallint" * (type_ == "smallint") for cell, type_ in cells]
        for place in self.outputs:
            given.insert(place, "NULL")
        return f"{'CALL' if self.is_procedure else 'SELECT'} {self.name}({', '.join(given)})"

    @cached_property
    def _types(self) -> list[str]:
        """To pass each argument as, so that it suits the other types that an answer may declare."""

        def narrowest(place: int, parameter: Column) -> str:
            source = self._source(place)
            if parameter.type in _INTEGERS and source and source[1].type in _INTEGERS:
                is_id = source[1].primary_key or source[1].references
                return min(
                    parameter.type, source[1].type if is_id else "bigint", key=_INTEGERS.index
                )
            return "numeric" if parameter.type in ("real", "double precision") else parameter.type

        return [narrowest(*each) for each in enumerate(self.parameters)]

    @cached_property
    def arguments(self) -> list[tuple[str | None, ...]]:
        """Combinations in which each value of each parameter occurs, as far as there is room."""
        pools = [self._pool(place) for place in range(len(self.parameters))]
        if len(pools) == 1:
            return [(each,) for each in pools[0]]
        # A prime stride keeps the parameters from moving in step.
        picks = (
            tuple(
                pool[(n + place * (n * 7 // 5 + 1)) % len(pool)] for place, pool in enumerate(pools)
            )
            for n in range(_LISTED_CALLS)
        )
        every = list(itertools.islice(itertools.product(*pools), _LISTED_CALLS + 1))
        return every if len(every) <= _LISTED_CALLS else list(dict.fromkeys(picks))

    @property
    def absent(self) -> list[tuple[str | None, ...]]:
        if not (self.parameters and self.change.speaks_of_nothing):
            return []
        unknown = _ABSENT.get(self.parameters[0].category)
        return [(unknown, *self.arguments[0][1:])] if unknown and self._source(0) else []

    def checks(self) -> Iterator[Check]:
        """For one that only reads."""
        after, title = self.change.after, f"{self.object.name} gives the right results"
        check = self.change.computing(title, "", any_column_order=True)
        if not self.parameters:
            query, ordered = f"SELECT * FROM {self.name}()", self.change.conditions.order
            yield check.model_copy(update={"query": query, "ordered": ordered})
            return
        calls, whole = [*self.arguments, *self.absent], self._on_every_value()
        if whole and not (result := after.run(whole)).error and not result.truncated:
            yield check.model_copy(update={"query": whole})
            calls = [*self.absent, *((each,) for each in self._edges(0))]
            check = check.model_copy(update={"title": f"{title} for unusual arguments"})
        refused = []
        if calls and after.run(self._on(calls)).error:
            refused = [each for each in calls if after.run(self._on([each])).error]
        if answered := [each for each in calls if each not in refused]:
            yield check.model_copy(update={"query": self._on(answered)})
        for each in values.spread(refused, 2):
            title = f"{self.call(each).removeprefix('SELECT ')} raises an error"
            yield Check(title=title, query=self._on([each]), fails=True)

    def _on(self, calls: list[tuple[str | None, ...]]) -> str:
        def row(arguments: tuple[str | None, ...], first: bool) -> str:
            pairs = zip(arguments, self.parameters, self._types, strict=True)
            # A bare number in a later row would widen the column to an integer.
            cells = (
                self.change.literal(value, parameter)
                + f"::{type_}" * (first or type_ == "smallint")
                for value, parameter, type_ in pairs
            )
            return f"({', '.join(cells)})"

        return self._over(f"VALUES {', '.join(row(e, not n) for n, e in enumerate(calls))}")

    def _on_every_value(self) -> str | None:
        if len(self.parameters) != 1 or self._derived(0) or not (source := self._source(0)):
            return None
        table, column = source
        cast = f"::{self._types[0]}" * (column.type != self._types[0])
        listed = f"SELECT DISTINCT {column.sql_name}{cast} FROM {table.sql_name}"
        listed += f" WHERE {column.sql_name} IS NOT NULL" * column.nullable
        return self._over(listed) if len(self._values(source)) <= _ALL_VALUES else None

    def _over(self, rows: str) -> str:
        names = ", ".join(f"argument_{n + 1}" for n in range(len(self.parameters)))
        return f"SELECT * FROM ({rows}) AS given ({names}),\n     {self.name}({names})"

    def _pool(self, place: int) -> list[str | None]:
        source, parameter = self._source(place), self.parameters[place]
        found = self._derived(place) or (self._values(source) if source else [])
        if values.step_of(parameter) == 1 and parameter.category == NUMBER:
            found = [each.partition(".")[0] for each in found]
        usual = ["1", "2", "5", "10", "50"] if parameter.category == NUMBER else []
        usual = ["true", "false"] if parameter.type == "boolean" else usual
        own = values.spread(found, _LISTED_CALLS // 2) or usual
        first: list[str | None] = [*own] or [values.made_up(parameter)]
        return list(dict.fromkeys([*first, *self._edges(place)]))

    def _edges(self, place: int) -> list[str]:
        """An id has none, and nor has a word that is looked up."""
        source, parameter = self._source(place), self.parameters[place]
        if source and (source[1].primary_key or source[1].references):
            return []
        body = self.text.partition("\nAS ")[2] or self.text
        found = values.edges(parameter, body) if parameter.category != "S" or not source else ()
        return [each for each in dict.fromkeys(found) if not each.startswith("-")]

    def _pattern(self, place: int) -> str:
        return rf"(?:\${place + 1}|{re.escape(self.parameters[place].name or '$0')})(?!\w)"

    def _derived(self, place: int) -> list[str]:
        """The values of a call that the parameter is compared with, such as a date's year."""
        own, parameter = self._pattern(place), self.parameters[place]
        pairs = re.findall(rf"(?i){_CALL}\s*[<>!=]+\s*{own}|{own}\s*[<>!=]+\s*{_CALL}", self.text)
        calls = [re.sub(r"(?i)\b[a-z_]\w*\.", "", "".join(each)) for each in pairs]
        is_year = parameter.category == NUMBER and "year" in parameter.name.lower().split("_")
        for table in self.change.original.tables.values():
            if not mentions(self.text, table.name):
                continue
            days = (
                c for c in table.columns if c.category == MOMENT and mentions(self.text, c.name)
            )
            for call in [*calls, *(f"extract(year FROM {c.sql_name})" for c in days if is_year)]:
                query = f"SELECT DISTINCT {call} FROM {table.sql_name} ORDER BY 1"
                if (
                    len(found := [row[0] for row in self.change.after.run(query).rows if row[0]])
                    > 1
                ):
                    return found
        return []

    def _values(self, source: tuple[Table, Column]) -> list[str]:
        table, name = source[0].sql_name, source[1].sql_name
        query = f"SELECT DISTINCT {name} FROM {table} WHERE {name} IS NOT NULL ORDER BY 1"
        return [row[0] or "" for row in self.change.after.run(query).rows]

    def _source(self, place: int) -> tuple[Table, Column] | None:
        """The column that the parameter is compared with, or else the one with a like name."""
        parameter, tables = self.parameters[place], self.change.original.tables
        own = self._pattern(place)

        def fit(found: tuple[Table, Column]) -> tuple[float, ...]:
            table, column = found
            name = rf"(?<!\w){re.escape(column.name)}(?!\w)"
            compared = re.search(rf"(?i){name}{_COMPARED}{own}|{own}{_COMPARED}{name}", self.text)
            read = mentions(self.text, table.name)
            alike = fuzz.partial_ratio(parameter.name, column.name) * (len(column.name) > 2)
            return bool(compared) and read, alike * (alike >= 80), read, column.primary_key

        suited = [
            (table, column)
            for table in tables.values()
            for column in table.columns
            if column.category == parameter.category and not table.is_view
        ]
        if not (best := max(suited, key=fit, default=None)):
            return None
        if not any(fit(best)[:2]) and parameter.category == NUMBER:
            return None
        # A key's own table has values that no row refers to.
        if (target := best[1].target) and (parent := tables.get(target[0])):
            return parent, parent.column(target[1]) or best[1]
        return best


def routines_of(change: Change) -> Iterator[Routine]:
    """Those that are asked for, and that can be called."""
    for each in change.asked_for(each for each in change.made if each.kind == "routine"):
        query = _SIGNATURES.format(literal(each.name), literal(each.definition))
        name, procedure, returns, listed = change.after.ask(query).rows[0]
        if (returns or "").endswith("trigger"):
            continue
        blank = Column("", "", True, False, None, "")
        declared = json.loads(listed or "[]")
        given = [replace(blank, name=n, type=t, category=c) for n, t, c, m in declared if m in "ib"]
        outputs = [n for n, each in enumerate(declared) if each[3] == "o" and procedure == "t"]
        yield Routine(change, each, name or "", procedure == "t", tuple(given), (*outputs,))
