"""The Debug page's list: every attempt that fits the filters in the URL."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.reporting.facts import headline, luck_sentence, with_trial
from birdplay.reporting.slices import Facet, JoinCount
from birdplay.runs.labels import Fault
from birdplay.runs.run import Run
from birdplay.workspace.access.guest import AnyWorkspace, GuestWorkspace
from birdplay.workspace.runs.debugger import OWN_SESSIONS, Found, Query
from components.annotate.blind import is_visible
from components.shell.page import DASHBOARD, DEBUG, PLAY, page_link
from components.shell.url import in_url
from components.text import counted, empty_state, html, joined, quiet, show, table, tag
from components.widgets.clicks import link
from components.widgets.explaining import Explaining, lucky_passes
from components.widgets.explanations import in_brief
from components.widgets.pager import one_page
from components.widgets.run_names import run_name
from components.widgets.trial_links import FLAKY

_PART = ("by", "is", "among", *JoinCount._fields)
_FILTERS = ("run", *_PART, "words", "label", "show")
_SHOWN = {"failed": "Failed", "all": "All"}
_PAGE = 50


def filters(**changed: str) -> str:
    """The URL's filters as a query string, so that they go along to a case and back."""
    kept = {name: st.query_params.get(name, "") for name in _FILTERS} | changed
    return urlencode({name: value for name, value in kept.items() if value})


def query_of(given: Mapping[str, str]) -> Query:
    return Query(
        run=given.get("run", ""),
        facet=Facet(given["by"]) if given.get("by") in list(Facet) else None,
        value=given.get("is", ""),
        words=given.get("words", ""),
        label=Fault(given["label"]) if given.get("label") in list(Fault) else None,
        failed=given.get("show") not in ("all", FLAKY),
        flaky=given.get("show") == FLAKY,
        mark=JoinCount.in_link(given),
        among=given.get("among", ""),
    )


def visible_cases(workspace: AnyWorkspace, query: Query) -> list[Found]:
    found = workspace.debugger.find(query)
    return [each for each in found if each.run or is_visible(workspace, each.attempt.session)]


def debug_list(workspace: AnyWorkspace) -> None:
    st.header("Debug", anchor=False)
    query = query_of(st.query_params)
    found = visible_cases(workspace, query)
    runs = [] if isinstance(workspace, GuestWorkspace) else workspace.runs.all()
    trials = {run.id: run.trials for run in runs if query.run in ("", run.id)}
    repeats = max(trials.values(), default=1) > 1
    _controls(runs, offers_flaky=repeats or query.flaky)
    if run := next((each for each in runs if each.id == query.run), None):
        _score(run)
    bar = st.container(horizontal=True, vertical_alignment="center")
    mark, anywhere = query.mark, filters(**dict.fromkeys(_PART, ""))
    name = f"{query.facet.label}: {query.value}" if query.facet else mark.label if mark else ""
    name += ", among the tasks that were compared" * bool(query.among)
    part = link(f"{name} ✕", DEBUG, anywhere, "bp-tag") if name else Markup()
    count = counted(len(found), "failure" if query.failed else "trial" if repeats else "task")
    bar.html(str(html('<b id="found">{}</b> {}', count, part)))
    explaining = None
    if run and not isinstance(workspace, GuestWorkspace):
        with bar:
            (explaining := Explaining(workspace)).draw([run])
    if found:
        page = one_page(bar, "Tasks", found, _PAGE, f"page:{filters()}")
        said = _sentences(workspace, page)
        rows = (_row(each, said.get(each.attempt.case, ""), not query.run, trials) for each in page)
        show(table(("Task", "Database", "Reward", "Cause", "Request"), rows, "bp-cases"))
    else:
        _nothing(workspace, query)
    if explaining:
        explaining.watch()


def _sentences(workspace: AnyWorkspace, page: Sequence[Found]) -> dict[str, str]:
    if isinstance(workspace, GuestWorkspace):
        return {}
    runs = {run.id: run for attempt, run, _ in page if run and attempt.gist}
    return {c: said for run in runs.values() for c, said in workspace.runs.sentences(run).items()}


def _controls(runs: Sequence[Run], *, offers_flaky: bool) -> None:
    titles = {"": "Everything", OWN_SESSIONS: "Sessions of the Play page"}
    titles |= {run.id: run_name(run) for run in runs}
    kinds = _SHOWN | ({FLAKY: "Flaky"} if offers_flaky else {})
    where, search, label, shown = st.columns([5, 4, 2, len(kinds)], vertical_alignment="bottom")
    where.selectbox(
        "Run",
        titles,
        format_func=titles.__getitem__,
        **in_url("run", list(titles), "", _PART),
    )
    search.text_input(
        "Search", placeholder="Words in a request, question, thought or SQL", **in_url("words")
    )
    faults = ["", *Fault]
    label.selectbox(
        "Label",
        faults,
        format_func=lambda each: each.capitalize() or "Any",
        **in_url("label", faults),
    )
    shown.segmented_control(
        "Show",
        kinds,
        required=True,
        format_func=kinds.__getitem__,
        **in_url("show", list(kinds)),
    )


def _score(run: Run) -> None:
    """A file that is dropped on the Dashboard lands here, before its score has been seen."""
    scores = " · ".join(
        f"{name} {figure}" for name, figure in headline(run).items() if name.startswith("Reward")
    )
    warnings = f", and {counted(len(run.warnings), 'warning')}" * bool(run.warnings)
    more = link(f"Its scores{warnings}", DASHBOARD, urlencode({"view": "One run", "run": run.id}))
    parts = Markup(" · ").join(filter(None, (scores, lucky_passes(run, luck_sentence(run)), more)))
    show(html('<div class="bp-quiet" id="score">{}</div>', parts))


def _nothing(workspace: AnyWorkspace, query: Query) -> None:
    if query != Query(failed=query.failed) or workspace.debugger.find(Query()):
        empty_state("Nothing fits these filters." if not query.failed else "No failure fits.")
        return
    empty_state("There is nothing to debug yet. Finished sessions and runs appear here.")
    page_link(DASHBOARD, "Start or import a run")
    page_link(PLAY, "Play a task")


def _row(found: Found, sentence: str, with_run: bool, trials: dict[str, int]) -> tuple[object, ...]:
    attempt, run, label = found
    marks = [
        tag(attempt.failure_label, "first fail")
        if attempt.failure_label
        else tag("Solved", "first pass")
    ]
    marks += [tag("Lucky", "lucky")] if attempt.gist and attempt.gist.lucky else []
    marks += [tag(f"Label: {label.fault or 'a note'}")] if label else []
    marks += [tag("Flagged", "fail")] if attempt.flags else []
    source = run.title if run else "A session of the Play page"
    return (
        link(
            with_trial(attempt.task, attempt, trials.get(run.id, 1) if run else 1),
            DEBUG,
            filters(case=attempt.case),
        ),
        attempt.database,
        f"{attempt.reward:g}",
        joined(marks),
        html(
            '<div class="bp-one-line">{}</div>{}{}',
            attempt.request,
            in_brief(sentence),
            quiet(source) * with_run,
        ),
    )
