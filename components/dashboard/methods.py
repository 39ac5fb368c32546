"""The Dashboard's comparison of methods: what each scores, costs and loses."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from birdplay.players.registry import agent_of
from birdplay.reporting import method_figures
from birdplay.reporting.costs import Cost
from birdplay.reporting.methods import COSTS, METHOD, Field, Method, fields
from birdplay.reporting.plotting import GREY, SERIES
from birdplay.reporting.slices import STAGES, Facet
from birdplay.runs.run import Run
from birdplay.session.actions import Mode
from birdplay.solvers.stages.losses import Loss
from birdplay.workspace.runs.plans import Plan
from birdplay.workspace.workspace import Workspace
from components.dashboard.runs_together import pick
from components.shell.page import DEBUG
from components.shell.url import in_url
from components.text import counted, empty_state, heading, html, joined, quiet, show, table, tag
from components.widgets.charts import chart
from components.widgets.clicks import link

_RIGHT, *_WRONG = SERIES
_COLOURS = dict(zip(Loss, (*_WRONG[:4], GREY), strict=True))
_SHOWN_ON_THE_DEMO = ("din", "mac", "chess", "chase", "xiyan", "search")
_OURS = (
    "Each is birdplay’s implementation of its method, so no figure is comparable with a published "
    "one."
)
_SCRIPTED = " A scripted run shows how a method works, and says nothing of how good it is."


def methods_view(workspace: Workspace, runs: Sequence[Run]) -> None:
    if not (found := fields(runs)):
        _no_methods(workspace)
        return
    methods = _chosen(found).methods
    has_script = not all(agent_of(each.run.agent).uses_model for each in methods)
    show(_scores(methods) + quiet(_OURS + _SCRIPTED * has_script))
    left, right = st.columns(2, gap="medium")
    with left:
        show(heading("Accuracy against cost"))
        costs = [each.value for each in _costs(methods)]
        cost = pick("Cost", costs) if costs else Cost.CALLS
        chart(method_figures.against_cost(methods, Cost(cost)), "methods", "None made a call.")
    with right:
        show(heading("The upper bound, the chosen answer and a majority vote"))
        none = "None of them had two results to choose between."
        chart(method_figures.choosing(methods), "choosing", none)
        show(quiet(METHOD))
    show(heading("Where each loses its answers") + _losses(methods))


def _no_methods(workspace: Workspace) -> None:
    empty_state(
        "No pipeline or search has finished a single turn on this dataset. Press New run, set the "
        "mode to Single turn, and choose one as the agent. Or let a script play each of them on "
        "the demo, with no model. That takes a minute or two."
    )
    place, busy = (
        st.container(horizontal_alignment="center"),
        workspace.runs.unfinished(workspace.runs.headers()),
    )
    if not place.button(
        "Play them on the demo", type="primary", disabled=any(map(workspace.runs.under_way, busy))
    ):
        return
    with st.spinner("Preparing the database…"):
        for name in _SHOWN_ON_THE_DEMO:
            (run,) = workspace.runs.plan(Plan("demo", f"{name}:scripted", mode=Mode.SINGLE))
            workspace.runs.play_in_background(run.id, workers=1)
    st.query_params.from_dict({"view": "Methods", "dataset": "demo"})
    st.rerun()


def _chosen(found: Sequence[Field]) -> Field:
    by_id = {each.id: each for each in found}
    if len(found) == 1:
        return found[0]

    def name(key: str) -> str:
        field = by_id[key]
        return f"{counted(field.task_count, 'task')}, by {counted(len(field.methods), 'method')}"

    widget = in_url("tasks", list(by_id), found[0].id)
    return by_id[st.selectbox("Compare on", by_id, format_func=name, width=300, **widget)]


def _costs(methods: Sequence[Method]) -> list[Cost]:
    return [each for each in COSTS if any(method.cost(each) is not None for method in methods)]


def _scores(methods: Sequence[Method]) -> Markup:
    shown = _costs(methods)

    def share(value: float | None) -> str:
        return "" if value is None else f"{value:.1%}"

    def spent(method: Method) -> list[str]:
        costs = ((method.cost(each), COSTS[each]) for each in shown)
        return ["" if value is None else format(value, form) for value, form in costs]

    rows = [
        (
            _name(number, each) + (tag("part of a larger run") if each.among else ""),
            *map(share, (each.accuracy, each.majority, each.upper_bound)),
            *spent(each),
        )
        for number, each in enumerate(methods, 1)
    ]
    title = f"On the same {counted(methods[0].run.task_count, 'task')}"
    header = (title, "Chosen", "Majority vote", "Upper bound", *(f"{e} a task" for e in shown))
    return table(header, rows, "bp-board bp-top")


def _losses(methods: Sequence[Method]) -> Markup:
    shown = [e for e in Loss if e is not Loss.CUT_SHORT or any(m.losses[e] for m in methods)]
    rows = [
        (_name(number, each), _shares(each), *(_count(each, loss) for loss in shown))
        for number, each in enumerate(methods, 1)
        if each.is_diagnosed
    ]
    header = ("", _key("Right", _RIGHT), *(_key(each.label, _COLOURS[each]) for each in shown))
    advice = "Click a count for its tasks. Each task leads on to its trace."
    trials = " The counts are of trials." * any(each.run.trials > 1 for each in methods)
    return table(header, rows, "bp-board bp-top bp-losses") + quiet(advice + trials)


def _shares(method: Method) -> Markup:
    run, right = method.run, sum(bool(each.phases_passed) for each in method.run.results)
    parts = [("Right", right, _RIGHT, method.link(Facet.STAGE, STAGES[2]))] + [
        (each.label, method.losses[each], _COLOURS[each], method.link(Facet.LOSS, each.label))
        for each in Loss
    ]
    segment = '<a class="bp-link" href="Debug?{}" title="{}" style="{}"></a>'
    segments = (
        html(segment, query, f"{name}: {n:,}", f"width: {n / len(run.tasks):.2%}; background: {c}")
        for name, n, c, query in parts
        if n
    )
    return html('<div class="bp-stacked">{}</div>', joined(segments))


def _count(method: Method, loss: Loss) -> Markup:
    """With the stage that lost most of them."""
    if not (count := method.losses[loss]):
        return html('<span class="bp-quiet">0</span>')
    stages = [] if loss is Loss.NEVER_GENERATED else method.stages_of(loss)
    where = f"{', mostly' * (len(stages) > 1)} at {stages[0][0]}" if stages else ""
    tasks = link(f"{count:,}", DEBUG, method.link(Facet.LOSS, loss.label))
    return html('{}<span class="bp-quiet">{}</span>', tasks, where)


def _name(number: int, method: Method) -> Markup:
    return html("{}. {}", number, link(method.name, DEBUG, method.link()))


def _key(label: str, colour: str) -> Markup:
    return html('<i style="background: {}"></i>{}', colour, label)
