"""Turn packed files into plain ones, in a scratch folder and within a limit of size."""

import gzip
import re
import shutil
import sqlite3
import subprocess
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from lzma import LZMAError
from pathlib import Path
from typing import IO

from birdplay.db import undecodable
from birdplay.db.installation import client_programs
from birdplay.errors import FREE_SOME_SPACE, CancelledError, FileError, InputError
from birdplay.importing.uploads import is_upload
from birdplay.settings import (
    MAX_ARCHIVE_BYTES,
    MAX_ARCHIVE_FILES,
    MAX_DUMP_BYTES,
    MAX_PACKING_RATIO,
    MAX_TABLE_BYTES,
    MAX_UNQUESTIONED_BYTES,
)
from birdplay.tasks import layout

_CHUNK = 1 << 20
_SQLITE_MARK = b"SQLite format 3\0"
_JOURNAL_MARK = bytes.fromhex("d9d505f920a163d7")
# pg_restore opens whichever files the contents name, and large objects have contents of their own.
_WAY_OUT = re.compile(rb"\.\.[/\\]|BLOBS")


def head(path: Path, size: int = 512) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise FileError(path, f"cannot be read ({error.strerror}).") from None


def is_sqlite(path: Path) -> bool:
    return path.is_file() and head(path).startswith(_SQLITE_MARK)


def is_zip(path: Path) -> bool:
    return path.is_file() and head(path).startswith(b"PK\x03\x04")


