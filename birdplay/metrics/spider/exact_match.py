"""Spider's exact set match: the same clauses, whatever their literals and the order within them."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace

from birdplay.metrics.metric import Metric, Pair
from birdplay.metrics.spider.parser import parse
from birdplay.metrics.spider.query import Conditions, Expression, Query, Term
from birdplay.metrics.spider.words import UnreadableError, without_placeholders
from birdplay.tasks.spider_schema import ColumnName, SpiderSchema

_Linked = Mapping[ColumnName, ColumnName]


class ExactMatch(Metric):
    name = "exact_match"
    label = "Exact match"
    everywhere = False

    def score(self, pair: Pair) -> int | None:
        if not (schema := pair.spider_schema):
            return None
        predicted = without_placeholders(";".join(pair.predicted_sql))
        return int(matches(predicted, ";".join(pair.gold_sql), schema))


def matches(predicted: str, gold: str, schema: SpiderSchema) -> bool:
    """A gold that cannot be read would stop the evaluator. Here, its own text matches it."""
    try:
        return _outline_of(predicted, schema) == _outline_of(gold, schema)
    except (UnreadableError, RecursionError):
        return predicted.split() == gold.split()


def _outline_of(sql: str, schema: SpiderSchema) -> Hashable:
    query = _without_literals(parse(sql, schema.tables))
    # The first SELECT's tables decide which keys are followed, after a set operator too.
    linked = {own: first for own, first in schema.linked.items() if own[0] in query.sources}
    return _outline(query, linked)


def _without_literals(query: Query) -> Query:
    """A compared column goes as well. A subquery in FROM keeps everything."""

    def bare(conditions: Conditions) -> Conditions:
        each = (c._replace(operands=tuple(map(operand, c.operands))) for c in conditions.each)
        return conditions._replace(each=tuple(each))

    def operand(given: object) -> Query | None:
        return _without_literals(given) if isinstance(given, Query) else None

    on, where, having = map(bare, (query.on, query.where, query.having))
    return replace(query, on=on, where=where, having=having, rest=operand(query.rest))


def _outline(query: Query, linked: _Linked) -> Hashable:
    """What must be equal. Subqueries stand in it whole, with their order, DISTINCT and joins."""

    def term(given: Term) -> Term:
        return Term(linked.get(given.column, given.column), given.aggregate)

    def expression(given: Expression) -> Expression:
        return given._replace(terms=tuple(map(term, given.terms)))

    def conditions(given: Conditions) -> tuple[Hashable, ...]:
        return tuple(each._replace(left=expression(each.left)) for each in given.each)

    def unordered(*items: Hashable) -> Hashable:
        return frozenset(Counter(items).items())

    having = conditions(query.having), query.having.connectives
    return (
        unordered(*((each.aggregate, expression(each.expression)) for each in query.selected)),
        unordered(*query.sources),
        unordered(*conditions(query.where)),
        frozenset(query.where.connectives),
        tuple(term(each).column for each in query.group),
        having if query.group else bool(query.having.each),
        query.order and (query.order.direction, *map(expression, query.order.keys)),
        query.limited,
        # These are all that counts of a join's conditions.
        "or" in query.connectives,
        any(each.negated for each in query.conditions),
        frozenset(each.operator for each in query.conditions) & {"in", "like"},
        query.rest and (query.set_operator, _outline(query.rest, linked)),
    )
