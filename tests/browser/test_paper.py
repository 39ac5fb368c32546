"""Regrading on the Dashboard, and the files that a chart saves."""

from xml.etree import ElementTree

from tests.browser.expectations import expect
from tests.support import task, write_jsonl

CHEAP, DEAR = (f"SELECT name FROM items WHERE price {sign} 2" for sign in "<>")


def saved(page, box, kind):
    with page.expect_download() as download:
        page.locator(f"[data-file={box}]").get_by_text(kind).click()
    return download.value.path().read_text("utf-8-sig")


def texts_of(svg):
    found = ElementTree.fromstring(svg).iterfind(".//{*}text")
    return {"".join(each.itertext()).strip() for each in found}


def test_a_run_is_regraded_its_chart_saved_and_a_flip_opened(
    player, workspace, add_sqlite, tmp_path
):
    name = add_sqlite(task("up", CHEAP), task("down", CHEAP))
    answers = [
        {"instance_id": "up", "pred_sqls": DEAR},
        {"instance_id": "down", "pred_sqls": CHEAP},
    ]
    run = workspace.grade(name, write_jsonl(tmp_path / "answers.jsonl", answers))
    workspace.annotations(name).dispute("down", "Ann", "<b>Dear</b> ones.", DEAR)
    (tmp_path / "fixes.csv").write_text(f"task,corrected_sql\nup,{DEAR}\n")
    page = player.page
    page.emulate_media(color_scheme="dark")
    page.goto(f"{player.app.url}/Dashboard?view=One+run&run={run.id}")
    player.button("Regrade").click()
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(tmp_path / "fixes.csv")
    player.sees("fixes.csv")
    player.button("Start").click()
    expect(page.locator("#regrade")).to_contain_text("1 task earns more and 1 less")
    expect(page.locator("#flips td:nth-child(4)")).to_have_text(["fixes.csv", "Ann’s dispute"])
    svg = saved(page, "causes", "SVG")
    assert {"Other values", "Tasks"} <= texts_of(svg) and "fill: rgb(17, 17, 17)" in svg
    assert saved(page, "causes", "CSV").splitlines()[1] == '"Other values",1,2'
    page.locator("#flips").get_by_role("link", name="down").click()
    page.get_by_text("Ann’s dispute: <b>Dear</b> ones.").click()
    expect(page.locator("#regraded .bp-code")).to_have_text(DEAR)


def test_the_chart_of_a_query_is_saved_with_whole_labels(player):
    page, label = player.page, "a label that is far longer than the page would show of it"
    page.goto(f"{player.app.url}/SQL")
    player.type_sql(f"VALUES ('{label}', 3), ('b', 1.5)")
    page.get_by_role("tab", name="Chart").click()
    player.button("Run").click()
    page.locator(".st-key-save-chart button").first.click()
    assert {label, "b"} <= texts_of(svg := saved(page, "chart", "SVG")) and "white" in svg
    assert saved(page, "chart", "CSV").splitlines()[1:] == [f'"{label}",3', '"b",1.5']
