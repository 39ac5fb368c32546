import re

from tests.browser.expectations import expect
from tests.spider.zoo import write_spider
from tests.support import SHOP, eventually, python_test, task

TOP_THREE = """SELECT item_name, sum(quantity) FROM menu_items
JOIN order_lines USING (item_id) JOIN orders USING (order_id)
WHERE status = 'paid' {} GROUP BY 1 ORDER BY 2 DESC LIMIT 3"""
MARKUP = "<img src=x onerror=alert(1)> **bold** [a](b) :smile: www.example.com :red[x] -> y"


def test_a_newcomer_plays_a_demo_task_to_full_reward_across_a_reload(player, workspace):
    page = player.page
    page.goto(player.app.url)
    player.button("Play a first task").click()
    player.has(16)
    player.button("Schema · 1 coin").click()
    player.sees("order_lines")
    player.ask("Waht do you mean by most poplar?")
    player.sees("The chalkboard only has room for three.")
    player.sees("Scripted user")
    player.type_sql(TOP_THREE.format(""))
    page.keyboard.press("Control+Enter")
    expect(page.locator(".bp-grid")).to_contain_text("Masala chai")
    player.has(12)

    player.type_sql(TOP_THREE.format("AND 'draft' <> ''"))
    session = workspace.session(re.search(r"session=(\w+)", page.url)[1])
    assert eventually(lambda: "draft" in session.draft())
    page.reload()
    expect(player.editor).to_contain_text("'draft'")
    expect(page.locator(".bp-grid")).to_contain_text("Masala chai")
    player.has(12)

    player.button("Submit").click()
    player.sees("only for orders placed through the app")
    player.submit(TOP_THREE.format("AND channel = 'app'"))
    player.sees("Solved: reward 1.0")
    player.has(6)


def test_a_rerun_of_the_old_page_does_not_undo_a_switch_but_back_does(player):
    page = player.page
    page.goto(player.app.url)
    player.button("Play a first task").click()
    page.wait_for_url("**/Play?session=*")
    # What a timer asks for when the browser has been told the new query, and not yet the new page.
    page.evaluate(
        "history.replaceState({}, '', '/' + location.search); dispatchEvent(new PopStateEvent('popstate'))"
    )
    page.wait_for_url("**/Play?session=*")
    player.has(16)
    page.go_back()
    player.sees("Play a first task")


def test_what_runs_is_the_text_on_screen_once(player, workspace):
    session = workspace.start_session("demo", "cafe_1")
    player.open(session)
    player.page.locator(".toolbar[data-ready=true]").wait_for()
    player.settles()
    player.button("Schema · 1 coin").dblclick(delay=60)
    player.has(15)
    for number in range(6):
        player.type_sql(f"SELECT {number} AS n")
        if number % 2:
            player.button("Run").dblclick(delay=40 * number)
        else:
            player.page.keyboard.press("Control+Enter")
            player.page.keyboard.press("Control+Enter")
        player.has(14 - number)
    player.page.get_by_role("tab", name="Knowledge").click()
    player.sees("You have not read any of it yet")
    ran = [step.args.get("sql") for step in session.view().steps]
    assert ran == [None, *(f"SELECT {number} AS n" for number in range(6))]


def test_an_action_that_follows_hard_on_another_is_not_lost(player, workspace):
    session = workspace.start_session("demo", "cafe_1")
    player.open(session)
    player.page.get_by_test_id("stChatInputTextArea").fill("What does sold mean?")
    player.type_sql("SELECT pg_sleep(0.8)")
    player.page.keyboard.press("Control+Enter")
    assert eventually(lambda: session.draft())
    player.page.get_by_test_id("stChatInputTextArea").press("Enter")
    player.has(13)
    assert [step.tool for step in session.view().steps] == ["execute_sql", "ask_user"]


def test_slow_typing_is_saved_and_disturbs_nothing(player, workspace):
    session = workspace.start_session("demo", "cafe_1", mode="c")
    player.open(session)
    player.page.locator("summary", has_text="menu_items").click()
    player.type_sql("SELECT ")
    player.page.keyboard.type("price\nFROM m", delay=280)
    assert eventually(lambda: session.draft() == "SELECT price\nFROM m")
    player.sees("numeric(5,2)")


