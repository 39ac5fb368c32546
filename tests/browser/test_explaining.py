from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import click_mark, visit
from tests.support import task, write_jsonl

GOLD = "SELECT name FROM items WHERE price >= 1.5 AND name <> 'cherry'"
WRONG = "SELECT name /* 🐦 <b> */ FROM items\nWHERE price > 1.5 AND name <> 'apple'"
EDITOR = """document.querySelector('.st-key-editor iframe')
    .contentDocument.querySelector('.ace_editor').env.editor"""


def marked(page, *texts):
    page.wait_for_function(
        f"""(texts) => {{
            const {{ highlights, session }} = {EDITOR};
            const found = Object.values(highlights ?? {{}}).map((h) => session.getTextRange(h.range));
            return found.sort().join() === texts.sort().join();
        }}""",
        arg=list(texts),
    )


def holds(page, sql):
    page.locator(".toolbar[data-ready=true]").wait_for()
    page.wait_for_function(f"(sql) => {EDITOR}.getValue() === sql", arg=sql)


def test_from_a_run_to_a_lucky_pass_and_a_repair_that_is_applied_and_forked(
    player, workspace, add_dataset, tmp_path
):
    name = add_dataset(task(gold=GOLD), task("t2", "SELECT name FROM items WHERE price > 2"))
    answers = {"t1": WRONG, "t2": "SELECT name FROM items WHERE price >= 2"}
    lines = [{"instance_id": key, "pred_sqls": [sql]} for key, sql in answers.items()]
    run, other = (workspace.grade(name, write_jsonl(tmp_path / "p", lines)) for _ in range(2))
    page = visit(player, f"Dashboard?view=Compare&run={run.id}&against={other.id}")
    expect(page.locator(".bp-alike a")).to_have_text(["t1"])
    page.get_by_role("tab", name="One run").click()
    page.get_by_role("link", name="1 of 1").click()
    page.get_by_role("link", name="t2").click()
    expect(page.locator("#witness .bp-sides tr.extra")).to_have_count(1)
    page.go_back()
    page.go_back()
    click_mark(page, "#chart-edits")
    expect(page.locator(".bp-brief")).to_contain_text("cherry")
    page.get_by_role("link", name="t1").click()
    page.locator(".toolbar[data-ready=true]").wait_for()
    marked(page, ">", "'apple'")
    page.locator(".bp-edit", has_text=">=").get_by_role("button", name="Apply").click()
    player.sees("✓ Applied")
    marked(page, "'apple'")
    player.type_sql(typed := "-- mine\n" + WRONG.replace("> 1.5", ">= 1.5"))
    player.button("Apply").click()
    expect(page.locator("#why")).to_have_text("✓ Your edit: It passes.")
    holds(page, mended := typed.replace("apple", "cherry"))
    player.button("Fork").click()
    player.button("Start the fork").click()
    page.locator("#budget").wait_for()
    holds(page, mended)


def test_the_debrief_repairs_the_last_try_and_says_why_verdicts_disagree(
    player, workspace, add_dataset
):
    follow_up = {"query": "The cheap ones?", "sol_sql": [GOLD]}
    session = workspace.start_session(
        add_dataset(task(scoring="interact", follow_up=follow_up)), "t1"
    )
    session.act("submit_sql", sql="SELECT a.name FROM items a, items b")
    session.act("submit_sql", sql=GOLD.replace(">=", ">"))
    session.end()
    player.open(session)
    expect(player.page.locator(".bp-edit .bp-tag")).to_have_text(["operator"])
    player.page.get_by_role("tab", name="SQL of phase 1").click()
    player.sees("The official one does not count duplicates.")
