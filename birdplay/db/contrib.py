"""Get the files of the allowed extensions, which the bundled PostgreSQL 16 comes without.

Any build of PostgreSQL 16 loads the modules of another, so a running server needs no restart.
"""

import hashlib
import http.client
import io
import logging
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import threading
import urllib.request
import zipfile
from collections.abc import Iterator
from concurrent.futures import Future, wait
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from filelock import FileLock, Timeout

from birdplay.db.extensions import ALLOWED
from birdplay.db.installation import EXTENSIONS_FOLDER
from birdplay.errors import CancelledError, ServerError, trouble

_log = logging.getLogger(__name__)

_SILENCE_SECONDS = 20
_GLANCE_SECONDS = 0.1
_MODULES = {"_int" if name == "intarray" else name for name in ALLOWED}
_LIBRARY = re.compile(r"lib(crypto|uuid|z)\.(so\.[\d.]+|\d+\.dylib)")
_SYSTEM_PROGRAMS = (
    "/usr/lib/postgresql/16/bin",
    "/usr/pgsql-16/bin",
    "/opt/homebrew/opt/postgresql@16/bin",
    "/usr/local/opt/postgresql@16/bin",
    "/Applications/Postgres.app/Contents/Versions/16/bin",
)
_BY_HAND = (
    "install PostgreSQL 16 on this computer (such as Homebrew's postgresql@16 or Ubuntu's "
    "postgresql-16), whose extensions birdplay then copies"
)


class Package(NamedTuple):
    path: str
    size: int
    sha256: str


PACKAGES = {
    ("linux", "x86_64"): (
        Package(
            "linux-64/postgresql-16.14-hc8e36fb_0.conda",
            5_360_423,
            "0af567e0d84e983b768263e822f5219f2bfdb0417019a86e2218bfc0b36d6776",
        ),
        Package(
            "linux-64/openssl-3.6.5-h781a0a9_0.conda",
            3_195_299,
            "9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c",
        ),
        Package(
            "linux-64/libuuid-2.42.4-hcfc3c73_0.conda",
            34_442,
            "f34b8d1de9a2bf62476d8608057d9b8a918d97444236dc53a47128f2fae79041",
        ),
    )
}
"""conda-forge's PostgreSQL, and the libraries that pgcrypto and uuid-ossp need."""

_Files = dict[str, bytes]
_notices: dict["Contrib", str] = {}


def download_notice() -> str | None:
    """A sentence for whoever waits, while this process downloads them."""
    return next(iter(list(_notices.values())), None)


