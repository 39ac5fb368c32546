"""The checks of a task that run no SQL."""

import re
from collections.abc import Iterator

from birdplay.db import lexer
from birdplay.grading.findings import Evidence, Kind
from birdplay.tasks.dataset import Database, Dataset, Dialect
from birdplay.tasks.task import Phase, Task

_CLOCK = re.compile(
    r"""(?x)
      \b(?:current_(?:date|time|timestamp)|localtime(?:stamp)?)\b(?!["'])
    | \b(?:now|timeofday|(?:clock|statement|transaction)_timestamp)\s*\(
    | (?:\b(?:date|time\w*|datetime|julianday|unixepoch|cast)\s(?:\(\s)?|\bstrftime\s\(\s''\s,\s)
      ['"](?:now|today|tomorrow|yesterday)['"]
    | '(?:now|today|tomorrow|yesterday)'(?=\s::)
    | \bstrftime\s\(\s''\s\)
    | \b(?:date|time|datetime|julianday|unixepoch)\s*\(\s*\)
    | \bage\s*\((?:[^(),]|\([^()]*\))*\)
    """
)
_CLOCK_WORD = re.compile("'(now|today|tomorrow|yesterday)'")
_STAMP = re.compile(
    r"(?i)(\bdefault|\bset \w+ =|\bnew ?\. ?\w+ (: ?)?=) [( ]*\w+|\bvalues ?\((?:(?!select)[^;])*"
)
"""Where a gold only stores the time. Check queries take that from the day on which they run."""


def of_labels(task: Task, dataset: Dataset) -> Iterator[Evidence]:
    twins = [each.key for each in dataset.index.matches(task.instance_id)]
    if task.key in dataset.repeats:
        yield Kind.DUPLICATE_ID, f"The imported file has the id {task.instance_id} more than once."
    elif len(twins) > 1:
        yield (
            Kind.DUPLICATE_ID,
            f"{' and '.join(twins)} share an id, and the official harness goes by the id alone.",
        )
    for ambiguity in task.user_query_ambiguity.critical_ambiguity:
        if _plain(ambiguity.term) not in _plain(task.request):
            yield Kind.TERM_NOT_IN_QUERY, f"The request does not say “{ambiguity.term}”."
    gold = "".join(_plain(" ".join(task.sol_sql)).split())
    for ambiguity in task.ambiguities if gold else ():
        if "".join(_plain(ambiguity.sql_snippet).split()) not in gold:
            snippet = " ".join(ambiguity.sql_snippet.split())
            yield (
                Kind.SNIPPET_NOT_IN_GOLD,
                f"The gold lacks the snippet of “{ambiguity.term}”: {snippet}",
            )


def of_knowledge(task: Task, number: int, database: Database) -> Iterator[Evidence]:
    known = {entry.id for entry in database.knowledge}
    named = {"needs": set(task.phase(number).knowledge_ids)}
    named["hides"] = set(task.deleted_knowledge if number == 1 else ())
    for verb, ids in named.items():
        if unknown := ", ".join(map(str, sorted(ids - known))):
            yield (
                Kind.UNKNOWN_KNOWLEDGE,
                f"It {verb} knowledge that {database.name} lacks: {unknown}.",
            )


def of_text(phase: Phase, dialect: Dialect) -> Iterator[Evidence]:
    code = _code_of(phase, dialect)
    if clock := _CLOCK.search(_STAMP.sub("", code) if phase.checks else code):
        call = clock[0].strip(" (")
        yield Kind.READS_CLOCK, f"The gold uses {call}, so its result can change from day to day."
    for number, source in enumerate(phase.tests, 1):
        try:
            compile(source, "the test", "exec")  # This runs none of it.
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            yield Kind.TEST_ERROR, f"Test {number} is not Python. {type(error).__name__}: {error}"


def _code_of(phase: Phase, dialect: Dialect) -> str:
    """The gold in lower case, without its comments, and with its strings of mere data emptied."""
    statements = (each for text in phase.gold for each in lexer.split(text, dialect))
    tokens = (token.lower() for each in statements for token in each.tokens)
    return " ".join(t if t[0] != "'" or _CLOCK_WORD.fullmatch(t) else "''" for t in tokens)


def _plain(text: str) -> str:
    return " ".join(text.replace("’", "'").casefold().split())
