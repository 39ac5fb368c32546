"""The end of a session: what it cost, what was asked or missed, and the gold beside the SQL."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from birdplay.debugging.disagreement import disagreement
from birdplay.debugging.explanation import Explanation
from birdplay.grading.verdict import Verdict
from birdplay.players.registry import agent_of, player_of
from birdplay.session.actions import Mode, Tool
from birdplay.session.debrief import AmbiguityReport, Debrief, Exchange
from birdplay.session.events import Route, Seat
from birdplay.session.review import PhaseReview
from birdplay.session.rules import Ending
from birdplay.session.view import AgentView
from birdplay.workspace.access.allowed import AnySession, GuestSession
from components.classroom.coursework import next_task
from components.play.agent_work import work
from components.play.brief_panel import hidden_knowledge, kind_tag
from components.play.hint import hint
from components.play.transcript import transcript
from components.shell.auth import sees_gold
from components.shell.page import ANNOTATE, DEBUG, PLAY, page_link
from components.text import empty_state, heading, html, joined, note, quiet, show, tag
from components.widgets.explanations import findings, warning, with_code
from components.widgets.live import Slow

_HEADLINES = {
    Ending.SOLVED: "Solved",
    Ending.OUT_OF_COINS: "Out of coins",
    Ending.OUT_OF_TRIES: "Out of tries",
    Ending.OUT_OF_TURNS: "Out of turns",
    Ending.BROKEN_TASK: "Broken task, through no fault of yours",
    Ending.GAVE_UP: "The agent gave up",
    Ending.STOPPED: "Ended early",
    Ending.ABORTED: "The agent’s code raised an error",
    Ending.EXPIRED: "Abandoned by the agent",
}
_STATUSES = {"asked": "✓ Asked about", "refused": "✗ Asked, but refused", "missed": "✗ Missed"}
_ROUTES = {
    Route.AMB: "AMB · about an ambiguity",
    Route.LOC: "LOC · a fair question",
    Route.UNA: "UNA · refused",
}


def debrief(session: AnySession, view: AgentView, me: Seat | None) -> None:
    left, right = st.columns([1, 2], gap="medium")
    with left:
        transcript(view, me)
    with right:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.header(_headline(view, me), anchor=False)
            task = {"dataset": view.dataset, "task": f"{view.database}/{view.task}"}
            withheld = session.withheld_by() if isinstance(session, GuestSession) else ""
            if not (view.own_question or withheld):
                page_link(DEBUG, "Debug it", case=session.id)
            if view.annotator:
                page_link(ANNOTATE, "Back to the draft", **task, **{"as": view.annotator})
            elif not (view.own_question or withheld) and sees_gold():
                page_link(ANNOTATE, "Annotate it", **task)
            if not next_task(session.id, view):
                page_link(PLAY, "Another task", "search", **_picker_link(view))
        report = session.debrief()
        show(_spending(view, report))
        if view.own_question:
            _last_submission(view)
            return
        if withheld:
            _withheld(session, view, withheld)
            return
        slow, phases = Slow.of("debrief"), session.review()
        found = slow.get("Looking for a repair…", session.id, session.explain, wait=0)
        explanation = found if isinstance(found, Explanation) else None
        place = st.container(horizontal=True, vertical_alignment="center", key="last-try")
        with place:
            _last_try(phases, explanation)
        _tabs(view, report, phases, explanation)
    slow.watch(place)


def _withheld(session: AnySession, view: AgentView, assignment: str) -> None:
    show(note(f"What the user meant, and the gold SQL, appear here when “{assignment}” closes."))
    hint(session)
    submitted = (s for s in reversed(view.steps) if s.accepted and s.tool is Tool.SUBMIT_SQL)
    if last := next(submitted, None):
        show(heading("Your last submission"))
        st.code(last.args["sql"].strip(), "sql", wrap_lines=True)


def _last_try(phases: list[PhaseReview], found: Explanation | None) -> None:
    """The reason why its verdicts disagree is known at once. Its explanation comes later."""
    verdicts = [verdict for phase in phases for _, verdict in phase.submissions]
    why = disagreement(verdicts[-1]) if verdicts else ""
    said = html("<div>{}</div>", with_code(found.lead) if found and found.lead else why)
    if found:
        said = warning(found) + said + findings(found)
    if why or found:
        title = heading("The repair of the last try" if found and found.edits else "The last try")
        show(html('<div class="bp-note bp-verdict">{}{}</div>', title, said))


def _headline(view: AgentView, me: Seat | None) -> str:
    ending = view.state.ending or Ending.STOPPED
    text = "You gave up" if (ending, me) == (Ending.GAVE_UP, Seat.AGENT) else _HEADLINES[ending]
    if view.own_question:
        return "Accepted" if ending is Ending.SOLVED else text
    return f"{text}: reward {view.state.reward:.1f}"


def _spending(view: AgentView, report: Debrief) -> Markup:
    spent = {purpose: coins for purpose, coins in report.spent.items() if coins}
    shades = {purpose: f"bp-shade-{number}" for number, purpose in enumerate(report.spent)}
    bar = joined(
        html(
            '<div class="{}" style="width: {}%"></div>', shades[purpose], 100 * coins / view.budget
        )
        for purpose, coins in spent.items()
    )
    legend = joined(
        html('<span><i class="{}"></i>{} <b>{}</b></span>', shades[purpose], purpose, f"{coins:g}")
        for purpose, coins in spent.items()
    )
    usage = joined(
        html('<div class="bp-quiet">{}: {}</div>', player_of(view.seats.of(seat), seat).title, used)
        for seat, used in report.usage.items()
    )
    if solver := agent_of(view.seats.agent).solver:
        usage += quiet(f"Not comparable: the agent’s {solver.label} read the database for free.")
    return html(
        '<div class="bp-spending">{}</div>'
        '<div class="bp-legend" id="spent">{}<span>{} left <b>{}</b></span></div>{}',
        bar,
        legend,
        "Coins" if view.mode is Mode.AGENTIC else "Questions",
        f"{view.state.budget_left:g}",
        usage,
    )


def _last_submission(view: AgentView) -> None:
    submissions = [step for step in view.steps if step.accepted and step.tool is Tool.SUBMIT_SQL]
    with st.container(key="review-own", gap="xsmall"):
        if submissions:
            work(submissions[-1])
        else:
            empty_state("Nothing was submitted.")


def _tabs(
    view: AgentView, report: Debrief, phases: list[PhaseReview], found: Explanation | None
) -> None:
    labels = ["Ambiguities", "Replies", *(f"SQL of phase {phase.number}" for phase in phases)]
    first = labels[-1 if view.state.ending is Ending.BROKEN_TASK else 0]
    ambiguities, replies, *others = st.tabs(labels, default=first)
    with ambiguities, st.container(key="review-ambiguities", gap="xsmall"):
        if clear := phases[0].clear_request:
            show(heading("What the user meant") + html('<div class="bp-text">{}</div>', clear))
        ambiguity_table(report.ambiguities)
        hidden_knowledge(report.hidden_knowledge)
    with replies, st.container(key="review-replies"):
        if report.exchanges:
            show(html('<table class="bp-terms">{}</table>', joined(map(_reply, report.exchanges))))
        else:
            empty_state("The user answered no questions.")
    for tab, phase in zip(others, phases, strict=True):
        with tab, st.container(key=f"review-{phase.number}", gap="xsmall"):
            _phase(phase, found if found and found.phase == phase.number else None)


def ambiguity_table(reports: Sequence[AmbiguityReport]) -> None:
    if reports:
        show(html('<table class="bp-terms">{}</table>', joined(map(_ambiguity, reports))))
    else:
        empty_state("This task has no labelled ambiguities.")


def route_tag(route: Route) -> Markup:
    return tag(_ROUTES[route], "first fail" if route is Route.UNA else "first")


def _ambiguity(report: AmbiguityReport) -> Markup:
    tone = "pass" if report.status == "asked" else "fail" if report.critical else ""
    return html(
        '<tr><td><b>{}</b><br>{}</td><td><div class="bp-text">{}</div>'
        '<div class="bp-code bp-quiet">{}</div></td><td>{}</td></tr>',
        report.term,
        kind_tag(report.kind, report.critical),
        report.clarification,
        report.sql_snippet,
        tag(_STATUSES[report.status], tone),
    )


def _reply(exchange: Exchange) -> Markup:
    about = f"About: {exchange.subject}. " if exchange.subject else ""
    return html(
        '<tr><td>{}</td><td><div class="bp-text"><b>{}</b></div><div class="bp-text">{}</div>'
        '<div class="bp-quiet">{}{}</div></td></tr>',
        route_tag(exchange.route),
        exchange.question,
        exchange.reply,
        about,
        f"Source: {exchange.source}." if exchange.source else "",
    )


def _phase(phase: PhaseReview, found: Explanation | None) -> None:
    submitted, gold = st.columns(2)
    with submitted:
        for number, (sql, verdict) in reversed(list(enumerate(phase.submissions, 1))):
            _submission(number, sql, verdict)
        if not phase.submissions:
            empty_state("Nothing was submitted.")
    with gold:
        if found and found.repaired_sql:
            show(html("<b>The last try, repaired</b>{}", tag("It passes", "pass")))
            st.code(found.repaired_sql.strip(), "sql", wrap_lines=True)
        if phase.gold:
            show(html("<b>The gold SQL</b>"))
            st.code("\n\n".join(sql.strip() for sql in phase.gold), "sql", wrap_lines=True)
        else:
            empty_state("This phase has no gold SQL.")
    if any(not verdict.error for _, verdict in phase.submissions):
        st.caption(
            f"The {'strict' if phase.strictly else 'official'} verdict decides the reward. "
            "The strict verdict runs the SQL as written, "
            "counts duplicates, keeps the time of day, and lets tied rows come in any order."
        )


def _submission(number: int, sql: str, verdict: Verdict) -> None:
    official = verdict.official_outcome
    verdicts = [
        tag(f"Official: {official.replace('_', ' ')}", "pass" if verdict.official else "fail"),
        tag("Strict: pass", "pass") if verdict.strict else tag("Strict: fail", "fail"),
    ]
    shown = joined(verdicts) if verdict.decided else tag("Not decidable on this server")
    show(html("<b>Submission {}</b>{}", number, shown))
    if why := disagreement(verdict):
        show(note(why))
    st.code(sql.strip(), "sql", wrap_lines=True)
    if reason := verdict.note:
        show(note(reason, "fail" if verdict.decided else ""))


def _picker_link(view: AgentView) -> dict[str, str]:
    """The query that sets the picker as it was for this session. It goes by the shown labels."""
    seats = {f"{seat}-seat": player_of(view.seats.of(seat), seat).label for seat in Seat}
    return {"dataset": view.dataset, "mode": view.mode.label, **seats}
