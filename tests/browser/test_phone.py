import pytest

from tests.browser.conftest import Player
from tests.browser.expectations import expect

WIDTH, HEIGHT = 390, 844


@pytest.fixture
def phone(browser, app):
    screen = {"width": WIDTH, "height": HEIGHT}
    context = browser.new_context(
        viewport=screen, is_mobile=True, has_touch=True, reduced_motion="reduce"
    )
    yield Player(context.new_page(), app)
    context.close()


def test_a_session_fits_a_phone_from_the_first_question_to_the_debrief(phone, workspace):
    page = phone.page
    session = workspace.start_session("demo", "cafe_3")
    phone.open(session)
    phone.ask("When are the busy hours?")
    phone.has(16)
    phone.type_sql("SELECT * FROM orders")
    phone.button("Run").tap()
    phone.sees("400 rows")
    controls = page.get_by_test_id("stChatInput"), page.locator(".st-key-editor iframe")
    for control in (*controls, phone.button("Submit")):
        expect(control).to_be_in_viewport(ratio=1)
    expect(page.locator(".toolbar .hint")).to_have_text("15 coins left")

    main, header = page.locator(".stMain"), page.locator(".stAppHeader").bounding_box()
    main.evaluate("main => main.scrollTo(0, main.scrollHeight)")
    assert main.evaluate("main => main.scrollTop") > 0
    expect(page.locator("#budget")).to_be_in_viewport(ratio=1)
    assert main.bounding_box()["y"] >= header["y"] + header["height"]

    session.act("give_up")
    page.reload()
    expect(page.get_by_role("heading", name="You gave up")).to_be_in_viewport()
    meaning = page.locator(".st-key-review-ambiguities td .bp-text").first
    assert meaning.bounding_box()["width"] > 0.85 * WIDTH
    assert main.evaluate("main => main.scrollWidth") == WIDTH

    page.get_by_test_id("stExpandSidebarButton").tap()
    page.locator(".stSidebar").get_by_role("link", name="Home").tap()
    phone.sees("People never say")
    expect(page.locator(".stSidebar")).to_have_attribute("data-collapsed", "true")
