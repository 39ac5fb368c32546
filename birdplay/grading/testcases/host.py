"""Keep a few processes waiting, each making a fresh copy of itself for every run of tests."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from typing import Any

import psutil

from birdplay.db.subprocesses import bare_environment, python_command

Message = dict[str, Any]
_MOST_IDLE = 4
# By process, since a forked one must leave its parent's alone.
_idle: dict[int, list["Host"]] = defaultdict(list)
_lock = threading.Lock()


class Host:
    """It runs no test itself. Without `fork` it does, and so serves only once."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            python_command("birdplay.grading.testcases.scope"),
            env=bare_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._copy: int | None = None
        self._killed = False

    @classmethod
    def take(cls) -> "Host":
        with _lock:
            idle = _idle[os.getpid()]
            host = idle.pop() if idle else None
        if host and host._process.poll() is not None:
            host.close()
            return cls.take()
        return host or cls()

    def begin(self, job: Message) -> Message | None:
        """The job goes only to a copy that has said who it is, so the last one cannot take it."""
        while said := self._receive():
            if "pid" in said and psutil.pid_exists(said["pid"]):
                self._copy = said["pid"]
                return self.exchange(job)
        return None

    def exchange(self, message: Message) -> Message | None:
        assert self._process.stdin
        try:
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()
        except (OSError, ValueError):
            return None
        return self._receive()

    def give_back(self) -> None:
        """Only if the copy has given its verdict, or was given no job."""
        with _lock:
            idle = _idle[os.getpid()]
            if sys.platform != "win32" and not self._killed and len(idle) < _MOST_IDLE:
                self._kill_copy()
                idle.append(self)
                return
        self.close()

    def kill(self) -> None:
        self._killed = True
        self._process.kill()
        self._kill_copy()

    def close(self) -> None:
        """A copy that has no job ends when its input does."""
        self.kill()
        with contextlib.suppress(OSError), self._process:
            pass

    def _kill_copy(self) -> None:
        copy, self._copy = self._copy, None
        if copy and sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(copy, signal.SIGKILL)

    def _receive(self) -> Message | None:
        assert self._process.stdout
        try:
            return dict(json.loads(self._process.stdout.readline()))
        except (OSError, ValueError):
            return None


def close_idle() -> None:
    with _lock:
        hosts = _idle.pop(os.getpid(), [])
    for host in hosts:
        host.close()
