"""The same four predictions in each form: right, absent, wrong and right."""

import csv
import io
import json
import zipfile

import pytest
import xlsxwriter

from birdplay import InputError
from tests.importing.test_bird_sql import question, write_bird
from tests.support import run_birdplay

GOLD = [
    "SELECT name, price FROM items",
    "SELECT count(*) FROM items",
    "SELECT min(price) FROM items",
    "SELECT 'é', 'a;b'",
]
A, C, D = 'select "name", price from items;', "SELECT max(price) FROM items", "SELECT 'é' , 'a;b'"
SQL = [A, None, C, D]
IDS = [10, 20, 30, 40]
ASKED = ["Which, and how much?", "How many?", "The least?", "Letters?"]
OUTCOMES = ["pass", "missing", "wrong", "pass"]


def lines(*records):
    return "".join(f"{json.dumps(each)}\n" for each in records)


def table(*rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def write_workbook(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)


def records(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def columns(names, *values, **dialect):
    return table(names, *zip(*values, strict=True), **dialect)


def each(form):
    return [sql and form.format(sql) for sql in SQL]


FORMS = {
    "lines.txt": f"{A}\n\n{C}\n{D}",
    "empty lines at the end.txt": f"{A}\r\n \r\n{C}\r\n{D}\r\n\r\n\r\n",
    "spaced out.sql": f"-- Run 7\n{A}\n\nNone\n\n{C}\n\n{D}\n",
    "databases.sql": f"{A.replace(' ', chr(9))}\tshop\n\tshop\n{C}\tSHOP\n{D}\tshop\n",
    "some databases.txt": f"Run 7\n\n{A}\tshop\nnull\n{C.replace(' ', chr(9))}\n{D}\n",
    "indented.json": json.dumps([A, None, C.replace(" ", "\n\t"), D]),
    "one column of pandas.json": json.dumps({"pred": dict(enumerate(SQL))}),
    "a benchmark's name.csv": columns(["task", "sql"], ["text2sql"] * 4, SQL),
    "separator.txt": "".join(f"{sql or ''}\t----- bird -----\tshop\n" for sql in SQL),
    "replies.txt": f"[THINK]SELECT 0[/THINK]{A}\n<think>SELECT 3\n```sql {C}```\n{D}\n",
    "lines in a.json": f"{A}\n\n{C}\n{D}\n",
    "utf-16.txt": f"{A}\n\n{C}\n{D}\n".encode("utf-16"),
    "list.json": json.dumps(SQL),
    "blank.json": json.dumps([A, " ", C, D]),
    "texts.jsonl": lines(*SQL),
    "wrapped list.json": json.dumps({"model": "m", "predictions": each("{}\tshop")}),
    "object.json": json.dumps(dict(zip(IDS, [A, "", C, D], strict=True))),
    "from one.json": json.dumps(dict(enumerate(SQL, 1))),
    "object of lists.json": json.dumps({n: [sql] for n, sql in zip(IDS, SQL, strict=True)}),
    "object of records.json": json.dumps({n: {"sql": sql} for n, sql in enumerate(SQL)}),
    "records.jsonl": lines(*records(question_id=IDS, predicted_sql=SQL)[::-1]),
    "a failed record.jsonl": lines(
        {"id": 10, "sql": A}, {"id": 20, "error": "x"}, {"ID": 30.0, "SQL": C}, {"id": 40, "sql": D}
    ),
    "no ids.json": json.dumps([{"pred": A}, None, {"pred": C}, {"pred": D}]),
    "positions as ids.json": json.dumps(records(question_id=range(4), pred=SQL)),
    "nested.jsonl": lines(*records(qid=IDS, prediction=[{"sql": sql} for sql in SQL])),
    "wrapped.json": json.dumps({"results": records(taskId=IDS, generatedSQL=SQL)}),
    "pandas.json": json.dumps({"id": dict(enumerate(IDS)), "sql": dict(enumerate(SQL))}),
    "beside BIRD's gold.json": json.dumps(records(question=ASKED, SQL=GOLD, output=each("```{}```"))),
    "beside Spider's gold.json": json.dumps(records(db_id=["shop"] * 4, query=GOLD, gpt4=SQL)),
    "beside the harness's gold.jsonl": lines(*records(instance_id=IDS, sol_sql=GOLD, sql=SQL)),
    "beside its reply.jsonl": lines(*records(id=IDS, response=each("```sql\n{}\n```"), sql=SQL)),
    "beside its prompt.jsonl": lines(*records(id=IDS, prompt=GOLD, query=ASKED, completion=SQL)),
    "shuffled questions.jsonl": lines(*records(question=ASKED, query=SQL)[::-1]),
    "table.csv": columns(["Question ID", "Gold SQL", "Predicted SQL"], IDS, GOLD, each("\n{}\n")),
    "din.csv": columns(["NLQ", "PREDICTED SQL", "GOLD SQL", "DATABASE"], ASKED, SQL, GOLD, ["shop"] * 4),
    "title.csv": "Predictions;;\n\n" + columns([" ID ", "SQL", ""], IDS, SQL, [""] * 4, delimiter=";"),
    "index.csv": columns(["", "ground_truth", "pred"], range(4), GOLD, [A, "NaN", C, D]),
    "lists.csv": columns(["instance_id", "pred_sqls"], IDS, [[A], [], [C], [D]]),
    "unknown names.csv": columns(["item", "mine"], [f"No. {n}" for n in IDS], SQL),
    "no header.csv": table(*zip(IDS, SQL, strict=True)),
    "one column.csv": table(["prediction"], *([sql] for sql in SQL)),
    "one column, no header.csv": table(*([sql] for sql in SQL)),
    "unquoted column.csv": f"sql\n{A}\n\n{C}\n{D}\n",
    "unquoted.tsv": f"id\tquery\n10\t{A}\n20\n\n30\t{C}\n40\t{D}\n",
    "numbered.txt": f"0\t{A}\n1\t\n2\t{C}\n3\t{D}\n",
    "a list of answers.txt": f"Run 7\n1. {A}\n2.\n3) The least?\n{C}\n\nQ4: {D}\n",
    "a list by id.txt": f"40. {D}\n10. {A}\n30. {C}\n",
    "fences.md": "".join(f"## Next\n```sql\n{sql or ''}\n```\n" for sql in SQL),
    "table.md": "| id | sql |\n|---|---|\n" + "".join(f"| {n} | {s} |\n" for n, s in zip(IDS, SQL, strict=True)),
    "pairs.json": json.dumps([*zip(IDS, SQL, strict=True)][::-1]),
    "pairs with the database.json": json.dumps([[sql, "shop"] for sql in SQL]),
    "by question.json": json.dumps(dict([*zip(ASKED, SQL, strict=True)][::-1])),
    "another name for the id.jsonl": lines(*records(doc_id=IDS, pred=SQL)[::-1]),
    "numbers of questions.csv": columns(["Question", "SQL"], [4, 3, 2, 1], SQL[::-1]),
    "spelled-out ids.csv": columns(["id", "sql"], [f"Q{n:03}" for n in IDS], SQL),
    "ids of requests.jsonl": lines(*records(id="wxyz", question=ASKED, pred=SQL)[::-1]),
    "batch.jsonl": lines(*records(id="wxyz", custom_id=IDS, response=[{"body": {"choices": [{"message": {"content": sql}}]}} for sql in SQL])[::-1]),
    "answer key.csv": columns(["id", "Answer key", "Student answer"], IDS, GOLD, SQL),
    "cp1252.csv": columns(["id", "requête"], IDS, SQL).encode("cp1252"),
}  # fmt: skip
REFUSED = {
    "short.txt": (f"{A}\n{C}\n{D}\n", "it has 3 predictions, and .* has 4 tasks"),
    "long.json": (json.dumps([*SQL, A]), "it has 5 predictions"),
    "gaps.txt": (f"{A}\n\n\n{C}\n{D}\n", "3 predictions and 2 empty lines"),
    "short.csv": (columns(["", "sql"], range(3), SQL[:3]), "it has 3 predictions"),
    "short list.txt": (f"1. {A}\n2. {C}\n3. {D}\n", "it has 3 predictions"),
    "short count.csv": (columns(["line_no", "sql"], range(3), SQL[:3]), "it has 3 predictions"),
    "long object.json": (json.dumps(dict(enumerate([A] * 6))), "none at the positions 4, 5"),
    "zoo.sql": (f"{A}\tshop\n{A}\tzoo\n" * 2, "line 2 is for zoo"),
    "other ids.csv": (columns(["id", "sql"], "wxyz", SQL), "no key is the id"),
    "wrong question.csv": (columns(["id", "question", "sql"], IDS, ASKED[::-1], SQL), "of task 40"),
    "no id.csv": (columns(["id", "sql"], [10, 20, "", 40], SQL), "line 4: the id is missing"),
    "twice.json": (json.dumps(records(id=[10, 10], sql=[A, C])), "item 2: item 1 has other SQL"),
    "gold.csv": (columns(["id", "gold"], IDS, SQL), "its only SQL is the gold, in gold"),
    "emailed.jsonl": (lines(*records(instance_id=IDS, sol_sql=GOLD)), "the gold, in sol_sql"),
    "dev.json": (json.dumps(records(question=ASKED, SQL=GOLD)), "the gold, in SQL"),
    "no SQL.csv": (columns(["id", "score"], IDS, IDS), "no field holds SQL. It has: score"),
    "two.csv": (columns(["id", "pred", "fixed"], IDS, SQL, GOLD), "could be pred or fixed"),
    "same name.csv": (columns(["id", "mine", "mine"], IDS, SQL, GOLD), r"mine or mine \(2\)"),
    "commas.csv": (f"id,sql\n30,{C}\n40,{D}\n", "line 3: it has 3 cells"),
    "open quote.csv": (f'id,sql\n30,{C}\n40,"{D}\n', "line 3: not valid CSV"),
    "cut.json": (json.dumps(SQL)[:-9], "not valid JSON"),
    "p.parquet": (b"PAR1\x15\x04\x15\xe0", "it is a Parquet file"),
    "header.csv": ("id,sql\n", "it holds no predictions"),
}  # fmt: skip


@pytest.fixture(scope="module")
def dataset(workspace, tmp_path_factory):
    asked = (question(n, g) | {"question": q} for n, g, q in zip(IDS, GOLD, ASKED, strict=True))
    folder = write_bird(tmp_path_factory.mktemp("four"), *asked)
    return workspace.import_dataset(folder, "four").dataset


@pytest.fixture
def grade(workspace, dataset, tmp_path):
    def grade_(name, content=None, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if type(content) is str else content)
        return workspace.grade(dataset, tmp_path / name, **options)

    return grade_


def outcomes(run):
    return [result.verdict.outcome for result in run.results]


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_outcomes(grade, name):
    assert outcomes(grade(name, FORMS[name])) == OUTCOMES


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_matched_is_refused_with_its_cause(grade, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause):
        grade(name, content)


def test_a_workbook_and_a_zip_are_read(grade, tmp_path):
    rows = [["Run 7"], [], ["Id", "Reference", "Model output"], *zip(IDS, GOLD, SQL, strict=True)]
    write_workbook(tmp_path / "p.xlsx", {"Notes": [["Seed", 7]], "Run": rows})
    write_workbook(tmp_path / "two.xlsx", {"One": rows, "Two": rows})
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.writestr("p.txt", FORMS["lines.txt"])
    assert outcomes(grade("p.xlsx")) == outcomes(grade("p.zip")) == OUTCOMES
    with pytest.raises(InputError, match="the sheets One and Two each hold SQL"):
        grade("two.xlsx")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("lines.txt", ["Lines with no SQL count as missing predictions: 2."]),
        ("spaced out.sql", ["Lines with no SQL were skipped, as only that fits: 1, 3, 5, 7."]),
        ("beside Spider's gold.json", ["What was graded is gpt4, and not query."]),
        ("from one.json", ["The keys were taken for positions from 1, as only that fits."]),
        (
            "replies.txt",
            [
                "The SQL of 1 prediction was taken out of a Markdown fence or other text.",
                "The reasoning of 1 prediction was left out.",
                "The SQL of 1 prediction is missing: there is only reasoning, or an empty fence.",
            ],
        ),
        ("another name for the id.jsonl", ["doc_id was taken for the id."]),
        ("table.csv", []),
    ],
)
def test_the_run_says_what_was_assumed(grade, name, said):
    assert list(grade(name, FORMS[name]).notes) == said


