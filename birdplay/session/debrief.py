"""What a finished session can teach: where the coins went, and what was asked or missed."""

import re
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
_MOST_OF_A_SNIPPET = 0.8
Status = Literal["asked", "refused", "missed"]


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
    status: Status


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
    first = [each for each in exchanges if each.phase == 1]
    return tuple(
        AmbiguityReport(
            *each.heading,
            critical=each in task.costly_ambiguities,
            clarification=each.clarification,
            sql_snippet=each.sql_snippet,
            status=_status(each, task, first),
        )
        for each in task.ambiguities
    )


def _status(ambiguity: Ambiguity, task: Task, exchanges: Sequence[Exchange]) -> Status:
    routes = {each.route for each in exchanges if each.subject == ambiguity.term}
    answered = (each for each in exchanges if each.route is not Route.UNA)
    if Route.AMB in routes or any(_tells(each, ambiguity, task) for each in answered):
        return "asked"
    return "refused" if Route.UNA in routes else "missed"


def _tells(exchange: Exchange, ambiguity: Ambiguity, task: Task) -> bool:
    """Whether the reply to another question gave this term's meaning too."""
    named = re.findall(r"\w{4,}", ambiguity.term.lower())
    if any(word in exchange.question.lower() for word in named) and any(
        # "Who is loyal?" may be answered with the hidden entry that the word stands for.
        exchange.subject == hidden.term and _same_sql(hidden.sql_snippet, ambiguity.sql_snippet)
        for hidden in task.knowledge_ambiguity
    ):
        return True
    if ambiguity.clarification.strip():
        return ambiguity.clarification.strip() in exchange.reply
    # With no words of its own, a term means the knowledge entry that its snippet stands for.
    return any(
        re.search(rf"{re.escape(hidden.term)}\s*[:=]", exchange.reply)
        and (hidden is ambiguity or _same_sql(hidden.sql_snippet, ambiguity.sql_snippet))
        for hidden in task.knowledge_ambiguity
    )


def _same_sql(one: str, other: str) -> bool:
    """Labels cut the same formula with or without its last bracket and its alias."""
    short, long = sorted(("".join(each.lower().split()) for each in (one, other)), key=len)
    return bool(short) and short in long and len(short) >= _MOST_OF_A_SNIPPET * len(long)


def usage_by_seat(events: Sequence[Event]) -> dict[Seat, Usage]:
    return {seat: total(_usage(each, seat) for each in events) for seat in Seat}


def _usage(event: Event, seat: Seat) -> Usage | None:
    if isinstance(event, Paused):
        return event.usage if event.seat is seat else None
    return event.usage if isinstance(event, Move if seat is Seat.AGENT else Answer) else None
