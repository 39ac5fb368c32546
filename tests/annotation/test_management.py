import threading

import pytest

from birdplay.annotation import edits
from birdplay.annotation.management import drafted
from birdplay.annotation.management.edits import add_check, remove_check, remove_checks, write_check
from birdplay.annotation.proof import Consequence
from birdplay.errors import InputError
from birdplay.session.events import Seat
from birdplay.tasks.checks import Check, checks_in
from tests.annotation.conftest import Annotator
from tests.support import python_test, read_jsonl, task, write_jsonl

GOLD = "UPDATE items SET price = price + 1 WHERE price < 2"
TOTAL = Check(title="Total", query="SELECT sum(price) FROM items", count=1, rows=[["9"]])
NEVER = threading.Event()


def checked(*tests, **fields):
    return task("t1", GOLD, category="Management", test_cases=list(tests), **fields)


@pytest.fixture
def author(team):
    ada = Annotator(team, "Ada", team.new_task("shop", "Ada").key)
    return ada.does(edits.write, "vague", "Raise the cheap prices.").does(edits.write, "gold", GOLD)


def adds(author, query, write=""):
    place = len(author.draft.checks)
    author.does(add_check, 1).does(write_check, 1, place, "query", query)
    author.does(write_check, 1, place, "write", write).editor.checks().update()
    return author.draft.checks[place]


@pytest.mark.parametrize(
    ("gold", "writes"),
    [
        ("-- Raise\nupdate items set price = 1", True),
        ("WITH gone AS (DELETE FROM items RETURNING *) SELECT * FROM gone", True),
        ("SELECT * INTO copy FROM items", True),
        ("CREATE VIEW v AS SELECT 1; SELECT * FROM v", True),
        ("CREATE TEMP TABLE t AS SELECT 1; SELECT * FROM t", False),
        ("SELECT 'insert into x', replace(name, 'a', 'b') FROM items FOR UPDATE", False),
        ("SELCT 1", False),
    ],
)
def test_a_gold_that_writes_is_told_from_a_query(gold, writes):
    assert drafted.writes(gold) is writes


def test_a_task_is_exported_and_graded_with_no_trust(workspace, author, name, tmp_path):
    author.does(edits.write, "next_request", "What do they cost now?")
    author.does(edits.write, "next_gold", "SELECT price FROM items")
    with pytest.raises(InputError, match="needs check queries"):
        author.finishes()
    author.editor.checks().accept()
    author.finishes().team.export(tmp_path / "out")

    record = read_jsonl(tmp_path / "out" / "bird_interact_data.jsonl")[-1]
    assert (record["category"], record["follow_up"]["category"]) == ("Management", "Query")
    assert "_M_" in record["instance_id"]
    assert tuple(map(Check.model_validate, record["checks"])) == checks_in(record["test_cases"])
    assert workspace.import_dataset(tmp_path / "out", name).warnings == []
    session = workspace.start_session(name, author.key)
    session.act("submit_sql", sql=f"{GOLD} OR id = 3")
    assert "cherry" not in repr(session.view())
    session.act("submit_sql", sql="UPDATE items SET price = 2.5 WHERE id < 3")
    session.act("submit_sql", sql="SELECT price FROM items")
    assert session.view().state.reward == 1
    assert session.review()[0].submissions[0][1].note == (
        "Check 3, “The other rows of items stay as they are”, gives other values than expected. "
        "Missing: (3, cherry, 4). Not expected: (3, cherry, 5)."
    )

    author.team.import_file(tmp_path / "out", "Bo")
    assert author.team.review(author.key, "Ada").differences == []


def test_checks_that_are_out_of_date_are_neither_played_nor_exported(author):
    author.editor.checks().accept()
    author.finishes().does(edits.write, "gold", GOLD.replace("+ 1", "+ 2"))

    assert author.editor.task.test_cases == ()
    assert [each.reason for each in author.team.gather().held_back] == [drafted.STALE]
    with pytest.raises(InputError, match="out of date"):
        author.editor.play(Seat.AGENT)
    author.editor.checks().update()
    assert author.editor.task.phase(1).checks[0].rows == (("1", "3.5"), ("2", "3.5"))
    author.does(edits.write, "gold", "SELECT name FROM items")
    assert not author.editor.task.is_management and not author.draft.faults


def test_checks_that_pass_the_untouched_database_block_done(author):
    adds(author, "SELECT count(*) FROM items")
    with pytest.raises(InputError, match="pass the untouched database"):
        author.finishes()
    adds(author, "SELECT min(price) FROM items")
    author.finishes()


