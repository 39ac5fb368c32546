"""Reasons, read from the SQL and the schema alone, why an injected error changes nothing.

They owe nothing to the search for a witness. A mutant with no reason here counts as a real error.
"""

from sqlglot import exp

from birdplay.debugging.lucky.fields import Field, definitions, stored
from birdplay.debugging.lucky.query import Query, aggregates, conjuncts, is_aggregate, own

_STRICT = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.In, exp.Between)
_PASSES_NULL_ON = (exp.Paren, exp.Cast, exp.Lower, exp.Trim, exp.Substring, exp.Extract, exp.Sub)


def why_equivalent(operator: str, mutant: Query, gold: Query, *, sets: bool) -> str | None:
    """`sets` says that the rule does not count duplicates."""
    if mutant.sql(mutant.tree) == gold.sql(gold.tree) and not gold.target:
        return "The rule rewrites both to the same text"
    if operator == "remove_distinct" and sets and _only_duplicates_differ(mutant, gold):
        return "The rule does not count duplicates"
    for ours, theirs in zip(mutant.selects, gold.selects, strict=False):
        if operator == "left_join" and (join := _made_left(ours, theirs)):
            return _why_inner(mutant, ours, join)
        if operator.endswith("_limit") and ours.args.get("limit"):
            return "It returns one row at most" if _has_one_row(mutant, ours) else None
    if operator == "remove_distinct" and _counts_a_key(gold):
        return "What is counted is a key"
    return None


def _only_duplicates_differ(mutant: Query, gold: Query) -> bool:
    tree = gold.tree.copy()
    for select in tree.find_all(exp.Select):
        if not select.parent or isinstance(select.parent, exp.SetOperation):
            select.set("distinct", None)
    return not tree.args.get("limit") and gold.sql(tree) == mutant.sql(mutant.tree)


def _counts_a_key(gold: Query) -> bool:
    (select, *_), counted = gold.selects, gold.tree.find_all(exp.Distinct)
    columns = [each for distinct in counted for each in distinct.expressions]
    return len(columns) == 1 and _is_unique(gold, select, columns, [])


def _made_left(ours: exp.Select, theirs: exp.Select) -> exp.Join | None:
    joins = zip(ours.args.get("joins") or (), theirs.args.get("joins") or (), strict=False)
    return next((new for new, old in joins if new.side != old.side), None)


def _why_inner(query: Query, select: exp.Select, join: exp.Join) -> str | None:
    alias, joins = join.alias_or_name, select.args["joins"]
    later = [each.args.get("on") for each in joins[(join.index or 0) + 1 :] if not each.side]
    tests = [test for clause in (select.args.get("where"), *later) for test in conjuncts(clause)]
    if any(_rejects_null(test, alias) for test in tests):
        return "A filter or a later join drops the rows that LEFT keeps"
    on = conjuncts(join.args.get("on"))
    if len(on) == 1 and isinstance(on[0], exp.EQ):
        sides = sorted(on[0].find_all(exp.Column), key=lambda each: each.table == alias)
        child, parent = (_source(query, each) for each in (sides[0], sides[-1]))
        is_set = any(isinstance(each, exp.EQ) and each.left == sides[0] for each in tests)
        outer = [each for each in query.tree.find_all(exp.Join) if each.side]
        is_set |= bool(child and not child.column.nullable and outer == [join])
        link = child and is_set and child.relation.link_from(child.position)
        if link and parent and (link.parent, link.key) == (parent.relation, (parent.position,)):
            return "It joins along a foreign key that cannot be NULL"
    calls = [each for each in own(select) if is_aggregate(each)]
    wants_rows = any(map(_needs_a_count, conjuncts(select.args.get("having"))))
    skipped = calls and all(_skips_null(each, alias) for each in calls)
    if skipped and (wants_rows or not select.args.get("group")):
        return "Its aggregates skip the NULLs that LEFT adds"
    return None


def _source(query: Query, node: exp.Expr) -> Field | None:
    """The stored column that a column passes on unchanged, through any CTEs."""
    if not isinstance(node, exp.Column):
        return None
    found = definitions(query, node)
    return _source(query, found[0]) if len(found) == 1 else stored(query, node)


def _needs_a_count(test: exp.Expr) -> bool:
    above = isinstance(test, exp.GT) and isinstance(test.right, exp.Literal)
    return above and isinstance(test.this, exp.Count)


def _is_null_with(node: exp.Expr, alias: str) -> bool:
    if isinstance(node, exp.Column):
        return node.table == alias
    passes = isinstance(node, (*_PASSES_NULL_ON, exp.TimeToStr, exp.TsOrDsToTimestamp, exp.Date))
    return passes and any(_is_null_with(each, alias) for each in node.iter_expressions())


def _rejects_null(test: exp.Expr, alias: str) -> bool:
    test = test.unnest()
    if isinstance(test, exp.Connector):
        sides = [_rejects_null(each, alias) for each in (test.left, test.right)]
        return all(sides) if isinstance(test, exp.Or) else any(sides)
    if isinstance(test, exp.Not) and isinstance(test.this, exp.Is):
        return _is_null_with(test.this.this, alias)
    operands = (test.this, test.args.get("expression")) if isinstance(test, _STRICT) else (test,)
    return any(_is_null_with(each, alias) for each in operands if each)


def _skips_null(call: exp.Expr, alias: str) -> bool:
    value = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
    if isinstance(value, exp.Case) and not value.this:
        tests = all(_rejects_null(each.this, alias) for each in value.args["ifs"])
        return tests and isinstance(value.args.get("default"), exp.Null | None)
    return _is_null_with(value, alias)


def _has_one_row(query: Query, select: exp.Select) -> bool:
    if aggregates(select):
        return not select.args.get("group")
    return _is_unique(query, select, [], conjuncts(select.args.get("where")))


def _is_unique(
    query: Query, select: exp.Select, columns: list[exp.Expr], filters: list[exp.Expr]
) -> bool:
    """Whether these columns, with those that the filters fix, settle the row of every table."""
    ons = (join.args.get("on") for join in select.args.get("joins") or ())
    tests = [*filters, *(test for on in ons for test in conjuncts(on))]
    pairs = [(t.left, t.right) for t in tests if isinstance(t, exp.EQ)]
    tables, settled = query.tables(select), set[str]()

    def is_known(node: exp.Expr) -> bool:
        in_row = isinstance(node, exp.Column) and node.table in settled
        return in_row or node in columns or isinstance(node, exp.Literal)

    for _ in range(len(tables)):
        known = [*columns, *(b for p in pairs for a, b in (p, p[::-1]) if is_known(a))]
        for alias, relation in tables.items():
            named = (c.name for c in known if isinstance(c, exp.Column) and c.table == alias)
            positions = set(relation.key_of(list(named)))
            if any(positions.issuperset(key) for key in relation.keys):
                settled.add(alias)
    return len(settled) == len(select.args.get("joins") or ()) + 1
