"""The Dashboard's frame: the runs under way, the ways to add one, and its views."""

from collections.abc import Sequence

import streamlit as st

from birdplay.runs.run import Run
from birdplay.workspace.workspace import Workspace
from components.dashboard import run_view, runs_together
from components.dashboard.drop_zone import DropZone
from components.dashboard.leaderboard import leaderboard, published_leaderboard
from components.dashboard.methods import methods_view
from components.dashboard.regrading import regrade_button, watched_regrade
from components.dashboard.run_forms import OPEN_FORM, fill_with_demo, new_run, open_form
from components.dashboard.run_progress import unfinished
from components.shell.url import in_url, open_tab
from components.text import empty_state
from components.widgets.charts import await_pandas
from components.widgets.explaining import Explaining
from components.widgets.live import Watched

_VIEWS = (
    "Leaderboard",
    "One run",
    "Patience and cost",
    "Compare",
    "Methods",
    "Mutations",
    "Published",
)
_NO_DATASET = "Without a dataset"


def dashboard(workspace: Workspace) -> None:
    (explaining := Explaining(workspace)).give_way()
    zone = DropZone.of(workspace)
    measuring = Watched.of(workspace.jobs, "measure-run")
    regrading = watched_regrade(workspace)
    headers = workspace.runs.headers()
    # These lack their results, which each view reads only of the runs that it shows.
    runs, begun = [each.run for each in headers], {each.run.id for each in headers if each.attempts}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Dashboard", anchor=False)
        is_of_all = zone.fills_page or st.query_params.get("view") == "Mutations"
        shown = runs if is_of_all else _of_one_dataset(runs)
        if st.button("New run", icon=":material/play_arrow:"):
            open_form(shown[0].dataset if shown else "")
    if st.session_state.get(OPEN_FORM) == "new":
        new_run(workspace)
    zone.draw()
    if zone.fills_page:
        return
    with st.container(key="under-way", gap="xsmall"):
        watch_progress = unfinished(workspace.runs, workspace.runs.unfinished(headers))
    view, tab = open_tab(_VIEWS)
    await_pandas()
    with tab:
        if view == "Published":
            published_leaderboard()
        elif view == "Mutations":
            from components.mutate.reports import mutation_reports  # NetworkX is slow to import.

            mutation_reports(workspace)
        elif view == "Methods":
            methods_view(workspace, workspace.runs.whole([r for r in shown if r.id in begun]))
        elif not runs:
            _first_visit(workspace)
        elif not (shown := [run for run in shown if run.id in begun]):
            empty_state("The first results appear here when the first run has finished.")
        elif view == "Leaderboard":
            leaderboard(workspace.runs.whole(shown))
            if not any(run.dataset == "demo" and run.kind == "played" for run in runs):
                _demo_button(workspace)
        else:
            played = [run for run in runs if run.id in begun]
            _charts(workspace, view, played, shown, measuring, explaining, regrading)
    watch_progress()
    explaining.watch()
    if view == "One run":
        measuring.watch()
        regrading.watch()


def _of_one_dataset(runs: Sequence[Run]) -> list[Run]:
    """Scores on different datasets say nothing of each other."""
    names = {run.id: run.dataset or _NO_DATASET for run in runs}
    options = list(dict.fromkeys(names.values()))
    if len(options) < 2:
        return list(runs)
    widget = in_url(
        "dataset", options, names.get(st.query_params.get("run", ""), ""), ("run", "against")
    )
    chosen = st.selectbox("Dataset", options, label_visibility="collapsed", width=200, **widget)
    return [run for run in runs if names[run.id] == chosen]


def _first_visit(workspace: Workspace) -> None:
    empty_state(
        "No runs yet. Drop a model’s predictions above to grade them, or let the scripted players "
        "play the whole demo now, with no model and no key: "
        "both modes at four levels of patience, and a single turn. It takes a minute or two."
    )
    with st.container(horizontal_alignment="center"):
        _demo_button(workspace)


def _demo_button(workspace: Workspace) -> None:
    if st.button("Run the demo", type="primary"):
        with st.spinner("Preparing the database…"):
            fill_with_demo(workspace)
        st.query_params.clear()
        st.rerun()


def _charts(
    workspace: Workspace,
    view: str,
    runs: list[Run],
    shown: list[Run],
    measuring: Watched,
    explaining: Explaining,
    regrading: Watched,
) -> None:
    stored = workspace.runs
    if view == "One run":
        with st.container(horizontal=True, vertical_alignment="center"):
            run = stored.get(runs_together.choose_run("Run", "run", shown).id)
            run_view.run_actions(stored, run)
            regrade_button(workspace, run, regrading)
        regrading.draw("Regrading…")
        run_view.run_view(stored, run, measuring, explaining)
    elif view == "Compare":
        runs_together.two_runs(stored, stored.whole(runs), stored.whole(shown), explaining)
    else:
        runs_together.patience_and_cost(stored.whole(shown))
