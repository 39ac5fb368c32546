"""Tasks that check queries judge, once they have left Annotate."""

from pathlib import Path

import pytest

from birdplay.db.result import Column, Result
from birdplay.db.values import TEXT_TYPE
from birdplay.grading import label_checks
from birdplay.grading.checks import mismatch
from birdplay.tasks.checks import Check
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.task import Conditions, Phase
from tests.annotation.test_management import GOLD, checked
from tests.support import write_jsonl

EXPORTED = Path(__file__).with_name("exported_test_case.txt").read_text("utf-8")
"""As users have it in their datasets, so it must never be written anew."""


@pytest.fixture
def dataset(add_dataset):
    return add_dataset(checked(EXPORTED), trust_tests=False)


def test_an_exported_test_case_judges_without_trust(workspace, dataset):
    session = workspace.start_session(dataset, "t1")
    session.act("submit_sql", sql=f"{GOLD} OR id = 3")
    session.act("submit_sql", sql="UPDATE items SET price = 2.5 WHERE id < 3")
    assert [verdict.passed for _, verdict in session.review()[0].submissions] == [False, True]


def test_answers_are_explained_and_regraded_by_a_correction(workspace, dataset, tmp_path):
    answer = f"{GOLD} OR id = 3"
    file = write_jsonl(tmp_path / "answers.jsonl", [{"instance_id": "t1", "pred_sqls": [answer]}])
    run = workspace.grade(dataset, file)
    (explanation,) = workspace.explain(run)
    assert "id = 3" in explanation.sentence
    assert workspace.run(dataset, agent="oracle").summary["reward"] == 0.7

    workspace.annotations(dataset).dispute("t1", "Bo", "All.", "UPDATE items SET price = price + 1")
    regraded = workspace.regrade(run, disputes=True)
    assert ([each.reward > 0 for each in regraded.flipped], regraded.warnings) == ([True], [])


@pytest.mark.parametrize(
    ("gold", "warns"),
    [
        ("CREATE TABLE log (at timestamp DEFAULT now())", False),
        ("UPDATE items SET seen = CURRENT_TIMESTAMP", False),
        ("INSERT INTO log VALUES (1, now())", False),
        ("UPDATE items SET seen = now() WHERE due < current_date", True),
        ("CREATE VIEW late AS SELECT * FROM items WHERE due = current_date", True),
    ],
)
def test_a_gold_that_only_stores_the_time_is_not_at_fault(gold, warns):
    phase = Phase("Do it.", (gold,), Conditions(), (), (EXPORTED,))
    assert bool(list(label_checks.of_text(phase, Dialect.POSTGRES))) is warns


def gives(*rows):
    return Result(tuple(Column("", TEXT_TYPE) for _ in rows[0]), rows)


@pytest.mark.parametrize(
    ("expected", "given", "passes"),
    [
        (["15648.7026", "2"], ["2.00001", "15648.71"], True),
        (["15648.7026"], ["15649"], False),
        (["0.1234"], ["0.1235"], True),
        (["0.1234"], ["0.1236"], False),
        (["1000000"], ["1000001"], False),
        (["1.5", "1.5"], ["1.5", "2.5"], False),
        (["0.0001"], [None], False),
    ],
)
def test_an_approximate_check_allows_only_a_fraction_to_be_a_little_off(expected, given, passes):
    check = Check(approximate=True, count=len(expected), rows=[[each] for each in expected])
    assert (mismatch(check, gives(*((each,) for each in given))) is None) is passes


def test_a_change_in_a_wide_row_is_named_by_its_column():
    check = Check(columns=("id", "name", "stock", "gone"), count=1, rows=[["3", "fig", "9", "0"]])
    assert mismatch(check, gives(("3", "fig", "9", None))).endswith(
        "Where id is 3, gone is NULL, not 0."
    )
