import json

import pytest

from birdplay.errors import FileError
from birdplay.tasks.textfiles import read_bytes, read_records, read_text

RECORDS = [{"id": 1, "text": "café – crème brûlée"}, {"id": 2, "text": "two\nlines"}]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]


def read(tmp_path, content):
    path = tmp_path / "file.jsonl"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_records(path))


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_line_endings_and_blank_lines_make_no_difference(tmp_path, encoding, ending):
    content = ending.join(["", LINES[0], "  ", LINES[1], ""]).encode(encoding)
    assert read(tmp_path, content) == [(2, RECORDS[0]), (4, RECORDS[1])]


TEXTS = [
    ("cp1251", "Москва, Казань, Тверь"),
    ("koi8-r", "Столица и крупнейший город страны"),
    ("cp1250", "Kraków, Gdańsk, Łódź, Wrocław"),
    ("cp1252", "Köln, São Paulo, Besançon"),
    ("cp1252", "• Closed: it’s over. • Open: it is not"),
    ("cp1253", "Αθήνα, Πάτρα, Θεσσαλονίκη"),
    ("cp932", "東京は日本の首都です"),
    ("gbk", "北京是中国的首都"),
    ("cp949", "서울은 한국의 수도"),
    ("utf-8", "é"),
    ("utf-8", "\x1b[0m ~{a~} +ZeVnLIqe-"),
]


@pytest.mark.parametrize(("encoding", "text"), TEXTS)
@pytest.mark.parametrize("plain_rows", [0, 30_000])
def test_an_unmarked_encoding_is_found_wherever_its_letters_are(
    tmp_path, encoding, text, plain_rows
):
    content = "id,name\n" + "1,plain\n" * plain_rows + f"2,{text}\n"
    (tmp_path / "a.csv").write_bytes(content.encode(encoding))
    assert read_text(tmp_path / "a.csv").splitlines()[-1] == f"2,{text}"


def test_an_array_and_indented_records_read_like_lines(tmp_path):
    for content in (
        json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(r, indent=2) for r in RECORDS),
    ):
        assert [record for _, record in read(tmp_path, content)] == RECORDS


def test_a_unicode_line_separator_stays_inside_its_string(tmp_path):
    assert read(tmp_path, '{"a": "x\u2028y"}') == [(1, {"a": "x\u2028y"})]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"id": 3', "not valid JSON"),
        ("42", "expected a JSON object"),
        (r'{"a": "\ud800"}', "not usable"),
        ("a\0b", "not a text file"),
    ],
)
def test_a_fault_names_its_file_and_line(tmp_path, line, problem):
    with pytest.raises(FileError, match=rf"file\.jsonl, line 3: .*{problem}"):
        read(tmp_path, f"{LINES[0]}\n\n{line}\n{LINES[1]}\n")


def test_damaged_utf8_is_refused_and_not_garbled(tmp_path):
    with pytest.raises(FileError, match=r"line 2: .*encoding"):
        read(tmp_path, LINES[0].encode() + b'\n{"a": "\xe9"}')


def test_a_file_over_the_limit_is_refused(tmp_path):
    (tmp_path / "big").write_bytes(b"x" * (2**20 + 1))
    with pytest.raises(FileError, match="limit of 1 MiB"):
        read_bytes(tmp_path / "big", 2**20)
