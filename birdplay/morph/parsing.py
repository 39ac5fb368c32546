"""Read SQL as trees whose names know their place in the text."""

from sqlglot import Dialect as SqlglotDialect
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token

from birdplay.grading.statements import statements
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.spans import Span


def tokens_of(sql: str, dialect: Dialect) -> list[Token]:
    return SqlglotDialect.get_or_raise(dialect.value).tokenize(sql)


def parse(sql: str, dialect: Dialect) -> exp.Expr | None:
    """The one statement, if sqlglot can read it. It is for study, and not to be written out."""
    try:
        found = statements(sql, dialect)
    except (SqlglotError, RecursionError):
        return None
    return found[0] if len(found) == 1 else None


def span_of(node: exp.Expr) -> Span | None:
    """With its quotes. None for what sqlglot made up itself."""
    return (node.meta["start"], node.meta["end"] + 1) if "start" in node.meta else None


def folded(name: str, dialect: Dialect, *, quoted: bool = True) -> str:
    """The form in which the engine compares names."""
    return name if quoted and dialect is Dialect.POSTGRES else name.lower()


def name_of(node: object, dialect: Dialect) -> str:
    """Folded, and blank for anything but a name."""
    if not isinstance(node, exp.Identifier):
        return ""
    return folded(node.name, dialect, quoted=node.quoted)
