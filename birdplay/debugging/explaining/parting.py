"""Follow two queries from their tables to their results, and find where they first part."""

from dataclasses import dataclass

from sqlglot import exp

from birdplay.debugging.explaining.phrases import code, count, listed
from birdplay.debugging.explaining.script import BLOCKS, Script, sources_of
from birdplay.debugging.explanation import Stage

TABLES, JOINS, FILTERS, GROUPS, RESULT = "Tables", "Joins", "Filters", "Groups", "Result"
_NAMED_PARTS = 2


@dataclass(frozen=True)
class _Step:
    parts: tuple[str, ...] = ()
    rows: int | None = None

    def without(self, other: "_Step") -> list[str]:
        theirs = {_folded(each) for each in other.parts}
        return [each for each in self.parts if _folded(each) not in theirs]


def parting(answer: Script, gold: Script) -> tuple[str, tuple[Stage, ...]]:
    """In words, and stage by stage. Both are empty if either has no query to follow."""
    if not (ours := _steps(answer)) or not (theirs := _steps(gold)):
        return "", ()
    names = [n for n in ours if n != GROUPS or ours[n].parts or theirs[n].parts]
    # SQL that is spelled otherwise and gives as many rows is no parting yet.
    unequal = next((n for n in names if _are_unequal(ours[n].rows, theirs[n].rows)), None)
    spelled = [n for n in names if ours[n].without(theirs[n]) or theirs[n].without(ours[n])]
    uncounted = [n for n in spelled if None in (ours[n].rows, theirs[n].rows)]
    first = next((n for n in names if n == unequal or n in uncounted), RESULT)
    at = _at(first, ours[first], theirs[first])
    said = f"The queries first part {at}."
    if first != TABLES and ours[TABLES].parts:
        said = (
            f"Both queries read {listed(map(code, ours[TABLES].parts))}, and they first part {at}."
        )
    if unequal and first != unequal:
        said += f" Their row counts part {_at(unequal, ours[unequal], theirs[unequal])}."
    stages = (
        Stage(
            name=name,
            answer=", ".join(ours[name].parts),
            gold=", ".join(theirs[name].parts),
            answer_rows=ours[name].rows,
            gold_rows=theirs[name].rows,
            parts=name == first,
        )
        for name in names
    )
    return said, tuple(stages)


def _at(name: str, ours: _Step, theirs: _Step) -> str:
    own, other = ours.without(theirs), theirs.without(ours)
    verb = {TABLES: "reads", JOINS: "joins on", FILTERS: "tests", GROUPS: "has", RESULT: "gives"}
    said = [
        f"only {who} {verb[name]} {_few(parts, every=name == TABLES)}"
        for who, parts in (("the answer", own), ("the gold", other))
        if parts
    ]
    facts = [", and ".join(said)] if said else []
    if ours.rows is not None and theirs.rows is not None and ours.rows != theirs.rows:
        noun = "group" if name == GROUPS and ours.parts and theirs.parts else "row"
        then = "then " * bool(said)
        gold = f"{theirs.rows:,}" if theirs.rows else "none"
        facts.append(f"the answer {then}has {count(ours.rows, noun)}, and the gold {gold}")
    return f"at the {name.lower()}{': ' * bool(facts)}{'; '.join(facts)}"


def _few(parts: list[str], *, every: bool) -> str:
    shown = parts if every or len(parts) <= _NAMED_PARTS + 1 else parts[:_NAMED_PARTS]
    more = [f"{len(parts) - len(shown)} more"] * (shown is not parts)
    return listed([*map(code, shown), *more])


def _are_unequal(ours: int | None, theirs: int | None) -> bool:
    return ours is not None and theirs is not None and ours != theirs


def _folded(part: str) -> object:
    """`a = b` is `b = a`, and only a string's letter case counts."""
    pieces = part.replace('"', "").split("'")
    plain = "'".join(piece if n % 2 else piece.lower() for n, piece in enumerate(pieces))
    return frozenset(plain.split(" = "))


def _steps(script: Script) -> dict[str, _Step]:
    tree = script.trees[-1] if script.trees else None
    if not tree or not (block := _main_block(tree)):
        return {}
    ctes = {each.alias.lower() for each in tree.find_all(exp.CTE)}
    tables = {t.name.lower(): t.name for t in tree.find_all(exp.Table, bfs=False) if t.name}
    joins = [c for j in block.args.get("joins") or () for c in _conjuncts(j.args.get("on"))]
    tests = _conjuncts(where.this if (where := block.args.get("where")) else None)
    grouping = [each for key in ("group", "having") if (each := block.args.get(key))]
    joined = script.count(f"SELECT 1 {script.rows_of(block, filtered=False)}", block)
    kept = script.count(f"SELECT 1 {script.rows_of(block)}", block)
    grouped = kept
    if grouping:
        items, clauses = (", ".join(map(script.sql, block.expressions)), map(script.sql, grouping))
        grouped = script.count(f"SELECT {items} {script.rows_of(block)} {' '.join(clauses)}", block)
    outer = tree if isinstance(tree, BLOCKS) else block
    last = [e.unalias() for e in outer.expressions]
    last += [each for key in ("distinct", "order", "limit") if (each := outer.args.get(key))]
    result = script.result

    def step(nodes: list[exp.Expr], rows: int | None) -> _Step:
        return _Step(tuple(script.unqualified(each).strip() for each in nodes), rows)

    return {
        TABLES: _Step(tuple(name for key, name in tables.items() if key not in ctes)),
        JOINS: _Step(tuple(_by_tables(script, each) for each in joins), joined),
        FILTERS: step(tests, kept),
        GROUPS: step(grouping, grouped),
        RESULT: step(last, None if result.error else result.row_count),
    }


def _by_tables(script: Script, condition: exp.Expr) -> str:
    """With each column after its table's own name, whatever alias that has."""
    named = condition.copy()
    for column, copy in zip(
        *(list(e.find_all(exp.Column)) for e in (condition, named)), strict=True
    ):
        if isinstance(owner := script.owner(column), exp.Table) and owner.name:
            copy.set("table", owner.this.copy())
    return script.sql(named)


def _main_block(tree: exp.Expr) -> exp.Expr | None:
    """The first block that reads tables. One that only passes a subquery's rows on is skipped."""
    ctes = {each.alias.lower(): each.this for each in tree.find_all(exp.CTE)}
    block = _first_block(tree)
    while block:
        sources = sources_of(block)
        if not sources:
            inner = next((q for each in block.expressions for q in each.find_all(exp.Select)), None)
        elif len(sources) == 1 and isinstance(sources[0], exp.Table):
            inner = ctes.pop(sources[0].name.lower(), None)
        else:
            inner = sources[0].this if len(sources) == 1 else None
        if not isinstance(inner, exp.Query):
            break
        block = _first_block(inner)
    return block


def _first_block(node: exp.Expr) -> exp.Expr | None:
    parts = node.dfs(prune=lambda each: isinstance(each, exp.With))
    return next((each for each in parts if isinstance(each, BLOCKS)), None)


def _conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    if condition is None or condition == exp.true():
        return []
    inner = condition.unnest()
    return list(inner.flatten()) if isinstance(inner, exp.And) else [inner]
