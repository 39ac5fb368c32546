"""One run on the Dashboard: its scores, its charts, and what can be done with it."""

import contextlib
import threading
from functools import partial

import streamlit as st

from birdplay.errors import BirdplayError, CancelledError
from birdplay.jobs import Progress
from birdplay.metrics.scores import Technique
from birdplay.reporting import facts
from birdplay.reporting import figures as plots
from birdplay.reporting.slices import Facet, tasks_of, traits_of
from birdplay.runs.run import Run
from birdplay.session.actions import Mode
from birdplay.workspace.runs.service import Runs
from components.dashboard.export_menu import export_menu
from components.dashboard.leaderboard import top_k_table
from components.dashboard.regrading import flips
from components.dashboard.trials import trials_view
from components.shell.page import DEBUG
from components.text import empty_state, figures, heading, note, quiet, show, table
from components.widgets.charts import chart
from components.widgets.clicks import link
from components.widgets.explaining import Explaining, lucky_passes
from components.widgets.live import Watched
from components.widgets.scores import techniques_table

_SHOWN_WARNINGS = 10
_UNEXPLAINED = "Its failures appear here as they are explained."


def run_view(runs: Runs, run: Run, measuring: Watched, explaining: Explaining) -> None:
    lucky, passes = facts.luck(run)
    luck = {"Lucky passes": lucky_passes(run, f"{lucky:,} of {passes:,}")} if passes else {}
    show(figures(facts.headline(run) | luck))
    if run.method:
        show(quiet(" ".join(run.method)))
    if run.regrade:
        flips(run, [each.run for each in runs.headers()])
    if run.searched:
        show(top_k_table([run], runs.on_dataset(run.digest)))
    if blameless := facts.blameless_sentence(run):
        show(note(blameless))
    if warnings := run.warnings:
        more = len(warnings) - _SHOWN_WARNINGS
        lines = [*warnings[:_SHOWN_WARNINGS], *[f"And {more:,} more."] * (more > 0)]
        show(note("\n".join(lines), "fail"))
    trials_view(run)
    whole, run = run, run.gradable
    if not run.results:
        return
    if scope := facts.scope_sentence(whole):
        show(quiet(scope))
    if run.trials > 1:
        show(quiet("The counts below are of trials. Rewards and their intervals are by task."))
    left, right = st.columns(2, gap="medium")
    with left:
        show(heading(facts.EDITS_TITLE))
        explaining.draw([whole])
        if figure := plots.edits(run):
            chart(figure, "edits")
        elif not any(each.failed for each in run.results):
            empty_state("No task needs a repair.")
        else:
            empty_state(_UNEXPLAINED if run.dataset else "Without its dataset, no SQL can be run.")
        _slices(run)
    with right:
        show(heading("Why tasks failed"))
        chart(plots.causes(run), "causes", "None failed.")
        show(heading("From request to follow-up"))
        chart(plots.funnel(run), "funnel")
        if run.mode is not Mode.SINGLE:
            show(heading(facts.spending_title(run)))
            chart(plots.spending(run), "spending", "Nothing was spent.")
    if any(each.scores for each in run.results):
        _partial_credit(runs, run, measuring, explaining)
    show(heading("How it was made") + table((), facts.provenance(run).items(), "bp-facts"))


def run_actions(runs: Runs, run: Run) -> None:
    st.html(str(link("All its tasks", DEBUG, tasks_of(run))), width="content")
    export_menu(runs, run)
    with st.popover("Remove", key=f"remove:{run.id}"):
        st.write(f"Remove this run, with its sessions and trees? {runs.loss(run) or ''}")
        if st.button("Yes, remove it"):
            try:
                runs.remove(run.id)
            except BirdplayError as error:
                show(note(str(error), "fail"))
            else:
                st.query_params.clear()
                st.rerun()


def _slices(run: Run) -> None:
    show(heading("Reward by slice"))
    facets = traits_of(run) or [Facet.DATABASE]
    facet = st.pills(
        "Slice",
        facets,
        default=facets[0],
        required=True,
        format_func=lambda each: each.label,
        label_visibility="collapsed",
    )
    chart(plots.slices(run, facet), "slices", "Nothing is known of its tasks.")


def _partial_credit(runs: Runs, run: Run, measuring: Watched, explaining: Explaining) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        show(heading("EXP against EXR"))
        offered = [each for each in Technique if each is not Technique.EXECUTION]
        usual = offered.index(Technique.VALUE_SETS)
        technique = st.selectbox(
            "Technique", offered, usual, lambda each: each.label, label_visibility="collapsed"
        )
        chart(plots.overlap(run, technique), "overlap", "This technique has not been measured.")
    with right:
        listed = techniques_table(facts.mean_techniques(run))
        show(heading("Partial credit, over tasks that compare results") + listed)
        with st.container(horizontal=True):
            for label, ves in (("Measure the semantic ones", False), ("Time for VES", True)):
                if st.button(label, disabled=measuring.running):
                    if ves:
                        explaining.cancel()  # It would disturb the timing.
                    measuring.start(partial(_measure, runs, run, ves))
                    st.rerun()
        measuring.draw("Measuring…")


def _measure(runs: Runs, run: Run, ves: bool, cancel: threading.Event, progress: Progress) -> None:
    with contextlib.suppress(CancelledError):
        runs.measure(run.id, semantic=not ves, ves=ves, on_progress=progress, cancel=cancel)
