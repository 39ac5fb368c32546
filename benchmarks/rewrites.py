"""Rewrite a gold into an equivalent query that looks different, and is planned differently."""

from sqlglot import exp

from birdplay.debugging.lucky.fields import stored
from birdplay.debugging.lucky.query import Query

_OPPOSITE: dict[type[exp.Expr], type[exp.Expr]] = {
    exp.EQ: exp.NEQ,
    exp.NEQ: exp.EQ,
    exp.LT: exp.GTE,
    exp.LTE: exp.GT,
    exp.GT: exp.LTE,
    exp.GTE: exp.LT,
}


def rewritten(gold: Query) -> str:
    query = Query(gold.text, gold.tree.copy(), gold.schema)
    for count in list(query.tree.find_all(exp.Count)):
        field = stored(query, count.this) if isinstance(count.this, exp.Column) else None
        outer = any(join.side for join in query.tree.find_all(exp.Join))
        if field and not field.column.nullable and not outer:
            count.set("this", exp.Star())
    for test in reversed(list(query.tree.find_all(exp.Predicate, exp.And))):
        if test.find_ancestor(exp.Where, exp.Having) and (new := _other_words(query, test)):
            test.replace(exp.paren(new))
    for select in query.selects:
        _join_backwards(select)
    return query.sql(query.tree)


def _other_words(query: Query, test: exp.Expr) -> exp.Expr | None:
    left, right = test.this, test.args.get("expression")
    if isinstance(test, exp.And):
        return exp.not_(exp.or_(exp.not_(test.right), exp.not_(left)))
    if isinstance(test, exp.Between):
        return exp.and_(left >= test.args["low"], left <= test.args["high"])
    if isinstance(test, exp.In) and test.expressions:
        return exp.or_(*(left.eq(each) for each in test.expressions))
    field = stored(query, left) if isinstance(left, exp.Column) else None
    if isinstance(test, exp.GT) and field and "int" in field.column.type and test.right.is_int:
        return exp.GTE(this=left.copy(), expression=exp.Literal.number(int(test.right.name) + 1))
    if right and (opposite := _OPPOSITE.get(type(test))) and not right.find(exp.Any, exp.All):
        return exp.not_(opposite(this=left.copy(), expression=right.copy()))
    return None


def _join_backwards(select: exp.Select) -> None:
    """SQLite keeps to the order of a CROSS JOIN, so that rows come in another order."""
    joins = select.args.get("joins")
    if not joins or any(join.side for join in joins):
        return
    first, *rest = [each.this for each in (*reversed(joins), select.args["from_"])]
    tests = [join.args["on"] for join in joins if join.args.get("on")]
    select.set("from_", exp.From(this=first))
    select.set("joins", [exp.Join(this=table, kind="CROSS") for table in rest])
    select.where(*tests, copy=False)
