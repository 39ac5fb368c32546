"""`birdplay mcp` in a process of its own, over stdio and over HTTP."""

import json
import signal
import subprocess
import sys

import httpx2
import psutil
import pytest
from mcp.types import Implementation

from tests.serving.mcp_clients import on_a_port, over_http, over_stdio, text
from tests.support import ROOT, birdplay_command, environment, eventually, run_birdplay, task

NAMES = "SELECT name FROM items"
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "by\nhand" * 50, "version": "1"},
}


@pytest.fixture(scope="module")
def shop(add_dataset):
    return add_dataset(task(), task("t2"))


@pytest.fixture(scope="module")
def port(workspace, shop):
    with on_a_port(workspace.home, shop, "--continue") as printed:
        yield printed


def message(number, method, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def named(name):
    return {"client_info": Implementation(name=name, version="1")}


def test_a_restart_after_a_kill_gives_no_fresh_budget(workspace, shop, name):
    arguments = workspace.home, shop, "--continue", "--name", name
    with over_stdio(*arguments) as agent:
        run = agent.data("next_task")["run"]
        agent.data("submit_sql", sql=NAMES)
        agent.data("next_task")
        agent.data("get_schema")
        (server,) = (each for each in psutil.Process().children() if name in each.cmdline())
        server.kill()
    with over_stdio(*arguments, mode="legacy") as agent:
        view = agent.data("next_task")
        assert (view["run"], view["task"], view["budget_left"]) == (run, "t2", 11)
        assert "Mean reward: 0.700" in text(agent.call("submit_sql", sql=NAMES))


def test_stdout_holds_only_the_protocol_and_a_signal_ends_the_server(workspace, shop):
    command, pipe = birdplay_command("mcp", shop), subprocess.PIPE
    with subprocess.Popen(
        command, env=environment(workspace.home), stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as server:

        def ask(*parts, **params):
            print(json.dumps(message(*parts, **params)), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        assert "next_task" in ask(1, "initialize", **HELLO)["instructions"]
        run = ask(2, "tools/call", name="next_task")["structuredContent"]["run"]
        server.send_signal(signal.SIGTERM)
        assert server.wait(20) == 128 + signal.SIGTERM
        assert server.stdout.read() == ""
        assert "Traceback" not in server.stderr.read()
    assert workspace.runs.get(run).player.startswith("Outside agent (byhandbyhand")
    assert len(workspace.episodes.standing(run).open) == 1


def test_the_handshake_needs_no_database_server(tmp_path):
    with over_stdio(tmp_path, "demo") as agent:
        assert "submit_sql" in agent.tools()
    assert not list(tmp_path.rglob("PG_VERSION"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["nowhere"], "nowhere"), (["demo", "--tasks", "t9"], "t9"), (["demo", "--trials", 0], "0")],
)
def test_wrong_terms_are_refused_before_any_client_is_served(workspace, arguments, cause):
    result = run_birdplay(workspace.home, "mcp", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_clients_of_one_port_are_kept_apart(port):
    with over_http(*port) as one, over_http(*port) as other:
        first, second = one.data("next_task"), other.data("next_task")
        assert first["task"] == second["task"] and first["run"] != second["run"]
        assert one.data("submit_sql", sql=NAMES)["finished"]
        assert other.data("get_schema")["budget_left"] == 11


def test_a_client_that_has_left_frees_its_run_for_its_return(workspace, port, name):
    with over_http(*port, **named(name)) as agent:
        run = agent.data("next_task")["run"]
        agent.data("get_schema")
    assert eventually(lambda: not workspace.runs.under_way(workspace.runs.get(run)))
    with over_http(*port, **named(name)) as agent:
        view = agent.data("next_task")
    assert (view["run"], view["budget_left"]) == (run, 11)


def test_a_client_that_is_killed_frees_its_run_too(workspace, port):
    address, token = port
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    with httpx2.Client(headers=headers, timeout=30) as client:
        hello = client.post(address, json=message(1, "initialize", **HELLO))
        client.headers["Mcp-Session-Id"] = hello.headers["Mcp-Session-Id"]
        with client.stream("GET", address):
            told = client.post(address, json=message(2, "tools/call", name="next_task")).json()
            run = workspace.runs.get(told["result"]["structuredContent"]["run"])
            assert workspace.runs.under_way(run)
    assert eventually(lambda: not workspace.runs.under_way(run))


def test_a_client_with_no_session_is_known_by_its_address(port, name):
    address, token = port
    with over_http(address, token, mode="2026-07-28") as agent:
        refusal = agent.start("next_task").exception()
    assert "?agent=NAME" in str(refusal)
    for tool, left in (("next_task", 12), ("get_schema", 11)):
        with over_http(f"{address}?agent={name}", token, mode="2026-07-28") as agent:
            assert agent.data(tool)["budget_left"] == left


def test_the_port_needs_its_token_and_answers_to_no_other_name(port):
    address, token = port
    own = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    for changed, status in [
        ({}, 200),
        ({"Authorization": ""}, 401),
        ({"Authorization": f"Bearer {token[:-1]}"}, 401),
        ({"Host": "rebound.example"}, 403),
        ({"Origin": "http://rebound.example"}, 403),
    ]:
        reply = httpx2.post(address, json=message(1, "initialize", **HELLO), headers=own | changed)
        assert reply.status_code == status


def test_the_example_plays_its_tasks(workspace):
    command = [sys.executable, ROOT / "examples" / "mcp_agent.py"]
    said = subprocess.check_output(command, env=environment(workspace.home), text=True, timeout=120)
    run = workspace.runs.get(said.split()[-1].rstrip("."))
    assert (run.player, len(run.results), run.left) == ("Outside agent (Scripted example)", 2, 0)
