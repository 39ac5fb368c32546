"""The lines that connect an outside agent to this very installation and home."""

import json
import shlex
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from birdplay.db.subprocesses import python_command
from birdplay.settings import DEFAULT_PATIENCE

MCP_PORT, API_PORT = 8765, 8600
_USUAL = {"mode": "a", "user": "scripted", "patience": DEFAULT_PATIENCE, "trials": 1}
_REQUESTS = """\
import requests

api, http = "http://127.0.0.1:{port}", requests.Session()
http.headers["Authorization"] = "Bearer {token}"
terms = {terms}
run = http.post(f"{{api}}/runs", json=terms).json()["run"]
episode = http.post(f"{{api}}/runs/{{run}}/episodes").json()
action = {{"id": "1", "tool": "submit_sql", "args": {{"sql": "SELECT 1"}}}}
print(http.post(f"{{api}}/episodes/{{episode['episode']}}/actions", json=action).json())"""
_FUNCTION = """\
import birdplay

def agent(seat):  # It plays one task.
    print(seat.view().phase_request)
    seat.act("submit_sql", sql="SELECT 1")

with birdplay.Workspace({home}) as workspace:
    print(workspace.run({dataset}, agent=agent{terms}).reward)"""
_ENV = """\
import birdplay

with birdplay.Env({dataset}{terms}, home={home}) as env:
    observation, info = env.reset(seed=0)
    action = {{"tool": "submit_sql", "args": {{"sql": "SELECT 1"}}}}
    observation, reward, terminated, truncated, info = env.step(action)"""


@dataclass(frozen=True)
class Lines:
    home: Path
    dataset: str
    mode: str = "a"
    user: str = "scripted"
    patience: int = DEFAULT_PATIENCE
    trials: int = 1
    tasks: tuple[str, ...] = ()
    carry_on: bool = False

    def mcp_config(self) -> str:
        program, *arguments = *_birdplay(), *self._mcp_arguments()
        return _config({"command": program, "args": arguments, "env": self._environment()})

    def mcp_port_command(self, token: str) -> str:
        return self._in_shell(token, *self._mcp_arguments(), "--port", str(MCP_PORT))

    def mcp_port_config(self, token: str) -> str:
        address, headers = f"http://127.0.0.1:{MCP_PORT}/mcp", {"Authorization": f"Bearer {token}"}
        return _config({"type": "http", "url": address, "headers": headers})

    def api_command(self, token: str) -> str:
        return self._in_shell(token, "api", "--port", str(API_PORT))

    def api_requests(self, token: str) -> str:
        return _REQUESTS.format(
            port=API_PORT,
            token=token,
            terms=_python({"dataset": self.dataset, "agent": "my-agent"} | self._terms()),
        )

    def python_function(self) -> str:
        return _FUNCTION.format(
            home=_python(str(self.home)), dataset=_python(self.dataset), terms=self._keywords()
        )

    def python_env(self) -> str:
        return _ENV.format(
            home=_python(str(self.home)),
            dataset=_python(self.dataset),
            terms=self._keywords(without="trials"),
        )

    def _keywords(self, without: str = "") -> str:
        terms = self._terms().items()
        return "".join(f", {name}={_python(value)}" for name, value in terms if name != without)

    def _terms(self) -> dict[str, object]:
        """Those that are not the default."""
        own = {
            name: getattr(self, name)
            for name, usual in _USUAL.items()
            if getattr(self, name) != usual
        }
        return own | ({"tasks": list(self.tasks)} if self.tasks else {})

    def _mcp_arguments(self) -> list[str]:
        arguments = ["mcp", self.dataset]
        for name, value in self._terms().items():
            arguments += [f"--{name}", ",".join(value) if isinstance(value, list) else str(value)]
        return arguments + ["--continue"] * self.carry_on

    def _environment(self) -> dict[str, str]:
        """A client passes on none of its own. No secret is put on the page."""
        return {"BIRDPLAY_HOME": str(self.home)}

    def _in_shell(self, token: str, *arguments: str) -> str:
        variables = self._environment() | {"BIRDPLAY_API_TOKEN": token}
        if sys.platform == "win32":
            settings = [f'set "{name}={value}"' for name, value in variables.items()]
            return "\n".join([*settings, subprocess.list2cmdline([*_birdplay(), *arguments])])
        settings = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
        return " \\\n".join([*settings, shlex.join([*_birdplay(), *arguments])])


def _birdplay() -> list[str]:
    """By its whole path, since a client has a PATH of its own. A bare checkout has no command."""
    installed = shutil.which("birdplay", path=sysconfig.get_path("scripts"))
    return [installed] if installed else python_command("birdplay.cli")


def _python(value: object) -> str:
    """Texts, numbers, lists and dictionaries are written alike in JSON and in Python."""
    return json.dumps(value, ensure_ascii=False)


def _config(server: dict[str, object]) -> str:
    """One line for each of the server's fields."""
    fields = (f'      "{name}": {_python(value)}' for name, value in server.items())
    return '{\n  "mcpServers": {\n    "birdplay": {\n' + ",\n".join(fields) + "\n    }\n  }\n}"
