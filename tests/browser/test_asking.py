from birdplay.session.inquiry import inquiries, lettered
from tests.browser.expectations import expect


def test_the_tree_shows_what_was_asked_and_what_that_ruled_out(player, workspace):
    session = workspace.start_session("demo", "cafe_1", agent="search:scripted", mode="c")
    session.run()
    inquiry, *_ = inquiries(session.view().steps).values()
    player.open(session)
    player.sees("so I ask")
    page = player.page
    page.get_by_role("link", name="Open the search tree").first.click()
    panel = page.locator("#inquiry")
    expect(panel).to_contain_text("A script, and no model")
    for question in inquiry.questions:
        for said in (question.text, question.answer, f"ruled out {lettered(question.ruled_out)}"):
            expect(panel).to_contain_text(said)
    expect(panel.locator(".bp-clauses").first).to_contain_text("LIMIT")
    expect(page.locator(".node.disputed").first).to_be_visible()
    letters = page.locator(".node.end.ruled-out .outcome")
    expect(letters.first).to_be_visible()
    assert set(letters.all_text_contents()) <= {lettered([rank]) for rank in inquiry.ruled_out}
