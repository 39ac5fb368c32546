"""The workspace for somebody at this computer who lacks the host link.

Any account can reach a loopback port, so a visitor must not borrow the rights of the account that
runs birdplay: its files, its network and its keys. All else is theirs to use.
"""

import inspect
import os
import re
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from birdplay.errors import NotAllowedError
from birdplay.importing.uploads import is_upload
from birdplay.llm.endpoint import Role
from birdplay.llm.local import local_model
from birdplay.llm.models import Models
from birdplay.players.agents.python import is_python
from birdplay.players.agents.t5 import T5
from birdplay.solvers.t5.locating import USUAL_BASE, is_foreign
from birdplay.workspace.access.guard import guarded, is_service

_T = TypeVar("_T")
_SERVER = "Naming a server"
_KEY = "Changing a key that is set"
_WEIGHTS = "Naming a model’s folder or download"
_MEMBERS = {"close": "That", "classroom": "That", "forget_key": _KEY}
_ARGUMENTS = {
    "server": _SERVER,
    "scheduler": "Playing on processes or a cluster",
    "trust_tests": "Trusting a dataset’s test cases",
}
_PATH = re.compile(r"Path|^(\w+_)?(path|file|folder|dir|out)s?:|^\w+(=|$)")
"""A parameter as it is written: with a path's type, with a path's name, or with no type."""


def for_visitor(held: _T) -> _T:
    """The workspace, or what it hands out. Whatever takes a path takes only an upload's."""
    return guarded(held, _through) if is_service(held) or isinstance(held, Models) else held


def _through(method: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    if method is getattr and (what := _MEMBERS.get(args[1])):
        _refuse(what)
    if inspect.ismethod(method):
        _check_arguments((signature := inspect.signature(method)).bind(*args, **options))
        if "trust_tests" in signature.parameters:
            options["trust_tests"] = False  # Nor may their code inherit the host's trust.
        if method.__func__ is Models.choose:
            options = _checked_choice(method.__self__, *args, **options)
    found = method(*args, **options)
    return list(map(for_visitor, found)) if type(found) is list else for_visitor(found)


def _check_arguments(bound: inspect.BoundArguments) -> None:
    for name, value in (bound.arguments | bound.kwargs).items():
        if name in _ARGUMENTS and value:
            _refuse(_ARGUMENTS[name])
        if name == "agent" and is_python(value):
            _refuse("Running Python code")
        if _names_foreign_weights(name, value):
            _refuse(_WEIGHTS)
        takes_path = _PATH.search(str(bound.signature.parameters.get(name, f"{name}:")))
        for each in value if isinstance(value, list | tuple) else [value]:
            is_path = isinstance(each, os.PathLike) or (takes_path and isinstance(each, str))
            if is_path and not is_upload(each):
                _refuse("Naming a path on this computer")


def _names_foreign_weights(parameter: str, value: object) -> bool:
    """Whether it names a T5 other than the usual base and those that were trained here."""
    if parameter == "base" and isinstance(value, str):
        return value != USUAL_BASE and is_foreign(value.strip())
    if parameter == "plans" and isinstance(value, tuple):
        return any(_names_foreign_weights("agent", each.agent) for each in value)
    kind, _, model = str(value).partition(":") if parameter == "agent" else ("", "", "")
    return kind.strip().lower() == T5.name and bool(model) and is_foreign(model.strip())


def _checked_choice(models: Any, role: Role, **fields: Any) -> dict[str, Any]:
    present = models.choice(role)
    if fields.setdefault("address", present.address) != present.address:
        _refuse(_SERVER)
    source = local_model(model := str(fields.get("model", "")).strip())
    if model != present.model and source not in (None, local_model("local")):
        _refuse(_WEIGHTS)
    remembering = fields.get("remember", False) != models.remembers_key(role)
    if models.endpoint(role).key and (fields.get("key", "").strip() or remembering):
        _refuse(_KEY)
    return fields


def _refuse(what: str) -> NoReturn:
    raise NotAllowedError(f"{what} takes the host link.")
