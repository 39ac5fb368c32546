"""Stand between a person and an object, so that a member that is added to it is guarded too."""

import inspect
from collections.abc import Callable
from enum import Enum
from functools import partial, wraps
from typing import Any, TypeVar, cast

_T = TypeVar("_T")


def guarded(target: _T, through: Callable[..., Any]) -> _T:
    """Each call of a method becomes `through(method, *args, **options)`.

    So does each reading of a member, as a call of `getattr`.
    """
    return cast(_T, _Guard(target, through))


def is_service(value: object) -> bool:
    """Whether it is an object of the workspace with private state, and no plain value."""
    ours = type(value).__module__.startswith("birdplay.workspace.") and not isinstance(value, Enum)
    return ours and any(name.startswith("_") for name in getattr(value, "__dict__", ()))


class _Guard:
    def __init__(self, target: object, through: Callable[..., Any]) -> None:
        self._target, self._through = target, through

    def __getattr__(self, name: str) -> Any:
        member = self._through(getattr, self._target, name)
        return wraps(member)(partial(self._through, member)) if inspect.ismethod(member) else member

    def __dir__(self) -> list[str]:
        return dir(self._target)
