"""The three schema linkers, with a model or with a stand-in that matches words."""

from collections.abc import Sequence

from birdplay.db.catalog import Table, TableColumn
from birdplay.morph.names.words import words_of
from birdplay.morph.study.records import Linker
from birdplay.solvers.problem import Problem
from birdplay.solvers.stages import selection
from birdplay.solvers.stages.flow import Flow, Step, stage
from birdplay.solvers.stages.outputs import Columns, Kind
from birdplay.solvers.stages.schema import Selection, plain


def pairs(columns: Selection) -> set[str]:
    return {f"{plain(table)}.{plain(each)}" for table, own in columns.items() for each in own}


def calls(linker: Linker, tables: Sequence[Table]) -> int:
    """For one question."""
    return {Linker.TCSL: 2, Linker.SCSL: sum(len(each.columns) for each in tables)}.get(linker, 0)


def by_model(linker: Linker, flow: Flow) -> Selection:
    return (_tables_then_columns if linker is Linker.TCSL else _each_column)(flow).kept


@stage("TCSL", Kind.SCHEMA)
def _tables_then_columns(step: Step) -> Columns:
    """If no table was chosen, the columns are chosen from all."""
    tables = selection.chosen_tables(step, step.schema(), {})
    return Columns(kept=selection.chosen_columns(step, step.schema(), tables))


@stage("SCSL", Kind.SCHEMA)
def _each_column(step: Step) -> Columns:
    return Columns(kept=selection.relevant_columns(step, step.schema(), {}))


def without_model(linker: Linker, problem: Problem, tables: Sequence[Table]) -> Selection:
    """The stand-in sees no gold. It keeps a name that shares a word with the question or its hint.

    As TCSL it first does so with the tables, and then also keeps their keys.
    """
    said = _stems(f"{problem.question} {problem.hint}")
    chosen = {table.name for table in tables if said & _stems(table.name)}

    def keeps(table: Table, column: TableColumn) -> bool:
        is_named = bool(said & _stems(column.name))
        if linker is Linker.TCSL and chosen:
            is_key = column.primary_key or bool(column.references)
            return table.name in chosen and (is_named or is_key)
        return is_named or linker is Linker.FULL

    return {t.sql_name: [c.sql_name for c in t.columns if keeps(t, c)] for t in tables}


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for each in text.split() for word in words_of(each)}
