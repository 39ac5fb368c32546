"""Spreadsheets are looked over before they are imported."""

from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.browser.test_seats import choose
from tests.importing.sheets.test_spreadsheets import write

FILES = {
    "customers.csv": "ID;Name;Zip\n1;<b>Ada</b>;80331\n2;Bob;10115\n",
    "orders.csv": "Orders, spring\n\nID;Customer ID;Placed;Total\n1;2;03/04/2025;12,50\n2;2;05/06/2025;\n",
}


def test_a_teacher_answers_corrects_and_accepts_and_then_explores(
    player, workspace, tmp_path, name
):
    page = visit(player, "Set-up?tab=Datasets")
    page.locator("input[type=file]").first.set_input_files(sorted(write(tmp_path, FILES).iterdir()))
    player.sees("orders.csv")
    player.button("Import").click()
    player.sees("03/04/2025 in placed may have the day or the month first")
    player.sees("<b>Ada</b>")
    expect(player.button("Import")).to_be_disabled()
    page.get_by_text("Day first", exact=True).click()
    expect(player.button("Import")).to_be_enabled()
    expect(page.get_by_role("radio", name="Day first")).to_be_checked()
    choose(player, "name", "Whole number")
    player.sees("customers.csv, line 2: customers.name holds '<b>Ada</b>'")
    choose(player, "name", "Text")
    expect(page.get_by_text("customers.name holds")).to_be_hidden()
    choose(player, "zip", "Text")
    choose(player, "Table, of 2", "orders (2 rows)")
    player.sees("2025-04-03")
    player.button("Accept all keys").click()
    expect(page.get_by_role("checkbox", name="refers to")).to_be_checked()
    page.get_by_role("textbox", name="Name").fill(name)
    player.button("Import").click()
    player.sees(f"Imported {name}")
    customers, orders = workspace.tables(name, name)
    assert (customers.columns[2].type, orders.columns[1].target) == ("text", ("customers", "id"))
    page.get_by_role("link", name="Explore it").click()
    player.sees("customers")
