import json
import zipfile

from tests.browser.expectations import expect
from tests.browser.test_play import MARKUP
from tests.support import SHOP, eventually, task, write_sqlite


def node(player, name):
    return player.page.locator("g.node").filter(has=player.page.get_by_text(name, exact=True)).first


def run(player, sql, button="Run"):
    player.type_sql(sql)
    player.page.get_by_role("button", name=button, exact=True).click()


def test_a_table_is_reached_by_the_diagram_or_a_search_and_survives_a_reload(player):
    page = player.page
    page.goto(f"{player.app.url}/Explore?dataset=demo&database=windfarm")
    node(player, "sites").click()
    player.sees("6 columns · 7 rows")
    expect(page.locator(".bp-tree .bp-tree")).to_contain_text("curtailment")
    page.get_by_role("searchbox").fill("operating region")
    player.button("sites.rgn").click()
    expect(page.locator("#profile")).to_contain_text("3 distinct · from East to West")
    page.reload()
    expect(page.locator("#profile")).to_contain_text("North")
    page.get_by_role("tab", name="Sample rows").click()
    player.sees("Brackenfell")
    page.get_by_role("link", name="Query").click()
    expect(player.editor).to_contain_text("FROM sites")


def test_a_task_shows_the_chain_that_it_breaks(player):
    page = player.page
    page.goto(f"{player.app.url}/Explore?database=windfarm&view=Knowledge&task=windfarm_9")
    expect(page.locator("g.node.hidden")).to_contain_text("Labour Cost")
    expect(page.locator("g.node.broken")).to_contain_text("Job Cost")
    player.sees("Job Cost → Labour Cost")
    node(player, "Labour Cost").click()
    expect(page.locator(".st-key-entry .katex").first).to_be_visible()


def test_sixty_tables_stay_readable(player, add_dataset):
    tables = "".join(
        f"CREATE TABLE t{n} (id int PRIMARY KEY, up int REFERENCES t{n // 3});" for n in range(60)
    )
    page = player.page
    page.goto(
        f"{player.app.url}/Explore?dataset={add_dataset(task(), dumps={'a.sql': tables})}&table=t4"
    )
    expect(page.locator("g.node")).to_have_count(5)
    page.get_by_text("All 60 tables").click()
    expect(page.locator("g.node")).to_have_count(60)
    node(player, "t59").click()
    expect(page.locator("g.node.chosen")).to_contain_text("t59")
    name = page.locator("g.node.chosen text").first
    assert eventually(lambda: (box := name.bounding_box()) and box["height"] >= 9)


def test_markup_in_names_stays_text_and_mismatches_are_listed(player, add_dataset):
    odd = '<b>a</b> & \\N "q"'
    quoted = odd.replace('"', '""')
    name = add_dataset(
        task(),
        dumps={"a.sql": f'CREATE TABLE "{quoted}" ("{quoted}" int PRIMARY KEY, b text)'},
        knowledge=[
            {"id": 0, "knowledge": odd, "definition": "x = \\frac{1}{2}"},
            {"id": 1, "knowledge": "B", "children_knowledge": [0]},
        ],
        meanings={f"shop|{odd}|b": MARKUP, "shop|gone|a": "Lost"},
    )
    page = player.page
    page.goto(f"{player.app.url}/Explore?dataset={name}")
    expect(page.locator("g.node")).to_contain_text(odd)
    expect(page.locator(".bp-columns")).to_contain_text(MARKUP)
    page.get_by_role("tab", name="Knowledge").click()
    node(player, odd).click()
    expect(page.locator(".st-key-entry .katex")).to_have_count(1)
    page.get_by_role("tab", name="Mismatches").click()
    player.sees("gone")


def test_the_agent_sees_the_diagram_once_it_has_bought_the_schema(player, workspace):
    player.open(workspace.start_session("demo", "cafe_1"))
    player.button("Schema · 1 coin").click()
    player.has(15)
    player.page.get_by_text("Diagram").click()
    expect(player.page.locator("g.node")).to_have_count(4)


