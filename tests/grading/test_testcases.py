import os

import psutil
import pytest

from birdplay.grading.phase_setup import PhaseSetup
from birdplay.tasks.task import Task
from tests.support import eventually, python_test, task

GOLD = "DELETE FROM items WHERE price > 2"
TWO_LEFT = 'assert execute_queries("SELECT count(*) FROM items", db_name, conn)[0] == [(2,)], "two"'


@pytest.fixture(scope="module")
def grade(workspace, add_dataset):
    database = workspace.dataset(add_dataset(task())).databases[0]

    def grade(answer, *tests, within=workspace):
        record = task(gold=GOLD, category="Management", test_cases=list(tests))
        return within._runtime.grader.grade(
            PhaseSetup.first(database, Task.model_validate(record)), [answer]
        )

    return grade


def test_any_sql_that_satisfies_the_tests_passes(grade):
    verdict = grade("DELETE FROM items WHERE name = 'cherry'", python_test(TWO_LEFT))
    assert (verdict.outcome, verdict.strict) == ("pass", True)


def test_every_test_must_pass_and_the_first_failure_is_kept_for_later(grade):
    verdict = grade("SELECT 1", python_test("pass"), python_test(TWO_LEFT))
    assert (verdict.outcome, verdict.error) == ("wrong", None)
    assert verdict.detail == "Test 2 raised AssertionError: two"


def test_a_submission_that_fails_is_not_tested(grade):
    assert grade("DELETE FROM absent", python_test("pass")).outcome == "error"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("  def test_case():\n  pass", "IndentationError"),
        ("x = 1", "defines no function"),
        (python_test("raise SystemExit(0)"), "SystemExit"),
        (python_test("import os; os._exit(0)"), "ended their own process"),
    ],
)
def test_a_test_that_the_gold_cannot_pass_is_a_broken_task(grade, source, reason):
    verdict = grade(GOLD, source)
    assert verdict.outcome == "broken_task"
    assert reason in verdict.detail


def test_a_submission_that_passes_pays_even_where_the_gold_fails(grade):
    assert grade(
        "TRUNCATE items", python_test('assert execute_queries("TABLE items")[0] == []')
    ).official


@pytest.mark.parametrize("line", ["while True: pass", 'execute_queries("SELECT pg_sleep(50)")'])
def test_tests_are_stopped_at_their_time_limit(grade, open_workspace, line):
    verdict = grade(GOLD, python_test(line), within=open_workspace(test_timeout=0.5))
    assert "time limit of 0.5 s" in verdict.detail


def test_tests_run_in_another_process_with_only_the_sandboxs_rights(grade, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "secret")
    source = python_test(
        "import os",
        f"assert os.getpid() != {os.getpid()} and 'PGPASSWORD' not in os.environ",
        "print('noise'); os.system('echo noise')",
        "assert 'permission denied' in execute_queries(\"SELECT pg_ls_dir('.')\", db_name, conn)[1]",
        "assert execute_queries('SELECT current_database()', db_name, conn)[0] == [(db_name,)]",
    )
    assert grade(GOLD, source).detail is None


@pytest.mark.parametrize("end", ["pass", "os._exit(0)", "os.kill(os.getpid(), 9)", "os.fork()"])
def test_a_run_of_tests_leaves_nothing_to_the_next(grade, tmp_path, end):
    untidy = python_test(
        "import os, subprocess",
        "json.loads, os.environ['LEFT'] = lambda text, loads=json.loads: loads(text), 'yes'",
        f"open({str(tmp_path / 'pid')!r}, 'w').write(str(subprocess.Popen(['sleep', '60']).pid))",
        "open('left', 'w').close()",
        end,
    )
    grade(GOLD, untidy)
    tidy = python_test(
        "import os",
        "assert json.loads.__name__ == 'loads' and 'LEFT' not in os.environ and not os.listdir()",
    )
    assert [grade(GOLD, tidy).detail for _ in range(2)] == [None, None]
    assert eventually(lambda: has_ended(int((tmp_path / "pid").read_text())))


def test_the_processes_that_wait_for_tests_end_with_the_workspace(grade, open_workspace, tmp_path):
    note = python_test(
        "import os", f"open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getppid()))"
    )
    workspace = open_workspace()
    assert grade(GOLD, note, within=workspace).passed
    host = psutil.Process(int((tmp_path / "pid").read_text()))
    assert eventually(host.children)
    both = [host, *host.children()]
    workspace.close()
    assert eventually(lambda: all(has_ended(each.pid) for each in both))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_official_helpers_are_in_scope(grade):
    source = python_test(
        "assert pred_query_result == [(Decimal('1.505'), date(2025, 1, 2))]",
        "assert preprocess_results(pred_query_result) == [(Decimal('1.51'), '2025-01-02')]",
        f"assert sol_sqls == [{GOLD!r}] and len(pred_sqls) == 1",
        "assert execute_queries(['SELECT 1', 'SELECT 2'], db_name, conn, None, '') == ([(2,)], None, False)",
        "assert execute_queries('ANALYZE items', db_name, conn) == (None, None, False)",
        "assert perform_query_on_postgresql_databases('SELECT 1', db_name, conn=conn) == ([(1,)], conn)",
        "sides = ['VALUES (1), (2)'], ['VALUES (2), (1)']",
        "assert (ex_base(*sides, db_name, conn), ex_base(*sides, db_name, conn, {'order': True})) == (1, 0)",
        "assert remove_round(remove_distinct(remove_comments(['/**/a distinct round(b)']))) == ['a b']",
        "assert json and re and datetime.now()",
    )
    assert grade("SELECT 1.505, DATE '2025-01-02'", source).detail is None


def test_conn_is_the_submissions_own_session_with_cursors_and_transactions(grade):
    source = python_test(
        "with conn.cursor() as cursor:",
        "    cursor.execute('INSERT INTO scratch VALUES (%s), (%s)', (\"it's \\\\\", None))",
        "    assert cursor.rowcount == 2",
        "    cursor.execute('TABLE scratch')",
        "    assert (cursor.description[0][0], cursor.fetchone()) == ('word', (\"it's \\\\\",))",
        "conn.rollback()",
        "assert execute_queries('TABLE scratch', db_name, conn)[0] == []",
    )
    assert grade("CREATE TEMP TABLE scratch (word text)", source).detail is None


@pytest.mark.parametrize("caught", ["Error", "IntegrityError", "errors.UniqueViolation"])
def test_a_test_can_catch_psycopg2s_exceptions(grade, caught):
    source = python_test(
        "import psycopg2.errors",
        "try: conn.cursor().execute('INSERT INTO items (id) VALUES (1)')",
        "except psycopg2.DataError: assert False",
        f"except psycopg2.{caught} as error: assert error.pgcode == '23505'",
        "else: assert False",
    )
    assert grade(GOLD, source).detail is None
