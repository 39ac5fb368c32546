import socket

from birdplay.serving.server import free_port, listen


def test_a_free_port_is_found_without_ever_accepting_a_connection(monkeypatch):
    listened = []
    with listen("127.0.0.1", [0]) as taken:
        monkeypatch.setattr(socket.socket, "listen", lambda *given: listened.append(given))
        port = taken.getsockname()[1]
        assert free_port("127.0.0.1", [port, 0]) not in (port, 0)
    assert not listened