@pytest.mark.parametrize(
    ("query", "write", "problem"),
    [
        ("SELECT nothing", "", "it gives an error"),
        ("SELECT random()::text", "", "differs from one run"),
        ("SELECT 1; SELECT 2", "", "one query"),
        ("SELECT 1", "DELETE FROM items; COMMIT", "may not end"),
        ("SELECT int4range(1, 2)", "", "cast to text"),
    ],
)
def test_a_check_that_cannot_judge_says_why(author, query, write, problem):
    assert problem in adds(author, query, write).problem
    assert author.draft.unfinished == ["The gold does not pass check 1."]
    assert author.does(remove_check, 1, 0).draft.checks == ()


def test_a_reading_is_proved_by_the_database_that_it_leaves(author):
    def proof(sql):
        return author.editor.checks().prove(sql, NEVER)

    other = GOLD.replace("< 2", "< 5")
    assert proof(other) == (Consequence.CHANGES, "They differ in items.")
    assert proof(GOLD.replace("< 2", "< 3")).consequence is Consequence.SAME
    adds(author, "SELECT min(price) FROM items")
    author.marks("cheap", "price < 2").does(edits.add_reading, "cheap")
    author.does(edits.write_reading, "cheap", 0, "sql_snippet", "price < 5")
    assert author.editor.checks().unnoticed(NEVER) == [
        "Reading 1 of “cheap” leaves another database, but the checks do not notice. "
        "They differ in items."
    ]
    author.does(remove_checks, 1).editor.checks().accept()
    assert proof(other).consequence is Consequence.CHANGES


def test_a_dataset_keeps_its_own_tests_until_checks_replace_them(workspace, add_dataset):
    code = python_test("assert True")
    ada = Annotator(workspace.annotations(add_dataset(checked(code))), "Ada")
    assert ada.does(edits.write, "gold", f"{GOLD} ").finishes().editor.task.test_cases == (code,)
    ada.editor.checks().accept()
    assert ada.editor.task.phase(1).checks


@pytest.mark.parametrize(
    "edit",
    [
        lambda test: test + "import os\n",
        lambda test: test.replace("assert same and", "assert"),
        lambda test: test.replace("'count': 1", "'count': int(1)"),
        lambda test: test.replace("'count': 1,", "'count': 1, 'count': 1,"),
        lambda test: test.replace("'digest': '',", "'digest': ''}; print(1); x = {"),
    ],
)
def test_an_edited_test_is_code(edit):
    assert checks_in([TOTAL.as_test()]) == (TOTAL,)
    assert checks_in([TOTAL.as_test(), edit(TOTAL.as_test())]) == ()


def test_only_the_data_inside_the_test_judges(workspace, add_dataset, tmp_path):
    lax = [TOTAL.model_dump(mode="json") | {"rows": [["7"]]}]
    code = checked(TOTAL.as_test(), python_test("pass"), checks=lax) | {"instance_id": "t2"}
    name = add_dataset(checked(TOTAL.as_test(), checks=lax), code, trust_tests=False)
    answers = [{"instance_id": each, "pred_sqls": [GOLD]} for each in ("t1", "t2")]
    run = workspace.grade(name, write_jsonl(tmp_path / "answers.jsonl", answers))
    assert [each.verdict.outcome for each in run.results] == ["pass", "untrusted_tests"]


def test_check_finds_checks_that_doing_nothing_passes(workspace, add_dataset):
    idle = Check(query="SELECT 1", count=1, rows=[["1"]])
    report = workspace.check(add_dataset(checked(idle.as_test()), trust_tests=False))
    assert [each.kind for each in report.findings] == ["passes_untouched"]


def test_renamed_checks_are_still_data(workspace, author, name, tmp_path):
    author.does(edits.write, "next_request", "Add a column shelf, which is 1 by default.")
    author.does(edits.write, "next_gold", "ALTER TABLE items ADD shelf integer DEFAULT 1")
    for phase in (1, 2):
        author.editor.checks(phase).accept()
    author.finishes().team.export(tmp_path / "out")
    workspace.import_dataset(tmp_path / "out", f"{name}0")

    workspace.morphs.names(
        f"{name}0", name, renames={"shop.items": "itm", "shop.items.price": "prc"}
    )

    tasks = [each for each in workspace.dataset(name).tasks if each.is_management]
    assert tasks and all("prc FROM itm" in each.phase(1).checks[0].query for each in tasks)
    assert workspace.run(name, agent="oracle", tasks=[tasks[0].key]).summary["reward"] == 1
