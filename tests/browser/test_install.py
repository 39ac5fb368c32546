"""birdplay as it is shipped: built from what the Dockerfile copies, and run away from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest

from birdplay.db.installation import Installation
from tests.browser.conftest import App, Player, reserved_port
from tests.browser.expectations import expect
from tests.support import ROOT, environment, eventually

DOCKERFILE = (ROOT / "env/Dockerfile").read_text()
COMPOSE = (ROOT / "env/compose.yaml").read_text()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel, unpacked. Its dependencies are those of the tests."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for *names, target in map(str.split, re.findall(r"(?m)^COPY (.*)", DOCKERFILE)):
        for path in (ROOT / name for name in names):
            (shutil.copytree if path.is_dir() else shutil.copy)(path, source / target)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True
    )
    (wheel,) = source.glob("dist/*.whl")
    shutil.unpack_archive(wheel, site, "zip")
    return site


@pytest.fixture
def server(tmp_path):
    """As the compose file starts it, from the system's PostgreSQL if there is one."""
    system = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = shutil.which("initdb") or (system[0] if system else None)
    programs = Path(found).parent if found else Installation(tmp_path)._programs
    account = {"user": "nobody"} if os.geteuid() == 0 else {}
    port = reserved_port()
    address = re.search(r"BIRDPLAY_POSTGRES: (.*)", COMPOSE)[1].replace(
        "postgres:5432", f"127.0.0.1:{port}"
    )
    address = re.sub(r"\$\{.*\}", "chalk", address)
    program, *options = json.loads(re.search(r"command: (.*)", COMPOSE)[1])

    def ready():
        try:
            return psycopg.connect(address).close() or True
        except psycopg.OperationalError:
            return False

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "password").write_text("chalk")
        if account:
            shutil.chown(folder, "nobody")
        setup = [
            "-D",
            "data",
            "-U",
            "postgres",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--locale=C",
            "-N",
        ]
        subprocess.run([programs / "initdb", *setup], cwd=folder, check=True, **account)
        command = [programs / program, "-D", "data", "-p", str(port), "-k", folder, *options]
        with subprocess.Popen(command, cwd=folder, **account) as process:
            assert eventually(ready)
            yield address
            process.send_signal(2)


def test_the_wheel_serves_a_class_as_the_compose_file_sets_it_up(
    browser, installed, server, tmp_path
):
    name, *arguments = json.loads(re.search(r"(?m)^CMD (.*)", DOCKERFILE)[1])
    (entry_points,) = installed.glob("*.dist-info/entry_points.txt")
    assert f"{name} = birdplay.cli:main" in entry_points.read_text()
    assert list(installed.glob("*.dist-info/licenses/LICENSE"))

    class Shipped(App):
        def command(self):
            local = {"0.0.0.0": "127.0.0.2", "8501": str(self._port)}
            return [sys.executable, "-m", name, *(local.get(each, each) for each in arguments)]

    (home := tmp_path / "home").mkdir()
    app = Shipped(home, address="127.0.0.2")
    with (log := tmp_path / "out").open("w") as out:
        app.start(
            env=environment(home, postgres=server) | {"PYTHONPATH": str(installed)}, stdout=out
        )
    try:
        assert list(installed.glob("birdplay/cli/__pycache__/serve.*")) or sys.dont_write_bytecode
        with browser.new_context() as context:
            guest = Player(context.new_page(), app)
            guest.page.goto(
                re.search(r"Join link.*: (\S+)", log.read_text())[1].replace(
                    "/?", "/Play?search=cafe_4&"
                )
            )
            guest.page.get_by_role("textbox", name="Your name").fill("Ann")
            expect(guest.button("Join")).to_have_css("background-color", "rgb(11, 122, 133)")
            guest.button("Join").click()
            guest.page.get_by_role("button", name="Play", exact=True).click()
            guest.submit("UPDATE menu_items SET price = price + 0.5 WHERE unit_cost / price > 0.4")
            expect(guest.page.locator("#reward b")).to_have_text("0.7")
    finally:
        app.stop()
    assert not (home / "postgres/embedded").exists()
