import pytest

from tests.browser.conftest import SCREEN, Player
from tests.browser.expectations import expect
from tests.browser.test_data_pages import run
from tests.support import task

# It gives the button's label in the same instant, before any timer has run.
_CLEAR_SELECTION = """button => {
  const frame = document.querySelector(".st-key-editor iframe").contentDocument;
  frame.querySelector(".ace_editor").env.editor.clearSelection();
  return button.textContent;
}"""


def select_line(player, sql):
    """Types the SQL, and highlights its last line."""
    player.type_sql(sql)
    player.page.keyboard.press("Shift+Home")


def rows_left(player, number):
    run(player, f"select count(*) as rows_{number} from items")
    expect(player.page.locator(".bp-grid")).to_have_text(f"rows_{number}1{number}")


def bars(player, *said):
    """The place and size of each bar, once the chart's bars say this."""
    marks = player.page.locator(".mark-rect.role-mark path")
    expect(marks).to_have_count(len(said))
    for mark, text in zip(marks.all(), said, strict=True):
        expect(mark).to_have_attribute("aria-label", text)
    player.settles()
    return marks.evaluate_all("marks => marks.map(m => m.getBoundingClientRect().toJSON())")


def test_the_chart_draws_each_row_at_its_own_value_and_hides_no_error(player):
    page = player.page
    page.goto(f"{player.app.url}/SQL")
    page.get_by_role("tab", name="Chart").click()
    run(player, "VALUES ('a', 3), ('a', 3), ('', 6), (NULL, 1.5)")
    drawn = bars(player, "a: 3", "a: 3", "'': 6", "NULL: 1.5")
    heights = [bar["height"] / drawn[0]["height"] for bar in drawn]
    assert heights == pytest.approx([1, 1, 2, 0.5], abs=0.02)
    assert len({bar["x"] for bar in drawn}) == 4 and len({round(b["bottom"]) for b in drawn}) == 1
    run(player, "VALUES (date '2024-01-11', 3), ('2024-01-01', 1), ('2024-01-02', 2)")
    first, second, last = bars(player, "2024-01-01: 1", "2024-01-02: 2", "2024-01-11: 3")
    assert (last["x"] - first["x"]) / (second["x"] - first["x"]) == pytest.approx(10, abs=0.2)
    run(player, "SELECT 1, 2; SELECT nope")
    for tab in ("Chart", "Compare", "History", "Result"):
        page.get_by_role("tab", name=tab).click()
        player.settles()
        expect(page.get_by_role("status")).to_contain_text('column "nope" does not exist')
        expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(0)


def test_only_the_selection_runs_even_after_its_error(player, add_dataset):
    page = player.page
    page.goto(f"{player.app.url}/SQL?dataset={add_dataset(task())}")
    select_line(player, "DELETE FROM items; -- 😀\nSELECT nope FROM items")
    page.keyboard.press("Control+Enter")
    player.sees("Line 2, column 8:")
    expect(player.button("Run")).to_have_text("Run selection")
    select_line(player, "DELETE FROM items; -- 😀\nSELECT name FROM items")
    player.button("Run selection").click()
    expect(page.locator("#summary")).to_contain_text("3 rows")
    player.sees("You have changed nothing.")
    label = player.button("Run selection").evaluate(_CLEAR_SELECTION)
    assert label == "Run"
    page.reload()
    expect(player.editor).to_contain_text("DELETE FROM items")


def test_a_session_runs_and_submits_the_selection(player, workspace):
    session = workspace.start_session("demo", "cafe_1")
    player.open(session)
    select_line(player, "DELETE FROM order_lines;\nSELECT 1")
    player.page.keyboard.press("Control+Enter")
    player.has(15)
    player.button("Submit selection").click()
    player.has(12)
    assert [step.args["sql"] for step in session.view().steps] == ["SELECT 1", "SELECT 1"]
    assert session.draft() == "DELETE FROM order_lines;\nSELECT 1"


def test_a_transaction_is_shown_until_a_later_run_ends_it(player, add_either):
    page, banner = player.page, player.page.locator("#transaction")
    page.goto(f"{player.app.url}/SQL?dataset={add_either(task())}")
    run(player, "begin; delete from items")
    expect(banner).to_contain_text("A transaction is open")
    page.reload()
    expect(banner).to_contain_text("A transaction is open")
    rows_left(player, 0)
    run(player, "rollback")
    player.sees("You have changed nothing.")
    expect(banner).to_have_count(0)
    rows_left(player, 3)
    run(player, "begin; delete from items where id = 1")
    player.button("Commit").click()
    expect(banner).to_have_count(0)
    run(player, "rollback")
    player.sees("No transaction was open")
    rows_left(player, 2)


def test_the_browser_finds_its_copy_again_and_a_link_does_not_replace_it(
    player, other, add_dataset
):
    page, url, name = player.page, player.app.url, add_dataset(task())
    early = page.context.new_page()
    early.goto(url)
    early.get_by_role("link", name="Dashboard").first.wait_for()
    page.goto(f"{url}/SQL?dataset={name}")
    run(player, "delete from items where id = 1")
    player.sees("It holds your changes.")
    page.goto(f"{url}/Play")
    page.get_by_role("link", name="SQL").first.click()
    player.sees("It holds your changes.")
    page.get_by_role("tab", name="History").click()
    expect(page.locator(".st-key-history")).to_contain_text("delete from items")
    copy = next(part for part in page.url.split("?")[1].split("&") if part.startswith("copy="))
    early.get_by_role("link", name="SQL").first.click()
    early.wait_for_url(f"**/SQL?*{copy}*")

    other.page.goto(f"{url}/SQL?dataset={name}")
    other.sees("You have changed nothing.")
    expect(other.editor).not_to_contain_text("delete")
    page.goto(other.page.url)
    player.sees("The link’s copy")
    page.get_by_role("link", name="Your own copy").click()
    player.sees("It holds your changes.")


def test_what_is_below_the_editor_stays_in_place_while_that_loads(browser, app):
    with browser.new_context(**SCREEN) as context:
        person = Player(page := context.new_page(), app)
        page.route("**/component/**/*.js", lambda route: route.abort())
        page.goto(f"{app.url}/SQL")
        editor = page.locator(".st-key-editor")
        expect(editor.locator("iframe")).to_be_attached()
        expect(editor.get_by_role("button", name="Run")).to_be_visible()
        expect(editor).to_have_css("min-height", "250px")
        loading = editor.bounding_box()["height"]
        page.unroute_all()
        page.reload()
        person.type_sql("SELECT 1")
        assert editor.bounding_box()["height"] == loading
