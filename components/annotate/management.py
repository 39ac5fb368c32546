"""A gold that writes: what it changes, and the check queries that judge an answer to it."""

from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup

from birdplay.annotation.management import edits
from birdplay.annotation.management.drafted import DraftCheck
from birdplay.annotation.revision import Hand
from birdplay.db.grid import Grid
from birdplay.db.result import Column, Result
from birdplay.db.values import TEXT_TYPE
from birdplay.debugging.alignment import Mark
from birdplay.debugging.changes import Effect
from birdplay.errors import BirdplayError, InputError
from birdplay.grading.findings import PASSES_UNTOUCHED
from birdplay.settings import MAX_SECONDS
from birdplay.tasks.checks import STORED_PLACES, Check
from birdplay.workspace.annotate.check_editor import CheckEditor
from birdplay.workspace.annotate.task_editor import TaskEditor
from components.annotate.context import Context
from components.text import counted, heading, html, joined, note, quiet, tag
from components.widgets.autosave_form import block, button, choice, field, row
from components.widgets.differences import effect_lines
from components.widgets.live import Slow
from components.widgets.result_grid import grid_markup

_SHOWN_ROWS = 50
_NEW_QUERY = ".query textarea:placeholder-shown"
_PLACES = {n: f"Numbers to {counted(n, 'place')}" for n in range(STORED_PLACES + 1)}
_EDITS = (edits.add_check, edits.remove_check, edits.remove_checks, edits.write_check)


def carry_out(
    editor: TaskEditor, query: dict[str, str], hand: Hand, name: str, phase: int, *args: Any
) -> None:
    checks, count = editor.checks(phase), len(editor.draft.checks_of(phase))
    if name == "update":
        checks.update(hand)
    elif name == "accept":
        if not isinstance(found := _proposed(Slow.of("annotate"), checks, MAX_SECONDS), list):
            raise InputError(str(found))
        checks.accept(found, hand)
    else:
        editor.edit(next(each for each in _EDITS if each.__name__ == name), phase, *args, hand=hand)
    if name == edits.add_check.__name__:
        query["check"] = f"{phase}.{count}"
    elif name.startswith("remove"):
        query["check"] = ""


def gold_effect(context: Context, phase: int) -> Effect | BirdplayError | None:
    checks = context.editor.checks(phase)
    return context.slow.get(f"Finding what gold {phase} changes…", checks.state_key, checks.effect)


def panel(context: Context, phase: int, effect: Effect) -> Markup:
    said = quiet("It changes the database, so check queries judge an answer to it.")
    parts = [row([tag("Management", "first"), said], "unbroken"), joined(effect_lines(effect))]
    if any(each.rows and each.rows.counts[Mark.CHANGED] for each in effect.changes):
        parts.append(quiet("Under an updated value stands the one from before, in blue."))
    title = "Check queries" if phase == 1 else "The follow-up’s check queries"
    listed = block([heading(title), *_checks(context, phase)], f"bp-queries phase-{phase}")
    return block([*parts, listed])


def _checks(context: Context, phase: int) -> Iterator[Markup]:
    draft = context.editor.draft
    add = button("Add a check", "check", "add_check", phase, style="plain", focus=_NEW_QUERY)
    if checks := draft.checks_of(phase):
        golds = draft.golds(phase)
        if any(each.is_stale(golds) for each in checks):
            said = quiet("The gold or a check has changed since the expected results were taken.")
            update = button("Update expected results", "check", "update", phase, style="primary")
            yield row([said, update], "spread unbroken")
        elif all(each.passes_untouched for each in checks):
            yield note(f"{PASSES_UNTOUCHED} Add one that only the gold’s change passes.", "fail")
        yield _list(context, phase, checks, golds)
        anew = button("Propose anew", "check", "remove_checks", phase, style="plain")
        yield row([add, anew])
    elif phase in draft.coded and not context.wanted("check").startswith(f"{phase}."):
        propose = button("Propose check queries", "choose", "check", f"{phase}.", style="plain")
        yield row([quiet("It has test cases of its own, which checks would replace."), propose])
    elif isinstance(found := _proposed(context.slow, context.editor.checks(phase)), list):
        accept = button(f"Accept {len(found)} checks", "check", "accept", phase, style="primary")
        said = quiet("Proposed from what the gold changes. Once accepted, each can be edited.")
        yield row([said, accept], "spread unbroken")
        if all(each.passes_untouched for each in found):
            yield note("These would pass the untouched database, so add one of your own.", "fail")
        yield _list(context, phase, found, None)
        yield row([add])
    else:
        yield note(str(found), "fail") if found else quiet("Proposing checks…")
        yield row([add])


