"""Follow the memory and the processor time of a served app and its PostgreSQL."""

import asyncio
import contextlib
import time
from collections.abc import Iterable

import psutil

from birdplay import Workspace
from birdplay.db.installation import Installation

_MOST_LINES = 10


class Footprint:
    def __init__(self, app: psutil.Process, workspace: Workspace) -> None:
        self._app, self._cluster = app, workspace._runtime.sandboxes.cluster
        record = Installation(self._cluster.folder).data / "postmaster.pid"
        self._server = psutil.Process(int(record.read_text().split()[0]))

    async def follow(self, seconds: float) -> None:
        """Prints the memory about once a minute, and at the end the shares of a core."""
        psutil.cpu_times_percent()
        began, before = time.monotonic(), self._processor_seconds()
        lines = max(1, min(round(seconds / 60), _MOST_LINES))
        for line in range(lines + 1):
            await asyncio.sleep(seconds / lines * bool(line))
            memory = await asyncio.to_thread(self._memory)
            print(f"  At {(time.monotonic() - began) / 60:4.1f} min: {memory}", flush=True)
        spent, machine = time.monotonic() - began, psutil.cpu_times_percent()
        shares = [
            f"{k} {(v - before[k]) / spent:.0%}" for k, v in self._processor_seconds().items()
        ]
        stolen = getattr(machine, "steal", 0)
        print(f"  Of one core: {', '.join(shares)}.")
        print(
            f"  The machine was {100 - machine.idle - stolen:.0f}% busy; {stolen:.1f}% was stolen."
        )

    def _memory(self) -> str:
        app, server = (_family(each) for each in (self._app, self._server))
        app = [each for each in app if each not in server]
        return (
            f"app {_mebibytes(app)} MiB with {self._app.num_threads()} threads; PostgreSQL "
            f"{_mebibytes(server)} MiB in {len(server)} processes, "
            f"{len(self._cluster.databases())} databases"
        )

    def _processor_seconds(self) -> dict[str, float]:
        own = sum(self._app.cpu_times()[:2])
        return {
            "the app": own,
            "its child processes": _seconds(_family(self._app)) - own,
            "PostgreSQL": _seconds(_family(self._server)),
            "the simulated tabs": time.process_time(),
            "Chromium": _seconds(set(psutil.Process().children(True)) - set(_family(self._app))),
        }


def _family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def _seconds(processes: Iterable[psutil.Process]) -> float:
    """With those of their children that have ended."""
    total = 0.0
    for each in processes:
        with contextlib.suppress(psutil.Error):
            total += sum(each.cpu_times()[:4])
    return total


def _mebibytes(processes: Iterable[psutil.Process]) -> int:
    """On Linux, memory that processes share is counted once."""
    total = 0
    for each in processes:
        with contextlib.suppress(psutil.Error):
            memory = each.memory_full_info()
            total += getattr(memory, "pss", memory.uss)
    return total >> 20
