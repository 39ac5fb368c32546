"""Tell a private address from a shared one, and say where guests can reach the app."""

import re
import socket
from collections.abc import Iterable

import psutil

_OWN = ("127.0.0.1", "localhost", "::1")
_EVERYWHERE = ("0.0.0.0", "::", "")
_HIDDEN = "[hidden]"
_PLACE = re.compile(
    r"""
      (?<![^\s"'(]) (?: \[hidden\] | /[\w.-]+ | [A-Za-z]: ) (?: [/\\] [\w.-]*\w )+
    | (?<=connection\ to\ server\ at\ ) "[^"]*" (?: \ \([^)]*\) )? ,\ port\ \d+
    | (?<=host\ ) '[^']*'
    """,
    re.VERBOSE,
)


def is_private(host: str) -> bool:
    return host.lower() in _OWN


def public_address(host: str, port: int) -> str:
    if host in _EVERYWHERE:
        up = {name for name, state in psutil.net_if_stats().items() if state.isup}
        every = (a for name, own in psutil.net_if_addrs().items() if name in up for a in own)
        found = (each.address for each in every if each.family == socket.AF_INET)
        host = next(
            (each for each in found if not each.startswith(("127.", "169.254."))), "localhost"
        )
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def host_link(address: str, key: str, page: str = "") -> str:
    return f"{address}/{page}?host={key}"


def announce(links: dict[str, str]) -> None:
    if "join" in links:
        print(f"Join link, for the class: {links['join']}")
    print(f"Host link, for you alone: {links['host']}", flush=True)


def without_places(message: str, known: Iterable[str]) -> str:
    """An error as a guest may read it: with no path, and no server's address."""
    for place in sorted(filter(None, known), key=len, reverse=True):
        message = message.replace(place, _HIDDEN)
    return _PLACE.sub(_HIDDEN, message)
