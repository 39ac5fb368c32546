import gzip
import json
import shutil
import threading
import zipfile
from datetime import date, datetime, time, timedelta

import duckdb
import pytest
import xlsxwriter

from birdplay.errors import CancelledError, InputError
from birdplay.importing.sheets import engine, names
from tests.support import run_birdplay, task, write_jsonl

SHEETS = "birdplay.importing.sheets"
SHOP = {
    "customers.csv": "ID,Name,Country,Manager ID\n1,Ada,DE,\n2,Bob,FR,1\n",
    "countries.csv": "code,name\nDE,Germany\nFR,France\n",
    "orders.csv": "order_id,customer_id,quantity,Total (net)\n1,2,1,$5.00\n2,2,2,$6.50\n",
    "order_items.csv": "order_id,line,customer_id\n1,1,2\n1,2,3\n",
}
KEYS = [
    "countries.code",
    "customers.id",
    "order_items.order_id+line",
    "orders.order_id",
    "customers.country->countries.code",
    "customers.manager_id->customers.id",
    "orders.customer_id->customers.id",
    "order_items.order_id->orders.order_id",
]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name if len(files) == 1 else folder


def rows(workspace, name, sql):
    result = workspace.sql(name, name, sql)
    assert not result.error
    return [list(row) for row in result.rows]


def types(preview):
    return [column.type for table in preview.tables for column in table.columns]


@pytest.mark.parametrize("source", ["clean", "german", "shop.xlsx"])
def test_the_same_orders_come_from_each_sample(workspace, data, name, source):
    workspace.import_dataset(data / "brought/sheets" / source, name)
    sql = "SELECT sum(total) = 1212.60, count(*), count(total), min(postcode), min(placed) + 1 FROM orders"
    assert rows(workspace, name, sql) == [["t", "3", "2", "01067", "2025-03-15"]]


def test_the_command_asks_of_dates_and_marks_and_takes_the_answers(workspace, tmp_path, name):
    path = write(
        tmp_path, {f"{name}.csv": "id;placed;weight\n1;01/01/2025;2\n2;03/04/2025;1,234\n"}
    )
    asked = run_birdplay(workspace.home, "import", path)
    assert asked.returncode and name not in workspace.dataset_names()
    assert "line 3: 03/04/2025 in placed" in asked.stderr
    assert "--dates dmy or --dates mdy" in asked.stderr
    assert "--decimal point or --decimal comma" in asked.stderr
    answers = "--dates", "mdy", "--decimal", "comma"
    shown = run_birdplay(workspace.home, "import", path, *answers, "--preview", "--json")
    preview = json.loads(shown.stdout)
    assert preview["tables"][0]["sample"][1] == ["2", "2025-03-04", "1.234"]
    table = preview["tables"][0]["name"]
    assert (
        f"Suggested keys: {table}.id"
        in run_birdplay(workspace.home, "import", path, "--preview").stdout
    )
    more = "--type", f"{table}.id=text", "--suggested-keys"
    assert not run_birdplay(workspace.home, "import", path, *answers, *more).returncode
    (made,) = workspace.tables(name, name)
    assert (made.columns[0].type, made.columns[0].primary_key) == ("text", True)


def test_a_zip_becomes_a_dataset_that_plays_and_survives_export(workspace, tmp_path, name):
    folder = write(tmp_path / "shop [2025]", SHOP | {"README.txt": "Our shop.\nAsk Ada.\n"})
    archive = shutil.make_archive(tmp_path / "shop", "zip", folder)
    assert workspace.preview_import(archive).keys == KEYS
    workspace.import_dataset(archive, name, keys=True)
    before = workspace.tables(name, name)
    orders = next(table for table in before if table.name == "orders")
    assert orders.columns[1].target == ("customers", "id")
    session = workspace.start_own_question(name, name, "What did Bob spend?")
    meaning = session.act("get_column_meaning", table_name="orders", column_name="total_net")
    assert "Total (net). In $." in meaning.observation
    assert workspace.annotations(name).new_task(name, "Ada").key.startswith(f"{name}/")
    workspace.export_dataset(name, tmp_path / "out")
    workspace.remove_dataset(name)  # Its template goes too.
    workspace.import_dataset(tmp_path / "out", name)
    assert workspace.tables(name, name) == before
    assert rows(workspace, name, "SELECT sum(total_net) FROM orders") == [["11.50"]]


def test_only_the_keys_that_are_accepted_are_made(workspace, tmp_path, name):
    workspace.import_dataset(
        write(tmp_path, SHOP), name, keys=["orders.customer_id -> customers.id"]
    )
    columns = [(t.name, c) for t in workspace.tables(name, name) for c in t.columns]
    keyed = [(table, c.name) for table, c in columns if c.primary_key or c.target]
    assert keyed == [("customers", "id"), ("orders", "customer_id")]


