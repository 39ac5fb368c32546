"""What a mutation's experiments have found: a file for each experiment and model, a line a task."""

import contextlib
import hashlib
import json
import threading
from functools import lru_cache
from pathlib import Path
from typing import Generic, TypeVar

from birdplay.errors import FileError, trouble
from birdplay.morph.records import Mutation
from birdplay.morph.study.records import Finding

_Found = TypeVar("_Found", bound=Finding)
_WRITING = threading.Lock()


class StoredFindings(Generic[_Found]):
    """Each is written as soon as it is found, so no call that was paid for is made again."""

    def __init__(self, home: Path, mutation: Mutation, kind: type[_Found]) -> None:
        self._folder = home / "studies" / _digest(f"{mutation.name} {mutation.at.isoformat()}")
        self._kind = kind

    def add(self, model: str, finding: _Found) -> None:
        line = json.dumps({"model": model, **finding.model_dump(mode="json")})
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with _WRITING, self._path(model).open("a", encoding="ascii") as file:
                file.write(f"\n{line}")  # So it never continues a line that a crash cut short.
        except OSError as error:
            raise FileError(self._folder, f"cannot be written: {trouble(error)}.") from None

    def all(self) -> dict[str, list[_Found]]:
        """By model."""
        found: dict[str, list[_Found]] = {}
        for path in self._folder.glob(f"{self._kind.__name__.lower()}-*.jsonl"):
            try:
                found |= _read(path, self._kind, (info := path.stat()).st_mtime_ns, info.st_size)
            except OSError as error:
                raise FileError(path, f"cannot be read: {trouble(error)}.") from None
        return dict(sorted(found.items()))

    def remove(self, model: str) -> None:
        self._path(model).unlink(missing_ok=True)

    def _path(self, model: str) -> Path:
        return self._folder / f"{self._kind.__name__.lower()}-{_digest(model)}.jsonl"


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:16]


@lru_cache(maxsize=8)
def _read(path: Path, kind: type[_Found], *_stamp: int) -> dict[str, list[_Found]]:
    """A damaged line counts as not yet done."""
    model, found = "", {}
    for line in path.read_bytes().splitlines():
        with contextlib.suppress(ValueError, KeyError):
            finding = kind.model_validate(fields := json.loads(line))
            model, found[finding.identity] = fields["model"], finding
    return {model: [found[key] for key in sorted(found)]} if found else {}
