"""An attempt step by step, with its coins, its reasoning and the route of each reply."""

from collections.abc import Iterator

from markupsafe import Markup

from birdplay.debugging.case import Case
from birdplay.debugging.diagnosis import explained
from birdplay.runs.transcript import Turn
from birdplay.session.actions import TOOL_LABELS, Mode, Tool
from birdplay.session.observations import ENDINGS
from birdplay.session.rules import Ending
from components.play.debrief import route_tag
from components.play.transcript import trace_link
from components.text import empty_state, html, joined, note, quiet, show, table, tag

_LONGEST_OBSERVATION = 4_000


def tool_label(turn: Turn) -> str:
    if turn.tool == Tool.GIVE_UP and turn.observation != ENDINGS[Ending.GAVE_UP]:
        return "Ended"  # By an expiry, an error or a person, and so by no choice of the agent's.
    return TOOL_LABELS.get(turn.tool, turn.tool)


def timeline(case: Case) -> None:
    turns = case.transcript.turns
    if not turns:
        empty_state("No step was taken.")
        return
    unit = {Mode.AGENTIC: "Coins", Mode.CONVERSATIONAL: "Questions"}.get(case.mode, "")
    request = html('<div class="bp-text"><b>Request</b> {}</div>', case.transcript.request)
    steps = ((n, step_markup(turn), _budget(turn)) for n, turn in enumerate(turns, 1))
    listed = table(("", "Step", unit), [("", request, ""), *steps], "bp-timeline")
    show(html('<div class="bp-scroll bp-pane" tabindex="0">{}</div>', listed))


def _budget(turn: Turn) -> Markup:
    left = quiet(f"{turn.budget_left:g} left") if turn.budget_left is not None else ""
    return html("{}{}", f"−{turn.cost:g}" if turn.cost else "", left)


def step_markup(turn: Turn) -> Markup:
    return joined(_step(turn))


def _step(turn: Turn) -> Iterator[Markup]:
    if turn.thought:
        yield html('<div class="bp-text bp-reasoning">{}</div>', turn.thought)
    yield trace_link(turn.trace)
    tags = {"refused": not turn.accepted, "follow-up": turn.phase > 1, "before the fork": turn.by}
    said = "" if "sql" in turn.args else " ".join(turn.args.values())
    marks = joined(tag(name) for name, holds in tags.items() if holds)
    yield html('<div class="bp-text"><b>{}</b> {}{}</div>', tool_label(turn), said, marks)
    if "sql" in turn.args:
        yield _folded("The SQL", turn.args["sql"])
    if turn.is_submission:
        agreed = turn.verdict and turn.verdict.passed == turn.passed
        verdict = explained(turn.verdict) if turn.verdict and agreed else turn.observation
        yield note(f"{'✓' if turn.passed else '✗'} {verdict}", "pass" if turn.passed else "fail")
    elif turn.uncounted:
        yield note(f"It does not count in this regrade. {turn.uncounted}")
    elif turn.tool in (Tool.ASK_USER, Tool.GIVE_UP) or not turn.accepted:
        yield note(turn.observation or "No reply came.")
    elif turn.observation:
        yield _folded("What came back", turn.observation)
    if turn.route:
        about = f"About: {turn.subject}. " * bool(turn.subject)
        source = f"Source: {turn.source}." * bool(turn.source)
        yield html('<div class="bp-quiet">{} {}{}</div>', route_tag(turn.route), about, source)


def _folded(title: str, text: str) -> Markup:
    cut = len(text) - _LONGEST_OBSERVATION
    return html(
        '<details class="bp-more"><summary class="bp-quiet">{}</summary>'
        '<div class="bp-code">{}</div>{}</details>',
        title,
        text[:_LONGEST_OBSERVATION],
        quiet(f"And {cut:,} more characters.") if cut > 0 else "",
    )
