"""A command loads only what it uses. A fresh process shows which modules those are."""

import json
import subprocess
import sys

from birdplay import Workspace
from birdplay.grading.rules.registry import RULES
from birdplay.importing.library import Summary
from tests.support import environment, task, write_sqlite_dataset

HEAVY = {
    *("asyncio", "chardet", "datasketch", "jinja2", "networkx", "numpy", "openai", "pandas"),
    *("plotly", "psutil", "psycopg", "rapidfuzz", "rich.console", "scipy", "snowballstemmer"),
    *("sqlglot", "sqlparse", "streamlit", "birdplay.workspace.services"),
}
PROGRAM = """
import contextlib, io, json, sys
from birdplay.cli.commands import app
loaded = {}
for command in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()):
        assert not app(command.split(), standalone_mode=False)
    loaded[command] = list(sys.modules)
print(json.dumps(loaded))
"""


def python(home, program, *arguments):
    command = [sys.executable, "-c", program, *arguments]
    finished = subprocess.run(command, env=environment(home), capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished


def test_commands_that_only_read_load_nothing_heavy(tmp_path):
    with Workspace(home := tmp_path / "home") as own:
        own.import_dataset(write_sqlite_dataset(tmp_path / "in", [task()]), "mine")
        run = own.run("mine", agent="oracle").id
    unwanted = {
        "--help": {"birdplay.tasks.task", "birdplay.workspace"},
        "datasets": {"birdplay.players", "birdplay.session", "birdplay.runs"},
        "runs": set(),
        "trees": set(),
        f"report {run}": set(),
        f"export run {run} --out {tmp_path}/run.json": set(),
        f"export run {run} --out {tmp_path}/run.csv": set(),
        **{f"{each} --help": set() for each in ("run", "import", "grade", "import-run", "search")},
    }
    for command, loaded in json.loads(python(home, PROGRAM, *unwanted).stdout).items():
        assert (HEAVY | unwanted[command]).intersection(loaded) == set(), command


def test_exporting_the_demo_needs_no_server(tmp_path):
    (loaded,) = json.loads(
        python(tmp_path, PROGRAM, f"export dataset demo --out {tmp_path}/out").stdout
    ).values()
    assert HEAVY.intersection(loaded) <= {"chardet"}


def test_listing_tasks_loads_no_workspace(tmp_path):
    finished = python(tmp_path, PROGRAM, "tasks demo", "tasks demo cafe_1")
    for loaded in json.loads(finished.stdout).values():
        assert HEAVY.intersection(loaded) <= {"chardet"}


def test_comparing_two_files_loads_no_workspace(tmp_path):
    (file := tmp_path / "rows.csv").write_text("a\n1\n")
    finished = python(tmp_path / "home", PROGRAM, f"compare {file} {file}")
    (loaded,) = json.loads(finished.stdout).values()
    assert HEAVY.intersection(loaded) <= {"chardet", "numpy", "rich.console"}


def test_the_list_of_datasets_says_what_reading_them_whole_would(workspace, add_dataset):
    name = add_dataset(task(gold=""), task("t2", scoring="strict"))
    for each in ("demo", name):
        whole = Summary.of(workspace.dataset(each)).model_dump(exclude={"rules"})
        assert workspace._library.summary(each).model_dump(exclude={"rules"}) == whole
    assert (whole["tasks"], len(whole["warnings"])) == (2, 1)


def test_the_list_warns_of_a_rule_that_has_left_the_table(workspace, add_dataset, monkeypatch):
    name = add_dataset(task(scoring="bird_ex"))
    assert workspace._library.summary(name).warnings == []
    monkeypatch.delitem(RULES, "bird_ex")
    assert "rule is unknown" in workspace._library.summary(name).warnings[0]


def test_sqlglot_warns_no_program_that_has_imported_birdplay(tmp_path):
    parse = "import logging, sqlglot; logging.basicConfig(); sqlglot.parse('VACUUM FULL t')"
    assert "unsupported syntax" in python(tmp_path, parse).stderr
    assert python(tmp_path, f"import birdplay; {parse}").stderr == ""
