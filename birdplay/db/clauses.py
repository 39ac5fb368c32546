"""Set two SQL texts side by side, clause by clause, with the words that differ marked.

It works on tokens, not on trees, so that SQL which does not parse can be shown too.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, LCSseq
from sqlglot import Dialect as SqlglotDialect
from sqlglot.errors import SqlglotError

from birdplay.tasks.dataset import Dialect

_OPENERS = {
    *("SELECT", "FROM", "WHERE", "GROUP BY", "HAVING", "WINDOW", "ORDER BY", "LIMIT", "OFFSET"),
    *("FETCH", "UNION", "INTERSECT", "EXCEPT", "SET", "VALUES", "RETURNING"),
}
_PLAIN_TOKEN = re.compile(r"(?i)(?:group|order)\s+by\b|'[^']*'?|\w+|\S")
_NAME = re.compile(r'[^\W\d]|["`[]')
_MOST_COMPARED_PAIRS = 25_000_000


class Piece(NamedTuple):
    text: str
    differs: bool


@dataclass(frozen=True)
class ClauseDiff:
    label: str
    answer: tuple[Piece, ...]
    gold: tuple[Piece, ...]

    @property
    def same(self) -> bool:
        return not any(piece.differs for piece in (*self.answer, *self.gold))


class _Token(NamedTuple):
    word: str
    """As it is compared: letter case counts only between quotes. A blank one is not compared."""
    start: int
    end: int


class _Place(NamedTuple):
    statement: int
    scope: str
    """The name of the WITH query that it is in."""
    keyword: str
    repeat: int


def diff_clauses(answer: str, gold: str, dialect: Dialect) -> list[ClauseDiff]:
    ours, theirs = (_clauses(_without_aliases(_tokens(text, dialect))) for text in (answer, gold))
    names = _renamed(ours, theirs)
    ours = {p._replace(scope=names.get(p.scope, p.scope)): tokens for p, tokens in ours.items()}
    several = any(place.statement for place in (*ours, *theirs))
    diffs = []
    for place in _merged(list(ours), list(theirs)):
        given, wanted = ours.get(place, []), theirs.get(place, [])
        equal = _equal_tokens(given, wanted)
        label = (f"Statement {place.statement + 1}" * several, place.scope, place.keyword)
        pieces = _pieces(answer, given, equal[0]), _pieces(gold, wanted, equal[1])
        diffs.append(ClauseDiff(" · ".join(filter(None, label)), *pieces))
    return diffs


def differing_clauses(first: str, second: str, dialect: Dialect) -> list[ClauseDiff]:
    return [each for each in diff_clauses(first, second, dialect) if not each.same]


def diff_lines(label: str, answer: str, gold: str) -> ClauseDiff:
    """Only the lines that the other text lacks, word by word. It suits long definitions."""
    ours, theirs = ([line.strip() for line in text.splitlines()] for text in (answer, gold))
    answer, gold = (
        "\n".join(line for line in own if line not in other)
        for own, other in ((ours, set(theirs)), (theirs, set(ours)))
    )
    given, wanted = (
        [_Token(_word(found[0]), *found.span()) for found in _PLAIN_TOKEN.finditer(text)]
        for text in (answer, gold)
    )
    equal = _equal_tokens(given, wanted)
    return ClauseDiff(label, _pieces(answer, given, equal[0]), _pieces(gold, wanted, equal[1]))


def _tokens(text: str, dialect: Dialect) -> list[_Token]:
    try:
        reader = SqlglotDialect.get_or_raise(dialect.value)
        tokens = reader.tokenize(text)
        spans = [(each.start, each.end + 1) for each in tokens]
        # What sqlglot calls a command, such as DO, comes as one string with no true place.
        if any(each.token_type in reader.tokenizer_class.COMMANDS for each in tokens):
            raise SqlglotError
    except SqlglotError:
        spans = [found.span() for found in _PLAIN_TOKEN.finditer(text)]
    return [_Token(_word(text[start:end]), start, end) for start, end in spans]


def _word(text: str) -> str:
    return text if text.endswith(("'", '"', "$")) else " ".join(text.upper().split())


def _without_aliases(tokens: list[_Token]) -> list[_Token]:
    """So that `FROM pets AS T1 INNER JOIN` and `FROM pets p JOIN` are the same."""
    words = [each.word for each in tokens]
    qualifiers = {word for word, following in pairwise(words) if following == "."}
    definitions: dict[str, list[tuple[str, range]]] = {}
    for place, (before, table, *after) in enumerate(_fours(words), 1):
        alias = after[after[0] == "AS"]
        if before in ("FROM", "JOIN", ",", ".") and alias in qualifiers and _NAME.match(table):
            span = range(place + 1, place + 2 + (after[0] == "AS"))
            if table not in _OPENERS and words[span.stop : span.stop + 1] != ["."]:
                definitions.setdefault(alias, []).append((table, span))
    names: dict[str, str] = {}
    for alias, own in definitions.items():
        # One that names several tables, in different subqueries, stays as it is.
        if len(tables := {table for table, _ in own}) == 1:
            (table,) = tables
            names[alias] = table + "'" * sum(each.rstrip("'") == table for each in names.values())
            for place in (each for _, span in own for each in span):
                words[place] = ""
    for place, (word, following) in enumerate(pairwise(words.copy())):
        if following == ".":
            words[place] = names.get(word, word)
        elif following == "JOIN" and word in ("INNER", "OUTER"):
            words[place] = ""
    return [token._replace(word=word) for token, word in zip(tokens, words, strict=True)]


def _fours(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(words, words[1:], words[2:], [*words[3:], ""], strict=False)


def _clauses(tokens: Sequence[_Token]) -> dict[_Place, list[_Token]]:
    clauses: dict[_Place, list[_Token]] = {}
    seen: Counter[tuple[int, str, str]] = Counter()
    statement, depth, scope, previous = 0, 0, "", ""
    place: _Place | None = None
    in_with = False
    for token in tokens:
        word, opens = token.word, place is None
        if word == ";" and depth <= 0:
            statement, depth, scope, place, in_with = statement + bool(place), 0, "", None, False
            continue
        if place is None and word == "WITH":
            in_with = True
        elif in_with and depth == 0 and previous in ("WITH", "RECURSIVE", ","):
            scope = "" if word == "RECURSIVE" else word.lower()
            opens = previous == ","
        elif in_with and depth == 0 and previous == ")" and word not in (",", "AS"):
            in_with, scope, opens = False, "", True
        elif word in _OPENERS and depth == in_with and (previous, word) != ("DISTINCT", "FROM"):
            opens = True
        if opens:
            keyword = "WITH" if in_with and depth == 0 else word
            named = "" if keyword == "WITH" else scope
            place = _Place(statement, named, keyword, seen[statement, named, keyword])
            seen[statement, named, keyword] += 1
        assert place
        clauses.setdefault(place, []).append(token)
        depth, previous = depth + (word == "(") - (word == ")"), word
    return clauses


def _renamed(
    ours: dict[_Place, list[_Token]], theirs: dict[_Place, list[_Token]]
) -> dict[str, str]:
    """WITH queries with no namesake on the other side pair in order."""
    given, wanted = (dict.fromkeys(place.scope for place in each) for each in (ours, theirs))
    left = [name for name in given if name and name not in wanted]
    return dict(zip(left, (name for name in wanted if name and name not in given), strict=False))


def _merged(ours: list[_Place], theirs: list[_Place]) -> Iterator[_Place]:
    """Every place once, with each that one side lacks among its neighbours."""
    merged = []
    for each in Indel.opcodes(theirs, ours):
        merged += theirs[each.src_start : each.src_end] + ours[each.dest_start : each.dest_end]
    yield from dict.fromkeys(merged)


def _equal_tokens(given: list[_Token], wanted: list[_Token]) -> tuple[set[int], set[int]]:
    places = [[n for n, each in enumerate(own) if each.word] for own in (given, wanted)]
    ours, theirs = ([each.word for each in own if each.word] for own in (given, wanted))
    if len(ours) * len(theirs) > _MOST_COMPARED_PAIRS:
        pairs = [(n, n) for n in range(len(ours) * (ours == theirs))]
    else:
        blocks = LCSseq.editops(ours, theirs).as_matching_blocks()
        pairs = [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]
    return (
        {places[0][a] for a, _ in pairs} | _uncompared(given),
        {places[1][b] for _, b in pairs} | _uncompared(wanted),
    )


def _uncompared(tokens: list[_Token]) -> set[int]:
    return {place for place, each in enumerate(tokens) if not each.word}


def _pieces(text: str, tokens: list[_Token], equal: set[int]) -> tuple[Piece, ...]:
    pieces, reached = [], tokens[0].start if tokens else 0
    for same, run in groupby(enumerate(tokens), key=lambda each: each[0] in equal):
        found = [token for _, token in run]
        start, end = found[0].start, found[-1].end
        pieces += [Piece(text[reached:start], False), Piece(text[start:end], not same)]
        reached = end
    return tuple(piece for piece in pieces if piece.text)
