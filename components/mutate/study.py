"""SQLMorph's study of a mutation or a dataset, one experiment at a time."""

from collections.abc import Callable, Mapping

import streamlit as st

from birdplay.metrics.scores import Technique
from birdplay.reporting.study import failures, shapes
from birdplay.reporting.study.report import Study
from birdplay.workspace.workspace import Workspace
from components.dashboard.run_forms import OPEN_FORM, Targets, new_run
from components.dashboard.run_progress import unfinished
from components.mutate import experiments
from components.mutate.sections import PART, sections
from components.shell.page import MUTATE, page_link
from components.shell.url import in_url
from components.text import html, show
from components.widgets.charts import await_pandas

_FORM = "study"
_DRAWN = {"f1": "Plot F1", "exp": "Plot EXP", "exr": "Plot EXR"}
_PENALTY = {"on": "Extra columns count against EXP", "off": "Extra columns are ignored"}


def dataset_study(workspace: Workspace, dataset: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show(html('<div class="bp-title">{}</div>', dataset))
        page_link(MUTATE, "Mutate it for the rest of the study", "add", dataset=dataset)
    study(workspace, dataset)


def study(workspace: Workspace, dataset: str) -> None:
    await_pandas()
    found = workspace.morphs.study.report(dataset)
    offered = {name: own for name, own in _EXPERIMENTS.items() if found.kind in own[1]}
    with st.container(horizontal=True, vertical_alignment="center"):
        name = st.segmented_control(
            "Experiment",
            offered,
            required=True,
            format_func=lambda each: offered[each][0],
            label_visibility="collapsed",
            width="content",
            **in_url("experiment", list(offered), resets=[PART, "technique"]),
        )
        st.space("stretch")
        st.download_button(
            "Report",
            lambda: workspace.morphs.study.report(dataset).as_html(),
            f"study-{found.dataset}.html",
            "text/html",
            help="Every experiment, as one HTML file.",
            on_click="ignore",
            icon=":material/download:",
        )
    watch_runs = unfinished(
        workspace.runs, [run for run in workspace.runs.all() if run.dataset in found.runs]
    )
    offered[str(name)][2](workspace, found)
    watch_runs()


def _failures(workspace: Workspace, found: Study) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        played = next((name for name, runs in found.runs.items() if runs), "")
        dataset = _choice("on", {name: f"On {name}" for name in found.runs}, played)
        systems = found.systems(dataset)
        known = {each.value: each.label for each in failures.techniques_of(systems)}
        technique = Technique(_choice("technique", known, failures.USUAL_TECHNIQUE.value))
        drawn = _choice("plot", _DRAWN)
        _run_button("Run a player on it", primary=not systems)
    chosen = _systems(list(systems)) if len(systems) > 2 else []
    sections([found.failures(dataset, chosen, technique, drawn)])
    _form(workspace, lambda: {dataset: None})


def _systems(titles: list[str]) -> list[str]:
    st.session_state["systems"] = [e for e in st.query_params.get_all("system") if e in titles]

    def changed() -> None:
        st.query_params["system"] = st.session_state["systems"]

    return st.multiselect(
        "Systems",
        titles,
        placeholder=f"All {len(titles)} systems, or choose those to compare",
        label_visibility="collapsed",
        key="systems",
        on_change=changed,
    )


def _balanced(workspace: Workspace, found: Study) -> None:
    section = found.balanced()
    if found.sample().sets:
        _run_button("Run a player on the sample", primary=bool(section.advice))
    sections([section])
    _form(workspace, lambda: dict(workspace.morphs.study.sampled(found.dataset)))


def _distributions(workspace: Workspace, found: Study) -> None:
    shown = list(found.distributions().values())
    sections(shown)
    if found.report and found.kind == "joins":
        _run_button("Run a player on the seeds and expansions", primary=bool(shown[-1].advice))
        if st.session_state.get(OPEN_FORM) == _FORM:
            new_run(workspace, found.report.mutation)


def _shapes(_: Workspace, __: Study) -> None:
    with st.container(horizontal=True):
        technique = _choice("technique", {each.value: each.label for each in shapes.TECHNIQUES})
        penalty = _choice("penalty", _PENALTY) == "on"
    sections([shapes.shape_sensitivity(Technique(technique), penalty=penalty)], charts_first=True)


def _choice(name: str, options: Mapping[str, str], usual: str = "") -> str:
    chosen: str = st.selectbox(
        name.capitalize(),
        options,
        format_func=options.__getitem__,
        label_visibility="collapsed",
        disabled=len(options) == 1,
        width=70 + 7 * max(map(len, options.values())),
        **in_url(name, list(options), usual, resets=[PART]),
    )
    return chosen


def _run_button(label: str, *, primary: bool) -> None:
    if st.button(label, type="primary" if primary else "secondary"):
        st.session_state[OPEN_FORM] = _FORM


def _form(workspace: Workspace, targets: Callable[[], Targets]) -> None:
    if st.session_state.get(OPEN_FORM) == _FORM:
        new_run(workspace, only=targets())


_EVERY_KIND = ("joins", "names", None)
_EXPERIMENTS = {
    "failures": ("Failures", _EVERY_KIND, _failures),
    "balanced": ("Balanced joins", ("joins",), _balanced),
    "control": ("Context control", ("joins",), experiments.control),
    "linking": ("Schema linking", ("names",), experiments.linking),
    "distributions": ("Distributions", ("joins", "names"), _distributions),
    "shapes": ("Shape sensitivity", _EVERY_KIND, _shapes),
}
