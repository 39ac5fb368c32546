"""Launch Streamlit on the app, in this process, so that killing it leaves nothing listening."""

import errno
import ipaddress
import os
import runpy
import socket
import sys
from pathlib import Path

import birdplay
from birdplay.cli import output
from birdplay.errors import InputError
from birdplay.workspace.workspace import shared_workspace

_USUAL_PORTS = range(8501, 8551)


def serve(port: int | None, host: str, *, browser: bool) -> None:
    port = _free_port([port] if port else list(_USUAL_PORTS), host)
    workspace = shared_workspace()
    output.say(f"Home: {workspace.home}\nPostgreSQL {workspace.server_version()}")
    if _is_loopback(host):
        # Otherwise a web page could reach the app by pointing its own name at this machine.
        options = [f"--server.allowedHosts={name}" for name in (host, "localhost")]
    else:
        options = []
        output.warn([f"Anybody who can reach {host}:{port} can play, and open every session."])
    shown = "localhost" if host in ("0.0.0.0", "::") else host
    sys.argv = [
        "streamlit",
        "run",
        str(_app_folder() / "app.py"),
        f"--server.port={port}",
        f"--server.address={host}",
        f"--browser.serverAddress={shown}",
        f"--server.headless={not (browser and _has_screen())}",
        *options,
    ]
    runpy.run_module("streamlit", run_name="__main__")


def _app_folder() -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(birdplay.__file__).parent
    return package / "_app" if (package / "_app").is_dir() else package.parent


def _free_port(ports: list[int], host: str) -> int:
    for port in ports:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
        else:
            return port
    raise InputError(f"Port {ports[0]} is in use. Choose another with --port.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _has_screen() -> bool:
    return sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY")))
