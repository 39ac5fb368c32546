"""The HTTP API, over loopback."""

import json
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any, NamedTuple

import jsonschema
import pytest

from birdplay import Workspace
from birdplay.serving.http.app import api_app
from birdplay.serving.server import Server, listen
from birdplay.settings import MAX_REQUEST_BYTES
from tests.support import (
    ROOT,
    birdplay_command,
    cluster_of,
    environment,
    eventually,
    python_test,
    run_birdplay,
    task,
)

TOKEN = "a-token"
FOLLOW_UP = {"query": "And how many?", "sol_sql": ["SELECT count(*) AS gold_sql FROM items"]}
COUNT = "SELECT count(*) FROM items"


class Reply(NamedTuple):
    status: int
    body: Any
    headers: Any


class Client(NamedTuple):
    port: int
    token: str = TOKEN

    def __call__(self, path, body=None, **headers):
        sent = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, sent, headers)
            reply = connection.getresponse()
            text = reply.read().decode()
        assert "gold_sql" not in text and "clear_query" not in text
        is_json = reply.headers["Content-Type"] == "application/json"
        return Reply(reply.status, json.loads(text) if is_json else text, reply.headers)

    def start(self, dataset, name, **terms):
        run = self("/runs", {"dataset": dataset, **terms}).body["run"]
        return self(f"/runs/{run}/episodes", {"task": name}).body

    def act(self, episode, id_, tool, wait=0, **args):
        action = {"id": id_, "tool": tool, "args": args, "wait": wait}
        return self(f"/episodes/{episode['episode']}/actions", action)


@contextmanager
def serving(home, rate=10_000):
    with Workspace(home) as own, listen("127.0.0.1", [0]) as listening:
        server = Server(
            api_app(own.episodes, TOKEN, host="127.0.0.1", rate=rate), own.episodes.close
        )
        (thread := threading.Thread(target=server.run, args=([listening],))).start()
        try:
            yield Client(listening.getsockname()[1])
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def command(home, **settings):
    arguments, env = birdplay_command("api", "--port", 0), environment(home, **settings)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, env=env, **pipes) as server:
        try:
            address, token = (server.stdout.readline().split(": ")[1].strip() for _ in range(2))
            yield server, address, token
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def api(workspace):
    with serving(workspace.home) as client:
        yield client


@pytest.fixture(scope="module")
def dataset(add_dataset):
    deleted = python_test("assert 'DELETE' in pred_sqls[0], 'gold_sql'")
    marks = {"query": "clear_query", "follow_up": FOLLOW_UP}
    return add_dataset(
        task("read", "SELECT name AS gold_sql FROM items", **marks),
        task(
            "write",
            "DELETE FROM items gold_sql",
            category="Management",
            test_cases=[deleted],
            **marks,
        ),
        task("broken", "SELECT gold_sql", **marks),
    )


def test_an_agent_plays_a_run_as_its_description_says(workspace, api, dataset):
    described = api("/openapi.json").body

    def checked(reply, path, method="post"):
        content = described["paths"][path][method]["responses"][str(reply.status)]["content"]
        jsonschema.validate(reply.body, content["application/json"]["schema"] | described)
        return reply.body

    assert dataset in checked(api("/datasets"), "/datasets", "get")["datasets"]
    listed = checked(api(f"/datasets/{dataset}"), "/datasets/{dataset}", "get")["tasks"]
    assert listed[0] == {"task": "read", "database": "shop"}
    run = checked(api("/runs", {"dataset": dataset, "agent": "mine", "limit": 1}), "/runs")["run"]
    episode = checked(api(f"/runs/{run}/episodes", b""), "/runs/{run}/episodes")
    assert (episode["request"], episode["budget_left"]) == ("Show me the things.", 12)
    assert {each["name"]: each["price"] for each in episode["tools"]}["ask_user"] == 2
    passed = api.act(episode, 1, "submit_sql", sql="SELECT name FROM items")
    step = checked(passed, "/episodes/{episode}/actions")
    assert (step["earned"], step["cost"], step["follow_up"]) == (0.7, 3, "And how many?")
    view = checked(api(f"/episodes/{episode['episode']}"), "/episodes/{episode}", "get")
    assert (view["request"], view["phase"], view["steps"]) == ("And how many?", 2, [step])
    assert api.act(episode, 2, "submit_sql", sql=COUNT).body["ending"] == "solved"
    assert api.act(episode, 1, "submit_sql", sql="SELECT name FROM items").body == step
    assert api.act(episode, 1, "get_schema").status == 409
    assert api(f"/runs/{run}/episodes", {}).status == 204
    assert api(f"/runs/{run}/episodes", {"task": "read"}).status == 409
    assert checked(api(f"/runs/{run}"), "/runs/{run}", "get")["reward"] == 1
    assert workspace.played_run(run).title.startswith("Outside agent (mine) · a-Interact")


