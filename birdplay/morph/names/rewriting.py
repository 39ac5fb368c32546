"""Give SQL the new names, and leave every other character of it as it is."""

import re
from collections.abc import Iterator, Set

from birdplay.db import lexer
from birdplay.morph.changes import Changed, Edit
from birdplay.morph.names.mapping import Mapping
from birdplay.morph.names.scopes import STATEMENTS, new_names
from birdplay.morph.parsing import parse, span_of
from birdplay.tasks.dataset import Dialect

_TOKENS = (
    r"""--[^\n]*|/\*.*?\*/|\b[eE]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'|"(?:[^"]|"")*"|{}\w+|::|\S"""
)
_TOKEN = {
    Dialect.POSTGRES: re.compile(_TOKENS.format(r"\$\w*\$|"), re.DOTALL),
    Dialect.SQLITE: re.compile(_TOKENS.format(r"`[^`]*`|\[[^\]]*\]|"), re.DOTALL),
}
_BEFORE_A_TABLE = {
    "from",
    "join",
    "into",
    "update",
    "table",
    "references",
    "exists",
    "only",
    "setof",
}
_CONSTRAINTS = {"primary", "foreign", "default", "double", "character", "with", "without", "at"}
_TYPES = {
    "date",
    "time",
    "timestamp",
    "text",
    "interval",
    "numeric",
    "real",
    "json",
    "money",
    "point",
}
_BEFORE_A_VALUE = {
    "",
    "(",
    ",",
    "select",
    "where",
    "and",
    "or",
    "by",
    "set",
    "column",
    "of",
    "on",
    "when",
    "then",
    "else",
}
_LOOKS_LIKE_SQL = re.compile(
    r"(?is)\s*(select|insert|update|delete|alter|create|with|begin|declare)\s.*"
)


def by_scope(sql: str, mapping: Mapping) -> Changed:
    """Queries and writes by their trees; definitions, and what sqlglot cannot read, by words."""
    edits: list[Edit] = []
    for statement in lexer.split(sql, mapping.dialect):
        text, tree = statement.text, parse(statement.text, mapping.dialect)
        if isinstance(tree, STATEMENTS):
            named = ((span_of(node), new) for node, new in new_names(tree, mapping, text))
            found = [_in_its_quotes(text, *span, new) for span, new in named if span]
        else:
            found = by_words(text, mapping).edits
        edits += _shifted(found, statement.start)
    return Changed(sql, edits)


def by_words(
    sql: str, mapping: Mapping, *, spared: Set[str] = frozenset(), in_strings: bool = False
) -> Changed:
    """Aliases change too, so it holds wherever one name has one new name.

    The `spared` change only after a dot. With `in_strings`, so does a string that is just a name.
    """
    tokens = [t for t in _TOKEN[mapping.dialect].finditer(sql) if t[0][:2] not in ("--", "/*")]
    words = ["", "", *(token[0].lower() for token in tokens), "", ""]
    edits: list[Edit] = []
    for at, token in enumerate(tokens, 2):
        text, (earlier, before, _, after, later) = token[0], words[at - 2 : at + 3]
        if text[0] == "'" and len(text) > 1:
            if _LOOKS_LIKE_SQL.fullmatch(text[1:-1]) and before in ("execute", "as", "(", "do"):
                edits += _shifted(by_words(text[1:-1], mapping).edits, token.start() + 1)
            if not (in_strings or later == "regclass"):
                continue
        quoted = text[0] in "'\"`[" and len(text) > 1
        name = text[1:-1] if quoted else text
        table = mapping.table_by_word(name)
        column = mapping.column_by_word(name, earlier if before == "." else "", sql)
        if table and (
            before in _BEFORE_A_TABLE or after in (".", "%") or (before == "on" and after != "=")
        ):
            new = table
        elif before == "." and earlier != "public":
            new = column
        elif quoted or not (
            name.lower() in spared or _is_syntax(earlier, before, name.lower(), after)
        ):
            new = column or table
        else:
            continue
        if new:
            edits.append(_in_its_quotes(sql, *token.span(), new))
    return Changed(sql, edits)


def _is_syntax(earlier: str, before: str, word: str, after: str) -> bool:
    """A column may be called `date`, `order` or `count`, and the word still have its own use."""
    return (
        after in ("(", "by")
        or after[:1] == "'"
        or before == "::"
        or before in _CONSTRAINTS
        or (earlier, before) == ("extract", "(")
        or (word in _TYPES and before.isidentifier() and before not in _BEFORE_A_VALUE)
        or (word, after) in (("language", "sql"), ("language", "plpgsql"))
        or (word == "type" and earlier in ("column", "alter"))
    )


def _in_its_quotes(sql: str, start: int, end: int, new: str) -> Edit:
    quoted = sql[start] in "'\"`["
    return Edit(start + quoted, end - quoted, new)


def _shifted(edits: list[Edit], by: int) -> Iterator[Edit]:
    return (Edit(start + by, end + by, text) for start, end, text in edits)
