"""What the Selector's reply keeps of each table."""

import json
import re
from collections.abc import Sequence

from birdplay.db.catalog import Table
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.stages.replies import read_prose
from birdplay.solvers.stages.schema import names_of, plain
from birdplay.solvers.stages.script import Script

_FEW_COLUMNS = 6
_SMALL_SCHEMA = 30
_NARROW_TABLE = 10


def is_small(tables: Sequence[Table]) -> bool:
    total = sum(len(each.columns) for each in tables)
    return total <= _SMALL_SCHEMA and total // max(len(tables), 1) <= _FEW_COLUMNS


def read(reply: Reply, tables: Sequence[Table]) -> dict[str, tuple[str, ...]]:
    """No table disappears, and one that is not mentioned is kept whole."""
    for found in reversed(list(reply.objects())):
        said = {plain(name): verdict for name, verdict in found.items()}
        verdicts = [next((said[n] for n in sorted(names_of(t)) if n in said), None) for t in tables]
        if any(each is not None for each in verdicts):
            return {t.sql_name: kept(t, each) for t, each in zip(tables, verdicts, strict=True)}
    read_prose(reply)
    raise UnusableReplyError("It holds no JSON object that names a table of this database.")


def kept(table: Table, verdict: object) -> tuple[str, ...]:
    names = tuple(each.sql_name for each in table.columns)
    if isinstance(verdict, str) and re.sub(r"[\W_]", "", verdict).lower() == "dropall":
        return names[:_FEW_COLUMNS]
    if not isinstance(verdict, list):
        return names
    listed = {plain(str(each)).removeprefix(f"{plain(table.name)}.") for each in verdict}
    own = [
        each.sql_name
        for each in table.columns
        if each.primary_key or each.references or {plain(each.name), "*"} & listed
    ]
    if len(names) > _FEW_COLUMNS:
        own += [each for each in names if each not in own][: max(0, _FEW_COLUMNS - len(own))]
    return tuple(own) or names


def scripted(script: Script, tables: Sequence[Table]) -> str:
    needed = script.columns()

    def verdict(table: Table) -> object:
        if table.sql_name not in needed:
            return "drop_all"
        return "keep_all" if len(table.columns) <= _NARROW_TABLE else needed[table.sql_name]

    verdicts = {each.sql_name: verdict(each) for each in tables}
    return f"```json\n{json.dumps(verdicts, indent=2, ensure_ascii=False)}\n```"
