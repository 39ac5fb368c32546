import json
import re

import pytest

from birdplay import Workspace
from birdplay.workspace.runs.debugger import Query
from tests.browser.conftest import SCREEN, App, Player
from tests.browser.expectations import expect
from tests.support import task, write_jsonl

MARKUP = '<a href="http://127.0.0.1:1/">x</a><img src=x onerror="window.hit=1">'


@pytest.fixture(scope="module")
def run(workspace):
    return workspace.run("demo", agent="scripted", patience=0, tasks=["cafe_1", "cafe_3", "cafe_6"])


def visit(player, path):
    player.page.goto(f"{player.app.url}/{path}")
    return player.page


def click_mark(page, chart, number=0):
    mark = page.locator(chart).locator(".trace").last.locator(".point").nth(number)
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    page.locator(chart).locator(".hovertext").wait_for()
    page.mouse.down()
    page.mouse.up()


def test_from_a_fresh_install_to_a_cause_and_its_fix(browser, tmp_path):
    app = App(tmp_path)
    app.start()
    try:
        with browser.new_context(**SCREEN) as context:
            player = Player(context.new_page(), app)
            visit(player, "Dashboard")
            player.button("Run the demo").click()
            player.sees("of 270 tasks")
            player.page.close()
            player = Player(context.new_page(), app)
            page = visit(player, "Dashboard")
            expect(page.get_by_text("17 failed")).to_be_visible(timeout=120_000)
            player.button("New run").click()
            page.locator(".bp-board tr", has_text="patience 5").wait_for(timeout=120_000)
            expect(page.get_by_role("dialog")).to_be_visible()
            page.keyboard.press("Escape")
            player.button("Cancel").click()
            player.sees("tasks left")
            page.get_by_text("17 failed").click()
            page.get_by_role("link", name="cafe_1").click()
            expect(page.locator("#why")).to_contain_text("2 rows differ in units_sold")
            player.sees("It took “sold” to mean")
            with Workspace(tmp_path) as workspace:
                player.type_sql(workspace.dataset("demo").task("cafe_1").sol_sql[0])
            player.button("Grade again").click()
            expect(page.locator("#why")).to_have_text("✓ Your edit: It passes.")
            player.button("Restore").click()
            expect(page.locator("#why")).to_contain_text("another result")
    finally:
        app.stop()


def test_a_mark_leads_to_its_tasks_and_on_to_the_evidence(player, run):
    page = visit(player, f"Dashboard?view=One+run&run={run.id}")
    click_mark(page, "#chart-causes", 1)
    expect(page.locator("#found")).to_have_text("1 task")
    page.get_by_role("link", name="cafe_6").click()
    expect(page.locator("#assertion")).to_contain_text("assert")
    expect(page.locator(".differs")).to_have_text("3.173.37")
    expect(page.locator(".bp-sides .bp-marks")).to_have_text(["+ 1 inserted"] * 2)
    page.go_back()
    expect(page.locator("#found")).to_have_text("1 task")
    page.go_back()
    page.get_by_role("tab", name="Patience and cost").click()
    click_mark(page, "#chart-cost")
    page.locator("#found").wait_for()


def test_failures_are_labelled_one_after_another_and_searched(player, workspace, run):
    page = visit(player, f"Debug?case={run.results[0].case}")
    page.get_by_role("tab", name="SQL").click()
    expect(page.locator(".bp-clauses ins")).to_have_text("= 'paid'")
    page.get_by_text("Simulator").click()
    player.sees("The label is saved")
    page.get_by_role("link", name="Next failure").click()
    expect(page.locator(".bp-title")).to_contain_text("cafe_6")
    page.locator(f".st-key-note-{run.results[2].case} input").fill("A quokka.")
    page.get_by_role("link", name="List").click()
    page.get_by_placeholder("Words in").fill("QUOKKA")
    page.keyboard.press("Enter")
    expect(page.locator(".bp-cases a")).to_have_text(["cafe_6"])
    first, _, last = (each.label for each in workspace.debugger.find(Query(run.id)))
    assert (first.fault, last.note) == ("simulator", "A quokka.")


def test_a_fork_opens_in_play_and_leads_back(player, run):
    page = visit(player, f"Debug?case={run.results[0].case}")
    player.button("Fork").click()
    player.button("Start the fork").click()
    player.has(6)
    player.sees("Scripted agent, before the fork")
    page.go_back()
    expect(page).to_have_url(re.compile(f"Debug.*{run.results[0].case}"))
    page.go_forward()
    player.has(6)
    player.submit("SELECT 1")
    player.has(3)
    player.submit("SELECT 2")
    page.get_by_role("link", name="Debug it").click()
    expect(page.locator("#why")).to_contain_text("another result")
    page.get_by_role("link", name="the original").click()
    expect(page).to_have_url(re.compile(run.results[0].case))


