from tests.browser.expectations import expect
from tests.runs.test_trials import LABEL
from tests.support import task


def test_a_flaky_task_leads_from_the_dashboard_to_its_trials(workspace, add_dataset, player):
    name = add_dataset(task(user_query_ambiguity={"critical_ambiguity": [LABEL]}))
    run = workspace.run(name, agent="scripted", max_questions=0, trials=6)
    workspace.explain(run)
    _, failed = run.reliability.flaky["t1"].contrast
    page = player.page
    page.goto(f"{player.app.url}/Dashboard?view=One+run&run={run.id}")
    player.sees("Flaky: 1.")
    expect(page.locator("#chart-trials .point")).to_have_count(12)
    page.locator("#flaky").get_by_role("link", name="t1").click()
    player.sees("The trials first differ at step 3")
    expect(page.locator("#beside .parting .bp-note.pass")).to_be_visible()
    expect(page.locator("#beside :is(del, ins)")).to_have_text(["name", "price"])
    page.get_by_role("link", name="Debug this trial").last.click()
    player.sees("Side by side with a passing trial")
    expect(page.locator(".bp-trials [aria-current]")).to_have_text(f"{failed.trial + 1} ✗")
