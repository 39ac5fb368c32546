"""A cluster on this computer, which a process of its own keeps for as long as the caller lives.

Dask's processes import their parent's main script, so a script with no `__main__` guard could not
start them itself. And that process is still there to clear up if the caller is killed.
"""

import contextlib
import logging
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil

from birdplay.db.installation import EXTENSIONS_FOLDER
from birdplay.db.removal import remove_home
from birdplay.db.subprocesses import python_command
from birdplay.errors import ServerError
from birdplay.settings import Settings

_CACHES = ("values", "embeddings.sqlite", f"postgres/embedded/{EXTENSIONS_FOLDER}")
_CONFIGURATION = {
    "logging.distributed": "critical",
    # Its HTTP servers ask for no credentials.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # An agent may start processes of its own.
    "distributed.worker.daemon": False,
    # These take time from the tasks, and only a dashboard would show what they find.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
}


@contextlib.contextmanager
def local_cluster(
    settings: Settings, processes: int, threads: int
) -> Iterator[tuple[Path, Callable[[], tuple[str, Any]]]]:
    """Gives the workers' home, and what waits for the cluster's address and credentials."""
    (parent := settings.home / "workers").mkdir(mode=0o700, exist_ok=True)
    home = Path(tempfile.mkdtemp(prefix="local-", dir=parent))
    for name in _CACHES:
        if (settings.home / name).exists():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(OSError):  # Windows lets few accounts make links.
                (home / name).symlink_to(settings.home / name)
    # In a session of its own, Ctrl+C reaches only the caller, which first keeps what is under way.
    with subprocess.Popen(
        python_command(__name__),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONUNBUFFERED": "1"},  # The workers are killed in the end.
        start_new_session=True,
    ) as keeper:
        assert keeper.stdin and keeper.stdout
        orders, answers = keeper.stdin, keeper.stdout
        own = settings.model_copy(update={"home": home})
        pickle.dump((own, processes, threads, sys.path), orders)
        orders.flush()

        def started() -> tuple[str, Any]:
            try:
                address, security = pickle.load(answers)
            except EOFError:
                raise ServerError("Dask’s processes did not start.") from None
            return address, security

        try:
            yield home, started
        finally:
            orders.close()
            if keeper.wait():  # It was killed, and its workers have followed it.
                remove_home(own, lambda: None)


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What an agent prints must not mix with the caller's JSON.
    settings, processes, threads, path = pickle.load(sys.stdin.buffer)
    sys.path[:] = path  # The workers inherit it, and so import what the caller would.
    clusters = []
    try:
        clusters.append(cluster := _start(settings.home, processes, threads))
        with contextlib.suppress(BrokenPipeError), answers:
            pickle.dump((cluster.scheduler_address, cluster.security), answers)
        sys.stdin.buffer.read()
    finally:
        remove_home(settings, lambda: _end(clusters))


def _start(home: Path, processes: int, threads: int) -> Any:
    import dask

    dask.config.set(_CONFIGURATION | {"temporary-directory": str(home)})
    from distributed import LocalCluster

    return LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=processes,
        threads_per_worker=threads,
        host="127.0.0.1",
        security=True,  # Any account can reach a loopback port, and Dask runs what it is sent.
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )


def _end(clusters: list[Any]) -> None:
    """The workers hold nothing of worth, and an agent that hangs would hold up a gentler end."""
    for cluster in clusters:
        for nanny in list(cluster.workers.values()):
            nanny.close_gracefully()  # So that it starts no other.
            if nanny.pid:
                with contextlib.suppress(psutil.Error):
                    psutil.Process(nanny.pid).kill()
        cluster.close()