class Contrib:
    def __init__(self, parent: Path, channel: str) -> None:
        self._folder = parent / EXTENSIONS_FOLDER
        self._channel = channel.rstrip("/")

    def fetch(self, cancel: threading.Event) -> None:
        """The folder is whole or absent. Of several processes, one fetches and the others wait."""
        if self._folder.is_dir():
            return
        draft = self._folder.with_suffix(".unfinished")
        try:
            with FileLock(self._folder.with_suffix(".lock")).acquire(cancel_check=cancel.is_set):
                if self._folder.is_dir():
                    return
                shutil.rmtree(draft, ignore_errors=True)
                for name, content in self._files(cancel).items():
                    (draft / name).parent.mkdir(parents=True, exist_ok=True)
                    (draft / name).write_bytes(_trusted(name, content))
                draft.rename(self._folder)
        except Timeout:
            raise CancelledError from None
        except OSError as error:
            raise ServerError(
                f"PostgreSQL's extensions cannot be saved in {self._folder}: {trouble(error)}."
            ) from None

    def _files(self, cancel: threading.Event) -> _Files:
        packages = PACKAGES.get((sys.platform, platform.machine()))
        problem = f"there is no download for this kind of computer. To get them, {_BY_HAND}."
        if packages:
            size = f"{sum(package.size for package in packages) / 1e6:.0f} MB"
            _notices[self] = f"Downloading PostgreSQL's extensions from conda-forge ({size}), once."
            _log.info(_notices[self])
            try:
                archives = [self._download(package, cancel) for package in packages]
                return {name: data for each in archives for name, data in _unpacked(each)}
            except (OSError, ValueError, http.client.HTTPException) as error:
                problem = (
                    f"they could not be downloaded from conda-forge ({_cause(error)}). Connect to "
                    f"the internet and try again, or {_BY_HAND}."
                )
            finally:
                del _notices[self]
        if files := _of_the_system():
            _log.info("Copying the extensions of this computer's PostgreSQL 16.")
            return files
        raise ServerError(f"This database needs PostgreSQL's extensions, and {problem}")

    def _download(self, package: Package, cancel: threading.Event) -> bytes:
        """On a thread of its own, so that a cancel need not wait for a silent server."""
        received: Future[bytes] = Future()

        def receive() -> None:
            try:
                address = f"{self._channel}/{package.path}"
                request = urllib.request.Request(address, headers={"User-Agent": "birdplay"})
                with urllib.request.urlopen(request, timeout=_SILENCE_SECONDS) as response:
                    received.set_result(response.read(package.size))
            except Exception as error:
                received.set_exception(error)

        threading.Thread(target=receive, daemon=True).start()
        while not wait([received], _GLANCE_SECONDS).done:
            if cancel.is_set():
                raise CancelledError
        if hashlib.sha256(received.result()).hexdigest() != package.sha256:
            raise ValueError(f"{package.path} came damaged: its checksum is wrong")
        return received.result()


def _cause(error: Exception) -> str:
    if isinstance(error, http.client.InvalidURL):
        return "the address is not valid"  # Its own message would quote a password.
    return str(getattr(error, "reason", error))


def _place(name: str) -> str | None:
    """Where the file of that name belongs. None if no allowed extension needs it."""
    stem, _, ending = name.partition(".")
    if _LIBRARY.fullmatch(name) or (stem in _MODULES and ending in ("so", "dylib")):
        return f"lib/postgresql/{name}"
    if name == "unaccent.rules":
        return f"share/postgresql/tsearch_data/{name}"
    if name.endswith((".control", ".sql")) and stem.partition("--")[0] in ALLOWED:
        return f"share/postgresql/extension/{name}"
    return None


def _trusted(name: str, content: bytes) -> bytes:
    """Dumps load without a superuser's rights, and PostgreSQL does not mark moddatetime."""
    unmarked = name.endswith("/moddatetime.control") and b"trusted" not in content
    return content + b"trusted = true\n" * unmarked


def _unpacked(package: bytes) -> Iterator[tuple[str, bytes]]:
    """A conda package is a zip file that holds a tar file in Zstandard."""
    import pyarrow  # It is slow to import.

    with zipfile.ZipFile(io.BytesIO(package)) as outer:
        packed = outer.read(next(name for name in outer.namelist() if name.startswith("pkg-")))
    plain = pyarrow.input_stream(pyarrow.py_buffer(packed), compression="zstd").read()
    with tarfile.open(fileobj=io.BytesIO(plain)) as inner:
        for member in inner.getmembers():
            place = _place(PurePosixPath(member.name).name)
            if place and (file := inner.extractfile(member)):
                yield place, file.read()


def _of_the_system() -> _Files:
    """Empty unless a PostgreSQL 16 with its contrib package is installed."""
    for folder in (None, *_SYSTEM_PROGRAMS):
        if not (program := shutil.which("pg_config", path=folder)):
            continue
        command = [program, "--version", "--pkglibdir", "--sharedir"]
        said = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        if not said.startswith("PostgreSQL 16."):
            continue
        modules, shared = map(Path, said.splitlines()[1:3])
        paths = [*modules.glob("*"), *shared.glob("extension/*"), *shared.glob("tsearch_data/*")]
        if shared / "extension" / "citext.control" in paths:
            return {place: path.read_bytes() for path in paths if (place := _place(path.name))}
    return {}
