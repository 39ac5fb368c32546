"""Each case is a file of one folder, so that one import serves them all."""

import csv
import tomllib
from pathlib import Path

import pytest

COLUMNS, LAYOUTS = (
    tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))
    for name in ("columns.toml", "layouts.toml")
)
PEOPLE = "name\tcity\nJürgen Müller\tKöln\nFrançois Lefèvre\tBesançon\n"
ENCODINGS = ("cp1252", "utf_16", "utf_16_le", "utf_8_sig")


@pytest.fixture(scope="module")
def ask(workspace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    for title, case in COLUMNS.items():
        cells = case["cells"][:1] * case.get("after", 0) + case["cells"]
        with (folder / f"{title}.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [("n", case.get("header", "x")), *enumerate(cells)]
            csv.writer(file, delimiter=";").writerows(rows)
    for title, case in LAYOUTS.items():
        (folder / f"{title}.csv").write_bytes(case["text"].encode())
    for encoding in ENCODINGS:
        (folder / f"{encoding}.txt").write_bytes(PEOPLE.encode(encoding))
    workspace.import_dataset(folder, "cases")

    def ask(sql):
        result = workspace.sql("cases", "cases", sql)
        assert not result.error
        assert all(cell != "" for row in result.rows for cell in row)
        return [result.names, *([cell or "" for cell in row] for row in result.rows)]

    return ask


@pytest.mark.parametrize("title", COLUMNS)
def test_a_column_has_its_type_and_its_values(ask, title):
    case = COLUMNS[title]
    (type_,) = case.keys() - {"cells", "header", "after"}
    _, *rows = ask(
        f"SELECT x, pg_typeof(x) = '{type_}'::regtype FROM {title} AS t (n, x) "
        f"ORDER BY n OFFSET {case.get('after', 0)}"
    )
    assert rows == [[v, "t"] for v in (case["cells"] if case[type_] is True else case[type_])]


@pytest.mark.parametrize("title", LAYOUTS)
def test_a_file_gives_its_table(ask, title):
    names = LAYOUTS[title]["table"][0]
    assert ask(f"SELECT * FROM {title}") == LAYOUTS[title]["table"]
    assert ask(f"SELECT {', '.join(names)} FROM {title}") == LAYOUTS[title]["table"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_any_encoding_gives_the_same_letters(ask, encoding):
    assert ask(f"TABLE {encoding}") == [line.split("\t") for line in PEOPLE.splitlines()]
