"""Marks while their text is edited. Brackets show where each stands."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdplay import InputError
from birdplay.annotation import edits
from birdplay.annotation.draft import Draft, Status
from birdplay.annotation.splices import Splice
from tests.annotation.conftest import GOLD, Annotator, cheap, span

HEROES = "List heroes with [light] eyes and [light] hair."


def plain(text):
    return re.sub(r"[\[\]]", "", text)


def marked(text, field="vague"):
    own = {"amb_user_query": plain(text)} if field == "vague" else {"sol_sql": [plain(text)]}
    draft = Draft.of(cheap() | own)
    for n, found in enumerate(re.finditer(r"\[.*?\]", text)):
        place = found.start() - 2 * n, found.end() - 2 * n - 2
        spans = (place, None) if field == "vague" else (None, place)
        draft = edits.mark(draft, str(n), *spans).draft
    return draft


def shown(draft, field="vague"):
    text = getattr(draft, field)
    marks = [each.mark if field == "vague" else each.sql_mark for each in draft.labels]
    for words, (start, end), _ in sorted((e for e in marks if e.span), key=lambda e: e.span)[::-1]:
        assert text[start:end] == words
        text = f"{text[:start]}[{words}]{text[end:]}"
    return text


def typed(draft, start, end, keys, *, reported=True, field="vague"):
    """Select from `start` to `end`, and type. A backspace is ⌫. Every key is stored."""
    for n, key in enumerate(keys):
        if key == "⌫":
            start, key = start - (start == end), ""
        splice = Splice(start, end, key, n > 0)
        text = splice.on(getattr(draft, field))
        draft = edits.write(draft, field, text, [splice] * reported).draft
        draft = draft.under(json.loads(json.dumps(draft.layer_over(draft))))
        start = end = splice.caret
    return draft


@pytest.mark.parametrize(
    ("start", "end", "keys", "wanted"),
    [
        (17, 22, "pale", "List heroes with [pale] eyes and [light] hair."),
        (32, 37, "fair", "List heroes with [light] eyes and [fair] hair."),
        (17, 22, "very pale", "List heroes with [very pale] eyes and [light] hair."),
        (22, 22, "⌫⌫⌫⌫⌫pale", "List heroes with [pale] eyes and [light] hair."),
        (22, 22, "⌫⌫⌫⌫⌫⌫ pale", "List heroes with [pale] eyes and [light] hair."),
        (17, 23, "pale ", "List heroes with [pale] eyes and [light] hair."),
        (22, 22, "er", "List heroes with [lighter] eyes and [light] hair."),
        (22, 22, " blue", "List heroes with [light] blue eyes and [light] hair."),
        (17, 17, "very ", "List heroes with very [light] eyes and [light] hair."),
        (17, 17, "light ", "List heroes with light [light] eyes and [light] hair."),
        (0, 0, "🙂 ", "🙂 List heroes with [light] eyes and [light] hair."),
        (17, 32, "⌫", "List heroes with [light] hair."),
        (12, 27, "of old", "List heroes of old and [light] hair."),
    ],
)
def test_a_mark_follows_what_is_typed(start, end, keys, wanted):
    assert shown(typed(marked(HEROES), start, end, keys)) == wanted


@pytest.mark.parametrize(
    ("start", "end", "keys", "words"),
    [(17, 22, "very pale", "very pale"), (22, 22, "⌫⌫⌫⌫⌫pale", "pale"), (0, 0, "Do ", "light")],
)
def test_typing_is_followed_from_the_texts_alone(start, end, keys, words):
    draft = typed(marked(HEROES), start, end, keys, reported=False)
    assert shown(draft).endswith(f"with [{words}] eyes and [light] hair.")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (HEROES, "List heroes with [pale] eyes and [light] hair."),
        (HEROES, "Please list heroes with [pale] eyes and [light] hair!"),
        (HEROES, "List light heroes with [light] eyes and [light] hair, if light."),
        (HEROES, "List heroes with [light] hair."),
        (HEROES, "List heroes with eyes and [light] hair."),
        ("List heroes with [light] eyes and light hair.", "List heroes with eyes and light hair."),
        ("Show the [cheap things] now.", "Show the [cheap old things] now."),
        ("Show the [cheap things] now.", "Show the [dear things] now."),
        ("The [cheap] things, the [best] first.", "The [best] things, the [cheap] first."),
        ("Show me the [cheap] things, the best first.", "Count the red things."),
        ("Show me the [cheap] things, the best first.", "Which are [Cheap]?"),
        ("Heroes with [light] eyes and light hair.", "Heroes with light hair and [light] eyes."),
        ("Heroes with light eyes and [light] hair.", "Heroes with [light] hair and light eyes."),
        ("哪些东西[便宜]呢", "哪些东西[很贵]呢"),
    ],
)
def test_a_mark_follows_a_text_that_is_replaced_whole(before, after):
    assert shown(edits.write(marked(before), "vague", plain(after)).draft) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("SELECT 1 WHERE [price < 2]", "SELECT 1 WHERE [price < 25]"),
        ("SELECT 1 WHERE [price < 2]", "SELECT 1 WHERE [price < 2.5]"),
        ("SELECT 1 WHERE [price < 2]", "SELECT 1 WHERE [price < 2] ORDER BY 1"),
        ("SELECT 1 WHERE [price < 2]", "select 1\nwhere [price<2]"),
        ("SELECT [max](a), [max](b) FROM t", "SELECT [min](a), [max](b) FROM t"),
        ("SELECT 1 WHERE [a = 1] AND [b = 1]", "SELECT 1 WHERE [a = 1]"),
    ],
)
def test_a_snippet_follows_the_gold(before, after):
    assert shown(edits.write(marked(before, "gold"), "gold", plain(after)).draft, "gold") == after


def test_a_number_that_is_typed_on_stays_in_its_snippet():
    draft = typed(marked("SELECT [a < 2]", "gold"), 12, 12, ".5 OR b", field="gold")
    assert shown(draft, "gold") == "SELECT [a < 2.5] OR b"


def test_typing_that_begins_anew_behind_a_reworded_mark_is_not_part_of_it():
    draft = typed(typed(marked(HEROES), 17, 22, "pale"), 21, 21, " blue")
    assert shown(draft) == "List heroes with [pale] blue eyes and [light] hair."


def test_each_of_two_like_marks_exports_its_own_span():
    source = cheap(amb_user_query=plain(HEROES))
    record = typed(marked(HEROES), 17, 22, "pale").as_record(source)
    labels = record["user_query_ambiguity"]["critical_ambiguity"]
    assert [(e["term"], e["term_span"]) for e in labels] == [
        ("pale", [17, 21]),
        ("light", [31, 36]),
    ]


def test_a_loose_mark_keeps_its_words_and_blocks_done_until_it_is_placed_or_removed():
    draft = typed(marked(HEROES), 22, 22, "⌫" * 10)
    assert [(e.term, draft.is_loose(e)) for e in draft.labels] == [
        ("light", True),
        ("light", False),
    ]
    with pytest.raises(InputError, match="“light” is loose"):
        edits.set_status(draft, Status.DONE)
    placed = edits.point(draft, "0", span(draft.request, "eyes"), None).draft
    for mended in (placed, edits.remove(draft, "0").draft):
        assert edits.set_status(mended, Status.DONE).draft.status is Status.DONE


def test_a_snippet_that_is_gone_blocks_done():
    draft = edits.write(
        marked("SELECT a FROM t [LIMIT 5]", "gold"), "gold", "SELECT a FROM t"
    ).draft
    with pytest.raises(InputError, match="LIMIT 5 is loose"):
        edits.set_status(draft, Status.DONE)


def test_only_what_the_dataset_had_placed_can_come_loose():
    labels = [{"term": "frugal", "sql_snippet": "nowhere"}, {"term": "cheap"}]
    draft = Draft.of(cheap(user_query_ambiguity={"critical_ambiguity": labels}))
    assert not draft.unfinished
    draft = edits.write(draft, "vague", "Show me the things, the best first.").draft
    assert draft.unfinished == ["“cheap” is loose: it has no place in the request."]


def test_words_that_are_cut_and_pasted_take_their_mark_along():
    draft = typed(marked("Show [cheap] things."), 5, 11, "⌫")
    splice = Splice(11, 11, " if cheap")
    draft = edits.write(draft, "vague", splice.on(draft.vague), [splice]).draft
    assert shown(draft) == "Show things if [cheap]."


def test_marks_on_the_clear_request_go_over_to_the_ambiguous_one_as_it_is_typed():
    draft = Draft.of(cheap(amb_user_query="", query="List cheap items."))
    draft = edits.mark(draft, "x", (5, 10), None).draft
    assert shown(typed(draft, 0, 0, "What is cheap?")) == "What is [cheap]?"


def test_a_typo_in_a_label_s_own_words_does_not_move_it_to_their_twin():
    draft = marked(HEROES)
    for words in ("lightx", "light"):
        draft = edits.write_label(draft, "1", "term", words).draft
    assert shown(draft) == HEROES


def test_a_hidden_entry_keeps_its_name_when_the_request_is_reworded(ada):
    ada.does(edits.write, "vague", "Show me each Bargain now.").editor.toggle_hidden("k", 0)
    ada.does(edits.write, "vague", "Show me each steal now.").finishes()
    assert [(each.term, each.span) for each in ada.draft.labels] == [("Bargain", None)]


def test_another_s_marks_hold_or_come_loose_when_the_author_edits(team):
    ada = Annotator(team, "Ada", team.new_task("shop", "Ada").key)
    ada.does(edits.write, "vague", plain(HEROES)).does(edits.write, "gold", GOLD)
    bo = Annotator(team, "Bo", ada.key)
    bo.does(edits.mark, "0", (17, 22), None).does(edits.mark, "1", (32, 37), None)
    ada.does(edits.write, "vague", "Please list all heroes with pale eyes and light hair.")
    assert shown(bo.draft) == "Please list all heroes with pale eyes and [light] hair."
    assert [bo.draft.is_loose(each) for each in bo.draft.labels] == [True, False]


def test_two_marks_that_are_stored_on_one_span_are_pointed_out(ada):
    ada.marks("cheap").marks("cheap", id_="again")
    assert ada.editor.advice() == ["Two ambiguities of one type are marked on the same “cheap”."]


@given(st.lists(st.tuples(st.integers(0, 45), st.integers(0, 8), st.text("light e.", max_size=6))))
def test_after_any_edits_a_mark_is_on_its_term_or_is_loose(changes):
    draft = marked(HEROES)
    for n, (start, length, text) in enumerate(changes):
        start = min(start, len(draft.vague))
        splice = Splice(start, min(start + length, len(draft.vague)), text, n % 3 > 0)
        draft = edits.write(draft, "vague", splice.on(draft.vague), [splice] * (n % 2)).draft
        for each in draft.labels:
            assert (
                draft.request[slice(*each.span)] == each.term if each.span else draft.is_loose(each)
            )
