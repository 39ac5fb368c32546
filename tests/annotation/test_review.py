import pytest

from birdplay import InputError
from birdplay.annotation import edits
from birdplay.annotation.agreement import alpha
from tests.annotation.conftest import Annotator


def units(*coders):
    rows = (each.split() for each in coders)
    return [
        {str(coder): value for coder, value in enumerate(unit) if value != "."}
        for unit in zip(*rows, strict=True)
    ]


def test_alpha_matches_the_published_examples():
    """Examples A, B and C of Krippendorff, “Computing Krippendorff’s Alpha-Reliability” (2011)."""
    binary = units("0 1 0 0 0 0 0 0 1 0", "1 1 1 0 0 1 0 0 0 0")
    nominal = units("a a b b d c c c e d d a", "b a b b b c c c e d d d")
    with_gaps = units(
        "1 2 3 3 2 1 4 1 2 . . .",
        "1 2 3 3 2 2 4 1 2 5 . 3",
        ". 3 3 3 2 3 4 2 2 5 1 .",
        "1 2 3 3 2 4 4 1 2 5 1 .",
    )
    found = [round(alpha(each).value, 3) for each in (binary, nominal, with_gaps)]
    assert found == [0.095, 0.692, 0.743]


def test_alpha_is_undefined_where_nothing_varies():
    assert alpha(units("a a", "a a")) == (None, 2)
    assert alpha([]) == (None, 0)


def test_spans_agree_by_overlap_and_one_to_one(team, ada, bo):
    ada.marks("cheap things", "price < 2").marks("best", "id DESC").finishes()
    bo.marks("cheap", "price").marks("things", "name").marks("Show").finishes()
    Annotator(team, "Cy").marks("me")
    agreement = team.agreement()
    assert (agreement.tasks, agreement.term_f1, agreement.sql_f1) == (1, (0.4, 5), (0.5, 4))


def test_alpha_is_over_the_ambiguities_that_several_marked(team, ada, bo):
    for each in (ada, bo):
        each.marks("cheap").marks("best").marks("first").does(edits.set_kind, "first", "sort")
    bo.does(edits.set_kind, "best", "intent").marks("Show").finishes()
    agreement = ada.finishes().team.agreement()
    assert agreement.type_alpha == (pytest.approx(1 - 5 * 2 / 22), 3)
    assert agreement.critical_alpha == (1, 3)


def exported(team):
    lists = team.gather().tasks[0].get("user_query_ambiguity", {})
    return [each["term"] for labels in lists.values() for each in labels]


def test_only_what_is_settled_is_exported(team, ada, bo):
    ada.marks("cheap things", "price < 2").marks("best").marks("first").finishes()
    assert exported(team) == ["cheap things", "best", "first"]
    bo.marks("cheap", "price < 2").marks("first").does(edits.write, "clear", "Mine").finishes()
    assert exported(team) == [] and "not settled: t1" in team.gather().warnings[0]
    text, cheap, best = team.review("t1", "Cy").open_rows
    with pytest.raises(InputError, match="no version"):
        team.settle("t1", "Cy", text.key, "")
    team.settle("t1", "Cy", best.key, "")
    team.settle("t1", "Cy", cheap.key, "Ada")
    team.settle("t1", "Cy", None, "Bo")
    assert exported(team) == ["cheap things", "first"]
    assert team.gather().tasks[0]["query"] == "Mine"


def test_a_choice_does_not_outlive_what_it_was_made_between(team, ada, bo):
    ada.marks("cheap").finishes()
    bo.marks("cheap things").finishes()
    team.settle("t1", "Cy", None, "Ada")
    ada.does(edits.toggle_mask, "cheap")
    assert len(team.review("t1", "Cy").open_rows) == 1
