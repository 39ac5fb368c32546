"""What an export holds back, whom it may show what, and how its tasks are scored."""

import json

import pytest

from birdplay.annotation import edits
from birdplay.annotation.draft import Status
from birdplay.annotation.files import BLIND
from birdplay.annotation.revision import Hand
from birdplay.session.events import Seat
from birdplay.store.revisions import Change
from tests.annotation.conftest import GOLD, REQUEST, Annotator, cheap
from tests.support import read_jsonl, run_birdplay, write_jsonl

FOLLOW_UP = {"query": "How many?", "sol_sql": ["SELECT count(*) FROM items"]}


def writes(annotator, **texts):
    for field, text in texts.items():
        annotator.does(edits.write, field, text)
    return annotator


def new_task(team, name="Ada", database="shop", **texts):
    return writes(Annotator(team, name, team.new_task(database, name).key), **texts)


def stored(document, **changes):
    document.change(lambda body: Change(body | changes, "As format 7 wrote it"), Hand())


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        ({"gold": "SELECT cost FROM items"}, "The gold SQL does not run"),
        ({"gold": ""}, "no gold SQL"),
        ({"vague": ""}, "ambiguous request is empty"),
        ({"vague": " "}, "no request"),
        ({"vague": "", "clear": ""}, "no request"),
        ({"vague": "Show me the things, the best first."}, "“cheap” is loose"),
        ({"next_request": "And?"}, "follow-up has no gold"),
        ({"next_gold": "SELECT 1"}, "follow-up has no request"),
        ({"next_request": "And?", "next_gold": "SELEC"}, "The follow-up: The gold SQL does not"),
        ({"knowledge": (9,)}, "knowledge that shop lacks: 9"),
    ],
)
def test_an_unsound_task_is_held_back_with_its_reason(workspace, add_either, texts, reason):
    team = workspace.annotations(add_either(source := cheap(external_knowledge=[])))
    ada = Annotator(team, "Ada").marks("cheap").finishes()
    assert len(team.gather().annotated) == 1
    export = writes(ada, **texts).team.gather()
    assert (export.tasks, export.annotated) == ([source], [])
    (held,) = export.held_back
    assert held.task == "t1" and reason in held.reason and reason in export.warnings[0]


def test_a_new_task_that_is_unsound_is_left_out(team):
    new_task(team, vague="Which?", gold="SELECT nothing").finishes()
    new_task(team, vague="Which?").finishes()
    new_task(team, vague="Which?", gold=GOLD)
    export = team.gather()
    assert (len(export.tasks), len(export.held_back), export.annotated) == (2, 3, [])


def test_a_new_task_with_one_request_gives_it_to_the_official_harness(team):
    new_task(team, clear="Which are under two?", gold=GOLD).finishes()
    assert team.gather().tasks[-1]["amb_user_query"] == "Which are under two?"


def test_a_broken_gold_of_the_dataset_is_held_back_and_its_dispute_is_not(workspace, add_dataset):
    team = workspace.annotations(add_dataset(cheap() | {"sol_sql": ["SELECT cost FROM items"]}))
    writes(Annotator(team, "Ada"), dispute_reason="No such column.").finishes()
    export = team.gather()
    assert (len(export.held_back), len(export.disputes), export.annotated) == (1, 1, [])


@pytest.mark.parametrize(
    ("field", "text"),
    [("vague", "Show me the dear things, the cheap first."), ("gold", "SELECT name FROM items")],
)
def test_one_s_text_with_another_s_label_is_held_back(team, ada, bo, field, text):
    writes(ada, vague="Show me the cheap things, the cheap first.")
    ada.marks("cheap", "price < 2").finishes()
    writes(bo, **{"vague": ada.draft.vague, field: text}).finishes()
    first, label = team.review("t1", "Cy").open_rows
    team.settle("t1", "Cy", first.key, "Bo")
    team.settle("t1", "Cy", label.key, "Ada")
    assert "is loose" in team.gather().held_back[0].reason and not team.gather().annotated
    team.settle("t1", "Cy", first.key, "Ada")
    assert team.gather().annotated and not team.gather().held_back


