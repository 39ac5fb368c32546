"""A model server on loopback that answers after a fixed delay.

It has a process of its own, so that the CPU time of a benchmark is birdplay's alone.
"""

import json
import multiprocessing
import os
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection
from typing import Any

Replier = Callable[[str, int], str]
"""From a prompt and a seed. It must be one that can be pickled."""


def start(reply: Replier, delay: float) -> None:
    """It becomes the environment's model server, until this process ends."""
    ours, theirs = multiprocessing.Pipe()
    processes = multiprocessing.get_context("spawn")
    processes.Process(target=_serve, args=(reply, delay, theirs), daemon=True).start()
    os.environ.update(
        OPENAI_BASE_URL=f"http://127.0.0.1:{ours.recv()}/v1",
        OPENAI_API_KEY="",
        OPENAI_EMBEDDING_MODEL="",
    )


def _serve(reply: Replier, delay: float, port: Connection) -> None:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1

        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            prompt, seeds = asked["messages"][0]["content"], range(asked.get("n", 1))
            choices = [{"message": {"content": reply(prompt, asked["seed"] + n)}} for n in seeds]
            time.sleep(delay)
            body = json.dumps({"choices": choices}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 1024

    server = Server(("127.0.0.1", 0), Handler)
    port.send(server.server_port)
    server.serve_forever()
