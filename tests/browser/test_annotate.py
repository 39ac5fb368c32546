import json
import re

import pytest

from birdplay.annotation import edits
from tests.annotation.conftest import KNOWLEDGE, Annotator, cheap
from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.browser.test_play import MARKUP
from tests.model_server import says
from tests.support import SHOP, eventually

# Where the pointer must be to stand before, and after, some words of a text.
_EDGES = """(text, words) => {
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  const units = [];
  while (walker.nextNode()) for (let n = 0; n < walker.currentNode.length; n++) units.push([walker.currentNode, n]);
  const start = text.textContent.indexOf(words);
  const [last, offset] = units[start + words.length - 1];
  const range = new Range();
  range.setStart(...units[start]);
  range.setEnd(last, offset + 1);
  const boxes = [...range.getClientRects()];
  const middle = (box) => (box.top + box.bottom) / 2;
  return [[boxes[0].left + 1, middle(boxes[0])], [boxes.at(-1).right - 1, middle(boxes.at(-1))]];
}"""


def select(player, text, words):
    """With the mouse, in the `request` or the `gold`."""
    page, shown = player.page, player.page.locator(f"[data-text={text}]")
    expect(shown).to_contain_text(words)
    saved(player)
    start, end = shown.evaluate(_EDGES, words)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def saved(player):
    expect(player.page.locator("body")).not_to_have_class(re.compile("bp-unsaved"))
    player.settles()


def field(player, name):
    return player.page.get_by_role("textbox", name=name, exact=True)


def view(player, name):
    tab = player.page.locator(".bp-tabs").get_by_role("button", name=name).first
    tab.click()
    expect(tab).to_have_attribute("aria-pressed", "true")
    saved(player)


def open_task(player, team, name="Ada", more=""):
    page = visit(player, f"Annotate?dataset={team.dataset.name}&as={name}&task=t1{more}")
    page.locator(".bp-tabs").wait_for()
    player.settles()
    return page


@pytest.fixture
def team(workspace, add_dataset):
    return workspace.annotations(add_dataset(cheap(), cheap("t2"), knowledge=KNOWLEDGE))


def test_a_task_is_authored_proved_exported_imported_and_played(player, workspace, name, tmp_path):
    (dump := tmp_path / "shop.sql").write_text(SHOP)
    workspace.import_dataset(dump, name)
    request, gold = "🍒 安全: which things are cheap?", "SELECT name FROM items WHERE price < 2"
    follow_up = "SELECT count(*) FROM items WHERE price < 2"
    page = visit(player, f"Annotate?dataset={name}")
    page.get_by_role("textbox", name="Your name").fill("Ada")
    player.button("Start").click()
    player.sees("There is no task here yet.")
    player.button("New task").click()
    view(player, "Write")
    field(player, "Clear request").fill("Name the items under two euros.")
    field(player, "Gold SQL").fill(gold)
    field(player, "Ambiguous request").fill(request)
    field(player, "Follow-up").fill("How many are they?")
    field(player, "The follow-up’s gold SQL").fill(follow_up)
    expect(page.locator(".bp-grid").first).to_contain_text("Banana")

    view(player, "Mark")
    select(player, "request", "cheap")
    select(player, "gold", "price < 2")
    expect(page.locator("mark")).to_have_text(["cheap", "price < 2"])
    first, second = page.locator("mark").evaluate_all("all => all.map((e) => e.style.background)")
    assert first == second
    page.keyboard.type("tUnder two euros.")
    expect(field(player, "Clarification")).to_have_value("Under two euros.")
    player.button("Add a reading").click()
    field(player, "Reading 1").fill("Anything up to five")
    field(player, "Its SQL").fill("price <")
    expect(page.locator(".bp-checks")).to_contain_text("Reading 1 of “cheap” does not run.")
    field(player, "Its SQL").fill("price < 5")
    expect(page.locator("#proof")).to_have_text("✓ “cheap” changes the answer.")
    expect(page.locator(".bp-sides .bp-grid").last).to_contain_text("cherry")

    field(player, "Clarification").fill("Under two euros each.")
    page.reload()
    expect(field(player, "Clarification")).to_have_value("Under two euros each.")
    expect(page.locator("#proof")).to_contain_text("changes the answer")
    player.button("Done").click()
    player.sees("is done.")
    player.button("Queue").click()
    page.get_by_role("tab", name="Export and import").click()
    expect(page.locator("#export")).to_have_text("1 task (1 annotated) and 0 disputes.")
    player.settles()
    with page.expect_download() as download:
        player.button("The whole dataset").click()
    download.value.save_as(exported := tmp_path / "export.zip")

    workspace.import_dataset(exported, f"{name}x")
    (task,) = workspace.dataset(f"{name}x").tasks
    (label,) = task.ambiguities
    assert (label.term, label.term_span) == ("cheap", [23, 28])
    player.open(session := workspace.start_session(f"{name}x", task.key))
    player.ask("What do you mean by cheap?")
    player.sees("Under two euros each.")
    player.submit(gold)
    player.sees("How many are they?")
    player.submit(follow_up)
    assert eventually(lambda: session.view().state.reward == 1)


