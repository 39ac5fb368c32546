from tests.browser.expectations import expect
from tests.browser.test_annotate import field, view
from tests.browser.test_data_pages import run
from tests.support import task

# Each column is written in its ascending order, and the query then shuffles the rows.
_COLUMNS = {
    "numeric": ["-10.5", "-10.25", "9", "90071992547409931", "90071992547409932", "NaN"],
    "float8": ["-Infinity", "-1e+20", "0", "2e-07", "0.5", "1e+100"],
    "date": ["-infinity", "0044-03-15 BC", "0001-01-01", "1999-12-31", "2024-01-02", "10000-01-01"],
    "interval": ["-1 days", "-00:00:01", "09:00:00", "100:00:00", "10 days", "1 year 2 mons"],
    "text": ["<img src=x onerror=document.body.remove()>", "007", "10", "9", "apple", "Banana"],
}


def test_a_click_or_a_key_sorts_a_grid_and_says_so(player):
    page = player.page
    page.goto(f"{player.app.url}/SQL")
    rows = [
        ", ".join(f"'{cells[place]}'::{kind}" for kind, cells in _COLUMNS.items())
        for place in (3, 0, 5, 1, 4, 2)
    ]
    rows.insert(2, ", ".join(["NULL"] * len(_COLUMNS)))
    names = ", ".join(f'"{kind}"' for kind in _COLUMNS)
    run(player, f"SELECT * FROM (VALUES ({'), ('.join(rows)})) AS t ({names})")
    numbers, notice = page.locator(".bp-grid td.row"), page.locator(".bp-sorted")
    for kind in _COLUMNS:
        header = page.get_by_role("button", name=kind, exact=True)
        header.click()
        expect(numbers).to_have_text(list("2571643"))
        header.press("Enter")
        expect(numbers).to_have_text(list("4617523"))
        expect(notice).to_contain_text(f"Sorted by {kind}, descending. This is not the query’s")
    expect(notice).not_to_contain_text("Only")
    player.type_sql("SELECT n FROM generate_series(1, 1500) AS n")
    player.settles()
    expect(numbers).to_have_text(list("4617523"))
    header.press("Space")
    expect(numbers).to_have_text(list("1234567"))
    expect(notice).to_be_empty()
    header.click()

    run(player, "SELECT n FROM generate_series(1, 1500) AS n")
    page.get_by_role("button", name="n", exact=True).click(click_count=2)
    expect(numbers.first).to_have_text("1000")
    expect(notice).to_contain_text("Only these first 1,000 rows are sorted.")
    player.button("Undo the sort").click()
    expect(numbers.first).to_have_text("1")


def test_a_page_of_differences_sorts_by_what_was_submitted(player, workspace, add_sqlite):
    counting = "WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT n + 1 FROM c WHERE n < 150) "
    name = add_sqlite(task(gold=f"{counting} SELECT n, 0 AS v FROM c"))
    session = workspace.start_session(name, "t1")
    session.act("submit_sql", sql=f"{counting} SELECT n, NULLIF(200 - n, 199) AS v FROM c")
    session.end()
    page = player.page
    page.goto(f"{player.app.url}/Debug?case={session.id}")
    player.sees("gold row")
    page.get_by_role("button", name="v", exact=True).click()
    submitted = page.locator(".bp-aligned td.differs del")
    expect(submitted).to_have_text([*map(str, range(100, 199)), "NULL"])
    expect(page.locator(".bp-sorted")).to_contain_text("Only the rows on this page are sorted.")


def test_a_sort_outlasts_a_redraw_of_the_annotate_page_but_not_a_new_result(player, add_sqlite):
    page = player.page
    page.goto(f"{player.app.url}/Annotate?dataset={add_sqlite(task())}&task=t1&as=Ann")
    names, header = page.locator(".bp-grid td:not(.row)"), page.locator(".bp-sort").first
    view(player, "Write")
    header.click(click_count=2)
    expect(names).to_have_text(["cherry", "Banana", "apple"])
    field(player, "Clear request").fill("List the names.")
    player.sees("Saved as Ann")
    expect(names).to_have_text(["cherry", "Banana", "apple"])
    field(player, "Gold SQL").fill("SELECT 4 - id AS n FROM items")
    expect(names).to_have_text(["3", "2", "1"])
    header.click()
    expect(names).to_have_text(["1", "2", "3"])
    player.button("Undo the sort").click()
    expect(names).to_have_text(["3", "2", "1"])
