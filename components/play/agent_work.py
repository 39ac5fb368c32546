"""What an agent's step gave, for whoever watches it or has to judge it."""

import streamlit as st

from birdplay.session.actions import Tool
from birdplay.session.view import AgentView, Step
from components.text import empty_state, html, show
from components.widgets.result_grid import result_grid

_TALK = (Tool.ASK_USER, Tool.GIVE_UP)


def latest_work(view: AgentView) -> None:
    steps = [step for step in view.steps if step.accepted and step.tool not in _TALK]
    if steps:
        work(steps[-1])
    else:
        empty_state("The agent’s SQL, and whatever it reads, will be shown here.")


def work(step: Step) -> None:
    if sql := step.args.get("sql"):
        st.code(sql.strip(), "sql", wrap_lines=True)
    result(step)


def result(step: Step) -> None:
    if step.grid:
        result_grid(step.grid, step.seconds, step.args["sql"])
    elif text := step.effect or step.result_text:
        tone = "fail" if step.failed else ""
        show(html('<div class="bp-note bp-code {}">{}</div>', tone, text))
