import os
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit

import pytest

from birdplay.errors import ModelError
from birdplay.llm.client import ModelClient
from birdplay.llm.endpoint import Endpoint
from tests.llm.test_client import ask, client_of
from tests.model_server import ModelServer, says


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [each for each in os.environ if each.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def socks(model_server):
    """A SOCKS5 proxy that takes every host to be the model server, and notes their names."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            near = self.request
            near.recv(64)
            near.sendall(b"\5\0")
            proxy.hosts.append(near.recv(300)[5:-2].decode())
            near.sendall(b"\5\0\0\1" + bytes(6))
            port = urlsplit(model_server.address).port
            with socket.create_connection(("127.0.0.1", port)) as far:
                while data := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
                    (far if ready is near else near).sendall(data)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.hosts, proxy.url = [], f"socks5://127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy
        proxy.shutdown()


def far_away(server):
    """Only the proxy knows this name."""
    address = server.address.replace("127.0.0.1", "models.invalid")
    return ModelClient(Endpoint(model="m", address=address), 20)


def test_a_socks_proxy_carries_requests(model_server, socks, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", socks.url)
    model_server.will(says("Hi"))
    assert ask(far_away(model_server)) == "Hi"
    assert socks.hosts == ["models.invalid"]


@pytest.mark.parametrize("scheme", ["socks5", "http", "socks4"])
@pytest.mark.parametrize("variable", ["ALL_PROXY", "http_proxy"])
def test_a_server_on_this_computer_is_reached_directly(
    model_server, socks, monkeypatch, scheme, variable
):
    monkeypatch.setenv(variable, socks.url.replace("socks5", scheme))
    model_server.will(says("Hi"))
    assert ask(client_of(model_server)) == "Hi"
    assert not socks.hosts


@pytest.mark.parametrize(
    ("scheme", "message"),
    [("socks5", "through this computer’s proxy"), ("socks4", "ALL_PROXY.*socks5://")],
)
def test_a_proxy_that_fails_is_named_without_its_password(
    model_server, monkeypatch, scheme, message
):
    with ModelServer() as closed:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@{urlsplit(closed.address).netloc}")
    with pytest.raises(ModelError, match=message) as raised:
        ask(far_away(model_server))
    assert "secret" not in str(raised.value)
