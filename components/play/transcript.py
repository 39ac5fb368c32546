"""The conversation, with every action and its price in its place."""

from collections.abc import Iterator

import streamlit as st
from markupsafe import Markup

from birdplay.players.registry import player_of, user_of
from birdplay.session.actions import TOOL_LABELS, Tool
from birdplay.session.events import Seat
from birdplay.session.observations import ENDINGS
from birdplay.session.rules import Ending
from birdplay.session.trace import Trace
from birdplay.session.view import AgentView, Step
from components.shell.page import SEARCH
from components.text import amount, counted, html, joined, note, quiet, show, tag
from components.widgets.clicks import link

_LATEST_STEPS = 40


def transcript(view: AgentView, me: Seat | None) -> None:
    """`me` is the seat of the person who reads it, if they hold one."""
    agent, user = ("You" if s is me else player_of(view.seats.of(s), s).title for s in Seat)
    # The requests are the task's words, and no model's.
    asker = "User" if user_of(view.seats.user).uses_model else user
    parts = [_bubble(f"{asker} · request", view.request, "request")]
    earlier = _left_out(view)
    if earlier:
        parts.append(quiet(f"{counted(earlier, 'earlier step')} not shown."))
        follow_ups = [step.follow_up for step in view.steps[:earlier] if step.follow_up]
        parts += [_bubble(f"{asker} · follow-up", each, "request") for each in follow_ups]
    for step in view.steps[earlier:]:
        actor = _before_fork(step.by, Seat.AGENT) or agent
        if step.thought or step.usage:
            parts.append(_thought(step, actor))
        parts += _step(step, view, actor, _before_fork(step.answered_by, Seat.USER) or user)
        if step.follow_up:
            parts.append(_bubble(f"{asker} · follow-up", step.follow_up, "request"))
    if view.awaited and me is not Seat.USER:
        parts.append(_bubble(user, "…"))
    show(html('<div class="bp-conversation" role="log"><div>{}</div></div>', joined(parts)))


def _left_out(view: AgentView) -> int:
    """So that a move costs the same however long the session is. An ended one is drawn whole."""
    earlier = len(view.steps) - _LATEST_STEPS
    if earlier <= 0 or view.state.finished:
        return 0
    return 0 if st.toggle("Show every step", key="every-step") else earlier


def trace_link(trace: Trace | None) -> Markup:
    if trace and trace.kind == "pipeline":
        return link("Open the pipeline’s trace", SEARCH, f"trace={trace.id}")
    return link("Open the search tree", SEARCH, f"tree={trace.id}") if trace else Markup()


def _before_fork(player: str, seat: Seat) -> str:
    return player and f"{player_of(player, seat).title}, before the fork"


def _thought(step: Step, agent: str) -> Markup:
    return html(
        '<div class="bp-thought"><div class="bp-who">{} · reasoning</div>'
        '<div class="bp-text">{}</div>{}<div class="bp-usage">{}</div></div>',
        agent,
        step.thought,
        trace_link(step.trace),
        step.usage or "",
    )


def _step(step: Step, view: AgentView, agent: str, user: str) -> Iterator[Markup]:
    price = tag(f"−{amount(step.cost, view.mode)}") if step.cost else Markup()
    if not step.accepted:
        yield note(f"Refused, at no cost. {step.observation}")
    elif step.tool is Tool.GIVE_UP:
        by_another = step.observation == ENDINGS[Ending.GAVE_UP] and agent != "You"
        yield note(
            "The agent gave up, so the session has ended." if by_another else step.observation
        )
    elif step.tool is Tool.ASK_USER:
        yield _bubble(html("{}{}", agent, price), step.args["question"], "agent")
        if not step.waiting:
            yield _bubble(
                f"{user} · scripted wording" if step.stock_reply else user, step.observation
            )
    elif "sql" in step.args:
        failed = step.failed and step.tool is Tool.EXECUTE_SQL
        yield html(
            '<details class="bp-action"><summary>{}{}{}</summary>'
            '<div class="bp-code">{}</div></details>',
            TOOL_LABELS[step.tool],
            tag("error", "fail") if failed else "",
            price,
            step.args["sql"],
        )
        if step.tool is Tool.SUBMIT_SQL and not step.waiting:
            mark, tone = ("✗", "fail") if step.failed else ("✓", "pass")
            yield note(f"{mark} {step.result_text}", tone)
    else:
        yield html(
            '<div class="bp-action">{} {}{}{}</div>',
            TOOL_LABELS[step.tool],
            ".".join(step.args.values()),
            tag("not found", "fail") if step.failed else "",
            price,
        )


def _bubble(who: str, text: str, kind: str = "") -> Markup:
    return html(
        '<div class="bp-bubble {}"><div class="bp-who">{}</div><div class="bp-text">{}</div></div>',
        kind,
        who,
        text,
    )
