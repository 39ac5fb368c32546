"""Changes word by word, for SQL that cannot be parsed and for the bodies of functions."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import OSA, Indel

from birdplay.debugging.repair.change import LEAN, Change
from birdplay.debugging.repair.edit import EditKind
from birdplay.debugging.repair.kinds import of_clause
from birdplay.debugging.repair.nodes import MIRRORED
from birdplay.debugging.repair.script import Script, Word
from birdplay.debugging.repair.splicing import Put
from birdplay.tasks.spans import Span

_CLAUSES = {
    **{word: word for word in ("SELECT", "FROM", "ON", "WHERE", "HAVING", "LIMIT", "SET")},
    **{"JOIN": "FROM", "GROUP": "GROUP BY", "ORDER": "ORDER BY"},
}
_BY_WORDS = (
    ({"DISTINCT"}, EditKind.DISTINCT),
    ({"TOP", "LIMIT"}, EditKind.LIMIT),
    ({"NULL", "COALESCE", "NULLIF"}, EditKind.NULLS),
    ({"SUM", "AVG", "MIN", "MAX", "COUNT"}, EditKind.AGGREGATE),
    ({"JOIN", "LEFT"}, EditKind.JOIN),
    ({"WHERE"}, EditKind.FILTER),
    ({"GROUP"}, EditKind.GROUPING),
    ({"ORDER", "ASC", "DESC"}, EditKind.ORDER),
)


def word_changes(ours: Script, gold: Script, span: Span, gold_span: Span) -> list[Change]:
    own, theirs = (
        [word for word in script.words_in(place) if word.text != ";"]
        for script, place in ((ours, span), (gold, gold_span))
    )
    changes = list(slips(ours, gold))
    for start, end, gold_start, gold_end in _hunks(own, theirs):
        old, new = own[start:end], theirs[gold_start:gold_end]
        before = own[start - 1].end if start else span[0]
        place = (new[0].start, new[-1].end) if new else None
        text = gold.flat(place) if place else ""
        if old and new:
            put = Put((old[0].start, old[-1].end), text)
        else:
            put = Put((before, old[-1].end if old else before), " " * (text[:1] not in ",)") + text)
        clause = _clause_at(ours, put.span[0] + bool(old and new))
        changes.append(Change(_kind(old + new, clause), (put,), clause, place))
    return changes


def _hunks(own: list[Word], theirs: list[Word]) -> Iterator[tuple[int, int, int, int]]:
    """Runs of differing words. One that opens a parenthesis or a CASE goes on until that closes."""
    start = None
    codes = Indel.opcodes([word.text for word in own], [word.text for word in theirs])
    for code in codes:
        if code.tag != "equal":
            start = start or (code.src_start, code.dest_start)
        elif start:
            old, new = own[start[0] : code.src_start], theirs[start[1] : code.dest_start]
            if _unclosed(old) == _unclosed(new):
                yield start[0], code.src_start, start[1], code.dest_start
                start = None
    if start:
        last = next(code for code in reversed(list(codes)) if code.tag != "equal")
        yield start[0], last.src_end, start[1], last.dest_end


def _unclosed(words: list[Word]) -> int:
    return sum((word.text in ("(", "CASE")) - (word.text in (")", "END")) for word in words)


def slips(ours: Script, gold: Script) -> Iterator[Change]:
    """Those that can be found whatever aliases the two have."""
    for word in gold.words:
        if word.text.startswith("'") and "''" in word.text[1:-1]:
            inner = word.text[1:-1]
            pattern = "'" + r"\\?'".join(map(re.escape, inner.split("''"))) + "'"
            for found in re.finditer(pattern, ours.sql):
                put, clause = Put(found.span(), word.text), _clause_at(ours, found.start())
                yield Change(EditKind.LITERAL, (put,), clause, word[1:], weight=LEAN, guess=True)
    known = {word.text for word in gold.words}
    for word, following in zip(ours.words, [*ours.words[1:], None], strict=False):
        clause, span = _clause_at(ours, word.start), (word.start, word.end)
        if word.text == "," and (not following or following.text in (*_CLAUSES, ")")):
            yield Change(of_clause(clause), (Put(span, ""),), clause, weight=LEAN, guess=True)
        elif word.text not in known:
            for keyword in sorted(known & _CLAUSES.keys()):
                if len(keyword) > 3 and OSA.distance(word.text, keyword) == 1:
                    clause, put = _CLAUSES[keyword], Put(span, ours.keyword(keyword))
                    yield Change(of_clause(clause), (put,), clause, weight=LEAN, guess=True)


def _clause_at(script: Script, position: int) -> str:
    earlier = reversed(script.words_in((0, position)))
    return next((_CLAUSES[word.text] for word in earlier if word.text in _CLAUSES), "")


def _kind(words: list[Word], clause: str) -> EditKind:
    texts = {word.text for word in words} - set("(),")
    if clause != "LIMIT" and texts:
        if all(text[0] == "'" or text[0].isdigit() for text in texts):
            return EditKind.LITERAL
        if texts <= {*MIRRORED, "!=", "AND", "OR", "NOT", "LIKE"}:
            return EditKind.OPERATOR
    for marks, kind in _BY_WORDS:
        if texts & marks:
            return kind
    return (
        EditKind.ARITHMETIC
        if texts & set("+-/") or ("*" in texts and "SELECT" not in texts and len(texts) > 1)
        else of_clause(clause)
    )