def test_writes_last_through_a_reload_until_reset(player, add_either):
    page = player.page
    page.goto(f"{player.app.url}/SQL?dataset={add_either(task())}")
    run(player, "delete from items where id = 1;\nselect nope from items")
    player.sees("Line 2, column 8:")
    player.sees("It holds your changes.")
    page.reload()
    run(player, "select name, price from items order by id", "Format")
    expect(player.editor).to_contain_text("ORDER BY id")
    player.button("Run").click()
    expect(page.locator("#summary")).to_contain_text("2 rows")
    page.get_by_role("tab", name="Chart").click()
    expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
    player.button("Explain").click()
    player.sees("reads every row")
    player.button("Reset").click()
    player.button("Yes, reset").click()
    player.sees("You have changed nothing.")
    page.keyboard.press("Escape")
    page.get_by_role("tab", name="History").click()
    # The runs arrive one by one, so until the oldest is there, the last button is another's.
    expect(page.locator(".st-key-history")).to_contain_text("select nope")
    page.get_by_role("button", name="Edit").last.click()
    expect(player.editor).to_contain_text("select nope")


def test_the_grid_and_the_downloads_keep_every_value_and_announce_truncation(player):
    page = player.page
    page.goto(f"{player.app.url}/SQL")
    cells = """1e30::numeric a, ARRAY[1, NULL] a, '{"k": 1}'::jsonb, '\\xdead'::bytea, interval '1 day', 'infinity'::date, NULL"""
    run(player, f"SELECT {cells} FROM generate_series(1, 20000)")
    expect(page.locator("#summary")).to_contain_text(
        "Truncated: a download holds only the first 10,000"
    )
    shown = ["1", "1" + "0" * 30, "{1,NULL}", '{"k": 1}', "\\xdead", "1 day", "infinity", "NULL"]
    expect(page.locator(".bp-grid tbody tr").first.locator("td")).to_have_text(shown)
    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").get_by_text("JSON").click()  # A column is jsonb.
    saved = json.loads(download.value.path().read_text())
    assert (saved["columns"][:2], len(saved["rows"]), saved["truncated"]) == (
        ["a", "a"],
        10_000,
        True,
    )
    run(player, "SELECT pg_sleep(50)")
    player.button("Cancel").click()
    expect(page.get_by_role("status")).to_contain_text("Cancelled.")


def test_a_file_is_uploaded_exported_and_removed(host, workspace, tmp_path, name):
    player, page = host, host.page
    page.goto(f"{player.app.url}/Set-up?tab=Datasets")
    page.get_by_role("textbox", name="Name").fill(name)
    page.get_by_role("textbox", name="Folder or file").fill(str(tmp_path / "nowhere"))
    player.button("Import").click()
    player.sees("there is no such file or folder")
    page.get_by_text("An upload").click()
    page.locator("input[type=file]").first.set_input_files(write_sqlite(tmp_path / "fruit.db"))
    player.sees("fruit.db")
    player.button("Import").click()
    player.sees("fruit: 1 table, 3 rows")
    card = page.locator(f".st-key-dataset-{name}")
    with page.expect_download() as download:
        card.get_by_role("button", name="Export").click()
    assert (
        f"{name}/fruit/fruit_template.sqlite" in zipfile.ZipFile(download.value.path()).namelist()
    )
    card.get_by_role("button", name="Remove").click()
    player.button("Yes, remove it").click()
    expect(card).to_have_count(0)
    assert name not in workspace.dataset_names()


def test_a_check_marks_tasks_in_the_picker_without_their_gold(player, other, add_dataset):
    name = add_dataset(task("good"), task("bad", "SELECT secret_column"), dumps={"a.sql": SHOP})
    player.page.goto(f"{player.app.url}/Set-up?tab=Datasets&find={name}")
    card = player.page.locator(f".st-key-dataset-{name}")
    card.get_by_role("button", name="Check").click()
    card.get_by_text("1 finding").click()
    expect(card).to_contain_text('column "secret_column" does not exist')
    other.page.goto(f"{player.app.url}/Play?dataset={name}")
    expect(other.page.get_by_text("Gold does not run")).to_have_count(1)
    assert not other.was_sent("secret_column")
