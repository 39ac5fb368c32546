"""SQLite text that is not UTF-8."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdplay import InputError
from birdplay.db.undecodable import MARK, spelled
from tests.support import task, write_jsonl, write_sqlite, write_sqlite_dataset

# Two names in Latin-1, the first in UTF-8, what the first is spelt as, and one with a NUL.
NAMES = [b"Jos\xe9", b"Jos\xe8", "José".encode(), "Jos⟨E9⟩".encode(), b"Jos", b"Jos\0"]
COACHES = "CREATE TABLE coaches (id integer, name text PRIMARY KEY);" + "".join(
    f"INSERT INTO coaches VALUES ({number}, CAST(x'{name.hex()}' AS text));"
    for number, name in enumerate(NAMES)
)
PIECES = [b"\xe9", b"\xe2", b"\x9f", b"E9", b"a", *(each.encode() for each in "⟨⟩é\ufffd")]


@given(st.lists(st.sampled_from([*PIECES, "⟨E9⟩".encode()])).map(b"".join))
def test_the_bytes_can_be_had_back_from_their_spelling(data):
    text = MARK.sub(lambda mark: chr(0xDC00 + int(mark[0][1:3], 16)), spelled(data))
    assert text.encode(errors="surrogateescape") == data


@pytest.mark.parametrize("text", ["José", "Москва", "a\ufffdb", r"C:\xe9", "⟨a⟩ ⟨12⟩"])
def test_utf8_stays_as_it_is(text):
    assert spelled(text.encode()) == text


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_different_names_stay_different_in_results_and_verdicts(workspace, name, tmp_path, engine):
    query = "SELECT name FROM coaches WHERE id = {}".format
    tasks = [task(f"t{number}", query(0)) for number in range(len(NAMES))]
    source = write_sqlite_dataset(tmp_path / "source", tasks, COACHES)
    report = workspace.import_dataset(source, name, engine=engine)
    rows = workspace.sql(name, "shop", "SELECT name FROM coaches ORDER BY id").rows
    assert rows[:3] == (("Jos⟨E9⟩",), ("Jos⟨E8⟩",), ("José",))
    assert len(set(rows)) == len(NAMES)
    warned = any("coaches.name holds text that is not UTF-8" in each for each in report.warnings)
    assert (warned, report.changed) == (engine == "postgres", [])
    answers = [{"instance_id": f"t{n}", "pred_sqls": [query(n)]} for n in range(len(NAMES))]
    run = workspace.grade(name, write_jsonl(tmp_path / "answers.jsonl", answers))
    assert [each.verdict.strict for each in run.results] == [True] + [False] * (len(NAMES) - 1)


@pytest.mark.parametrize(
    ("old", "named"), [(b"items", "item⟨E9⟩.id"), (b"price", "items.pric⟨E9⟩")]
)
def test_a_name_that_no_sql_could_use_is_refused(workspace, name, tmp_path, old, named):
    path = write_sqlite(tmp_path / "shop.sqlite")
    path.write_bytes(path.read_bytes().replace(old, old[:-1] + b"\xe9"))
    with pytest.raises(InputError, match=f"shop.sqlite: the name {named} is not UTF-8"):
        workspace.import_dataset(path, name)


def test_long_integers_beside_fractions_stay_different_too(workspace, name, tmp_path):
    values = ("0.5", "9007199254740992", "9007199254740993")
    script = f"CREATE TABLE t (n); INSERT INTO t VALUES ({'), ('.join(values)})"
    workspace.import_dataset(
        write_sqlite(tmp_path / "shop.sqlite", script), name, engine="postgres"
    )
    assert workspace.sql(name, "shop", "SELECT n FROM t").rows == tuple((v,) for v in values)
