"""Parse SQL into nodes.

sqlglot keeps only the places of names, so its parser is made to keep more.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

from sqlglot import Dialect as SqlglotDialect
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import TokenType

from birdplay.debugging.repair.nodes import Label, Node
from birdplay.debugging.repair.script import Script, covering
from birdplay.morph.parsing import span_of, tokens_of
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.spans import Span

_RULES = (
    *("unary", "range", "expression", "function", "ordered", "value", "statement", "table"),
    *("with", "from", "join", "where", "group", "having", "order", "limit", "offset"),
    *("named_window", "returning", "cube_or_rollup", "grouping_sets", "derived_table_values"),
)
_SPAN = "birdplay_span"
_MERE_WORDS = (exp.Identifier, exp.DataType, exp.TableAlias, exp.JSONPath)
_TRANSPARENT = (exp.Where, exp.Order, exp.Limit, exp.Offset, exp.With, exp.From, exp.Distinct)
_SYNONYMS = {"!=": "<>", "==": "=", "IFNULL": "COALESCE", "SUBSTR": "SUBSTRING", "POW": "POWER"}
_CLAUSES: dict[type, str] = {
    exp.Order: "ORDER BY",
    exp.Limit: "LIMIT",
    exp.Offset: "OFFSET",
    exp.With: "WITH",
}
_NEGATABLE = (exp.In, exp.Is, exp.Like, exp.ILike, exp.Between)


class UnreadableError(Exception):
    """The SQL has a form whose parts cannot be placed in its text."""


def statements(sql: str, dialect: Dialect) -> list[exp.Expr]:
    try:
        tokens = tokens_of(sql, dialect)
        for token in tokens:
            # As an argument, `doc -> 'key'` would be read as a lambda, and its column be lost.
            if token.token_type is TokenType.ARROW:
                token.token_type = TokenType.DARROW
        trees = _parser(dialect)(dialect=dialect.value).parse(tokens, sql)
    except SqlglotError as error:
        raise UnreadableError from error
    found = [tree for tree in trees if tree and not isinstance(tree, exp.Semicolon)]
    if not found:
        raise UnreadableError
    return found


def extent(tree: exp.Expr) -> Span:
    """Of a clause, a join or a name."""
    if not (span := noted(tree) or span_of(tree)):
        raise UnreadableError
    return span


def noted(tree: exp.Expr) -> Span | None:
    span: Span | None = tree.meta.get(_SPAN)
    return span


@cache
def _parser(dialect: Dialect) -> type[Parser]:
    base = SqlglotDialect.get_or_raise(dialect.value).parser_class
    rules = {f"_parse_{rule}": _noting(getattr(base, f"_parse_{rule}")) for rule in _RULES}
    # sqlglot would put a `SELECT *` around a VALUES, and that has no place in the text.
    rules["_values_to_select"] = lambda _, values: values
    return type("SpanParser", (base,), rules)


def _noting(rule: Callable[..., Any]) -> Callable[..., Any]:
    def parse(parser: Parser, *args: Any, **kwargs: Any) -> Any:
        first, index = parser._curr, parser._index
        tree = rule(parser, *args, **kwargs)
        if parser._index > index and isinstance(tree, exp.Expr):
            tree.meta.setdefault(_SPAN, (first.start, parser._prev.end + 1))
        return tree

    return parse


class ExpressionReader:
    """A part whose place is not known makes no node: its words count as its parent's."""

    def __init__(self, script: Script, read_block: Callable[[exp.Expr], Node]) -> None:
        self._script = script
        self._read_block = read_block

    def node(self, tree: exp.Expr) -> Node:
        found = self.nodes(tree)
        if len(found) != 1:
            raise UnreadableError
        return found[0]

    def nodes(self, tree: exp.Expr) -> list[Node]:
        is_tested_for = isinstance(tree, exp.Null | exp.Boolean) and isinstance(tree.parent, exp.Is)
        if is_tested_for or isinstance(tree, _MERE_WORDS):
            return []
        if isinstance(tree, exp.Select | exp.Update | exp.Delete):
            return [self._read_block(tree)]
        if leaf := self._leaf(tree):
            return [leaf]
        children = self._children(tree)
        if isinstance(tree, exp.Paren | exp.Subquery) and len(children) == 1:
            return [self._in_parentheses(children[0])]
        if isinstance(tree, exp.SubqueryPredicate) and isinstance(tree.this, exp.Select):
            children = [self._in_parentheses(child) for child in children]
        span = None if isinstance(tree, _TRANSPARENT) else self._span(tree, children)
        if not span:
            return children
        if len(children) == 1 and self._absorbs(tree, span, children[0]):
            tree, children = children[0].tree, children[0].children
        elif isinstance(tree, exp.Not) and isinstance(tree.this, _NEGATABLE):
            tree = tree.this
        elif isinstance(tree, exp.And | exp.Or):
            children = [part for child in children for part in _flattened(child, type(tree))]
        node = Node(tree, span, span, self._label(tree, span, children), children)
        for child in children:
            child.parent = node
        return [node]

    def _leaf(self, tree: exp.Expr) -> Node | None:
        label: Label
        if isinstance(tree, exp.Column | exp.Table) and isinstance(
            tree.this, exp.Identifier | exp.Star
        ):
            if not (spans := [span for part in tree.parts if (span := span_of(part))]):
                return None
            span = covering(*spans)
            if isinstance(tree.this, exp.Star):
                span = span[0], self._script.after(span[0]).end
            return Node(tree, span, span, ("column" if isinstance(tree, exp.Column) else "table",))
        if isinstance(tree, exp.Literal) or tree.is_number:
            label = ("literal", "text" if tree.is_string else "number", tree.name)
            label = (*label[:2], tree.sql()) if isinstance(tree, exp.Neg) else label
        elif isinstance(tree, exp.Null | exp.Boolean):
            label = ("literal", "word", tree.sql())
        elif isinstance(tree, exp.Cast | exp.Interval) and tree.this and tree.this.is_string:
            of = tree.args.get("to") or tree.args.get("unit")
            label = ("literal", "text", tree.this.name, of.sql() if of else "")
        else:
            return None
        place = noted(tree) or span_of(tree)
        return Node(tree, place, place, label) if place else None

    def _children(self, tree: exp.Expr) -> list[Node]:
        found = []
        for part in tree.iter_expressions():
            nodes = self.nodes(part)
            if isinstance(tree, exp.SetOperation | exp.Insert) and type(part) in _CLAUSES:
                for node in nodes:
                    node.clause = _CLAUSES[type(part)]
            found += nodes
        found.sort(key=lambda node: node.outer)
        # sqlglot uses an argument twice where it spells one function by another.
        return found[:1] + [b for a, b in pairwise(found) if a.outer[1] <= b.outer[0]]

    def _span(self, tree: exp.Expr, children: list[Node]) -> Span | None:
        spans = [child.outer for child in children]
        if isinstance(tree, exp.SetOperation):
            parts = (noted(part) for part in tree.iter_expressions() if type(part) in _CLAUSES)
            return covering(*spans, *filter(None, parts))
        if own := noted(tree):
            return covering(own, *spans)
        if (name := span_of(tree)) and isinstance(tree, exp.Func):  # The call before an OVER.
            return self._call(name[0])
        return covering(*spans) if isinstance(tree, exp.Binary) and len(spans) == 2 else None

    def _call(self, start: int) -> Span | None:
        depth = 0
        for word in self._script.words_in((start + 1, len(self._script.sql))):
            depth += (word.text == "(") - (word.text == ")")
            if depth <= 0:
                return (start, word.end) if word.text == ")" and not depth else None
        return None

    def _in_parentheses(self, node: Node) -> Node:
        before, after = self._script.before(node.outer[0]), self._script.after(node.outer[1])
        if (before.text, after.text) == ("(", ")"):
            node.outer = before.start, after.end
        return node

    @staticmethod
    def _absorbs(tree: exp.Expr, span: Span, child: Node) -> bool:
        """`NOT a IN b` and `a NOT IN b` are one node."""
        if isinstance(tree, exp.Not) and child.span == child.outer:
            return isinstance(child.tree, _NEGATABLE)
        return child.span == span and bool(child.children) and not isinstance(tree, exp.Ordered)

    def _label(self, tree: exp.Expr, span: Span, children: list[Node]) -> Label:
        if isinstance(tree, exp.Cast):
            return "CAST", tree.to.sql()
        if isinstance(tree, exp.Case | exp.If):
            return ("CASE", "OF") if isinstance(tree, exp.Case) and tree.this else ("CASE",)
        if isinstance(tree, exp.Ordered):
            direction = "DESC" if tree.args.get("desc") else "ASC"
            return direction, "FIRST" if tree.args.get("nulls_first") else "LAST"
        if isinstance(tree, exp.And | exp.Or):
            return (tree.key.upper(),)
        if isinstance(tree, exp.Count) and len(children) == 1 and children[0].label[-1:] == ("1",):
            children[0].label = ("*",)
        edges = [span[0], *(edge for child in children for edge in child.outer), span[1]]
        gaps = zip(edges[::2], edges[1::2], strict=True)
        words = [
            _SYNONYMS.get(word.text, word.text)
            for gap in gaps
            for word in self._script.words_in(gap)
            if word.text not in "(),"
        ]
        return tuple(sorted(words, key=lambda word: word != "NOT"))


def _flattened(node: Node, connector: type) -> list[Node]:
    return node.children if type(node.tree) is connector and node.span == node.outer else [node]
