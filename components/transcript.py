"""The conversation, with every action and its price in its place."""

from collections.abc import Iterator

from markupsafe import Markup

from birdplay.session.actions import Mode, Tool
from birdplay.session.view import AgentView, Step
from components.text import amount, html, joined, note, show, tag

_DEEDS = {
    Tool.SUBMIT_SQL: "Submitted SQL",
    Tool.ASK_USER: "You",
    Tool.EXECUTE_SQL: "Ran SQL",
    Tool.GET_SCHEMA: "Read the schema",
    Tool.GET_ALL_COLUMN_MEANINGS: "Read every column’s meaning",
    Tool.GET_COLUMN_MEANING: "Looked up the column",
    Tool.GET_ALL_EXTERNAL_KNOWLEDGE_NAMES: "Listed the knowledge base",
    Tool.GET_ALL_KNOWLEDGE_DEFINITIONS: "Read every definition",
    Tool.GET_KNOWLEDGE_DEFINITION: "Looked up",
}


def transcript(view: AgentView) -> None:
    user = f"{view.seats.user.capitalize()} user"
    parts = [_bubble(f"{user} · request", view.request, "request")]
    for step in view.steps:
        parts += _step(step, view.mode, user)
    show(html('<div class="bp-conversation" role="log"><div>{}</div></div>', joined(parts)))


def _step(step: Step, mode: Mode, user: str) -> Iterator[Markup]:
    price = tag(f"−{amount(step.cost, mode)}") if step.cost else Markup()
    if not step.accepted:
        yield note(f"Refused, at no cost. {step.observation}")
    elif step.tool is Tool.GIVE_UP:
        yield note(step.observation)
    elif step.tool is Tool.ASK_USER:
        yield _bubble(html("{}{}", _DEEDS[step.tool], price), step.args["question"], "agent")
        yield _bubble(user, step.observation or "…")
    elif "sql" in step.args:
        failed = step.failed and step.tool is Tool.EXECUTE_SQL
        yield html(
            '<details class="bp-action"><summary>{}{}{}</summary>'
            '<div class="bp-code">{}</div></details>',
            _DEEDS[step.tool],
            tag("error", "fail") if failed else "",
            price,
            step.args["sql"],
        )
        if step.tool is Tool.SUBMIT_SQL:
            mark, tone = ("✗", "fail") if step.failed else ("✓", "pass")
            yield note(f"{mark} {step.result_text}", tone)
        if step.follow_up:
            yield _bubble(f"{user} · follow-up", step.follow_up, "request")
    else:
        yield html(
            '<div class="bp-action">{} {}{}{}</div>',
            _DEEDS[step.tool],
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