def test_a_run_is_started_from_the_form(host, workspace, add_dataset):
    name, player = add_dataset(task(), task("t2")), host
    page = visit(player, "Dashboard")
    player.button("New run").click()
    for label, value in (("Dataset", name), ("Agent", "Oracle")):
        page.get_by_role("dialog").get_by_role("combobox", name=label).fill(value)
        page.get_by_role("option", name=value, exact=True).click()
        player.sees("run of 2 tasks")
    page.get_by_text("how many at once").click()
    page.get_by_text("Processes", exact=True).click()
    expect(page.get_by_role("radio", name="Processes")).to_be_checked()
    player.button("Start").click()
    expect(page.locator(".bp-board .bp-reward b")).to_have_text(["70.0%"], timeout=120_000)
    assert (workspace.home / "workers").is_dir()
    assert (workspace.runs.all()[0].dataset, workspace.runs.all()[0].agent) == (name, "oracle")


def test_an_imported_file_stays_text_on_the_pages_and_in_the_report(player, tmp_path):
    call = {"tool": MARKUP, "args": {"sql": MARKUP}, "result": MARKUP, "cost": 1}
    result = {"task_id": MARKUP, "database": MARKUP, "total_reward": 1, "tool_trajectory": [call]}
    results = [result, result | {"database": "</script><script>window.hit=1</script>"}]
    path = tmp_path / "results.json"
    path.write_text(json.dumps({"mode": "a-interact", "model": MARKUP, "results": results}))
    page = visit(player, "Dashboard")
    page.locator("input[type=file]").set_input_files(path)
    player.sees("2 official results")
    assert not page.locator('img[src="x"]').count()
    player.button("Import").click()
    page.get_by_role("link", name="Its scores").click()
    player.sees("The file reports a reward of 1; the rules give 0.")

    def is_inert():
        expect(page.locator('img[src="x"], a[*|href*="127.0.0.1:1/"]')).to_have_count(0)
        return page.evaluate("window.hit") is None

    page.locator("#chart-slices .point").first.wait_for()
    assert is_inert()
    player.button("Export").click()
    with page.expect_download() as download:
        player.button("Report (HTML)").click()
    download.value.save_as(tmp_path / "report.html")
    page.get_by_role("link", name="All its tasks").click()
    page.locator(".bp-cases a").first.click()
    expect(page.locator(".bp-timeline")).to_contain_text(MARKUP)
    assert is_inert()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    click_mark(page, "section:has-text('by database')")
    expect(page.locator("tr[data-links]:visible")).to_have_count(1)
    assert is_inert() and [url for url in requests if not url.startswith("file:")] == []


def test_ten_thousand_rows_are_paged(player, workspace, add_dataset, tmp_path):
    rows = "SELECT n, n * {} AS v FROM generate_series(1, 10000) AS n"
    answers = [{"instance_id": "t1", "pred_sqls": [rows.format(3)]}]
    graded = workspace.grade(
        add_dataset(task(gold=rows.format(2))), write_jsonl(tmp_path / "p", answers)
    )
    page = visit(player, f"Debug?case={workspace.played_run(graded.id).results[0].case}")
    expect(page.locator("#why")).to_contain_text("10,000 rows differ in v")
    expect(page.locator(".bp-aligned tbody tr")).to_have_count(100)


def test_the_sql_page_compares_two_results(player):
    page = visit(player, "SQL?dataset=demo&database=cafe")
    player.type_sql("SELECT item_id FROM menu_items WHERE item_id <= 4")
    player.button("Run").click()
    player.sees("4 rows")
    page.get_by_role("tab", name="Compare").click()
    player.button("Hold this result").click()
    player.sees("Now run other SQL")
    player.type_sql("SELECT item_id FROM menu_items WHERE item_id <= 2")
    player.button("Run").click()
    player.sees("2 missing")
    expect(page.locator(".bp-scores tr", has_text="by name, whole")).to_contain_text(
        "1.0000.5000.667"
    )


def test_back_returns_to_the_tab_before(player):
    page = visit(player, "Dashboard?view=Mutations")
    page.get_by_role("tab", name="Published").click()
    expect(page).to_have_url(re.compile("view=Published"))
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Mutations")
    page.get_by_role("link", name="Explore").click()
    expect(page).to_have_url(re.compile("Explore.*database="))
    player.settles()
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Mutations")
