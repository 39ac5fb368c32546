import json
import zipfile

import pytest

from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.support import eventually, task
from tests.training.tiny_t5 import write_tiny_t5

A_TRAINER_STARTS = 240_000


def test_a_model_is_trained_on_screen_and_then_scored(host, workspace, add_sqlite, tmp_path):
    pytest.importorskip("torch", reason="`make cpu-torch` installs it.")
    base = write_tiny_t5(tmp_path / "tiny")
    dataset = add_sqlite(task(), task("garbled", "SELECT '</s>'"), task("no_gold", ""))
    page = visit(host, f"Set-up?tab=Fine-tuning&on={dataset}")
    card = page.locator(".st-key-trained-model")
    page.get_by_role("combobox", name="Base model").fill(str(base))
    page.keyboard.press("Enter")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Steps").fill("60")
    page.get_by_label("Learning rate").fill("0.02")
    host.button("Start training").click()
    expect(card).to_contain_text(f"{dataset}-t5Training")
    host.button("Cancel").click()
    expect(card).to_contain_text("Stopped")
    host.button("Resume").click()
    expect(host.button("Cancel")).to_be_visible()
    page.reload()
    expect(card).to_contain_text("Finished", timeout=A_TRAINER_STARTS)
    expect(card).to_contain_text("cannot write1")
    expect(card).to_contain_text("Left out 1 of 3 tasks")
    record = workspace.training.get(f"{dataset}-t5")
    losses, validations = (card.locator(".bp-plot").nth(n).locator(".point") for n in (0, 1))
    expect(losses).to_have_count(len(record.losses))
    expect(validations).to_have_count(len(record.validations))

    page.get_by_text("Or export examples").click()
    with page.expect_download() as download:
        host.button("Download 2 examples").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        lines = archive.read(f"{dataset}-t5.jsonl").splitlines()
    assert json.loads(lines[0])["target"] == "select name from items"

    label = f"Fine-tuned T5 ({record.name})"
    page.get_by_role("link", name="Play it").click()
    expect(page.get_by_role("combobox", name="Agent")).to_have_value(label)
    visit(host, f"Set-up?tab=Fine-tuning&model={record.name}")
    host.button("Score it").click()
    host.sees("1 run of 3 tasks")
    expect(page.get_by_role("dialog").get_by_role("combobox", name="Agent")).to_have_value(label)

    visit(host, f"Set-up?tab=Fine-tuning&model={record.name}")
    host.button("Remove").click()
    host.button("Yes, remove it").click()
    expect(card.filter(has_text=record.name)).to_have_count(0)
    assert eventually(lambda: record.name not in [e.name for e in workspace.training.all()])