def test_a_settled_label_takes_its_place_in_the_other_s_request(team, ada, bo):
    ada.marks("best").finishes()
    writes(bo, vague=f"Do your best. {REQUEST}").finishes()
    text, label = team.review("t1", "Cy").open_rows
    team.settle("t1", "Cy", text.key, "Bo")
    team.settle("t1", "Cy", label.key, "Ada")
    (found,) = team.gather().tasks[0]["user_query_ambiguity"]["critical_ambiguity"]
    assert found["term_span"] == [44, 48]


def test_an_imported_label_that_is_not_in_its_request_is_held_back(team, tmp_path):
    labels = {"critical_ambiguity": [{"term": "frugal"}]}
    theirs = [cheap(id_, user_query_ambiguity=labels) for id_ in ("t1", "new")]
    team.import_file(write_jsonl(tmp_path / "bo.jsonl", theirs), "Bo")
    assert [each.task for each in team.gather().held_back] == ["t1", "new"]


def test_the_command_lists_what_it_held_back(workspace, team, ada, tmp_path):
    writes(ada, gold="SELECT cost FROM items").finishes()
    command = "export", "annotations", team.dataset.name, "--out", tmp_path / "a.jsonl", "--json"
    done = run_birdplay(workspace.home, *command)
    (held,) = (report := json.loads(done.stdout))["held_back"]
    assert (report["annotated"], held["task"], held["database"]) == (0, "t1", "shop")
    assert "cost" in held["reason"] and "Held back: t1." in done.stderr


def test_each_phase_has_its_own_dispute_and_both_come_back(workspace, add_dataset, tmp_path):
    team, other = (workspace.annotations(add_dataset(cheap(follow_up=FOLLOW_UP))) for _ in "ab")
    writes(Annotator(team, "Ada"), dispute_reason="One.", next_dispute_reason="Two.")
    writes(Annotator(team, "Ada"), next_dispute_sql="SELECT 2")
    disputes = team.export(tmp_path / "out.jsonl").disputes
    assert [(e["phase"], e["reason"], e["sol_sql"], e["corrected_sql"]) for e in disputes] == [
        (1, "One.", GOLD, ""),
        (2, "Two.", FOLLOW_UP["sol_sql"][0], "SELECT 2"),
    ]
    other.import_file(tmp_path / "out.jsonl", "Ada")
    assert other.gather().disputes == disputes


def test_a_stored_dispute_of_the_follow_up_stays_there(ada):
    old = {"dispute_reason": "Two.", "dispute_sql": "SELECT 2", "dispute_phase": 2}
    stored(ada.editor.document, status="draft", **old)
    disputes = writes(ada, dispute_reason="One.").draft.disputes
    assert {n: each[:2] for n, each in disputes.items()} == {
        1: ("One.", ""),
        2: ("Two.", "SELECT 2"),
    }


def test_an_import_keeps_every_dispute_of_one_phase(team, ada, bo, tmp_path):
    writes(ada, dispute_reason="Few.", dispute_sql="SELECT 1")
    writes(bo, dispute_reason="Many.", dispute_sql="SELECT 2")
    team.export(tmp_path / "out.jsonl")
    team.import_file(tmp_path / "out.jsonl", "Both")
    dispute = team.editor("t1", "Both").draft.dispute(1)
    assert dispute[:2] == ("Ada: Few.\n\nBo: Many.\nSELECT 2", "SELECT 1")


def test_an_imported_dispute_of_no_task_is_named(team, tmp_path):
    write_jsonl(tmp_path / "bo.disputes.jsonl", [{"instance_id": "t9", "reason": "Few."}])
    receipt = team.import_file(write_jsonl(tmp_path / "bo.jsonl", [cheap(query="New")]), "Bo")
    assert "line 1 was left out, since it disputes t9" in receipt.warnings[0]


