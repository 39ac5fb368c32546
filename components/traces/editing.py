"""Forms in which a person rewrites a stage's output, so that the pipeline can run on from it."""

import re
from collections.abc import Sequence

import pandas as pd
import streamlit as st

from birdplay.db.catalog import Table
from birdplay.errors import InputError
from birdplay.solvers.din.replies import EASY, NESTED, NON_NESTED
from birdplay.solvers.stages import outputs
from birdplay.solvers.stages.outputs import Candidate, Kind, Output
from birdplay.solvers.stages.records import Match
from birdplay.solvers.stages.trace import Stage
from birdplay.workspace.traces.runner import writes_one
from birdplay.workspace.traces.service import Traces
from components.search.start import errors_shown
from components.text import empty_state, literal, quiet, show
from components.traces.shown import Shown
from components.traces.start import open_trace

_CLASSES = EASY, NON_NESTED, NESTED
_NEW = ""
_SCRIPTED = (
    "Your text reaches the later prompts, but only a model reads those. The script follows just a "
    "test that names a reading of a term, such as “Only paid orders count”."
)
_SIDES = "the first", "the second", "nobody"


def edit_panel(traces: Traces, shown: Shown, stage: Stage) -> None:
    if shown.under_way or stage.output is None:
        empty_state("A stage can be edited once it has finished, and nothing is running.")
        return
    if reason := traces.why_not_editable(shown.trace):
        empty_state(reason)
        return
    if not shown.tables:
        return
    again = "Only the prompts that change are sent again."
    if shown.is_scripted:
        again = _SCRIPTED * isinstance(stage.output, outputs.Notes | outputs.Values)
    show(quiet(f"The later stages run on from your output, in a copy of this trace. {again}"))
    which = _which_candidate(shown, stage)
    with st.form(f"edit:{which}", border=False, enter_to_submit=False):
        output = _edited(shown, stage, which)
        sent = st.form_submit_button(
            "Run on from here", type="primary", icon=":material/play_arrow:"
        )
    if sent:
        with errors_shown():
            if output is None:
                raise InputError("Keep at least one column.")
            if output == stage.output:
                raise InputError("Nothing was changed. Edit the output first.")
            copy = traces.edit(shown.trace.id, stage.name, output)
            traces.play_in_background(copy.id)
            open_trace(copy.id)


def _edited(shown: Shown, stage: Stage, which: str) -> Output | None:
    names = [each.name for each in shown.trace.candidates]
    match output := stage.output:
        case outputs.Notes():
            return _notes(stage, output)
        case outputs.Values():
            return _values(output, shown.tables)
        case outputs.Columns():
            return _columns(output, shown.tables)
        case outputs.Candidates():
            return _candidates(stage, output, which, names)
        case outputs.Groups():
            return _groups(output, names)
        case outputs.Matrix():
            return _matrix(output)
        case outputs.Tournament():
            return _tournament(output)
    assert isinstance(output, outputs.Choice)
    chosen = st.selectbox("The answer", names, _place(output.chosen, names))
    reason = "A person chose it."
    return output if chosen == output.chosen else outputs.Choice(chosen=chosen, reason=reason)


def _notes(stage: Stage, notes: outputs.Notes) -> outputs.Notes:
    label = notes.label
    if label in _CLASSES:
        label = st.segmented_control("Its class", _CLASSES, default=label, required=True)
    if stage.kind is Kind.EXAMPLES or any("\n" in each for each in notes.items):
        text = st.text_area("With a line of --- between them", "\n---\n".join(notes.items), 260)
        items = re.split(r"(?m)^\s*---\s*$", text)
    else:
        items = st.text_area("One on each line", "\n".join(notes.items), 220).split("\n")
    return outputs.Notes(label=label, items=_filled(items))


def _values(found: outputs.Values, tables: Sequence[Table]) -> outputs.Values:
    every = {
        f"{table.sql_name}.{column.sql_name}": (table.sql_name, column.sql_name)
        for table in tables
        for column in table.columns
    }
    rows = [(f"{each.table}.{each.column}", each.value) for each in found.matches]
    edited = st.data_editor(
        pd.DataFrame(rows, columns=["Column", "Value"], dtype="string"),
        column_config={"Column": st.column_config.SelectboxColumn(options=every, required=True)},
        num_rows="dynamic",
        height=220,
    )
    known = dict(zip(rows, found.matches, strict=True))
    matches = [
        known.get((name, value))
        or Match(table=every[name][0], column=every[name][1], value=value, keyword="", score=1)
        for name, value in edited.dropna().itertuples(index=False)
    ]
    before = [f"{table}.{column}" for table, own in found.columns.items() for column in own]
    columns: dict[str, tuple[str, ...]] = {}
    for name in st.multiselect("Columns that resemble a keyword", every, before):
        table, column = every[name]
        columns[table] = (*columns.get(table, ()), column)
    return found.model_copy(update={"matches": tuple(matches), "columns": columns})


