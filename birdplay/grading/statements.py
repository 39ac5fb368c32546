"""Read SQL as sqlglot's trees, for study and not to be written out."""

import sqlglot
from sqlglot import exp

from birdplay.tasks.dataset import Dialect


def statements(text: str, dialect: Dialect) -> list[exp.Expr]:
    reader = sqlglot.Dialect.get_or_raise(dialect.value)
    tokens = reader.tokenize(text)
    for token in tokens:
        # As an argument, `doc -> 'key'` would be read as a lambda, and its column be lost.
        if token.token_type is sqlglot.TokenType.ARROW:
            token.token_type = sqlglot.TokenType.DARROW
    trees = reader.parser().parse(tokens, text)
    return [tree for tree in trees if tree and not isinstance(tree, exp.Semicolon)]
