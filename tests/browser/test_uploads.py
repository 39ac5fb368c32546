"""What has been imported leaves its uploader, and so cannot pass into the next import."""

import json

from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.browser.test_seats import choose
from tests.importing.test_bird_sql import question, write_bird
from tests.support import task, write_dataset, write_jsonl


def send(player, path):
    player.page.locator("input[type=file]").first.set_input_files(path)
    player.sees(path.name)


def test_a_dataset_takes_no_file_and_no_trust_from_the_one_before(host, workspace, tmp_path, name):
    page = visit(host, "Set-up?tab=Datasets")
    page.get_by_text("An upload").click()
    page.get_by_text("Trust its test cases").click()
    for table in ("first", "second"):
        (dump := tmp_path / f"{table}.sql").write_text(f"CREATE TABLE {table} AS SELECT 1 AS a;")
        host.sees("One file, or several dumps")
        send(host, dump)
        page.get_by_role("textbox", name="Name").fill("no spaces")
        host.button("Import").click()
        host.sees("cannot name a dataset")  # The file stays for another go.
        page.get_by_role("textbox", name="Name").fill(f"{name}-{table}")
        host.button("Import").click()
        host.sees(f"Imported {name}-{table}")
        assert [each.name for each in workspace.tables(f"{name}-{table}", table)] == [table]
    assert not workspace.dataset(f"{name}-second").trust_tests


def test_a_dataset_takes_no_gold_and_no_rule_from_the_one_before(host, workspace, tmp_path, name):
    folder = write_dataset(tmp_path / "set", [task(gold=None)])
    gold = write_jsonl(tmp_path / "gold.jsonl", [{"instance_id": "t1", "sol_sql": ["SELECT 1"]}])
    page = visit(host, "Set-up?tab=Datasets")
    page.get_by_text("Gold, dumps, engine").click()
    page.get_by_role("textbox", name="The file of gold SQL").fill(str(gold))
    choose(host, "Scoring", "BIRD-Interact’s official rule")
    choose(host, "Time zone", "Africa/Accra")
    for each in (f"{name}-a", f"{name}-b"):
        page.get_by_role("textbox", name="Folder or file").fill(str(folder))
        page.get_by_role("textbox", name="Name").fill(each)
        host.button("Import").click()
        host.sees(f"Imported {each}")
    both = [workspace.dataset(f"{name}-{each}") for each in "ab"]
    assert [(e.tasks[0].sol_sql, e.tasks[0].scoring, e.databases[0].time_zone) for e in both] == [
        (("SELECT 1",), "interact", "Africa/Accra"),
        ((), "", "UTC"),
    ]


def test_dropped_predictions_find_their_tasks_and_end_on_the_failures(player, workspace, tmp_path):
    asked = [
        question(900 + n, f"SELECT count(*) AS tally FROM items WHERE id > {n}") for n in range(5)
    ]
    folder = write_bird(tmp_path / "dropped", *asked[:2])
    (folder / "mini_dev_sqlite.json").write_text(json.dumps(asked[2:]))
    workspace.import_dataset(folder)
    rows = "".join(f"{each['SQL']},{asked[2]['SQL']}\n" for each in asked[2:])
    (path := tmp_path / "mine.csv").write_text(f"large,small\n{rows}")
    page = visit(player, "Dashboard")
    page.locator("input[type=file]").set_input_files(path)
    player.button("Import mini_dev_sqlite.json and go on").click()
    player.sees("could be large or small. Say which, with “The column of SQL”")
    expect(player.button("Grade")).to_be_disabled()
    page.get_by_role("combobox", name="The column of SQL").click()
    page.get_by_role("option", name="small").click()
    expect(page.locator(".bp-figures")).to_contain_text("Tasks matched in order3 of 3")
    player.button("Grade").click()
    expect(page.locator("#found")).to_have_text("2 failures")
    page.get_by_role("link", name="Its scores").click()
    player.sees("Why tasks failed")
    expect(page.get_by_text("mine.csv: 3 predictions")).to_have_count(0)


def test_a_trees_file_leaves_its_uploader(player, workspace, tmp_path):
    tree = workspace.search("demo", "cafe_1", rollouts=1)
    page = visit(player, f"Search?tree={tree.id}")
    with page.expect_download() as download:
        player.button("Export").click()
    download.value.save_as(path := tmp_path / "tree.json")
    for again in (False, True):
        page.get_by_role("link", name="Search tree").click()
        player.sees("Recorded examples")
        player.button("Import").click()
        expect(player.button("Import it")).to_be_disabled()
        if not again:
            send(player, path)
            player.button("Import it").click()
            page.wait_for_url("**tree=*")


def test_an_annotators_file_leaves_its_uploader(player, add_dataset, tmp_path):
    label = {"term": "things", "sql_snippet": "name", "type": "semantic_ambiguity"}
    theirs = task(user_query_ambiguity={"critical_ambiguity": [label]})
    page = visit(player, f"Annotate?dataset={add_dataset(task())}&as=Ann")
    page.get_by_role("tab", name="Export").click()
    send(player, write_jsonl(tmp_path / "theirs.jsonl", [theirs]))
    page.get_by_role("textbox", name="Their name").fill("Bo")
    player.button("Import it").click()
    player.sees("as the work of Bo")
    expect(player.button("Import it")).to_be_disabled()
    expect(page.get_by_role("textbox", name="Their name")).to_have_value("")
