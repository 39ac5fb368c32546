"""Everything that the user could be asked about in one phase, with the answers that it has."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rapidfuzz import fuzz
from sqlglot import exp

from birdplay.players.users.scripted import formulas, words
from birdplay.players.users.scripted.clauses import (
    Clause,
    clauses_of,
    condition_aspects,
    gold_clauses,
)
from birdplay.players.users.scripted.clear_query import Alignment
from birdplay.players.users.scripted.cues import STRONG, Aspect
from birdplay.players.users.scripted.plain_sql import Speaker, parse_snippet, squeezed
from birdplay.session.events import Route
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.task import Ambiguity, Task

_ASPECT_OF_TYPE = {
    "sort": Aspect.ORDER,
    "rank": Aspect.TIES,
    "decimal": Aspect.ROUNDING,
    "null": Aspect.NULLS,
    "join": Aspect.UNMATCHED,
    "distinct": Aspect.DUPLICATES,
    "divide_zero": Aspect.ZERO_DIVISION,
}
_SAME_SNIPPET = 90
# Clauses of these aspects say what a term stands for; the others only arrange the result.
_SUBSTANCE = frozenset({Aspect.FILTER, Aspect.THRESHOLD, Aspect.PERIOD, Aspect.CHANGE})

# It must hold for any gold, and for a question on a term that was not recognised as one.
_IN_GENERAL = (
    "I have nothing to add on that: do what my request asks, and no more. If a word of it is "
    "unclear, ask me what I mean by that word."
)


class Answer(NamedTuple):
    text: str
    source: str


@dataclass
class Topic:
    route: Route
    subject: str
    answers: list[Answer]
    """The best first."""
    names: list[str] = field(default_factory=list)
    """What it is called. A question that uses all of one name is surely about it."""
    about: str = ""
    """Other words that go with it."""
    aspects: set[Aspect] = field(default_factory=set)
    is_absence: bool = False
    sql: str = ""
    """The snippet or the clause of the gold."""


def topics_of(task: Task, database: Database, phase_number: int) -> list[Topic]:
    """In phase 1 the first topics are the task's ambiguities, in their order."""
    speaker = Speaker(database)
    phase = task.phase(phase_number)
    alignment = Alignment(task.request, task.query)
    labelled = [
        (each, _of_ambiguity(each, alignment.clear_wording(each.term), task, database, speaker))
        for each in (task.ambiguities if phase_number == 1 else ())
    ]
    topics = [topic for _, topic in labelled]
    _share_out_aspects(labelled)
    critical = task.user_query_ambiguity.critical_ambiguity if phase_number == 1 else ()
    secrets = {each.sql_snippet: each.term for each in critical}
    clauses = list(_of_clauses(gold_clauses(phase.gold, Speaker(database, secrets)), labelled))
    if phase_number == 1:
        terms = [ambiguity.term for ambiguity in task.ambiguities]
        topics += _of_rewordings(alignment.other_rewordings(terms), clauses, bool(phase.gold))
    # The follow-up builds on phase 1's terms, whose entries are still missing for the agent.
    ids = {*phase.knowledge_ids, *task.deleted_knowledge}
    ids |= {child for e in database.knowledge if e.id in ids for child in e.children_knowledge}
    named = {name for topic in topics for name in topic.names}
    for entry in database.knowledge:
        if entry.id in ids and names_of(entry.knowledge)[0] not in named:
            answers = [Answer(_explain(entry), "the knowledge base")]
            topics.append(Topic(Route.LOC, entry.knowledge, answers, names_of(entry.knowledge)))
    general = [Answer(_IN_GENERAL, "the request")]
    return [*topics, *clauses, Topic(Route.LOC, "anything else", general, is_absence=True)]


def _share_out_aspects(labelled: Sequence[tuple[Ambiguity, Topic]]) -> None:
    """A harmless label takes the questions on its aspect, whichever other snippet has it too."""
    claimed = {_ASPECT_OF_TYPE.get(ambiguity.kind) for ambiguity, _ in labelled}
    for ambiguity, topic in labelled:
        topic.aspects -= claimed - {_ASPECT_OF_TYPE.get(ambiguity.kind)}


def _of_clauses(
    clauses: Sequence[Clause], labelled: Sequence[tuple[Ambiguity, Topic]]
) -> Iterator[Topic]:
    """A clause that an ambiguity covers is asked about as that ambiguity."""
    for clause in clauses:
        covering = [pair for pair in labelled if _covers(pair[0], clause)]
        for ambiguity, topic in covering:
            if ambiguity.kind not in _ASPECT_OF_TYPE:
                topic.about += f" {clause.about}"
                topic.aspects |= clause.aspects & _SUBSTANCE
        for ambiguity, topic in labelled:
            # A term that the rows are grouped by is what "group by what?" asks for.
            if Aspect.GROUPING in clause.aspects and f"“{ambiguity.term}”" in clause.answer:
                topic.aspects.add(Aspect.GROUPING)
        taken = {aspect for _, topic in covering for aspect in topic.aspects}
        if Aspect.ORDER in taken:  # Or a question on ties would be told the whole order.
            taken.add(Aspect.TIES)
        if not covering or clause.aspects - taken:
            yield Topic(
                route=Route.LOC,
                subject=clause.subject,
                answers=[Answer(clause.answer, "a clause of the gold")],
                names=[] if clause.aspects else [clause.subject],
                about="" if covering else clause.about,
                aspects=set(clause.aspects) - taken,
                is_absence=clause.is_absence,
                sql=clause.sql,
            )


