"""Read the SQL that Spider's evaluator reads, and refuse the SQL that it refuses.

Its scores depend on both, so a real parser such as sqlglot's cannot stand in. It refuses a column's
alias, a table's without AS, and any function but five, and it skips words that it does not expect
after a compared column or at the end.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from birdplay.metrics.spider.query import (
    STAR,
    Condition,
    Conditions,
    Expression,
    Order,
    Query,
    Selected,
    Term,
)
from birdplay.metrics.spider.words import UnreadableError, words_of
from birdplay.tasks.spider_schema import ColumnName

_Item = TypeVar("_Item")
_END = ""
_SET_OPERATORS = ("intersect", "union", "except")
_CLAUSES = ("select", "from", "where", "group", "order", "limit", *_SET_OPERATORS, _END)
_CLAUSE_ENDS = (*_CLAUSES, ")", ";")
_JOINING = ("join", "on", "as")
_AGGREGATES = ("max", "min", "count", "sum", "avg")
_COMPARISONS = ("between", "=", ">", "<", ">=", "<=", "!=", "in", "like", "is", "exists", "not")


def parse(sql: str, tables: Mapping[str, Sequence[str]] | None = None) -> Query:
    """`tables` gives each one's columns, in lower case. Without them, any name is accepted."""
    try:
        return _Parser(words_of(sql), tables).query()
    except RecursionError:
        raise UnreadableError("it is nested too deeply") from None


