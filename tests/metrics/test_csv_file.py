import csv
import io
import json

import pytest

from birdplay.db.downloads import as_csv, as_json
from birdplay.errors import FileError
from birdplay.metrics.table import Table
from birdplay.metrics.table_file import read_table

PEOPLE = Table(("name", "age"), (("Ada", 36), ("Bo", None)))
NUMBERS = Table(("n",), ((1,), (None,), (2,)))


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return read_table(tmp_path / "a.csv")

    return read


def test_a_lone_columns_null_counts_against_a_prediction_without_it(workspace, tmp_path):
    (tmp_path / "gold.csv").write_text("n\n1\n\n2\n")
    (tmp_path / "predicted.csv").write_text("n\n1\n2\n")
    assert workspace.compare(tmp_path / "gold.csv", tmp_path / "predicted.csv").ex == 0


@pytest.mark.parametrize(
    "text",
    [
        "n\n1\n\n2\n",
        "\n\nn\r\n1\r\n\r\n2",
        'n\n1\n""\n2\n',
        '"n"\n"1"\n""\n"2"\n',
        "n,\n1,\n,\n2,\n",
        "n,\n1,\n\n2,\n",
        "Results\n\nn\n1\n\n2\n",
        "Numbers for the spring\nn\n1\n\n2\n",
    ],
)
def test_a_lone_column_keeps_its_null_however_it_was_written(read, text):
    assert read(text) == NUMBERS


@pytest.mark.parametrize(
    "text",
    [
        "People\nname,age\nAda,36\nBo,\n",
        "People,\n,\nname,age\nAda,36\nBo,\n",
        "People\nname;age\nAda;36\nBo;\n",
        "People, by age\n\nname,age\nAda,36\nBo,\n",
        "People, by age\nPrinted in 2025\n\nname\tage\nAda\t36\nBo\t\n",
        "# made by hand\nname, age\nAda, 36\nBo,\n",
        'name, age\n"Ada", 36\nBo,""\n',
        "name,age,\nAda,36,\nBo,,\n",
        "name,age\nAda,36,\nBo,,\n",
        "name;age;;\nAda;36\nBo;\n",
        ",,\n,People,\n,name,age\n,Ada,36\n,Bo,\n",
        "name,age\n\nAda,36\n\nBo,\n\n",
        '"name","age"\n"Ada","36"\n"Bo",""\n',
    ],
)
def test_titles_margins_and_trailing_separators_are_no_part_of_the_table(read, text):
    assert read(text) == PEOPLE


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("n\n\n", ["n"], [[None]]),
        ("n\n", ["n"], []),
        ("name\n\nAda\n", ["name"], [[None], ["Ada"]]),
        ("a,b\n,\n", ["a", "b"], [[None, None]]),
        ('a,b\n"",\n', ["a", "b"], [["", None]]),
        (",name\nx,Ada\ny,Bo\n", ["", "name"], [["x", "Ada"], ["y", "Bo"]]),
        ("n,\nAda,2\n", ["n", ""], [["Ada", 2]]),
        ("Sales by year,\nname,2024\nAda,2\n", ["name", "2024"], [["Ada", 2]]),
        ("name,\nAnn,x\nBob,y\n", ["name", ""], [["Ann", "x"], ["Bob", "y"]]),
        ("Towns\nname,land\nAyr,UK\n", ["name", "land"], [["Ayr", "UK"]]),
        ("n,\n1,2\n", ["n", ""], [[1, 2]]),
        ("a,b\n,\nx,y\n1,2\n", ["a", "b"], [[None, None], ["x", "y"], [1, 2]]),
        ("tags\na;b\nc\n", ["tags"], [["a;b"], ["c"]]),
        ('"tags"\na;b\nc;d\n', ["tags"], [["a;b"], ["c;d"]]),
        ("price\n1,5\n2\n", ["price"], [[1.5], [2]]),
        ("round(a, 1)\n1.5\n", ["round(a, 1)"], [[1.5]]),
        ("a,b\nx;y;z,1\nv;w;x,2\n", ["a", "b"], [["x;y;z", 1], ["v;w;x", 2]]),
        ('a,b\n"x\n\n"",""",1\n', ["a", "b"], [['x\n\n","', 1]]),
    ],
)
def test_data_is_not_taken_for_a_title_or_a_gap(read, text, columns, rows):
    assert read(text) == Table(tuple(columns), tuple(map(tuple, rows)))


@pytest.mark.parametrize(
    "text",
    [
        "name\nSmith, John\nDoe, Jane\n",
        "code\nA\n1\n2\n",
        "tags\na;b\nc;d\n",
        "Names of the people\n\nname\nAda\n",
    ],
)
def test_a_line_that_may_be_a_title_or_a_lone_header_is_asked_about(read, text):
    with pytest.raises(FileError, match=r"line 1: .*may be a title"):
        read(text)


def test_pythons_writer_keeps_a_lone_text_columns_null(read):
    written = io.StringIO()
    csv.writer(written).writerows([["name"], ["Ada"], [None]])
    assert read(written.getvalue()).rows == (("Ada",), (None,))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT unnest(ARRAY[NULL, 1, NULL])",
        "SELECT unnest(ARRAY[NULL, 'a;b', '', NULL]) AS \"name of the thing\"",
        "SELECT '' AS a",
        "SELECT '' AS a, NULL AS b",
    ],
)
def test_a_download_keeps_null_and_empty_text_apart(workspace, tmp_path, sql):
    result = workspace.sql("demo", "cafe", sql)
    (tmp_path / "a.csv").write_bytes(as_csv(result))
    (tmp_path / "b.json").write_text(json.dumps(as_json(result)))
    assert read_table(tmp_path / "a.csv") == read_table(tmp_path / "b.json")
