"""A run's trials on the Dashboard: pass@k and pass^k, and the flaky tasks."""

import streamlit as st
from markupsafe import Markup

from birdplay.reporting import trial_figures, trials
from birdplay.runs.reliability import TaskTrials
from birdplay.runs.run import Run
from components.shell.page import DEBUG
from components.text import empty_state, figures, heading, html, quiet, show, table
from components.widgets.charts import chart
from components.widgets.clicks import link
from components.widgets.trial_links import flaky_tasks, side_by_side

_SHOWN_FLAKY = 100


def trials_view(run: Run) -> None:
    """Nothing unless it has several trials."""
    if run.trials == 1:
        return
    found = run.reliability
    left, right = st.columns(2, gap="medium")
    with left:
        show(heading(trials.TITLE))
        chart(trial_figures.curves(run), "trials", "No trial has finished yet.")
    with right:
        if found.ks:
            k = found.ks[-1]
            ends = {"pass@1": found.pass_at[1], f"pass@{k}": found.pass_at[k]}
            ends[f"pass^{k}"] = found.pass_all[k]
            show(figures({name: f"{share:.1%}" for name, share in ends.items()}))
            show(quiet(trials.sentence(run)))
        if flaky := found.flaky:
            show(_flaky(run, flaky))
        else:
            empty_state("No task is flaky.")
    show(quiet(trials.METHOD))


def _flaky(run: Run, flaky: dict[str, TaskTrials]) -> Markup:
    rows = (
        (
            link(name, DEBUG, side_by_side(*each.contrast)),
            f"{each.passes} of {len(each.attempts)}",
            trials.causes(each),
        )
        for name, each in list(flaky.items())[:_SHOWN_FLAKY]
    )
    return html(
        '<div class="bp-scroll" style="max-height: 14rem" id="flaky" tabindex="0">{}</div>'
        '<div class="bp-quiet">Click a task for a pass and a failure side by side. {}</div>',
        table(trials.FLAKY_HEADER, rows, "bp-cases"),
        link(f"List all {len(flaky):,}", DEBUG, flaky_tasks(run)),
    )
