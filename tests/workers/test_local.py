import contextlib
import gc
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from birdplay import InputError
from birdplay.db.watchdog import is_alive
from birdplay.tasks.selection import Selection
from birdplay.workspace.runs.plans import Plan
from birdplay.workspace.workers import scheduler
from tests.model_server import HANG, calls, error
from tests.support import birdplay_command, environment, eventually, task
from tests.workers.support import outcomes, processes_under

WHERE = ("--workers", "1", "--scheduler", "local")
UNGUARDED = """
import sys, birdplay

def agent(seat):
    print("Thinking")
    seat.act("submit_sql", sql="SELECT name FROM items")

print(birdplay.Workspace().run(sys.argv[1], agent=agent, scheduler="local", workers=1).reward)
"""


def what_is_there(workspace):
    """The processes and folders of the workers' server, at a moment when that is running."""
    home = workspace.home / "workers"
    folders = [Path(each.read_text()) for each in home.glob("*/postgres/embedded/location")]
    root = folders[0] if folders else next(home.glob("*/postgres/embedded"))
    record = (root / "server" / "data" / "postmaster.pid").read_text().splitlines()
    return processes_under(home), [*home.iterdir(), *folders, Path(record[4])]


def is_gone(processes, folders):
    return eventually(lambda: not any([*map(is_alive, processes), *map(Path.exists, folders)]))


def descendants(words):
    """Others come and go meanwhile, such as those that run test cases."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [process] * (words in " ".join(process.cmdline()))
    return found


def test_a_killed_worker_loses_and_doubles_nothing(workspace, monkeypatch, capfd):
    monkeypatch.setattr(scheduler, "_cores", lambda: 2)
    terms = {"agent": "scripted", "databases": ["cafe"], "limit": 6, "trials": 2}
    progress, seen = [], []

    def kill(done, _total):
        progress.append(done)
        if done == 3:
            seen.extend(what_is_there(workspace))
            (keeper,) = descendants("workers.local")
            workers = [each for each in descendants("spawn_main") if each.ppid() == keeper.pid]
            seen[0].extend(family := [keeper, *workers])
            ports = [each for process in family for each in process.net_connections()]
            assert {each.laddr.ip for each in ports} == {"127.0.0.1"}
            workers[0].kill()

    run = workspace.run("demo", **terms, scheduler="local", workers=4, on_progress=kill)
    assert outcomes(run) == outcomes(workspace.run("demo", **terms))
    assert progress == list(range(1, 13)) and is_gone(*seen)
    assert [workspace.session(each.session).view().state.finished for each in run.results] == [
        True
    ] * 12
    assert capfd.readouterr().err == ""


def test_a_task_that_kills_every_worker_is_an_outage_and_takes_no_other_along(
    workspace, add_dataset, monkeypatch
):
    monkeypatch.setattr(scheduler, "_cores", lambda: 1)
    monkeypatch.setattr("birdplay.workspace.workers.dispatcher._MOST_DEATHS", 2)

    def agent(seat):
        if seat.view().task == "t1":
            os.kill(os.getpid(), signal.SIGKILL)
        seat.act("submit_sql", sql="SELECT name FROM items")

    run = workspace.run(add_dataset(task(), task("t2")), agent=agent, scheduler="local")
    assert [(each.failure, each.reward) for each in run.results] == [("outage", 0), (None, 0.7)]
    assert "worker died" in workspace.debugger.case(run.results[0].case).attempt.problem
    assert run.left == 1


def test_resume_keeps_to_processes_and_their_wait_for_a_model_is_shown(
    workspace, add_sqlite, model_server, capfd
):
    runs, part = workspace.runs, Selection(limit=1)
    (run,) = runs.plan(Plan(add_sqlite(task()), "model:big", selection=part, trials=2))
    model_server.will(error(429, "Wait", Retry_After="100"))
    job = runs.play_in_background(run.id, workers=1, scheduler="local")
    assert eventually(lambda: runs.waiting(run), 90)
    assert runs.waiting(run).startswith("The model server is limiting requests.")
    runs.cancel(run.id)
    assert job.wait(60) and "limiting" not in capfd.readouterr().err

    keepers = []
    model_server.will(lambda _: keepers.extend(descendants("workers.local")) or calls("give_up"))
    assert runs.play_in_background(run.id).wait(90) and keepers
    assert [(e.trial, e.ending) for e in runs.get(run.id).results] == [
        (0, "gave_up"),
        (1, "gave_up"),
    ]


def test_an_upgrade_under_a_running_caller_asks_for_a_restart(workspace, add_sqlite, monkeypatch):
    monkeypatch.setattr("birdplay.workspace.workers.connection.Connection._run", lambda *_: "newer")
    with pytest.raises(InputError, match="changed since it was started"):
        workspace.run(add_sqlite(task()), agent="oracle", scheduler="local", workers=1)


def test_a_script_needs_no_guard(workspace, add_sqlite, tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED)
    command = [sys.executable, script, add_sqlite(task())]
    printed = subprocess.run(
        command, env=environment(workspace.home), capture_output=True, text=True, timeout=120
    )
    assert (printed.stdout, printed.stderr) == ("0.7\n", "Thinking\n")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl_c", "killed"])
def test_nothing_outlives_the_caller(workspace, model_server, how):
    model_server.will(calls("get_schema"), HANG)
    arguments = ("--agent", "model:big", "--tasks", "cafe_1", *WHERE)
    with subprocess.Popen(
        birdplay_command("run", "demo", *arguments),
        env=environment(workspace.home),
        stderr=subprocess.PIPE,
        text=True,
        # A test run that a shell put in the background would pass on its deafness to Ctrl+C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as caller:
        try:
            assert eventually(lambda: len(model_server.requests) == 2, 90)
            processes, folders = what_is_there(workspace)
            processes += psutil.Process(caller.pid).children(recursive=True)
        finally:
            caller.send_signal(how)
        said = caller.stderr.read()
    assert is_gone(processes, folders) and "Traceback" not in said
    if how == signal.SIGINT:
        run = workspace.runs.all()[0]
        assert " ".join(["--resume", run.id, *WHERE]) in said
        model_server.will(calls("give_up"))
        assert workspace.runs.play(run.id)[0].results[0].usage.calls == 2


def test_only_the_caller_has_the_credentials(workspace):
    from distributed import Client, Security

    from birdplay.workspace.workers.local import local_cluster

    with local_cluster(workspace._runtime.settings, 0, 1) as (_, started):
        address, security = started()
        with Client(address, security=security, set_as_default=False) as client:
            assert client.nthreads() == {}
        for other, own in ((address, Security.temporary()), (address.replace("tls", "tcp"), None)):
            with pytest.raises(OSError):
                Client(other, security=own, timeout=0.5, set_as_default=False)
            gc.collect()  # Or Dask may collect the failed client while it starts the next.
