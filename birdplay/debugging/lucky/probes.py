"""Ask the database which stored rows a query keeps, and which it only just leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from birdplay.db import catalog
from birdplay.db.result import TextRow
from birdplay.debugging.lucky.query import Query, aggregates, conjuncts
from birdplay.debugging.lucky.rows import Changes, Row
from birdplay.debugging.lucky.schema import Relation
from birdplay.debugging.lucky.trials import Trials
from birdplay.settings import MAX_WITNESS_ROWS
from birdplay.tasks.dataset import Dialect

_MOST_SAMPLES = 60
_MOST_MEASURED = 1_000
_LONGEST_LIST = 5_000


@dataclass(frozen=True)
class Sample:
    """A row of a query's result, with the stored rows behind it."""

    values: TextRow
    tables: dict[str, Relation]
    listed: str

    @cached_property
    def members(self) -> list[dict[str, str]]:
        """For each joined row, its rows' ids by their aliases. Only a group has several."""
        joined = (zip(self.tables, ids.split("|"), strict=False) for ids in self.listed.split(";"))
        return [{alias: id_ for alias, id_ in pairs if id_} for pairs in joined]

    def joined(self, trials: Trials, member: int = 0) -> dict[str, Row]:
        ids = self.members[member].items()
        return {a: row for a, id_ in ids for row in fetch(trials, self.tables[a], [id_])}


def probe(
    trials: Trials,
    query: Query,
    select: exp.Select,
    *,
    without: Sequence[exp.Expr] = (),
    also: Sequence[exp.Expr] = (),
    values: Sequence[exp.Expr] = (),
    ungrouped: bool = False,
    first: exp.Expr | None = None,
    changes: Changes = (),
) -> list[Sample]:
    """Its rows before any LIMIT: `without` some conjuncts, and with others `also`."""
    tables, grouped = query.tables(select), aggregates(select)
    sources = [select.args.get("from_"), *(select.args.get("joins") or ())]
    aliases = {each.this.alias_or_name for each in sources if each}
    inner = aliases | {each.alias for each in select.find_all(exp.Table, exp.Subquery)}

    def kept(clause: str) -> list[exp.Expr]:
        """A conjunct that needs the row of an outer query cannot be asked by itself."""
        return [
            each
            for each in conjuncts(select.args.get(clause))
            if not any(each is other for other in without)
            and all(not c.table or c.table in inner for c in each.find_all(exp.Column))
        ]

    new = select.copy()
    for clause in ("where", "having", "limit", "offset", "distinct"):
        new.set(clause, None)
    new.where(*(each.copy() for each in (*kept("where"), *also)), copy=False)
    if grouped and not ungrouped:
        new.having(*(each.copy() for each in kept("having")), copy=False)
    elif grouped:
        new.set("group", None)
    if (grouped and ungrouped) or first or not new.args.get("order"):
        new.set("order", exp.Order(expressions=[first]) if first else None)
        if not new.args.get("group"):
            new.set("expressions", [])
    ids = _ids(tables, query.dialect, grouped=grouped and not ungrouped)
    new.select(*(each.copy() for each in values), exp.Var(this=ids), copy=False)
    if query.dialect is Dialect.POSTGRES:  # Its plans, and so its order, can change by themselves.
        new.order_by(exp.Literal.number(len(new.selects)), copy=False)
    most = _MOST_MEASURED if values and not first else _MOST_SAMPLES
    rows = trials.ask(query.alone(new.limit(most, copy=False), select), changes)
    return [Sample(row[-1 - len(values) : -1], tables, _whole(row[-1] or "")) for row in rows]


def fetch(trials: Trials, relation: Relation, ids: Sequence[str]) -> list[Row]:
    listed = ", ".join(map(catalog.literal, ids))
    return trials.rows(relation, f"{relation.row_id('t')} IN ({listed})", MAX_WITNESS_ROWS)


def behind(trials: Trials, samples: Sequence[Sample], *, whole: bool = True) -> Iterator[list[Row]]:
    """All the rows of each table, or as many as may be changed if they need not be `whole`."""
    for alias, relation in samples[0].tables.items() if samples else ():
        ids = {m[alias]: None for sample in samples for m in sample.members if alias in m}
        if ids and (len(ids) <= MAX_WITNESS_ROWS or not whole):
            yield from filter(None, [fetch(trials, relation, list(ids))])


def _ids(tables: dict[str, Relation], dialect: Dialect, *, grouped: bool) -> str:
    each = (relation.row_id(catalog.quoted(alias)) for alias, relation in tables.items())
    ids = " || '|' || ".join(f"coalesce(CAST({id_} AS text), '')" for id_ in each) or "''"
    if not grouped:
        return ids
    listed = f"string_agg({ids}, ';' ORDER BY {ids})" if tables else "''"
    listed = f"group_concat({ids}, ';')" if dialect is Dialect.SQLITE else listed
    return f"substr({listed}, 1, {_LONGEST_LIST})"


def _whole(listed: str) -> str:
    return listed.rpartition(";")[0] if len(listed) == _LONGEST_LIST else listed
