"""Spider's four levels of hardness, by what the gold's outermost first SELECT holds."""

from birdplay.metrics.spider.query import Query


def hardness(query: Query) -> str:
    clauses, nested, plurals = _clauses(query), _nested(query), _plurals(query)
    if clauses <= 1 and not plurals:
        return {0: "easy", 1: "hard"}.get(nested, "extra")
    if nested or clauses > 3:
        return "extra"
    if clauses == 3:
        return "hard" if plurals <= 2 else "extra"
    if plurals > 2:
        return "hard"
    # The official levels leave a gap here, so that two plurals can be harder than three.
    return "extra" if clauses == plurals == 2 else "medium"


def _clauses(query: Query) -> int:
    present = (query.where.each, query.group, query.order, query.limited)
    joins = max(0, len(query.sources) - 1)
    likes = sum(each.operator == "like" for each in query.conditions)
    return sum(map(bool, present)) + joins + likes + query.connectives.count("or")


def _nested(query: Query) -> int:
    operands = (operand for each in query.conditions for operand in each.operands)
    return sum(isinstance(each, Query) for each in (*operands, query.rest))


def _plurals(query: Query) -> int:
    """Of how many kinds of thing it has several."""
    sorted_by = [term for key in query.order.keys for term in key.terms] if query.order else []
    aggregates = sum(bool(each.aggregate) for each in query.selected)
    aggregates += sum(bool(each.aggregate) for each in (*query.group, *sorted_by))
    # In conditions, the evaluator mistakes NOT and HAVING's connectives for the aggregates.
    aggregates += sum(each.negated for each in query.where.each + query.having.each)
    aggregates += len(query.having.connectives)
    counts = (aggregates, len(query.selected), len(query.where.each), len(query.group))
    return sum(count > 1 for count in counts)
