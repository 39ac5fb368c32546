"""Launch Streamlit on the app, in this process, so that killing it leaves nothing listening."""

import contextlib
import gc
import html
import os
import socket
import sys
import threading
import time
import webbrowser
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

import birdplay
from birdplay.cli import output
from birdplay.db.cores import keep_to_one_core
from birdplay.serving.server import free_port
from birdplay.sharing import announce, host_link, is_private, public_address
from birdplay.tasks.textfiles import write_whole
from birdplay.workspace.runs.service import Runs
from birdplay.workspace.workspace import shared_workspace

_USUAL_PORTS = range(8501, 8551)
_MOST_TRIES = 300
_FIRST_NEEDED_IN_PLAY = "birdplay.debugging.explaining.explain"
_ALLOCATIONS_BETWEEN_COLLECTIONS = 10_000
_SWITCH_SECONDS = 0.001
_REDIRECT = (
    '<!doctype html><meta http-equiv="refresh" content="0; url={0}"><a href="{0}">Open birdplay</a>'
)


def serve(port: int | None, host: str, *, browser: bool, share: bool = False) -> None:
    port = free_port(host, [port] if port else _USUAL_PORTS)
    workspace = shared_workspace()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # A thread gives the interpreter up at each query, and may wait this long to have it back.
    sys.setswitchinterval(_SWITCH_SECONDS)
    output.say(f"Home: {workspace.home}\nPostgreSQL {workspace.server_version()}")
    own = public_address(host, port)
    config: dict[str, object] = {
        "server.port": port,
        "server.address": host,
        "server.headless": True,
        "browser.serverAddress": urlsplit(own).hostname,
        "logger.hideWelcomeMessage": True,
    }
    if share or not is_private(host):
        _tune_for_a_class()
        workspace.classroom.share(own)
        announce(workspace.classroom.links())
        own = workspace.classroom.links()["host"]
    else:
        # Otherwise a web page could reach the app by pointing its own name at this machine.
        config["server.allowedHosts"] = [host, "localhost"]
        output.say(f"Open {own}")
        own = host_link(own, workspace.classroom.rules().host_key)
        announce({"host": own})
    if browser and _has_screen():
        page = workspace.home / "open.html"
        threading.Thread(target=_open_when_ready, args=(own, page), daemon=True).start()
    script = _app_folder() / "app.py"
    sys.argv = [str(script)]  # Streamlit looks for its settings beside the program.
    sys.path.insert(0, str(script.parent))
    server = import_module("components.shell.server")
    gc.freeze()  # A page would otherwise wait for collections that walk through every module.
    # The Dashboard opens on this run, and the app is idle while the first browser loads.
    workspace.jobs.start("read the newest run", lambda _: _newest_run(workspace.runs))
    try:
        server.run(script, config)
    finally:
        workspace.jobs.cancel_all()  # Python waits for their pools before it closes the workspace.


def _newest_run(runs: Runs) -> object:
    return runs.whole(each.run for each in runs.headers()[:1])


def _tune_for_a_class() -> None:
    """Many pages share one interpreter, and whatever holds it keeps them all waiting."""
    import_module(_FIRST_NEEDED_IN_PLAY)
    keep_to_one_core()


def _open_when_ready(link: str, page: Path) -> None:
    """Every account can read a command line, so the browser is given a private `page` instead."""
    write_whole(page, _REDIRECT.format(html.escape(link)).encode(), 0o600)
    place = urlsplit(link)
    for _ in range(_MOST_TRIES):
        with (
            contextlib.suppress(OSError),
            socket.create_connection((place.hostname, place.port), 1),
        ):
            webbrowser.open(page.as_uri())
            return
        time.sleep(0.1)


def _app_folder() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(birdplay.__file__).parent
    return package / "_app" if (package / "_app").is_dir() else package.parent


def _has_screen() -> bool:
    return sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY")))
