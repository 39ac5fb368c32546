import pytest

from birdplay import InputError
from birdplay.reporting import facts
from tests.support import task, write_jsonl

RIGHT = ["SELECT name FROM items"]


@pytest.fixture(scope="module")
def dataset(add_dataset):
    return add_dataset(
        task("1"),
        task("2"),
        task("3"),
        task("4"),
        task("bare", None),
        task("code", category="Management", test_cases=["x"]),
        task("1", selected_database="zoo"),
        trust_tests=False,
    )


def test_every_task_gets_an_outcome_and_counts_in_the_score(workspace, dataset, tmp_path):
    lines = [
        {"instance_id": 1, "selected_database": "shop", "pred_sqls": ["SELECT 0", *RIGHT]},
        {"instance_id": "2", "pred_sqls": "SELECT 0"},
        {"instance_id": "3", "pred_sqls": [""]},
        {"instance_id": "stray", "pred_sqls": RIGHT},
    ]
    run = workspace.grade(dataset, write_jsonl(tmp_path / "p.jsonl", lines))
    assert {result.task: result.verdict.outcome for result in run.results} == {
        "shop/1": "pass",
        "2": "wrong",
        "3": "missing",
        "4": "missing",
        "bare": "no_gold",
        "code": "untrusted_tests",
        "zoo/1": "no_database",
    }
    assert run.summary["official"] == 1 / 7
    assert "stray" in run.warnings[0]
    assert workspace.graded_run(run.id) == run
    assert run.summary == workspace.played_run(run.id).summary


def test_the_gradable_part_follows_a_runs_results(workspace, dataset, tmp_path):
    file = write_jsonl(tmp_path / "p.jsonl", [{"pred_sqls": RIGHT}] * 7)
    run = workspace.grade(dataset, file, keys="position")
    assert len(run.gradable.results) == 4
    assert len(run.with_results(run.results[:1]).gradable.results) == 1


def test_a_run_with_every_prediction_missing_scores_0_everywhere(workspace, dataset, tmp_path):
    file = write_jsonl(tmp_path / "p.jsonl", [{"pred_sqls": []}] * 7)
    run = workspace.grade(dataset, file, keys="position")
    for summary in (run.summary, run.summary["of_gradable"]):
        assert (summary["official"], summary["strict"]) == (0, 0)
    assert facts.headline(run)["Official"] == "0.0%"


def test_lines_can_be_matched_by_position(workspace, dataset, tmp_path):
    file = write_jsonl(tmp_path / "p.jsonl", [{"pred_sqls": []}, *[{"pred_sqls": RIGHT}] * 6])
    results = workspace.grade(dataset, file, keys="position").results
    assert [result.verdict.outcome for result in results[:2]] == ["missing", "pass"]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ({"instance_id": "1", "pred_sqls": RIGHT}, "ambiguous"),
        ({"instance_id": "2", "pred_sqls": ["SELECT 0"]}, "line 1 has other SQL"),
        ({"instance_id": "3", "sql": RIGHT}, "pred_sqls is missing"),
    ],
)
def test_a_bad_line_is_named(workspace, dataset, tmp_path, line, problem):
    file = write_jsonl(tmp_path / "p.jsonl", [{"instance_id": "2", "pred_sqls": RIGHT}, line])
    with pytest.raises(InputError, match=f"line 2: .*{problem}"):
        workspace.grade(dataset, file)


@pytest.mark.parametrize("nothing", [None, 0, False, 1.5, [], [None], {"error": "refused"}])
def test_a_prediction_that_is_no_text_is_missing(workspace, add_sqlite, tmp_path, nothing):
    name = add_sqlite(
        task("0", scoring="bird_ex"), task("1", "SELECT 1 WHERE 0", scoring="bird_ex")
    )
    lines = [{"instance_id": "0", "pred_sqls": RIGHT}, {"instance_id": "1", "pred_sqls": nothing}]
    for records in (lines, [{"0": RIGHT[0], "1": nothing}]):
        run = workspace.grade(name, write_jsonl(tmp_path / "p.json", records))
        assert [each.verdict.outcome for each in run.results] == ["pass", "missing"]


@pytest.fixture(scope="module")
def followed(add_dataset):
    follow_up = {"query": "How many now?", "sol_sql": ["SELECT count(*) FROM items"]}
    first = "DELETE FROM items WHERE id = 1 RETURNING name"
    return add_dataset(task("1", first, follow_up=follow_up), task("2"))


@pytest.mark.parametrize(
    ("file", "phase", "outcomes"),
    [
        ("sql_results_fu.jsonl", None, ["pass", "no_gold"]),
        ("sql_results_FU_debug.jsonl", None, ["pass", "no_gold"]),
        ("mine.jsonl", 2, ["pass", "no_gold"]),
        ("lite_full.jsonl", None, ["wrong", "missing"]),
        ("sql_results_fu.jsonl", 1, ["wrong", "missing"]),
    ],
)
def test_follow_ups_are_graded_after_the_first_gold(
    workspace, followed, tmp_path, file, phase, outcomes
):
    path = write_jsonl(tmp_path / file, [{"instance_id": "1", "pred_sqls": ["SELECT 2"]}])
    run = workspace.grade(followed, path, phase=phase)
    assert [each.verdict.outcome for each in run.results] == outcomes


def test_a_graded_follow_up_is_debugged_and_timed_as_one(workspace, followed, tmp_path):
    path = write_jsonl(tmp_path / "a_fu.jsonl", [{"instance_id": "1", "pred_sqls": ["SELECT 2"]}])
    run = workspace.runs.measure(workspace.grade(followed, path).id, ves=True, repeats=2)
    case = workspace.debugger.case(run.results[0].case)
    assert (case.phase, case.passed(2), case.attempt.strict) == (2, True, True)
    assert workspace.debugger.diagnose(case, 2).verdict.passed and case.attempt.speed.executing
