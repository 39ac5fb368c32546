"""Small datasets, and other things that many tests need."""

import io
import json
import logging
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import psutil

from birdplay import cli

ROOT = Path(__file__).parent.parent
SHOP = """
CREATE TABLE items (id serial PRIMARY KEY, name text, price numeric(6, 2));
INSERT INTO items (name, price) VALUES ('apple', 1.50), ('Banana', 1.50), ('cherry', 4.00);
"""
SHOP_SQLITE = SHOP.replace("serial", "integer")


def task(instance_id="t1", gold="SELECT name FROM items", **fields):
    return {
        "instance_id": instance_id,
        "selected_database": "shop",
        "amb_user_query": "Show me the things.",
        "query": "List the name of every item.",
        "sol_sql": [gold] if gold else [],
        "category": "Query",
        **fields,
    }


def python_test(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return f"def test_case(pred_sqls, sol_sqls, db_name, conn):\n{body}"


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def write_dataset(folder, tasks, dumps=None, knowledge=(), meanings=None):
    """A folder in the official layout, with the one database `shop`."""
    own, dump_folder = folder / "shop", folder / "postgre_table_dumps" / "shop_template"
    own.mkdir(parents=True)
    dump_folder.mkdir(parents=True)
    write_jsonl(folder / "bird_interact_data.jsonl", tasks)
    write_jsonl(own / "shop_kb.jsonl", knowledge)
    (own / "shop_column_meaning_base.json").write_text(json.dumps(meanings or {}))
    for name, text in (dumps or {"items.sql": SHOP}).items():
        (dump_folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def environment(home, **settings):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("BIRDPLAY_")}
    named = {f"BIRDPLAY_{name.upper()}": str(value) for name, value in settings.items()}
    return {**clean, "BIRDPLAY_HOME": str(home), **named}


def birdplay_command(*arguments):
    return [sys.executable, "-m", "birdplay", *map(str, arguments)]


def run_birdplay(home, *arguments, **settings):
    """The command's `main`, in this process, which has already paid for the imports."""
    log, on_sigterm = logging.getLogger("birdplay"), signal.getsignal(signal.SIGTERM)
    argv, code = ["birdplay", *map(str, arguments)], 0
    with (
        mock.patch.dict(os.environ, environment(home, **settings), clear=True),
        mock.patch.object(sys, "argv", argv),
        mock.patch.object(log, "handlers", []),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        try:
            cli.main()
        except SystemExit as stop:
            code = stop.code or 0
        finally:
            log.setLevel(logging.NOTSET)
            signal.signal(signal.SIGTERM, on_sigterm)
    return subprocess.CompletedProcess(argv, code, out.getvalue(), err.getvalue())


def spawn_birdplay(home, *arguments, **settings):
    """In a process of its own, for what rests on a fresh start: imports, locks, the locale."""
    return subprocess.run(
        birdplay_command(*arguments),
        env=environment(home, **settings),
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def cluster_of(workspace):
    return workspace._runtime.sandboxes.cluster


def postmaster_of(workspace):
    backend = cluster_of(workspace).query("SELECT pg_backend_pid()")[0][0]
    return psutil.Process(backend).parent()


def own_objects(cluster):
    """The short-lived databases and roles of this cluster object's process."""
    query = (
        "SELECT name FROM (SELECT datname FROM pg_database UNION SELECT rolname FROM pg_roles) "
        "AS everything (name) WHERE starts_with(name, %s)"
    )
    return [name for (name,) in cluster.query(query, cluster.new_name().rsplit("_", 1)[0])]


def write_sqlite(path, script=SHOP_SQLITE):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def write_sqlite_dataset(folder, tasks, script=SHOP_SQLITE):
    """Mini-Interact's layout."""
    write_sqlite(folder / "shop" / "shop_template.sqlite", script)
    write_jsonl(folder / "mini_interact.jsonl", tasks)
    return folder
