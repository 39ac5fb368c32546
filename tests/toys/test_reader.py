"""A reader that one file adds to the table is offered, and reads what it recognises."""

import runpy
import zipfile
from pathlib import Path
from unittest import mock

import pytest

from birdplay import InputError
from birdplay.importing.readers.registry import DATASET_READERS
from tests.support import run_birdplay, task, write_jsonl


@pytest.fixture(autouse=True)
def toy():
    with mock.patch.dict(DATASET_READERS):
        runpy.run_path(str(Path(__file__).with_name("reader.py")))
        yield


@pytest.fixture
def words(tmp_path):
    """Its first word would make it a dump, if the later reader did not come first."""
    (tmp_path / "verbs.words").write_text("create don't")
    return tmp_path / "verbs.words"


def test_python_imports_by_it_from_a_zip_and_with_tasks(workspace, name, words, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(words, words.name)
    tasks = write_jsonl(tmp_path / "t.jsonl", [task(selected_database="words")])
    report = workspace.import_dataset(tmp_path / "a.zip", name, tasks=tasks)
    assert (report.tasks, report.databases[0].rows) == (1, 2)
    assert workspace.sql(name, "words", "TABLE words").rows == (("create",), ("don't",))


def test_the_command_line_offers_it_and_imports_by_it(workspace, name, words):
    shown = run_birdplay(workspace.home, "import", "--help").stdout
    assert "a list of words" in " ".join(shown.split())
    imported = run_birdplay(workspace.home, "import", words, "--name", name)
    assert "words: 1 table, 1 column, 2 rows" in imported.stdout


def test_a_file_that_nobody_recognises_is_told_of_it(workspace, name, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(InputError, match=r"notes\.txt: .*a SQLite file; .* or a list of words"):
        workspace.import_dataset(tmp_path / "notes.txt", name)
