"""Gather all that the user knows in a phase, and put each detail under the term that covers it."""

import re
from collections.abc import Iterator, Mapping, Sequence

from rapidfuzz import fuzz

from birdplay.players.users.scripted import rules, term_facts, words
from birdplay.players.users.scripted.aspects import Aspect
from birdplay.players.users.scripted.blank_facts import blank_facts
from birdplay.players.users.scripted.change_facts import change_facts
from birdplay.players.users.scripted.clear_query import Alignment
from birdplay.players.users.scripted.columns import Data
from birdplay.players.users.scripted.fact import GOLD, NAMED, RELATED, Answer, Fact, Reach
from birdplay.players.users.scripted.gold import Gold
from birdplay.players.users.scripted.plain_sql import Speaker, listed, shape
from birdplay.players.users.scripted.result_facts import result_facts
from birdplay.players.users.scripted.row_facts import UNNAMED, conditions_of, row_facts
from birdplay.session.events import Route
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.task import Task

# Facts on these say what a term stands for. The others only arrange the result.
_SUBSTANCE = {Aspect.SCOPE, Aspect.FORMULA, Aspect.CHANGE, Aspect.BOUND}
_OF_A_TERM = {*_SUBSTANCE, Aspect.LIMIT, Aspect.PERIOD, Aspect.WEEKDAYS, Aspect.UNITS}
_SPELT_OUT = re.compile(
    r"\b(?:plus|minus|times|divided by|within each|proper form|one part of|the (?:hour|month) of)\b"
)
_MOST_CONDITIONS = 3
_LONG = 150
_CARRIED = 0.9


def facts_of(task: Task, database: Database, phase: int, data: Data | None) -> list[Fact]:
    """In phase 1 the first are the task's ambiguities, in their order."""
    own, first = task.phase(phase), Gold(task.sol_sql, database, data)
    gold = first if phase == 1 else Gold(own.gold, database, data)
    terms = [term_facts.of_term(each, task, database.knowledge, first) for each in task.ambiguities]
    critical = task.user_query_ambiguity.critical_ambiguity if phase == 1 else ()
    secrets = {each.sql_snippet: each.term for each in critical if each.sql_snippet}
    details = _details(gold, secrets, task.query if phase == 1 else own.request)
    if phase == 2:
        terms = _carried_over(terms, gold)
        before = {each.text for each in _details(first, {}, task.query)}
        for each in details:
            each.is_unchanged = each.text in before
    said = " ".join([own.request, *(each.text for each in terms)])
    earlier = {*task.deleted_knowledge, *task.phase(1).knowledge_ids}
    ids = set(own.knowledge_ids) | {
        entry.id
        for entry in database.knowledge
        if entry.id in earlier and (phase == 1 or _is_named(entry, said))
    }
    entries = term_facts.of_knowledge(ids, database.knowledge, gold)
    unneeded = [
        term_facts.of_unneeded(entry)
        for entry in database.knowledge
        if ids and entry.id not in {*entries, *earlier} and entry.type != "evidence"
        if not _is_named(entry, said)
    ]
    _put_under_terms(list(entries.values()), terms, unneeded)
    tables = words.stems(" ".join(gold.columns.tables))
    for detail in details:
        _put_under(detail, terms, list(entries.values()), tables)
    facts = [*terms, *entries.values(), *details, *unneeded]
    text = "Nothing else goes into it, and it needs no other adjustment."
    facts += [Fact.on(Aspect.FORMULA, "how it is worked out", text).general()] * bool(gold.code)
    if phase == 1:
        facts += [*term_facts.of_clear_request(task, terms), *_of_rewordings(task, terms, details)]
    elif gold.code:
        facts += _of_follow_up(gold, first)
    return facts + [_of_scope(details, gold)] * bool(gold.tables)


def _details(gold: Gold, secrets: Mapping[str, str], request: str) -> list[Fact]:
    if not gold.code:
        return []
    speaker = Speaker(gold.columns, secrets)
    found = [*row_facts(gold, speaker), *blank_facts(gold, speaker), *change_facts(gold, speaker)]
    return [*found, *result_facts(gold, speaker, request)]


