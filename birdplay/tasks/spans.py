"""Where a label's words stand in the request, and its snippet in the gold.

A span is a start and an end in Unicode code points, as Python slices a text.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from birdplay.tasks.task import Ambiguity

Span = tuple[int, int]
TERM_SPAN, SQL_SPAN = "term_span", "sql_span"
"""Fields of ours in a label's record. A null `term_span` says that it has no words."""

# Scripts with no spaces between their words have no word boundaries to respect.
LETTER = r"[0-9A-Z_a-z\u00c0-\u052f]"


def find_term(term: str, request: str, near: int | None = None) -> Span | None:
    """As written if it can be, or else whatever its case, spacing and apostrophes."""
    loose = re.sub("['’]", "['’]", r"\s+".join(map(re.escape, term.split())))
    whole = f"(?<!{LETTER}){{}}(?!{LETTER})".format
    return _find(term, request, near, whole(re.escape(term)), f"(?i){whole(loose)}")


def find_snippet(snippet: str, gold: str, near: int | None = None) -> Span | None:
    """Published snippets often differ from their gold in spacing or case."""
    loose = r"\s*".join(map(re.escape, "".join(snippet.split())))
    return _find(snippet, gold, near, re.escape(snippet), f"(?i){loose}")


def is_wordless(ambiguity: Ambiguity, *, critical: bool) -> bool:
    if TERM_SPAN in (extra := ambiguity.model_extra or {}):
        return extra[TERM_SPAN] is None
    # A harmless label such as "order" names a topic, and is not that word of the request.
    return not critical and " " not in ambiguity.term


def term_span(ambiguity: Ambiguity, request: str, *, critical: bool) -> Span | None:
    if is_wordless(ambiguity, critical=critical):
        return None
    return find_term(ambiguity.term, request, _start(getattr(ambiguity, TERM_SPAN, None)))


def sql_span(ambiguity: Ambiguity, gold: str) -> Span | None:
    return find_snippet(ambiguity.sql_snippet, gold, _start(getattr(ambiguity, SQL_SPAN, None)))


def overlap(first: Span | None, second: Span | None) -> int:
    if first is None or second is None:
        return 0
    return max(0, min(first[1], second[1]) - max(first[0], second[0]))


def pieces(text: str, spans: list[Span | None]) -> Iterator[tuple[Span, list[int]]]:
    """The text cut wherever a span begins or ends, with the places of those that cover each."""
    cuts = sorted({0, len(text), *(cut for span in spans if span for cut in span)})
    for piece in pairwise(cuts):
        yield piece, [place for place, span in enumerate(spans) if overlap(span, piece)]


def _find(words: str, text: str, near: int | None, *patterns: str) -> Span | None:
    if not words.strip():
        return None
    if near is not None and near >= 0 and text.startswith(words, near):
        return near, near + len(words)
    for pattern in patterns:
        if found := [match.span() for match in re.finditer(pattern, text)]:
            return min(found, key=lambda span: abs(span[0] - (near or 0)))
    return None


def _start(span: Any) -> int | None:
    return span[0] if isinstance(span, list) and span and isinstance(span[0], int) else None
