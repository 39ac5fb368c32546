import threading

import pytest

from birdplay import ConflictError, InputError
from birdplay.annotation import describing, edits, proof
from birdplay.annotation.draft import Status
from birdplay.annotation.proof import Consequence
from birdplay.annotation.revision import Hand
from birdplay.session.events import Seat
from birdplay.workspace.annotate.queue import Filter
from tests.annotation.conftest import GOLD, Annotator, cheap, span

NEVER = threading.Event()


def terms(annotator):
    return [each.term for each in annotator.draft.labels]


def reads(annotator, id_, meaning, sql):
    annotator.does(edits.add_reading, id_)
    for field, text in (("meaning", meaning), ("sql_snippet", sql)):
        annotator.does(edits.write_reading, id_, 0, field, text)


@pytest.mark.parametrize(
    ("snippet", "reading", "consequence"),
    [
        ("price < 2", "price < 5", Consequence.CHANGES),
        ("price < 2", "price < 3", Consequence.SAME),
        ("price < 2", "cost < 3", Consequence.FAILS),
        ("DESC", "ASC", Consequence.CHANGES),
    ],
)
def test_a_reading_is_run_beside_the_gold(workspace, add_either, snippet, reading, consequence):
    ada = Annotator(workspace.annotations(add_either(cheap())), "Ada").marks("cheap", snippet)
    reads(ada, "cheap", "Otherwise", reading)
    (label,) = ada.draft.labels
    sql = proof.sql_of(ada.draft, label, label.readings[0])
    assert Consequence.of(ada.editor.compare(sql, NEVER).examined) is consequence


def test_a_change_that_the_verdict_ignores_is_told_apart(ada):
    ada.does(edits.write, "order", False)
    found = ada.editor.compare(GOLD.replace("DESC", "ASC"), NEVER)
    assert Consequence.of(found.examined) is Consequence.UNSEEN


def test_a_reading_cannot_change_the_database(workspace, ada):
    ada.editor.compare("DELETE FROM items", NEVER)
    ada.does(edits.write, "gold", "DELETE FROM items").editor.result(1, NEVER)
    assert len(Annotator(ada.team, "Bo").editor.result(1, NEVER).rows) == 2


def test_the_checks_follow_the_draft(ada):
    assert not [kind for _, (kind, _) in ada.editor.phase_findings(NEVER) if not kind.is_warning]
    key = ada.editor.results_key
    ada.marks("cheap", "price < 2").does(edits.write, "gold", "SELECT cost FROM items")
    assert ada.editor.results_key != key
    assert any("cost" in detail for _, (_, detail) in ada.editor.phase_findings(NEVER))
    assert any("cheap" in detail for _, detail in ada.editor.label_findings())


def test_hiding_an_entry_shows_the_chain_that_breaks(ada):
    ada.editor.toggle_hidden("k", 0)
    assert [list(chain) for chain in ada.editor.knowledge_use.chains] == [[1, 0]]
    assert ada.editor.task.model_dump()["knowledge_ambiguity"][0]["deleted_knowledge"] == (0,)
    ada.editor.toggle_hidden("k2", 0)
    assert not ada.draft.labels


def test_a_draft_is_played_with_its_own_labels_and_knowledge(workspace, ada):
    ada.marks("cheap", "price < 2").does(edits.write_label, "cheap", "clarification", "Under 2.")
    reads(ada, "cheap", "Anything up to five", "price < 5")
    ada.editor.describe(describing.add_entry)
    ada.editor.describe(describing.write_entry, 2, "knowledge", "Windfall")
    session = workspace.session(ada.editor.play(Seat.AGENT).id)
    ada.editor.describe(describing.write_entry, 2, "knowledge", "Renamed since")
    assert "Windfall" in session.act("get_all_external_knowledge_names").observation
    assert "Under 2." in session.act("ask_user", question="What is cheap?").observation
    session.act("submit_sql", sql=GOLD)
    assert session.view().state.phases_passed == 1
    assert ada.editor.play(Seat.USER).view().seats.agent == "scripted"
    assert not workspace.dataset(ada.team.dataset.name).task("t1").ambiguities


def test_a_question_that_no_label_covered_becomes_one(workspace, ada):
    session = workspace.start_session(ada.team.dataset.name, "t1")
    session.act("ask_user", question="Who decides what is the best first?")
    (question,) = ada.editor.questions()
    ada.does(edits.accept, question.label, "q")
    assert [(each.term, each.origin) for each in ada.draft.labels] == [
        ("the best first", "session")
    ]
    assert not ada.editor.questions()


def test_undo_redo_and_history(ada):
    ada.marks("cheap").marks("best").marks("things")
    document = ada.editor.document
    for step, left in ((document.undo, 2), (document.undo, 1), (document.redo, 2)):
        step(Hand())
        assert len(terms(ada)) == left
    ada.marks("first")
    document.redo(Hand())
    assert terms(ada) == ["cheap", "best", "first"]
    document.restore(3, Hand())
    assert terms(ada) == ["cheap", "best", "things"]
    assert document.history()[-1].summary == "Marked “cheap”"
    document.restore(0, Hand())
    assert (terms(ada), ada.draft.status) == ([], Status.TO_DO)


def test_typing_on_in_one_field_is_undone_at_once(ada):
    for step, text in enumerate(("L", "List", "List it"), 1):
        ada.does(edits.write, "clear", text, hand=Hand("tab", step, 0))
    ada.editor.document.undo(Hand())
    assert ada.draft.clear == cheap()["query"]


