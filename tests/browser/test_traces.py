import re

from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.browser.test_play import MARKUP
from tests.model_server import HANG, says
from tests.support import eventually, task


def stage(player, name):
    return player.page.locator(".bp-stage").filter(has=player.page.get_by_text(name, exact=True))


def opens(player, name, tab=None):
    stage(player, name).click()
    expect(player.page.locator("#stage")).to_have_text(name)
    player.settles()
    if tab:
        player.page.get_by_role("tab", name=tab).click()
        expect(player.page).to_have_url(re.compile("view="))
        player.settles()


def test_a_newcomer_runs_a_pipeline_and_prunes_a_needed_column(player):
    page = visit(player, "Search")
    page.get_by_text("MAC-SQL", exact=True).click()
    player.sees("MAC-SQL will take 1 to 4 calls")
    player.button("Run MAC-SQL").click()
    expect(page.locator("#diagnosis")).to_be_visible()
    player.sees("Scripted, no model")

    opens(player, "Selector", "Edit and run on")
    player.button("Run on from here").click()
    player.sees("Nothing was changed.")
    page.get_by_role("button", name=re.compile("Remove item_name")).click()
    player.button("Run on from here").click()
    player.sees("The gold needs menu_items.item_name, and the stage “Selector” pruned it.")
    player.sees("What the edit changed")
    expect(stage(player, "Selector")).to_contain_text("lost here")

    page.get_by_role("link", name="See where").click()
    expect(page).to_have_url(re.compile("stage=Selector"))
    page.reload()
    expect(page.locator(".bp-kept .needed:not(.kept)")).to_have_text(["item_name"])


def test_a_models_pipeline_is_stopped_and_continued_and_its_text_stays_text(
    player, workspace, model, add_dataset
):
    dataset = add_dataset(task(amb_user_query=MARKUP))
    model.will(says(f"{MARKUP}\n[items.name]"), HANG)
    page = visit(player, f"Search?method=DIN-SQL&dataset={dataset}")
    player.sees("DIN-SQL will take 4 calls.")
    player.button("Run DIN-SQL").click()
    expect(stage(player, "Classify")).to_contain_text("working…")
    assert eventually(lambda: len(model.requests) == 2)
    player.button("Stop").click()
    player.sees("The pipeline was stopped.")

    right, wrong = (f"```sql\nSELECT {name} FROM items\n```" for name in ("name", f"'{MARKUP}'"))
    model.will(says("EASY"), says(right), says(wrong))
    player.button("Continue").click()
    player.sees("Broken by a repair")
    assert len(model.requests) == 5
    expect(page.locator(".bp-grid")).to_contain_text(MARKUP)
    opens(player, "Link", "Prompts and replies")
    expect(page.locator(".bp-block").first).to_contain_text(MARKUP)
    expect(page.locator(".bp-prompt")).to_contain_text("CREATE TABLE items")
    expect(page.locator(".stMain img")).to_have_count(0)

    opens(player, "Correct", "Edit and run on")
    page.get_by_label("Its SQL").fill(" ")
    player.button("Run on from here").click()
    player.sees("The candidate Query has no SQL.")
    page.get_by_label("Its SQL").fill("SELECT i.name FROM items i")
    player.button("Run on from here").click()
    player.sees("The gold accepts its answer.")
    assert len(model.requests) == 5


def test_debug_leads_to_a_trace_and_back(player, workspace):
    run = workspace.run("demo", agent="din:scripted", mode="single", tasks=["cafe_1"])
    page = visit(player, f"Debug?case={run.results[0].case}")
    page.get_by_role("link", name="Open the pipeline’s trace").first.click()
    player.sees("DIN-SQL on cafe_1")
    page.get_by_role("link", name="Open in Debug").click()
    player.sees("Scripted agent with DIN-SQL")
