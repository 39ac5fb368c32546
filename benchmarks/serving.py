"""Serve birdplay, or a bare Streamlit app, and look at it with Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, Playwright, ViewportSize

SCREEN = ViewportSize(width=1366, height=768)
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
CHROMIUM = next(filter(None, map(shutil.which, _PROGRAMS)), None)
Served = tuple[str, int]
"""The address, and the process's id."""


def chromium(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=CHROMIUM)


def served(home: Path, *options: str) -> AbstractContextManager[Served]:
    return _running(home, "birdplay", "serve", "--no-browser", *options, "--port")


def served_bare(script: Path) -> AbstractContextManager[Served]:
    """With Streamlit's own settings, but for those that only concern a developer."""
    quiet = ["headless=true", "address=127.0.0.1", "fileWatcherType=none"]
    options = [*(f"--server.{each}" for each in quiet), "--browser.gatherUsageStats=false"]
    return _running(script.parent, "streamlit", "run", str(script), *options, "--server.port")


@contextmanager
def _running(folder: Path, *arguments: str) -> Iterator[Served]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *arguments, str(port)]
    environment, quiet = os.environ | {"BIRDPLAY_HOME": str(folder)}, subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, cwd=folder, stdout=quiet, stderr=quiet) as app:
        try:
            while app.poll() is None and not _listens(port):
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}", app.pid
        finally:
            app.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def opening(browser: Browser, url: str, selector: str) -> float:
    with browser.new_context(viewport=SCREEN) as context:
        page, started = context.new_page(), time.perf_counter()
        page.goto(url)
        # This looks at every frame. A locator would soon look only twice a second.
        shown = "selector => document.querySelector(selector)?.checkVisibility()"
        page.wait_for_function(shown, arg=selector, timeout=120_000)
        return time.perf_counter() - started


def seated(browser: Browser, url: str) -> Page:
    """A browser of its own, at a session's editor, with `player.js` in it."""
    page = browser.new_page(viewport=SCREEN)
    page.add_init_script(path=Path(__file__).with_name("player.js"))
    page.goto(url)
    page.locator(".toolbar[data-ready=true]").wait_for(timeout=180_000)
    return page
