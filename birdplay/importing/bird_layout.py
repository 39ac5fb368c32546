"""A dataset as BIRD-SQL's own files, for the systems that read nothing else.

SQLite's databases are laid out as BIRD's dev set is, and PostgreSQL's as Mini-Dev is.
"""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlglot

from birdplay.db import catalog
from birdplay.db.catalog import Table
from birdplay.tasks import layout
from birdplay.tasks.bird_sql import evidence_of
from birdplay.tasks.dataset import DEFAULT_TIME_ZONE, Database, Dataset, Dialect
from birdplay.tasks.descriptions import split_full_name
from birdplay.tasks.knowledge import flattened, meanings_by_column
from birdplay.tasks.meanings import of_column
from birdplay.tasks.task import Task

if TYPE_CHECKING:
    from birdplay.db.sandboxes import Sandboxes

FOLDER = "bird_format"
_DESCRIPTION = (
    *("original_column_name", "column_name", "column_description"),
    *("data_format", "value_description"),
)
_File = tuple[str, Path | bytes]


def files(
    dataset: Dataset, sandboxes: "Sandboxes", dump_of: Callable[[Database], Path]
) -> dict[str, Path | bytes]:
    """Mini-Dev has one dump, so if there are several, each gets a folder like Mini-Dev's."""
    groups: dict[str, list[Task]] = defaultdict(list)
    for task in filter(_fits, dataset.tasks):
        if database := dataset.find_database(task.selected_database):
            groups["" if database.sqlite else database.dumps_digest].append(task)
    found: dict[str, Path | bytes] = {}
    for tasks in groups.values():
        place = FOLDER if len(groups) == 1 else f"{FOLDER}/{tasks[0].selected_database}"
        found |= {f"{place}/{n}": each for n, each in _set(tasks, dataset, sandboxes, dump_of)}
    return found


def questions(tasks: Sequence[Task], dataset: Dataset) -> bytes:
    return _json([_question(task, dataset.database(task.selected_database)) for task in tasks])


def gold(tasks: Sequence[Task], dataset: Dataset) -> bytes:
    def line(task: Task) -> str:
        sql = _one_line(task.sol_sql[0], dataset.database(task.selected_database).dialect)
        return f"{sql}\t{task.selected_database}\n"

    return "".join(map(line, tasks)).encode()


def _fits(task: Task) -> bool:
    """A question of BIRD's has one query as its gold, and nothing to set up."""
    return len(task.sol_sql) == 1 and not (task.is_management or task.preprocess_sql)


def _set(
    tasks: Sequence[Task],
    dataset: Dataset,
    sandboxes: "Sandboxes",
    dump_of: Callable[[Database], Path],
) -> Iterator[_File]:
    databases = {t.selected_database: dataset.database(t.selected_database) for t in tasks}
    first, schemas = next(iter(databases.values())), []
    yield "dev.json" if first.sqlite else "mini_dev_postgresql.json", questions(tasks, dataset)
    yield "dev.sql" if first.sqlite else "mini_dev_postgresql_gold.sql", gold(tasks, dataset)
    if not first.sqlite:
        yield "BIRD_dev.sql", dump_of(first)
    for name, database in databases.items():
        with sandboxes.open(database) as snapshot:
            tables = catalog.read_tables(snapshot, database.own_tables)
        schemas.append(_schema(name, catalog.with_listed_keys(tables, database.spider_schema)))
        own = f"dev_databases/{name}"
        if database.sqlite:
            yield f"{own}/{name}.sqlite", database.sqlite
        elif database.time_zone != DEFAULT_TIME_ZONE:
            yield f"{own}/{name}{layout.TIME_ZONE_SUFFIX}", f"{database.time_zone}\n".encode()
        for table in tables:
            stem = re.sub(r"[^\w -]", "_", table.name)
            yield f"{own}/database_description/{stem}.csv", _description(database, table)
    yield "dev_tables.json", _json(schemas)


def _question(task: Task, database: Database) -> dict[str, Any]:
    number, needed = task.instance_id, task.phase(1).knowledge_ids
    facts = (f"{e.knowledge}: {e.definition}" for e in database.knowledge if e.id in needed)
    is_number = re.fullmatch(r"0|[1-9][0-9]*", number)
    return {
        "question_id": int(number) if is_number else number,
        "db_id": task.selected_database,
        "question": task.query or task.request,
        "evidence": evidence_of(task) or "; ".join(each.rstrip(".") for each in facts),
        "SQL": task.sol_sql[0],
        "difficulty": task.difficulty_tier.lower(),
    }


def _schema(name: str, tables: Sequence[Table]) -> dict[str, Any]:
    """Column 0 is `*`, and a key is the numbers of its columns."""
    columns = [(n, table, each) for n, table in enumerate(tables) for each in table.columns]
    numbers = {(t.sql_name, c.sql_name.lower()): n for n, (_, t, c) in enumerate(columns, 1)}
    names = [[-1, "*"], *([n, each.name] for n, _, each in columns)]
    keys = (
        [
            numbers[table.sql_name, each.sql_name.lower()]
            for each in table.columns
            if each.primary_key
        ]
        for table in tables
    )
    targets = (c.target and numbers.get((c.target[0], c.target[1].lower())) for *_, c in columns)
    return {
        "db_id": name,
        "table_names_original": [table.name for table in tables],
        "table_names": [table.name for table in tables],
        "column_names_original": names,
        "column_names": names,
        "column_types": ["text", *(each.type.lower() for *_, each in columns)],
        "primary_keys": [key if key[1:] else key[0] for key in keys if key],
        "foreign_keys": [[n, target] for n, target in enumerate(targets, 1) if target],
    }


def _description(database: Database, table: Table) -> bytes:
    meanings, text = meanings_by_column(database.meanings), io.StringIO()
    (writer := csv.writer(text)).writerow(_DESCRIPTION)
    for column in table.columns:
        meaning = " ".join(flattened(of_column(meanings, table.schema, table.name, column.name)))
        writer.writerow((column.name, *split_full_name(meaning), column.type.lower(), ""))
    return text.getvalue().encode()


def _one_line(sql: str, dialect: Dialect) -> str:
    """Without its comments, which would swallow the rest of it."""
    tokens = sqlglot.tokenize(sql, dialect.value)
    ends = [tokens[0].start - 1, *(token.end for token in tokens)]
    parts = (
        " " * (t.start > end + 1) + sql[t.start : t.end + 1]
        for end, t in zip(ends, tokens, strict=False)
    )
    return re.sub(r"[\t\r\n]", " ", "".join(parts))


def _json(document: object) -> bytes:
    return json.dumps(document, indent=2, ensure_ascii=False).encode()
