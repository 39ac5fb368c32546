"""The end of a session: the reward, both verdicts on each submission, and the gold."""

import streamlit as st

from birdplay.grading.verdict import Verdict
from birdplay.session.review import PhaseReview
from birdplay.session.rules import Ending
from birdplay.session.view import AgentView
from birdplay.workspace.session import Session
from components.shell import PLAY
from components.text import html, note, show, tag

_HEADLINES = {
    Ending.SOLVED: "Solved",
    Ending.OUT_OF_COINS: "Out of coins",
    Ending.OUT_OF_TRIES: "Out of tries",
    Ending.BROKEN_TASK: "Broken task, through no fault of yours",
    Ending.GAVE_UP: "You gave up",
}


def session_end(session: Session, view: AgentView, ending: Ending) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(f"{_HEADLINES[ending]}: reward {view.state.reward:.1f}", anchor=False)
        st.page_link(
            PLAY,
            label="Another task",
            icon=":material/search:",
            query_params={"dataset": view.dataset},
        )
    phases = session.review()
    labels = [f"Phase {phase.number}" for phase in phases]
    for tab, phase in zip(st.tabs(labels, default=labels[-1]), phases, strict=True):
        with tab, st.container(key=f"review-{phase.number}", gap="xsmall"):
            _phase(phase)


def _phase(phase: PhaseReview) -> None:
    if phase.clear_request:
        show(html('<b>What the user meant</b><div class="bp-text">{}</div>', phase.clear_request))
    for number, (sql, verdict) in reversed(list(enumerate(phase.submissions, 1))):
        _submission(number, sql, verdict)
    if phase.gold:
        show(html("<b>The gold SQL</b>"))
        st.code("\n\n".join(sql.strip() for sql in phase.gold), "sql", wrap_lines=True)
    else:
        st.caption("This phase has no gold SQL.")
    if phase.submissions:
        st.caption(
            "The official verdict decides the reward. The strict one runs the SQL as written, "
            "counts duplicates, keeps the time of day, and lets tied rows come in any order."
        )


def _submission(number: int, sql: str, verdict: Verdict) -> None:
    show(
        html(
            "<b>Submission {}</b>{}{}",
            number,
            tag(
                f"Official: {verdict.outcome.replace('_', ' ')}",
                "pass" if verdict.official else "fail",
            ),
            tag("Strict: pass", "pass") if verdict.strict else tag("Strict: fail", "fail"),
        )
    )
    if reason := verdict.detail or verdict.error:
        show(note(reason, "fail"))
    st.code(sql.strip(), "sql", wrap_lines=True)
