from tests.annotation.test_proposed_checks import STORE
from tests.browser.expectations import expect
from tests.browser.test_annotate import field, saved, select, view
from tests.browser.test_debug_and_dashboard import visit

GOLD = "UPDATE items SET price = price + 1 WHERE price < 2"


def test_a_write_is_authored_checked_proved_and_played(player, workspace, name, tmp_path):
    (dump := tmp_path / "shop.sql").write_text(STORE)
    workspace.import_dataset(dump, name)
    page = visit(player, f"Annotate?dataset={name}&as=Ada")
    player.button("New task").click()
    field(player, "Ambiguous request").fill("Make the cheap things a euro dearer.")
    field(player, "Gold SQL").fill(GOLD)
    expect(page.locator(".bp-aligned")).to_contain_text("2.50")
    expect(page.locator(".bp-checks")).to_contain_text("so it needs check queries")
    player.button("Accept 6 checks").click()
    expect(page.locator(".bp-checks")).to_contain_text("No fault found")

    view(player, "Write")
    field(player, "Gold SQL").fill(GOLD.replace("+ 1", "+ 1.00"))
    expect(page.locator(".bp-queries")).to_contain_text("out of date")
    player.button("Play as the agent").click()
    player.sees("It cannot be played yet.")
    player.button("Add a check").click()
    field(player, "Query").fill("SELECT max(price) AS dearest FROM items")
    player.button("Run it after the gold").click()
    expect(page.locator(".bp-label.open")).to_contain_text("It expects 1 row")

    view(player, "Mark")
    select(player, "request", "cheap")
    select(player, "gold", "price < 2")
    player.button("Add a reading").click()
    field(player, "Its SQL").fill("price < 5")
    expect(page.locator("#proof")).to_have_text("✓ “cheap” changes the answer.")
    saved(player)

    player.button("Play as the agent").click()
    player.submit("UPDATE items SET price = price + 1")
    player.sees("not correct")
    player.submit("UPDATE items SET price = 2.5 WHERE id < 3")
    page.get_by_role("tab", name="SQL of phase 1").click()
    player.sees("Check 3, “The other rows of items stay as they are”, gives other values")
