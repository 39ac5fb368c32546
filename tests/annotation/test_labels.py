"""A draft, its edits and its record, with no database."""

import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from birdplay import InputError
from birdplay.annotation import edits
from birdplay.annotation.draft import Draft
from birdplay.annotation.label import Group
from birdplay.annotation.records import blank_record
from birdplay.settings import MAX_LABELS, MAX_QUESTION_CHARACTERS
from birdplay.tasks.spans import find_snippet, find_term, pieces
from birdplay.tasks.task_file import read_tasks
from tests.annotation.conftest import GOLD, REQUEST, cheap, span
from tests.support import ROOT

TEXT = st.text("ab 🧪é\u0301安全سلم\n’", min_size=1, max_size=16)


def marked(words="cheap", snippet="price < 2", record=None):
    draft = Draft.of(record or cheap())
    return edits.mark(draft, "x", span(draft.request, words), span(draft.gold, snippet)).draft


def unchanged(path):
    records = read_tasks(path).records.values()
    for record in records:
        base = Draft.of(record)
        stored = json.loads(json.dumps(base.layer_over(base)))
        assert json.dumps(base.under(stored).as_record(record)) == json.dumps(record)
    return len(records)


def test_a_demo_task_with_no_edits_equals_its_source():
    assert unchanged(ROOT / "birdplay/tasks/demo/bird_interact_data.jsonl") >= 30


@pytest.mark.parametrize(
    "path",
    [
        "bird-interact/bird_interact_data.jsonl",
        "task-samples/archeology_data.jsonl",
        "task-samples/full_without_gold.jsonl",
    ],
)
def test_a_published_task_with_no_edits_equals_its_source(data, path):
    assert unchanged(data / path)


def test_a_new_label_has_the_official_fields_and_its_spans():
    record = marked().as_record(cheap())
    assert record["knowledge_ambiguity"] == []
    assert record["user_query_ambiguity"] == {
        "critical_ambiguity": [
            {
                "term": "cheap",
                "sql_snippet": "price < 2",
                "is_mask": False,
                "type": "semantic_ambiguity",
                "term_span": [12, 17],
                "sql_span": [29, 38],
            }
        ],
        "non_critical_ambiguity": [],
    }


@given(TEXT, st.data())
def test_any_selection_comes_back_from_the_record(request, data):
    start = data.draw(st.integers(0, len(request) - 1))
    end = data.draw(st.integers(start + 1, len(request)))
    assume(request[start:end].strip())
    source = cheap(amb_user_query=request)
    draft = edits.mark(Draft.of(source), "x", (start, end), None).draft
    (label,) = Draft.of(json.loads(json.dumps(draft.as_record(source)))).labels
    assert label.span == draft.labels[0].span
    assert label.term == request[slice(*label.span)] == request[start:end].strip()
    assert start <= label.span[0] < label.span[1] <= end


@given(TEXT, st.lists(st.tuples(st.integers(0, 16), st.integers(0, 16)), max_size=4))
def test_overlapping_spans_cut_a_text_into_pieces_that_make_it_up(text, ends):
    spans = [tuple(sorted(min(end, len(text)) for end in each)) for each in ends]
    found = list(pieces(text, spans))
    assert "".join(text[slice(*piece)] for piece, _ in found) == text
    for place, each in enumerate(spans):
        assert "".join(text[slice(*p)] for p, by in found if place in by) == text[slice(*each)]


def test_a_label_stays_on_its_own_occurrence_while_the_text_is_edited():
    source = cheap(amb_user_query="new books by new authors")
    draft = edits.mark(Draft.of(source), "x", (13, 16), None).draft
    draft = edits.write(draft, "vague", "🙂 Please list new books by new authors").draft
    assert draft.labels[0].span == (27, 30)
    gone = edits.write(draft, "vague", "old books").draft
    assert (gone.labels[0].term, gone.labels[0].span) == ("new", None)


def test_published_terms_and_snippets_are_found_loosely():
    assert find_term("Owner's  name", "the owner’s name") == (4, 16)
    assert find_term("rate", "accurate rate") == (9, 13)
    assert find_term("安全", "很安全的") == (1, 3)
    assert find_snippet("sum( x )>1", "HAVING SUM(x) > 1") == (7, 17)


def test_a_term_that_is_not_in_the_text_is_edited_with_its_unknown_fields_kept():
    label = {"Term": "frugal", "sql_snippet": "nowhere", "type": "own_type", "weight": 0.5}
    source = cheap(user_query_ambiguity={"critical_ambiguity": [label], "note": 1}, extra=[None])
    draft = Draft.of(source)
    assert (draft.labels[0].span, draft.labels[0].sql_span) == (None, None)
    record = edits.write_label(draft, "1", "clarification", "Under 2.").draft.as_record(source)
    assert record["extra"] == [None] and record["user_query_ambiguity"]["note"] == 1
    assert record["user_query_ambiguity"]["critical_ambiguity"] == [
        {**label, "clarification": "Under 2."}
    ]


def test_an_ambiguity_may_have_no_words():
    draft = edits.mark(Draft.of(cheap()), "x", None, span(GOLD, "ORDER BY id DESC")).draft
    draft = edits.set_kind(draft, "x", "null").draft
    draft = edits.write(draft, "vague", f"{REQUEST} No null, please.").draft
    (label,) = Draft.of(draft.as_record(cheap())).labels
    assert (label.term, label.span, label.group) == ("null", None, Group.HARMLESS)


def test_a_label_moves_to_the_other_list_when_it_is_no_longer_critical():
    lists = edits.toggle_critical(marked(), "x").draft.as_record(cheap())["user_query_ambiguity"]
    assert [len(each) for each in lists.values()] == [0, 1]
    assert Draft.of(cheap(user_query_ambiguity=lists)).labels[0].span == span(REQUEST, "cheap")


def test_a_follow_up_is_written_whole_and_can_be_taken_away():
    source = blank_record("shop", "new")
    draft = edits.write(Draft.of(source), "next_request", "And the dear ones?").draft
    draft = edits.write(draft, "next_gold", "SELECT 1").draft
    follow_up = draft.as_record(source)["follow_up"]
    assert (follow_up["sol_sql"], follow_up["test_cases"]) == (["SELECT 1"], [])
    assert "follow_up" not in edits.write(draft, "next_request", "").draft.as_record(source)


@pytest.mark.parametrize(
    ("change", "args", "said"),
    [
        (edits.mark, ("y", (4, 5), None), "holds nothing"),
        (edits.mark, ("y", (0, 999), None), "holds nothing"),
        (edits.set_kind, ("x", "odd"), "must be one of"),
        (edits.set_kind, ("x", "knowledge"), "hides a knowledge entry"),
        (edits.remove, ("y",), "no longer there"),
        (edits.write, ("decimal", "many"), "decimal"),
        (edits.write, ("labels", ()), "no field"),
        (edits.write, ("clear", "x" * (MAX_QUESTION_CHARACTERS + 1)), "over the limit"),
        (edits.write_reading, ("x", 0, "meaning", "None"), "no longer there"),
    ],
)
def test_a_bad_edit_is_refused_with_its_reason(change, args, said):
    with pytest.raises(InputError, match=said):
        change(marked(), *args)


def test_the_labels_of_a_task_are_limited():
    full = marked().but(labels=marked().labels * MAX_LABELS)
    with pytest.raises(InputError, match=f"at most {MAX_LABELS}"):
        edits.mark(full, "y", (0, 4), None)
