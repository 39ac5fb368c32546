import json
import threading

import pytest
import sqlglot

from birdplay import BirdplayError
from birdplay.annotation import edits, proof
from birdplay.annotation.draft import Draft
from birdplay.annotation.sql_rules import by_rule
from tests.model_server import says

NEVER = threading.Event()


@pytest.mark.parametrize("dialect", ["postgres", "sqlite"])
@pytest.mark.parametrize(
    ("sql", "kind", "snippet", "reading"),
    [
        ("SELECT a FROM t order by a desc, b", "sort", "order by a desc, b", "ORDER BY a, b"),
        ("SELECT '🧪', round(a / 3, 2) FROM t", "decimal", "round(a / 3, 2)", "(a / 3)"),
        ("SELECT a FROM t LIMIT 3", "intent", "LIMIT 3", "LIMIT 10"),
        ("SELECT DISTINCT a FROM t", "distinct", "DISTINCT a", "a"),
        ("SELECT COUNT(DISTINCT t.a) FROM t", "distinct", "DISTINCT t.a", "t.a"),
        ("SELECT COALESCE(a, 0) FROM t", "null", "COALESCE(a, 0)", "(a)"),
        ("SELECT a FROM t WHERE b IS NOT NULL", "null", "b IS NOT NULL", "TRUE"),
        ("SELECT a FROM t LEFT JOIN u ON a = b", "join", "LEFT JOIN u ON a = b", "JOIN u ON a = b"),
        ("SELECT a FROM t JOIN u USING (a)", "join", "JOIN u USING (a)", "LEFT JOIN u USING (a)"),
        ("SELECT a / NULLIF(b, 0) FROM t", "divide_zero", "NULLIF(b, 0)", "(b)"),
    ],
)
def test_a_rule_finds_its_snippet_and_a_reading(dialect, sql, kind, snippet, reading):
    (label,) = by_rule(sql, dialect)
    assert (label.kind, label.sql_snippet, label.origin) == (kind, snippet, "rule")
    assert sql[slice(*label.sql_span)] == snippet
    assert label.readings[0].sql_snippet == reading


@pytest.mark.parametrize("sql", ["", "SELECT 'ORDER BY a' -- LIMIT 3", "SELEC (", "SELECT 'a"])
def test_no_rule_fires_on_text_or_on_broken_sql(sql):
    assert by_rule(sql, "postgres") == ()


def test_every_reading_by_rule_of_the_demo_is_sql(workspace):
    found = 0
    for task in workspace.dataset("demo").tasks:
        draft = Draft(gold=task.sol_sql[0])
        for label in by_rule(draft.gold, "postgres"):
            assert sqlglot.parse(proof.sql_of(draft, label, label.readings[0]), "postgres")
            found += 1
    assert found > 40


def test_a_suggestion_counts_only_once_accepted(ada, bo):
    (order,) = ada.editor.suggestions()
    assert not ada.editor.task.ambiguities
    assert not ada.does(edits.accept, order, "x").editor.suggestions()
    assert [each.term for each in ada.editor.task.ambiguities] == ["order"]
    assert not bo.does(edits.dismiss, order).editor.suggestions() and not bo.draft.labels


def test_the_export_says_which_labels_came_from_a_model(team, ada, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_MODEL", "small")
    ada.marks("best", "id DESC")
    found = [
        {"term": "CHEAP", "sql_snippet": "price<2", "type": "odd", "clarification": "Under 2."},
        {"term": "things", "sql_snippet": "not in the gold"},
        "nonsense",
    ]
    model_server.will(says("Sure!"), says(json.dumps({"ambiguities": found})))
    assert ada.editor.ask_model(NEVER) == 1
    assert "price < 2" in model_server.prompt(0) and len(ada.editor.task.ambiguities) == 1
    ada.does(edits.accept, ada.editor.suggestions()[0], "m").finishes()
    labels = team.gather().tasks[0]["user_query_ambiguity"]["critical_ambiguity"]
    assert [(e["term"], e["sql_snippet"], e.get("suggested_by")) for e in labels] == [
        ("best", "id DESC", None),
        ("cheap", "price < 2", "model:small"),
    ]


def test_a_model_that_makes_no_sense_changes_nothing(ada, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_MODEL", "small")
    editor = ada.editor
    model_server.will(says("I cannot."))
    with pytest.raises(BirdplayError, match="ambiguities"):
        editor.ask_model(NEVER)
    assert not editor.document.history()
