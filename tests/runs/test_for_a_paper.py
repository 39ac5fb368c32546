"""A run's table, a part of a run, and labels and disputes that a program makes."""

import csv
import io
import json

import pytest

from birdplay import InputError
from tests.support import read_jsonl, run_birdplay, task, write_jsonl

GOLD = "SELECT name FROM items WHERE price > 2"
ANSWERS = {
    "right": GOLD,
    "wrong": '-- "dear", I think\nSELECT name FROM items WHERE price < 2',
    "error": "SELECT nope FROM items",
}


@pytest.fixture(scope="module")
def name(add_sqlite):
    tiers = {"right": "Simple", "wrong": "Hard", "error": "Hard", "missing": "Simple"}
    return add_sqlite(
        *(
            task(id_, GOLD, difficulty_tier=tier, query="=Dear ones, é")
            for id_, tier in tiers.items()
        )
    )


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    lines = [{"instance_id": id_, "pred_sqls": [sql]} for id_, sql in ANSWERS.items()]
    return write_jsonl(tmp_path_factory.mktemp("answers") / "answers.jsonl", lines)


def rows_of(workspace, run):
    text = workspace.runs.as_csv(run).decode("utf-8-sig")
    return {row["task"]: row for row in csv.DictReader(io.StringIO(text, newline=""))}


def test_the_table_holds_the_texts_after_the_earlier_columns(workspace, name, answers):
    run = workspace.grade(name, answers)
    rows = rows_of(workspace, run)
    names = list(rows["right"])
    start = names.index("comparable") + 1
    assert names[start : start + 5] == ["question", "gold", "prediction", "error", "explanation"]
    assert (rows["wrong"]["question"], rows["wrong"]["gold"]) == ("'=Dear ones, é", GOLD)
    assert rows["wrong"]["prediction"] == f"'{ANSWERS['wrong']}"
    assert rows["wrong"]["explanation"] == "It gives another result than the gold."
    assert "no such column: nope" in rows["error"]["error"]
    assert (rows["missing"]["prediction"], rows["right"]["error"]) == ("", "")
    (explained,) = workspace.explain(run, tasks=["wrong"])
    assert rows_of(workspace, run)["wrong"]["explanation"] == explained.sentence


def test_the_table_of_a_conversation_holds_its_follow_up(workspace):
    (row,) = rows_of(workspace, workspace.run("demo", agent="oracle", tasks=["cafe_3"])).values()
    asked = workspace.dataset("demo").task("cafe_3")
    assert (row["question"], row["follow_up_question"]) == (asked.request, asked.follow_up.query)
    assert row["gold"] == row["prediction"] != row["follow_up_prediction"] == row["follow_up_gold"]


@pytest.mark.parametrize(
    ("options", "tasks", "passed"),
    [
        (["--difficulty", "simple"], 2, 1),
        (["--difficulty", "Hard", "--limit", "1"], 1, 0),
        (["--tasks", "right,shop/error", "--database", "SHOP", "--category", "query"], 2, 1),
    ],
)
def test_grade_and_report_take_the_same_part(workspace, name, answers, options, tasks, passed):
    whole = workspace.grade(name, answers)
    for command in (["grade", name, answers], ["report", whole.id]):
        printed = run_birdplay(workspace.home, *command, *options, "--json")
        summary = json.loads(printed.stdout)["summary"]
        assert (summary["tasks"], summary["official"]) == (tasks, passed / tasks)


def test_a_part_in_python_and_once_the_dataset_is_gone(workspace, add_sqlite, answers):
    name = add_sqlite(*(task(id_, GOLD, difficulty_tier=id_) for id_ in ANSWERS))
    assert workspace.run(name, agent="oracle", difficulties=["wrong"], limit=1).tasks == (
        "shop/wrong",
    )
    run = workspace.grade(name, answers, categories=["Query"], limit=2)
    workspace.remove_dataset(name)
    part = workspace.report(run, difficulties=["right"])
    assert (part.reward, list(rows_of(workspace, part))) == (1, ["right"])
    assert "1 of the run’s 2 tasks" in part.warnings[0]
    with pytest.raises(InputError, match=f"The run {run.id} has no task error"):
        workspace.report(run, tasks=["error"])


def test_failures_are_labelled_from_python(workspace, name, answers):
    run = workspace.grade(name, answers)
    workspace.label(run, "wrong", "gold", "It reads both ways.")
    assert [rows_of(workspace, run)["wrong"][each] for each in ("label", "note")] == [
        "gold",
        "It reads both ways.",
    ]
    assert workspace.labels(run.id)["wrong"].fault == "gold"
    with pytest.raises(InputError, match="must be one of"):
        workspace.label(run, "wrong", "luck")
    workspace.label(run, "wrong", None)
    assert workspace.labels(run) == {}


def test_ambiguities_and_disputes_made_in_python_are_exported(workspace, add_sqlite, tmp_path):
    team = workspace.annotations(add_sqlite(task(gold=GOLD)))
    for _ in range(2):
        team.mark("t1", "Ann", "things", "price > 2", type="intent", clarification="Over 2.")
    team.finish("t1", "Ann")
    team.dispute("t1", "ann", "It lacks 2.", GOLD.replace(">", ">="))
    assert not team.export(tmp_path / "tasks.jsonl").held_back
    (label,) = read_jsonl(tmp_path / "tasks.jsonl")[0]["user_query_ambiguity"]["critical_ambiguity"]
    assert (label["term"], label["type"]) == ("things", "intent_ambiguity")
    (line,) = read_jsonl(tmp_path / "tasks.disputes.jsonl")
    assert (line["annotator"], line["corrected_sql"]) == ("Ann", team.disputes()[0].sql)
    for call, cause in [
        (lambda: team.dispute("t1", "Ann", "", GOLD), "needs a reason"),
        (lambda: team.dispute("t1", "Ann", "Why.", phase=2), "no follow-up"),
        (lambda: team.mark("t1", "Ann", "stuff", "price"), "does not have “stuff”"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
    team.dispute("t1", "Ann", "")
    assert team.disputes() == []
