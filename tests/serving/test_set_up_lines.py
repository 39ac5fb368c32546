"""The lines that Set-up shows work as they stand."""

import json
import subprocess

import pytest
from mcp import StdioServerParameters

from components.setup.agent_lines import Lines
from tests.browser.conftest import reserved_port
from tests.serving.mcp_clients import connected, over_http
from tests.support import task

TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def lines(workspace, add_dataset):
    dataset = add_dataset(task(), task("it's", "SELECT 1"))
    return Lines(workspace.home, dataset, "c", patience=1, trials=2, tasks=("it's",), carry_on=True)


@pytest.fixture
def in_shell(monkeypatch, tmp_path):
    """Runs a server's command, with a free port in place of the usual one."""
    port, servers = reserved_port(), []
    for name in ("MCP_PORT", "API_PORT"):
        monkeypatch.setattr(f"components.setup.agent_lines.{name}", port)

    def run(command):
        how = {"cwd": tmp_path, "stdout": subprocess.PIPE}
        servers.append(subprocess.Popen(["sh", "-c", f"exec env {command}"], **how))
        assert b"http://" in servers[-1].stdout.readline()

    yield run
    for server in servers:
        server.terminate()
        server.communicate()


def server_in(config):
    return json.loads(config)["mcpServers"]["birdplay"]


def test_a_checkout_with_no_command_installed_can_be_launched(lines, monkeypatch, tmp_path):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    server = server_in(lines.mcp_config())
    monkeypatch.undo()
    with connected(StdioServerParameters(**server, cwd=tmp_path)) as agent:
        view = agent.data("next_task")
    assert (view["task"], view["mode"], view["budget"]) == ("it's", "c", 1)


def test_the_port_is_served_and_reached(lines, in_shell):
    in_shell(lines.mcp_port_command(TOKEN))
    server = server_in(lines.mcp_port_config(TOKEN))
    with over_http(server["url"], server["headers"]["Authorization"].split()[1]) as agent:
        assert agent.data("next_task")["task"] == "it's"


def test_the_api_is_served_and_reached(lines, in_shell, capsys):
    in_shell(lines.api_command(TOKEN))
    exec(lines.api_requests(TOKEN), {})
    assert "Phase 1 is correct" in capsys.readouterr().out


def test_the_python_lines_play(lines, capsys):
    exec(lines.python_function(), {})
    assert capsys.readouterr().out.split()[-1] == "0.7"
    exec(lines.python_env(), names := {})
    assert (names["reward"], names["terminated"]) == (0.7, True)
