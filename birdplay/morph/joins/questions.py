"""Word the question that an expanded query answers."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from birdplay.db.catalog import definition
from birdplay.errors import ModelReplyError
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.morph.joins.expansions import Expansion
from birdplay.morph.prompts import prompt
from birdplay.morph.records import Filter
from birdplay.morph.source import Source
from birdplay.settings import MAX_QUESTION_CHARACTERS
from birdplay.tasks.lineage import TEMPLATE
from birdplay.tasks.spans import find_term
from birdplay.tasks.textfiles import storable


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
    nodes = expansion.query.nodes
    uses = Counter(node.table.sql_name for node in nodes)

    def owner(place: int) -> str:
        """A table that is there twice is told apart by how it was reached."""
        table = nodes[place].table
        others = (
            b if a.node == place else a
            for a, b in expansion.query.equalities
            if place in (a.node, b.node)
        )
        way = next(others, None) if uses[table.sql_name] > 1 else None
        return _plain(table.name) + (f" (as reached by {_plain(way.column.name)})" if way else "")

    matches = " and ".join(
        f"whose {_plain(new.column.name)} equals the {_plain(old.column.name)} in {owner(old.node)}"
        for old, new in expansion.equalities
    )
    if condition := expansion.condition:
        matches += f" and whose {_plain(condition.column.name)} is “{condition.value}”"
    asked, match = question.rstrip(), f"record in {_plain(expansion.node.table.name)} {matches}"
    owners = " and ".join(dict.fromkeys(owner(old.node) for old, _ in expansion.equalities))
    step = (
        f"pair each record with every {match}, and leave out those with none"
        if by is Filter.SQLMORPH
        else f"keep only the records in {owners} that have at least one {match}"
    )
    return f"{asked}{'.' * asked[-1].isalnum()} Before anything else, {step}."


def _plain(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_+", " ", name).strip().lower()


def _by_model(source: Source, expansion: Expansion, question: str, terms: Sequence[str]) -> str:
    needed = [term for term in terms if find_term(term, question)]
    needed += [expansion.condition.value] if expansion.condition else []

    def read(reply: Reply) -> str:
        text = " ".join(storable(reply.text).split())
        text = re.sub(r'^"([^"]*)"$', r"\1", re.sub(r"(?i)^(new )?question:\s*", "", text))
        if re.search(r"```|\bSELECT\b|\bJOIN\b", text) or len(text) > MAX_QUESTION_CHARACTERS:
            raise UnusableReplyError("Reply with the question alone, and no SQL.")
        if text.casefold() in ("", " ".join(question.split()).casefold()):
            raise UnusableReplyError(
                "That is the old question. It must speak of the new table too."
            )
        if lost := next((term for term in needed if not find_term(term, text)), None):
            raise UnusableReplyError(f"The question must still say “{lost}”.")
        return text

    tables = dict.fromkeys(node.table for node in (*expansion.query.nodes, expansion.node))
    listed = ", ".join(f"“{term}”" for term in needed)
    text = prompt(
        "question",
        dialect=expansion.query.dialect.label,
        schema="\n".join(map(definition, tables)),
        question=question,
        sql=expansion.query.sql,
        table=expansion.node.table.sql_name,
        new_sql=expansion.sql,
        terms=f"Keep these words as they are, and do not explain them: {listed}." * bool(needed),
    )
    return source.ask(text, read)
