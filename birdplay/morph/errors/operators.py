"""SQLMorph's fifteen error operators. Each lists the sites at which it can change a query."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, takewhile
from random import Random

from sqlglot.tokenizer_core import TokenType as T

from birdplay.morph.changes import Edit
from birdplay.morph.errors.outer_query import Clause, Term, levels, split
from birdplay.tasks.dataset import Dialect

Site = tuple[Edit, ...]
"""The changes to the text that make one error."""

_FLIPPED = {"=": "<>", "==": "<>", "<>": "=", "!=": "=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_SWAPPED = {"AVG": "SUM", "SUM": "AVG", "MIN": "MAX", "MAX": "MIN", "COUNT": "SUM"}
_SIDES = {T.LEFT, T.RIGHT, T.FULL}
_JOIN_WORDS = {*_SIDES, T.INNER, T.OUTER, T.CROSS, T.NATURAL, T.JOIN}


@dataclass(frozen=True)
class Query:
    sql: str
    dialect: Dialect
    clauses: Sequence[Clause]
    random: Random

    def find(self, *keywords: T) -> list[Clause]:
        return [each for each in self.clauses if each.keyword.kind in keywords and each.terms]

    def reworded(self, first: Term, last: Term, words: str) -> Edit:
        """In the letter case of what it replaces."""
        is_lower = self.sql[first.start : last.end].islower()
        return Edit(first.start, last.end, words.lower() if is_lower else words)


@dataclass(frozen=True)
class Operator:
    name: str
    label: str
    kind: str
    """The kind of edit that undoes it."""
    sites: Callable[[Query], Iterator[Site]]
    family: str = ""
    """A mutant has at most one error of a family."""


def _quantifier(select: Clause) -> Sequence[Term]:
    kinds = [term.kind for term in select.terms[:2]]
    size = 3 if kinds == [T.DISTINCT, T.ON] else int(kinds[0] in (T.DISTINCT, T.ALL))
    return select.terms[:size]


def _columns(select: Clause) -> list[list[Term]]:
    return split(select.terms[len(_quantifier(select)) :], T.COMMA)


def _without(parts: Sequence[Sequence[Term]], place: int) -> Edit:
    """One of several goes, with the separator beside it."""
    if place:
        return Edit(parts[place - 1][-1].end, parts[place][-1].end, "")
    return Edit(parts[0][0].start, parts[1][0].start, "")


def _drop_column(query: Query) -> Iterator[Site]:
    # From every branch of a UNION, which would not run otherwise.
    branches = [_columns(select) for select in query.find(T.SELECT)]
    if (count := min(map(len, branches), default=0)) > 1 and all(map(all, branches)):
        free = [n for n in range(count) if not _is_referred_to(query, branches[0][n], n)]
        for place in free or range(count):
            yield tuple(_without(columns, place) for columns in branches)


def _is_referred_to(query: Query, column: Sequence[Term], place: int) -> bool:
    """Whether its loss would also break or shift a GROUP BY or an ORDER BY."""

    def name(term: Term) -> str:
        return query.sql[term.start : term.end].strip('"`[]').lower()

    has_alias = len(column) > 1 and column[-2].kind is not T.DOT
    for clause in query.find(T.GROUP_BY, T.HAVING, T.ORDER_BY):
        keys = split(clause.terms, T.COMMA) if clause.keyword.kind is not T.HAVING else []
        if any(key and key[0].word.isdecimal() and int(key[0].word) > place for key in keys):
            return True
        names = (name(term) for terms in levels(clause.terms) for term in terms if not term.inner)
        if has_alias and name(column[-1]) in names:
            return True
    return False


def _add_star(query: Query) -> Iterator[Site]:
    selects = query.find(T.SELECT)
    has_star = any([t.kind for t in each] == [T.STAR] for s in selects for each in _columns(s))
    if selects and query.find(T.FROM) and not has_star:
        yield tuple(Edit(each.terms[-1].end, each.terms[-1].end, ", *") for each in selects)


def _remove_distinct(query: Query) -> Iterator[Site]:
    for clause in query.find(T.SELECT, T.HAVING, T.ORDER_BY):
        for terms in levels(clause.terms):
            size = len(_quantifier(clause)) if terms is clause.terms else 1
            if terms[0].kind is T.DISTINCT and len(terms) > size:
                # `DISTINCT(a)` leaves its brackets, and so needs no space.
                yield (Edit(terms[0].start, terms[size].start, ""),)


def _drop_predicate(query: Query) -> Iterator[Site]:
    for where in query.find(T.WHERE):
        yield from _predicates(where.terms)


def _predicates(terms: Sequence[Term]) -> Iterator[Site]:
    """Each goes with a connective of its own group, so the others keep their meaning."""
    for connective in (T.OR, T.AND):
        if len(parts := split(terms, connective)) > 1 and all(parts):
            for place, part in enumerate(parts):
                yield from list(_predicates(part)) or [(_without(parts, place),)]
            return
    *before, last = terms
    is_group = last.kind is T.L_PAREN and last.inner and not last.is_subquery
    if is_group and all(term.kind is T.NOT for term in before):
        yield from _predicates(last.inner)


def _remove_clause(keyword: T, query: Query) -> Iterator[Site]:
    for clause in query.find(keyword):
        yield (Edit(clause.after, clause.terms[-1].end, ""),)


def _compare_otherwise(keyword: T, changes: Mapping[str, str], query: Query) -> Iterator[Site]:
    for clause in query.find(keyword):
        for term in (term for terms in levels(clause.terms) for term in terms):
            # `>>` and `<<=` come as two tokens.
            beside = query.sql[term.start - 1] + query.sql[term.end : term.end + 1]
            if term.word in changes and not set(beside) & set("<>=@"):
                yield (Edit(term.start, term.end, changes[term.word]),)


def _joins(query: Query) -> Iterator[tuple[list[Term], list[Term]]]:
    """The keywords of each join, and all that follows them up to the next."""
    for clause in query.find(T.FROM):
        for terms in (part for level in levels(clause.terms) for part in split(level, T.COMMA)):
            starts = []
            for place in (place for place, term in enumerate(terms) if term.kind is T.JOIN):
                words = takewhile(lambda term: term.kind in _JOIN_WORDS, terms[place::-1])
                starts.append((place + 1 - len(list(words)), place + 1))
            for (start, table), (end, _) in pairwise([*starts, (len(terms), 0)]):
                yield terms[start:table], terms[table:end]


def _remove_on(query: Query) -> Iterator[Site]:
    for words, rest in _joins(query):
        if on := next((place for place, term in enumerate(rest) if term.kind is T.ON), 0):
            # The keywords count as changed, so that no other error hides in this join.
            kept = query.sql[words[0].start : words[-1].end]
            ending = ""
            if query.dialect is Dialect.POSTGRES and words[0].kind in _SIDES:
                ending = " ON TRUE"
            elif query.dialect is Dialect.POSTGRES:
                kept = "CROSS JOIN"
            yield (
                query.reworded(words[0], words[-1], kept),
                Edit(rest[on - 1].end, rest[-1].end, ending),
            )


def _left_join(query: Query) -> Iterator[Site]:
    for words, rest in _joins(query):
        kinds = {term.kind for term in (*words, *rest)}
        if words[0].kind is T.NATURAL and all(term.kind is not T.LEFT for term in words):
            yield (query.reworded(words[0], words[-1], "NATURAL LEFT JOIN"),)
        elif words[0].kind is not T.LEFT and kinds & {T.ON, T.USING}:
            yield (query.reworded(words[0], words[-1], "LEFT JOIN"),)


def _swap_aggregate(query: Query) -> Iterator[Site]:
    for clause in query.find(T.SELECT, T.HAVING, T.ORDER_BY):
        for name, call in (pair for terms in levels(clause.terms) for pair in pairwise(terms)):
            if name.word in _SWAPPED and call.kind is T.L_PAREN and call.inner:
                # `SUM(*)` means nothing, and SQLite's `MAX(a, b)` is no aggregate.
                is_single = len(split(call.inner, T.COMMA)) == 1
                if is_single and call.inner[-1].kind is not T.STAR:
                    yield (query.reworded(name, name, _SWAPPED[name.word]),)


def _change_limit(change: Callable[[int, Random], int], query: Query) -> Iterator[Site]:
    for clause in query.find(T.LIMIT, T.FETCH):
        # SQLite's `LIMIT 5, 1` has its offset first.
        terms = split(clause.terms, T.COMMA)[-1]
        counts = terms[1:2] if clause.keyword.kind is T.FETCH else terms
        if len(counts) == 1 and (count := counts[0]).word.isdecimal():
            changed = change(int(count.word), query.random)
            if changed != int(count.word):
                yield (Edit(count.start, count.end, str(changed)),)


_where = partial(partial, _compare_otherwise, T.WHERE)
_limit = partial(partial, _change_limit)
OPERATORS = {
    operator.name: operator
    for operator in (
        Operator("drop_column", "Drop a column", "columns", _drop_column),
        Operator("add_star", "Add *", "columns", _add_star),
        Operator("remove_distinct", "Remove DISTINCT", "distinct", _remove_distinct),
        Operator("drop_predicate", "Drop a predicate of WHERE", "filter", _drop_predicate),
        Operator("remove_where", "Remove WHERE", "filter", partial(_remove_clause, T.WHERE)),
        Operator("flip_where", "Flip a comparison in WHERE", "operator", _where(_FLIPPED), "where"),
        Operator(
            "make_inclusive",
            "Make a strict bound inclusive",
            "operator",
            _where({"<": "<=", ">": ">="}),
            "where",
        ),
        Operator(
            "make_strict",
            "Make an inclusive bound strict",
            "operator",
            _where({"<=": "<", ">=": ">"}),
            "where",
        ),
        Operator(
            "flip_having",
            "Flip a comparison in HAVING",
            "operator",
            partial(_compare_otherwise, T.HAVING, _FLIPPED),
        ),
        Operator("remove_having", "Remove HAVING", "filter", partial(_remove_clause, T.HAVING)),
        Operator("remove_on", "Remove a join's ON", "join", _remove_on),
        Operator("left_join", "Make a join LEFT", "join", _left_join),
        Operator("swap_aggregate", "Swap an aggregate", "aggregate", _swap_aggregate),
        Operator(
            "raise_limit",
            "Raise LIMIT",
            "limit",
            _limit(lambda n, random: 2 * n + random.randint(1, 5)),
            "limit",
        ),
        Operator(
            "lower_limit", "Halve LIMIT", "limit", _limit(lambda n, _: max(1, n // 2)), "limit"
        ),
    )
}
