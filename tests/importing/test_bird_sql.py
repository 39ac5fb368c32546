import json

import pytest

from birdplay import InputError
from birdplay.importing.translation import translate
from birdplay.tasks.descriptions import read_descriptions
from tests.support import SHOP, python_test, task, write_jsonl, write_sqlite, write_sqlite_dataset

HEADER = "original_column_name,column_name,column_description,data_format,value_description\n"


def question(number, sql, database="shop", evidence=""):
    return {
        "question_id": number,
        "db_id": database,
        "question": "Well?",
        "evidence": evidence,
        "SQL": sql,
    }


def write_bird(folder, *questions):
    write_sqlite(folder / "dev_databases/shop/shop.sqlite")
    (folder / "dev.json").write_text(json.dumps(questions))
    return folder


def outcomes(workspace, dataset, tmp_path, predictions, **options):
    (tmp_path / "p.json").write_text(json.dumps(predictions))
    return [
        r.verdict.outcome for r in workspace.grade(dataset, tmp_path / "p.json", **options).results
    ]


def test_the_public_set_names_its_absent_databases(bird):
    assert (bird.tasks, [each.name for each in bird.databases]) == (
        1534,
        ["student_club", "superhero"],
    )
    (warning,) = bird.warnings
    assert warning.split("database ")[1].split(", so")[0].count(",") == 8


def test_the_public_predictions_score_as_published(workspace, bird, data, name):
    folder = data / "bird-sql"
    workspace.import_dataset(folder / "mini_dev_sqlite.json", name)
    expected = json.loads((folder / "expected_ex.json").read_text()).values()
    files = sorted((folder / "predictions").iterdir())
    for dataset, file, wanted, passed in zip(
        ("bird", name), files, expected, (250, 69), strict=True
    ):
        run = workspace.grade(dataset, file)
        assert {r.task: int(r.verdict.official) for r in run.results if r.verdict.judged} == wanted
        assert (run.summary["passed"], run.summary["gradable"]) == (passed, len(wanted))


def test_every_public_sample_reads(workspace, data, tmp_path, name):
    samples = data / "task-samples"
    for database, file in (
        ("archeology", "archeology_kb.jsonl"),
        ("credit", "credit_column_meaning_base.json"),
    ):
        write_sqlite(tmp_path / database / f"{database}.sqlite")
        (tmp_path / database / f"{database}_schema.txt").touch()
        (tmp_path / database / file).write_bytes((samples / file).read_bytes())
    assert (
        workspace.import_dataset(tmp_path, name, tasks=samples / "archeology_data.jsonl").tasks == 2
    )
    archeology, credit = workspace.dataset(name).databases
    assert len(archeology.knowledge) > 50 and credit.meanings
    assert workspace.import_dataset(samples / "full_without_gold.jsonl", f"{name}b").tasks == 2


EX = [
    ("VALUES (1), (2)", "VALUES (2.0), (1), (1)", "pass"),
    ("SELECT 1", "SELECT '1'", "wrong"),
    ("VALUES (1), ('a')", "VALUES ('1'), ('a')", "wrong"),
    ("SELECT 0.3", "SELECT 0.1 + 0.2", "wrong"),
    ("SELECT 1, 2", "SELECT 2, 1", "wrong"),
    ("SELECT ROUND(1.26, 1)", "SELECT 1.26", "wrong"),
    ("SELECT 1 WHERE 0", "SELECT 1, 2 WHERE 0", "pass"),
    ("SELECT 1 WHERE 0", "", "pass"),
    ("SELECT 1 WHERE 0", 0, "missing"),
    ("SELECT 1", None, "missing"),
    ("SELECT 1", "SELECT 1; SELECT 1", "error"),
    ("SELECT 1", "SELECT 1; -- done\t----- bird -----\tshop", "pass"),
    ("SELECT count(*) FROM items", "DELETE FROM items RETURNING 0", "wrong"),
    ("SELECT nothing", "SELECT 1", "broken_task"),
]


def test_official_means_birds_ex(workspace, tmp_path, name):
    workspace.import_dataset(
        write_bird(tmp_path, *(question(n, e[0]) for n, e in enumerate(EX))), name
    )
    predictions = {n: each[1] for n, each in enumerate(EX)}
    assert outcomes(workspace, name, tmp_path, predictions) == [each[2] for each in EX]


def test_keys_that_could_be_either_must_be_explained(workspace, tmp_path, name):
    workspace.import_dataset(
        write_bird(tmp_path, question(1, "SELECT 1"), question(0, "SELECT 0")), name
    )
    both = {"0": "SELECT 0", "1": "SELECT 1"}
    with pytest.raises(InputError, match='keys="id"'):
        outcomes(workspace, name, tmp_path, both)
    assert outcomes(workspace, name, tmp_path, both, keys="id") == ["pass", "pass"]
    assert outcomes(workspace, name, tmp_path, both, keys="position") == ["wrong", "wrong"]
    with pytest.raises(InputError, match="is for zoo"):
        outcomes(workspace, name, tmp_path, {"0": "SELECT 0\t----- bird -----\tzoo"})


def test_a_repeated_question_keeps_its_position_and_shares_its_id(workspace, tmp_path, name):
    questions = [question(7, "SELECT 7"), question(7, "SELECT 7"), question(9, "SELECT 9")]
    workspace.import_dataset(write_bird(tmp_path, *questions), name)
    assert outcomes(workspace, name, tmp_path, {"7": "SELECT 7"}) == ["pass", "pass", "missing"]
    assert outcomes(workspace, name, tmp_path, {"2": "SELECT 9"}) == ["missing", "missing", "pass"]
    assert [(f.task, f.kind) for f in workspace.check(name).findings] == [("7-2", "duplicate_id")]


