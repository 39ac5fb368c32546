import re

from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.browser.test_play import MARKUP
from tests.support import task


def test_a_newcomer_runs_the_study_and_follows_its_marks(player, workspace, add_sqlite, name):
    source = add_sqlite(task(query=f"Name the items of {name}. {MARKUP}"))
    mutation = workspace.morphs.names(source, name, model=False)
    try:
        page = visit(player, f"Mutate?mutation={name}&view=Study&experiment=linking")
        expect(page.get_by_text("Calls to a model: none.")).to_be_visible(timeout=90_000)
        player.button("Score the linkers").click()
        expect(page.get_by_text("Nothing is left to do")).to_be_visible(timeout=90_000)
        player.sees("Schema linking: scripted stand-in, no model")
        page.get_by_role("link", name="SCSL: schema: 0.0%").first.click()
        player.sees("SCSL, schema abbreviated")
        expect(page.locator(".bp-study-part")).to_contain_text(MARKUP)
        page.get_by_role("radio", name="Failures").click()
        player.sees(f"Run a player on {source}")
        workspace.run(source, agent=lambda seat: seat.act("give_up"), mode="single")
        page.reload()
        page.get_by_role("link", name="A, own: median").first.click()
        page.locator(".bp-study-part a").click()
        expect(page).to_have_url(re.compile(r"Debug\?case="))
    finally:
        workspace.morphs.remove(mutation)
