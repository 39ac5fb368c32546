"""What running a draft shows: its checks, its gold's result, and another SQL's beside that."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from markupsafe import Markup

from birdplay.annotation import proof
from birdplay.annotation.label import Label
from birdplay.annotation.proof import Consequence
from birdplay.db.grid import Grid
from birdplay.db.result import Result
from birdplay.debugging.changes import Effect
from birdplay.debugging.diagnosis import Diagnosis
from birdplay.errors import BirdplayError
from birdplay.grading.findings import Kind
from birdplay.grading.grader import NO_RESULT
from birdplay.workspace.annotate.check_editor import Proof
from components.annotate import management
from components.annotate.context import Context
from components.annotate.tab_state import RUNNING_GOLD, WRITE
from components.text import counted, heading, html, note, quiet, tag
from components.widgets.autosave_form import block, button, row
from components.widgets.differences import effects_side_by_side
from components.widgets.result_grid import grid_markup

_T = TypeVar("_T")
_SHOWN_ROWS = 50


def checks(context: Context) -> Markup:
    editor, key = context.editor, context.editor.results_key
    ran = context.slow.get("Checking the task…", key, editor.phase_findings)
    held = _listed(context.slow.get(RUNNING_GOLD, key, editor.gold_faults))
    unchecked = [phase for phase in (1, 2) if editor.draft.check_faults(phase)]
    held = [each for each in held if not (unchecked and NO_RESULT in each)]
    lines = [
        _line("Blocks Done" if each in editor.draft.unfinished else "Blocks export", each)
        for each in dict.fromkeys([*editor.draft.faults, *held])
    ]
    if unchecked and context.wanted("view") != WRITE:
        lines.append(row([button("Go to the check queries", "go", {"view": WRITE}, style="plain")]))
    # What is said above is not said again, in the words of `birdplay check`.
    found = [
        (1, e) for e in editor.label_findings() if not (e[0].is_warning and editor.draft.unfinished)
    ]
    found += [
        (phase, (kind, detail))
        for phase, (kind, detail) in _listed(ran)
        if not any(detail in each for each in held)
        and not (phase in unchecked and kind in (Kind.GOLD_EMPTY, Kind.GOLD_FAILS_GRADER))
    ]
    lines += [
        _line(kind.label, "The follow-up: " * (phase == 2) + detail, warning=kind.is_warning)
        for phase, (kind, detail) in sorted(found, key=lambda each: each[1][0].is_warning)
    ]
    readings = (key, *proof.readings_of(editor.draft).items())
    failing = context.slow.get("Checking the readings…", readings, editor.failing_readings)
    advice = editor.advice() + _listed(failing)
    if editor.draft.checks:
        advice += _listed(
            context.slow.get("Trying the checks…", readings, editor.checks().unnoticed)
        )
    lines += [_line("To do", each, warning=True) for each in advice]
    if not isinstance(ran, list):
        lines.append(quiet(f"The gold was not run. {ran}" if ran else "Running the gold…"))
    elif not isinstance(failing, list):
        lines.append(quiet(f"The readings were not run. {failing}" if failing else "Running…"))
    return block([heading("Checks"), *(lines or [quiet("✓ No fault found.")])], "bp-checks")


def _line(label: str, text: str, *, warning: bool = False) -> Markup:
    style = "first" if warning else "first fail"
    return html('<div class="bp-text">{} {}</div>', tag(label, style), text)


def _listed(found: list[_T] | BirdplayError | None) -> list[_T]:
    """Empty while the check is running, and if it failed."""
    return found if isinstance(found, list) else []


def gold_result(context: Context, phase: int) -> Markup:
    editor = context.editor
    if not editor.task.phase(phase).gold:
        return quiet("Its result will be shown here.")
    work = partial(editor.result, phase)
    found = context.slow.get(f"Running gold {phase}…", editor.results_key, work)
    if not isinstance(found, Result):
        return _waiting(found)
    manages = editor.draft.is_management(phase)
    if found.error or not (manages or found.private):
        return _result(found, "")
    if not isinstance(effect := management.gold_effect(context, phase), Effect):
        return _waiting(effect)
    if manages or effect.changes:
        return management.panel(context, phase, effect)
    return _result(found, "")


def readings_proof(context: Context, label: Label) -> Markup:
    parts, consequences = [], list[Consequence]()
    for number, reading in enumerate(label.readings, 1):
        title = html("<b>Reading {}{}</b>", number, reading.meaning and f": {reading.meaning}")
        if not label.can_try(reading):
            lack = "Change its SQL" if label.sql_span else "Select its snippet in the gold"
            parts.append(block([title, quiet(f"{lack}, and it will be run.")]))
            continue
        sql = proof.sql_of(context.editor.draft, label, reading)
        if context.editor.draft.is_management(1):
            consequence, shown = _by_database(context, number, sql)
            consequences += filter(None, [consequence])
            parts.append(block([title, *shown]))
            continue
        found = compared(context, f"Running reading {number}…", sql)
        consequences += [Consequence.of(found.examined)] if isinstance(found, Diagnosis) else []
        parts.append(block([title, *side_by_side(found, "This reading")]))
    return block([heading("Proof"), _verdict(label, consequences), *parts]) if parts else Markup()


def _by_database(
    context: Context, number: int, sql: str
) -> tuple[Consequence | None, list[Markup]]:
    checks, key = context.editor.checks(), (context.editor.results_key, sql)
    found = context.slow.get(f"Proving reading {number}…", key, partial(checks.prove, sql))
    if not isinstance(found, Proof):
        return None, [_waiting(found)]
    work = partial(checks.effect, sql=sql)
    own = context.slow.get(f"Finding what reading {number} changes…", (checks.state_key, sql), work)
    shown = [html('<div class="bp-text">{} <span class="bp-quiet">{}</span></div>', *found)]
    if isinstance(own, Effect) and isinstance(gold := management.gold_effect(context, 1), Effect):
        shown.append(effects_side_by_side(own, gold))
    return found.consequence, shown


def compared(
    context: Context, doing: str, sql: str, phase: int = 1
) -> Diagnosis | BirdplayError | None:
    work = partial(context.editor.compare, sql, phase=phase)
    return context.slow.get(doing, (context.editor.results_key, sql, phase), work)


def side_by_side(found: Diagnosis | BirdplayError | None, name: str) -> Iterator[Markup]:
    if not isinstance(found, Diagnosis):
        yield _waiting(found)
        return
    consequence = Consequence.of(found.examined)
    why = "" if consequence is Consequence.SAME or found.verdict.strict else found.sentence
    yield html('<div class="bp-text">{} <span class="bp-quiet">{}</span></div>', consequence, why)
    if found.effects:
        yield effects_side_by_side(*found.effects)
    elif (answer := found.examined.answer) and (gold := found.examined.gold):
        sides = (
            block([_result(*each)]) for each in ((gold, "The gold · "), (answer, f"{name} · "))
        )
        yield html('<div class="bp-sides">{}{}</div>', *sides)


def _verdict(label: Label, consequences: list[Consequence]) -> Markup:
    if Consequence.UNNOTICED in consequences:
        tone, said = "fail", f"✗ The checks pass a wrong reading of “{label.term}”."
    elif Consequence.CHANGES in consequences:
        tone, said = "pass", f"✓ “{label.term}” changes the answer."
    elif Consequence.UNSEEN in consequences:
        tone, said = "", f"“{label.term}” changes the result, but not the verdict."
    elif Consequence.SAME in consequences:
        tone, said = "fail", f"✗ No reading of “{label.term}” changes the answer on this data."
    else:
        return Markup()
    return html('<div class="bp-note {}" id="proof" role="status"><b>{}</b></div>', tone, said)


def _result(result: Result, title: str) -> Markup:
    if result.error:
        return note(result.error, "fail")
    if result.columns is None:
        return quiet(f"{title}{result.status}: it returns no rows.")
    grid, count = Grid.of(result, _SHOWN_ROWS), counted(len(result.rows), "row")
    cut = f", of which the first {_SHOWN_ROWS} are shown" * (len(result.rows) > _SHOWN_ROWS)
    return grid_markup(grid, f"{title}{'Over ' * result.truncated}{count}{cut}", "short")


def _waiting(found: BirdplayError | None) -> Markup:
    return note(str(found), "fail") if found else quiet("Running…")
