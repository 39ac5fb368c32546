"""What `sql`, `play` and `check` print."""

import textwrap
from collections.abc import Sequence
from typing import Any

from birdplay.cli import output
from birdplay.db import downloads
from birdplay.db.result import Result
from birdplay.grading.findings import CheckReport
from birdplay.session.actions import Mode
from birdplay.session.events import Event, Replied, Submitted
from birdplay.session.view import Step
from birdplay.workspace.play.session import Session


def print_result(result: Result, as_json: bool) -> None:
    if as_json:
        output.print_json(
            {
                **downloads.as_json(result),
                "error": result.error,
                "seconds": result.seconds,
                "status": result.status,
            }
        )
    elif result.error:
        output.say(f"SQL error: {result.error}")
    elif result.columns is None:
        output.say(f"{result.status}. The effects were discarded.")
    else:
        output.print_table(result.names, result.rows)
        cut = ", truncated: there are more" if result.truncated else ""
        output.say(f"{output.count(len(result.rows), 'row')} in {result.seconds:.3f} s{cut}.")


def print_session(session: Session, steps: Sequence[Step], as_json: bool) -> None:
    view, events = session.view(), session.events()
    state = view.state
    described = [_describe_step(step, events) for step in steps]
    broken = state.ending == "broken_task" if state.finished else session.phase_is_broken()
    if as_json:
        output.print_json(
            {
                "session": session.id,
                "budget": view.budget,
                "reward": state.reward,
                "finished": state.finished,
                "ending": state.ending,
                "phase": state.phase,
                "phase_is_broken": broken,
                "steps": described,
            }
        )
        return
    unit = "bird-coins" if view.mode is Mode.AGENTIC else "questions"
    output.say(f"{view.mode.label} with the scripted user, {view.budget:g} {unit}: {view.request}")
    for number, step in enumerate(described, 1):
        note = step.get("route", "") if step["accepted"] else "refused"
        output.say(f"\n{number}. {step['tool']} ({step['budget_left']:g} left) {note}".rstrip())
        output.say(textwrap.indent(step["observation"], "   "))
    ended = "Finished" if state.finished else "Not finished"
    output.say(f"\n{ended}, with a reward of {state.reward:.1f}. Session {session.id}.")
    if broken and not state.finished:
        output.warn([f"Phase {state.phase} is a broken task: its own SQL fails."])


def _describe_step(step: Step, events: Sequence[Event]) -> dict[str, Any]:
    fields = ("tool", "accepted", "observation", "budget_left", "seconds")
    described = {name: getattr(step, name) for name in fields}
    if step.accepted and isinstance(event := events[step.position], Submitted):
        described["outcome"] = event.verdict.outcome
    elif step.answered_at and isinstance(reply := events[step.answered_at], Replied):
        described["route"] = reply.route
    return described


def print_check(report: CheckReport, as_json: bool) -> None:
    if as_json:
        findings = [
            each.model_dump() | {"warning": each.kind.is_warning} for each in report.findings
        ]
        output.print_json({"findings": findings} | report.model_dump(exclude={"findings"}))
        return
    for each in report.findings:
        place = f"{each.database}/{each.task}, phase {each.phase}" if each.task else each.database
        output.say(f"{place}: {each.kind}{' (a warning)' * each.kind.is_warning}")
        output.say(textwrap.indent(each.detail, "   "))
    warnings = sum(each.kind.is_warning for each in report.findings)
    problems = output.count(len(report.findings) - warnings, "problem")
    counted = f"{problems} and {output.count(warnings, 'warning')}."
    shown = report.findings or not report.checked_nothing
    output.say(f"{counted if shown else ''} {report.coverage}".strip())
    output.warn(report.warnings)
