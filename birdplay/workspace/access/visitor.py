"""The workspace for somebody at this computer who lacks the host link.

Any account can reach a loopback port, so a visitor must not borrow the rights of the account that
runs birdplay: its files, its network and its keys. All else is theirs to use.
"""

import os
from pathlib import Path
from typing import Any, NoReturn

from birdplay.errors import NotAllowedError
from birdplay.importing.uploads import is_upload
from birdplay.llm.endpoint import Role
from birdplay.llm.local import local_model
from birdplay.llm.models import Models
from birdplay.workspace.annotate.service import Annotations
from birdplay.workspace.runs.service import Runs
from birdplay.workspace.trees.service import Trees
from birdplay.workspace.workspace import Workspace

_PATH = "Naming a path on this computer"
_SERVER = "Naming a server"
_KEY = "Changing a key that is set"


def _refuse(what: str = "That") -> NoReturn:
    raise NotAllowedError(f"{what} takes the host link.")


def _require_uploads(*given: object) -> None:
    if any(isinstance(each, str | os.PathLike) and not is_upload(each) for each in given):
        _refuse(_PATH)


class _Closed:
    def __getattr__(self, _: str) -> NoReturn:
        _refuse()


class VisitorWorkspace(Workspace):
    def __init__(self, host: Workspace) -> None:
        vars(self).update(vars(host))
        closed: Any = _Closed()
        self.classroom = closed
        self.models = _VisitorModels(host.models)
        self.runs = _VisitorRuns(host.runs)
        self.trees = _VisitorSearches(host.trees)

    def close(self) -> None:
        _refuse()

    def import_dataset(self, path: Any, name: str, **options: Any) -> Any:
        if options.get("trust_tests"):
            _refuse("Trusting a dataset’s test cases")
        if options.get("server"):
            _refuse(_SERVER)
        _require_uploads(path, *map(options.get, ("tasks", "gold", "dumps")))
        return super().import_dataset(path, name, **options)

    def export_dataset(self, name: str, out: Any) -> None:
        _require_uploads(out)
        super().export_dataset(name, out)

    def grade(self, dataset: str, predictions: Any, **options: Any) -> Any:
        _require_uploads(predictions)
        return super().grade(dataset, predictions, **options)

    def compare(self, gold: Any, predicted: Any, **options: Any) -> Any:
        _require_uploads(gold, predicted)
        return super().compare(gold, predicted, **options)

    def annotations(self, dataset: str) -> Annotations:
        return _VisitorAnnotations(self._services, self.dataset(dataset))


class _Shared:
    """The host's own object under another class, so that both see each other's jobs and keys."""

    def __init__(self, host: object) -> None:
        self.__dict__ = vars(host)


class _VisitorModels(_Shared, Models):
    def choose(self, role: Role, *, key: str = "", remember: bool = False, **fields: Any) -> None:
        present = self.choice(role)
        if fields.setdefault("address", present.address) != present.address:
            _refuse(_SERVER)
        source = local_model(model := str(fields.get("model", "")).strip())
        if model != present.model and source not in (None, local_model("local")):
            _refuse("Naming a model’s folder or download")
        if self.endpoint(role).key and (key.strip() or remember != self.remembers_key(role)):
            _refuse(_KEY)
        super().choose(role, key=key, remember=remember, **fields)

    def forget_key(self, role: Role) -> None:
        _refuse(_KEY)


class _VisitorRuns(_Shared, Runs):
    def import_file(self, path: str | Path, *given: Any, **options: Any) -> Any:
        _require_uploads(path)
        return super().import_file(path, *given, **options)


class _VisitorSearches(_Shared, Trees):
    def import_file(self, path: str | Path) -> Any:
        _require_uploads(path)
        return super().import_file(path)


class _VisitorAnnotations(Annotations):
    def export(self, *_: Any, **__: Any) -> NoReturn:
        _refuse(_PATH)

    def import_file(self, path: str | Path, annotator: str) -> Any:
        _require_uploads(path)
        return super().import_file(path, annotator)
