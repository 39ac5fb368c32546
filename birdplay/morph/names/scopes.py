"""Find what each name in a statement stands for, and so what it becomes.

Aliases stay. A bare column in a select list passes its new name on to whatever reads that query.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sqlglot import exp

from birdplay.morph.names.mapping import Columns, Mapping
from birdplay.morph.parsing import name_of
from birdplay.tasks.dataset import Dialect

_Write = exp.Insert | exp.Update | exp.Delete
STATEMENTS = (exp.Query, exp.Insert, exp.Update, exp.Delete)


@dataclass(frozen=True)
class _Relation:
    name: str
    columns: Columns
    new: str = ""
    """What the name becomes, if it is a table's own."""
    made: bool = False
    """The task made it, with SQL that is renamed word by word."""
    opaque: bool = False
    """A function or a system table, whose columns are unknown and stay."""


@dataclass(frozen=True)
class _Scope:
    outer: "_Scope | None" = None
    ctes: dict[str, Columns] = field(default_factory=dict)
    relations: list[_Relation] = field(default_factory=list)
    outputs: Columns = field(default_factory=list)

    def inner(self) -> "_Scope":
        return _Scope(self, dict(self.ctes))

    def outwards(self) -> Iterator["_Scope"]:
        yield self
        yield from self.outer.outwards() if self.outer else ()


def new_names(tree: exp.Expr, mapping: Mapping, text: str) -> list[tuple[exp.Expr, str]]:
    """Each identifier that changes, with its new name."""
    resolver = _Resolver(mapping, text)
    resolver.statement(tree, _Scope())
    return resolver.found