def _is_named(entry: KnowledgeEntry, text: str) -> bool:
    return any(words.has_phrase(text, name) for name in term_facts.names_of(entry.knowledge))


def _carried_over(terms: Sequence[Fact], gold: Gold) -> list[Fact]:
    """The terms of phase 1 that the follow-up's gold still has. They are no secret any more."""
    code = "".join(map(shape, gold.trees))
    kept = [
        each
        for each in terms
        if each.sql and each.reach is Reach.SUBJECT
        # A long snippet may have been copied with a slip.
        if each.sql in code
        or (each.sql[_LONG:] and fuzz.partial_ratio(each.sql, shape(gold.code)) > 95)
    ]
    for each in kept:
        each.route, each.is_secret, each.is_unchanged = Route.LOC, False, True
        each.keys = {stem: _CARRIED * weight for stem, weight in each.keys.items()}
    return kept


def _put_under_terms(
    entries: Sequence[Fact], terms: Sequence[Fact], unneeded: Sequence[Fact]
) -> None:
    for entry in entries:
        own = [term for term in terms if term.subject == entry.subject or entry.text in term.text]
        naming = [
            term
            for term in terms
            if term.reach is Reach.SUBJECT and words.has_phrase(term.text, entry.names[0])
        ]
        for term in dict.fromkeys([*own, *naming]):
            term.rests_on.append(entry)
            term.link(RELATED, entry.subject)
        entry.part_of = own[-1] if own else entry.part_of or next(iter(naming), None)
    others = [name for each in unneeded for name in each.names]
    for term in terms:
        meant = [each for each in term.rests_on if each.part_of not in term.rests_on]
        if len(meant) == 1 and meant[0].subject != term.subject:
            term.rule = rules.standing_for(meant[0].names, others)


def _put_under(
    detail: Fact, terms: Sequence[Fact], entries: Sequence[Fact], tables: frozenset[str]
) -> None:
    """Its term then speaks for it. What would only spell out an expression stays unsaid."""
    if detail.part_of:
        if detail.part_of.secret:
            detail.part_of.secret.aspects |= detail.aspects
        return
    typed = [e for e in terms if e.reach is Reach.ASPECT and e.aspects & detail.aspects]
    if detail.reach is not Reach.ASPECT or detail.is_negative:
        typed = [e for e in typed if detail.sql and (detail.sql in e.sql or e.sql in detail.sql)]
    is_substance = bool(detail.aspects & _SUBSTANCE) or not detail.aspects
    plain = [e for e in reversed(terms) if e.reach is Reach.SUBJECT and e.sql and detail.sql]
    holding = sorted((e for e in plain if detail.sql in e.sql), key=lambda each: len(each.sql))
    holding *= is_substance or bool(detail.aspects & {Aspect.LIMIT, Aspect.BLANKS, Aspect.OBJECT})
    held = [e for e in plain if e.sql in detail.sql and not e.sql.isidentifier()] * is_substance
    explaining = [each for each in entries if is_substance and _explains(each, detail, tables)]
    detail.part_of = owner = next(iter([*typed, *holding, *held, *explaining]), None)
    if owner is None:
        if len(detail.text) > _LONG and _SPELT_OUT.search(detail.text):
            detail.keys, detail.names = {}, []
        return
    if owner.answers and owner.answers[0].source == term_facts.SNIPPET and owner not in held:
        if typed or owner.sql.endswith(detail.sql):  # The detail puts the same thing better.
            owner.answers.insert(0, Answer(detail.text, term_facts.SNIPPET))
    elif (owner in held and owner not in holding) or _SPELT_OUT.search(detail.text):
        detail.answers = []
    if owner.reach is Reach.SUBJECT:
        owner.rests_on += detail.rests_on
        owner.aspects |= detail.aspects & _OF_A_TERM
        owner.rests_on += [each for each in explaining if each is not owner]


