"""Typing on the Annotate page, and what a blind annotator is shown."""

import re
import zipfile

import pytest

from birdplay.annotation import edits
from birdplay.annotation.draft import Status
from birdplay.session.events import Seat
from tests.annotation.conftest import KNOWLEDGE, Annotator, cheap
from tests.browser.expectations import expect
from tests.browser.test_annotate import field, open_task, saved, select, view
from tests.browser.test_debug_and_dashboard import visit
from tests.support import SHOP, write_dataset

HEROES = "🦸 List heroes with light eyes and light hair."
FOLLOW_UP = {"query": "How many?", "sol_sql": ["SELECT count(*) FROM items"]}


@pytest.fixture
def team(workspace, add_dataset):
    tasks = cheap(follow_up=FOLLOW_UP), cheap("t2")
    return workspace.annotations(add_dataset(*tasks, knowledge=KNOWLEDGE))


@pytest.fixture
def ada(team):
    return Annotator(team, "Ada")


def choose(player, words, *, collapsed=False):
    """The first such words of the ambiguous request, or the place before them."""
    box = field(player, "Ambiguous request")
    box.click()
    box.evaluate(
        "(box, [words, size]) => box.setSelectionRange(...[0, size].map("
        "(n) => n + box.value.indexOf(words)))",
        [words, 0 if collapsed else len(words)],
    )


def test_a_mark_follows_the_typing_and_a_loose_one_blocks_done(player, team, ada):
    ada.does(edits.write, "vague", HEROES)
    ada.does(edits.mark, "a", (19, 24), None).does(edits.mark, "b", (34, 39), None)
    page = open_task(player, team, more="&view=Write")
    choose(player, "light")
    page.keyboard.type("very")
    saved(player)
    page.keyboard.type(" pale")
    choose(player, "light", collapsed=True)
    page.keyboard.type("light ")
    saved(player)
    assert [(e.term, e.span) for e in ada.draft.labels] == [
        ("very pale", (19, 28)),
        ("light", (44, 49)),
    ]
    choose(player, "light hair")
    page.keyboard.press("Delete")
    view(player, "Mark")
    expect(page.locator(".request mark")).to_have_text(["very pale"])
    expect(page.locator("#label-b")).to_contain_text("loose")
    player.button("Done").click()
    player.sees("It is not done. “light” is loose")
    page.locator("#label-b button").click()
    select(player, "request", "light")
    page.keyboard.press("r")
    expect(page.locator(".request mark")).to_have_text(["very pale", "light"])
    player.button("Done").click()
    player.sees("t1 is done.")


def test_each_phase_has_a_dispute_of_its_own(player, team):
    page = open_task(player, team, more="&view=Dispute")
    reason = field(player, "Why the gold is wrong")
    reason.press_sequentially("Too few.")
    page.get_by_role("button", name="The follow-up").click()
    expect(reason).to_have_value("")
    reason.fill("Too many.")
    saved(player)
    page.reload()
    expect(reason).to_have_value("Too many.")
    page.get_by_role("button", name="The request").click()
    expect(reason).to_have_value("Too few.")
    found = [(each["phase"], each["reason"]) for each in team.gather().disputes]
    assert found == [(1, "Too few."), (2, "Too many.")]


def test_the_key_for_a_reading_leads_into_its_field(player, team, ada):
    ada.marks("cheap", "price < 2")
    page = open_task(player, team, more="&label=cheap")
    for number, words in enumerate(("Six pounds", "sixpence"), 1):
        page.keyboard.type(f"a{words}x")
        page.keyboard.press("Backspace")
        expect(field(player, f"Reading {number}")).to_have_value(words)
        page.keyboard.press("Escape")
    saved(player)
    assert [each.meaning for each in ada.draft.labels[0].readings] == ["Six pounds", "sixpence"]
    assert ada.draft.status is Status.DRAFT


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("&label=cheap", "Six"),
        ("&label=cheap", "send me 2 days"),
        ("&label=cheap", "aSix"),  # It has no snippet, so it can have no reading.
        ("&label=cheap", "ex"),
        ("", "tSix"),
        ("&view=Dispute", "does not count"),
    ],
)
def test_typing_with_no_field_fires_no_shortcut(player, team, ada, more, words):
    before = ada.marks("cheap").draft
    page = open_task(player, team, more=more)
    page.keyboard.type(words, delay=400 if words == "ex" else 0)
    expect(page.locator("body")).to_have_class(re.compile("bp-stray"))
    expect(page.locator("body")).not_to_have_class(re.compile("bp-stray"))
    saved(player)
    assert ada.draft == before and "t1" in page.url
    page.keyboard.press("n")
    expect(page).to_have_url(re.compile("t2"))


