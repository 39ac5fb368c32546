import tomllib
from pathlib import Path

import pytest

from birdplay.tasks.readings import options, sql_of
from tests.support import python_test, task, write_jsonl

FILE = tomllib.loads(Path(__file__).with_name("explanations.toml").read_text("utf-8"))
CASES = FILE["cases"]
IDS = {title: f"t{number}" for number, title in enumerate(CASES)}


def task_of(title, case):
    fields = {"scoring": case.get("scoring", "strict"), "conditions": {"order": "ordered" in case}}
    if "fees" in case:
        ask = "rows, _, _ = execute_queries(['SELECT sum(fee) FROM members'], db_name, conn)"
        test = python_test(ask, f"assert rows[0][0] == {case['fees']}")
        fields |= {"category": "Management", "test_cases": [test]}
    return task(IDS[title], case["gold"], **fields)


@pytest.fixture(scope="module")
def explained(workspace, add_dataset, add_sqlite, tmp_path_factory):
    """By engine, and then by task."""
    tasks = [task_of(*each) for each in CASES.items()]
    answers = [{"instance_id": IDS[title], "sql": case["answer"]} for title, case in CASES.items()]
    file = write_jsonl(tmp_path_factory.mktemp("answers") / "answers.jsonl", answers)
    names = {
        "postgres": add_dataset(*tasks, dumps={"club.sql": FILE["schema"]}),
        "sqlite": add_sqlite(*tasks, script=FILE["schema"]),
    }
    return {
        engine: {each.task: each for each in workspace.explain(workspace.grade(name, file))}
        for engine, name in names.items()
    }


@pytest.mark.parametrize(
    ("title", "engine"),
    [(t, e) for t in CASES for e in ("postgres", "sqlite") if CASES[t].get("engine", e) == e],
)
def test_what_is_said(explained, title, engine):
    case, found = CASES[title], explained[engine][IDS[title]]
    assert found.conclusion == case.get("conclusion", "repaired"), found.sentence
    assert (found.repaired_sql is not None) == (found.conclusion == "repaired")
    assert found.sentence == case.get("is", found.sentence)
    assert found.sentence.startswith(case.get("begins", ""))
    for part in case.get("says", ()):
        assert part in found.sentence
    for part in case.get("omits", ()):
        assert part not in found.sentence


@pytest.mark.parametrize("engine", ["postgres", "sqlite"])
def test_the_stages_count_both_queries_rows(explained, engine):
    stages = explained[engine][IDS["classics are named where there is no repair"]].stages
    assert [(e.name, e.answer_rows, e.gold_rows, e.parts) for e in stages] == [
        ("Tables", None, None, True),
        ("Joins", 6, 5, False),
        ("Filters", 5, 5, False),
        ("Groups", 5, 3, False),
        ("Result", 1, 3, False),
    ]


@pytest.mark.parametrize(
    ("name", "term", "entry"),
    [
        ("cafe_1", "most popular items", None),
        ("cafe_1", "sold", "Completed Order"),
        ("windfarm_10", "Adjusted Yield", "Adjusted Yield"),
    ],
)
def test_an_edit_is_tied_to_its_ambiguity_and_knowledge(workspace, name, term, entry):
    wanted = workspace.dataset("demo").task(name)
    ambiguity = next(each for each in wanted.ambiguities if each.term == term)
    session = workspace.start_session("demo", name)
    session.end()
    misread = sql_of(wanted, [(ambiguity, options(ambiguity, wanted)[1])])
    (edit,) = workspace.debugger.explain(workspace.debugger.case(session.id), 1, misread).edits
    ties = {each.source: each.name for each in edit.ties}
    assert ties == {"ambiguity": term} | ({"knowledge": entry} if entry else {})


def test_published_predictions(workspace, bird, data):
    file = data / "bird-sql" / "predictions" / "alpha_sql_dev_pred_sqls.json"
    run = workspace.grade("bird", file, tasks=["794", "1406", "1453"])
    tie, columns, condition = workspace.explain(run)
    assert tie.sentence.startswith("The gold is at fault: its `LIMIT` cuts a tie.")
    assert columns.edits[0].ties == ()  # Its evidence only tests those columns.
    assert condition.edits[0].ties[0].name.endswith("where category = 'Parking'")
