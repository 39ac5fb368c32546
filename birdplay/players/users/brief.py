"""What a person in the user's seat is told in secret. It holds no SQL."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from birdplay.session.events import Route
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.spans import Span, pieces, term_span
from birdplay.tasks.task import Task

if TYPE_CHECKING:
    from birdplay.players.users.scripted.user import ScriptedUser


@dataclass(frozen=True)
class Term:
    number: int
    term: str
    kind: str
    critical: bool
    meaning: str
    span: Span | None = None


@dataclass(frozen=True)
class Brief:
    request: str
    clear_request: str
    terms: tuple[Term, ...]
    hidden_knowledge: tuple[KnowledgeEntry, ...]
    details: tuple[str, ...]
    """What else the gold of this phase settles, in plain words."""
    follow_up: str = ""
    """Once it is the request at hand."""

    def marked_request(self) -> Iterator[tuple[str, Sequence[Term]]]:
        """The request in pieces, each with the terms that cover it. Terms may overlap."""
        for (start, end), places in pieces(self.request, [term.span for term in self.terms]):
            yield self.request[start:end], [self.terms[place] for place in places]


def brief(
    task: Task, database: Database, phase: int, script: Callable[[int], "ScriptedUser"]
) -> Brief:
    """`script` gives what the user knows in a phase."""
    first, now = script(1), script(phase)
    terms = []
    for number, (each, fact) in enumerate(zip(task.ambiguities, first.notes, strict=False), 1):
        critical, meaning = each in task.costly_ambiguities, first.plain_answer(fact).text
        span = term_span(each, task.request, critical=critical)
        terms.append(Term(number, *each.heading, critical, meaning, span))
    details = (
        now.plain_answer(fact).text
        for fact in now.notes
        if fact.route is Route.LOC and not fact.is_negative and not fact.part_of
    )
    return Brief(
        request=task.request,
        clear_request=task.query,
        terms=tuple(terms),
        hidden_knowledge=tuple(e for e in database.knowledge if e.id in task.deleted_knowledge),
        details=tuple(dict.fromkeys(details)),
        follow_up=task.phase(2).request if phase == 2 else "",
    )
