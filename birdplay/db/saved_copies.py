"""Files that hold a private copy whose SQL would not give the same values a second time."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from birdplay.db.changes import Change
from birdplay.db.snapshot import Copy
from birdplay.errors import ServerError, trouble
from birdplay.tasks.dataset import Dialect

DEFINITIONS = {
    Dialect.SQLITE: "SELECT sql FROM sqlite_master",
    Dialect.POSTGRES: """
        SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
        UNION SELECT typdefault FROM pg_type WHERE oid >= 16384
        UNION SELECT coalesce(pg_get_function_sqlbody(oid), prosrc) FROM pg_proc
              WHERE oid >= 16384 AND probin IS NULL
        UNION SELECT pg_get_ruledef(oid) FROM pg_rewrite WHERE oid >= 16384
        UNION SELECT tgfoid::regproc::text FROM pg_trigger WHERE NOT tgisinternal
    """,
}
"""Gives the SQL that a statement can run without naming it: defaults, triggers and views."""


@dataclass(frozen=True)
class SavedCopies:
    """Each file is named after the changes that it holds, so a stale one is never taken."""

    folder: Path
    room: int
    """The bytes that this folder and those beside it may take together."""

    def latest(self, changes: Sequence[Change]) -> tuple[int, Path | None]:
        """How many of the changes are saved, and where."""
        counts = (int(path.name.partition("-")[0]) for path in self.folder.glob("*-*.copy"))
        for count in sorted(counts, reverse=True):
            if count <= len(changes) and (path := self._path(changes[:count])).exists():
                return count, path
        return 0, None

    def save(self, copy: Copy, changes: Sequence[Change], seconds: float) -> None:
        path = self._path(changes)
        unfinished = path.with_suffix(".unfinished")
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            copy.save(unfinished, seconds)
            others = (e for e in self.folder.parent.glob("*/*.copy") if e.parent != self.folder)
            if sum(each.stat().st_size for each in (unfinished, *others)) > self.room:
                raise ServerError("The saved copies have reached their limit.")
            unfinished.replace(path)
        except OSError as error:
            raise ServerError(f"{self.folder}: {trouble(error)}.") from None
        finally:
            if unfinished.exists():
                unfinished.unlink()

    def keep_latest(self, changes: Sequence[Change]) -> None:
        _, latest = self.latest(changes)
        if latest is None:
            shutil.rmtree(self.folder, ignore_errors=True)
        for path in self.folder.glob("*"):
            if path != latest:
                path.unlink(missing_ok=True)

    def _path(self, changes: Sequence[Change]) -> Path:
        digest = hashlib.sha256(json.dumps(changes).encode()).hexdigest()[:16]
        return self.folder / f"{len(changes)}-{digest}.copy"
