"""Reports of injected errors: a file each, with its header and then a line for each task."""

import contextlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from birdplay.errors import FileError, InputError, trouble
from birdplay.morph.errors.report import ErrorReport, Header, MutatedTask
from birdplay.tasks.textfiles import write_whole


class StoredErrorReports:
    """They are large, and the same seed makes one again, so they are kept out of the store file."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "errors"

    def save(self, report: ErrorReport) -> None:
        lines = "".join(f"{each.model_dump_json()}\n" for each in (report.header, *report.tasks))
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_whole(self._folder / f"{report.id}.jsonl", lines.encode())
        except OSError as error:
            raise FileError(self._folder, f"cannot be written: {trouble(error)}.") from None

    def headers(self) -> list[Header]:
        """The newest first."""
        found = []
        for path in self._paths().values():
            with contextlib.suppress(FileError), _reading(path), path.open("rb") as file:
                found.append(Header.model_validate_json(file.readline()))
        return sorted(found, key=lambda header: header.at, reverse=True)

    def get(self, report_id: str) -> ErrorReport:
        with _reading(path := self._path(report_id)):
            return _read(path, path.stat().st_mtime_ns)

    def remove(self, report_id: str) -> None:
        self._path(report_id).unlink(missing_ok=True)

    def _paths(self) -> dict[str, Path]:
        return {path.stem: path for path in self._folder.glob("*.jsonl")}

    def _path(self, report_id: str) -> Path:
        if path := self._paths().get(report_id):
            return path
        raise InputError(f"There is no report of injected errors with the id {report_id}.")


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(path, f"cannot be read: {trouble(error)}.") from None
    except ValidationError:
        problem = "it is damaged, or a newer birdplay wrote it. Inject the errors again."
        raise FileError(path, problem) from None


@lru_cache(maxsize=2)
def _read(path: Path, _stamp: int) -> ErrorReport:
    with path.open("rb") as file:
        header = Header.model_validate_json(file.readline())
        return ErrorReport(header, [MutatedTask.model_validate_json(line) for line in file])
