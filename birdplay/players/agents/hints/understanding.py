"""What a script makes of a hint: readings of the task's terms, and changes to the query."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from birdplay.db.catalog import Table
from birdplay.players.agents.hints.clauses import Clause, Vocabulary
from birdplay.players.agents.hints.edits import Bound, Edit, Filter, edited, fields_of, parsed
from birdplay.players.agents.hints.phrases import IDLE, NEGATION
from birdplay.players.agents.hints.thresholds import thresholds
from birdplay.players.agents.matching import left_open, plainer
from birdplay.players.users.scripted import words
from birdplay.tasks.readings import gold_text, options
from birdplay.tasks.task import Ambiguity, Reading, Task

if TYPE_CHECKING:
    from birdplay.solvers.stages.value_index import Value

_BREAK = re.compile(
    r"[;!?\n]|\.(?!\w)|\bbut\b|\bthen\b|(?:,|\band\b)\s*(?=(?:and )?(?:only|just|also|not|no|don.t"
    r"|without|except|exclud|ignor|leav|skip|sort|order(?:ed)? by|limit|show|keep|use|(?:the )?top)"
    r")",
    re.IGNORECASE,
)
_LEAST_SHARE = 0.5
"""So much of what a clause says must be said by a reading, or by the request."""


@dataclass
class Understanding:
    dialect: str
    readings: dict[str, Reading] = field(default_factory=dict)
    """By term."""
    edits: list[Edit] = field(default_factory=list)
    not_understood: list[str] = field(default_factory=list)

    @property
    def followed(self) -> list[str]:
        taken = (f"take “{term}” to mean “{r.meaning}”" for term, r in self.readings.items())
        return [*taken, *map(str, self.edits)]


def understand(
    hint: str, task: Task, tables: Sequence[Table], values: Sequence["Value"], dialect: str
) -> Understanding:
    found = Understanding(dialect)
    for ambiguity in task.ambiguities:
        for reading in options(ambiguity, task):
            if words.split(reading.meaning) == words.split(hint):
                return Understanding(dialect, {ambiguity.term: reading})
    query = parsed(gold_text(task, 1), dialect)
    known = query and Vocabulary(query, fields_of(query, tables), values, task.request)
    for clause in (each.strip(" ,") for each in _BREAK.split(plainer(hint))):
        edits = Clause(clause, known).edits() if known else []
        if "not only" in clause.lower():
            found.not_understood.append(clause)
        elif (bounded := thresholds(clause, task)) and _are_about(edits, bounded):
            found.readings |= bounded
        elif edits:
            found.edits += edits
        elif readings := list(_readings(clause, task)):
            # Two terms can stand for the same SQL, and then the first speaks for both.
            firsts = {term.sql_snippet: (term.term, each) for term, each in reversed(readings)}
            found.readings |= dict(firsts.values())
            found.not_understood += _foreign(clause, [term for term, _ in readings], task)
        elif set(words.split(clause)) - {"and", "please", "thanks"}:
            found.not_understood.append(clause)
    return found


def follow(sql: str, hints: Sequence[Understanding]) -> str:
    edits = [edit for each in hints for edit in each.edits]
    return edited(sql, edits, hints[0].dialect) if edits else sql


def _are_about(edits: Sequence[Edit], readings: dict[str, Reading]) -> bool:
    """Whether they only bound the figure that the readings do: "Waits over 30"."""
    sql = next(iter(readings.values())).sql_snippet
    names = (
        each.name
        if isinstance(each, Bound)
        else isinstance(each, Filter) and each.field.column.name
        for each in edits
    )
    return all(name and name in sql for name in names)


def _readings(clause: str, task: Task) -> Iterator[tuple[Ambiguity, Reading]]:
    said = words.terms(re.sub(NEGATION, "", clause.lower())) - words.terms(" ".join(IDLE))
    # It answers no question, so the request's own words, as in "all items", point to no reading.
    if said <= words.terms(task.request) and not re.search(r"(?i)\ba count\b", clause):
        return
    for ambiguity in task.ambiguities:
        known = options(ambiguity, task)
        if known and len(meant := left_open(clause, known)) == 1:
            vocabulary = _vocabulary([ambiguity], task)
            heard = [each for each in said if words.likeness(each, vocabulary)]
            if _agrees(clause, meant[0]) and len(heard) >= _LEAST_SHARE * len(said):
                yield ambiguity, meant[0]


def _agrees(clause: str, reading: Reading) -> bool:
    """Shared words are not enough: "not the top three" shares most with "the top three"."""
    numbers = words.numbers(clause)
    if reading.sql_snippet.upper().startswith("LIMIT") and not numbers:
        return False
    denies, is_denial = (
        re.search(NEGATION, plainer(each).lower()) for each in (clause, reading.meaning)
    )
    return numbers <= words.numbers(reading.meaning) and bool(is_denial or not denies)


def _vocabulary(terms: Iterable[Ambiguity], task: Task) -> frozenset[str]:
    readings = (each for term in terms for each in options(term, task))
    return words.terms(
        " ".join([task.request, *(f"{e.meaning} {e.sql_snippet}" for e in readings)])
    )


def _foreign(clause: str, terms: Iterable[Ambiguity], task: Task) -> list[str]:
    """The words of the clause that neither the request nor the terms' readings account for."""
    known = _vocabulary(terms, task) | words.terms(" ".join(IDLE))
    return [
        word
        for word in re.findall(r"[^\W\d]{3,}", re.sub(f"(?i){NEGATION}", "", clause))
        if not all(words.likeness(each, known) for each in words.terms(word))
    ]