class _Resolver:
    def __init__(self, mapping: Mapping, text: str) -> None:
        self._mapping = mapping
        self._text = text
        self.found: list[tuple[exp.Expr, str]] = []

    def statement(self, node: exp.Expr, outer: _Scope) -> Columns:
        """Gives the columns that it returns."""
        scope = outer.inner()
        self._ctes(node, scope)
        if isinstance(node, _Write):
            return self._write(node, scope)
        if isinstance(node, exp.Select):
            return self._select(node, scope)
        if not isinstance(node, exp.SetOperation | exp.Subquery):
            self._rest(node, scope)
            return []
        outputs = self.statement(node.this, scope)
        others = self.statement(node.expression, scope) if node.expression else []
        self._rest(node, replace(scope, outputs=outputs + others), "this", "expression")
        return outputs

    def _ctes(self, node: exp.Expr, scope: _Scope) -> None:
        with_ = node.args.get("with_") or exp.With()
        for cte in with_.expressions:
            name = self._name(cte.args["alias"].this)
            # SQLite needs no RECURSIVE. What the first branch returns is what the others read.
            recursive = with_.args.get("recursive") or self._mapping.dialect is Dialect.SQLITE
            if recursive and isinstance(cte.this, exp.SetOperation):
                first = next(n for n in cte.this.dfs() if not isinstance(n, exp.SetOperation))
                scope.ctes[name] = self._aliased(cte, self.statement(first, scope))
            scope.ctes[name] = self._aliased(cte, self.statement(cte.this, scope))

    def _select(self, node: exp.Select, scope: _Scope) -> Columns:
        self._sources(node, scope)
        outputs = self._outputs(node.expressions, scope)
        self._rest(node, replace(scope, outputs=outputs), "expressions", "from_", "joins")
        return outputs

    def _write(self, node: _Write, scope: _Scope) -> Columns:
        listed = node.this.expressions if isinstance(node.this, exp.Schema) else []
        table = node.this.this if isinstance(node.this, exp.Schema) else node.this
        if isinstance(node, exp.Insert) and node.expression:
            self.statement(node.expression, scope)
        target = self._table(table, _Scope())
        alone = _Scope(relations=[target])
        for name in listed:
            self._note(name, self._bare(name, alone))
        scope.relations.append(target)
        if isinstance(node, exp.Insert):
            scope.relations.append(replace(target, name="excluded", new=""))
        self._sources(node, scope)
        for each in node.args.get("using") or ():
            self._source(each, scope)
        for assignment in node.expressions:
            self._visit(assignment.this, alone)
            self._visit(assignment.expression, scope)
        self._rest(node, scope, "this", "expression", "expressions", "from_", "using", "returning")
        returning = node.args.get("returning")
        return self._outputs(returning.expressions, scope) if returning else []

    def _sources(self, node: exp.Expr, scope: _Scope) -> None:
        if from_ := node.args.get("from_"):
            self._source(from_.this, scope)
        for join in node.args.get("joins") or ():
            self._source(join.this, scope)
            for name in join.args.get("using") or ():
                identifier = name.this if isinstance(name, exp.Column) else name
                self._note(identifier, self._bare(identifier, scope))
            self._rest(join, scope, "this", "using")

    def _source(self, node: exp.Expr, scope: _Scope) -> None:
        inner = node.this
        if isinstance(node, exp.Table) and isinstance(inner, exp.Identifier):
            relation = self._table(node, scope)
        elif isinstance(node, exp.Subquery) and isinstance(node.unnest(), exp.Table):
            # Joins in brackets.
            start = len(scope.relations)
            self._source(inner, scope)
            relation = _Relation("", [c for each in scope.relations[start:] for c in each.columns])
        elif isinstance(inner, exp.Query):
            beside = scope if isinstance(node, exp.Lateral) else replace(scope, relations=[])
            relation = _Relation("", self.statement(inner, beside))
        else:
            self._rest(node, scope, "joins")
            relation = _Relation("", [], opaque=True)
        if not relation.name:
            relation = self._under_its_alias(node, relation)
        scope.relations.append(relation)
        self._sources(node, scope)

    def _table(self, node: exp.Table, scope: _Scope) -> _Relation:
        name, schema = self._name(node.this), self._name(node.args.get("db"))
        if not schema and name in scope.ctes:
            relation = _Relation(name, scope.ctes[name])
        elif table := self._mapping.table(name, schema):
            relation = _Relation(name, table.columns, table.new)
            self._note(node.this, table.new)
        else:
            system = (schema or name).startswith(("pg_", "sqlite_", "information_schema"))
            relation = _Relation(name, [], made=not system, opaque=system)
        return self._under_its_alias(node, relation) if self._alias(node) else relation

    def _under_its_alias(self, node: exp.Expr, relation: _Relation) -> _Relation:
        columns = self._aliased(node, relation.columns)
        return replace(relation, name=self._alias(node), new="", columns=columns)

    def _outputs(self, projections: list[exp.Expr], scope: _Scope) -> Columns:
        outputs: Columns = []
        for each in projections:
            self._visit(each, scope)
            if isinstance(each, exp.Alias):
                outputs.append((self._name(each.args["alias"]), ""))
            elif isinstance(each, exp.Star | exp.Column) and each.is_star:
                table = self._name(each.args.get("table"))
                outputs += [c for r in scope.relations if table in ("", r.name) for c in r.columns]
            else:
                outputs.append(self._unaliased(each, scope))
        return outputs

    def _unaliased(self, node: exp.Expr, scope: _Scope) -> tuple[str, str]:
        """PostgreSQL names a cast after what is cast."""
        while isinstance(node, exp.Paren | exp.Cast | exp.Collate | exp.Bracket):
            node = node.this
        if isinstance(node, exp.Column):
            return self._name(node.this), self._column(node, scope)
        return "", ""

    def _rest(self, node: exp.Expr, scope: _Scope, *done: str) -> None:
        for child in node.iter_expressions():
            if child.arg_key not in (*done, "with_", "alias"):
                self._visit(child, scope)

    def _visit(self, node: exp.Expr, scope: _Scope) -> None:
        # A long chain of ANDs is as deep as it is long, so this does not recurse.
        for each in node.walk(prune=lambda n: isinstance(n, (*STATEMENTS, exp.Column))):
            if isinstance(each, STATEMENTS):
                self.statement(each, scope)
            elif isinstance(each, exp.Column):
                self._note(each.this, self._column(each, scope))
                if owner := self._relation(each.args.get("table"), scope):
                    self._note(each.args["table"], owner.new)

    def _column(self, node: exp.Column, scope: _Scope) -> str:
        name = self._name(node.this)
        if node.table:
            owner = self._relation(node.args["table"], scope)
            return self._bare(node.this, _Scope(relations=[owner])) if owner else ""
        # Only here does a name in the select list come before a column.
        order = node.parent.parent if isinstance(node.parent, exp.Ordered) else None
        if order and isinstance(order.parent, exp.Query):
            for old, new in scope.outputs:
                if old == name:
                    return new
        return self._bare(node.this, scope)

    def _bare(self, identifier: exp.Expr, scope: _Scope) -> str:
        if not (name := self._name(identifier)):
            return ""
        relations = [each for level in scope.outwards() for each in level.relations]
        for level in scope.outwards():
            for old, new in [c for each in level.relations for c in each.columns] + level.outputs:
                if old == name:
                    return new
        if whole_row := self._relation(identifier, scope):
            return whole_row.new
        # SQLite takes a double-quoted word that names nothing for a string.
        is_text = self._mapping.dialect is Dialect.SQLITE and identifier.args.get("quoted")
        unknown = is_text or any(each.opaque for each in relations)
        if unknown and not any(each.made for each in relations):
            return ""
        return self._mapping.column_by_word(name, self._text)

    def _relation(self, identifier: object, scope: _Scope) -> _Relation | None:
        name = self._name(identifier)
        every = (each for level in scope.outwards() for each in level.relations)
        return next((each for each in every if name and each.name == name), None)

    def _alias(self, node: exp.Expr) -> str:
        return self._name(alias.this) if (alias := node.args.get("alias")) else ""

    def _aliased(self, node: exp.Expr, columns: Columns) -> Columns:
        """`AS t(a, b)` names the first columns anew."""
        listed = alias.columns if (alias := node.args.get("alias")) else []
        names = [each.this if isinstance(each, exp.ColumnDef) else each for each in listed]
        return [(self._name(each), "") for each in names] + columns[len(names) :]

    def _name(self, node: object) -> str:
        return name_of(node, self._mapping.dialect)

    def _note(self, identifier: exp.Expr, new: str) -> None:
        if new:
            self.found.append((identifier, new))
