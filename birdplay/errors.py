"""The errors that birdplay raises on purpose. Each message is fit to show to a person."""

import errno
import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

FREE_SOME_SPACE = "Free some space on that disk, and try again"


class BirdplayError(Exception):
    """The base of every error below."""


class InputError(BirdplayError):
    """A file, name, argument or setting is wrong. Nothing was changed."""


class FileError(InputError):
    """A file cannot be used; the message names it, and the line where there is one."""

    def __init__(self, path: Path, problem: str, line: int | None = None) -> None:
        super().__init__(f"{path}, line {line}: {problem}" if line else f"{path}: {problem}")


class NotAllowedError(InputError):
    """The person at the browser lacks the right."""


class ServerError(BirdplayError):
    """PostgreSQL, the store or a model is out of order. No player is charged."""


class OutageError(ServerError):
    """An automatic player is out of order. The session is paused, and not charged."""


class ModelError(OutageError):
    """A model's server is down or refuses the request."""


class ModelReplyError(ModelError):
    """The server works, but the model's replies were empty, cut off or malformed."""


class ConflictError(BirdplayError):
    """A session or a draft moved on before this action could be recorded."""

    def __init__(
        self,
        message: str = "The session has moved on, perhaps in another tab. Nothing was charged.",
    ) -> None:
        super().__init__(message)


class CancelledError(BirdplayError):
    """The work was stopped on request and left no trace."""

    def __init__(self, message: str = "Cancelled. Nothing was charged.") -> None:
        super().__init__(message)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to end a message with, or a blank if no name is near."""
    return "".join(f" Did you mean {each}?" for each in get_close_matches(name, list(known), 1))


def trouble(error: OSError) -> str:
    """Why a write failed, and what to do if it was for want of room."""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return f"{error.strerror or error}{f'. {FREE_SOME_SPACE}' * full}"


def require_new(path: Path) -> None:
    """Nothing is exported over anything, be it only a broken link."""
    if os.path.lexists(path):
        raise FileError(path, "it exists already. Name a new file.")