def test_one_meaning_and_one_definition_cost_half_a_coin_each(player, workspace):
    page = player.page
    player.open(workspace.start_session("demo", "cafe_1"))

    def look_up(opener, label, choice):
        player.button(opener).click()
        page.get_by_role("combobox", name=label).fill(choice)
        page.get_by_role("option", name=choice).first.click()
        player.button("Look up · ½ coin").click()

    player.button("Schema · 1 coin").click()
    look_up("One meaning", "Column", "orders.status")
    player.has(14.5)
    expect(page.locator(".bp-scroll")).to_contain_text("One of paid, refunded, cancelled.")
    page.keyboard.press("Escape")
    page.get_by_role("tab", name="Knowledge").click()
    player.button("Names").click()
    player.sees("Not read yet")
    look_up("One definition", "Entry", "Units Sold")
    player.sees("The total quantity of a menu item")
    player.has(13.5)


def test_a_killed_app_resumes_the_session_and_its_draft(player, workspace):
    session = workspace.start_session("demo", "cafe_2")
    player.open(session)
    player.ask("What is Line Value?")
    player.has(16)
    player.type_sql("SELECT 'unfinished")
    assert eventually(lambda: session.draft() == "SELECT 'unfinished")
    player.app.process.kill()
    player.app.process.wait()
    player.app.start()
    player.page.goto(player.app.url)
    player.page.get_by_role("link", name="Resume").first.click()
    expect(player.editor).to_contain_text("SELECT 'unfinished")
    expect(player.conversation).to_contain_text("percentage discount")
    player.has(16)


def test_nothing_hidden_reaches_the_browser_until_it_is_bought_or_over(player, add_dataset):
    record = task(
        gold="SELECT name AS secret_gold FROM items",
        query="secret clear query",
        knowledge_ambiguity=[
            {"term": "secret term", "sql_snippet": "secret", "deleted_knowledge": 0}
        ],
        follow_up={"query": "secret follow-up", "sol_sql": "SELECT 2"},
    )
    knowledge = [{"id": 0, "knowledge": "secret entry"}, {"id": 1, "knowledge": "Bought entry"}]
    name = add_dataset(
        record, knowledge=knowledge, dumps={"a.sql": SHOP + "CREATE TABLE zebras (stripes int)"}
    )
    player.page.goto(f"{player.app.url}/Play?dataset={name}")
    player.page.get_by_role("button", name="Play", exact=True).click()
    player.submit("SELECT 1")
    player.sees("Your SQL is not correct.")
    assert not player.was_sent("zebras")
    player.button("Schema · 1 coin").click()
    player.sees("zebras")
    player.type_sql("SELECT ")
    player.page.keyboard.type("stri")
    expect(
        player.page.frame_locator(".st-key-editor iframe").locator(".ace_autocomplete")
    ).to_contain_text("stripes")
    player.page.keyboard.press("Tab")
    expect(player.editor).to_have_text("SELECT stripes")
    player.page.get_by_role("tab", name="Knowledge").click()
    player.sees("You have not read any of it yet")
    assert not player.was_sent("Bought entry")
    player.button("All definitions").click()
    player.sees("Bought entry")
    assert not player.was_sent("secret")
    player.button("Give up").click()
    player.button("Yes, give up").click()
    player.sees("secret clear query")
    assert player.was_sent("secret_gold")


def test_markup_stays_text(player, workspace, add_dataset):
    entry = {"id": 1, "knowledge": MARKUP, "description": MARKUP, "definition": f"{MARKUP} $x^2$"}
    name = add_dataset(
        task(amb_user_query=MARKUP), knowledge=[entry], meanings={"shop|items|name": MARKUP}
    )
    session = workspace.start_session(name, "t1")
    session.act("get_all_knowledge_definitions")
    session.act("get_all_column_meanings")
    session.act("ask_user", question=MARKUP)
    session.act("execute_sql", sql=f"""SELECT '{MARKUP}' AS "<b>", NULL AS "<b>", 1e30::numeric""")
    player.open(session)
    main = player.page.get_by_test_id("stMain")
    for tab, place in [
        ("Schema", ".bp-table"),
        ("Result", ".bp-grid"),
        ("Knowledge", ".st-key-definitions"),
    ]:
        player.page.get_by_role("tab", name=tab).click()
        expect(main.locator(place)).to_contain_text("bold")
        player.settles()
        assert MARKUP in main.locator(place).text_content().replace("\u2060", "")
        assert main.locator("img, a").count() == 0
    expect(main.locator(".katex")).to_have_count(1)
    assert player.conversation.text_content().count(MARKUP) == 3


