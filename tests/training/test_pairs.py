import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from birdplay.db.result import Limits
from birdplay.errors import InputError
from birdplay.tasks.dataset import Dialect
from birdplay.training.pairs import pair_of, usable
from birdplay.training.target_text import target_text
from tests.support import task

TABLES = 'CREATE TABLE Users (ID int, "Age" int); CREATE TABLE orders (id int, user_id int); CREATE VIEW v AS SELECT 1 AS one;'
SCHEMA = "schema: | shop | users : id , age | orders : id , user_id"


def first_input(workspace, name, *, evidence):
    dataset = workspace.dataset(name)
    return pair_of(dataset, dataset.tasks[0], workspace._services.tables, evidence=evidence).input


def question(text, **fields):
    return task(query=text, amb_user_query="", **fields)


def test_the_input_lists_tables_as_they_were_created(workspace, add_dataset, add_sqlite):
    asked = question(" Who is old?\n", evidence="old means age > 60")
    for name in add_dataset(asked, dumps={"a.sql": TABLES}), add_sqlite(asked, script=TABLES):
        assert first_input(workspace, name, evidence=False) == f"Who is old? ; {SCHEMA}"
        assert (
            first_input(workspace, name, evidence=True)
            == f"Who is old? ; evidence: old means age > 60; {SCHEMA}"
        )


@pytest.mark.parametrize(("asked", "evidence"), [("Who?", ""), ("What is a || b?", "a is age")])
def test_the_evidence_always_has_its_place(workspace, add_sqlite, asked, evidence):
    name = add_sqlite(question(asked, evidence=evidence), script=TABLES)
    expected = f"{asked} ; evidence: {evidence}; {SCHEMA}"
    assert first_input(workspace, name, evidence=True) == expected


def test_a_knowledge_base_gives_the_entries_that_the_question_names(workspace, add_dataset):
    entries = [
        {"id": n, "knowledge": name, "description": "About it.", "definition": f"Rule\n{n}."}
        for n, name in enumerate(["Cheap item", "Net Price (NP)", "Tax", "It"])
    ]
    name = add_dataset(task(query="The NP of cheap items."), knowledge=entries)
    assert first_input(workspace, name, evidence=True).startswith(
        "The NP of cheap items. ; evidence: Cheap item: About it. Rule 0.; "
        "Net Price (NP): About it. Rule 1.; schema: "
    )


@pytest.mark.parametrize(
    ("dialect", "gold", "target"),
    [
        (
            "sqlite",
            ["SELECT Name ,  Age FROM Users WHERE City = 'New York City'"],
            "select name, age from users where city = 'New York City'",
        ),
        ("sqlite", ["SELECT A ,B, C,D"], "select a ,b, c,d"),
        (
            "sqlite",
            ['SELECT "A  B C", `Free  Meal (K-12)`'],
            'select "A  B C", `free  meal (k-12)`',
        ),
        ("sqlite", ["SELECT [It's  É] , 'a , B''s C'"], "select [it's  É], 'a , B''s C'"),
        ("sqlite", ["SELECT X'AB' -- It's\n, 1/* A */AS B;\n"], "select X'AB', 1 as b;"),
        ("postgres", ["SELECT E'It\\'s  A', $A$ B  C $A$"], "select E'It\\'s  A', $A$ B  C $A$"),
        ("postgres", ["SELECT A[B] /* /* ' */ */ , Ärger"], "select a[b], Ärger"),
        ("postgres", ["SELECT 'A'\n  'B'"], "select 'A'\n'B'"),
        (
            "postgres",
            ["DROP TABLE T -- Go", "-- No", "END;", "SELECT 1"],
            "drop table t; end; select 1",
        ),
    ],
)
def test_the_target(dialect, gold, target):
    assert target_text(gold, Dialect(dialect)) == target


WORDS = st.sampled_from(["SELECT", "T1.Name", ",", "(", ")", "COUNT(*)", ">=", "'Usa'", "1", ";"])


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.tuples(WORDS, st.sampled_from([" ", "  ", "\t"])), min_size=1))
def test_without_long_literals_the_target_is_the_baselines(parts):
    sql = "".join(map("".join, parts))
    lowered = re.sub(r"""\b(?<!['"])\w+(?!['"])\b""", lambda word: word[0].lower(), sql)
    expected = re.sub(" ,(?= )", ",", " ".join(lowered.split()))
    assert target_text([sql], Dialect.SQLITE) == expected


def assert_same_results(workspace, name, golds=None):
    dataset, limits = workspace.dataset(name), Limits(60, 100_000)
    for each in usable(dataset, dataset.tasks).tasks:
        database = dataset.database(each.selected_database)
        with workspace._runtime.sandboxes.open(database) as snapshot:
            for gold in golds or [each.sol_sql] * (not each.is_management):
                wanted = snapshot.run(gold, limits)
                found = snapshot.run([target_text(gold, database.dialect)], limits)
                assert not (golds and wanted.error), gold
                assert (found.rows, bool(found.error)) == (wanted.rows, bool(wanted.error)), gold


def test_any_literal_name_and_comment_keeps_its_meaning(workspace, add_either):
    name = add_either(task())
    pieces = st.lists(st.sampled_from([*"Aé É,;'\"`$\\\n", "--", "/*", "*/", " , "]), min_size=1)

    @settings(derandomize=True, max_examples=60, deadline=None)
    @given(pieces.map("".join))
    def check(text):
        literal, quoted = text.replace("'", "''"), text.replace('"', '""')
        comment = text.replace("\n", " ")
        sql = f'SELECT T."{quoted}" -- {comment}\n , \'{literal}\' FROM (SELECT 7 AS "{quoted}") T'
        assert_same_results(workspace, name, [[sql]])

    check()


@pytest.mark.parametrize("source", ["bird", "alien", "demo", "spider"])
def test_real_targets_give_what_their_gold_gives(workspace, request, name, source):
    if source == "spider":
        workspace.import_dataset(request.getfixturevalue("data") / source, name)
    elif source != "demo":
        request.getfixturevalue(source)
    assert_same_results(workspace, name if source == "spider" else source)


def test_tasks_that_give_no_example_are_counted_by_reason(workspace, add_sqlite):
    elsewhere = task("e", selected_database="gone")
    tasks = task("a"), task("b", gold=""), task("c", gold="-- To do"), task("d", query="")
    dataset = workspace.dataset(add_sqlite(*tasks, elsewhere))
    found = usable(dataset, dataset.tasks)
    assert [each.instance_id for each in found.tasks] == ["a"]
    assert found.warnings == [
        "Left out 2 of 5 tasks. A task without gold SQL has no answer to teach.",
        "Left out 1 of 5 tasks. A task with only a vague request would teach a model to guess.",
        "Left out 1 of 5 tasks. A task whose database was not imported has no schema to show.",
    ]
    with pytest.raises(InputError, match=r"No chosen task of .* example\. A task without gold"):
        usable(dataset, dataset.tasks[1:])
