"""The user's own words: its terms, the knowledge behind them, and the clear request."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz
from sqlglot import exp

from birdplay.players.users.scripted import formulas, words
from birdplay.players.users.scripted.aspects import Aspect
from birdplay.players.users.scripted.clear_query import Alignment
from birdplay.players.users.scripted.fact import (
    BACKGROUND,
    MENTIONED,
    NAMED,
    RELATED,
    SAID,
    Answer,
    Fact,
    Reach,
)
from birdplay.players.users.scripted.gold import Gold
from birdplay.players.users.scripted.plain_sql import Speaker, parse_snippet, shape
from birdplay.session.events import Route
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.task import Ambiguity, Task

KNOWLEDGE = "the knowledge base"
CLEAR = "the clear query"
SNIPPET = "the snippet"
_ASPECT_OF_TYPE = {
    "sort": Aspect.ORDER,
    "rank": Aspect.TIES,
    "decimal": Aspect.ROUNDING,
    "null": Aspect.BLANKS,
    "join": Aspect.UNMATCHED,
    "distinct": Aspect.DUPLICATES,
    "divide_zero": Aspect.ZERO_DIVISION,
}
_SAME_SNIPPET = 90


def of_term(
    ambiguity: Ambiguity, task: Task, knowledge: Sequence[KnowledgeEntry], gold: Gold
) -> Fact:
    term, speaker = ambiguity.term, Speaker(gold.columns)
    clear = Alignment(task.request, task.query).clear_wording(term)
    entries = _entries_for(ambiguity, clear or "", task, knowledge)
    tree = parse_snippet(ambiguity.sql_snippet)
    typed = _ASPECT_OF_TYPE.get(ambiguity.kind)

    answers = []
    if ambiguity.clarification.strip():
        answers.append(Answer(ambiguity.clarification.strip(), "the clarification"))
    if entries:
        is_its_name = words.stems(term) <= words.stems(entries[0].knowledge) and len(entries) == 1
        lead = "" if is_its_name else "I mean "
        answers.append(Answer(lead + " ".join(map(_explain, entries)), KNOWLEDGE))
    if clear and not typed:
        answers.append(Answer(f"By “{term}” I mean {clear}.", CLEAR))
    if tree and (
        not isinstance(tree, exp.Query | exp.DML | exp.DDL)
        or (tree.selects and not tree.is_star if isinstance(tree, exp.Select) else False)
    ):
        that = "that " * isinstance(tree, exp.Predicate | exp.Connector)
        answers.append(Answer(f"By “{term}” I mean {that}{speaker.say(tree)}.", SNIPPET))
    if gist := speaker.gist(ambiguity.sql_snippet):
        answers.append(Answer(f"“{term}” has to do with {gist}.", SNIPPET))

    fact = Fact(term, answers, route=Route.AMB, is_secret=ambiguity in task.costly_ambiguities)
    fact.sql, fact.snippet = shape(tree or ambiguity.sql_snippet), ambiguity.sql_snippet
    if typed:
        fact.aspects, fact.reach = {typed}, Reach.ASPECT
    # A label such as "order" is no name: a question on customers' orders is not about sorting.
    if not typed or (len(term.split()) > 1 and term in task.request):
        fact.names = names_of(term)
    fact.link(NAMED, *fact.names).link(SAID, fact.text)
    fact.link(RELATED, *(reading.meaning for reading in ambiguity.readings))
    if typed in (None, Aspect.BLANKS):
        snippets = " ".join([ambiguity.sql_snippet, *(e.sql_snippet for e in ambiguity.readings)])
        for column in gold.columns.named_in(snippets):
            fact.link_stems(column.keys(RELATED))
    return fact


def of_knowledge(ids: set[int], knowledge: Sequence[KnowledgeEntry], gold: Gold) -> dict[int, Fact]:
    """Those entries and all that they build on, each part of the first that needs it."""
    entries = {entry.id: entry for entry in knowledge}
    children = {child for id_ in ids & entries.keys() for child in entries[id_].builds_on}
    waiting: list[tuple[int, Fact | None]] = [
        (id_, None) for id_ in sorted(ids - children) or sorted(ids)
    ]
    found: dict[int, Fact] = {}
    for id_, parent in waiting:
        if id_ in entries and id_ not in found:
            entry = entries[id_]
            fact = Fact(entry.knowledge, [Answer(_explain(entry), KNOWLEDGE)], part_of=parent)
            fact.aspects, fact.names = {Aspect.FORMULA}, names_of(entry.knowledge)
            fact.link(NAMED, entry.knowledge).link(SAID, fact.text).link(
                MENTIONED, entry.description
            )
            for column in gold.columns.named_in(fact.text):
                fact.link_stems(column.keys(SAID if len(column.name) > 2 else BACKGROUND))
            found[id_] = fact
            waiting += [(child, fact) for child in entry.builds_on]
        if parent and id_ in found:
            parent.rests_on.append(found[id_])
    return found


def of_unneeded(entry: KnowledgeEntry) -> Fact:
    text = f"{entry.knowledge} is not what I am after, and plays no part in this."
    fact = Fact(entry.knowledge, [Answer(text, KNOWLEDGE)], names=names_of(entry.knowledge))
    return fact.negative()


def of_clear_request(task: Task, terms: Sequence[Fact]) -> Iterator[Fact]:
    """Its later sentences hold the details. One that would give two terms away is not used."""
    known = words.stems(task.request)
    for sentence in re.split(r"(?<=[.?;])\s+(?=[A-Za-z])", task.query)[1:]:
        new = words.stems(sentence) - known
        told = [
            term
            for term in terms
            if term.is_secret
            and (
                len(new & words.stems(term.text)) > 1
                or words.numbers(sentence) & words.numbers(term.text) - {2.0}
            )
        ]
        if len(new) > 1 and not told[1:]:
            text = f"{sentence[0].upper()}{sentence[1:].rstrip('.;')}."
            fact = Fact("a detail", [Answer(text, CLEAR)], part_of=next(iter(told), None))
            yield fact.link(RELATED, sentence)


def _entries_for(
    ambiguity: Ambiguity, clear: str, task: Task, knowledge: Sequence[KnowledgeEntry]
) -> list[KnowledgeEntry]:
    """The knowledge that the term stands for. The labels say so only of what they delete."""
    ids = ambiguity.deleted_knowledge
    if not ids and "knowledge" in ambiguity.type.lower():
        for text in (ambiguity.term, clear, ambiguity.clarification, ambiguity.sql_snippet):
            if named := _named_in(text, knowledge):
                return [named]
        same = (
            other.deleted_knowledge
            for other in task.knowledge_ambiguity
            if fuzz.ratio(shape(other.sql_snippet), shape(ambiguity.sql_snippet)) >= _SAME_SNIPPET
        )
        if not (ids := next(same, ())):
            wanted = words.stems(f"{ambiguity.term} {ambiguity.sql_snippet}")
            shared = {
                entry.id: len(wanted & words.stems(f"{entry.knowledge} {entry.definition}"))
                for entry in knowledge
                if entry.id in task.phase(1).knowledge_ids
            }
            ids = tuple(sorted(filter(shared.get, shared), key=lambda id_: -shared[id_])[:1])
    return [entry for entry in knowledge if entry.id in ids]


def _named_in(text: str, knowledge: Sequence[KnowledgeEntry]) -> KnowledgeEntry | None:
    found = [
        (len(name), -entry.id, entry)
        for entry in knowledge
        for name in names_of(entry.knowledge)
        if words.has_phrase(text, name)
    ]
    return max(found, key=lambda each: each[:2])[2] if found else None


def names_of(name: str) -> list[str]:
    """`Signal Stability Metric (SSM)` is two names."""
    return [part.strip() for part in re.split(r"[()]", name) if part.strip()] or [name]


def _explain(entry: KnowledgeEntry) -> str:
    text = formulas.plain(entry.definition or entry.description).strip()
    if entry.type != "evidence":  # BIRD-SQL's is a sentence that begins with its own name.
        text = f"{entry.knowledge}: {text.removeprefix(f'{entry.knowledge} = ')}"
    return text + ("" if text.endswith(".") else ".")
