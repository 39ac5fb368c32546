"""What a finished session can teach: where the coins went, and what was asked or missed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from birdplay.llm.usage import Usage, total
from birdplay.session.actions import Tool
from birdplay.session.events import Answer, Event, Move, Paused, Replied, Route, Seat, Started
from birdplay.session.view import AgentView
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.task import Ambiguity, Task

_PURPOSES = {
    Tool.ASK_USER: "Questions",
    Tool.EXECUTE_SQL: "Trying SQL",
    Tool.SUBMIT_SQL: "Submissions",
}
_READING = "Schema and knowledge"


@dataclass(frozen=True)
class Exchange:
    question: str
    reply: str
    route: Route
    subject: str
    source: str
    phase: int


@dataclass(frozen=True)
class AmbiguityReport:
    term: str
    kind: str
    critical: bool
    clarification: str
    sql_snippet: str
    status: Literal["asked", "refused", "missed"]


@dataclass(frozen=True)
class Debrief:
    spent: dict[str, float]
    """Coins, or in c-Interact questions, by what they bought."""
    ambiguities: tuple[AmbiguityReport, ...]
    exchanges: tuple[Exchange, ...]
    hidden_knowledge: tuple[KnowledgeEntry, ...]
    """Empty if the dataset has been removed."""
    usage: dict[Seat, Usage]
    """For each seat that called a model."""


def debrief(
    started: Started, events: Sequence[Event], view: AgentView, database: Database | None
) -> Debrief:
    task = started.task
    spent = dict.fromkeys((_READING, *_PURPOSES.values()), 0.0)
    exchanges = []
    for step in view.steps:
        spent[_PURPOSES.get(step.tool, _READING)] += step.cost
        if step.answered_at and isinstance(reply := events[step.answered_at], Replied):
            question = step.args["question"]
            exchanges.append(
                Exchange(question, reply.text, reply.route, reply.subject, reply.source, step.phase)
            )
    knowledge = database.knowledge if database else ()
    usage = usage_by_seat(events)
    return Debrief(
        spent=spent,
        ambiguities=report_on(task, exchanges),
        exchanges=tuple(exchanges),
        hidden_knowledge=tuple(each for each in knowledge if each.id in task.deleted_knowledge),
        usage={seat: each for seat, each in usage.items() if each.calls},
    )


def report_on(task: Task, exchanges: Sequence[Exchange]) -> tuple[AmbiguityReport, ...]:
    costly = task.costly_ambiguities
    return tuple(_report(each, each in costly, exchanges) for each in task.ambiguities)


def _report(ambiguity: Ambiguity, critical: bool, exchanges: Sequence[Exchange]) -> AmbiguityReport:
    routes = {
        each.route for each in exchanges if each.phase == 1 and each.subject == ambiguity.term
    }
    return AmbiguityReport(
        term=ambiguity.term,
        kind=ambiguity.kind,
        critical=critical,
        clarification=ambiguity.clarification,
        sql_snippet=ambiguity.sql_snippet,
        status="asked" if Route.AMB in routes else "refused" if Route.UNA in routes else "missed",
    )


def usage_by_seat(events: Sequence[Event]) -> dict[Seat, Usage]:
    return {seat: total(_usage(each, seat) for each in events) for seat in Seat}


def _usage(event: Event, seat: Seat) -> Usage | None:
    if isinstance(event, Paused):
        return event.usage if event.seat is seat else None
    return event.usage if isinstance(event, Move if seat is Seat.AGENT else Answer) else None
