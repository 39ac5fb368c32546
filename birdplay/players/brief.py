"""What a person in the user's seat is told in secret. It holds no SQL."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from birdplay.session.events import Route
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.task import Task

if TYPE_CHECKING:
    from birdplay.players.scripted_user.user import ScriptedUser


@dataclass(frozen=True)
class Term:
    number: int
    term: str
    kind: str
    critical: bool
    meaning: str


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
        spans = {}
        for term in self.terms:
            # A harmless label such as "order" names a topic, and is not that word of the request.
            if term.term.strip() and (term.critical or " " in term.term):
                pattern = rf"(?<!\w){re.escape(term.term)}(?!\w)"
                if found := re.search(pattern, self.request, re.IGNORECASE):
                    spans[term] = found.span()
        cuts = sorted({0, len(self.request), *(cut for span in spans.values() for cut in span)})
        for start, end in pairwise(cuts):
            covering = [term for term, (first, last) in spans.items() if first <= start < last]
            yield self.request[start:end], covering


def brief(
    task: Task, database: Database, phase: int, script: Callable[[int], "ScriptedUser"]
) -> Brief:
    """`script` gives what the user knows in a phase."""
    first, now = script(1), script(phase)
    terms = (
        Term(number, each.term, each.kind, each in task.costly_ambiguities, answer.text)
        for number, (each, answer) in enumerate(
            zip(task.ambiguities, map(first.plain_answer, first.topics), strict=False), 1
        )
    )
    details = (
        now.plain_answer(topic).text
        for topic in now.topics
        if topic.route is Route.LOC and not topic.is_absence
    )
    return Brief(
        request=task.request,
        clear_request=task.query,
        terms=tuple(terms),
        hidden_knowledge=tuple(e for e in database.knowledge if e.id in task.deleted_knowledge),
        details=tuple(dict.fromkeys(details)),
        follow_up=task.phase(2).request if phase == 2 else "",
    )