def test_a_spreadsheet_is_the_data_of_tasks_that_name_it(workspace, tmp_path, name):
    path = write(tmp_path, {"shop.csv": "name\napple\n"})
    tasks = write_jsonl(tmp_path / "mine.jsonl", [task(gold="SELECT name FROM shop")])
    workspace.import_dataset(path, name, tasks=tasks)
    assert workspace.sql(name, "shop", "TABLE shop").rows == (("apple",),)


def test_a_large_table_is_kept_in_parts_that_lose_no_row(workspace, tmp_path, name, monkeypatch):
    monkeypatch.setattr(f"{SHEETS}.dump.PART_BYTES", 100)
    monkeypatch.setattr(f"{SHEETS}.engine._BATCH_ROWS", 7)
    text = "n,note\n" + "".join(f'{n},"a\nb"\n' for n in range(200))
    workspace.import_dataset(
        write(tmp_path, {"log.csv.gz": gzip.compress(text.encode())}).parent, name
    )
    assert len(workspace.dataset(name).databases[0].dumps) > 10
    assert rows(workspace, name, "TABLE log") == [[str(n), "a\nb"] for n in range(200)]


def test_a_workbook_gives_what_its_cells_show(workspace, tmp_path, name):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet("Sales 2025")
        sheet.write("B2", "Sales")
        sheet.write_row("B4", ["Region", "Zip", "Net\nprice", "Kg", "At", "Opens", "Took", "Paid"])
        sheet.merge_range("B5:B6", "North")
        sheet.write_column("C5", [1067, 80331], book.add_format({"num_format": "00000"}))
        sheet.write_column("D5", [0.1 + 0.2, 19.99])
        sheet.write_column("E5", [1.234, 2])
        for cell, values, shown in (
            ("F5", [datetime(2025, 3, 4, 9, 30), date(2025, 3, 5)], "dd/mm/yyyy hh:mm"),
            ("G5", [time(9, 30), time(0, 0, 1)], "hh:mm:ss"),
            ("H5", [timedelta(hours=26), timedelta(minutes=5)], "[h]:mm:ss"),
        ):
            sheet.write_column(cell, values, book.add_format({"num_format": shown}))
        sheet.write_column("I5", [True, False])
        book.add_worksheet("Empty")
        book.add_worksheet("Order").write_column("A1", ["id", 1234567890123456])
    workspace.import_dataset(path, name)
    assert [table.name for table in workspace.tables(name, name)] == ["order_", "sales_2025"]
    assert rows(workspace, name, "SELECT id || '' FROM order_") == [["1234567890123456"]]
    assert rows(workspace, name, "TABLE sales_2025") == [
        ["North", "01067", "0.3", "1.234", "2025-03-04 09:30:00", "09:30:00", "26:00:00", "t"],
        ["North", "80331", "19.99", "2", "2025-03-05 00:00:00", "00:00:01", "00:05:00", "f"],
    ]
    with pytest.raises(InputError, match=r"sheet Sales 2025, row 5: .*net_price holds '0\.3'"):
        workspace.preview_import(path, types={"sales_2025.net_price": "bigint"})