def _of_rewordings(
    rewordings: Iterable[tuple[str, str]], clauses: Sequence[Topic], has_gold: bool
) -> Iterator[Topic]:
    """Vague words that have no label. Where there is gold, only a clause of it can settle them."""
    for old, new in rewordings:
        wanted = set(words.split(new)) - words.FILLER
        for clause in clauses:
            if clause.aspects & _SUBSTANCE and wanted.intersection(words.split(clause.about)):
                clause.names.append(old)
        if not has_gold:
            yield Topic(
                Route.LOC, old, [Answer(f"By “{old}” I mean {new}.", "the clear query")], [old]
            )


def _of_ambiguity(
    ambiguity: Ambiguity, clear: str | None, task: Task, database: Database, speaker: Speaker
) -> Topic:
    term = ambiguity.term
    entries = _entries_for(ambiguity, clear or "", task, database.knowledge)
    tree = parse_snippet(ambiguity.sql_snippet)
    clauses = list(clauses_of(tree, speaker)) if tree else []
    typed = _ASPECT_OF_TYPE.get(ambiguity.kind)

    answers = []
    if ambiguity.clarification.strip():
        answers.append(Answer(ambiguity.clarification.strip(), "the clarification"))
    if entries:
        is_its_name = words.stems(term) <= words.stems(entries[0].knowledge) and len(entries) == 1
        lead = "" if is_its_name else "I mean "
        answers.append(Answer(lead + " ".join(map(_explain, entries)), "the knowledge base"))
    if clear and not typed:
        answers.append(Answer(f"By “{term}” I mean {clear}.", "the clear query"))
    answers += [
        Answer(text, "the snippet") for text in _describe(ambiguity, tree, clauses, typed, speaker)
    ]

    about = [ambiguity.clarification, *(reading.meaning for reading in ambiguity.readings)]
    if typed in (None, Aspect.NULLS, Aspect.UNMATCHED):
        about += [ambiguity.clarification or clear or "", speaker.gist(ambiguity.sql_snippet)]
    about += [entry.knowledge for entry in entries]
    about += [formulas.plain(e.definition) for e in entries if e.id in ambiguity.deleted_knowledge]
    # Only a snippet that is a clause in itself has that clause's aspects; a formula has none.
    own = [clause for clause in clauses if not entries and _is_whole(ambiguity, clause)]
    aspects = {typed} if typed else {aspect for clause in own for aspect in clause.aspects}
    if not typed:
        # What is rounded may be a secret, but how it is rounded is not.
        aspects -= {Aspect.ROUNDING, Aspect.TIES}
    if typed is Aspect.ORDER and "," in ambiguity.sql_snippet:
        aspects.add(Aspect.TIES)
    if not typed and isinstance(tree, exp.Predicate | exp.Connector | exp.Not):
        aspects.update(condition_aspects(tree))
    if entries and isinstance(tree, exp.Expr) and tree.find(exp.Mul, exp.Div, exp.Add, exp.Sub):
        aspects.add(Aspect.FORMULA)
    # A label such as "order" is no name: a question on customers' orders is not about sorting.
    names = [] if typed and (len(term.split()) == 1 or term not in task.request) else names_of(term)
    return Topic(
        route=Route.AMB,
        subject=term,
        answers=answers,
        names=names + [name for entry in entries for name in names_of(entry.knowledge)],
        about=" ".join(about),
        aspects=aspects | {each for each, cue in STRONG.items() if cue.search(term.lower())},
        sql=ambiguity.sql_snippet,
    )


def _describe(
    ambiguity: Ambiguity,
    tree: exp.Expr | None,
    clauses: Sequence[Clause],
    typed: Aspect | None,
    speaker: Speaker,
) -> Iterator[str]:
    if fitting := [clause.answer for clause in clauses if typed in clause.aspects]:
        yield " ".join(dict.fromkeys(fitting))
    if isinstance(tree, exp.Select) and not tree.is_star:
        yield f"By “{ambiguity.term}” I mean {speaker.say(tree)}."
    elif isinstance(tree, exp.Query | exp.DML | exp.DDL):
        if clauses:
            yield " ".join(dict.fromkeys(clause.answer for clause in clauses))
    elif tree:
        that = "that " if isinstance(tree, exp.Predicate | exp.Connector) else ""
        yield f"By “{ambiguity.term}” I mean {that}{speaker.say(tree)}."
    if gist := speaker.gist(ambiguity.sql_snippet):
        yield f"“{ambiguity.term}” has to do with {gist}."


def _entries_for(
    ambiguity: Ambiguity, clear: str, task: Task, knowledge: Sequence[KnowledgeEntry]
) -> list[KnowledgeEntry]:
    """The knowledge that the term stands for. The labels say so only of what they delete."""
    ids = ambiguity.deleted_knowledge
    if not ids and "knowledge" in ambiguity.type.lower():
        for text in (ambiguity.term, clear, ambiguity.clarification, ambiguity.sql_snippet):
            if named := _named_in(text, knowledge):
                return [named]
        ids = next(
            (
                other.deleted_knowledge
                for other in task.knowledge_ambiguity
                if fuzz.ratio(squeezed(other.sql_snippet), squeezed(ambiguity.sql_snippet))
                >= _SAME_SNIPPET
            ),
            (),
        )
        if not ids:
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


def _covers(ambiguity: Ambiguity, clause: Clause) -> bool:
    snippet, sql = squeezed(ambiguity.sql_snippet), squeezed(clause.sql)
    if not sql or not snippet:
        return False
    if sql in snippet or _is_whole(ambiguity, clause):
        return True
    # A clause that is built around the snippet would give the ambiguity away.
    return snippet in sql and clause.aspects <= _SUBSTANCE


def _is_whole(ambiguity: Ambiguity, clause: Clause) -> bool:
    snippet = re.sub("^(where|having|and|set)", "", squeezed(ambiguity.sql_snippet))
    return fuzz.ratio(snippet, squeezed(clause.sql)) >= _SAME_SNIPPET
