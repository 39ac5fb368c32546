import re

from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

from tests.browser.expectations import expect
from tests.browser.test_play import MARKUP, TOP_THREE
from tests.model_server import HANG, KEY, calls, error, says
from tests.support import eventually, task


def choose(player, label, option):
    box = player.page.get_by_role("combobox", name=label)
    wanted = player.page.get_by_role("option", name=option, exact=True)
    box.click()
    try:
        wanted.click(timeout=5_000)
    except PlaywrightTimeoutError:
        # A list closes if the page is still scrolling, and a long one draws only its first options.
        box.click()
        box.fill(option)
        wanted.click()
    expect(player.page.get_by_role("option")).to_have_count(0)


def exactly(player, name):
    return player.page.get_by_role("button", name=name, exact=True).first


def test_a_newcomer_is_the_user_for_the_scripted_agent(player):
    page = player.page
    page.goto(player.app.url)
    player.button("Be the user").click()
    player.sees("highest Units Sold")
    expect(page.locator("mark")).to_have_text(["most popular items1", "sold2"])
    for left in (14, 12, 10):
        player.has(left)
        player.sees("Your turn")
        if left == 12:
            page.reload()
        asked = player.conversation.locator(".bp-bubble.agent")
        expect(asked).to_have_count(8 - left // 2)
        if "popular" in asked.last.text_content():
            player.ask("Just the top 3.")
        elif "sorted" in asked.last.text_content():
            player.button("Refuse").click()
        else:
            assert not player.was_sent("LIMIT 3")
            exactly(player, "Send").click()
    player.sees("Solved: reward 1.0")
    expect(page.locator("#spent")).to_contain_text("Questions 6")
    player.sees("Asked, but refused")
    page.get_by_role("tab", name="Replies").click()
    player.sees("Source: their own words.")
    player.sees("Source: a suggestion from the clarification.")
    page.get_by_role("link", name="Another task").click()
    player.sees("You are the user.")


def test_two_browsers_share_one_session(player, other):
    player.page.goto(f"{player.app.url}/Play?search=chalkboard")
    choose(player, "User", "A person")
    player.sees("a link for each seat")
    exactly(player, "Play").click()
    player.sees("One link for each seat")
    agent_link = player.page.locator("pre code").first.text_content()
    player.page.get_by_role("link", name="Take the user’s seat").click()
    player.sees("It is the agent’s turn")
    other.page.goto(agent_link)

    other.ask("How many are the most popular?")
    player.sees("How many are the most popular?")
    expect(other.page.get_by_test_id("stChatInputTextArea")).to_be_disabled()
    other.type_sql(TOP_THREE.format(""))
    other.has(16)
    player.ask("Three of them.")
    other.sees("Three of them.")
    other.has(14)
    other.button("Submit").click()
    player.sees("Phase 1 is correct")
    other.ask("Paid ones only?")
    player.button("Refuse").click()
    other.sees("Sorry, I can’t answer that.")
    assert not other.was_sent("highest Units Sold")
    assert not other.was_sent(re.search(r"user=(\w+)", player.page.url)[1])

    player.button("End session").click()
    player.button("Yes, end it").click()
    for each in (player, other):
        each.sees("Ended early: reward 0.7")


def test_the_users_seat_needs_its_own_key(player, workspace):
    session = workspace.start_session("demo", "cafe_1", user="person")
    player.page.goto(f"{player.app.url}/Play?session={session.id}&user=é")
    player.sees("This link to the user’s seat is incomplete")
    assert not player.was_sent("highest Units Sold")


def test_a_model_is_stepped_run_stopped_and_retried(player, workspace, model):
    model.will(calls("get_schema", "I need the tables."), HANG)
    session = workspace.start_session("demo", "cafe_1", agent="model:big")
    player.open(session)
    player.button("Step").click()
    player.sees("I need the tables.")
    player.sees("Model agent (big)")
    player.sees("100 tokens in, 10 out")
    player.has(15)
    assert len(model.requests) == 1

    player.button("Run").click()
    player.sees("is working…")
    assert eventually(lambda: len(model.requests) == 2)
    model.will(error(404, "No such model"))
    player.button("Stop").click()
    player.button("Step").click()
    player.sees("Paused, and nothing was charged.")
    player.page.reload()
    player.sees("No such model")
    player.has(15)

    golds = (TOP_THREE.format(each) for each in ("", "AND channel = 'app'"))
    model.will(*(calls("submit_sql", sql=gold) for gold in golds))
    player.button("Retry").click()
    player.sees("Solved: reward 1.0")
    player.sees("Model agent (big): 4 calls, 300 tokens in")
    player.sees("Missed")


def test_a_person_retries_a_model_user_after_an_outage(player, workspace, model):
    model.will(error(404, "No such model"))
    player.open(workspace.start_session("demo", "cafe_1", user="model:big", mode="c"))
    player.ask("How popular?")
    player.sees("Paused, and nothing was charged.")
    player.has(5)
    model.will(says('{"note": "A1"}'), says("My top three."))
    player.button("Retry").click()
    player.sees("My top three.")
    player.sees("Model user (big)")
    player.has(4)
    player.submit(TOP_THREE.format(""))
    player.sees("Phase 1 is correct")


def test_an_own_question_is_rejected_and_then_accepted(player, model):
    model.will(
        *(calls("submit_sql", sql=f"SELECT count(*) FROM {t}") for t in ("menu_items", "orders"))
    )
    page = player.page
    page.goto(f"{player.app.url}/Play")
    page.get_by_text("Or ask a question of your own").click()
    exactly(player, "Ask").click()
    player.sees("The question is empty.")
    page.get_by_role("textbox", name="Your question").fill("How many orders are there?")
    exactly(player, "Ask").click()
    expect(page.locator(".bp-grid")).to_contain_text("12")
    page.get_by_role("textbox", name="Comment").fill("That is the menu.")
    player.button("Reject").click()
    expect(page.locator(".bp-grid")).to_contain_text("400")
    assert "That is the menu." in model.prompt()
    player.button("Accept").click()
    expect(page.get_by_role("heading", name="Accepted")).to_be_visible()


def test_a_model_is_set_up_and_tested_and_its_key_stays_out_of_the_browser(host, model, workspace):
    (workspace.home / "models.json").unlink()
    player, page = host, host.page
    page.goto(f"{player.app.url}/Play")
    choose(player, "Agent", "A model")
    page.get_by_role("link", name="Set up a model").click()

    def fill(label, text):
        page.get_by_role("textbox", name=label, exact=True).first.fill(text)

    fill("Model", "big")
    fill("Address", "localhost")
    fill("Key", KEY)
    player.button("Save and test").click()
    player.sees("Nothing was saved.")
    fill("Address", model.address)
    model.will(error(400, f"What is {KEY}?"))
    player.button("Save and test").click()
    player.sees("What is [key]?")
    expect(page.get_by_role("textbox", name="Key", exact=True).first).to_have_value("")
    model.will(calls("ready"))
    player.button("Save and test").click()
    player.sees("Connected to big, and it calls tools.")
    page.reload()
    player.button("Forget the key").click()
    player.sees("The key is forgotten.")
    assert set(model.keys) == {f"Bearer {KEY}"} and not player.was_sent(KEY)
    assert not any(KEY in path.read_text() for path in workspace.home.glob("*.json"))


def test_markup_stays_text_in_the_brief_the_reasoning_and_the_debrief(
    player, workspace, add_dataset, model
):
    label = {"term": MARKUP, "sql_snippet": MARKUP, "type": MARKUP, "clarification": MARKUP}
    record = task(
        amb_user_query=MARKUP, query=MARKUP, knowledge_ambiguity=[label | {"deleted_knowledge": 1}]
    )
    name = add_dataset(record, knowledge=[{"id": 1, "knowledge": MARKUP, "definition": MARKUP}])
    model.will(calls("ask_user", MARKUP, question=MARKUP), calls("give_up"))
    player.open(workspace.start_session(name, "t1", agent=f"model:{MARKUP}", user="person"))
    main = player.page.get_by_test_id("stMain")
    for click, then in (("Send", "Your turn"), (None, "The agent gave up")):
        player.sees(then)
        assert eventually(lambda: main.text_content().replace("\u2060", "").count(MARKUP) >= 9)
        assert main.locator("img, a[href*=example], a[href=b]").count() == 0
        if click:
            exactly(player, click).click()
