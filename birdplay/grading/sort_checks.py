"""Find a gold whose result rests on NULLs that sort first, or on numbers that sort as text.

Each finding is proved by two rewrites of the gold, which have the same plan: one keeps its order,
and one mends it. So rows that merely tie never make them differ.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from birdplay.db import lexer
from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.db.values import MIXED_TYPE, TEXT_TYPE
from birdplay.grading import sort_sites
from birdplay.grading.findings import Evidence, Kind
from birdplay.grading.result_checks import change, rerun_seconds
from birdplay.grading.sort_sites import Site
from birdplay.tasks.dataset import Dialect

_MOST_SITES = 12
_MOST_VALUES = 10_000
_TEXT_TYPES = {TEXT_TYPE, 1042, 1043, MIXED_TYPE}
# With a leading zero it is a code, such as a postcode, and no number.
_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,24})(\.[0-9]+)?")
_NO_VALUE = ("", "-", "?", "n/a", "na", "none", "null", "unknown")
_MAY_ORDER = {
    Dialect.SQLITE: re.compile(r"\b(order|min|max|between)\b|[<>]"),
    Dialect.POSTGRES: re.compile(r"\b(order|min|max|between)\b| [<>]=? '|' [<>]"),
}
_PADDED = {
    Dialect.SQLITE: "printf('%040.12f', {})",
    Dialect.POSTGRES: "lpad(round({}, 12)::text, 40, '0')",
}


@dataclass(frozen=True)
class SortChecks:
    snapshot: Snapshot
    gold: Sequence[str]
    result: Result
    limits: Limits

    def __iter__(self) -> Iterator[Evidence]:
        if not _MAY_ORDER[self.snapshot.dialect].search(self._last.outline):
            return  # Parsing takes longer than most golds do.
        try:
            tree = sort_sites.with_plain_keys(sqlglot.parse_one(self._last.text, self._dialect))
            if tree.find(exp.Rand):
                return
            checks = (
                (Kind.NULL_SORTS_FIRST, map(self._null_first, self._top_keys(tree))),
                (Kind.SORTED_AS_TEXT, map(self._as_text, self._text_sites(tree))),
            )
            for kind, found in checks:
                detail = next(filter(None, islice(found, _MOST_SITES)), None)
                if detail and self._is_faithful(tree):
                    yield kind, detail
        except (SqlglotError, RecursionError):
            return

    def _top_keys(self, tree: exp.Expr) -> list[Site]:
        """Whoever writes NULLS FIRST means it."""
        return [] if "nulls first" in self._last.outline else list(sort_sites.top_keys(tree))

    def _text_sites(self, tree: exp.Expr) -> list[Site]:
        return list(sort_sites.text_sites(tree, coerces=self.snapshot.dialect is Dialect.SQLITE))

    def _null_first(self, site: Site) -> str | None:
        value, key = self._sql(site.value), self._sql(site.node)
        kept, mended = (f"({value}) IS NULL {way}, {key}" for way in ("DESC", "ASC"))
        if not (difference := self._difference(site, site.node, kept, mended)):
            return None
        return (
            f"A row whose {value} is NULL wins, since {self.snapshot.dialect.label} puts NULLs "
            f"first in ORDER BY {key}. With NULLs last, {difference}."
        )

    def _as_text(self, site: Site) -> str | None:
        numbers = self._numbers(site)
        if not (pair := next(((a, b) for a, b in pairwise(numbers) if float(a) > float(b)), None)):
            return None
        node, value = site.node, self._sql(site.value)
        if isinstance(node, exp.Ordered):
            place, kept, mended = site.value, f"({value}) || ''", self._number(value)
            what = f"ORDER BY {self._sql(node)} sorts"
        elif isinstance(node, exp.Min | exp.Max):
            place = node
            while isinstance(place.parent, exp.Filter | exp.Window) and place.arg_key == "this":
                place = place.parent
            # Behind a padded copy of its number, the winner keeps its spelling for what uses it.
            raised = f"{self._number(value)} + {abs(int(min(map(float, numbers)))) + 1}"
            padded = _PADDED[self.snapshot.dialect].format(raised)
            keyed = f"CASE WHEN {raised} IS NOT NULL THEN {padded} || ({value}) END"
            kept, call = self._sql(place), self._sql(node)
            mended = f"substr({kept.replace(call, f'{node.key}({keyed})', 1)}, 41)"
            what = f"{call} compares"
        else:
            numeric = node.copy()
            for each in list(numeric.iter_expressions()):
                each.replace(
                    exp.var(each.name if each.is_string else self._number(self._sql(each)))
                )
            place, kept, mended = node, self._sql(node), self._sql(numeric)
            what = f"{kept} compares"
        if not (difference := self._difference(site, place, kept, mended)):
            return None
        return (
            f"{what} numbers as text, in which '{pair[0]}' comes before '{pair[1]}'. "
            f"As numbers, {difference}."
        )

    def _numbers(self, site: Site) -> list[str]:
        """Its values in the order of text, if all of them are numbers that are held as text."""
        queries = sort_sites.value_queries(site, _MOST_VALUES, self._dialect)
        found = next((each for each in map(self._run, queries) if not each.error), None)
        if not found or found.type_oids[-1] not in _TEXT_TYPES:
            return []
        texts = {(row[-1] or "").strip() for row in found.rows}
        numbers = {each for each in texts if each.lower() not in _NO_VALUE}
        if not numbers or not all(map(_NUMBER.fullmatch, numbers)):
            return []
        if isinstance(site.node, exp.Predicate):
            bounds = (each for each in site.node.iter_expressions() if each is not site.value)
            numbers |= {str(each.to_py()) for each in bounds}
        return sorted(numbers)

    def _number(self, sql: str) -> str:
        blanks = ", ".join(f"'{each}'" for each in _NO_VALUE)
        number = f"CAST({sql} AS NUMERIC)"
        return f"CASE WHEN lower(trim({sql})) NOT IN ({blanks}) THEN {number} END"

    def _difference(self, site: Site, place: exp.Expr, kept: str, mended: str) -> str | None:
        after = self._run(sort_sites.replaced(place, mended, self._dialect))
        if after.error or after.rows == self.result.rows:
            return None
        before = self._run(sort_sites.replaced(place, kept, self._dialect))
        moved = site.is_last_sort and before.rows != after.rows
        if before.error or not (moved or Counter(before.rows) != Counter(after.rows)):
            return None
        return change(self.result, after)

    def _is_faithful(self, tree: exp.Expr) -> bool:
        """What went through sqlglot is believed only if it gives the gold's rows."""
        again = self._run(self._sql(tree))
        return not again.error and Counter(again.rows) == Counter(self.result.rows)

    def _run(self, sql: str) -> Result:
        texts = [*self.gold[:-1], self.gold[-1][: self._last.start] + sql]
        seconds = rerun_seconds(self.result, self.limits)
        return self.snapshot.run(texts, replace(self.limits, seconds=seconds))

    def _sql(self, node: exp.Expr) -> str:
        return node.sql(self._dialect, comments=False)

    @property
    def _dialect(self) -> str:
        return self.snapshot.dialect.value

    @cached_property
    def _last(self) -> lexer.Statement:
        return lexer.split(self.gold[-1], self.snapshot.dialect)[-1]
