import re
import tomllib

import pytest
import typer.main

import birdplay
from birdplay import settings
from birdplay.cli.commands import app
from birdplay.debugging import misreading
from birdplay.grading.findings import Kind
from birdplay.llm.endpoint import Endpoint
from birdplay.session.actions import PRICES
from tests.support import ROOT


def read(name):
    return (ROOT / name).read_text("utf-8")


# How each row of the table of limits begins, and its numbers in order. A name is one of `settings`.
LIMITS = {
    "SQL$": ["MAX_SQL_CHARACTERS"],
    "A question": ["MAX_QUESTION_CHARACTERS"],
    "Patience": ["MAX_PATIENCE"],
    "Any time limit": ["MAX_SECONDS"],
    "A result in Play": ["MAX_GRID_ROWS", "MAX_GRID_BYTES"],
    "A result of `birdplay sql`": ["MAX_QUERY_ROWS", "MAX_RESULT_BYTES"],
    "A graded result": ["MAX_GRADED_ROWS", "MAX_RESULT_BYTES"],
    "A result that EX": ["MAX_EX_ROWS", "MAX_RESULT_BYTES"],
    "A file of tasks": ["MAX_TEXT_FILE_BYTES"],
    "A dump": ["MAX_DUMP_BYTES"],
    "The database that a dump": ["MAX_SCRIPT_GROWTH"],
    "The time that a dump": ["MAX_SCRIPT_SECONDS"],
    "The zip and gzip": ["MAX_ARCHIVE_BYTES", "MAX_ARCHIVE_FILES"],
    "One zip or gzip": ["MAX_UNQUESTIONED_BYTES", "MAX_PACKING_RATIO"],
    "A CSV or Parquet file": ["MAX_TABLE_BYTES"],
    "Spreadsheets in one": ["MAX_TABLES", "MAX_COLUMNS"],
    "A row of a spreadsheet": ["MAX_ROW_BYTES"],
    "A workbook": ["MAX_WORKBOOK_BYTES", "MAX_SHEET_CELLS"],
    "An upload": [tomllib.loads(read(".streamlit/config.toml"))["server"]["maxUploadSize"] << 20],
    "Memory": ["MAX_PROCESS_BYTES"],
    "Either disk setting": ["MAX_DISK_MIB"],
    "Free disk space": ["MIN_FREE_BYTES"],
    "A small copy": ["SMALL_COPY_BYTES"],
    "Temporary files": ["MAX_TEMP_FILE_BYTES"],
    "A model's reply": [Endpoint.model_fields["max_tokens"].default, "MAX_REPLY_TOKENS"],
    "Waiting for a model": ["MAX_RATE_LIMIT_SECONDS"],
    "Turns": ["MAX_MODEL_TURNS"],
    "An observation or an action": ["MAX_ENV_CHARACTERS"],
    "Tasks that a run": ["MAX_WORKERS", "MAX_CLUSTER_WORKERS"],
    "Trials": ["MAX_TRIALS"],
    "A training's steps": ["MAX_TRAINING_STEPS", "MAX_BATCH"],
    "A T5's input": ["MAX_INPUT_TOKENS", "MAX_TARGET_TOKENS"],
    "Validation tasks": ["MAX_VALIDATION_TASKS"],
    "Repeats": ["MAX_TIMING_REPEATS"],
    "Differing rows": ["MAX_PAIRED_ROWS"],
    "Rows that are embedded": ["MAX_EMBEDDED_ROWS"],
    "A text that is embedded": ["MAX_EMBEDDED_CHARACTERS"],
    "A file that `birdplay compare`": ["MAX_GRADED_ROWS"],
    "Changes tried": ["MAX_WITNESS_TRIES", "MAX_WITNESS_SECONDS", "MAX_WITNESS_ROWS"],
    "Combinations of readings": ["MAX_TRIED_READINGS", misreading._MOST_SECONDS],
    "The queries that measure": ["MAX_PROBE_SECONDS"],
    "A column's values among": ["MAX_COMPARED_VALUES"],
    "Sessions": ["MAX_LISTED_SESSIONS"],
    "Rollouts": ["MAX_ROLLOUTS"],
    "A search's cap": ["MAX_SEARCH_CALLS"],
    "A pipeline's calls at once": ["MAX_CALLS_AT_ONCE"],
    "A search's samples": ["MAX_SAMPLES", "MAX_WORKERS"],
    "A person's hints": ["MAX_HINTS_ON_A_PATH"],
    "A result that a search": ["MAX_GRADED_ROWS", "MAX_RESULT_BYTES"],
    "Values": ["MAX_INDEXED_VALUES", "MAX_INDEXED_CHARACTERS"],
    "Ambiguities": ["MAX_LABELS", "MAX_READINGS"],
    "Check queries": ["MAX_CHECKS"],
    "Written answers": ["MAX_WRITTEN_ANSWERS"],
    "JSON fields": ["MAX_JSON_FIELDS"],
    "An annotator's name": ["MAX_NAME_CHARACTERS"],
    "A dataset that is exported": ["MAX_ZIPPED_BYTES"],
    "Expanded queries": ["MAX_EXPANSIONS"],
    "Combinations of conditions": ["MAX_COMBINATIONS", "MAX_SEED_EXPANSIONS"],
    "An expanded query": ["MAX_EXPANSION_SECONDS", "MAX_QUERY_ROWS"],
    "A query with injected": ["MAX_MUTANT_SECONDS"],
    "Guests": ["MAX_GUESTS"],
    "Actions that one guest": ["MAX_GUEST_JOBS"],
    "The cap on one guest": ["MAX_GUEST_CALLS"],
    "Tasks in one assignment": ["MAX_ASSIGNED_TASKS"],
    "Answer files": ["MAX_ANSWER_FILES", "MAX_ANSWER_BYTES"],
    "Tries of a guest": ["MAX_CODE_GUESSES"],
    "Hints": ["MAX_HINTS", "MAX_HINT_SECONDS"],
    "Outside agents' episodes": ["MAX_OPEN_EPISODES"],
    "The body of an outside": ["MAX_REQUEST_BYTES"],
    "An action's id": ["MAX_ACTION_ID_CHARACTERS"],
    "One request's wait": ["MAX_WAIT_SECONDS"],
    "A token that is set": ["MIN_TOKEN_CHARACTERS"],
    "Idle database states": ["MAX_IDLE_SNAPSHOTS"],
}