def test_a_corrected_sql_with_no_reason_is_named(team, ada):
    writes(ada, dispute_sql="SELECT 1").finishes()
    assert team.gather().warnings == ["Held back. A corrected SQL has no reason: t1."]


@pytest.mark.parametrize("whose", [None, "Ada"])
def test_a_blind_reader_s_export_has_nothing_of_the_tasks_ahead(team, ada, bo, whose):
    writes(ada, dispute_reason="Secret.").marks("cheap").finishes()
    new = new_task(team, vague=REQUEST, gold=GOLD).marks("best").finishes()
    Annotator(team, "Ada", "t2").marks("things").finishes()
    Annotator(team, "Bo", "t2").does(edits.set_status, Status.SKIPPED)
    team.set_blind(True)
    export = team.gather(whose, "bo")
    assert [each["instance_id"] for each in export.annotated] == ["t2"]
    assert (export.tasks[0], len(export.tasks), export.disputes) == (cheap(), 2, [])
    assert export.held_back == [("t1", "shop", BLIND), (new.editor.task.instance_id, "shop", BLIND)]
    assert len(team.gather(whose, "Ada").annotated) == len(team.gather(whose).annotated) == 3
    assert bo.finishes().team.gather(whose, "Bo").disputes
    assert not bo.does(edits.set_status, Status.DRAFT).team.gather(whose, "Bo").disputes


def test_a_blind_reader_s_agreement_is_of_the_tasks_behind(team, ada, bo):
    ada.marks("cheap").finishes()
    bo.marks("cheap").finishes()
    team.set_blind(True)
    assert [team.agreement(each).term_f1.n for each in ("Cy", "Bo", None)] == [0, 2, 2]


def test_a_session_on_another_s_draft_is_hidden_until_the_task_is_done(team, ada, bo):
    started = ada.marks("cheap").editor.play(Seat.AGENT).started
    assert not team.hides(started, "Bo")
    team.set_blind(True)
    assert [team.hides(started, each) for each in ("Ada", "Bo", "")] == [False, True, True]
    assert not bo.finishes().team.hides(started, "Bo")


def passes(session, sql):
    session.act("submit_sql", sql=sql)
    return session.view().state.phases_passed == 1


@pytest.mark.parametrize("how", ["new", "stored", "rewritten"])
def test_a_gold_that_is_written_here_is_scored_strictly(workspace, name, tmp_path, how):
    workspace.export_dataset("demo", tmp_path / "demo")
    workspace.import_dataset(tmp_path / "demo", name)
    team, gold = workspace.annotations(name), "SELECT COUNT( DISTINCT status) FROM orders"
    if how == "rewritten":
        ada = writes(Annotator(team, "Ada", "cafe_1"), gold=gold)
        for each in ada.draft.labels:
            ada.does(edits.remove, each.id)
    else:
        ada = new_task(team, database="cafe", vague="How many states?", gold=gold)
    if how == "stored":
        origin = team._overlay().document("origin", ada.key)
        record = {k: v for k, v in origin.latest().body["record"].items() if k != "scoring"}
        stored(origin, record=record)
    ada.finishes().team.export(tmp_path / "out")
    workspace.import_dataset(tmp_path / "out", f"{name}x")
    for session in (ada.editor.play(Seat.AGENT), workspace.start_session(f"{name}x", ada.key)):
        assert not passes(session, "SELECT COUNT(status) FROM orders")
        assert passes(session, "SELECT COUNT(DISTINCT status) FROM orders")
    rules = [each.get("scoring") for each in read_jsonl(tmp_path / "out/bird_interact_data.jsonl")]
    assert rules.count("strict") == 1


def test_a_question_that_was_made_interactive_earlier_is_scored_strictly(workspace, add_dataset):
    ada = Annotator(workspace.annotations(add_dataset(cheap(scoring="bird_ex"))), "Ada")
    stored(ada.editor.document, status="draft", scoring="")
    assert ada.editor.task.scoring == "strict"
