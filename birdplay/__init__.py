"""birdplay: a playground for interactive text-to-SQL.

The names in `__all__` are the public interface, described in `docs/python.md`. Every submodule
is internal, and may change in any release.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from birdplay.errors import BirdplayError, ConflictError, InputError, ServerError

if TYPE_CHECKING:
    from birdplay.serving.env import Env
    from birdplay.workspace.play.session import Session
    from birdplay.workspace.workspace import Workspace

__all__ = [
    "BirdplayError",
    "ConflictError",
    "Env",
    "InputError",
    "ServerError",
    "Session",
    "Workspace",
]

# sqlglot warns of every statement that it cannot parse, and quotes it, though it may be gold.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

# Imported on first use, so that the helper processes and `--help` start quickly.
_LAZY = {
    "Env": "birdplay.serving.env",
    "Session": "birdplay.workspace.play.session",
    "Workspace": "birdplay.workspace.workspace",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'birdplay' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