def test_two_selections_and_two_keys_mark_an_ambiguity_and_spans_overlap(player, team):
    page, ada = open_task(player, team), Annotator(team, "Ada")
    select(player, "request", "cheap things")
    select(player, "gold", "price < 2")
    page.keyboard.type("2c")
    expect(page.locator(".bp-label")).to_contain_text("not critical")
    select(player, "request", "things, the best")
    select(player, "gold", "2 ORDER BY id")
    expect(page.locator(".request mark")).to_have_text(["cheap ", "things", ", the best"])
    assert [(e.term, e.sql_snippet, e.kind, e.critical) for e in ada.draft.labels] == [
        ("cheap things", "price < 2", "intent", False),
        ("things, the best", "2 ORDER BY id", "semantic", True),
    ]
    page.keyboard.press("z")
    expect(page.locator(".bp-label")).to_have_count(1)
    page.keyboard.press("d")
    expect(page).to_have_url(re.compile("t2"))
    player.button("Queue").click()
    expect(page.locator("#progress")).to_contain_text("1 done")


def test_a_click_in_the_graph_hides_an_entry_and_the_draft_is_played(player, team):
    page = open_task(player, team, more="&view=Knowledge")
    page.locator(".st-key-graph-hiding .node", has_text="Bargain").click()
    player.sees("That breaks Hit → Bargain.")
    page.get_by_role("button", name="Show", exact=True).click()
    player.sees("its label is gone")
    player.button("Undo").click()
    player.sees("That breaks Hit → Bargain.")
    player.button("Play as the agent").click()
    expect(player.conversation).to_contain_text("Show me the cheap things")
    page.go_back()
    player.sees("That breaks Hit → Bargain.")


def test_two_tabs_never_overwrite_each_other_silently(player, other, team):
    for each in (player, other):
        open_task(each, team, more="&view=Write")
    # The second tab's report waits, as on a slow network, until the first has been saved.
    other.page.evaluate("window.report = birdplayForms.report; birdplayForms.report = null")
    other.page.evaluate("Object.defineProperty(birdplayForms, 'report', {set() {}, get() {}})")
    field(other, "Clear request").fill("From the second tab")
    field(player, "Clear request").fill("From the first tab")
    assert eventually(lambda: team.editor("t1", "Ada").draft.clear == "From the first tab")
    other.page.reload()
    other.sees("This was changed in another tab, so your change was not saved.")
    assert team.editor("t1", "Ada").draft.clear == "From the first tab"
    other.button("Save mine all the same").click()
    expect(field(player, "Clear request")).to_have_value("From the second tab")


def test_differences_are_settled_side_by_side(player, team):
    Annotator(team, "Ada").marks("cheap things", "price < 2").finishes()
    Annotator(team, "Bo").marks("cheap", "price < 2").marks("best").finishes()
    page = visit(player, f"Annotate?dataset={team.dataset.name}&as=Cy&tab=Agreement")
    player.sees("0.67 (n = 3)")
    page.get_by_role("link", name="shop/t1").click()
    player.sees("2 differences to settle")
    player.button("Take this").click()
    player.sees("1 difference to settle")
    page.get_by_role("button", name="Take the rest").last.click()
    player.sees("Settled.")
    labels = team.review("t1", "Cy").settled().labels
    assert [each.term for each in labels] == ["cheap things", "best"]


def test_a_dispute_shows_both_results(player, team):
    page = open_task(player, team, more="&view=Dispute")
    field(player, "Why the gold is wrong").fill("Cherries are cheap too.")
    field(player, "Corrected SQL").fill("SELECT name FROM items")
    expect(page.locator(".bp-grid")).to_have_count(2)
    expect(page.locator(".bp-grid").last).to_contain_text("cherry")
    assert team.gather().disputes[0]["reason"] == "Cherries are cheap too."


def test_markup_stays_text_and_a_model_is_named(player, workspace, add_dataset, model):
    gold = f"SELECT '{MARKUP}' AS x"
    knowledge = [{"id": 1, "knowledge": MARKUP, "definition": MARKUP}]
    source = cheap(amb_user_query=MARKUP, query=MARKUP) | {"sol_sql": [gold]}
    team = workspace.annotations(add_dataset(source, knowledge=knowledge))
    Annotator(team, "<b>Bo").marks(MARKUP).does(edits.write, "dispute_reason", MARKUP).finishes()
    found = [{"term": MARKUP, "sql_snippet": gold, "clarification": MARKUP}]
    model.will(says(json.dumps({"ambiguities": found})))
    page = open_task(player, team)
    player.button("Ask big").click()
    player.button("Accept").click()
    expect(page.locator(".bp-label")).to_contain_text("by the model big")
    player.button("Done").click()
    main = page.get_by_test_id("stMain")
    for each in ("Mark", "Write", "Knowledge", "Dispute", "Review", "History"):
        view(player, each)
        expect(main).to_contain_text(MARKUP[:12])
        assert main.locator("img, a[href*=example], a[href=b]").count() == 0


def test_a_poor_reply_becomes_a_written_answer(player, team):
    page = open_task(player, team, more="&view=Answers")
    field(player, "Try a question").fill("Does bruised fruit count?")
    player.button("Write the answer").click()
    page.keyboard.type("Bruised fruit counts like any other.")
    expect(page.locator("#trial-reply")).to_contain_text("Bruised fruit counts like any other.")
    field(player, "Answer 1").fill("SELECT name FROM items WHERE price < 2")
    player.sees("It recites the gold")
    expect(page.locator("#trial-reply")).not_to_contain_text("SELECT")
