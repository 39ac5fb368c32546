"""A small download in Spider's layout."""

import json
import tomllib
from pathlib import Path

from tests.support import write_sqlite

TABLES = """
CREATE TABLE Keeper (id integer PRIMARY KEY, name text, age integer, market_value);
CREATE TABLE Pet (pid integer, name text, kind text, weight, kpr integer);
"""
ROWS = """
INSERT INTO Keeper VALUES (1, 'Ann', 30, 1), (2, 'Bo', 30, 10), (3, CAST(x'4a6f73e9' AS text), 61, 5);
INSERT INTO Pet VALUES (1, 'Rex', 'dog', 1.0, 1), (2, 'Tom', 'cat', 4, 1), (3, 'Max', 'dog', 9, 2);
"""
_COLUMNS = [
    (-1, "*", "*"),
    *((0, name, name.replace("_", " ")) for name in ("id", "name", "age", "market_value")),
    (1, "pid", "pet id"),
    *((1, name, name) for name in ("name", "kind", "weight")),
    (1, "kpr", "keeper id"),
]
LISTING = {
    "db_id": "zoo",
    "table_names_original": ["Keeper", "Pet"],
    "table_names": ["keeper", "pet"],
    "column_names_original": [[table, name] for table, name, _ in _COLUMNS],
    "column_names": [[table, readable] for table, _, readable in _COLUMNS],
    "primary_keys": [1, 5],
    "foreign_keys": [[9, 1]],
}


def questions(*golds, database="zoo"):
    pieces = {"query_toks": ["SELECT"], "question_toks": ["Well"], "sql": {"limit": None}}
    return [{"db_id": database, "question": "Well?", "query": gold, **pieces} for gold in golds]


def write_json(path, document):
    path.write_text(json.dumps(document))
    return path


def write_spider(folder, *golds, suite=()):
    """Each of the `suite` is SQL that makes a further file differ from the first."""
    write_sqlite(folder / "database/zoo/zoo.sqlite", TABLES + ROWS)
    (folder / "database/zoo/schema.sql").write_text(f"PRAGMA foreign_keys = ON;{TABLES}")
    for number, change in enumerate(suite, 1):
        write_sqlite(folder / f"database/zoo/zoo{number}.sqlite", TABLES + ROWS + change)
    write_json(folder / "tables.json", [LISTING])
    write_json(folder / "dev.json", questions(*golds))
    return folder


def cases(name):
    return tomllib.loads((Path(__file__).parent / "fixtures" / f"{name}.toml").read_text("utf-8"))


def graded(workspace, dataset, folder, *predictions):
    records = [{"instance_id": n, "pred_sqls": [sql]} for n, sql in enumerate(predictions)]
    return workspace.grade(dataset, write_json(folder / "predictions.json", records))
