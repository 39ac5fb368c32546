"""The changes to a query that a hint can ask for. Each says what it does when it is printed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from birdplay.db.catalog import Table, TableColumn, literal

_FURTHEST = 2
"""A filter may be so many foreign keys away from a table that the query reads."""


@dataclass(frozen=True)
class Field:
    """A column, and the way to it from a table that the query reads."""

    table: Table
    column: TableColumn
    keys: tuple[tuple[Table, TableColumn], ...] = ()

    def __str__(self) -> str:
        return f"{self.table.title}.{self.column.name}"


@dataclass(frozen=True)
class Filter:
    field: Field
    test: str
    """SQL that follows the column, such as `> 3`."""
    as_text: bool = False
    values: tuple[str, ...] = ()
    """Those that it keeps or, if it is `negated`, leaves out."""
    negated: bool = False

    @classmethod
    def among(cls, field: Field, values: Sequence[str], *, negated: bool) -> "Filter":
        listed = ", ".join(map(literal, values))
        one, many = ("<>", "NOT IN") if negated else ("=", "IN")
        test = f"{many} ({listed})" if len(values) > 1 else f"{one} {listed}"
        return cls(field, test, values=tuple(values), negated=negated)

    def __str__(self) -> str:
        return f"keep the rows where {self.field} {self.test}"

    def apply(self, query: exp.Select, dialect: str) -> exp.Select:
        first, _ = (*self.field.keys, (self.field.table, None))[0]
        for source in list(query.find_all(exp.Table)):
            if source.name.lower() == first.name.lower() and (select := source.parent_select):
                where = select.args.get("where")
                parts = list(_conjuncts(where.this)) if where else []
                kept = [each for each in parts if not self._overrides(each, source)]
                alias = source.args["alias"].this if source.alias else source.this
                own = sqlglot.parse_one(self._condition(alias.sql(dialect)), dialect)
                select.set("where", exp.Where(this=exp.and_(*kept, own, copy=False)))
        return query

    def _condition(self, alias: str) -> str:
        inner, closing = f"{alias}.", ""
        condition = ""
        for _, key in self.field.keys:
            table, column = key.target or ("", "")
            condition += f"{inner}{key.sql_name} IN (SELECT {column} FROM {table} WHERE "
            inner, closing = "", f"{closing})"
        name = inner + self.field.column.sql_name
        test = f"{f'CAST({name} AS text)' if self.as_text else name} {self.test}"
        if self.negated and self.field.column.nullable:
            test = f"({test} OR {name} IS NULL)"
        return condition + test + closing

    def _overrides(self, condition: exp.Expr, source: exp.Table) -> bool:
        """Whether the query's own condition on the column would stand in the hint's way."""
        own, columns = source.alias_or_name, condition.find_all(exp.Column)
        named = {f"{each.table or own}.{each.name}".lower() for each in columns}
        if not self.values or named != {f"{own}.{self.field.column.name}".lower()}:
            return False
        wanted = {each.name.lower() for each in condition.find_all(exp.Literal)}
        excluded = wanted <= {each.lower() for each in self.values}
        return not self.negated or (isinstance(condition, exp.EQ | exp.In) and excluded)


@dataclass(frozen=True)
class Widening:
    """It loosens the query's own conditions on a column."""

    field: Field
    values: tuple[str, ...] = ()
    """Those that are to count too. With none, any value does."""

    def __str__(self) -> str:
        if not self.values:
            return f"keep the rows whatever their {self.field}"
        test = Filter.among(self.field, self.values, negated=False).test
        return f"also keep the rows where {self.field} {test}"

    def apply(self, query: exp.Select, dialect: str) -> exp.Select:
        for condition, column in conditions_on(query, self.field):
            parent = condition.parent
            if self.values:
                condition.replace(exp.paren(exp.or_(condition, column.isin(*self.values))))
            elif isinstance(parent, exp.Where):
                parent.pop()
            elif isinstance(parent, exp.And):
                parent.replace(parent.right if condition is parent.left else parent.left)
            else:
                condition.replace(exp.true())
        return query


