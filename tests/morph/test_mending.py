import json

import pytest

from birdplay.morph.records import Fate, Mend
from tests.model_server import says
from tests.support import run_birdplay, task, write_jsonl

SHELVES = """
CREATE TABLE shelf (id integer PRIMARY KEY, room text);
CREATE TABLE copy (id integer PRIMARY KEY, shelf_id integer REFERENCES shelf (id));
INSERT INTO shelf VALUES (1, 'Attic'), (2, 'Hall');
INSERT INTO copy VALUES (1, 1), (2, 1), (3, 1), (4, 2);
"""


@pytest.fixture
def expanded(workspace, add_library, name):
    """The first candidate that joins a table to a gold."""

    def expand(gold, table, engine="postgres", **fields):
        seeds = task(gold=gold, **fields), task("fine", "SELECT reader FROM loan")
        source = add_library(*seeds, engine=engine, more=SHELVES)
        mutation = workspace.morphs.joins(source, name, max_isomorphic=99)
        return next(c for c in mutation.candidates if c.table == table and "t1" in c.source)

    return expand


@pytest.fixture
def passes(workspace, name, tmp_path):
    def grade(candidate, sql):
        path = write_jsonl(
            tmp_path / "p.jsonl", [{"instance_id": candidate.task, "pred_sqls": [sql]}]
        )
        return any(each.verdict.passed for each in workspace.grade(name, path).results)

    return grade


@pytest.mark.parametrize("scoring", ["strict", "interact", "bird_ex"])
def test_a_book_with_two_reviews_counts_once(expanded, passes, engine, scoring):
    seed = 'SELECT count(*), sum("Unit Price") FROM book'
    candidate = expanded(seed, "review", engine, scoring=scoring)
    assert (candidate.fate, candidate.mends) == (Fate.KEPT, (Mend.GROUPED,))
    assert candidate.after.question.endswith("Consider only books that have at least one review.")
    assert passes(candidate, "SELECT 2, 10.5")
    assert not passes(candidate, f"{seed} JOIN review ON book_id = book.id")
    assert not passes(candidate, seed)


def test_a_join_that_repeats_nothing_stays_plain(expanded):
    candidate = expanded("SELECT name FROM book", "loan")
    assert candidate.mends == ()
    assert candidate.after.sql.endswith("INNER JOIN loan AS t2 ON book.id = t2.book_id")


def test_a_join_that_changes_nothing_gets_a_condition(expanded, passes, engine):
    candidate = expanded("SELECT count(*) FROM copy", "shelf", engine)
    assert candidate.mends == (Mend.CONDITION,)
    assert candidate.after.question.endswith("copies whose shelf’s room is “Attic”.")
    assert passes(candidate, "SELECT 3")


def test_a_model_must_name_the_condition(expanded, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_MODEL", "big")
    model_server.will(lambda request: says("How many copies are on a shelf?"))
    candidate = expanded("SELECT count(*) FROM copy", "shelf")
    assert candidate.written_by == "template" and "Attic" in candidate.after.question


@pytest.mark.parametrize(
    ("gold", "table", "fate"),
    [
        ("SELECT room FROM shelf", "copy", Fate.UNCHANGED),
        ("SELECT min(id) FROM book", "review", Fate.UNCHANGED),
        ("SELECT name FROM book WHERE id = 1", "author", Fate.UNCHANGED),
        ("SELECT count(*), max(id) FROM book", "recall", Fate.EMPTY),
        ("SELECT name FROM book ORDER BY author_id DESC LIMIT 1", "review", Fate.UNSETTLED),
        (
            "SELECT a.id, count(b.id) FROM author a LEFT JOIN book b ON b.author_id = a.id GROUP BY 1",
            "review",
            Fate.UNSETTLED,
        ),
    ],
)
def test_what_cannot_be_mended_is_dropped(expanded, engine, gold, table, fate):
    candidate = expanded(gold, table, engine)
    assert (candidate.fate, candidate.task) == (fate, "")


def test_the_command_counts_what_it_mended_and_dropped(workspace, add_library, name):
    seeds = task(gold="SELECT count(*) FROM copy"), task("t2", "SELECT room FROM shelf")
    arguments = "morph", "joins", add_library(*seeds, more=SHELVES), "--name"
    found = json.loads(run_birdplay(workspace.home, *arguments, name, "--json").stdout)
    assert (found["kept"], found["mended"], found["unsound"]) == (1, 1, 1)
    assert found["mends"] == {"grouped": 0, "condition": 1}
    said = run_birdplay(workspace.home, *arguments, f"{name}p", "--filter", "sqlmorph").stdout
    assert "2 tasks" in said and "SQLMorph’s own filter" in said


def test_a_renamed_official_database_keeps_its_rule_and_its_zone(workspace, tmp_path, name):
    dump = """
    CREATE TABLE electrical (moment timestamptz);
    CREATE TABLE inverter (label text);
    INSERT INTO electrical VALUES ('2020-01-01 00:00+00');
    """
    record = task(
        gold="SELECT extract(hour FROM moment) FROM electrical", selected_database="solar"
    )
    (tmp_path / "solar").mkdir()
    (tmp_path / "solar/solar.sql").write_text(dump)
    write_jsonl(tmp_path / "bird_interact_data.jsonl", [record])
    workspace.import_dataset(tmp_path, f"{name}0")
    workspace.morphs.names(f"{name}0", name)
    renamed = workspace.dataset(name)
    assert "electrical" not in renamed.databases[0].schema_text
    assert renamed.tasks[0].scoring == "interact"
    assert workspace.sql(name, "solar", renamed.tasks[0].sol_sql[0]).rows == (("8",),)
