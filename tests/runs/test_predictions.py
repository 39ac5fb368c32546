import pytest

from birdplay import InputError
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
        "3": "error",
        "4": "missing",
        "bare": "no_gold",
        "code": "untrusted_tests",
        "zoo/1": "no_database",
    }
    assert run.summary["official"] == 1 / 7
    assert "stray" in run.warnings[0]
    assert workspace.graded_run(run.id) == run


def test_lines_can_be_matched_by_position(workspace, dataset, tmp_path):
    file = write_jsonl(tmp_path / "p.jsonl", [{"pred_sqls": []}, {"pred_sqls": RIGHT}])
    results = workspace.grade(dataset, file, keys="position").results
    assert [result.verdict.outcome for result in results[:2]] == ["missing", "pass"]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ({"instance_id": "1", "pred_sqls": RIGHT}, "ambiguous"),
        ({"instance_id": "2", "pred_sqls": ["SELECT 0"]}, "line 1 has other SQL"),
        ({"instance_id": "3", "sql": RIGHT}, "pred_sqls is missing"),
        ({"instance_id": "3", "pred_sqls": [{}]}, "pred_sqls.0"),
    ],
)
def test_a_bad_line_is_named(workspace, dataset, tmp_path, line, problem):
    file = write_jsonl(tmp_path / "p.jsonl", [{"instance_id": "2", "pred_sqls": RIGHT}, line])
    with pytest.raises(InputError, match=f"line 2: .*{problem}"):
        workspace.grade(dataset, file)
