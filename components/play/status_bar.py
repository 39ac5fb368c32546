"""What is always in sight during a session: the task, the phase, the coins and the reward."""

from markupsafe import Markup

from birdplay.session.rules import TRIES_A_PHASE
from birdplay.session.view import AgentView
from birdplay.tasks.dataset import Dialect
from components.shell.page import SET_UP, page_link
from components.text import html, joined, note, show, tag


def status_bar(view: AgentView) -> None:
    state = view.state
    left, unit = state.allowance
    whole = TRIES_A_PHASE if unit == "submission" else view.budget
    phase = html(
        '<div class="bp-gauge">Phase <b>{}</b> of {}</div>', state.phase, state.phase_count
    )
    reward = html('<div class="bp-gauge" id="reward">Reward <b>{}</b></div>', f"{state.reward:.1f}")
    tags = {
        view.mode.label: True,
        "SQLite": view.dialect is Dialect.SQLITE,
        "a draft": bool(view.annotator),
        view.wording: bool(view.wording),
    }
    show(
        html(
            '<div class="bp-status"><div class="bp-title">{} · {}{}</div>{}'
            '<div class="bp-gauge" id="budget"><b>{}</b> of {} {} left'
            '<div class="bp-meter"><div style="width: {}%"></div></div></div>{}</div>',
            view.database if view.own_question else view.dataset,
            view.task,
            joined(tag(name) for name, holds in tags.items() if holds),
            Markup() if view.own_question else phase,
            f"{left:g}",
            f"{whole:g}",
            "bird-coins" if unit == "coin" else f"{unit}s",
            round(100 * left / (whole or 1)),
            Markup() if view.own_question else reward,
        )
    )


def pause_notice(reason: str) -> None:
    show(note(f"Paused, and nothing was charged. {reason}", "fail"))
    page_link(SET_UP, "Open Set-up")
