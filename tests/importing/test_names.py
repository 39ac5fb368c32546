import io
import json

import pytest

from birdplay.errors import InputError
from birdplay.importing.naming import default_name
from birdplay.importing.uploads import saved
from tests.support import SHOP, run_birdplay, task, write_dataset, write_sqlite


def upload(name, text):
    file = io.BytesIO(text.encode())
    file.name = name
    return file


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("northwind.sql", "northwind"),
        ("northwind.sql.gz", "northwind"),
        ("Umsätze 2024 (1).xlsx", "Umsatze_2024_1"),
        ("_v1.2-.zip", "v1.2"),
        ("订单.csv", "dataset-2"),
        ("x" * 90 + ".db", "x" * 60),
    ],
)
def test_the_name_is_the_files_in_the_letters_that_a_name_may_have(tmp_path, file, expected):
    assert default_name(tmp_path / file, None, ["demo", "dataset"]) == expected


def test_a_server_gives_its_databases_name():
    assert default_name(None, "postgresql://ann:secret@localhost/sales", []) == "sales"
    assert default_name(None, "not an address", []) == "dataset"


def test_a_default_that_is_taken_is_refused(workspace, tmp_path, name):
    file = write_sqlite(tmp_path / f"{name}.db")
    first = run_birdplay(workspace.home, "import", file, "--json")
    assert json.loads(first.stdout)["dataset"] == name
    again = run_birdplay(workspace.home, "import", file)
    assert again.returncode == 2
    assert f"such as {name}-2, with --name." in again.stderr
    with pytest.raises(InputError, match="already a dataset Demo"):
        workspace.import_dataset(write_sqlite(tmp_path / "Demo.db"))


@pytest.mark.parametrize("named", [True, False])
def test_several_uploads_make_a_database_with_the_datasets_name(workspace, name, named):
    largest = "items" if named else name
    files = [upload("a.sql", "CREATE TABLE a (id int);"), upload(f"{largest}.sql", SHOP)]
    with saved(files) as folder:
        report = workspace.import_dataset(folder, name if named else None)
    assert (report.dataset, [each.name for each in report.databases]) == (name, [name])


@pytest.mark.parametrize("needed", [[], [3]])
def test_a_missing_knowledge_base_is_warned_of_only_if_tasks_need_it(
    workspace, tmp_path, name, needed
):
    report = workspace.import_dataset(
        write_dataset(tmp_path, [task(external_knowledge=needed)]), name
    )
    assert any("no knowledge base" in each for each in report.warnings) == bool(needed)
