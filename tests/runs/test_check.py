import json

import pytest

from birdplay.grading import label_checks
from birdplay.tasks.task import Task
from tests.support import SHOP, python_test, run_birdplay, task

ORDERED = {"conditions": {"order": True}}
INTERACT = {"scoring": "interact"}
MANAGED = {"category": "Management"}
LOTS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10001) SELECT i FROM n"


def labelled(**label):
    return {"user_query_ambiguity": {"critical_ambiguity": [label]}}


CASES = {
    "sound": ("SELECT name FROM items ORDER BY price DESC, id LIMIT 2", ORDERED, []),
    "tie of equal rows": ("SELECT price FROM items ORDER BY price LIMIT 1", ORDERED, []),
    "clock in words": (
        "SELECT 'now()', 1 AS known WHERE 'today' IN ('now', 'today') -- current_date",
        {},
        [],
    ),
    "error": ("SELECT nothing FROM items", {}, ["gold_error"]),
    "preparation": ("SELECT 1", {"preprocess_sql": "nonsense"}, ["gold_error"]),
    "rewritten": (
        "SELECT name FROM items WHERE 1 IS DISTINCT FROM 2",
        INTERACT,
        ["gold_fails_grader"],
    ),
    "rewritten, but strict": ("SELECT 1 WHERE 1 IS DISTINCT FROM 2", {}, ["gold_rewritten"]),
    "distinct": ("SELECT COUNT( DISTINCT price) FROM items", {}, ["gold_rewritten"]),
    "rounded": ("SELECT ROUND(AVG(price), 0) FROM items", INTERACT, ["gold_rewritten"]),
    "harmless rewrite": ("SELECT DISTINCT ROUND(price, 2) FROM items", INTERACT, []),
    "clean-up": (
        "SELECT 1",
        {"clean_up_sqls": "DROP TABLE absent", "follow_up": {"query": "?", "sol_sql": "SELECT 2"}},
        ["gold_error"],
    ),
    "empty": ("SELECT name FROM items WHERE id < 0", {}, ["gold_empty"]),
    "clock": ("SELECT CURRENT_DATE", {}, ["reads_clock"]),
    "tied order": ("SELECT name FROM items ORDER BY price", ORDERED, ["order_undetermined"]),
    "no order": ("SELECT name FROM items", ORDERED, ["order_undetermined"]),
    "cut": ("SELECT name FROM items ORDER BY price LIMIT 1", {}, ["limit_cuts_tie"]),
    "inner cut": (
        "WITH t AS (SELECT * FROM items) SELECT (SELECT name FROM t ORDER BY price DESC LIMIT 1 OFFSET 2)",
        {},
        ["limit_cuts_tie"],
    ),
    "many": (LOTS, {}, ["truncated"]),
    "asserts": (
        "SELECT 1",
        {**MANAGED, "test_cases": [python_test("assert False")]},
        ["gold_fails_grader"],
    ),
    "crashes": ("SELECT 1", {**MANAGED, "test_cases": [python_test("1 / 0")]}, ["test_error"]),
    "indented": ("SELECT 1", {**MANAGED, "test_cases": [" x = 1"]}, ["test_error"]),
    "labels": (
        "SELECT 1",
        labelled(term="stuff", sql_snippet="LIMIT 2"),
        ["term_not_in_query", "snippet_not_in_gold"],
    ),
    "fine labels": ("SELECT  1", labelled(term="THE things", sql_snippet="select\n1"), []),
    "knowledge": ("SELECT 1", {"external_knowledge": [4]}, ["unknown_knowledge"]),
}


@pytest.fixture(scope="module")
def findings(workspace, add_either):
    name = add_either(*(task(key, gold, **fields) for key, (gold, fields, _) in CASES.items()))
    report = workspace.check(name)
    assert workspace.last_check(name) == report and not report.passed
    return report.findings


@pytest.mark.parametrize("case", CASES)
def test_each_fault_is_found_and_nothing_else(findings, case):
    kinds = [each.kind for each in findings if each.task == case]
    # Where the SQL leaves a choice, another plan may or may not make another.
    loose = {"order_undetermined", "limit_cuts_tie"} & set(kinds)
    assert [kind for kind in kinds if not loose or kind != "plan_dependent"] == CASES[case][2]


