"""A task's written answers for the scripted user."""

import threading

import pytest

from birdplay import InputError
from birdplay.annotation import answers, edits
from birdplay.annotation.revision import ANYBODY
from birdplay.session.events import Seat
from tests.annotation.conftest import GOLD, KNOWLEDGE, Annotator, cheap, span

NEVER = threading.Event()
ASKED, SAID = "Does fruit that is bruised count?", "Bruised fruit counts like any other."
FOLLOW_UP = {"query": "How many?", "sol_sql": ["SELECT count(*) FROM items"]}
OWN = {"questions": ["Which shop?"], "answer": "The only one.", "source": ["a survey"]}


@pytest.fixture
def team(workspace, add_dataset):
    tasks = cheap(follow_up=FOLLOW_UP), cheap("t2", written_answers=[OWN])
    return workspace.annotations(add_dataset(*tasks, knowledge=KNOWLEDGE))


def writes(annotator, question, text, phase=1):
    place = len(annotator.draft.answers_of(phase))
    annotator.does(answers.add_answer, phase, question)
    return annotator.does(answers.write_answer, phase, place, "answer", text)


def test_a_question_from_a_session_gets_an_answer_in_its_phase_alone(ada):
    ada.editor.play(Seat.AGENT).act("ask_user", question=ASKED)
    (exchange,) = ada.editor.unanswered(1)
    assert exchange.reply == ada.editor.reply(1, ASKED, NEVER).text
    assert not ada.editor.unanswered(2)
    writes(ada, exchange.question, SAID)
    assert not ada.editor.unanswered(1)
    assert SAID in ada.editor.reply(1, ASKED, NEVER).text
    assert SAID not in ada.editor.reply(2, ASKED, NEVER).text
    assert SAID in ada.editor.play(Seat.AGENT).act("ask_user", question=ASKED).observation


def test_they_are_exported_and_imported_and_blank_ones_are_not(team, ada, tmp_path):
    writes(ada, ASKED, SAID).does(answers.add_question, 1, "Even brown ones?", "0")
    writes(ada, "All of them?", "Count every item.", 2).does(answers.add_answer, 1).finishes()
    Annotator(team, "Ada", "t2").marks("cheap").finishes()
    first, second = team.export(out := tmp_path / "tasks.jsonl").tasks
    assert first["written_answers"] == [{"questions": [ASKED, "Even brown ones?"], "answer": SAID}]
    assert first["follow_up"]["written_answers"][0]["answer"] == "Count every item."
    assert second["written_answers"] == [OWN]
    team.import_file(out, "Bo")
    theirs = Annotator(team, "Bo").draft
    assert (theirs.answers, theirs.next_answers) == (ada.draft.answers[:1], ada.draft.next_answers)
    assert not team.review("t1", "Ada").differences


def test_review_keeps_the_answers_of_both(team):
    ada, bo = (Annotator(team, name, "t2") for name in ("Ada", "Bo"))
    writes(ada, ASKED, SAID).finishes()
    writes(bo, "With tax?", "Prices are as listed.").finishes()
    for row in team.review("t2", "Cy").open_rows:
        team.settle("t2", "Cy", row.key, next(name for name, e in row.values.items() if e))
    settled = team.review("t2", "Cy").settled().answers
    assert [each.answer for each in settled] == [OWN["answer"], SAID, "Prices are as listed."]


def test_a_removal_is_in_the_history_and_can_be_undone(team):
    ada = Annotator(team, "Ada", "t2").does(answers.remove_answer, 1, 0)
    assert ada.editor.task.written_answers == ()
    assert ada.editor.document.latest().summary == "Removed written answer 1"
    with pytest.raises(InputError, match="no longer there"):
        ada.does(answers.remove_answer, 1, 0)
    ada.editor.document.undo(ANYBODY)
    assert len(ada.draft.answers) == 1


def test_an_answer_follows_the_words_of_its_ambiguity(ada):
    writes(ada.marks("cheap"), ASKED, SAID).does(answers.write_answer, 1, 0, "term", "cheap")
    ada.does(edits.point, "cheap", span(ada.draft.request, "cheap things"), None)
    assert ada.draft.answers[0].term == "cheap things"
    ada.does(edits.remove, "cheap")
    assert any("is not a marked ambiguity" in each for each in ada.editor.advice())


@pytest.mark.parametrize(
    ("text", "flaw"),
    [
        (f"Use {GOLD}.", "recites the gold"),
        ("No, never.", "begins with yes or no"),
        ("", "no reply"),
    ],
)
def test_a_poor_answer_is_pointed_out(ada, text, flaw):
    writes(ada, "With tax?", "No tax is added.")
    writes(ada, ASKED, text)
    (said,) = answers.advice(ada.draft)
    assert said.startswith("Written answer 2 ") and flaw in said
    assert "SELECT" not in ada.editor.reply(1, ASKED, NEVER).text
