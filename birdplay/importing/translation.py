"""Move a database's tasks from SQLite to PostgreSQL, and find those whose result changed."""

import contextlib
from collections.abc import Sequence, Set

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from birdplay.db.result import Limits, Result
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.grading.strict import canonical_rows
from birdplay.importing.report import Change
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Phase, Task
from birdplay.tasks.textfiles import Record

_SQL_FIELDS = ("sol_sql", "preprocess_sql", "clean_up_sqls")
# The engines add floats in different ways.
_PLACES = 6
# Names that SQLite takes bare, and PostgreSQL does not.
_RESERVED = frozenset(
    {"user", "desc", "end", "column", "window", "offset", "only", "both", "array"}
)


def translated(task: Task, names: Set[str]) -> Record:
    """The task's record. `names` holds the database's columns, in lower case."""
    record = task.model_dump(mode="json", exclude_unset=True)
    record.pop("clean_up_sql", None)
    for part in filter(None, (record, record.get("follow_up"))):
        if part.get("sol_sql"):
            part["sqlite_sol_sql"] = part["sol_sql"]
        for name in _SQL_FIELDS:
            if name in part:
                part[name] = [translate(sql, names) for sql in part[name]]
    return record


def translate(sql: str, names: Set[str]) -> str:
    """SQL that sqlglot cannot read stays as it is."""
    with contextlib.suppress(SqlglotError, RecursionError):
        trees = [_mended(tree, names) for tree in sqlglot.parse(sql, read="sqlite") if tree]
        return ";\n".join(t.sql("postgres", unsupported_level=ErrorLevel.IGNORE) for t in trees)
    return sql


def _mended(tree: exp.Expr, names: Set[str]) -> exp.Expr:
    """What differs between the engines in meaning, though sqlglot sees no difference in form."""
    known = names | {node.alias.lower() for node in tree.find_all(exp.Alias, exp.CTE, exp.Subquery)}
    for node in reversed(list(tree.walk())):
        match node:
            case exp.Identifier() if not _is_text(node.parent, known):
                node.set("this", node.name.lower())
                node.set("quoted", node.quoted or node.name in _RESERVED)
            case exp.Column() if _is_text(node, known):
                node.replace(exp.Literal.string(node.name))
            case exp.Like():
                node.replace(exp.ILike(**node.args))
            case exp.Cast() if node.to.is_type(exp.DataType.Type.FLOAT):
                node.set("to", exp.DataType.build("double"))
            case exp.Round() if node.args.get("decimals"):
                node.set("this", exp.cast(node.this, "decimal"))
                node.replace(exp.cast(node.copy(), "double"))
            case exp.Sum() | exp.Avg() if isinstance(node.this, exp.Predicate | exp.Connector):
                node.set("this", exp.cast(node.this, "int"))
    return tree


def _is_text(node: exp.Expr | None, known: Set[str]) -> bool:
    """SQLite takes a double-quoted word that names nothing for a string."""
    if not isinstance(node, exp.Column) or node.table or not isinstance(node.this, exp.Identifier):
        return False
    return node.this.quoted and node.name.lower() not in known


def changes(
    runtime: Runtime, sides: Sequence[tuple[Database, Task]], trust_tests: bool, limits: Limits
) -> list[Change]:
    """`sides` is the task with its database, before and after."""
    found = []
    task = sides[0][1]
    for number in range(1, task.phase_count + 1):
        if task.sol_sql and task.phase(number).gold:
            setups = [PhaseSetup.of_gold(*side, number) for side in sides]
            before, after = (
                each.run(runtime.sandboxes, each.phase.gold, limits) for each in setups
            )
            detail = _difference(before, after, task.phase(number))
            phase = task.phase(number)
            if not detail and (phase.checks or (trust_tests and phase.code)):
                old, new = (runtime.grader.fault(setup, limits.cancel) for setup in setups)
                detail = None if old else new
            if detail:
                found.append(Change(task.instance_id, number, detail))
    return found


def _difference(before: Result, after: Result, phase: Phase) -> str | None:
    if before.error or after.error:
        if after.error and not before.error:
            return f"It fails on PostgreSQL: {after.error.splitlines()[0]}"
        return None if after.error else "It failed on SQLite, and runs on PostgreSQL."
    old_rows, new_rows = (canonical_rows(each, _PLACES) for each in (before, after))
    old, new = set(old_rows), set(new_rows)
    if old == new:
        moved = phase.conditions.order and old_rows != new_rows
        return "Its rows come in another order, or other numbers of times." if moved else None
    return f"Distinct rows: {len(old):,} before, {len(old - new):,} gone, {len(new - old):,} new."
