"""From a database with no tasks: what a task costs, and its knowledge."""

from contextlib import contextmanager

import psutil
import pytest

from birdplay.annotation.draft import Status
from tests.browser.expectations import expect
from tests.browser.test_annotate import field, saved, select, view
from tests.browser.test_debug_and_dashboard import visit
from tests.support import SHOP

_COUNT = """window.presses = 0; window.otherKeys = [];
addEventListener("pointerdown", () => presses++, true);
addEventListener("keydown", (e) => e.key.length > 1 && otherKeys.push(e.key), true)"""
_NOTES = """CREATE TABLE notes (body jsonb);
INSERT INTO notes VALUES ('{"size": {"cm": 3}, "tags": [{"name": "ripe"}]}');"""


@pytest.fixture
def team(workspace, name, tmp_path):
    (dump := tmp_path / "shop.sql").write_text(SHOP + _NOTES)
    workspace.import_dataset(dump, name)
    return workspace.annotations(name)


@contextmanager
def stalled(app):
    (process := psutil.Process(app.process.pid)).suspend()
    try:
        yield
    finally:
        process.resume()


def test_a_plain_task_costs_at_most_eight_presses_of_the_mouse(player, team):
    """A drag is a press too, and keys only write text: there is no Tab, Enter or shortcut."""
    page = visit(player, f"Annotate?dataset={team.dataset.name}&as=Ada")
    player.sees("There is no task here yet.")
    page.evaluate(_COUNT)
    player.button("New task").click()
    costs = []
    for word, sql in (("cheap", "price < 2"), ("dear", "price > 2")):
        expect(field(player, "Ambiguous request")).to_be_empty()
        expect(field(player, "Ambiguous request")).to_be_focused()
        page.keyboard.type(f"Which things are {word}?")
        field(player, "Gold SQL").click()
        page.keyboard.type(f"SELECT name FROM items WHERE {sql}")
        select(player, "request", word)
        select(player, "gold", sql)
        player.button("intent").wait_for()
        with stalled(player.app):  # So Done is pressed before the clarification's field is drawn.
            player.button("intent").click()
            page.keyboard.type("Go by two euros.")
            player.button("Done, and a new task").click()
        player.sees("This is a new task.")
        expect(page.locator(".bp-label")).to_have_count(0)
        costs.append(page.evaluate("presses") - sum(costs))
    expect(field(player, "Ambiguous request")).to_be_focused()
    assert (costs, page.evaluate("otherKeys")) == ([6, 5], [])
    export = team.gather()
    labels = [each["user_query_ambiguity"]["critical_ambiguity"] for each in export.tasks]
    assert [(e["term"], e["sql_snippet"], e["type"], e["clarification"]) for (e,) in labels] == [
        ("cheap", "price < 2", "intent_ambiguity", "Go by two euros."),
        ("dear", "price > 2", "intent_ambiguity", "Go by two euros."),
    ]
    assert not export.held_back


def test_the_gold_is_marked_while_it_is_still_a_field_and_can_be_edited_again(player, team):
    key = team.new_task("shop", "Ada").key
    page = visit(player, f"Annotate?dataset={team.dataset.name}&as=Ada&task={key}")
    field(player, "Ambiguous request").fill("What is cheap?")
    field(player, "Gold SQL").fill("SELECT name FROM items WHERE price < 2")
    select(player, "gold", "price < 2")
    select(player, "request", "cheap")
    expect(page.locator("mark")).to_have_text(["cheap", "price < 2"])
    page.get_by_role("button", name="Edit").last.click()
    page.keyboard.type(" ORDER BY id")
    saved(player)
    draft = team.editor(key, "Ada").draft
    assert draft.gold.endswith("< 2 ORDER BY id") and draft.status is Status.DRAFT

    player.button("Delete").click()
    player.sees("There is no task here yet.")
    player.button("Deleted (1)").click()
    player.button("Bring back").click()
    expect(page.locator(".bp-queue")).to_contain_text("What is cheap?")


def test_knowledge_is_written_with_no_task_and_then_hidden_by_one(player, team):
    page = visit(player, f"Annotate?dataset={team.dataset.name}&as=Ada")
    page.get_by_role("tab", name="Knowledge and meanings").click()
    for title, definition in (("Bargain", "Under 2 euros."), ("Hit", "A bargain that sells.")):
        player.button("New entry").click()
        page.keyboard.type(title)
        expect(field(player, "Name")).to_have_value(title)
        field(player, "Definition").fill(definition)
    player.button("+ Bargain").click()
    page.get_by_role("button", name="Bargain", exact=True).click()
    player.sees("Used by Hit.")
    page.get_by_role("button", name="Remove", exact=True).click()
    player.sees("“Bargain” stays, since “Hit” needs this one.")
    page.get_by_role("combobox", name="Table").select_option("notes")
    field(player, "body.size.cm").fill("Its length.")
    saved(player)
    assert not team.queue("Ada")

    page.get_by_role("tab", name="Queue").click()
    player.button("New task").click()
    field(player, "Ambiguous request").fill("List the hits.")
    player.button("+ Hit").click()
    view(player, "Knowledge")
    page.locator(".st-key-graph-hiding .node", has_text="Bargain").click()
    player.sees("That breaks Hit → Bargain.")
    player.sees("The agent lacks")

    task = team.queue("Ada")[0].task.instance_id
    visit(player, f"Explore?dataset={team.dataset.name}&table=notes")
    player.sees("Its length.")
    visit(player, f"Explore?dataset={team.dataset.name}&view=Knowledge&task={task}")
    player.sees("Hit → Bargain")
