from tests.browser.expectations import expect
from tests.model_server import says
from tests.support import task


def test_a_loss_leads_from_the_methods_to_its_tasks(workspace, add_sqlite, model_server, player):
    name = add_sqlite(task(), task("t2", "SELECT 2"))
    model_server.will(says("SELECT 2"))
    for agent in ("mac:<b>m</b>", "din:oracle"):
        workspace.run(name, agent=agent, mode="single")
    page = player.page
    page.goto(f"{player.app.url}/Dashboard?view=Methods&dataset={name}")
    player.sees("2. MAC-SQL · <b>m</b>")
    expect(page.locator("#chart-methods .point")).to_have_count(2)
    player.button("New run").click()
    player.sees("1 run of 2 tasks")
    page.keyboard.press("Escape")
    page.locator(".bp-losses").get_by_role("link", name="1", exact=True).click()
    player.sees("Where it was lost: Never generated")
    expect(page.get_by_role("link", name="t1", exact=True)).to_be_visible()
    expect(page.get_by_role("link", name="t2", exact=True)).to_have_count(0)
