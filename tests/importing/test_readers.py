import json
import zipfile

import pytest

from birdplay import InputError
from birdplay.importing.readers import registry
from birdplay.importing.readers.reader import Request
from birdplay.importing.source import read_source
from birdplay.importing.unpacking import Scratch
from birdplay.runs.prediction_file import Prediction, PredictionFile
from tests.support import SHOP, run_birdplay, task, write_dataset, write_jsonl


@pytest.mark.parametrize(
    ("file", "content", "reader"),
    [
        ("backup", SHOP.encode(), "dump"),
        ("backup.txt", SHOP.lower().encode("utf-16"), "dump"),
        ("backup.bak", b"PGDMP", "dump"),
        ("shop.sql", b"SQLite format 3\0 CREATE TABLE", "sqlite"),
        ("tasks", json.dumps(task(gold="CREATE TABLE t ()")).encode(), "bird_interact"),
        ("dev.json", json.dumps([task()]).encode(), "bird_interact"),
        ("mine.jsonl", b'{"db_id": "shop"}', "bird_sql"),
        ("orders.csv", b"id,name\n1,apple\n", "spreadsheets"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_known_by_what_it_holds(tmp_path, file, content, reader):
    (tmp_path / file).write_bytes(content)
    request = Request(Scratch(tmp_path), tmp_path / file)
    found = registry.reader_for(registry.DATASET_READERS, request)
    assert found is registry.DATASET_READERS.get(reader)


def test_a_zip_that_a_reader_recognises_is_not_unpacked(tmp_path, monkeypatch):
    class Workbook:
        def recognises(self, request):
            return request.path.suffix == ".xlsx"

        def read(self, request):
            raise InputError(f"Read {request.file.name}")

    monkeypatch.setitem(registry.DATASET_READERS, "workbook", Workbook())
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("sheet.xml", "")
    with pytest.raises(InputError, match=r"Read a\.xlsx"):
        read_source(Request(Scratch(tmp_path), tmp_path / "a.xlsx"))


def test_a_reader_of_predictions_is_offered_and_used(workspace, tmp_path, monkeypatch):
    class OnOneLine:
        label = "queries with bars between"

        def recognises(self, file):
            return file.path.suffix == ".bars"

        def read(self, file):
            queries = enumerate(file.text.split("|"), 1)
            return PredictionFile([Prediction((q,), f"cafe_{n}") for n, q in queries], keys="id")

    monkeypatch.setitem(registry.PREDICTION_READERS, "bars", OnOneLine())
    shown = run_birdplay(workspace.home, "grade", "--help").stdout
    assert "queries with bars between" in " ".join(shown.split())
    (tmp_path / "p.bars").write_text("SELECT absent")
    results = workspace.grade("demo", tmp_path / "p.bars").results
    assert [each.verdict.outcome for each in results[:2]] == ["error", "missing"]


def test_predictions_and_results_in_no_known_form_are_told_the_forms(workspace, tmp_path):
    (file := tmp_path / "p.csv").write_text("name,price\n")
    with pytest.raises(InputError, match=r"p\.csv: .*BIRD-SQL’s .*; or CSV or Excel"):
        workspace.grade("demo", file)
    with pytest.raises(InputError, match=r"p\.csv: .*the ADK’s .*; the paper harness’s"):
        workspace.runs.import_file(file)
    file.write_text("")
    with pytest.raises(InputError, match="the file is empty"):
        workspace.grade("demo", file)


def test_a_run_names_the_encoding_that_was_guessed_for_its_file(workspace, tmp_path):
    words = "Les élèves étaient à côté du château, déjà très fatigués"
    predicted = {"instance_id": "cafe_1", "pred_sqls": [f"SELECT '{words}'"]}
    result = {"mode": "a-interact", "results": [{"instance_id": "cafe_1", "error": words}]}
    for name, record in (("p.json", predicted), ("r.json", result)):
        (tmp_path / name).write_text(json.dumps(record, ensure_ascii=False), "cp1252")
    runs = (
        workspace.grade("demo", tmp_path / "p.json"),
        workspace.runs.import_file(tmp_path / "r.json"),
    )
    for run in runs:
        assert any("does not name its encoding, and was read as" in each for each in run.warnings)


def test_an_import_speaks_of_no_flag_since_a_page_shows_its_words_too(workspace, name, tmp_path):
    managed = task("t2", category="Management", test_cases=["pass"])
    folder = write_dataset(tmp_path / "in", [task(gold=""), managed, task(selected_database="x")])
    said = workspace.import_dataset(folder, name).warnings
    assert len([each for each in said if " until the" in each]) == 3
    for stem in "ab":
        write_jsonl(tmp_path / f"{stem}.jsonl", [task()])
    dump = folder / "postgre_table_dumps" / "shop_template" / "items.sql"
    for path, called, gold in (
        (None, "new", None),
        (tmp_path, "new", None),
        (dump, "new", tmp_path / "a.jsonl"),
        (dump, name, None),
    ):
        with pytest.raises(InputError) as raised:
            workspace.import_dataset(path, called, gold=gold)
        said.append(str(raised.value))
    assert not [each for each in said if "--" in each or "`" in each]
