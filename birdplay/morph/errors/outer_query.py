"""Where the clauses of a statement's outer query stand in its text.

It works on tokens. A tree that is written out again differs in more than the injected error.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlglot.tokenizer_core import Token
from sqlglot.tokenizer_core import TokenType as T

_SET_OPERATORS = {T.UNION, T.INTERSECT, T.EXCEPT}
_CLAUSES = {
    *(T.SELECT, T.FROM, T.WHERE, T.GROUP_BY, T.HAVING, T.WINDOW, T.ORDER_BY, T.LIMIT, T.OFFSET),
    *(T.FETCH, T.FOR, T.RETURNING, T.SEMICOLON, *_SET_OPERATORS),
}
_CLOSERS = {T.L_PAREN: T.R_PAREN, T.L_BRACKET: T.R_BRACKET, T.CASE: T.END}


@dataclass
class Term:
    """A token, or all from a bracket or a CASE to its end."""

    kind: T
    word: str
    """In upper case. Blank for what is quoted."""
    start: int
    end: int
    inner: list["Term"] = field(default_factory=list)

    @property
    def is_subquery(self) -> bool:
        return bool(self.inner) and self.inner[0].kind in (T.SELECT, T.WITH, T.VALUES)


@dataclass
class Clause:
    keyword: Term
    terms: list[Term]
    after: int
    """Where the term before its keyword ends."""


def terms_of(tokens: Sequence[Token]) -> list[Term]:
    open_terms = [Term(T.VAR, "", 0, 0)]
    for token in tokens:
        parent = open_terms[-1]
        is_name = bool(parent.inner) and parent.inner[-1].kind in (T.DOT, T.ALIAS)
        kind = T.VAR if is_name and _is_reserved(token, parent.inner[-1]) else token.token_type
        if kind is _CLOSERS.get(parent.kind):
            open_terms.pop().end = token.end + 1
            continue
        word = "" if kind in (T.STRING, T.IDENTIFIER) else token.text.upper()
        parent.inner.append(Term(kind, word, token.start, token.end + 1))
        if kind in _CLOSERS:
            open_terms.append(parent.inner[-1])
    return open_terms[0].inner


def _is_reserved(token: Token, before: Term) -> bool:
    """Whether it is a keyword that names a column here, as in `t.end` and `AS offset`."""
    return token.text.isalpha() and (before.kind is T.DOT or token.token_type is not T.SELECT)


def clauses_of(terms: Sequence[Term]) -> Iterator[Clause]:
    """Each branch of a UNION counts as the outer query. WITH queries and subqueries do not."""
    clause = None
    for place, term in enumerate(terms):
        before = [each.kind for each in terms[max(place - 2, 0) : place]]
        compares = before in ([T.IS, T.DISTINCT], [T.NOT, T.DISTINCT])
        if term.kind in _CLAUSES and not compares:
            if clause:
                yield clause
            clause = Clause(term, [], terms[place - 1].end if place else term.start)
        elif term.is_subquery and (not place or (clause and clause.keyword.kind in _SET_OPERATORS)):
            yield from clauses_of(term.inner)
        elif clause:
            clause.terms.append(term)
    if clause:
        yield clause


def levels(terms: Sequence[Term]) -> Iterator[Sequence[Term]]:
    """The terms, and those within each of their brackets, except in subqueries."""
    yield terms
    for term in terms:
        if term.inner and not term.is_subquery:
            yield from levels(term.inner)


def split(terms: Sequence[Term], separator: T) -> list[list[Term]]:
    parts: list[list[Term]] = [[]]
    in_between = False
    for term in terms:
        if term.kind is separator and not (in_between and separator is T.AND):
            parts.append([])
        else:
            parts[-1].append(term)
        in_between = term.kind is T.BETWEEN or (in_between and term.kind is not T.AND)
    return parts
