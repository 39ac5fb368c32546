from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.support import task, write_jsonl, write_sqlite

NAMES = "SELECT name FROM items"


def test_uploads_make_a_dataset_whose_gold_comes_later(player, other, workspace, tmp_path, name):
    for number in range(5):
        workspace.import_dataset(write_sqlite(tmp_path / f"{name}-{number}.db"))
    page = visit(player, "Set-up?tab=Datasets")
    cards, card = page.locator("[class*=st-key-dataset-]"), page.locator(f".st-key-dataset-{name}")
    expect(cards).to_have_count(5)
    tasks = write_jsonl(tmp_path / f"{name}.jsonl", [task(gold=None), task("t2", None)])
    first = write_jsonl(tmp_path / "first.jsonl", [task("t2")])
    page.get_by_text("Gold, engine and scoring").click()
    files = page.locator("input[type=file]")
    for place, file in enumerate((write_sqlite(tmp_path / "shop.db"), tasks, first)):
        files.nth(place).set_input_files(file)
        player.sees(file.name)
    page.get_by_role("textbox", name="Name").fill(name)
    player.button("Import").click()
    player.sees(f"Imported {name}: 2 tasks")
    expect(cards.first).to_contain_text("No gold: 1")
    other.open(workspace.start_session(name, "t1"))
    other.sees("It has no gold SQL")

    def send(*lines):
        file = write_jsonl(tmp_path / f"gold-{len(lines)}.jsonl", lines)
        card.locator("input[type=file]").set_input_files(file)
        player.sees(file.name)
        player.button("Add it").click()

    card.get_by_role("button", name="Add gold").click()
    send(task(), task("t2", "SELECT 1"))
    player.sees("To take this file's in its place, use “Replace other gold”.")
    send(task())
    player.sees(f"{name} has this gold for 1 task.")
    expect(card).not_to_contain_text("No gold")
    expect(player.button("Add it")).to_have_count(0)
    other.ask("Which things?")
    other.has(10)
    other.submit(NAMES)
    other.sees("reward 0.7")

    page.get_by_role("searchbox", name="Find a dataset").fill(f"{name}-3")
    expect(cards).to_have_count(1)
    expect(cards).to_contain_text(f"{name}-3")