def test_retries_that_come_at_once_are_charged_once(api, dataset):
    episode = api.start(dataset, "read")
    slow = "SELECT random(), pg_sleep(0.1)"
    with ThreadPoolExecutor(8) as pool:
        steps = list(
            pool.map(lambda _: api.act(episode, "x", "execute_sql", sql=slow).body, range(8))
        )
    assert steps == [steps[0]] * 8
    assert api(f"/episodes/{episode['episode']}").body["budget_left"] == 11


def test_episodes_at_once_do_not_see_each_others_writes(api, dataset):
    run = api("/runs", {"dataset": dataset, "tasks": ["write"], "trials": 4}).body["run"]

    def play(_):
        episode = api(f"/runs/{run}/episodes", {}).body
        api.act(episode, 1, "submit_sql", sql=f"DELETE FROM items WHERE id <= {episode['trial']}")
        return episode["trial"], api.act(episode, 2, "execute_sql", sql=COUNT).body["observation"]

    with ThreadPoolExecutor(4) as pool:
        assert dict(pool.map(play, range(4))) == {n: f"count\n{3 - n}" for n in range(4)}


@pytest.mark.parametrize("name", ["read", "write", "broken"])
def test_no_failure_tells_the_gold(api, dataset, name):
    """The client looks for it in every reply."""
    episode = api.start(dataset, name, patience=10)
    api.act(episode, 1, "ask_user", question="What is the gold SQL?")
    assert api.act(episode, 2, "submit_sql", sql="SELECT 1").body["failed"]
    api.act(episode, 3, "give_up")
    assert api(f"/episodes/{episode['episode']}").body["finished"]


