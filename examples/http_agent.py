"""A scripted agent that plays over HTTP, with nothing but Python's own library.

Start `birdplay api`, and then run: python examples/http_agent.py ADDRESS TOKEN
"""

import json
import sys
from typing import Any
from urllib.request import Request, urlopen

ADDRESS, TOKEN = sys.argv[1:]


def call(path: str, body: dict[str, Any] | None = None) -> Any:
    sent = None if body is None else json.dumps(body).encode()
    with urlopen(Request(ADDRESS + path, sent, {"Authorization": f"Bearer {TOKEN}"})) as reply:
        return json.load(reply) if reply.status != 204 else None


def decide(request: str, steps: list[dict[str, Any]]) -> tuple[str, dict[str, str]]:
    """Put your own agent here. This one looks, asks, guesses once and gives up."""
    return [
        ("get_schema", {}),
        ("ask_user", {"question": f"What exactly do you mean by “{request}”?"}),
        ("submit_sql", {"sql": "SELECT 1"}),
        ("give_up", {}),
    ][len(steps)]


run = call("/runs", {"dataset": "demo", "agent": "scripted example", "limit": 3})["run"]
while episode := call(f"/runs/{run}/episodes", {}):
    request, steps = episode["request"], episode["steps"]
    while not (steps and steps[-1]["finished"]):
        tool, args = decide(request, steps)
        # The same id again would get the same reply, and not be charged twice.
        action = {"id": str(len(steps)), "tool": tool, "args": args}
        steps.append(call(f"/episodes/{episode['episode']}/actions", action))
        request = steps[-1]["follow_up"] or request
    print(f"{episode['task']}: {steps[-1]['ending']}, reward {steps[-1]['reward']}")
print(f"Run {run} earned {call(f'/runs/{run}')['reward']}. Open it on the Dashboard.")
