"""What a script makes of a hint: readings of the task's terms, and changes to the query."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from birdplay.db.catalog import Table
from birdplay.players.agents.hints.clauses import IDLE, NEGATION, Clause, Vocabulary
from birdplay.players.agents.hints.edits import Edit, edited, fields_of, parsed
from birdplay.players.agents.matching import likeliest
from birdplay.players.users.scripted import words
from birdplay.tasks.readings import gold_text, options
from birdplay.tasks.task import Reading, Task

if TYPE_CHECKING:
    from birdplay.solvers.stages.value_index import Value

_BREAK = re.compile(
    r"[;!?\n]|\.(?!\w)|\bbut\b|\bthen\b|(?:,|\band\b)\s*(?=(?:and )?(?:only|just|not|no|don.t"
    r"|without|except|exclud|ignor|leav|skip|sort|order(?:ed)? by|limit|show|keep|use|(?:the )?top)"
    r")",
    re.IGNORECASE,
)
_LEAST_SHARE = 0.6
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
    for clause in (each.strip(" ,") for each in _BREAK.split(hint)):
        if "not only" in clause.lower():
            found.not_understood.append(clause)
        elif known and (edits := Clause(clause, known).edits()):
            found.edits += edits
        elif readings := dict(_readings(clause, task)):
            found.readings |= readings
            found.not_understood += _foreign(
                clause, [each.meaning for each in readings.values()], task
            )
        elif set(words.split(clause)) - {"and", "please", "thanks"}:
            found.not_understood.append(clause)
    return found


def follow(sql: str, hints: Sequence[Understanding]) -> str:
    edits = [edit for each in hints for edit in each.edits]
    return edited(sql, edits, hints[0].dialect) if edits else sql


def _readings(clause: str, task: Task) -> Iterator[tuple[str, Reading]]:
    said = words.terms(clause)
    for ambiguity in task.ambiguities:
        known = options(ambiguity, task)
        if known and len(meant := likeliest(clause, [each.meaning for each in known])) == 1:
            reading = known[meant[0]]
            own = words.terms(reading.meaning)
            heard = [each for each in said if words.likeness(each, own | words.terms(task.request))]
            if _agrees(clause, reading) and len(heard) >= _LEAST_SHARE * len(said):
                yield ambiguity.term, reading


def _agrees(clause: str, reading: Reading) -> bool:
    """Shared words are not enough: "not the top three" shares most with "the top three"."""
    numbers = words.numbers(clause)
    if reading.sql_snippet.upper().startswith("LIMIT") and not numbers:
        return False
    denies, is_denial = (re.search(NEGATION, each.lower()) for each in (clause, reading.meaning))
    return numbers <= words.numbers(reading.meaning) and bool(is_denial or not denies)


def _foreign(clause: str, meanings: Sequence[str], task: Task) -> list[str]:
    """The words of the clause that neither the request nor the meanings account for."""
    known = words.terms(" ".join([task.request, *meanings, *IDLE]))
    return [
        word
        for word in re.findall(r"[^\W\d]{3,}", clause)
        if not all(words.likeness(each, known) for each in words.terms(word))
    ]
