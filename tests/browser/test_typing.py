"""What is typed outlasts a reload and a restart, and the first click after a restart counts."""

import contextlib

from birdplay.session.events import Seat
from tests.browser.expectations import expect
from tests.browser.test_class import arrive, shared  # noqa: F401
from tests.browser.test_data_pages import run
from tests.support import eventually, task


def box(player):
    return player.page.get_by_test_id("stChatInputTextArea")


def connection(player, state):
    player.page.locator(f".stApp{state}").wait_for(state="attached", timeout=90_000)


@contextlib.contextmanager
def app_killed(player):
    player.settles()
    player.app.process.kill()
    player.app.process.wait()
    try:
        connection(player, ":not([data-test-connection-state=CONNECTED])")
        yield
    finally:
        player.app.start()


def restart(player):
    with app_killed(player):
        pass
    connection(player, "[data-test-connection-state=CONNECTED]")


def tools(session):
    return [step.tool for step in session.view().steps]


def test_the_last_key_stroke_outlasts_a_reload_in_its_own_session_only(player, workspace):
    session, another = (workspace.start_session("demo", "cafe_1") for _ in range(2))
    player.open(session)
    box(player).fill("What does sold")
    player.type_sql("SELECT 'half")
    player.page.reload()
    expect(player.editor).to_have_text("SELECT 'half")
    expect(box(player)).to_have_value("What does sold")
    assert eventually(lambda: session.draft() == "SELECT 'half")
    player.open(another)
    player.page.locator(".toolbar[data-ready=true]").wait_for()
    expect(player.editor).not_to_contain_text("half")
    expect(box(player)).to_have_value("")
    player.open(session)
    expect(box(player)).to_have_value("What does sold")
    box(player).press("Enter")
    player.has(14)
    session.save_draft("SELECT 'from another browser'")
    player.page.reload()
    player.page.locator(".toolbar[data-ready=true]").wait_for()
    expect(player.editor).to_have_text("SELECT 'from another browser'")
    expect(box(player)).to_have_value("")


def test_a_question_that_was_not_asked_goes_back_into_its_box(player, workspace):
    session = workspace.start_session("demo", "cafe_1")
    player.open(session)
    player.has(16)
    session.act("get_schema")
    player.ask("What does sold mean?")
    player.sees("The session has moved on")
    expect(box(player)).to_have_value("What does sold mean?")


def test_the_users_reply_is_kept_and_never_reaches_the_agents_box(player, workspace):
    session = workspace.start_session("demo", "cafe_1", user="person")
    session.act("ask_user", question="What does sold mean?")
    seat = f"{player.app.url}/Play?session={session.id}&user={session.key(Seat.USER)}"
    player.page.goto(seat)
    box(player).fill("Only the paid")
    player.open(session)
    player.page.locator(".toolbar[data-ready=true]").wait_for()
    expect(box(player)).to_have_value("")
    player.page.goto(seat)
    expect(box(player)).to_have_value("Only the paid")
    restart(player)
    box(player).press("Enter")
    expect(player.conversation).to_contain_text("Only the paid")


def test_ones_own_question_and_the_comment_on_its_answer_are_kept(player, workspace):
    page = player.page
    question = page.get_by_role("textbox", name="Your question")
    page.goto(f"{player.app.url}/Play")
    page.get_by_text("Or ask a question of your own").click()
    question.fill("How many orders")
    page.reload()
    page.get_by_text("Or ask a question of your own").click()
    expect(question).to_have_value("How many orders")

    session = workspace.start_own_question("demo", "cafe", "How many?", agent="person")
    session.act("submit_sql", sql="SELECT 1")
    page.goto(f"{player.app.url}/Play?session={session.id}&user={session.key(Seat.USER)}")
    page.get_by_role("textbox", name="Comment").fill("Count the orders")
    page.reload()
    expect(page.get_by_role("textbox", name="Comment")).to_have_value("Count the orders")
    player.button("Reject").click()
    expect(player.conversation).to_contain_text("Count the orders")


def test_the_first_click_after_a_restart_counts_once(player, workspace):
    session = workspace.start_session("demo", "cafe_1")
    player.open(session)
    player.type_sql("SELECT 1")
    player.button("Run").click()
    player.has(15)
    restart(player)
    player.submit("SELECT 2")
    player.has(12)
    restart(player)
    player.page.get_by_role("tab", name="Schema").click()
    player.button("Schema · 1 coin").click()
    player.has(11)
    assert tools(session) == ["execute_sql", "submit_sql", "get_schema"]


def test_sql_that_is_typed_while_the_app_is_down_is_kept(player, workspace):
    session = workspace.start_session("demo", "cafe_1")
    player.open(session)
    player.type_sql("SELECT ")
    with app_killed(player):
        player.page.keyboard.insert_text("'meanwhile'")
        player.page.goto("about:blank")
    player.open(session)
    expect(player.editor).to_have_text("SELECT 'meanwhile'")


def test_a_long_outage_does_not_take_the_focus_from_the_editor(player, workspace):
    player.open(workspace.start_session("demo", "cafe_1"))
    player.type_sql("SELECT ")
    with app_killed(player):
        player.page.keyboard.type("1" * 35 + "23456", delay=250)
        expect(player.editor).to_contain_text("123456")


def test_a_run_waits_for_the_app_and_an_old_one_is_not_repeated(player, add_dataset):
    page = player.page
    page.goto(f"{player.app.url}/SQL?dataset={add_dataset(task())}")
    run(player, "begin; insert into items (name) values ('once')")
    player.sees("A transaction is open")
    player.type_sql("select name from items where id > ")
    with app_killed(player):
        page.keyboard.insert_text("3")
        page.keyboard.press("Control+Enter")
        expect(page.locator(".hint")).to_contain_text("as soon as birdplay is back")
    connection(player, "[data-test-connection-state=CONNECTED]")
    expect(page.locator("#summary")).to_contain_text("1 row ")
    restart(player)
    player.button("Roll back").click()
    player.sees("You have changed nothing.")


def test_the_next_person_at_a_browser_finds_nothing_of_the_last(arrive, shared, name):  # noqa: F811
    def own_question():
        person.page.goto(f"{shared.url}/Play")
        person.page.get_by_text("Or ask a question of your own").click()
        person.settles()
        return person.page.get_by_role("textbox", name="Your question")

    person = arrive(shared.join, f"{name} first")
    own_question().fill("Mine alone")
    expect(own_question()).to_have_value("Mine alone")
    person.page.goto(f"{shared.url}/SQL")
    person.type_sql("SELECT 'mine alone'")
    person.page.goto("about:blank")
    person.page.context.clear_cookies()
    person.page.goto(shared.join)
    person.page.get_by_role("textbox", name="Your name").fill(f"{name} second")
    person.button("Join").click()
    person.sees("Joined as")
    person.keeps_pass()
    person.page.goto(f"{shared.url}/SQL")
    person.page.locator(".toolbar[data-ready=true]").wait_for()
    expect(person.editor).not_to_contain_text("mine alone")
    expect(own_question()).to_have_value("")


def test_a_fix_on_the_debug_page_outlasts_a_reload(player, workspace):
    (result,) = workspace.run("demo", agent="scripted", patience=0, tasks=["cafe_1"]).results
    player.page.goto(f"{player.app.url}/Debug?case={result.case}")
    player.type_sql("SELECT 'a fix'")
    player.button("Grade again").click()
    player.sees("a fix")
    player.page.reload()
    expect(player.editor).to_have_text("SELECT 'a fix'")
    player.button("Restore").click()
    expect(player.editor).not_to_contain_text("a fix")