def test_a_new_task_and_a_new_entry_take_the_typing(player, team):
    page = visit(player, f"Annotate?dataset={team.dataset.name}&as=Ada")
    player.button("New task").click()
    expect(field(player, "Ambiguous request")).to_be_focused()
    page.keyboard.type("Spend")
    player.button("New entry").click()
    page.keyboard.type("Spend per day")
    expect(field(player, "Name")).to_have_value("Spend per day")
    saved(player)
    editor = team.editor(team.queue("Ada")[-1].task.key, "Ada")
    assert (editor.draft.vague, editor.entries[2].knowledge) == ("Spend", "Spend per day")
    assert editor.draft.knowledge == (2,)


def test_done_says_when_the_export_will_hold_a_task_back(player, team, ada):
    ada.does(edits.write, "gold", "SELECT cost FROM items")
    page = open_task(player, team)
    expect(page.locator(".bp-checks")).to_contain_text("Blocks export The gold SQL does not run")
    player.button("Done").click()
    player.sees("It is done, but will not be exported.")
    visit(player, f"Annotate?dataset={team.dataset.name}&as=Ada&tab=Export and import")
    expect(page.locator("#export")).to_contain_text("0 annotated")
    expect(page.locator("#held-back")).to_contain_text('column "cost" does not exist')


def test_a_blind_annotator_is_handed_nothing_of_a_task_ahead(player, team, ada, tmp_path):
    ada.marks("cheap", "price < 2").does(edits.write_label, "cheap", "clarification", "Tuppence")
    ada.does(edits.write, "dispute_reason", "Tuppence").finishes()
    team.set_blind(True)
    (session := ada.editor.play(Seat.AGENT)).act("give_up")
    page = visit(player, f"Annotate?dataset={team.dataset.name}&as=Bo&tab=Export and import")
    expect(page.locator("#export")).to_have_text("2 tasks (0 annotated) and 0 disputes.")
    expect(page.locator("#held-back")).to_contain_text("The team works blind")
    player.settles()
    with page.expect_download() as download:
        player.button("The whole dataset").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert not any(b"Tuppence" in archive.read(each) for each in archive.namelist())
    for name, heading in (("Home", "Recent sessions"), ("Debug", "Search")):
        page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()
        player.sees(heading)
        assert not player.was_sent(session.id)
    query = f"dataset={team.dataset.name}&as=Bo&task=t1&case={session.id}"
    visit(player, f"Annotate?{query}")
    player.sees("This session plays another’s draft")
    visit(player, f"Play?session={session.id}")
    player.sees("This session plays another’s draft")
    assert not player.was_sent("Tuppence")


def test_work_that_is_set_aside_is_shown_and_can_be_taken_up(
    player, workspace, team, ada, tmp_path
):
    ada.marks("cheap").finishes()
    workspace.remove_dataset(name := team.dataset.name)
    workspace.import_dataset(write_dataset(tmp_path, [cheap(amb_user_query="Is it cheap?")]), name)
    page = visit(player, f"Annotate?dataset={name}&as=Ada")
    player.sees("Work by Ada on 1 task")
    expect(page.locator("#progress")).to_contain_text("0 done")
    player.button("Use it on this dataset").click()
    expect(page.locator("#progress")).to_contain_text("1 done")


def test_two_tables_of_one_name_get_meanings_of_their_own(player, workspace, add_dataset):
    dump = f"{SHOP} CREATE SCHEMA staging; CREATE TABLE staging.items (name text);"
    team = workspace.annotations(add_dataset(cheap(), dumps={"a.sql": dump}))
    page = open_task(player, team, more="&view=Database")
    field(player, "name").fill("As it is sold.")
    page.get_by_role("combobox", name="Table").select_option("staging.items")
    expect(field(player, "name")).to_have_value("")
    field(player, "name").fill("As it was delivered.")
    saved(player)
    assert team.editor("t1", "Ada").database.meanings == {
        "shop|public.items|name": "As it is sold.",
        "shop|staging.items|name": "As it was delivered.",
    }