def test_evidence_becomes_knowledge_and_survives_an_export(workspace, tmp_path, name):
    first = question(
        0, "SELECT 1 WHERE 0", evidence="cheap refers to name = 'a;b'; 'Fruit' is food;"
    )
    second = question(1, "SELECT 1", evidence="'Fruit' is food; cheap means price < 2")
    workspace.import_dataset(write_bird(tmp_path / "in", first, second), name)
    workspace.export_dataset(name, tmp_path / "out")
    workspace.import_dataset(tmp_path / "out", f"{name}b")
    dataset = workspace.dataset(f"{name}b")
    assert [entry.knowledge for entry in dataset.databases[0].knowledge] == [
        "cheap",
        "Fruit",
        "cheap (2)",
    ]
    reply = workspace.start_session(dataset.name, "1").act("ask_user", question="What is Fruit?")
    assert reply.observation == "'Fruit' is food."
    assert [task.external_knowledge for task in dataset.tasks] == [(0, 1), (1, 2)]
    assert outcomes(workspace, dataset.name, tmp_path, {"0": "SELECT 2 WHERE 0"})[0] == "pass"


@pytest.mark.parametrize(
    "content",
    [
        f'{HEADER} Price ,unit price,"In €,\nor so",real,commonsense evidence: not useful\n,,,,\n'.encode(),
        b"\xef\xbb\xbf" + f'{HEADER}price,unit price,"In €, or so",real,\n'.encode("cp1252"),
        f"Items\r\n\r\n{HEADER.upper().replace(',', ';')}price;unit price;In €, or so\r\n".encode(
            "utf-16"
        ),
    ],
    ids=["padded", "mark before cp1252", "spreadsheet"],
)
def test_a_description_reads_however_it_was_saved_or_named(tmp_path, content):
    (tmp_path / "item.csv").write_bytes(content)
    assert read_descriptions(
        [tmp_path / "item.csv"], {"items": {"id", "price"}, "other": {"id"}}
    ) == {"items": {"price": "Full name: 'unit price'. In €, or so."}}


def test_mini_devs_one_dump_serves_each_database_its_own_tables(workspace, tmp_path, name):
    folder = tmp_path / "MINIDEV"
    write_sqlite(folder / "dev_databases/shop/shop.sqlite")
    descriptions = folder / "dev_databases/zoo/database_description"
    descriptions.mkdir(parents=True)
    (descriptions / "Order.csv").write_text(f"{HEADER}a,,The first,,")
    (tmp_path / "MINIDEV_postgresql").mkdir()
    (tmp_path / "MINIDEV_postgresql/BIRD_dev.sql").write_text(
        f'{SHOP} CREATE TABLE "order" AS SELECT 0.1 AS a'
    )
    write_jsonl(
        folder / "mini_dev_postgresql.json", [question(5, "old"), question(8, "old", "zoo")]
    )
    (folder / "mini_dev_postgresql_gold.sql").write_text(
        'SELECT\tname FROM items\tshop\n\nSELECT a FROM "order"\tzoo\n'
    )
    report = workspace.import_dataset(tmp_path, name, engine="postgres")
    assert [(each.name, each.engine, each.tables) for each in report.databases] == [
        ("shop", "postgres", 1),
        ("zoo", "postgres", 1),
    ]
    assert "items" not in workspace.dataset(name).database("zoo").schema_text
    predictions = {"5": 'SELECT name FROM items, "order"', "8": "SELECT 0.1::float"}
    assert outcomes(workspace, name, tmp_path, predictions) == ["pass", "wrong"]


def test_a_copy_in_postgres_reports_each_result_that_changed(workspace, tmp_path, name):
    golds = [
        'SELECT `Unit Price`, ROUND(CAST(Id AS REAL) / 3, 2), Data FROM "Odd" WHERE Note LIKE "A%"',
        "SELECT SUM(price > 2), IIF(1 > 0, 'a', 'b') FROM items",
        "SELECT name, max(price) FROM items",
        "SELECT min(name) FROM items",
    ]
    folder = write_bird(tmp_path, *(question(n, gold) for n, gold in enumerate(golds)))
    write_sqlite(
        folder / "dev_databases/shop/shop.sqlite",
        """CREATE TABLE Odd (Id REFERENCES ITEMS, `Unit Price`, Note, Data, Mix);
        INSERT INTO Odd VALUES (1, 2.5, 'a\\N\tb\r\n', x'00ff', 1), (99, 2, NULL, NULL, 'x')""",
    )
    report = workspace.import_dataset(folder, name, engine="postgres")
    assert [change.task for change in report.changed] == ["2", "3"]
    assert "shop: Odd.Mix mixes kinds of value, and became text." in report.warnings
    assert workspace.sql(name, "shop", "SELECT note FROM odd").rows == (("a\\N\tb\r\n",), (None,))
    assert workspace.tables(name, "shop")[1].columns[0].references == "items(id)"


def test_a_new_order_and_a_test_that_now_fails_are_changes(workspace, tmp_path, name):
    test = python_test("assert not execute_queries('SELECT typeof(1)', db_name, conn)[1]")
    tasks = [
        task("order", "SELECT name FROM items ORDER BY name", conditions={"order": True}),
        task("test", "SELECT 1", category="Management", test_cases=[test]),
    ]
    report = workspace.import_dataset(
        write_sqlite_dataset(tmp_path, tasks), name, engine="postgres", trust_tests=True
    )
    assert [change.task for change in report.changed] == ["order", "test"]


def test_sql_that_cannot_be_read_is_left_as_it_is():
    assert translate("SELECT (", set()) == "SELECT ("
