"""A misspelt name in double quotes, which SQLite reads as a string."""

from collections.abc import Iterator

from rapidfuzz import fuzz, process
from sqlglot import exp

from birdplay.debugging.explaining.phrases import code
from birdplay.debugging.explaining.script import BLOCKS, Script, sources_of, statement_of
from birdplay.debugging.explanation import Classic
from birdplay.debugging.repair.edit import EditKind
from birdplay.tasks.dataset import Dialect

_LEAST_LIKENESS = 60


def quoted_strings(answer: Script, right: Script) -> Iterator[Classic]:
    for column in answer.find(exp.Column):
        if not is_double_quoted(answer, column) or _is_meant_as_text(answer, column):
            continue
        start, end = span = answer.span(column)
        typed = answer.text[start:end]
        if right.text.count(typed) >= answer.text.count(typed) or not _is_unknown(answer, column):
            continue
        block = column.find_ancestor(*BLOCKS)
        names = [
            name for each in (sources_of(block) if block else ()) for name in answer.columns(each)
        ]
        near = process.extractOne(
            column.name,
            names,
            scorer=fuzz.ratio,
            processor=str.casefold,
            score_cutoff=_LEAST_LIKENESS,
        )
        sentence = (
            f"There is no column {code(column.name)}, so SQLite reads {code(typed)}, in double "
            f"quotes, as a string{f'; the nearest name is {code(near[0])}' if near else ''}."
        )
        yield Classic(name="quoted_string", kind=EditKind.COLUMNS, sentence=sentence, span=span)


def is_double_quoted(script: Script, node: exp.Expr) -> bool:
    """Whether SQLite would take it for a string, if no column had that name."""
    if script.dialect != Dialect.SQLITE or not isinstance(node, exp.Column) or node.table:
        return False
    return bool(node.this.args.get("quoted")) and script.text[script.span(node)[0]] == '"'


def _is_meant_as_text(script: Script, column: exp.Column) -> bool:
    """As in `town = "Leeds"`, which is how many people write a string."""
    test = column.parent
    if isinstance(test, exp.Predicate):
        others = (each for each in test.find_all(exp.Column) if each is not column)
        return any(each.table or script.owner(each) for each in others) or column.arg_key != "this"
    is_outcome = isinstance(test, exp.If | exp.Case) and column.arg_key != "this"
    return is_outcome or isinstance(test, exp.Tuple) or not any(map(str.isalpha, column.name))


def _is_unknown(script: Script, column: exp.Column) -> bool:
    """Between backticks it can only be a name, so SQLite itself says whether there is one."""
    statement, (start, end) = statement_of(column), script.span(column)
    before, after = script.text[statement.start : start], script.text[end : statement.end]
    name = column.name.replace("`", "``")
    earlier = [each.text for each in script.statements if each.end <= statement.start]
    error = script.prober.run(*earlier, f"EXPLAIN {before}`{name}`{after}").error
    return f"no such column: {column.name}" in (error or "")