def _explains(entry: Fact, detail: Fact, tables: frozenset[str]) -> bool:
    """`tables` are the stems of their names, which any entry may have."""
    if detail.names:
        return words.stems(detail.names[0]) <= words.stems(entry.subject)
    if detail.aspects == {Aspect.FORMULA, Aspect.UNITS}:  # A conversion, such as from weeks.
        return words.has_phrase(entry.text, detail.subject.removeprefix("the "))
    values = re.findall(r"'([^'%]+)'|(?<![\w.'-])(\d+(?:\.\d+)?)\b", detail.sql)
    said, numbers = shape(entry.text), words.numbers(entry.text)
    numbers |= {0.0}  # An entry may say "positive".
    has_all = all(text in said if text else float(number) in numbers for text, number in values)
    named = {stem for stem, weight in detail.keys.items() if weight == NAMED and stem.isalpha()}
    about = words.stems(detail.subject.removeprefix(UNNAMED)) - tables or named - tables
    return bool(values) and has_all and not about.isdisjoint(entry.keys)


def _of_rewordings(task: Task, terms: Sequence[Fact], details: Sequence[Fact]) -> Iterator[Fact]:
    """Vague words that have no label. Where there is gold, only a condition can settle them."""
    labelled = [each.subject for each in terms]
    for old, new in Alignment(task.request, task.query).other_rewordings(labelled):
        wanted = set(words.split(new)) - words.FILLER
        for each in details:
            if (
                Aspect.SCOPE in each.aspects
                and not each.is_negative
                and not each.part_of
                and wanted & set(words.split(each.text))
            ):
                each.link(NAMED, old).names.append(old)
        if same := [e for e in terms if e.names and words.has_phrase(e.text, new)]:
            same[0].link(NAMED, old).names.append(old)
        elif not details:
            answer = Answer(f"By “{old}” I mean {new}.", term_facts.CLEAR)
            yield Fact(old, [answer], names=[old]).link(NAMED, old)


def _of_scope(details: Sequence[Fact], gold: Gold) -> Fact:
    """The answer to "does this count?", whatever "this" is."""
    if not conditions_of(gold):
        text = "All of them count alike: leave nothing out, and make no exceptions."
        return Fact.on(
            Aspect.SCOPE, "which ones count", text, rules.indifferent(gold.action)
        ).general()
    conditions = [e for e in details if Aspect.SCOPE in e.aspects and not e.is_negative]
    terms = dict.fromkeys(f"“{each.secret.subject}”" for each in conditions if each.secret)
    open_ = [each for each in conditions if not each.secret]
    said = list(
        dict.fromkeys(e.text.partition(" where ")[2].split(", not ")[0].rstrip(".") for e in open_)
    )
    if (
        not all(said)
        or said[_MOST_CONDITIONS:]
        or not all(e.text.startswith("Only") for e in open_)
    ):
        subjects = dict.fromkeys(
            e.lineage[-1].subject for e in open_ if e.lineage[-1].subject != UNNAMED
        )
        said = [f"they meet my conditions on {listed(subjects) or 'them'}"]
    said = [f"they fit what I mean by {listed(terms)}"] * bool(terms) + said
    text = f"All of them count alike, as long as {listed(said)}. Nothing else makes a difference."
    fact = Fact.on(Aspect.SCOPE, "which ones count", text).general()
    fact.rests_on = list(filter(None, (each.secret for each in conditions))) * (len(terms) == 1)
    return fact


def _of_follow_up(gold: Gold, before: Gold) -> Iterator[Fact]:
    kept = {shape(each) for each in conditions_of(before)} <= set(map(shape, conditions_of(gold)))
    if not before.is_query:
        text = (
            "What you did before stays in place and keeps working. Change only what I now ask for."
        )
    elif kept:
        text = "The same definitions and conditions hold as before. Change only what I now ask for."
    else:
        text = "My words mean what they did before, but go by my new request for what is wanted."
    yield Fact.on(Aspect.AS_BEFORE, "what stays as before", text).general()
    if gold.is_query and before.is_query:
        text = "Work it all out afresh, from everything that fits my new request"
        text += (
            ", not from the few rows of your earlier answer." if before.has(r"\blimit\b") else "."
        )
        yield Fact("starting afresh", [Answer(text, GOLD)], {Aspect.AFRESH}, Reach.ASPECT)
