"""Stop the embedded server once no birdplay process is left, even if the last was killed."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from birdplay.db.leases import Leases

_POLL_SECONDS = 0.5
_STOP_SECONDS = 10


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stop(postmaster: psutil.Process) -> None:
    """Ask for a fast shutdown, and kill the server if it does not comply."""
    with contextlib.suppress(psutil.NoSuchProcess):
        if os.name == "nt":
            pg_ctl = Path(postmaster.exe()).with_name("pg_ctl.exe")
            subprocess.run([pg_ctl, "kill", "INT", str(postmaster.pid)], check=False)
        else:
            postmaster.send_signal(signal.SIGINT)
        deadline = time.monotonic() + _STOP_SECONDS
        while is_alive(postmaster) and time.monotonic() < deadline:
            time.sleep(0.005)
        if is_alive(postmaster):
            for process in [*postmaster.children(), postmaster]:
                process.kill()


def main() -> None:
    leases, postmaster = Leases(Path(sys.argv[1])), psutil.Process(int(sys.argv[2]))
    while is_alive(postmaster):
        time.sleep(_POLL_SECONDS)
        if not leases.folder.is_dir():
            stop(postmaster)
            return
        with leases.gate:
            if not leases.live():
                stop(postmaster)
    if len(sys.argv) > 3:
        with contextlib.suppress(OSError):
            Path(sys.argv[3]).rmdir()
