import re

from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.browser.test_play import MARKUP
from tests.support import SHOP, eventually, task

SALES = f"{SHOP} CREATE TABLE sales (item_id int REFERENCES items); INSERT INTO sales VALUES (3);"


def name_it(player, name):
    box = player.page.get_by_role("textbox", name="Name", exact=True)
    box.fill(name)
    box.press("Enter")
    player.settles()


def test_a_newcomer_adds_a_join_plays_the_new_task_and_reads_the_report(player, workspace, name):
    page = visit(player, "")
    page.get_by_role("link", name="Mutate").click()
    name_it(player, name)
    player.button("Make datasets").click()
    expect(page.get_by_text("Template question")).to_be_visible(timeout=90_000)
    player.sees("whose join repeated rows")
    expect(page.locator(".st-key-graph-join-before .node:visible")).to_have_count(3)
    expect(page.locator(".st-key-graph-join-after .node.chosen")).to_contain_text("customers")
    expect(page.locator(".bp-code ins")).to_contain_text("INNER JOIN customers AS t4")
    player.button("Play it").click()
    player.sees("orders whose customer’s district is “University”")
    expect(page.locator(".bp-status")).to_contain_text("Template question")
    player.submit(workspace.dataset(name).task("cafe_1_j000").sol_sql[0])
    expect(page.locator("#reward b")).not_to_have_text("0.0")
    visit(player, f"Mutate?mutation={name}")
    (last := page.locator(".bp-candidates .bp-pick").last).wait_for()
    page.wait_for_function("document.querySelector('.bp-candidates').restored")  # It listens now.
    last.click()
    expect(last).to_have_class(re.compile("here"))
    expect(last).to_be_in_viewport()
    player.settles()
    page.get_by_role("radio", name="Intent lost").click()
    expect(page.locator("#tally")).to_contain_text("1 intent lost")
    player.settles()
    visit(player, f"Mutate?mutation={name}&fate=redundant")
    player.sees("The other conditions imply")
    page.get_by_role("link", name="Runs and reports").click()
    player.sees("Join graphs, on average")
    player.button("Run a player on these").click()
    datasets = page.get_by_role("dialog").get_by_test_id("stButtonGroup").first.locator("button")
    for each in ("demo", name):
        datasets.get_by_text(each, exact=True).click()
        player.settles()
    player.sees("Choose at least one dataset.")
    for each in ("demo", name):
        datasets.get_by_text(each, exact=True).click()
        player.settles()
    page.get_by_role("radio", name="Single turn").click()
    player.settles()
    player.button("Start").click()
    expect(page.get_by_text("Each expanded query, the losses first")).to_be_visible(timeout=90_000)
    # The report grows while its runs are played.
    (run,) = (each.run for each in workspace.runs.headers() if each.run.dataset == name)
    assert eventually(lambda: not workspace.runs.under_way(run), 90)
    page.reload()
    player.sees("Each expanded query, the losses first")
    expect(page.get_by_role("link", name="Solved").first).to_have_attribute(
        "href", re.compile("Debug")
    )
    mark = page.locator('#chart-joins a[aria-label^="Expanded"]').last
    tasks = mark.get_attribute("aria-label").split()[-1]
    mark.click()
    expect(page.locator("#found")).to_have_text(re.compile(f"^{tasks} (task|trial)"))


def test_a_name_is_edited_and_the_renamed_task_is_played(player, workspace, add_dataset, name):
    source = add_dataset(
        task(amb_user_query=f"Show me the items. {MARKUP}"), dumps={"a.sql": SALES}
    )
    page = visit(player, f"Mutate?dataset={source}&kind=names")

    def rename_items(to):
        grid = page.get_by_test_id("data-grid-canvas")
        expect(grid.locator("td").nth(1)).to_have_text("items")
        player.settles()
        page.get_by_test_id("stDataFrame").click(position={"x": 40, "y": 52})
        cells = grid.locator("td")
        for place in range(4):
            # The grid drops a key that comes before it has drawn the last move.
            expect(cells.nth(place)).to_have_attribute("aria-selected", "true")
            page.keyboard.press("ArrowRight", delay=60)
        expect(cells.nth(4)).to_have_attribute("aria-selected", "true")
        page.keyboard.press("Enter")
        page.locator("#portal textarea").fill(to)
        page.keyboard.press("Enter")
        expect(grid.locator("td").nth(4)).to_have_text(to)
        player.settles()

    name_it(player, name)
    rename_items("select")
    player.button("Make datasets").click()
    player.sees("shop.items: “select” is a keyword.")
    rename_items("zz9")
    page.get_by_role("radio", name="Add a join").click()
    player.sees("To keep of each shape")
    page.get_by_role("radio", name="Abbreviate names").click()
    expect(page.get_by_test_id("data-grid-canvas").locator("td").nth(4)).to_have_text("zz9")
    player.settles()
    player.button("Make datasets").click()
    player.sees(f"Show me the zz9. {MARKUP}")
    assert page.locator(".bp-change img, .bp-change a").count() == 0
    player.button("Play it").click()
    player.submit("SELECT name FROM items")
    player.sees('relation "items" does not exist')
    player.submit(workspace.dataset(name).tasks[0].sol_sql[0])
    expect(page.locator("#reward b")).not_to_have_text("0.0")
    visit(player, f"Mutate?mutation={name}-schema&view=Datasets")
    player.button("Remove them").click()
    player.button("Yes, remove them").click()
    player.sees("Make datasets")
    assert name not in workspace.dataset_names() and source in workspace.dataset_names()


def test_errors_are_injected_and_a_figure_leads_to_its_mutants(player, workspace, add_dataset):
    gold = "SELECT name, price FROM items WHERE price > 2"
    source = add_dataset(task(gold=gold, amb_user_query=f"Show me the dear items. {MARKUP}"))
    page = visit(player, f"Mutate?dataset={source}&kind=errors")
    page.get_by_role("button", name="Inject", exact=True).click()
    row = page.locator(".bp-means tr", has_text="Make a strict bound inclusive")
    row.get_by_role("link", name="100.0%").first.click(timeout=90_000)
    expect(page.locator(".bp-mutants ins")).to_have_text(">=")
    page.reload()
    expect(row.locator(".here")).to_have_text("100.0%")
    expect(page.locator(".bp-mutants")).to_contain_text(MARKUP)
    page.get_by_role("radio", name="By technique").click()
    player.sees("Any column, partial rows")
    player.button("Remove").click()
    player.button("Yes, remove it").click()
    player.sees("Abbreviate names")
    assert workspace.morphs.error_reports() == []
