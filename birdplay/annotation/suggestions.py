"""Labels that a model or a played session suggests. None counts until it is accepted."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from birdplay.annotation.draft import Draft
from birdplay.annotation.kinds import KINDS, KNOWLEDGE, SUFFIX
from birdplay.annotation.label import SESSION, Group, Label
from birdplay.annotation.prompts import prompt
from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.players.registry import user_of
from birdplay.players.users.kinds import MODEL
from birdplay.session.debrief import Exchange
from birdplay.session.events import Route
from birdplay.settings import MAX_READINGS
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.spans import find_snippet, find_term, overlap
from birdplay.tasks.task import Ambiguity
from birdplay.tasks.textfiles import storable

_MOST_FROM_A_MODEL = 12
_WORD = re.compile(r"\w+")
_FEWEST_LETTERS = 5


def still_open(draft: Draft, suggestions: Iterable[Label]) -> list[Label]:
    """Those that were neither taken nor turned down, and that no label covers."""

    def covers(label: Label, other: Label) -> bool:
        alike = label.kind == other.kind or overlap(label.span, other.span) or other.critical
        return bool(alike and overlap(label.sql_span, other.sql_span))

    return [
        each
        for each in {each.id: each for each in suggestions}.values()
        if each.id not in draft.dismissed and not any(covers(e, each) for e in draft.labels)
    ]


def by_model(
    draft: Draft, dialect: Dialect, client: ModelClient, context: CallContext
) -> list[Label]:
    """A suggestion whose SQL snippet is not in the gold is dropped."""
    origin = MODEL.with_model(client.endpoint.model).name
    kinds = {name: kind for name, kind in KINDS.items() if name != KNOWLEDGE}
    text = prompt(
        "suggest",
        dialect=dialect.label,
        request=draft.request,
        clear=f"What they meant is: {draft.clear}" * (draft.clear not in ("", draft.request)),
        gold=draft.gold,
        known=", ".join(f"“{each.term}”" for each in draft.labels) or "none",
        types="\n".join(f"- {name}: {kind.definition}" for name, kind in kinds.items()),
    )

    def labels(records: list[object]) -> Iterator[Label]:
        for record in records:
            try:
                said = Ambiguity.model_validate(record)
                said.model_dump_json()  # Half a surrogate pair cannot be stored.
            except ValueError:
                continue
            span = find_term(said.term, draft.request)
            if said.term.strip() and (sql_span := find_snippet(said.sql_snippet, draft.gold)):
                kind = said.kind if said.kind in kinds else "semantic"
                yield Label(
                    id=f"{origin} {said.term} {said.sql_snippet}",
                    group=Group.usual_for(kind),
                    term=draft.request[slice(*span)] if span else said.term,
                    span=span,
                    wordless=span is None,
                    sql_snippet=draft.gold[slice(*sql_span)],
                    sql_span=sql_span,
                    type=kind + SUFFIX,
                    clarification=said.clarification,
                    readings=said.readings[:MAX_READINGS],
                    origin=origin,
                )

    def read(reply: Reply) -> list[Label]:
        for found in reply.objects():
            if isinstance(records := found.get("ambiguities"), list):
                if (usable := list(labels(records))) or not records:
                    return usable[:_MOST_FROM_A_MODEL]
                raise UnusableReplyError(
                    "Each needs a term, and a sql_snippet copied from the SQL."
                )
        raise UnusableReplyError('Reply with one JSON object that has the list "ambiguities".')

    return client.ask(text, read, context)


def by_question(draft: Draft, exchange: Exchange, user: str) -> Label:
    """Its words are the longest run that the question shares with the request."""
    own, asked = (list(_WORD.finditer(text)) for text in (draft.request, exchange.question))
    ours, theirs = ([word[0].casefold() for word in words] for words in (own, asked))
    runs = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    spans = [(own[run.a].start(), own[run.a + run.size - 1].end()) for run in runs if run.size]
    span = max(spans, key=lambda each: each[1] - each[0], default=None)
    if span and span[1] - span[0] < _FEWEST_LETTERS:
        span = None
    answered = exchange.route is Route.LOC
    return Label(
        id=f"{SESSION} {storable(exchange.question)}",
        term=draft.request[slice(*span)] if span else exchange.question,
        span=span,
        wordless=span is None,
        clarification=exchange.reply if answered else "",
        origin=user if answered and user_of(user).uses_model else SESSION,
    )