def test_the_field_can_be_named(grade):
    assert outcomes(grade("two.csv", REFUSED["two.csv"][0], sql_field="PRED")) == OUTCOMES
    assert "the gold itself" in grade("two.csv", sql_field="fixed").notes[0]
    with pytest.raises(InputError, match="Did you mean fixed"):
        grade("two.csv", sql_field="fixd")
    with pytest.raises(InputError, match="no named fields"):
        grade("p.json", FORMS["list.json"], sql_field="sql")


def test_the_queries_of_a_script_may_span_lines(grade):
    script = "".join(f"-- It's next\n{sql};\n\n" for sql in GOLD).replace(" FROM", "\nFROM")
    assert grade("p.sql", script).summary["passed"] == 4
    for loose in (script.rstrip(";\n"), script.replace(";\n", "\n")):
        assert grade("p.sql", loose).summary["passed"] == 4
    with pytest.raises(InputError, match=r"it has 3 predictions.* one statement for each"):
        grade("p.sql", script.replace(";", "", 1))


def test_candidates_are_not_run_together_in_silence(grade):
    assert "lists of queries: 1." in grade("p.json", json.dumps([[A, C], A, C, D])).notes[0]


def test_an_apology_on_the_first_line_is_no_header(grade):
    run = grade("p.txt", f"Sorry, no\n{A}\n{C}\n{D}\n")
    assert outcomes(run) == ["error", "wrong", "wrong", "pass"]


