"""A join that multiplies the rows which are then added up, counted or listed."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from birdplay.debugging.explaining.phrases import code, count
from birdplay.debugging.explaining.script import Script, own, sources_of
from birdplay.debugging.explanation import Classic
from birdplay.debugging.repair.edit import EditKind
from birdplay.tasks.dataset import Dialect

_ADDING = (exp.Sum, exp.Avg, exp.Count, exp.GroupConcat, exp.ArrayAgg)


class _Repeat(NamedTuple):
    table: exp.Table
    rows: int
    joined_rows: int
    partner: exp.Table | None
    """The table of which it meets the most rows."""
    use: exp.Expr | None
    """The aggregate that takes the repeats in, or None if they are listed."""


def fan_outs(answer: Script, right: Script) -> Iterator[Classic]:
    if not (blocks := [each for each in answer.find(exp.Select) if each.args.get("joins")]):
        return
    theirs = list(right.find(exp.Select))
    # Tables that the right SQL joins in the same way are meant to repeat as they do.
    blocks = [each for each in blocks if not any(_is_joined_alike(each, other) for other in theirs)]
    counted = _counted_tables(right) if blocks else set()
    for repeat in filter(None, (_repeat(answer, block, counted) for block in blocks)):
        if not repeat.use and len(answer.result.rows) <= len(right.result.rows):
            continue
        if not any(_is_no_worse(repeat, _repeat(right, each, counted)) for each in theirs):
            span = answer.span(repeat.partner or repeat.table)
            sentence = _sentence(answer, repeat)
            yield Classic(name="fan_out", kind=EditKind.JOIN, sentence=sentence, span=span)


def _is_joined_alike(ours: exp.Select, theirs: exp.Select) -> bool:
    def tables(block: exp.Select) -> list[str]:
        return sorted(each.name.lower() for each in sources_of(block))

    def links(block: exp.Select) -> int:
        equalities = [e for e in own(block, exp.EQ) if len(list(e.find_all(exp.Column))) > 1]
        return len(equalities) + sum(len(e.args.get("using") or ()) for e in own(block, exp.Join))

    def merges(block: exp.Select) -> int:
        return len(own(block, exp.Distinct, exp.Group))

    alike = tables(ours) == tables(theirs)
    return alike and links(ours) >= links(theirs) and merges(ours) >= merges(theirs)


def _is_no_worse(ours: _Repeat, theirs: _Repeat | None) -> bool:
    if not theirs or ours.table.name.lower() != theirs.table.name.lower():
        return False
    return ours.joined_rows * theirs.rows <= theirs.joined_rows * ours.rows


def _sentence(script: Script, repeat: _Repeat) -> str:
    one = repeat.rows == 1
    join = f"The join with {code(repeat.partner.name)}" if repeat.partner else "The join"
    become = f"{count(repeat.rows)} of {code(repeat.table.name)} become{'s' * one}"
    said = f"{join} multiplies rows: {become} {repeat.joined_rows:,}"
    if not repeat.use:
        return f"{said}."
    return f"{said}, so {code(script.sql(repeat.use))} counts the repeats."


def _counted_tables(right: Script) -> set[str]:
    """Those whose rows the right SQL may mean to count. A look-up table repeats harmlessly."""
    names = set()
    for counting in right.find(exp.Count):
        sources = sources_of(counting.parent_select or counting)
        owners = [right.owner(each) for each in own(counting, exp.Column)] or sources[:1]
        for owner in filter(None, owners):
            names |= {table.name.lower() for table in [*owner.find_all(exp.Table)][:1]}
    return names


def _repeat(script: Script, block: exp.Select, counted: set[str]) -> _Repeat | None:
    sources = sources_of(block)
    ctes = {cte.alias.lower() for cte in block.root().find_all(exp.CTE)}
    tables = [e for e in sources if isinstance(e, exp.Table) and e.name.lower() not in {"", *ctes}]
    for use, used in _uses(script, block, tables, counted) if len(sources) > 1 else ():
        # A product of two tables' columns is right as long as one of them is not repeated.
        repeats = [_measured(script, block, each, tables, use) for each in used]
        if repeats and all(repeats):
            return repeats[0]
    return None


def _uses(
    script: Script, block: exp.Select, tables: list[exp.Table], counted: set[str]
) -> Iterator[tuple[exp.Expr | None, list[exp.Table]]]:
    """Each place at which repeats would tell, and the tables that it reads."""

    def read_by(*nodes: exp.Expr) -> list[exp.Table]:
        owners = [script.owner(column) for node in nodes for column in own(node, exp.Column)]
        known = all(any(owner is table for table in tables) for owner in owners)
        return [table for table in tables if known and any(table is each for each in owners)]

    aggregates = [e for e in own(block, exp.AggFunc) if not isinstance(e.parent, exp.Window)]
    for each in aggregates:
        if not isinstance(each, _ADDING) or isinstance(each.this, exp.Distinct):
            continue
        # A sum of ones and zeros is a count, whichever tables its conditions read.
        parts = each.dfs(prune=lambda part: isinstance(part, exp.Predicate | exp.Query))
        added = [part for part in parts if isinstance(part, exp.Column)]
        if added and not isinstance(each, exp.Count):
            yield each, read_by(*added)
        else:
            yield from ((each, [table]) for table in tables if table.name.lower() in counted)
    if not (aggregates or block.args.get("group") or block.args.get("distinct") or block.parent):
        yield None, read_by(*block.expressions) or tables


def _measured(
    script: Script,
    block: exp.Select,
    table: exp.Table,
    tables: list[exp.Table],
    use: exp.Expr | None,
) -> _Repeat | None:
    def identity(each: exp.Table) -> str:
        name = script.name(each)
        if script.dialect == Dialect.SQLITE:
            return f"{name}.rowid"
        return f"({name}.tableoid::text || {name}.ctid::text)"

    others = [each for each in tables if each is not table]
    keys = [identity(table), *(script.sql(each) for each in _group_keys(block))]
    met = "".join(f", count(DISTINCT {identity(e)}) AS met_{n}" for n, e in enumerate(others))
    totals = "".join(f", max(met_{n})" for n in range(len(others)))
    result = script.ask(
        f"SELECT count(*), sum(times){totals} FROM (SELECT count({keys[0]}) AS times{met} "
        f"{script.rows_of(block)} GROUP BY {', '.join(keys)}) AS each_row WHERE times > 0",
        block,
    )
    rows, joined_rows, *partners = (int(c or 0) for c in result.rows[0]) if result.rows else (0, 0)
    if joined_rows <= rows:
        return None
    most = max(partners, default=0)
    return _Repeat(
        table, rows, joined_rows, others[partners.index(most)] if most > 1 else None, use
    )


def _group_keys(block: exp.Select) -> Iterator[exp.Expr]:
    """A row that comes once in each of several groups is not repeated."""
    items = block.expressions
    named = {str(n): each.unalias() for n, each in enumerate(items, 1)}
    named |= {each.alias: each.unalias() for each in items if each.alias}
    for key in group.expressions if (group := block.args.get("group")) else ():
        is_bare = isinstance(key, exp.Literal) or (isinstance(key, exp.Column) and not key.table)
        yield named.get(key.name, key) if is_bare else key
