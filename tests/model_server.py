"""An OpenAI-compatible server on loopback, whose every answer a test writes."""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789/abcdef"
_paths = itertools.count()


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


HANG, TRICKLE, DROP = Raw(-1), Raw(-2), Raw(-3)


def error(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, headers)


def says(*texts, finish="stop", **message):
    choices = [
        {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
        for text in texts
    ]
    return Raw(200, {"choices": choices, "usage": {"prompt_tokens": 100, "completion_tokens": 10}})


def calls(tool, thought=None, **args):
    function = {"name": tool, "arguments": json.dumps(args)}
    return says(thought, tool_calls=[{"id": "x", "type": "function", "function": function}])


def acts(tool, thought="", **args):
    return says(json.dumps({"thought": thought, "tool": tool, "args": args}))


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # With the default of 5, a busy machine drops requests sent at once.


class ModelServer:
    """Gives the queued answers in order, and the last for ever. One may be a function of the request."""

    def __init__(self):
        self.requests, self.keys, self._answers = [], [], [error(500, "No answer is queued.")]
        self._closing = threading.Event()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                owner._handle(self)

            def log_message(self, *_):
                pass

        self._http = _Server(("127.0.0.1", 0), Handler)
        # A port may come round again, and a client remembers what it learnt at an address.
        self.address = f"http://127.0.0.1:{self._http.server_port}/{next(_paths)}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def will(self, *answers):
        self._answers = list(answers)

    def prompt(self, number=-1):
        return json.dumps(self.requests[number]["messages"], ensure_ascii=False)

    def _handle(self, http):
        request = json.loads(http.rfile.read(int(http.headers["Content-Length"])))
        self.headers = str(http.headers)
        self.keys.append(http.headers["Authorization"])
        answer = self._answers.pop(0) if len(self._answers) > 1 else self._answers[0]
        self.requests.append(request)
        answer = answer(request) if callable(answer) else answer
        if answer is HANG:
            self._closing.wait(60)
        if answer in (HANG, DROP):
            return
        text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
        http.send_response(200 if answer is TRICKLE else answer.status)
        for name, value in {"Content-Type": "application/json", **answer.headers}.items():
            http.send_header(name.replace("_", "-"), value)
        http.end_headers()
        try:
            while answer is TRICKLE and not self._closing.wait(0.02):
                http.wfile.write(b" ")
            http.wfile.write(text.encode())
        except OSError:
            pass  # The client has given up.
