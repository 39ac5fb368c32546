import re

import pytest
import typer.main

import birdplay
from birdplay import settings
from birdplay.cli.commands import app
from birdplay.grading.findings import Kind
from birdplay.session.actions import PRICES
from tests.support import ROOT


def read(name):
    return (ROOT / name).read_text("utf-8")


@pytest.mark.parametrize("page", ["docs/settings.md", "env/settings.example"])
def test_every_setting_is_listed(page):
    names = {f"BIRDPLAY_{name.upper()}" for name in settings.Settings.model_fields}
    assert set(re.findall(r"BIRDPLAY_\w+", read(page))) == names


def test_every_limit_is_stated():
    for name, value in vars(settings).items():
        if name.startswith("MAX_"):
            stated = f" {value >> 20:,} MiB" if name.endswith("BYTES") else f" {value:,} "
            assert stated in read("docs/settings.md"), name


def test_every_command_and_option_is_described():
    sections = {
        text.split()[0].strip("`"): text
        for text in read("docs/commands.md").split("## `birdplay ")[1:]
    }
    commands = typer.main.get_command(app).commands
    assert set(sections) == set(commands)
    for name, command in commands.items():
        options = {
            each
            for part in (command, *getattr(command, "commands", {}).values())
            for parameter in part.params
            for each in (*parameter.opts, *parameter.secondary_opts)
            if each.startswith("--")
        }
        assert options - {"--json"} == set(re.findall(r"--[a-z][a-z-]+", sections[name]))


def test_every_kind_of_finding_is_described():
    assert set(re.findall(r"(?m)^\| `(\w+)` ", read("docs/checking.md"))) == set(Kind)


def test_every_price_is_right():
    listed = re.findall(r"\| `(\w+)` \|.*\| ([\d.]+) \|", read("docs/playing.md"))
    assert {tool: float(price) for tool, price in listed} == PRICES


def test_the_public_names_are_described_and_the_example_runs(workspace, monkeypatch, capsys):
    page = read("docs/python.md")
    assert all(f"`{name}`" in page and getattr(birdplay, name) for name in birdplay.__all__)
    monkeypatch.setenv("BIRDPLAY_HOME", str(workspace.home))
    exec(re.search(r"```python(.*?)```", page, re.DOTALL)[1], {})
    assert "Morning Rush" in capsys.readouterr().out


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
