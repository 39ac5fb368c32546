"""A variant's export holds it as BIRD's own files too."""

import json

import pytest

from tests.support import task

GOLD = 'SELECT b.name, "Unit Price" -- dear\nFROM book b JOIN author a ON a.id = b.author_id'


@pytest.mark.parametrize(
    ("suffix", "table"), [("", "bk"), ("-schema", "bk"), ("-question", "book")]
)
def test_a_name_variant_comes_back_from_its_bird_files(
    workspace, add_library, engine, name, tmp_path, suffix, table
):
    source = add_library(task("7", GOLD, query="Which books have an author?"), engine=engine)
    workspace.morphs.names(source, name, renames={"shop.book": "bk"})
    workspace.export_dataset(name + suffix, tmp_path / "out")
    folder = tmp_path / "out/bird_format"
    stem, gold = ("dev", "dev.sql") if engine == "sqlite" else ("mini_dev_postgresql", None)
    (question,) = json.loads((folder / f"{stem}.json").read_bytes())
    assert question["question_id"] == 7 and f"FROM {table} b" in question["SQL"]
    assert ("books" in question["question"]) == (suffix == "-schema")
    (schema,) = json.loads((folder / "dev_tables.json").read_bytes())
    tables, columns = schema["table_names_original"], schema["column_names_original"]
    assert [tables[columns[own][0]] for own, _ in schema["foreign_keys"]].count(table) == 2
    assert (folder / f"dev_databases/shop/database_description/{table}.csv").exists()
    workspace.import_dataset(folder, again := f"{name}-again", gold=gold and folder / gold)
    assert workspace.run(again, agent="oracle").rate(1) == 1
    sql = workspace.dataset(again).task("7").sol_sql[0]
    assert sorted(workspace.sql(again, "shop", sql).rows) == sorted(
        workspace.sql(source, "shop", GOLD).rows
    )


def test_a_full_name_goes_back_into_its_own_column(workspace, add_library, name, tmp_path):
    meanings = {"shop|book|date": "Full name: 'day of sale'. When it was first sold."}
    source = add_library(task("7", GOLD), meanings=meanings)
    workspace.morphs.names(source, name, renames={"shop.book": "bk", "shop.book.date": "dy"})
    workspace.export_dataset(name, tmp_path / "out")
    described = tmp_path / "out/bird_format/dev_databases/shop/database_description/bk.csv"
    assert "dy,day of sale,When it was first sold.,text," in described.read_text()
