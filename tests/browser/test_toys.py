"""A part that one file adds is on the pages, with no other edit."""

import re
import shutil
import sys

import pytest

from tests.browser.conftest import Bare
from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.browser.test_seats import choose
from tests.browser.test_uploads import send
from tests.support import ROOT, task

TOYS = ROOT / "tests" / "toys"
_START = f"""
import runpy
for kind in ("agent", "solver", "rule", "reader", "metric"):
    runpy.run_path({str(TOYS)!r} + f"/{{kind}}.py")
runpy.run_module("streamlit", run_name="__main__")
"""


class WithToys(Bare):
    """A copy of the pages, with the one that the docs add, on a core that has the other toys."""

    def __init__(self, home, folder):
        super().__init__(home)
        self._script = shutil.copy(ROOT / "app.py", folder)
        for name in ("pages", "components", ".streamlit"):
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(TOYS / "page.py", folder / "pages" / "Notes.py")
        line = re.search("NOTES = .*", (ROOT / "docs" / "architecture.md").read_text("utf-8"))[0]
        with (folder / "components" / "shell" / "page.py").open("a") as pages:
            pages.write(f"{line}\n")

    def command(self):
        return [sys.executable, "-c", _START, "run", self._script, *super().command()[5:]]


@pytest.fixture
def maker(visitor, workspace, tmp_path_factory):
    app = WithToys(workspace.home, tmp_path_factory.mktemp("app"))
    app.start()
    yield visitor(app)
    app.stop()


def test_every_toy_can_be_used_on_the_pages(maker, workspace, add_dataset, name, tmp_path):
    page = visit(maker, "Set-up?tab=Datasets")
    maker.sees("a list of words")
    (words := tmp_path / "fruit.words").write_text("apple pear")
    send(maker, words)
    page.get_by_role("textbox", name="Name").fill(name)
    page.get_by_text("Engine and scoring").click()
    choose(maker, "Scoring", "As many rows")
    maker.button("Import").click()
    maker.sees(f"Imported {name}")
    assert workspace.sql(name, "words", "TABLE words").rows == (("apple",), ("pear",))

    page.get_by_role("link", name="Notes").click()
    maker.sees("demo: 30 tasks")

    shop = add_dataset(task())
    visit(maker, "Dashboard")
    maker.button("New run").click()
    page.get_by_role("dialog").get_by_role("combobox", name="Dataset").fill(shop)
    page.get_by_role("option", name=shop, exact=True).click()
    maker.sees("run of 1 task")
    choose(maker, "Agent", "Scripted, with lookup")
    choose(maker, "Agent", "A fixed query")
    page.get_by_role("textbox", name="Query").fill("SELECT name FROM items")
    page.keyboard.press("Tab")
    maker.button("Start").click()
    page.get_by_role("link", name="Scripted fixed agent").click()
    expect(page.get_by_test_id("stMain")).to_contain_text(re.compile(r"Same width\s*100.0%"))