def test_a_perfect_prediction_is_no_task_file(grade):
    assert grade("p.jsonl", lines(*records(id=IDS, sql=GOLD))).summary["passed"] == 4


@pytest.mark.parametrize("content", [SQL, [C, D], {"0": C, "1": D}, {"40": D, "30": C, "10": A}])
def test_a_part_is_graded_from_a_file_of_it_or_of_the_whole(grade, content):
    run = grade("p.json", json.dumps(content), tasks=["30", "40"], databases=["shop"])
    assert (outcomes(run), run.summary["official"]) == (["wrong", "pass"], 0.5)


def test_the_command_asks_for_the_field_and_takes_a_part(workspace, dataset, tmp_path):
    (path := tmp_path / "two.csv").write_text(REFUSED["two.csv"][0], "utf-8")
    asked = run_birdplay(workspace.home, "grade", dataset, path)
    assert asked.returncode == 2 and "Say which, with --sql-field" in asked.stderr
    options = ("--sql-field", "pred", "--tasks", "10,30", "--database", "shop", "--json")
    results = json.loads(run_birdplay(workspace.home, "grade", dataset, path, *options).stdout)
    assert [(r["task"], r["outcome"]) for r in results["results"]] == [
        ("10", "pass"),
        ("30", "wrong"),
    ]


def test_the_brought_files_all_give_the_same(workspace, data, name):
    workspace.import_dataset(data / "brought" / "club", name)
    for path in (data / "brought" / "predictions").iterdir():
        found = outcomes(workspace.grade(name, path))
        second = "missing" if path.name == "with_null.json" else "wrong"
        assert found == ["pass", second, "wrong", "pass", "pass", "wrong"], path.name
