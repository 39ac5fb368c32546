"""Several runs on the Dashboard: against patience, against cost, and against each other."""

from collections.abc import Sequence
from urllib.parse import urlencode

import streamlit as st

from birdplay.errors import InputError
from birdplay.reporting import figures as plots
from birdplay.reporting.costs import Cost
from birdplay.reporting.scaling import sweeps
from birdplay.runs.run import Attempt, Run
from birdplay.workspace.runs.service import Runs
from components.shell.page import DEBUG
from components.shell.url import in_url
from components.text import empty_state, figures, heading, html, note, quiet, show, table
from components.widgets.charts import chart
from components.widgets.clicks import link
from components.widgets.run_names import run_name

_LAW = (
    "The interaction-time scaling law: given enough turns, an agent does as well on the vague "
    "request as it does on the clear one in a single turn."
)
_SHOWN_FLIPS = 500


def choose_run(label: str, name: str, runs: Sequence[Run], usual: int = 0) -> Run:
    by_id = {run.id: run for run in runs}
    widget = in_url(name, list(by_id), runs[usual].id)
    widget["label_visibility"] = "collapsed" if label == "Run" else "visible"
    return by_id[
        st.selectbox(label, by_id, format_func=lambda each: run_name(by_id[each]), **widget)
    ]


def patience_and_cost(runs: Sequence[Run]) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        show(heading("Reward against patience"))
        found = sweeps(runs)
        score = _pick("Score", ["Reward", "Phase 1"]) if found else None
        figure = plots.patience(found, phase_1=score == "Phase 1") if found else None
        chart(figure, "patience", "No finished run has a known patience.")
    with right:
        show(heading("Reward against cost"))
        costs = [each.value for each in Cost if any(each.of(run) is not None for run in runs)]
        gradable = [run.gradable for run in runs]
        figure = plots.cost(gradable, Cost(_pick("Cost", costs))) if costs else None
        chart(figure, "cost", "No run has cost anything.")
    if found:
        rows = [(each.title, each.sentence) for each in found]
        show(heading("Does the scaling law hold?") + quiet(_LAW) + table((), rows, "bp-facts"))


def two_runs(stored: Runs, runs: Sequence[Run], shown: Sequence[Run]) -> None:
    """Any of the `runs` can be chosen. At first, they are two of those `shown`."""
    if len(runs) < 2:
        empty_state("It takes two runs to compare.")
        return
    usual = [runs.index(each) for each in (*shown[:2], runs[1] if shown[0] is runs[0] else runs[0])]
    left, right = st.columns(2)
    with left:
        first = choose_run("First run", "run", runs, usual[0])
    with right:
        second = choose_run("Second run", "against", runs, usual[first is runs[usual[0]]])
    try:
        comparison = stored.compare(first, second)
    except InputError as error:
        empty_state(str(error))
        return
    ours, theirs = comparison.rewards
    totals = {
        "Shared tasks": f"{len(comparison.pairs):,}",
        "First": f"{ours:.1%}",
        "Second": f"{theirs:.1%}",
    }
    show(figures(totals) + note(" ".join([comparison.sentence, *comparison.warnings])))
    if flipped := comparison.flipped:
        rows = [
            (a.task, _outcome(a), _outcome(b), html('<div class="bp-one-line">{}</div>', a.request))
            for a, b in flipped[:_SHOWN_FLIPS]
        ]
        cut = quiet(f"These are the first {_SHOWN_FLIPS}.") * (len(flipped) > _SHOWN_FLIPS)
        listed = table(("Task", "First run", "Second run", "Request"), rows, "bp-cases")
        show(heading("The tasks that flipped") + listed + cut)


def _outcome(attempt: Attempt) -> str:
    said = attempt.failure_label or "Solved"
    tone = "bp-tag first " + ("fail" if attempt.failure else "pass")
    return link(f"{attempt.reward:g} · {said}", DEBUG, urlencode({"case": attempt.case}), tone)


def _pick(label: str, options: list[str]) -> str:
    return st.pills(label, options, default=options[0], required=True, label_visibility="collapsed")
