"""Cut SQL into statements by PostgreSQL's or SQLite's rules for quotes and comments.

sqlglot's tokenizer cannot do this job: it raises on text that the server should get to
reject, and a dump must be read a statement at a time, since COPY data is not SQL.
"""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

_TOKEN = re.compile(
    r"""
    (?>[ \t\n\r\f]++|--[^\r\n]*+)*+
    (?: (?P<comment>/\*)
      | (?P<dollar>\$(?:[^\W\d]\w*)?\$)
      | (?P<plain>
          [eE]'(?>[^'\\]++|\\.|'')*+'?
        | '(?>[^']++|'')*+'?
        | "(?>[^"]++|"")*+"?
        | \w[\w$]*
        | (?:(?!--|/\*)[-+*/<>=~!@\#%^&|`?:])+
        | \\[^\n]*
        | .
    ))
    """,
    re.VERBOSE | re.DOTALL,
)
_SQLITE_TOKEN = re.compile(
    r"""
      (?P<skip>[ \t\n\r\f]+|--[^\n]*|/\*.*?(?:\*/|\Z))
    | '(?>[^']++|'')*+'? | "(?>[^"]++|"")*+"? | `(?>[^`]++|``)*+`? | \[[^\]]*\]?
    | \w[\w$]*
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_MOST_REMEMBERED = 10_000
_READ_VERBS = {"select", "with", "values", "table", "show", "explain"}
VOLATILE = re.compile(
    r"""(?ix)
      \b(?: now | today | tomorrow | yesterday | timeofday | localtime(stamp)?
          | current_(date|time|timestamp|database) | (clock|statement|transaction)_timestamp
          | (gen_)?random\w* | gen_salt | uuid_generate\w+ | uuidv\d | tablesample
          | pgp_(sym|pub)_encrypt\w* | normal_rand | moddatetime
          | array_(sample|shuffle) | txid_current | pg_current_\w+ | pg_backend_pid | session_user
          | currval | lastval | last_insert_rowid )\b
    | \b(?: age \s*\( | (date|time|datetime|julianday|unixepoch|(total_)?changes) \s*\(\s*\)
          | strftime \s*\(\s*'[^']*'\s*\) )
    """
)
"""Finds SQL that depends on the clock, on chance or on the connection."""


@dataclass(frozen=True)
class Statement:
    text: str
    start: int
    end: int
    tokens: tuple[str, ...]
    """Without comments and the closing semicolon."""

    @property
    def outline(self) -> str:
        """The tokens in lower case with one space between, for matching."""
        return " ".join(self.tokens).lower()

    @property
    def may_be_read(self) -> bool:
        """Whether it begins like a query. Only the server can tell whether it writes."""
        return next((token.lower() for token in self.tokens if token != "("), "") in _READ_VERBS


def _spans(text: str, position: int) -> Iterator[tuple[int, int]]:
    while match := _TOKEN.match(text, position):
        start, position = match.span(kind := match.lastgroup or 0)
        if kind == "comment":
            closed = _comment_end(text, start)
            position = closed or len(text)
            if closed:
                continue
        elif kind == "dollar":
            close = text.find(match[kind], position)
            position = len(text) if close < 0 else close + len(match[kind])
        yield start, position


def token_spans(text: str, dialect: str) -> Iterator[tuple[int, int]]:
    """Where each token is. Between them are only white space and comments."""
    if dialect == "sqlite":
        return (each.span() for each in _SQLITE_TOKEN.finditer(text) if each.lastgroup != "skip")
    return _spans(text, 0)


def _comment_end(text: str, start: int) -> int | None:
    depth = 0
    for edge in _COMMENT_EDGE.finditer(text, start):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    return None


def next_statement(text: str, position: int = 0) -> Statement | None:
    """The first statement at or after `position`. A psql backslash line counts as one."""
    tokens: list[str] = []
    first = last = position
    depth = 0
    in_atomic_body = False
    for start, end in _spans(text, position):
        token = text[start:end]
        if not tokens:
            if token == ";":
                continue
            if token[0] == "\\":
                return Statement(token, start, end, (token,))
            first = start
        last = end
        if token == ";" and depth <= 0:
            break
        word = token.lower()
        if word == "atomic" and tokens and tokens[-1].lower() == "begin":
            in_atomic_body = True
            depth += 1
        elif word == "(" or (in_atomic_body and word == "case"):
            depth += 1
        elif word == ")" or (in_atomic_body and word == "end"):
            depth -= 1
        tokens.append(token)
    return Statement(text[first:last], first, last, tuple(tokens)) if tokens else None


def _split_sqlite(text: str) -> Iterator[Statement]:
    tokens: list[str] = []
    start = end = 0
    for token in _SQLITE_TOKEN.finditer(text):
        if token.lastgroup == "skip" or (token[0] == ";" and not tokens):
            continue
        start, end = start if tokens else token.start(), token.end()
        if token[0] == ";" and (tokens[0].lower() != "create" or _is_complete(text[start:end])):
            yield Statement(text[start:end], start, end, tuple(tokens))
            tokens = []
        else:
            tokens.append(token[0])
    if tokens:
        yield Statement(text[start:end], start, end, tuple(tokens))


def _is_complete(sql: str) -> bool:
    """A trigger has semicolons inside."""
    return sqlite3.complete_statement(sql.encode(errors="replace").decode().replace("\0", " "))


def split(text: str, dialect: str = "postgres") -> list[Statement]:
    """A verdict splits the same few texts several times, so the last short ones are remembered."""
    return list((_split if len(text) > _MOST_REMEMBERED else _remembered)(text, dialect))


def _split(text: str, dialect: str) -> list[Statement]:
    if dialect == "sqlite":
        return list(_split_sqlite(text))
    statements: list[Statement] = []
    while statement := next_statement(text, statements[-1].end if statements else 0):
        statements.append(statement)
    return statements


_remembered = lru_cache(maxsize=32)(_split)
