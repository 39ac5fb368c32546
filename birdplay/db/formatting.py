"""Lay SQL out, and change nothing else about it."""

import sqlparse
from sqlparse.exceptions import SQLParseError

from birdplay.db import lexer
from birdplay.tasks.dataset import Dialect


def formatted(sql: str, dialect: Dialect) -> str:
    """sqlglot would rewrite casts and functions. A statement that is at any risk stays as it is."""
    pieces, position = [], 0
    for statement in lexer.split(sql, dialect):
        comments = sql[position : statement.start].strip()
        pieces.append(f"{comments}\n{_laid_out(statement, dialect)}".lstrip("\n"))
        position = statement.end
    return "\n\n".join(filter(None, [*pieces, sql[position:].strip()]))


def _laid_out(statement: lexer.Statement, dialect: Dialect) -> str:
    try:
        text = sqlparse.format(statement.text, reindent=True, keyword_case="upper", wrap_after=60)
    except (SQLParseError, RecursionError):
        return statement.text
    tokens = [token for each in lexer.split(text, dialect) for token in each.tokens]
    if len(tokens) != len(statement.tokens):
        return statement.text
    same = all(
        new == old or (old.isidentifier() and old.isascii() and new == old.upper())
        for new, old in zip(tokens, statement.tokens, strict=True)
    )
    return text.strip() if same else statement.text
