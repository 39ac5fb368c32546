"""Connect to PostgreSQL so that nothing in the caller's environment changes what SQL does."""

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import psycopg
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict

# libpq sends these to the server, where they beat every option and are what RESET returns to.
# No parameter of a connection overrides them.
_SENT = ("PGTZ", "PGDATESTYLE", "PGGEQO")
# For those that have no built-in default, and cannot be blank.
_NEUTRAL = {
    "require_auth": "scram-sha-256",
    "sslcertmode": "allow",
    "min_protocol_version": "3.0",
    "max_protocol_version": "3.0",
}
_hiding = threading.Lock()


def connect(conninfo: str, *, whole: bool, **parameters: Any) -> psycopg.Connection:
    """If the address is not `whole`, the environment may add to it: a host or a password, say."""
    blanks = _defaults() if whole else {"options": ""}
    given: dict[str, Any] = blanks | conninfo_to_dict(conninfo) | parameters
    given |= {"client_encoding": "UTF8", "connect_timeout": 10}
    with _hidden((*_SENT, "PGSERVICE") if whole else _SENT):
        return psycopg.connect(autocommit=True, prepare_threshold=None, **given)


def _defaults() -> dict[str, Any]:
    """libpq's own value for each parameter that it would otherwise take from the environment."""
    return {
        name: _NEUTRAL.get(name) or (option.compiled or b"").decode()
        for option in pq.Conninfo.get_defaults()
        if option.val != option.compiled and (name := option.keyword.decode()) != "service"
    }


@contextlib.contextmanager
def _hidden(names: Sequence[str]) -> Iterator[None]:
    """From libpq, for the moment. `os.environ` keeps them."""
    present = {name: os.environ[name] for name in names if name in os.environ}
    with _hiding if present else contextlib.nullcontext():
        for name in present:
            os.unsetenv(name)
        try:
            yield
        finally:
            for name, value in present.items():
                os.putenv(name, value)