class _Parser:
    def __init__(self, words: list[str], tables: Mapping[str, Sequence[str]] | None) -> None:
        self._words, self._tables, self._at = words, tables, 0
        # An alias holds for the whole text, so the last T1 stands for every T1.
        self._aliases = {
            self._word(n + 1): words[n - 1] for n, word in enumerate(words) if word == "as"
        }
        if _END in self._aliases or self._aliases.keys() & (tables or {}).keys():
            raise UnreadableError("an alias is missing, or is a table's name")

    def query(self) -> Query:
        with self._brackets():
            self._expect("select")
            # The tables come first, since they say whose a bare column is.
            start = self._at
            self._skip_to("from")
            self._expect("from")
            sources, on = self._sources()
            scope = [each for each in sources if isinstance(each, str)]
            end, self._at = self._at, start
            distinct, selected = bool(self._take("distinct")), tuple(self._selected(scope))
            self._at = end
            where = self._conditions(scope) if self._take("where") else Conditions()
            group = self._list(lambda: self._term(scope)) if self._take_by("group") else ()
            having = self._conditions(scope) if self._take("having") else Conditions()
            order = self._order(scope) if self._take_by("order") else None
            limited = bool(self._take("limit") and self._any())
            self._skip_semicolons()
        self._skip_semicolons()
        operator = self._take(*_SET_OPERATORS)
        rest = self.query() if operator else None
        return Query(
            distinct, selected, sources, on, where, group, having, order, limited, operator, rest
        )

    def _sources(self) -> tuple[tuple[Query | str, ...], Conditions]:
        sources: list[Query | str] = []
        on = Conditions()
        while self._next not in (_CLAUSE_ENDS if sources else (_END,)):
            with self._brackets():
                sources.append(self.query() if self._next == "select" else self._table())
                if self._take("on"):
                    more = self._conditions([each for each in sources if isinstance(each, str)])
                    between = ("and",) * bool(on.each)
                    on = Conditions(
                        on.each + more.each, on.connectives + between + more.connectives
                    )
        return tuple(sources), on

    def _table(self) -> str:
        self._take("join")
        name = self._any()
        table = self._aliases.get(name, name)
        if self._tables is not None and table not in self._tables:
            raise UnreadableError(f"{name} is no table")
        if self._take("as"):
            self._any()
        return table

    def _selected(self, scope: Sequence[str]) -> Iterator[Selected]:
        while self._next not in _CLAUSES:
            aggregate = self._take(*_AGGREGATES)
            yield Selected(self._expression(scope), aggregate)
            self._take(",")

    def _order(self, scope: Sequence[str]) -> Order:
        directions = ["asc"]

        def key() -> Expression:
            found = self._expression(scope)
            directions.append(self._take("asc", "desc") or directions[-1])
            return found

        return Order(self._list(key), directions[-1])

    def _conditions(self, scope: Sequence[str]) -> Conditions:
        found, connectives = [], []
        while self._next != _END:
            left, negated = self._expression(scope), bool(self._take("not"))
            operator = self._expect(*_COMPARISONS)
            operands = [self._operand(scope)]
            if operator == "between":
                self._expect("and")
                operands.append(self._operand(scope))
            found.append(Condition(left, negated, operator, tuple(operands)))
            if self._next in _CLAUSE_ENDS + _JOINING:
                break
            connectives.append(self._expect("and", "or"))
        return Conditions(tuple(found), tuple(connectives))

    def _operand(self, scope: Sequence[str]) -> Query | Term | str | float:
        with self._brackets() as bracketed:
            if self._next == "select":
                return self.query()
            if self._next.startswith('"'):
                return self._any()
            with contextlib.suppress(ValueError):
                number = float(self._next)
                self._any()
                return number
            if bracketed or self._next in _AGGREGATES:
                raise self._unexpected()
            column = self._term(scope)
            # This passes over `+ 1`, but also over the LEFT of a join and a whole `OR a = b`.
            self._skip_to(",", ")", "and", *_CLAUSES, *_JOINING)
            return column

    def _expression(self, scope: Sequence[str]) -> Expression:
        with self._brackets():
            first = self._term(scope)
            operator = self._take("-", "+", "*", "/")
            return Expression((first, self._term(scope)) if operator else (first,), operator)

    def _term(self, scope: Sequence[str]) -> Term:
        bracketed = self._take("(")
        if aggregate := self._take(*_AGGREGATES):
            self._expect("(")
        distinct = bool(self._take("distinct"))
        term = Term(self._column(scope), aggregate, distinct)
        if bracketed or aggregate:  # With both, only one bracket is closed.
            self._expect(")")
        return term

    def _column(self, scope: Sequence[str]) -> ColumnName:
        word = self._any()
        if word == "*":
            return STAR
        owner, dot, name = word.rpartition(".")
        for table in [self._aliases.get(owner, owner)] if dot else scope:
            if name in self._tables.get(table, ()) if self._tables else name != "as":
                return table, name
        raise UnreadableError(f"{word} is no column")

    def _list(self, item: Callable[[], _Item]) -> tuple[_Item, ...]:
        items = []
        while self._next not in _CLAUSE_ENDS:
            items.append(item())
            if not self._take(","):
                break
        return tuple(items)

    @contextlib.contextmanager
    def _brackets(self) -> Iterator[bool]:
        """Around what may stand in brackets, or without."""
        bracketed = bool(self._take("("))
        yield bracketed
        if bracketed:
            self._expect(")")

    def _word(self, position: int) -> str:
        return self._words[position] if position < len(self._words) else _END

    @property
    def _next(self) -> str:
        return self._word(self._at)

    def _any(self) -> str:
        return self._expect(self._next)

    def _take(self, *wanted: str) -> str:
        """The next word if it is one of these, and otherwise a blank."""
        if (word := self._next) not in wanted:
            return ""
        self._at += 1
        return word

    def _expect(self, *wanted: str) -> str:
        if word := self._take(*wanted):
            return word
        raise self._unexpected()

    def _take_by(self, clause: str) -> bool:
        return bool(self._take(clause) and self._expect("by"))

    def _skip_to(self, *stops: str) -> None:
        while self._next not in (*stops, _END):
            self._at += 1

    def _skip_semicolons(self) -> None:
        while self._take(";"):
            pass

    def _unexpected(self) -> UnreadableError:
        return UnreadableError(f"{self._next or 'the end'} is not expected")
