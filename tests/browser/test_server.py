"""What `birdplay serve` adds to Streamlit's server: posted drafts, and a cache for the editor."""

import time

from tests.browser.conftest import Bare
from tests.browser.test_class import arrive, shared  # noqa: F401
from tests.support import eventually


def posted(player, sql):
    player.page.locator(".toolbar[data-ready=true]").wait_for()
    with player.page.expect_response("**/drafts/*") as answer:
        player.type_sql(sql)
    return answer.value


def test_only_a_whole_and_later_draft_at_the_tabs_own_address_is_saved(player, workspace):
    player.open(session := workspace.start_session("demo", "cafe_1"))
    address = posted(player, "SELECT 'é'").url
    assert session.draft() == "SELECT 'é'"
    post, later = player.page.request.post, time.time() * 1000 + 1
    assert post(address, data={"sql": "overtaken", "at": 1}).status == 204
    assert post(f"{address}x", data={"sql": "another's", "at": later}).status == 404
    assert post(address, data={"sql": 1}).status == 400
    assert session.draft() == "SELECT 'é'"


def test_a_draft_whose_request_fails_is_saved_with_a_rerun(player, workspace):
    player.page.route("**/drafts/*", lambda route: route.abort(), times=1)
    player.open(session := workspace.start_session("demo", "cafe_1"))
    with player.page.expect_event("requestfailed", lambda each: "/drafts/" in each.url):
        player.type_sql("SELECT 1")
    assert eventually(lambda: session.draft() == "SELECT 1")


def test_a_draft_is_saved_under_streamlit_run(visitor, workspace):
    (app := Bare(workspace.home)).start()
    try:
        (player := visitor(app)).open(session := workspace.start_session("demo", "cafe_1"))
        player.type_sql("SELECT 1")
        assert eventually(lambda: session.draft() == "SELECT 1")
    finally:
        app.stop()


def test_a_guest_who_is_signed_out_saves_no_draft(arrive, shared, workspace, name):  # noqa: F811
    guest = arrive(shared.join, name)
    guest.page.goto(f"{shared.url}/Play")
    guest.button("Play").click()
    address = posted(guest, "SELECT 1").url
    session = workspace.session(guest.page.url.partition("session=")[2].partition("&")[0])
    workspace.classroom.sign_out(next(e for e in workspace.classroom.guests() if e.name == name))
    assert not guest.page.request.post(address, data={"sql": "late", "at": 1e15}).ok
    assert session.draft() == "SELECT 1"


def test_a_browser_may_keep_the_editors_script(player, workspace):
    with player.page.expect_response("**/component/**/2.*.chunk.js") as script:
        player.open(workspace.start_session("demo", "cafe_1"))
    assert "immutable" in script.value.headers["cache-control"]
