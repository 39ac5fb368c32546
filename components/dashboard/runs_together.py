"""Several runs on the Dashboard: against patience, against cost, and against each other."""

from collections.abc import Sequence
from urllib.parse import urlencode

import streamlit as st

from birdplay.errors import InputError
from birdplay.reporting import figures as plots
from birdplay.reporting.comparison import ALIKE, Comparison
from birdplay.reporting.costs import Cost
from birdplay.reporting.scaling import sweeps
from birdplay.runs.reliability import TaskTrials
from birdplay.runs.run import Run
from birdplay.workspace.runs.service import Runs
from components.shell.page import DEBUG
from components.shell.url import in_url
from components.text import counted, empty_state, figures, heading, html, note, quiet, show, table
from components.widgets.charts import chart
from components.widgets.clicks import link
from components.widgets.explaining import Explaining
from components.widgets.explanations import in_brief
from components.widgets.run_names import run_name

_LAW = (
    "The interaction-time scaling law: given enough turns, an agent does as well on the vague "
    "request as it does on the clear one in a single turn."
)
_SHOWN_FLIPS = 500
_ONE_LINE = '<div class="bp-one-line">{}</div>'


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
        score = pick("Score", ["Reward", "Phase 1"]) if found else None
        figure = plots.patience(found, phase_1=score == "Phase 1") if found else None
        chart(figure, "patience", "No finished run has a known patience.")
    with right:
        show(heading("Reward against cost"))
        costs = [each.value for each in Cost if any(each.of(run) is not None for run in runs)]
        gradable = [run.gradable for run in runs]
        figure = plots.cost(gradable, Cost(pick("Cost", costs))) if costs else None
        chart(figure, "cost", "No run has cost anything.")
    if found:
        rows = [(each.title, each.sentence) for each in found]
        show(heading("Does the scaling law hold?") + quiet(_LAW) + table((), rows, "bp-facts"))


def two_runs(
    stored: Runs, runs: Sequence[Run], shown: Sequence[Run], explaining: Explaining
) -> None:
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
    _failed_alike(stored, comparison, runs, explaining)
    if flipped := comparison.flipped:
        rows = [
            (a.task, _outcome(a), _outcome(b), html(_ONE_LINE, a.first.request))
            for a, b in flipped[:_SHOWN_FLIPS]
        ]
        cut = quiet(f"These are the first {_SHOWN_FLIPS}.") * (len(flipped) > _SHOWN_FLIPS)
        listed = table(("Task", "First run", "Second run", "Request"), rows, "bp-cases")
        show(heading("The tasks that flipped") + listed + cut)


def _failed_alike(
    stored: Runs, comparison: Comparison, runs: Sequence[Run], explaining: Explaining
) -> None:
    first, compared = comparison.run, [comparison.run, comparison.other]
    if first.id == comparison.other.id or comparison.same_answers:
        return
    show(heading("The tasks that every run fails in the same way"))
    others = {r.id: r for r in runs if r.dataset == first.dataset and r not in compared}
    more = []
    for run in _more_runs(others) if others else ():
        try:
            more.append(stored.compare(first, run))
        except InputError as error:
            show(note(f"{run.title} is left out. {error}", "fail"))
    compared += [each.other for each in more]
    explaining.draw(compared)
    if not (alike := comparison.failed_alike(more)):
        known = all(each.gist for run in compared for each in run.results if each.failed)
        show(quiet("There is none." if known else "None so far, of those that are explained."))
        return
    said = stored.sentences(first)
    rows = [
        (
            link(a.task, DEBUG, urlencode({"case": a.case})),
            html('<div class="bp-one-line">{}</div>{}', a.request, in_brief(said.get(a.case, ""))),
        )
        for a, *_ in alike[:_SHOWN_FLIPS]
    ]
    listed = html(
        '<div class="bp-scroll low" tabindex="0">{}</div>', table((), rows, "bp-cases bp-alike")
    )
    cut = f" These are the first {_SHOWN_FLIPS}." * (len(alike) > _SHOWN_FLIPS)
    show(quiet(f"{counted(len(alike), 'task')}. {ALIKE}{cut}") + listed)


def _more_runs(runs: dict[str, Run]) -> list[Run]:
    def changed() -> None:
        st.query_params["also"] = st.session_state["also"]

    st.session_state["also"] = [each for each in st.query_params.get_all("also") if each in runs]
    chosen = st.multiselect(
        "More runs",
        runs,
        format_func=lambda each: run_name(runs[each]),
        key="also",
        on_change=changed,
        placeholder="Add more runs that must fail alike",
        label_visibility="collapsed",
    )
    return [runs[each] for each in chosen]


def _outcome(trials: TaskTrials) -> str:
    """It leads to a trial that failed, if one did."""
    attempt = next((each for each in trials.attempts if each.failure), trials.first)
    said = attempt.failure_label or "Solved"
    if (count := len(trials.attempts)) > 1:
        said = f"{trials.passes} of {count} pass"
    tone = "bp-tag first " + ("fail" if attempt.failure else "pass")
    return link(f"{trials.reward():.3g} · {said}", DEBUG, urlencode({"case": attempt.case}), tone)


def pick(label: str, options: list[str]) -> str:
    widget = in_url(label.lower(), options)
    return str(st.pills(label, options, required=True, label_visibility="collapsed", **widget))
