"""Word the question that an expanded query answers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from birdplay.db.catalog import definition
from birdplay.errors import ModelReplyError
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.morph.joins.expansions import Expansion
from birdplay.morph.joins.fresh_questions import FreshQuestion
from birdplay.morph.joins.graph_first import FreshQuery
from birdplay.morph.joins.phrases import Phrases, may_repeat, mentions
from birdplay.morph.prompts import prompt
from birdplay.morph.records import Filter
from birdplay.morph.source import Source
from birdplay.settings import MAX_QUESTION_CHARACTERS
from birdplay.tasks.lineage import TEMPLATE
from birdplay.tasks.spans import find_term
from birdplay.tasks.textfiles import storable

# One sentence that can follow "Among …," and has no such phrase of its own.
_OPENING = re.compile(
    r"(?:Wh(?:at|ich|o|en|ere)|How|List|Show|Find|Give|Name|Count|Calculate|Identify|Provide)\b"
    r"(?:(?!\b[Aa]mong\b)[^.?!\n])*[.?!]?"
)


def reword(
    source: Source, expansion: Expansion, questions: Sequence[str], terms: Sequence[str], by: Filter
) -> tuple[list[str], str]:
    """The new questions, and who wrote them. If the model loses a term, the template does."""
    if source.client:
        with suppress(ModelReplyError):
            written = {
                each: _by_model(source, expansion, each, terms) for each in dict.fromkeys(questions)
            }
            return [written[each] for each in questions], source.model
    return [by_template(each, expansion, by) for each in questions], TEMPLATE


def by_template(question: str, expansion: Expansion, by: Filter) -> str:
    """The old question, asked only of the things that have a match."""
    query, asked = expansion.query, question.strip()
    phrases = Phrases([*query.nodes, expansion.node], [*query.equalities, *expansion.equalities])
    things = phrases.matching(expansion.equalities, expansion.condition, asked)
    ended = asked + "." * asked[-1].isalnum()
    if by is Filter.SQLMORPH and may_repeat(expansion.node, expansion.equalities):
        match = phrases.noun(len(query.nodes))
        return f"{ended} Consider only {things}, and take each once for every such {match}."
    if _OPENING.fullmatch(asked) and mentions(asked, phrases.subject(expansion.equalities, asked)):
        return f"Among {things}, {asked[0].lower()}{ended[1:]}"
    return f"{ended} Consider only {things}."


def word_afresh(source: Source, fresh: FreshQuery) -> tuple[str, str]:
    """The question of a graph-first query, and who wrote it."""
    if source.client:
        tables = dict.fromkeys(node.table for node in fresh.nodes)
        phrases = Phrases(fresh.nodes, fresh.equalities)
        things = list(dict.fromkeys(map(phrases.noun, fresh.only_restricting)))
        named = ", ".join(f"“{each}”" for each in things)
        text = prompt(
            "fresh_question",
            dialect=fresh.dialect.label,
            schema="\n".join(map(definition, tables)),
            sql=fresh.sql,
            things=f"Say that there must be each of these: {named}." * bool(things),
        )
        with suppress(ModelReplyError):
            values = [value for _, value in fresh.filters]
            read = partial(_question_in, needed=values, things=things)
            return source.ask(text, read), source.model
    return str(FreshQuestion(fresh)), TEMPLATE


def _by_model(source: Source, expansion: Expansion, question: str, terms: Sequence[str]) -> str:
    needed = [term for term in terms if find_term(term, question)]
    needed += [expansion.condition.value] if expansion.condition else []

    tables = dict.fromkeys(node.table for node in (*expansion.query.nodes, expansion.node))
    kept = ", ".join(f"“{term}”" for term in needed)
    text = prompt(
        "question",
        dialect=expansion.query.dialect.label,
        schema="\n".join(map(definition, tables)),
        question=question,
        sql=expansion.query.sql,
        table=expansion.node.table.sql_name,
        new_sql=expansion.sql,
        terms=f"Keep these words as they are, and do not explain them: {kept}." * bool(needed),
    )
    return source.ask(text, partial(_question_in, needed=needed, old=question))


def _question_in(
    reply: Reply, needed: Sequence[str], old: str = "", things: Sequence[str] = ()
) -> str:
    """It must say all that is `needed`, speak of the `things`, and differ from the `old` one."""
    text = " ".join(storable(reply.text).split())
    text = re.sub(r'^"([^"]*)"$', r"\1", re.sub(r"(?i)^(new )?question:\s*", "", text))
    if (
        not text
        or re.search(r"```|\bSELECT\b|\bJOIN\b", text)
        or len(text) > MAX_QUESTION_CHARACTERS
    ):
        raise UnusableReplyError("Reply with the question alone, and no SQL.")
    if text.casefold() == " ".join(old.split()).casefold():
        raise UnusableReplyError("That is the old question. It must speak of the new table too.")
    if lost := next((term for term in needed if not find_term(term, text)), None):
        raise UnusableReplyError(f"The question must still say “{lost}”.")
    if lost := next((each for each in things if not mentions(text, each)), None):
        raise UnusableReplyError(f"Ask the same, but only of those with at least one “{lost}”.")
    return text