def test_a_slow_query_can_be_cancelled_for_free(player, workspace):
    player.open(workspace.start_session("demo", "cafe_1"))
    player.type_sql("SELECT pg_sleep(50)")
    player.button("Run").click()
    player.button("Cancel").click()
    player.sees("Cancelled. Nothing was charged.")
    player.has(16)


def test_a_stale_tab_is_brought_up_to_date_and_not_charged(player, workspace):
    session = workspace.start_session("demo", "cafe_1")
    player.open(session)
    player.type_sql("SELECT 1")
    session.act("get_schema")
    player.button("Submit").click()
    player.sees("The session has moved on")
    player.has(15)


def test_c_interact_is_chosen_in_the_picker_and_allows_one_retry(player):
    page = player.page
    page.goto(f"{player.app.url}/Play")
    page.get_by_role("combobox", name="Mode").click()
    page.get_by_role("option", name="c-Interact").click()
    player.sees("In c-Interact you are given")
    page.get_by_role("searchbox").fill("chalkboard")
    expect(page.get_by_role("button", name="Play", exact=True)).to_have_count(1)
    page.get_by_role("button", name="Play", exact=True).click()
    player.sees("order_lines")
    player.has(5)
    player.submit("SELECT nothing")
    player.sees('column "nothing" does not exist')
    expect(page.get_by_test_id("stChatInputTextArea")).to_be_disabled()
    player.submit(TOP_THREE.format(""))
    expect(page.locator("#reward b")).to_have_text("0.5")


def test_spiders_own_fault_costs_nothing_and_leaves_the_sql_to_mend(
    player, workspace, tmp_path, name
):
    workspace.import_dataset(write_spider(tmp_path, "SELECT count(*) FROM pet"), name)
    player.open(workspace.start_session(name, "0"))
    player.has(12)
    player.submit("SELECT count(*) AS value FROM pet")
    expect(player.conversation).to_contain_text("Write it as VALUE, in capitals")
    player.has(12)
    expect(player.editor).to_contain_text("AS value")


def test_a_broken_follow_up_is_announced_and_explained_at_the_end(player, workspace, add_dataset):
    follow_up = {
        "query": "And?",
        "category": "Management",
        "sol_sql": "SELECT 1",
        "test_cases": [python_test("1 / 0")],
    }
    player.open(workspace.start_session(add_dataset(task(follow_up=follow_up)), "t1"))
    player.submit("SELECT name FROM items")
    player.sees("This phase is a broken task")
    assert not player.was_sent("ZeroDivisionError")
    player.submit("SELECT 1")
    player.sees("reward 0.7")
    player.sees("ZeroDivisionError")


def test_the_picker_says_why_a_task_cannot_be_played(player, add_dataset):
    name = add_dataset(task("a", None), task("b", selected_database="zoo"))
    player.page.goto(f"{player.app.url}/Play?dataset={name}")
    player.sees("It has no gold SQL")
    player.sees("Its database was not imported")
    player.button("Explore").click()
    expect(player.button("Submit")).to_be_disabled()
    player.page.goto(f"{player.app.url}/Play?dataset={name}&search=zoo")
    player.button("Explore").click()
    player.sees("You can still ask the user")
    for unavailable in ("Run", "Submit", "Schema"):
        expect(player.button(unavailable)).to_be_disabled()
    player.ask("Which things?")
    player.has(10)


def test_a_bad_link_says_what_to_do(player):
    player.page.goto(f"{player.app.url}/Play?session=<b>x")
    player.sees("There is no session <b>x in this home.")
    player.page.get_by_role("link", name="Choose a task").click()
    player.sees("30 of 30 tasks")


def test_the_debrief_fails_no_answer_that_this_server_cannot_judge(
    player, workspace, add_dataset, monkeypatch
):
    monkeypatch.setattr("birdplay.db.collation.LOCALES", ("LOCALE 'C'",))
    first = task(gold="SELECT min(name) FROM items")
    session = workspace.start_session(add_dataset(first, dumps={"a.sql": f"{SHOP} -- C"}), "t1")
    session.act("submit_sql", sql="SELECT 'apple'")
    session.act("submit_sql", sql="SELECT nothing")
    session.end()
    player.open(session)
    player.page.get_by_role("tab", name="SQL of phase 1").click()
    player.sees("Not decidable on this server")
    expect(player.page.get_by_text("Strict: fail")).to_have_count(1)
