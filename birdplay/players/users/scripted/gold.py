"""A phase's gold, parsed, and the columns that each part of it rests on."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from sqlglot import exp

from birdplay.db import lexer
from birdplay.players.users.scripted.columns import Column, Columns, Data
from birdplay.players.users.scripted.plain_sql import json_path, parse
from birdplay.tasks.dataset import Database

_Node = TypeVar("_Node", bound=exp.Expr)
_DOLLARS = re.compile(r"\$\w*\$")
# What is left of a PL/pgSQL statement is SQL, or an expression.
_PROCEDURAL = re.compile(
    r"(?i)^(?:begin |declare |else |return query |return |(?:els)?if .+? then )+"
    r"|\binto \w+ (?=from)"
)
_ASSIGNMENT = re.compile(r"(?is)(\w+) (?:\w+ )?: ?= (.+)")


class Gold:
    def __init__(self, texts: Sequence[str], database: Database, data: Data | None) -> None:
        statements = [each for text in texts for each in lexer.split(text)]
        self.code = " ; ".join(" ".join(each.tokens) for each in statements)
        """Without comments, and with a space between tokens."""
        outer = [tree for each in statements if (tree := parse(each.text))]
        self.trees = outer + [tree for each in statements for tree in _of_body(each)]
        self.is_query = bool(statements) and statements[-1].may_be_read and bool(outer)
        self.is_query &= not any(tree.find(exp.DML) for tree in outer)
        self.is_function = self.has(r"\breturns (?!trigger)")
        self.result = next(filter(None, map(_result_of, reversed(outer))), None)
        """The query whose rows are shown, or make a view or a table."""
        changes = [each for tree in outer for each in tree.find_all(exp.DML)]
        deletes = any(isinstance(each, exp.Delete) for each in changes)
        self.action = "delete" if deletes else "read" if self.result else "change"
        self._tables = {e.alias_or_name.lower(): e.name.lower() for e in self.find(exp.Table)}
        read = (e for e in self.find(exp.Table) if not e.find_ancestor(exp.UserDefinedFunction))
        self.tables = list(dict.fromkeys(each.name.lower() for each in read))
        self.data = data
        self.columns = Columns(database, self.tables, data)
        self._aliases = {
            each.alias.lower(): each.this
            for each in self.find(exp.Alias)
            if each.alias.lower() != each.this.output_name.lower()
        }

    def find(self, *kinds: type[_Node]) -> list[_Node]:
        return [node for tree in self.trees for node in tree.find_all(*kinds)]

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.code, re.IGNORECASE))

    def expanded(self, node: exp.Expr) -> exp.Expr:
        """What a name that the gold itself made stands for."""
        is_name = isinstance(node, exp.Column) and not self.columns.find(node.name)
        return self._aliases.get(node.name.lower(), node) if is_name else node

    def parts(self, node: exp.Expr, seen: tuple[str, ...] = ()) -> Iterator[exp.Expr]:
        """All that it is made of, through the gold's own names."""
        for each in node.walk():
            yield each
            if (source := self.expanded(each)) is not each and each.name not in seen:
                yield from self.parts(source, (*seen, each.name))

    def column(self, node: exp.Expr) -> Column | None:
        """The one that it is, whatever is done to its case, its padding or its type."""
        seen = set()
        while id(node) not in seen:
            seen.add(id(node))
            while isinstance(node, exp.Lower | exp.Upper | exp.Trim | exp.Cast | exp.Paren):
                node = node.this
            node = self.expanded(node)
        if path := json_path(node):
            return self.columns.find(path) or self.columns.find(path.partition(".")[0])
        if isinstance(node, exp.Column):
            return self.columns.find(node.name, self._tables.get(node.table.lower(), ""))
        return None

    def columns_in(self, node: exp.Expr) -> list[Column]:
        leaves = (
            each
            for each in self.parts(node)
            if (isinstance(each, exp.Column) or json_path(each))
            and not (each.parent and json_path(each.parent))
        )
        return list(dict.fromkeys(filter(None, map(self.column, leaves))))


def _result_of(tree: exp.Expr) -> exp.Query | None:
    if isinstance(tree, exp.Create) and tree.kind in ("VIEW", "TABLE"):
        tree = tree.expression
    return tree if isinstance(tree, exp.Query) else None


def _of_body(statement: lexer.Statement) -> Iterator[exp.Expr]:
    """The statements and the expressions inside a function or a DO block."""
    for body in filter(_DOLLARS.match, statement.tokens):
        for inner in lexer.split(body.split("$", 2)[2].rsplit("$", 2)[0]):
            text = " ".join(re.sub(r"--.*", "", inner.text).split())
            tests = re.findall(r"(?i)\b(?:els)?if (.+?) then ", text)
            yield from filter(None, map(parse, tests))
            code = _PROCEDURAL.sub("", text).rstrip(";")
            if found := _ASSIGNMENT.fullmatch(code.replace(":=", " := ").replace("  ", " ")):
                code = f"SELECT {found[2]} AS {found[1]}"
            elif re.match(r"(?i)(?:begin )?return (?!query|\w+;?$)", text):
                code = f"SELECT {code} AS result"
            if isinstance(tree := parse(code), exp.Query | exp.DML):
                yield tree
