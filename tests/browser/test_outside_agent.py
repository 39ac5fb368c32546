import json

from mcp import StdioServerParameters

from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.serving.mcp_clients import connected
from tests.support import task


def test_an_agent_is_connected_watched_answered_and_followed(player, add_dataset, name):
    dataset = add_dataset(task(), task("t2", amb_user_query="And the other things?"))
    page = visit(player, f"Set-up?tab=Your+own+agent&own-dataset={dataset}&own-user=You,+on+Play")
    player.sees("mcpServers")
    server = json.loads(page.locator("pre").first.inner_text())["mcpServers"]["birdplay"]
    server["args"] += ["--name", name]
    page.get_by_role("link", name="answer it on Play").click()
    player.sees("Choose a task")
    with connected(StdioServerParameters(**server)) as agent:
        agent.data("next_task")
        player.sees(f"Outside agent ({name}) is playing")
        page.locator(".st-key-agents").get_by_role("link", name="Watch").first.click()
        player.has(12)
        expect(page.get_by_test_id("stChatInputTextArea")).to_have_count(0)
        agent.data("get_schema")
        player.has(11)
        page.get_by_role("link", name="Take the user’s seat").click()
        player.sees("It is the agent’s turn")
        asked = agent.start("ask_user", timeout=60, question="Which things?")
        player.sees("Your turn")
        player.ask("The fruit.")
        player.has(9)
        step = asked.result().structured_content
        step = agent.data("ask_user", question="Which things?") if step["waiting"] else step
        assert step["observation"] == "The fruit."
        agent.data("submit_sql", sql="SELECT name FROM items")
        agent.data("next_task")
        player.sees("Last task: reward 0.7")
        expect(player.conversation).to_contain_text("You · request")
        expect(player.conversation).to_contain_text("And the other things?")
        agent.data("give_up")
        player.sees("2 of 2 played")