def limit_rows():
    table = read("docs/settings.md").split("## Limits")[1].split("\n## ")[0]
    return re.findall(r"(?m)^\| (.+?) \| (.+?) \|", table)[1:]


def limit_value(limit):
    if isinstance(limit, int):
        return limit
    return getattr(settings, limit) << (20 if limit.endswith("_MIB") else 0)


@pytest.mark.parametrize("page", ["docs/settings.md", "env/settings.example"])
def test_every_setting_is_listed(page):
    names = {f"BIRDPLAY_{name.upper()}" for name in settings.Settings.model_fields}
    assert set(re.findall(r"BIRDPLAY_\w+", read(page))) == names


def test_every_limit_has_a_row_and_every_row_a_limit():
    named = {each for limits in LIMITS.values() for each in limits}
    assert {name for name in vars(settings) if name.startswith(("MAX_", "MIN_"))} <= named
    assert len(limit_rows()) == len(LIMITS)


@pytest.mark.parametrize(("words", "limits"), LIMITS.items(), ids=LIMITS)
def test_each_limit_is_stated_in_its_own_row(words, limits):
    (cell,) = [cell for what, cell in limit_rows() if re.match(words, what)]
    stated = [
        int(number.replace(",", "")) << (20 if unit else 0)
        for number, unit in re.findall(r"(\d[\d,]*)( MiB)?", cell)
    ]
    assert stated == [limit_value(each) for each in limits]


def test_every_command_and_option_is_described():
    sections = {
        text.split()[0].strip("`"): text
        for text in read("docs/commands.md").split("## `birdplay ")[1:]
    }
    commands = typer.main.get_command(app).commands
    commands["run"].make_context("run", [])  # That adds the agents' options.
    assert set(sections) == set(commands)
    for name, command in commands.items():
        options = {
            each
            for part in (command, *getattr(command, "commands", {}).values())
            for parameter in part.params
            for each in (*parameter.opts, *parameter.secondary_opts)
            if each.startswith("--")
        }
        assert options - {"--json"} == set(re.findall(r"--[a-z][a-z-]+", sections[name]))


def test_every_kind_of_finding_is_described():
    assert set(re.findall(r"(?m)^\| `(\w+)` ", read("docs/checking.md"))) == set(Kind)


def test_every_price_is_right():
    listed = re.findall(r"\| `(\w+)` \|.*\| ([\d.]+) \|", read("docs/playing.md"))
    assert {tool: float(price) for tool, price in listed} == PRICES


def test_the_public_names_are_described_and_the_example_runs(workspace, monkeypatch, capsys):
    page = read("docs/python.md")
    assert all(f"`{name}`" in page and getattr(birdplay, name) for name in birdplay.__all__)
    monkeypatch.setenv("BIRDPLAY_HOME", str(workspace.home))
    exec(re.search(r"```python(.*?)```", page, re.DOTALL)[1], {})
    assert "Morning Rush" in capsys.readouterr().out


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / (file or page.name)
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"
