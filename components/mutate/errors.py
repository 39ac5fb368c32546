"""A report of injected errors: each metric by operator, depth and technique."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.metrics.scores import Technique
from birdplay.morph.errors import figures
from birdplay.morph.errors.operators import OPERATORS
from birdplay.morph.errors.report import ErrorReport, Group
from birdplay.workspace.workspace import Workspace
from components.mutate.mutants import mutants_behind
from components.shell.page import MUTATE, page_link
from components.shell.switching import switch_page
from components.shell.url import in_url
from components.text import counted, empty_state, html, quiet, show, table, tag
from components.widgets.clicks import link

_VIEWS = {"operator": "By operator", "depth": "By depth", "technique": "By technique"}
_TASKS = {"all": "All tasks", "stacked": "Tasks with no mutant of EX 1"}
_KEY = (
    "Click a figure for its mutants. Pass is the task’s own verdict. EXP is the share of a "
    "mutant’s cells that are right, and EXR the share of the gold’s that it finds. A mutant with "
    "no result failed, took too long or was too large, and scores 0."
)


@dataclass(frozen=True)
class _Row:
    label: str
    group: Group
    technique: Technique


def error_report(workspace: Workspace, report_id: str) -> None:
    report = workspace.morphs.error_report(report_id)
    _title(workspace, report)
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "View",
            _VIEWS,
            required=True,
            format_func=_VIEWS.__getitem__,
            label_visibility="collapsed",
            **in_url("by", list(_VIEWS), resets=["row"]),
        )
        rows = _rows(report, str(view))
    if not rows:
        empty_state("No mutant is left under this choice.")
        return
    shared = figures.figures_of(report)
    columns = {
        key: shared + figures.figures_of_technique(row.technique) for key, row in rows.items()
    }
    chosen = next((key for key in rows if key == st.query_params.get("row")), next(iter(rows)))
    named = (each for each in columns[chosen] if each.name == st.query_params.get("figure"))
    figure = next(named, shared[0])
    left, right = st.columns([5, 3], gap="medium")
    with left:
        cells = (
            [row.label, *(_cell(key, row, f, key == chosen and f is figure) for f in columns[key])]
            for key, row in rows.items()
        )
        listed = table(["", *(each.label for each in columns[chosen])], cells, "bp-scores")
        show(html('<div class="bp-means">{}</div>', listed) + quiet(_KEY))
        _left_out(report)
    with right:
        row = rows[chosen]
        mutants_behind(report, row.label, row.group, figure, columns[chosen])


def _title(workspace: Workspace, report: ErrorReport) -> None:
    header, mutated = report.header, sum(bool(task.mutants) for task in report.tasks)
    with st.container(horizontal=True, vertical_alignment="center"):
        tags = tag(f"{counted(len(report.mutants), 'mutant')} of {counted(mutated, 'task')}")
        tags += tag(f"Seed {header.seed}")
        show(html('<div class="bp-title">Errors injected into {}{}</div>', header.dataset, tags))
        st.download_button(
            "JSON",
            lambda: json.dumps(report.summary),
            f"errors-{header.dataset}.json",
            "application/json",
            on_click="ignore",
            icon=":material/download:",
        )
        with st.popover("Remove"):
            st.write("Remove this report? The same seed makes it again.")
            if st.button("Yes, remove it"):
                workspace.morphs.remove_error_report(report.id)
                switch_page(MUTATE)
        page_link(MUTATE, "New mutation", "add", kind="errors", dataset=header.dataset)


def _rows(report: ErrorReport, view: str) -> dict[str, _Row]:
    """Draws the choices that the view has."""
    techniques = {each.value: each.label for each in figures.techniques_of(report)}
    depths = {str(depth): figures.depth_label(depth) for depth in report.depths()}
    if view == "technique":
        group = report.depths()[int(_choice("Depth", depths))]
        return {name: _Row(label, group, Technique(name)) for name, label in techniques.items()}
    technique = Technique(_choice("Technique", techniques, figures.USUAL_TECHNIQUE.value))
    if view == "operator":
        groups = report.operators(int(_choice("Depth", depths)))
        return {name: _Row(OPERATORS[name].label, each, technique) for name, each in groups.items()}
    levels = report.depths(stacked=_choice("Tasks", _TASKS) == "stacked")
    return {str(n): _Row(depths[str(n)], each, technique) for n, each in levels.items()}


def _choice(label: str, options: dict[str, str], usual: str = "") -> str:
    chosen: str = st.selectbox(
        label,
        options,
        format_func=options.__getitem__,
        label_visibility="collapsed",
        disabled=len(options) == 1,
        width=70 + 7 * max(map(len, options.values())),
        **in_url(label.lower(), list(options), usual),
    )
    return chosen


def _cell(key: str, row: _Row, figure: figures.Figure, is_chosen: bool) -> Markup:
    query = urlencode({**st.query_params, "row": key, "figure": figure.name})
    share = 0 if figure.is_count else figure.of_group(row.group) or 0
    shown = link(figure.shown(row.group), MUTATE, query, "here" * is_chosen)
    return html('<div style="--share: {:.0%}">{}</div>', share, shown)


def _left_out(report: ErrorReport) -> None:
    used = report.operators()
    unused = [each.label for name, each in OPERATORS.items() if name not in used]
    notes: Sequence[str] = [
        *[f"No gold has a site for: {'; '.join(unused)}."] * bool(unused),
        *report.warnings,
    ]
    for each in notes:
        show(quiet(each))
