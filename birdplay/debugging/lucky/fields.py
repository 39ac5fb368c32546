"""Trace an expression back to the stored values that it is worked out from."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from birdplay.db.catalog import TableColumn
from birdplay.db.values import NumberText
from birdplay.debugging.lucky.query import Query
from birdplay.debugging.lucky.rows import NUMBER, Cell, Row
from birdplay.debugging.lucky.schema import Relation

_DEEPEST = 8
_EXTRACTS = (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar)


@dataclass(frozen=True)
class Field:
    """A column, or a member of the JSON that it holds."""

    relation: Relation
    position: int
    path: tuple[str, ...] = ()

    @property
    def column(self) -> TableColumn:
        return self.relation.columns[self.position]

    def get(self, row: Row) -> Cell:
        if not self.path:
            return row.cells[self.position]
        value = self._holder(_document(row.cells[self.position])).get(self.path[-1])
        if value is None or isinstance(value, str):
            return value
        return (NumberText if type(value) in (int, float) else str)(json.dumps(value))

    def put(self, row: Row, cell: Cell) -> Row:
        if not self.path:
            return row.but({self.position: cell})
        if not isinstance(document := _document(row.cells[self.position]), dict):
            return row
        plain = isinstance(cell, NumberText) or cell in ("true", "false")
        self._holder(document)[self.path[-1]] = json.loads(str(cell)) if plain else cell
        return row.but({self.position: json.dumps(document, ensure_ascii=False)})

    def _holder(self, document: Any) -> dict[str, Any]:
        for name in self.path[:-1]:
            document = document.get(name) if isinstance(document, dict) else None
        return document if isinstance(document, dict) else {}


def origins(query: Query, node: exp.Expr, depth: int = _DEEPEST) -> list[Field]:
    """Through CTEs and derived tables. Of a subquery, only what it returns counts."""
    found: list[Field] = []
    for part in node.walk(prune=lambda each: isinstance(each, exp.Query)):
        if isinstance(part, exp.Query) and depth:
            found += [f for each in outputs(part, 0) for f in origins(query, each, depth - 1)]
        elif isinstance(part, exp.Column) and depth:
            if field := stored(query, part):
                found.append(field)
            for each in definitions(query, part):
                found += origins(query, each, depth - 1)
    return list(dict.fromkeys(found))


def stored(query: Query, column: exp.Column) -> Field | None:
    relation = query.relation(query.source(column))
    if not relation or (position := relation.positions.get(column.name)) is None:
        return None
    return Field(relation, position, _path(column))


def definitions(query: Query, column: exp.Column) -> list[exp.Expr]:
    """What a column of a CTE or a derived table stands for, or an alias in an ORDER BY."""
    source, owner = query.source(column), column.find_ancestor(exp.Select, exp.SetOperation)
    if isinstance(source, Scope):
        owner = source.expression  # type: ignore[assignment]
    elif column.table or not column.find_ancestor(exp.Order):
        return []
    if not isinstance(owner, exp.Query) or column.name not in owner.named_selects:
        return []
    return list(outputs(owner, owner.named_selects.index(column.name)))


def outputs(node: exp.Expr, position: int) -> Iterator[exp.Expr]:
    """One for each side of a UNION."""
    node = node.unnest()
    if isinstance(node, exp.SetOperation):
        yield from (*outputs(node.left, position), *outputs(node.right, position))
    elif isinstance(node, exp.Select):
        yield from (each.unalias() for each in node.selects[position : position + 1])


def _path(node: exp.Expr) -> tuple[str, ...]:
    names: list[str] = []
    while node.arg_key == "this" and isinstance(node.parent, (*_EXTRACTS, exp.Paren)):
        node = node.parent
        if isinstance(key := node.args.get("expression"), exp.JSONPath):
            names += [each.name for each in key.expressions if isinstance(each, exp.JSONPathKey)]
        elif key and not NUMBER.fullmatch(key.name):
            names += [name.strip() for name in key.name.strip("{}").split(",")]
    return tuple(names)


def _document(cell: Cell) -> Any:
    try:
        return json.loads(cell or "")
    except ValueError:
        return None