@dataclass(frozen=True)
class Bound:
    """On a column that the query computes."""

    place: int
    """Counting from 1."""
    name: str
    test: str

    def __str__(self) -> str:
        return f"keep the results where {self.name} {self.test}"

    def apply(self, query: exp.Select, dialect: str) -> exp.Select:
        figure = query.selects[self.place - 1].unalias()
        add = query.having if figure.find(exp.AggFunc) else query.where
        return add(f"{figure.sql(dialect)} {self.test}", dialect=dialect)


@dataclass(frozen=True)
class Limit:
    rows: int | None
    highest: bool | None = None
    """Which end of the ranking is wanted. None is its beginning."""

    def __str__(self) -> str:
        end = {True: "highest", False: "lowest", None: "first"}[self.highest]
        return "keep every row" if self.rows is None else f"keep the {end} {self.rows}"

    def apply(self, query: exp.Select, dialect: str) -> exp.Select:
        if self.highest is not None:
            order = query.args.get("order")
            first, *rest = order.expressions if order else [None]
            key = first.this.sql(dialect) if first else len(query.selects)
            query = query.order_by(_key(key, self.highest), *rest, append=False, dialect=dialect)
        query.set("limit", None)
        return query if self.rows is None else query.limit(self.rows)


@dataclass(frozen=True)
class Order:
    place: int
    """Of the result's column, counting from 1."""
    name: str
    descending: bool

    def __str__(self) -> str:
        return f"sort by {self.name}, {'descending' if self.descending else 'ascending'}"

    def apply(self, query: exp.Select, dialect: str) -> exp.Select:
        if query.args.get("limit"):  # To sort must not change which rows are the top three.
            query = exp.select("*").from_(query.subquery("kept"))
        return query.order_by(_key(self.place, self.descending), append=False, dialect=dialect)


Edit = Filter | Widening | Bound | Limit | Order


def edited(sql: str, edits: Sequence[Edit], dialect: str) -> str:
    """Only the last order counts, and it comes after the limits."""
    if not edits or not (query := parsed(sql, dialect)):
        return sql
    orders = [each for each in edits if isinstance(each, Order)]
    for edit in [each for each in edits if each not in orders] + orders[-1:]:
        query = edit.apply(query, dialect)
    return query.sql(dialect, pretty=True)


def parsed(sql: str, dialect: str) -> exp.Select | None:
    """None unless it is one SELECT."""
    try:
        query = sqlglot.parse_one(sql, dialect)
    except sqlglot.errors.SqlglotError:
        return None
    return query if isinstance(query, exp.Select) else None


def fields_of(query: exp.Select, tables: Sequence[Table]) -> list[Field]:
    """The columns that a filter can reach, the nearest first."""
    read = {each.name.lower() for each in query.find_all(exp.Table)}
    by_name = {table.sql_name: table for table in tables}
    reached = [table for table in tables if table.name.lower() in read]
    found = [Field(table, column) for table in reached for column in table.columns]
    for field in found:  # It grows as it is read.
        target = field.column.target and by_name.get(field.column.target[0])
        if target and target not in reached and len(field.keys) < _FURTHEST:
            reached.append(target)
            keys = (*field.keys, (field.table, field.column))
            found += [Field(target, column, keys) for column in target.columns]
    return found


def conditions_on(query: exp.Select, field: Field) -> list[tuple[exp.Expr, exp.Column]]:
    """Those that test the column alone, and choose rows instead of computing a figure."""
    names = {each.alias_or_name.lower(): each.name.lower() for each in query.find_all(exp.Table)}
    found: list[tuple[exp.Expr, exp.Column]] = []
    for condition in query.find_all(exp.Predicate):
        columns = list(condition.find_all(exp.Column))
        if len(columns) != 1 or condition.find(exp.Select):
            continue
        table = names.get(columns[0].table.lower(), field.table.name.lower())
        named = (table, columns[0].name.lower())
        is_own = named == (field.table.name.lower(), field.column.name.lower())
        if is_own and not condition.find_ancestor(exp.Case, exp.If, exp.Filter, exp.Having):
            whole: exp.Expr = condition
            while isinstance(whole.parent, exp.Not | exp.Paren):
                whole = whole.parent
            found.append((whole, columns[0]))
    return found


def _key(key: object, descending: bool) -> str:
    return f"{key} DESC NULLS LAST" if descending else f"{key}"


def _conjuncts(condition: exp.Expr) -> Iterator[exp.Expr]:
    yield from condition.flatten(unnest=False) if isinstance(condition, exp.And) else [condition]