def _columns(found: outputs.Columns, tables: Sequence[Table]) -> outputs.Columns | None:
    """None if nothing is kept, since an output without columns would keep them all."""
    every = {each.sql_name: tuple(c.sql_name for c in each.columns) for each in tables}
    before = found.kept if found.kept or found.advisory else every
    with st.container(key="edited-columns"):
        chosen = {
            table: st.multiselect(
                literal(table), every[table], before.get(table), placeholder="Left out"
            )
            for table in dict.fromkeys((*before, *every))
        }
        links = found.links
        if links:
            links = _filled(st.text_area("Joins and values", "\n".join(links)).split("\n"))
    kept = {table: tuple(own) for table, own in chosen.items() if own}
    if not kept and not found.advisory:
        return None
    return found.model_copy(update={"kept": found.kept if kept == before else kept, "links": links})


def _which_candidate(shown: Shown, stage: Stage) -> str:
    if not isinstance(stage.output, outputs.Candidates):
        return _NEW
    names = [each.name for each in stage.output.candidates]
    if writes_one(shown.trace):
        return next(iter(names), _NEW)
    names.append(_NEW)
    return st.selectbox("Candidate", names, format_func=lambda name: name or "Add one of your own")


def _candidates(
    stage: Stage, found: outputs.Candidates, which: str, taken: Sequence[str]
) -> outputs.Candidates:
    named = {each.name: each for each in found.candidates}
    free = (name for n in range(1, len(taken) + 2) if (name := f"Yours {n}") not in taken)
    old = named.get(which) or Candidate(name=next(free), sql="", source="a person")
    with st.container(key="edited-sql"):
        sql = st.text_area("Its SQL", old.sql, 200)
    named[old.name] = old if sql == old.sql else old.model_copy(update={"sql": sql.strip()})
    if which and stage.kind is Kind.GENERATION and st.checkbox("Remove this candidate"):
        del named[old.name]
    return outputs.Candidates(candidates=tuple(named.values()))


def _groups(found: outputs.Groups, names: Sequence[str]) -> outputs.Groups:
    numbers = {name: n for n, group in enumerate(found.groups, 1) for name in group}
    show(quiet("Candidates with the same number are one group. One with none is left out."))
    edited = st.data_editor(
        pd.DataFrame({"Group": [numbers.get(name) for name in names]}, names, dtype="Int64"),
        column_config={"Group": st.column_config.NumberColumn(min_value=1, max_value=len(names))},
        disabled=["_index"],
        height=280,
    )
    groups = (tuple(own.index) for _, own in edited.groupby("Group"))
    return outputs.Groups(groups=tuple(groups))


def _matrix(found: outputs.Matrix) -> outputs.Matrix:
    """A test whose reply could not be read stays so, unless a box of it is ticked."""
    columns = {
        str(number): row or (False,) * len(found.candidates)
        for number, row in enumerate(found.passes, 1)
    }
    config = {
        name: st.column_config.CheckboxColumn(width=40, help=literal(test))
        for name, test in zip(columns, found.tests, strict=True)
    }
    show(quiet("Tick the tests that each candidate passes."))
    frame = pd.DataFrame(columns, found.candidates)
    edited = st.data_editor(frame, column_config=config, disabled=["_index"], height=280)
    verdicts = (tuple(map(bool, edited[name])) for name in columns)
    passes = (
        new if old or any(new) else None for old, new in zip(found.passes, verdicts, strict=True)
    )
    return found.model_copy(update={"passes": tuple(passes)})


def _tournament(found: outputs.Tournament) -> outputs.Tournament:
    judged = [each for each in found.bouts if each.judged]
    names = dict.fromkeys(each.first for each in judged)
    champion = st.selectbox("Let one win every pair that was judged", names, None)
    rows = [(e.first, e.second, _SIDES[(e.first, e.second, None).index(e.winner)]) for e in judged]
    edited = st.data_editor(
        pd.DataFrame(rows, columns=["First", "Second", "Winner"]),
        column_config={"Winner": st.column_config.SelectboxColumn(options=_SIDES, required=True)},
        disabled=["First", "Second"],
        hide_index=True,
        height=220,
    )
    winners = {
        each: champion
        if champion in (each.first, each.second)
        else (each.first, each.second, None)[_SIDES.index(side)]
        for each, side in zip(judged, edited["Winner"], strict=True)
    }
    bouts = (e.model_copy(update={"winner": winners.get(e, e.winner)}) for e in found.bouts)
    return outputs.Tournament(bouts=tuple(bouts))


def _filled(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, texts)))


def _place(name: str | None, names: Sequence[str]) -> int | None:
    return names.index(name) if name in names else None