@pytest.mark.parametrize(
    "gold",
    [
        "now()",
        "'now'::date",
        "date 'today'",
        'date("now")',
        "strftime('%Y')",
        "strftime('%Y', 'now')",
        "age(born)",
        "julianday()",
    ],
)
def test_every_way_to_read_the_clock_is_found(gold):
    phase = Task.model_validate(task(gold=f"SELECT {gold}")).phase(1)
    for dialect in ("postgres",) if "::" in gold else ("postgres", "sqlite"):
        assert [kind for kind, _ in label_checks.of_text(phase, dialect)] == ["reads_clock"]


def test_a_tie_comes_with_its_rows(findings):
    detail = next(each.detail for each in findings if each.task == "cut")
    assert "(apple)" in detail and "(Banana)" in detail


def test_a_result_that_follows_the_plan_is_found(workspace, add_dataset, add_sqlite):
    dumps = {"a.sql": f"{SHOP} UPDATE items SET id = 0 WHERE id = 3"}
    for name in (
        add_dataset(task(gold="SELECT string_agg(name, '') FROM items WHERE id >= 0"), dumps=dumps),
        add_sqlite(task(gold="SELECT group_concat(name) FROM items")),
    ):
        assert [each.kind for each in workspace.check(name).findings] == ["plan_dependent"]


def test_empty_tables_and_repeated_ids_are_found(workspace, add_dataset):
    count = "SELECT count(*) FROM public.hollow"
    filled = task("filled", count, preprocess_sql="INSERT INTO hollow VALUES (1)")
    tasks = (task("reads", count), filled, filled, task("reads", selected_database="zoo"))
    name = add_dataset(*tasks, dumps={"a.sql": "CREATE TABLE hollow (a int)"})
    assert [(f.database, f.task, f.kind) for f in workspace.check(name).findings] == [
        ("shop", None, "empty_table"),
        ("shop", "reads", "duplicate_id"),
        ("shop", "reads", "empty_table"),
        ("shop", "filled", "duplicate_id"),
        ("zoo", "reads", "duplicate_id"),
    ]


def test_untrusted_tests_are_not_run(workspace, add_dataset, tmp_path):
    test = python_test(f"open({str(tmp_path / 'ran')!r}, 'w')")
    report = workspace.check(add_dataset(task(**MANAGED, test_cases=[test]), trust_tests=False))
    assert "not trusted" in report.warnings[0] and not list(tmp_path.iterdir())


def test_a_check_that_can_run_no_gold_says_so_and_fails(workspace, add_dataset):
    name = add_dataset(task(gold=None), task("t2", selected_database="zoo"))
    printed = run_birdplay(workspace.home, "check", name)
    assert printed.returncode == 1 and printed.stdout.startswith("No task could be checked")


def test_a_check_says_how_many_tasks_it_reached(workspace, add_dataset):
    report = workspace.check(add_dataset(task(), task("t2", gold=None)))
    assert report.passed and report.coverage.startswith("Only 1 of 2 tasks")


def test_the_public_follow_up_has_a_broken_test(workspace, alien):
    problems = [f for f in workspace.check("alien").findings if not f.kind.is_warning]
    assert [(f.task, f.phase, f.kind) for f in problems] == [("M_1", 2, "test_error")]


@pytest.mark.parametrize(
    ("fields", "code"), [(labelled(term="stuff"), 0), ({"gold": "SELECT ("}, 1)]
)
def test_the_command_fails_only_for_more_than_warnings(workspace, add_dataset, fields, code):
    printed = run_birdplay(workspace.home, "check", add_dataset(task(**fields)), "--json")
    (finding,) = json.loads(printed.stdout)["findings"]
    assert (printed.returncode, finding["task"], finding["phase"]) == (code, "t1", 1)


def test_a_gold_with_no_result_and_no_tests_says_what_it_needs(workspace, add_either):
    name = add_either(task(gold="UPDATE items SET price = 0"))
    (finding,) = workspace.check(name).findings
    session = workspace.start_session(name, "t1")
    session.act("submit_sql", sql="UPDATE items SET price = 0")
    assert "test cases" in finding.detail and "test cases" in session.events()[-1].verdict.detail
