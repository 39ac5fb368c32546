"""A Dask cluster on loopback, whose workers have homes of their own and see no file of ours."""

import contextlib
import json
import subprocess
import sys

import psutil

from birdplay.db.removal import remove_home
from birdplay.settings import Settings
from tests.support import environment, eventually

# Without `-P` a worker could import from the folder that it is started in.
_DASK = (sys.executable, "-P", "-m")
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers, self.log = folder, [], folder / "log"
        self._processes, file = [], folder / "scheduler.json"
        self.scheduler = self._start(
            "dask_scheduler", "scheduler", "--port", "0", "--scheduler-file", file
        )
        assert eventually(lambda: file.exists() and file.read_text().endswith("}"), 60)
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count, **variables):
        """With no nanny, so that one that is killed stays dead."""
        arguments = (self.address, "--no-nanny", "--nthreads", "1", "--local-directory", ".")
        for _ in range(count):
            name = f"worker{len(self.workers)}"
            self.workers.append(self._start("dask_worker", name, *arguments, **variables))
        registered = lambda: self.log.read_text().count("Registered to:") >= len(self.workers)  # noqa: E731
        assert eventually(registered, 60)

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
        for home in self.folder.glob("*/workers/*"):
            remove_home(Settings(home=home), lambda: None)

    def _start(self, program, name, *arguments, **variables):
        (home := self.folder / name).mkdir()
        own = {k: v for k, v in environment(home).items() if not k.startswith("OPENAI_")}
        command = [*_DASK, f"distributed.cli.{program}", *map(str, arguments), *_LOOPBACK]
        with self.log.open("ab") as log:
            process = subprocess.Popen(command, cwd=home, env=own | variables, stderr=log)
        self._processes.append(process)
        return process


def outcomes(run):
    """All of each attempt but its ids and its times."""
    own = {"case": True, "session": True, "usage": {"seconds"}}
    return [each.model_dump(exclude=own) for each in run.results]


def processes_under(folder):
    """Those that work in it, or were started for it. Root's server lies in a folder it names."""
    places = [folder, *(path.read_text() for path in folder.glob("*/postgres/embedded/location"))]
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            said = " ".join([process.cwd(), *process.cmdline()])
            found += [process] * any(str(place) in said for place in places)
    return found
