"""Sharing converted cells between an answer and its gold saves work, and changes no comparison."""

from birdplay.db.result import Column, Result
from birdplay.db.values import MIXED_TYPE, TEXT_TYPE, NumberText
from birdplay.grading import official
from birdplay.grading.conversions import converted


def column(oid, *cells):
    return Result((Column("c", oid),), tuple((cell,) for cell in cells))


def test_each_different_cell_is_converted_once():
    seen = []

    def upper(text):
        seen.append(text)
        return text.upper()

    gold, answer = column(TEXT_TYPE, "a", "b", "a"), column(TEXT_TYPE, "b", None, "c")
    for _ in range(2):
        assert converted(gold, 0, "upper", upper) == ["A", "B", "A"]
        assert converted(answer, 0, "upper", upper, gold) == ["B", None, "C"]
    assert seen == ["a", "b", "c"]
    assert converted(column(TEXT_TYPE, "c"), 0, "upper", upper, gold) == ["C"]
    assert seen == ["a", "b", "c", "c"]  # The gold keeps nothing of an answer's.


def test_a_nan_still_equals_no_other():
    gold = column(701, "NaN")
    assert official.comparable(gold) != official.comparable(column(701, "NaN"), gold)


def test_a_number_is_not_taken_for_the_text_that_spells_it():
    assert official.comparable(column(MIXED_TYPE, "1", NumberText("1"))) == [("1",), (1,)]