class Scratch:
    """A folder for what an import makes on its way."""

    def __init__(self, folder: Path, cancel: threading.Event | None = None) -> None:
        self._folder = folder
        self.cancel = cancel or threading.Event()
        self._unpacked = 0
        self._origins: dict[str, str] = {}

    def place(self, name: str, origin: object = None) -> Path:
        """A new path that ends in `name`. Messages will call it `origin`."""
        path = Path(tempfile.mkdtemp(dir=self._folder)) / name
        self._origins[str(path)] = str(origin or name)
        return path

    def stop_if_cancelled(self) -> None:
        if self.cancel.is_set():
            raise CancelledError

    def retold(self, message: str) -> str:
        """The message, with each scratch path replaced by the name that the person knows."""
        for path, origin in reversed(self._origins.items()):
            message = message.replace(path, origin)
        return message

    def unzipped(self, path: Path) -> Path:
        """The archive's folder, or the one folder or file that is all it holds."""
        folder = self.place(path.stem or "archive", path)
        try:
            with zipfile.ZipFile(path) as archive:
                members = [e for e in archive.infolist() if not e.filename.startswith("__MACOSX")]
                self._admit_zip(path, members)
                for member in members:
                    self.stop_if_cancelled()
                    archive.extract(member, folder)  # It keeps every name inside the folder.
        except (
            zipfile.BadZipFile,
            zlib.error,
            LZMAError,
            EOFError,
            RuntimeError,
            ValueError,
        ) as error:
            raise FileError(path, f"this archive cannot be unpacked ({error}).") from None
        inside = list(layout.entries(folder).values())
        return inside[0] if len(inside) == 1 else folder

    def _admit_zip(self, path: Path, members: Sequence[zipfile.ZipInfo]) -> None:
        """By the sizes that it states, past which nothing is ever unpacked."""
        if len(members) > MAX_ARCHIVE_FILES:
            raise FileError(path, f"it holds over {MAX_ARCHIVE_FILES:,} files, which is the limit.")
        size = sum(each.file_size for each in members)
        self._admit(path, size, path.stat().st_size)
        for each in members:
            if each.filename.lower().endswith(".sql") and each.file_size > MAX_DUMP_BYTES:
                raise _too_large(f"{path}, {each.filename}")
            is_table = each.filename.lower().endswith((".csv", ".tsv", ".parquet"))
            if is_table and each.file_size > MAX_TABLE_BYTES:
                problem = f"{each.filename} is over the limit of {MAX_TABLE_BYTES >> 20:,} MiB."
                raise FileError(path, problem)
        self._reserve(path, size)

    def _reserve(self, path: Path, size: int) -> None:
        if size > shutil.disk_usage(self._folder).free:
            problem = f"it unpacks to {size >> 20:,} MiB, which the home's disk has no room for."
            raise FileError(path, f"{problem} {FREE_SOME_SPACE}.")
        self._unpacked += size

    def _admit(self, path: Path, size: int, packed: int) -> None:
        """The limit is for all that one import unpacks, since an archive may hold others."""
        if self._unpacked + size > MAX_ARCHIVE_BYTES:
            problem = f"it unpacks to over {MAX_ARCHIVE_BYTES >> 20:,} MiB, which is the limit."
            raise FileError(path, problem)
        if size > max(MAX_UNQUESTIONED_BYTES, MAX_PACKING_RATIO * packed):
            raise FileError(
                path,
                f"it unpacks to over {MAX_UNQUESTIONED_BYTES >> 20:,} MiB and over "
                f"{MAX_PACKING_RATIO} times its own size, which is the limit. If it is really "
                "that large, unpack it yourself and import what it holds.",
            )

    def fits_unpacked(self, path: Path, limit: int) -> bool:
        """Whether a gzip file is within `limit`. Past a limit of all archives, it is refused.

        It states no size that can be trusted, so it is read through, with nothing written.
        """
        try:
            with path.open("rb") as file, gzip.open(file) as packed:
                while packed.read(_CHUNK):
                    self.stop_if_cancelled()
                    self._admit(path, packed.tell(), file.tell())
                    if packed.tell() > limit:
                        return False
                self._reserve(path, packed.tell())
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise FileError(path, f"cannot be unpacked ({error}).") from None
        return True

    def plain_dump(self, path: Path) -> Path:
        """The dump itself, if it is plain SQL already."""
        start = b"PGDMP" if path.is_dir() else head(path)
        name = path.name.split(".")[0] + ".sql"
        if path.is_dir() and is_upload(self.retold(str(path))) and _may_lead_out(path / "toc.dat"):
            raise FileError(
                path,
                "this dump may name files outside its folder, which an upload cannot do. "
                "Upload it in pg_dump's plain or custom format.",
            )
        if start.startswith(b"\x1f\x8b"):
            if not self.fits_unpacked(path, MAX_DUMP_BYTES):
                raise _too_large(path)
            plain = self.place(path.stem, f"{path} (unpacked)")
            with gzip.open(path) as packed:
                _copy_within_limit(packed, plain, path)
            return self.plain_dump(plain) if not head(plain).startswith(b"\x1f\x8b") else plain
        if start[257:262] == b"ustar" and not start.startswith(b"toc.dat"):
            raise FileError(
                path, "this archive was not made by pg_dump. Unpack it, or zip its files."
            )
        if start.startswith(b"PGDMP") or start[257:262] == b"ustar":
            plain = self.place(name, f"{path} (as SQL)")
            run_client("pg_restore", ["--file=-", "--", str(path.resolve())], plain, path)
            return plain
        return path

    def settled_sqlite(self, path: Path) -> Path:
        """A file that needs no journal beside it. Opening the original could change it."""
        if not is_sqlite(path):
            raise FileError(path, "this is not a SQLite database.")
        sides = [side for side in ("-wal", "-journal") if Path(f"{path}{side}").exists()]
        if "-journal" in sides and _names_a_super_journal(journal := Path(f"{path}-journal")):
            raise FileError(
                journal,
                "it belongs to a transaction on several databases. Open the database once where "
                "it was made, and then import it alone.",
            )
        settled = path
        try:
            if sides or head(path)[18:19] == b"\x02":
                settled = self.place(path.name, path)
                for side in ("", *sides):
                    shutil.copyfile(f"{path}{side}", f"{settled}{side}")
                with closing(sqlite3.connect(settled)) as connection:
                    connection.execute("PRAGMA journal_mode = DELETE")
            with closing(read_only(settled)) as connection:
                if name := undecodable.unnameable(connection):
                    problem = f"the name {name} is not UTF-8, so no SQL can refer to it. Rename it."
                    raise FileError(path, problem)
                (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.OperationalError:
            return settled  # The check needs a collation or a module that most queries will not.
        except sqlite3.Error as error:
            verdict = str(error)
        if "page" in verdict.lower() or "malformed" in verdict or "not a database" in verdict:
            raise FileError(path, f"this SQLite database is damaged ({verdict.splitlines()[-1]}).")
        return settled


def _may_lead_out(contents: Path) -> bool:
    return not contents.is_file() or bool(_WAY_OUT.search(contents.read_bytes()))


def _names_a_super_journal(journal: Path) -> bool:
    """Rolling such a journal back makes SQLite delete the file that it names, wherever that is."""
    with journal.open("rb") as file:
        file.seek(max(0, journal.stat().st_size - len(_JOURNAL_MARK)))
        return file.read() == _JOURNAL_MARK


def read_only(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
    connection.text_factory = undecodable.spelled
    return connection


def run_client(
    program: str,
    arguments: Sequence[str],
    output: Path,
    source: Path | str,
    environment: Mapping[str, str] | None = None,
) -> None:
    """Keep what pg_dump or pg_restore prints. Neither runs any of it."""
    complaint = ""
    for executable in client_programs(program):
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                [executable, "--no-owner", "--no-privileges", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
            ) as process,
        ):
            assert process.stdout
            try:
                _copy_within_limit(process.stdout, output, source)
            except BaseException:
                process.kill()
                raise
            if process.wait() == 0:
                return
            errors.seek(0)
            complaint = complaint or " ".join(errors.read(1000).decode(errors="replace").split())
    raise InputError(f"{source}: cannot be read. {complaint}")


def _copy_within_limit(stream: IO[bytes] | gzip.GzipFile, output: Path, source: Path | str) -> None:
    with output.open("wb") as file:
        while chunk := stream.read(_CHUNK):
            if file.tell() + len(chunk) > MAX_DUMP_BYTES:
                raise _too_large(source)
            file.write(chunk)


def _too_large(source: Path | str) -> InputError:
    return InputError(f"{source}: as SQL it is over the limit of {MAX_DUMP_BYTES >> 20:,} MiB.")