def test_an_open_document_sheet_with_no_name_of_its_own_takes_the_files(workspace, tmp_path):
    cells = '<table:table-cell office:value-type="string"><text:p>n</text:p></table:table-cell>'
    cells += '</table:table-row><table:table-row><table:table-cell office:value-type="float" office:value="2.5"/>'
    with zipfile.ZipFile(path := tmp_path / "marks.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="Sheet1"><table:table-row>{cells}</table:table-row></table:table>'
        archive.writestr(
            "content.xml", f"<office:document-content>{table}</office:document-content>"
        )
    (table,) = workspace.preview_import(path).tables
    assert (table.name, table.sample) == ("marks", [["2.5"]])


def test_parquet_keeps_its_own_types(workspace, tmp_path, name):
    cells = """'007' AS zip, '12' AS code, 1.234::double AS kg, 9.90::decimal(5, 2) AS price, [1, 2] AS tags,
        {'a': 'x\ty'} AS info, '\\xAA'::blob AS bytes, TIMESTAMPTZ '2025-03-14 10:00+02' AS seen, '' AS note, NULL::int AS n"""
    with duckdb.connect() as connection:
        connection.execute(f"COPY (SELECT {cells}) TO '{tmp_path / 'Items.parquet'}'")
    workspace.import_dataset(tmp_path, name, types={"items.code": "bigint"})
    assert rows(workspace, name, "SELECT *, code + 1 FROM items") == [
        [
            "007",
            "12",
            "1.234",
            "9.90",
            "[1, 2]",
            '{"a": "x\\ty"}',
            "\\xaa",
            "2025-03-14 08:00:00+00",
            "",
            None,
            "13",
        ]
    ]


def test_files_of_one_name_are_told_apart_and_other_tables_left_out(workspace, tmp_path):
    files = {"2024/sales.csv": "a\n1\n", "2025/sales.csv": "a\n2\n", "~$sales.xlsx": "lock"}
    files |= {"database_description/sales.csv": "a\n3\n", "empty.csv": ""}
    files |= {"mine.csv": "question_id,predicted_sql\n0,SELECT a FROM sales\n"}
    preview = workspace.preview_import(write(tmp_path, files))
    assert [table.name for table in preview.tables] == ["_2024_sales", "_2025_sales"]
    assert [each.split()[0] for each in preview.warnings] == ["empty.csv", "mine.csv"]


def test_a_correction_takes_what_would_not_be_assumed(workspace, tmp_path):
    path = write(tmp_path, {"t.csv": "[a],[b],[c],[d]\n007,1,1.50,45730\n8,0,2,45731\n"})
    assert types(workspace.preview_import(path)) == ["text", "bigint", "numeric", "bigint"]
    wanted = {"t.a": "bigint", "T.b": "boolean", "t.c": "text", "t.d": "date"}
    preview = workspace.preview_import(path, types=wanted)
    assert types(preview) == list(wanted.values())
    assert preview.tables[0].sample[0] == ["7", "true", "1.50", "2025-03-14"]


def test_the_value_that_makes_a_column_text_is_named(workspace, tmp_path):
    path = write(tmp_path, {"t.csv": "a,sex,flat\n1,F,1\n1,M,2\nabout 3,F,2B\n"})
    assert workspace.preview_import(path).warnings == [
        "t.csv, line 4: 'about 3' is unlike the rest of t.a, so that is text."
    ]


MANY = "".join(f"{n},x\n" for n in range(5000))
REFUSALS = {
    "a long row": (f"a,b\n{MANY}1,2,3\n", {}, "line 5002: it has 3 cells, and the header has 2"),
    "a long row of text": ("a,b\n" + "x,y\n" * 300_000 + "x,y,z\n", {}, "line 300002: it has 3 cells"),
    "an open quote": (f'a,b\n{MANY}1,"x\n2,y\n', {}, 'line 5002: a cell begins with "'),
    "a stray byte": ("a,b\né,ü\nñ,ö\n".encode() + b"\xe9,1\n", {}, "line 4: the text is not in utf-8"),
    "a NUL": (f"a,b\n{MANY}\0", {}, "line 5002: this is not a text file"),
    "two tables": ("a,b\n1,2\n3,4\n\nx,y,z\n1,2,3\n", {}, "line 5: it has 3 cells"),
    "euros in thousands": ("a,b\n1.234 €,x\n", {}, "1.234 € in a may have a decimal mark"),
    "nothing": ("\n,,\n", {}, "the file is empty"),
    "a web page": ("<html><table>", {}, "this is a web page"),
    "predictions": ("id,gold_sql,predicted_sql\n0,SELECT a FROM t,SELECT b FROM t\n", {}, "holds predictions"),
    "descriptions": ("original_column_name,column_description\na,b\n", {}, "describes the columns"),
    "too many columns": ("a," * 1000 + "a\n", {}, "1,001 columns, over the limit of 1,000"),
    "a long cell": ("a,b\n1," + "x" * (3 << 20), {}, "a row is over the limit of 2 MiB"),
    "a wrong type": (f'a,b\n0,"x\ny"\n{MANY}ten,x\n', {"types": {"t.a": "bigint"}}, "line 5004: t.a holds 'ten'"),
    "no such type": ("a\n1\n", {"types": {"t.a": "float"}}, "The types are text, bigint"),
    "no such column": ("total\n1\n", {"types": {"t.totl": "text"}}, "Did you mean t.total?"),
    "no such order": ("a\n1\n", {"dates": "ymd"}, "must be dmy or mdy"),
    "a repeated key": ("a,b\n1,x\n2,y\n1,z\n", {"keys": ["t.a"]}, "line 4: t.a cannot be a key, since 1 is there"),
    "a blank key": ("a,b\n1,x\n,y\n", {"keys": ["t.a"]}, "line 3: t.a cannot be a key, since a has no value"),
    "an orphan": ("a,b\n1,1\n2,3\n", {"keys": ["t.b->t.a"]}, "line 3: t.b->t.a cannot be a key, since t has no 3"),
}  # fmt: skip


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_names_its_cause_and_leaves_nothing(workspace, tmp_path, name, case):
    text, options, message = REFUSALS[case]
    with pytest.raises(InputError) as refusal:
        workspace.import_dataset(write(tmp_path, {"t.csv": text}), name, **options)
    assert message in str(refusal.value)
    assert name not in workspace.dataset_names()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.xlsx", b"PK\x03\x04 cut short", "workbook is damaged"),
        ("a.xlsx", bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600), "has a password"),
        ("a.parquet", b"PAR1 cut short", "a.parquet: cannot be read"),
        ("a.csv.gz", b"\x1f\x8b cut short", "cannot be unpacked"),
    ],
    ids=["damaged", "locked", "parquet", "gzip"],
)
def test_a_damaged_file_is_refused(workspace, tmp_path, file, content, message):
    with pytest.raises(InputError, match=message):
        workspace.preview_import(write(tmp_path, {file: content}))