def _proposed(
    slow: Slow, checks: CheckEditor, wait: float = 0.0
) -> list[DraftCheck] | BirdplayError | None:
    doing = "Proposing checks…" if checks.phase == 1 else "Proposing the follow-up’s checks…"
    return slow.get(doing, checks.proposal_key, checks.proposed, wait)


def _list(
    context: Context, phase: int, checks: Sequence[DraftCheck], golds: Sequence[str] | None
) -> Markup:
    """With no `golds` they are only proposed, and cannot be edited yet."""

    def item(place: int, own: DraftCheck) -> Markup:
        stale = golds is not None and own.is_stale(golds)
        is_open = context.wanted("check") == (name := f"{phase}.{place}")
        state = tag("out of date") if stale else tag("fails", "fail") if own.problem else ""
        title = own.check.title or own.check.sql or "A new check"
        label = html('<i>{}</i><span class="bp-gap-wide">{}</span>{}', place + 1, title, state)
        head = button(label, "choose", "check", f"{phase}." if is_open else name, style="head")
        if not is_open:
            return html('<div class="bp-label">{}</div>', head)
        sql = html('<div class="bp-code bp-block">{}</div>', own.check.sql)
        body = [sql] if golds is None else list(_fields(phase, place, own))
        if stale:
            body.append(row([button("Run it after the gold", "check", "update", phase)]))
        else:
            body.append(note(own.problem, "fail") if own.problem else _expected(own.check))
        return html('<div class="bp-label open">{}{}</div>', head, block(body))

    return html("<div>{}</div>", joined(item(*each) for each in enumerate(checks)))


def _fields(phase: int, place: int, own: DraftCheck) -> Iterator[Markup]:
    check, write = own.check, ("check", "write_check", phase, place)

    def switch(label: str, name: str) -> Markup:
        on = getattr(check, name)
        return button(label, *write, name, not on, style="switch", on=on)

    yield field("Title", check.title, *write, "title", style="beside", hint="What it makes sure of")
    hint = "Optional: SQL that fires a trigger, say. It is undone afterwards."
    yield field("Write first", own.write, *write, "write", style="beside sql", hint=hint)
    hint = "One query. What it gives after the gold is what it expects."
    yield field("Query", check.query, *write, "query", style="beside sql query", hint=hint)
    yield row(
        [
            switch("Expects an error", "fails"),
            switch("Row order counts", "ordered"),
            switch("Any column order", "any_column_order"),
            switch("Approximate", "approximate"),
            choice("Decimal places", _PLACES, check.places, *write, "places"),
            button("Remove", "check", "remove_check", phase, place, style="plain"),
        ]
    )


def _expected(check: Check) -> Markup:
    if check.fails or not check.query:
        return quiet("It expects an error." if check.fails else "It expects no error.")
    if not check.count:
        return quiet("It expects no rows.")
    result = Result(tuple(Column(name, TEXT_TYPE) for name in check.columns), check.rows)
    shown = min(len(check.rows), _SHOWN_ROWS)
    cut = f", of which the first {shown} are shown" * (shown < check.count)
    caption = f"It expects {counted(check.count, 'row')}{cut}"
    return grid_markup(Grid.of(result, _SHOWN_ROWS), caption, "short")
