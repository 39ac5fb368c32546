"""The stages as a flow from top to bottom, with the branches that go at once side by side."""

from collections.abc import Sequence
from itertools import groupby

from markupsafe import Markup

from birdplay.solvers.stages import summaries
from birdplay.solvers.stages.losses import missing
from birdplay.solvers.stages.outputs import Candidates, Columns
from birdplay.solvers.stages.trace import Stage
from components.text import counted, html, joined, tag
from components.traces.shown import ANSWER, ASKED, QUESTION, TITLES, Shown, spent


def flow_markup(shown: Shown, here: str) -> Markup:
    trace = shown.trace
    changed = summaries.changed(shown.original, trace) if shown.original else []
    cards = {each.name: _stage(shown, each, here, each in changed) for each in trace.stages}
    answer = shown.verdict(shown.answer) if shown.answer and not shown.under_way else Markup()

    def end(name: str, more: Markup | str = "") -> Markup:
        return _card(shown, name, here, "end", html("<b>{}</b>{}", TITLES[name], more))

    asked = shown.inquiry and end(ASKED, tag(counted(len(shown.inquiry.questions), "question")))
    return html(
        '<nav class="bp-flow" aria-label="Stages">{}{}{}{}</nav>',
        end(QUESTION),
        _line(trace.stages, 0, cards),
        asked or "",
        end(ANSWER, answer),
    )


def _line(stages: Sequence[Stage], depth: int, cards: dict[str, Markup]) -> Markup:
    """A stage's place is its number in its line, and then its branch and its place in that."""
    parts = []
    for _, found in groupby(stages, lambda each: each.place[depth : depth + 1]):
        own = list(found)
        parts += [cards[each.name] for each in own if len(each.place) <= depth + 1]
        deeper = (each for each in own if len(each.place) > depth + 1)
        branches = joined(
            html('<div class="bp-flow">{}</div>', _line(list(branch), depth + 2, cards))
            for _, branch in groupby(deeper, lambda each: each.place[depth + 1])
        )
        parts.append(branches and html('<div class="bp-branches">{}</div>', branches))
    return joined(parts)


def _stage(shown: Shown, stage: Stage, here: str, is_changed: bool) -> Markup:
    is_lost = bool(stage.output and shown.review and stage.name in shown.review.diagnosis.stages)
    unfinished = "working…" if shown.under_way else "not finished"
    body = html(
        '<div><b>{}</b><span class="bp-gave">{}</span>{}{}{}</div><small>{}</small>',
        stage.name,
        summaries.summary(shown.trace, stage) or unfinished,
        tag("edited", "scripted") if stage.edited else tag("changed") if is_changed else "",
        tag("lost here", "broken") if is_lost else "",
        _signs(shown, stage),
        spent(stage),
    )
    is_at_work = shown.under_way and stage.output is None
    styles = {
        "lost": is_lost,
        "working": is_at_work,
        "skipped": stage.skipped or not (stage.output or is_at_work),
    }
    return _card(shown, stage.name, here, " ".join(k for k, on in styles.items() if on), body)


def _signs(shown: Shown, stage: Stage) -> Markup:
    """What is right at this point, so that the eye can follow the answer down the flow."""
    output, needed = stage.output, shown.review and shown.review.needed
    if isinstance(output, Columns) and needed and output.kept:
        lacks = missing(needed, output.kept)
        return tag(f"lacks {len(lacks)}", "fail") if lacks else tag("✓ all needed", "pass")
    if not isinstance(output, Candidates) or stage.skipped:
        return Markup()
    states = ((each.name, *shown.state(each.sql)) for each in output.candidates)
    signs = (
        html('<i class="{}" title="{}: {}">{}</i>', style, name, words, sign)
        for name, style, sign, words in states
    )
    return html('<span class="bp-signs">{}</span>', joined(signs))


def _card(shown: Shown, name: str, here: str, style: str, body: Markup) -> Markup:
    return shown.link(body, name, f"bp-stage {style}" + " here" * (name == here))