def test_what_is_past_a_limit_is_refused(workspace, tmp_path, name, monkeypatch):
    with xlsxwriter.Workbook(path := tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(InputError, match="spans over the limit of 20,000,000 cells"):
        workspace.import_dataset(path, name)
    monkeypatch.setattr(f"{SHEETS}.workbook.MAX_WORKBOOK_BYTES", path.stat().st_size)
    with pytest.raises(InputError, match="unpacks to over the limit"):
        workspace.import_dataset(path, name)
    with pytest.raises(InputError, match="more than the limit of 200 tables"):
        workspace.import_dataset(
            write(tmp_path / "many", {f"{n}.csv": "a" for n in range(201)}), name
        )
    monkeypatch.setattr("birdplay.importing.unpacking.MAX_TABLE_BYTES", 0)
    with pytest.raises(InputError, match=r"many\.zip: \d+\.csv is over the limit"):
        workspace.import_dataset(shutil.make_archive(tmp_path / "many", "zip", tmp_path / "many"))
    monkeypatch.setattr(f"{SHEETS}.dump.MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="its table is over the limit"):
        workspace.import_dataset(write(tmp_path, {"a.csv": "a\n" + "1\n" * 9}), name)
    monkeypatch.setattr(f"{SHEETS}.database.MAX_TABLE_BYTES", 1000)
    with pytest.raises(InputError, match="its table is over the limit"):
        workspace.import_dataset(write(tmp_path, {"a.csv.gz": gzip.compress(b"1\n" * 999)}), name)


def test_a_cancelled_import_leaves_nothing(workspace, tmp_path, name):
    (cancel := threading.Event()).set()
    with pytest.raises(CancelledError):
        workspace.import_dataset(write(tmp_path, SHOP), name, cancel=cancel)
    assert name not in workspace.dataset_names()


def test_duckdb_fetches_no_extension_and_reads_only_its_own_folder(tmp_path):
    outside = write(tmp_path, {"other.csv": "a\n1\n"})
    with engine.started(tmp_path / "own", threading.Event()) as duck:
        settings = "name LIKE 'auto%known_extensions' OR name = 'enable_external_access'"
        assert (
            duck.rows(f"SELECT value FROM duckdb_settings() WHERE {settings}") == [("false",)] * 3
        )
        with pytest.raises(duckdb.PermissionException):
            duck.rows(f"FROM read_csv('{outside}')")


def test_no_name_is_a_word_that_postgresql_reserves(workspace):
    sql = "SELECT word FROM pg_get_keywords() WHERE catcode IN ('R', 'T')"
    words = [word for (word,) in workspace.sql("demo", "cafe", sql).rows]
    assert words and [word for word in words if names.sql_name(word) == word] == []


def test_a_format_with_a_dash_keeps_its_zeros(workspace, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        shown = book.add_format({"num_format": r"00000\-0000"})
        book.add_worksheet().write_column("A1", ["zip", 10671234], shown)
    assert workspace.preview_import(path).tables[0].sample == [["010671234"]]


def test_spreadsheets_that_lie_beside_a_dump_are_named(workspace, tmp_path, name):
    files = {"schema.sql": "CREATE TABLE a (id int);", "orders.csv": "id\n1\n"}
    report = workspace.import_dataset(write(tmp_path, files), name)
    assert any("and not orders.csv" in warning for warning in report.warnings)


def test_exercises_beside_spreadsheets_are_no_dump(workspace, tmp_path):
    files = {"week1.sql": "SELECT * FROM orders;", "orders.csv": "id\n1\n"}
    assert workspace.preview_import(write(tmp_path, files)).tables[0].name == "orders"