def test_a_tab_never_overwrites_what_it_has_not_seen(ada):
    ada.does(edits.write, "clear", "First", hand=Hand("one", 1, 0))
    with pytest.raises(ConflictError, match="another tab"):
        ada.does(edits.write, "clear", "Second", hand=Hand("two", 1, 0))
    assert ada.draft.clear == "First"
    ada.does(
        edits.write, "clear", "Second", hand=Hand("two", 2, ada.editor.revisions["draft"].version)
    )
    assert ada.draft.clear == "Second"


def test_a_step_that_arrives_twice_is_made_once(ada):
    ada.marks("cheap")
    for _ in range(2):
        ada.does(edits.toggle_mask, "cheap", hand=Hand("tab", 7, 1))
    assert ada.draft.labels[0].is_mask


def test_the_queue_is_each_annotator_s_own(team, ada, bo):
    ada.marks("cheap")
    Annotator(team, " ADA ", "t2").does(edits.set_status, Status.SKIPPED)
    bo.finishes()
    assert [(e.status, e.labels, e.others) for e in team.queue("Ada")] == [
        (Status.DRAFT, 1, {"Bo": Status.DONE}),
        (Status.SKIPPED, 0, {}),
    ]
    assert +team.progress()["Bo"] == {Status.DONE: 1, Status.TO_DO: 1}
    assert team.neighbour("shop/t1", "Bo", Filter("to do"), 1) == "shop/t2"
    assert team.neighbour("shop/t1", "Ada", Filter("to do"), 1) is None


@pytest.mark.parametrize("name", ["", " ", "x" * 61, "a\0b"])
def test_a_name_is_needed(team, name):
    with pytest.raises(InputError, match="A name takes"):
        team.editor("t1", name)


def test_a_blind_annotator_sees_the_others_only_after_finishing(team, ada, bo):
    ada.marks("cheap").finishes()
    assert list(bo.editor.others()) == ["Ada"]
    team.set_blind(True)
    assert not bo.editor.others()
    with pytest.raises(InputError, match="works blind"):
        team.review("t1", "Bo")
    assert len(bo.finishes().team.review("t1", "Bo").open_rows) == 1


def test_a_blind_annotator_gets_a_new_task_without_its_author_s_labels(team):
    key = team.new_task("shop", "Ada").key
    Annotator(team, "Ada", key).does(edits.write, "clear", "The cheap ones").marks("cheap")
    assert terms(Annotator(team, "Bo", key)) == ["cheap"]
    team.set_blind(True)
    draft = team.editor(key, "Bo").draft
    assert (draft.clear, draft.labels, draft.status) == ("The cheap ones", (), Status.TO_DO)


def test_a_task_with_no_request_is_not_done(team):
    with pytest.raises(InputError, match="no request"):
        Annotator(team, "Ada", team.new_task("shop", "Ada").key).finishes()


def test_knowledge_keeps_its_names_apart_and_has_no_cycle(ada):
    with pytest.raises(InputError, match="one of its own"):
        ada.editor.describe(describing.write_entry, 1, "knowledge", "bargain")
    with pytest.raises(InputError, match="build on itself"):
        ada.editor.describe(describing.toggle_child, 0, 1)
    ada.editor.describe(describing.add_entry)
    ada.does(edits.toggle_needed, "knowledge", 2)
    with pytest.raises(InputError, match="needs this one"):
        ada.editor.remove_entry(2)
    ada.does(edits.toggle_needed, "knowledge", 2).editor.remove_entry(2)
    assert list(ada.editor.entries) == [0, 1]


@pytest.mark.parametrize(
    ("text", "selected", "words"),
    [
        ("and how many we sold", "ow man", "how many"),
        ("and how many we sold", " how ", "how"),
        ("Crème brûlée", "rème brûl", "Crème brûlée"),
        ("SUM(l.unit_cost)", "cos", "unit_cost"),
        ("哪些东西便宜呢", "便宜", "便宜"),
    ],
)
def test_a_selection_grows_to_whole_words(text, selected, words):
    start, end = edits.whole_words(span(text, selected), text)
    assert text[start:end] == words


def test_a_reading_that_does_not_run_is_named(ada):
    reads(ada.marks("cheap", "price < 2"), "cheap", "Up to five", "price < 5")
    assert ada.editor.failing_readings(NEVER) == []
    ada.does(edits.write_reading, "cheap", 0, "sql_snippet", "nonsense(")
    assert ada.editor.failing_readings(NEVER) == ["Reading 1 of “cheap” does not run."]


def test_a_new_task_is_deleted_and_brought_back_by_its_author_alone(team):
    key = team.new_task("shop", "Ada").key
    ada = Annotator(team, "Ada", key).does(edits.write, "vague", "List them.")
    ada.does(edits.write, "gold", "SELECT name FROM items").finishes()
    with pytest.raises(InputError, match="Only Ada"):
        team.delete_task(key, "Bo")
    with pytest.raises(InputError, match="Skip it"):
        team.delete_task("t1", "Ada")

    team.delete_task(key, "Ada")
    team.delete_task(team.new_task("shop", "Ada").key, "Ada")
    export = team.gather()
    assert (len(team.queue("Bo")), len(export.tasks), export.held_back) == (2, 2, [])
    assert (team.deleted_tasks("Ada"), team.deleted_tasks("Bo")) == ({key: "List them."}, {})
    with pytest.raises(InputError, match="not among"):
        team.restore_task(key, "Bo")

    team.restore_task(key, "Ada")
    assert (ada.draft.status, len(team.gather().tasks)) == (Status.DONE, 3)
