import contextlib
import os
import shutil
import socket
import sys

import pytest

from birdplay import InputError, ServerError
from birdplay.errors import CancelledError, NotAllowedError
from birdplay.metrics.registry import METRICS
from birdplay.tasks.selection import Selection
from birdplay.workspace.access.visitor import for_visitor
from birdplay.workspace.runs.plans import Plan
from birdplay.workspace.workers import connection, files, roster
from tests.model_server import HANG, KEY, calls, error
from tests.support import ROOT, eventually, python_test, run_birdplay, task
from tests.workers.support import Cluster, outcomes, processes_under

CAFE = ["cafe_1", "cafe_2", "cafe_3"]
GIVES_UP = calls("give_up")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.closing(Cluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        cluster.add_workers(2)
        yield cluster


def test_sessions_and_trees_come_back_as_threads_would_store_them(workspace, cluster):
    for mode in ("a", "single"):
        terms = {"agent": "search:scripted", "mode": mode, "tasks": CAFE[:2], "rollouts": 3}
        here = workspace.run("demo", **terms)
        there = workspace.run("demo", **terms, scheduler=cluster.address)
        assert outcomes(there) == outcomes(here)
        for ours, theirs in zip(here.results, there.results, strict=True):
            turns = [workspace.runs.record(each).transcript.turns for each in (ours, theirs)]
            assert [turn.sql for turn in turns[0]] == [turn.sql for turn in turns[1]]
            traces = [turn.trace for turn in turns[1] if turn.trace]
            assert traces and all(workspace.trees.get(each.id).nodes for each in traces)
    assert not list(cluster.folder.rglob("birdplay.sqlite"))
    assert eventually(lambda: not processes_under(cluster.folder / "worker0" / "workers"))


def test_traces_come_back_as_threads_would_store_them(workspace, cluster):
    for mode in ("a", "single"):
        terms = {"agent": "mac:scripted", "mode": mode, "tasks": CAFE[:1]}
        runs = [workspace.run("demo", **terms, scheduler=each) for each in (None, cluster.address)]
        turns = [workspace.runs.record(run.results[0]).transcript.turns for run in runs]
        here, there = ([workspace.traces.get(t.trace.id) for t in own if t.trace] for own in turns)
        assert there and [each.results for each in there] == [each.results for each in here]


def test_a_database_is_sent_once_in_pieces_and_again_if_its_copy_is_damaged(
    workspace, cluster, add_either, monkeypatch, caplog
):
    monkeypatch.setattr(files, "_PIECE_BYTES", 100 if "sqlite" not in repr(add_either) else 3000)
    caplog.set_level("INFO", "birdplay")
    name = add_either(task())

    def sendings():
        caplog.clear()
        assert workspace.run(name, agent="oracle", scheduler=cluster.address).summary["phase1"] == 1
        return caplog.text.count("Sending the database shop")

    assert [sendings(), sendings()] == [1, 0]
    parcel = files.Parcel.of(workspace.dataset(name).database("shop"))
    (copy,) = cluster.folder.glob(f"*/workers/*/databases/{parcel.digest}/{parcel.names[0]}")
    copy.write_bytes(copy.read_bytes().replace(b"apple", b"pears"))
    assert sendings() == 1


def test_the_callers_trust_and_limits_hold_there(open_workspace, cluster, add_dataset, tmp_path):
    ran = tmp_path / "ran"
    tested = task("t2", test_cases=[python_test(f"open({str(ran)!r}, 'w')")], category="Management")
    workspace = open_workspace(sql_timeout=0.3)

    def sleeps(seat):
        seat.act("submit_sql", sql="SELECT pg_sleep(2)")

    for trusted in (True, False):
        name = add_dataset(task(), tested, trust_tests=trusted)
        ran.unlink(missing_ok=True)
        workspace.run(name, agent="oracle", scheduler=cluster.address)
        assert ran.exists() is trusted
    assert (
        workspace.run(name, agent=sleeps, scheduler=cluster.address).results[0].failure == "timeout"
    )


def test_an_agents_own_modules_go_with_it(workspace, cluster, add_dataset, tmp_path, monkeypatch):
    (tmp_path / "far_queries.py").write_text("def names():\n    return 'SELECT name FROM items'\n")
    (tmp_path / "far_agent.py").write_text(
        "import far_queries\ndef play(seat):\n    seat.act('submit_sql', sql=far_queries.names())\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    agent = "python:far_agent:play"
    assert (
        workspace.run(add_dataset(task()), agent=agent, scheduler=cluster.address).summary["phase1"]
        == 1
    )


def test_a_session_goes_from_threads_to_workers_and_back_and_no_key_stays(
    workspace, cluster, model_server
):
    (run,) = workspace.runs.plan(Plan("demo", "model:big", selection=Selection(CAFE[:1])))
    for scheduler in (None, cluster.address):
        model_server.will(calls("get_schema"), HANG)
        asked = len(model_server.requests) + 2
        job = workspace.runs.play_in_background(run.id, scheduler=scheduler)
        assert eventually(lambda asked=asked: len(model_server.requests) == asked, 60)
        workspace.runs.cancel(run.id)
        with pytest.raises(CancelledError):
            job.result()
    model_server.will(error(404, "Gone"))
    assert workspace.runs.play(run.id, scheduler=cluster.address)[0].summary["outages"] == 1
    model_server.will(GIVES_UP)
    (attempt,) = workspace.runs.play(run.id)[0].results
    tools = [turn.tool for turn in workspace.runs.record(attempt).transcript.turns]
    assert tools == ["get_schema", "get_schema", "give_up"]
    assert set(model_server.keys) == {f"Bearer {KEY}"}
    for path in cluster.folder.rglob("*"):
        assert not path.is_file() or KEY.encode() not in path.read_bytes()


def test_no_key_crosses_a_network_without_tls(workspace, cluster, model_server, monkeypatch):
    assert connection._is_private("tls://192.0.2.1:1") and connection._is_private(cluster.address)
    assert not connection._is_private("tcp://192.0.2.1:1")
    monkeypatch.setattr(connection, "_is_private", lambda _: False)
    with pytest.raises(InputError, match="not sent over a network without TLS"):
        workspace.run("demo", agent="model:big", tasks=CAFE[:1], scheduler=cluster.address)
    assert not model_server.requests


def test_a_metric_that_only_the_caller_has_is_not_left_out_in_silence(
    workspace, cluster, monkeypatch
):
    monkeypatch.setitem(METRICS, "mine", METRICS["ex"])
    with pytest.raises(InputError, match="lacks the metric mine"):
        workspace.run("demo", agent="oracle", tasks=CAFE[:1], scheduler=cluster.address)


def test_a_cluster_that_cannot_play_says_why(workspace, add_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 3)
    monkeypatch.setattr(roster, "_SECONDS_WITHOUT_WORKERS", 2)
    name, stored = add_dataset(task()), len(workspace.runs.all())

    def refused(address, why, agent="oracle"):
        with pytest.raises((InputError, ServerError), match=why):
            workspace.run(name, agent=agent, scheduler=address)

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refused(f"127.0.0.1:{closed.getsockname()[1]}", "No Dask scheduler answered")
    with contextlib.closing(Cluster(tmp_path)) as cluster:
        refused(cluster.address, "has no workers")
        other = tmp_path / "other" / "birdplay"
        other.mkdir(parents=True)
        (other / "__init__.py").write_text("raise ImportError(\"No module named 'birdplay'\")")
        cluster.add_workers(1, PYTHONPATH=str(other.parent))
        refused(cluster.address, "has no birdplay")
        shutil.copytree(ROOT / "birdplay", other, dirs_exist_ok=True)
        (other / "extra.py").write_text("NEW = True\n")
        refused(cluster.address, "has another birdplay")
        assert len(workspace.runs.all()) == stored
        cluster.workers[0].kill()
        cluster.add_workers(1)
        refused(cluster.address, "lost all of its workers", lambda _: os._exit(1))
        cluster.add_workers(1)
        scheduler = cluster.scheduler.pid
        refused(cluster.address, "scheduler at .* was lost", lambda _: os.kill(scheduler, 9))


@pytest.mark.parametrize("typed", ["locl", "tcp://head", "http://head:8787", "head:port"])
def test_what_is_no_scheduler_is_refused(workspace, typed):
    printed = run_birdplay(workspace.home, "run", "demo", "--agent", "oracle", "--scheduler", typed)
    assert printed.returncode == 2 and "must be local, threads or" in printed.stderr


def test_without_the_extra_it_says_how_to_get_it(workspace, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"birdplay\[dask\].* pip install "):
        workspace.run("demo", agent="oracle", scheduler="local")


def test_a_visitor_cannot_name_a_scheduler(workspace, cluster):
    with pytest.raises(NotAllowedError):
        for_visitor(workspace).run("demo", agent="oracle", scheduler=cluster.address)