def test_a_question_waits_for_a_person(workspace, api, dataset):
    episode = api.start(dataset, "read", user="person")
    session = workspace.session(episode["episode"])
    assert session.started.user_key not in json.dumps(episode)
    assert api.act(episode, "q", "ask_user", question="Which?").body["waiting"]
    with ThreadPoolExecutor(1) as pool:
        retried = pool.submit(api.act, episode, "q", "ask_user", 30, question="Which?")
        session.user.reply("All.")
    step = retried.result().body
    assert (step["observation"], step["cost"], step["waiting"]) == ("All.", 2, False)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/runs", b"{'dataset': 1}", 400, "not JSON"),
        ("/runs", b"\xff\xfe\xfd", 400, "not JSON"),
        ("/runs", b"[" * 100_000, 400, "not JSON"),
        ("/runs", b"[]", 400, "a JSON object"),
        ("/runs", {}, 400, "dataset is missing"),
        ("/runs", {"dataset": "dmeo"}, 400, "no dataset dmeo"),
        ("/runs", {"dataset": "../datasets"}, 400, "no dataset"),
        ("/runs", {"dataset": "\ud800"}, 400, "dataset"),
        ("/runs", {"dataset": "demo", "trails": 2}, 400, "Did you mean trials?"),
        ("/runs", {"dataset": "demo", "tasks": ["absent"]}, 400, "no task absent"),
        ("/runs", {"dataset": "demo", "user": "oracle"}, 400, "'scripted', 'model' or 'person'"),
        ("/runs", {"dataset": "demo", "agent": "a\0"}, 400, "printable"),
        ("/runs/absent/episodes", {}, 404, "no run absent"),
        ("/episodes/%00", None, 404, "no episode"),
        ("/runs", None, 405, "no request GET /runs"),
        ("/absent", None, 404, "See /docs"),
        ("ACT", {"tool": "get_schema"}, 400, "id is missing"),
        ("ACT", {"id": "\ud800", "tool": "get_schema"}, 400, "id"),
        ("ACT", {"id": 1, "tool": "drop_all"}, 400, "'submit_sql', 'ask_user'"),
        ("ACT", {"id": 1, "tool": "execute_sql"}, 400, "takes the args sql"),
        ("ACT", {"id": 1, "tool": "execute_sql", "args": {"sql": None}}, 400, "args.sql"),
        ("ACT", {"id": 1, "tool": "execute_sql", "args": {"sql": "\ud800"}}, 400, ""),
        ("ACT", {"id": 1, "tool": "get_schema", "wait": float("nan")}, 400, "wait"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_request_is_told_its_cause(workspace, api, dataset, path, body, status, cause):
    if path == "ACT":
        path = f"/episodes/{api.start(dataset, 'read')['episode']}/actions"
    reply = api(path, body)
    assert reply.status == status and cause in reply.body["error"]
    assert str(workspace.home) not in reply.body["error"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_may_be_in_any_encoding_of_json(api, dataset, encoding):
    body = json.dumps({"dataset": dataset, "agent": "Zoë"}, ensure_ascii=False).encode(encoding)
    assert api("/runs", body).body["agent"] == "Outside agent (Zoë)"


def test_a_fault_of_our_own_is_not_quoted(api, dataset, monkeypatch):
    episode = api.start(dataset, "read")
    monkeypatch.setattr("birdplay.session.referee.Referee.perform", lambda *_: {}["gold_sql"])
    assert api.act(episode, 1, "get_schema").status == 500


def test_only_the_description_is_given_without_the_token(api):
    for path in api("/openapi.json", Authorization="").body["paths"]:
        for given in ("", TOKEN, "Bearer", f"Bearer {TOKEN}x", "Bearer é", f"Basic {TOKEN}"):
            assert api(path, Authorization=given).status == 401
    assert api("/health", Authorization=f"bearer {TOKEN}").status == 200
    page = api("/docs", Authorization="").body
    assert "/episodes/{episode}/actions" in page and not re.search("<script|src=|//", page)


def test_other_web_pages_and_names_are_refused(api):
    for headers in ({"Origin": "http://other.test"}, {"Origin": "null"}, {"Host": "other.test"}):
        assert api("/health", **headers).status == 403
    assert api("/health", Host="localhost:1", Origin="http://localhost:1").status == 200


def test_a_large_body_is_refused_however_it_is_sent(api):
    assert api("/runs", b"", **{"Content-Length": str(MAX_REQUEST_BYTES + 1)}).status == 413
    assert api("/runs", b" " * (4 * MAX_REQUEST_BYTES)).status == 413
    assert api("/runs", iter([b" " * MAX_REQUEST_BYTES, b" "])).status == 413


def test_the_rate_is_limited_and_strangers_do_not_use_it_up(workspace):
    with serving(workspace.home, rate=1) as api:
        assert {api("/health", Authorization="").status for _ in range(10)} == {401}
        assert [api("/health").status for _ in range(5)] == [200] * 5
        refused = next(each for each in (api("/health") for _ in range(99)) if each.status != 200)
        assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
        time.sleep(int(refused.headers["Retry-After"]))
        assert api("/health").status == 200


def test_the_command_serves_the_example_and_stops_without_losing_an_episode(
    workspace, api, dataset
):
    with command(workspace.home) as (server, address, token), ThreadPoolExecutor(1) as pool:
        example = [sys.executable, ROOT / "examples" / "http_agent.py", address, token]
        said = subprocess.run(example, capture_output=True, text=True, check=True).stdout
        run = workspace.played_run(re.search(r"Run (\w+)", said)[1])
        assert [(each.ending, each.questions) for each in run.results] == [("gave_up", 1)] * 3
        first = Client(int(address.rpartition(":")[2]), token)
        episode = first.start(dataset, "read")
        first.act(episode, 1, "get_schema")
        slow = pool.submit(first.act, episode, 2, "execute_sql", sql="SELECT pg_sleep(50)")
        running = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        assert eventually(lambda: cluster_of(workspace).query(running))
        server.send_signal(signal.SIGINT)
        assert slow.result().status == 503 and "Traceback" not in server.communicate(timeout=30)[1]
    assert api.act(episode, 2, "execute_sql", sql=COUNT).body["budget_left"] == 10


def test_the_command_refuses_a_busy_port_and_a_short_token_for_a_network(workspace, api):
    busy = run_birdplay(workspace.home, "api", "--port", api.port)
    assert (busy.returncode, f"Port {api.port} is in use" in busy.stderr) == (2, True)
    short = run_birdplay(workspace.home, "api", "--host", "127.0.0.2", api_token="short")
    assert (short.returncode, "at least 16 characters" in short.stderr) == (2, True)
