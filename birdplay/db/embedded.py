"""Start, share and stop the embedded PostgreSQL server of one home."""

import contextlib
import logging
import secrets
import shutil
import socket
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import psutil
from psycopg.conninfo import make_conninfo

from birdplay.db import watchdog
from birdplay.db.contrib import Contrib
from birdplay.db.installation import Installation
from birdplay.db.leases import Leases
from birdplay.db.subprocesses import python_command
from birdplay.errors import ServerError, trouble
from birdplay.settings import MAX_TEMP_FILE_BYTES

_log = logging.getLogger(__name__)

_ADMIN = "birdplay"
_INITDB = (
    f"--username={_ADMIN}",
    "--pwfile=password",
    "--auth=scram-sha-256",
    "--set=scram_iterations=1",
    "--encoding=UTF8",
    "--lc-messages=C",
    "--no-sync",
)
_LOCALES = ("en_US.UTF-8", "C")
_CONFIGURATION = {
    # When a class submits all at once, each verdict needs two, beside about 100 that lie idle.
    "max_connections": 500,
    # Nothing here is precious, so nothing waits for the disk.
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "max_wal_size": "128MB",
    "min_wal_size": "32MB",
    # Templates are analysed once, so that plans and the order of tied rows stay the same.
    "autovacuum": "off",
    "temp_file_limit": f"{MAX_TEMP_FILE_BYTES // 1024}kB",
    # The temporary files of parallel workers would count against no connection.
    "max_worker_processes": 0,
    # Passwords are long and random, so slow hashing would only slow every connection.
    "scram_iterations": 1,
    # Players' SQL can neither fill the log nor put gold in it.
    "log_min_messages": "fatal",
    "log_min_error_statement": "panic",
}


@dataclass(frozen=True)
class _Running:
    process: psutil.Process
    host: str
    port: int


class EmbeddedServer:
    """Listens on a socket in a private folder (on Windows, on loopback) and asks for a password."""

    def __init__(self, leases: Leases, contrib: Contrib) -> None:
        self._leases = leases
        self._contrib = contrib
        self._password_file = leases.folder / "password"
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._known: tuple[_Running, Path] | None = None

    @property
    def has_lost_its_files(self) -> bool:
        """It would go on answering for a while, and fail at all real work."""
        needed = (self._known[1] / "PG_VERSION", self._password_file) if self._known else ()
        return not all(path.exists() for path in needed)

    @property
    def data(self) -> Path | None:
        return self._known[1] if self._known else None

    def conninfo(self) -> str:
        """How to reach the server, which is started if no other process has done so."""
        try:
            with self._leases.gate:
                self._leases.renew()
                if self._known and self.has_lost_its_files:
                    watchdog.stop(self._known[0].process)
                    _remove_socket_folder(self._known[0].host)
                installation = Installation(self._leases.folder)
                running = _find(installation) or self._start(installation)
                password = self._password_file.read_text()
                self._known = running, installation.data
        except OSError as error:
            where = f" ({error.filename})" if error.filename else ""
            raise ServerError(
                f"The embedded PostgreSQL cannot start{where}: {trouble(error)}."
            ) from None
        return make_conninfo(
            host=running.host, port=running.port, user=_ADMIN, password=password, dbname="postgres",
            sslmode="disable", gssencmode="disable",
        )  # fmt: skip

    def add_extensions(self, cancel: threading.Event) -> None:
        """Fetch them if this home has not yet. The server and its connections carry on."""
        with self._leases.gate:
            possible = Installation(self._leases.folder).takes_extensions
        if not possible:
            raise ServerError(
                "This database needs PostgreSQL's extensions, which the embedded server cannot "
                "have on Windows, or where the home's disk runs no programs. Name a server that "
                "has them in BIRDPLAY_POSTGRES."
            )
        self._contrib.fetch(cancel)
        self.conninfo()  # It brings the programs up to date with what has been fetched.

    def stop_if_unused(self) -> None:
        with self._leases.gate:
            if not self._leases.live() and (running := _find(Installation(self._leases.folder))):
                watchdog.stop(running.process)
                _remove_socket_folder(running.host)
                if self._watchdog:
                    self._watchdog.kill()
                    self._watchdog.wait()

    def _start(self, installation: Installation) -> _Running:
        installation.log.unlink(missing_ok=True)
        intact = _clear_crash(installation) and self._password_file.exists()
        running = (
            _launch(installation) if intact and not installation.lacks_english_locale else None
        )
        if running is None:
            self._initialise(installation)
            running = _launch(installation)
        if running is None:
            raise _failure(installation)
        self._watchdog = subprocess.Popen(
            python_command(
                watchdog.__name__, self._leases.folder, running.process.pid, running.host
            ),
            cwd=self._leases.folder.anchor,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        return running

    def _initialise(self, installation: Installation) -> None:
        _log.info("Setting up the embedded PostgreSQL, once, in %s.", installation.folder)
        self._password_file.unlink(missing_ok=True)
        installation.reset()
        if installation.lacks_english_locale:
            installation.add_english_locale()
        password = secrets.token_urlsafe(32)
        installation.write(installation.folder / "password", password)
        if not any(installation.run("initdb", *_INITDB, f"--locale={each}") for each in _LOCALES):
            raise _failure(installation)
        (installation.folder / "password").unlink()
        # Written last: with no password file, the next start knows that this one did not finish.
        self._password_file.touch(0o600)
        self._password_file.write_text(password)


def _pid_file(installation: Installation) -> list[str]:
    """PostgreSQL's record: pid, folder, start time, port, socket folder, address, key, status."""
    try:
        return (installation.data / "postmaster.pid").read_text().splitlines()
    except OSError:
        return []


def _find(installation: Installation) -> _Running | None:
    try:
        pid, folder, started, port, socket_folder, address = _pid_file(installation)[:6]
        process = psutil.Process(int(pid))
        # The pid may have passed to another program, or the whole home may be a copy.
        ours = process.name().startswith("postgres") and installation.data.samefile(folder)
        if ours and watchdog.is_alive(process) and process.create_time() < int(started) + 60:
            return _Running(process, socket_folder or address, int(port))
    except (ValueError, OSError, psutil.Error):
        pass
    return None


def _clear_crash(installation: Installation) -> bool:
    """Clear what a killed server left behind, and say whether its data can be trusted."""
    record = _pid_file(installation)
    if len(record) > 4:
        # Its backends run on until they notice, and would keep a new server from starting.
        for process in psutil.process_iter(["name", "cwd"]):
            if process.info["name"] == "postgres" and process.info["cwd"] == str(installation.data):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        _remove_socket_folder(record[4])
        (installation.data / "postmaster.pid").unlink()
        if int(record[2]) < psutil.boot_time():
            return False  # With fsync off, the machine's crash may have lost any write.
    return (installation.data / "PG_VERSION").exists()


def _launch(installation: Installation) -> _Running | None:
    if sys.platform == "win32":
        with socket.create_server(("127.0.0.1", 0)) as probe:
            listening = {"listen_addresses": "127.0.0.1", "port": probe.getsockname()[1]}
    else:
        listening = {
            "listen_addresses": "",
            "unix_socket_directories": installation.new_socket_folder(),
            "unix_socket_permissions": "0700",
            "client_connection_check_interval": "1s",
        }
    lines = [f"{name} = '{value}'\n" for name, value in (_CONFIGURATION | listening).items()]
    installation.write(installation.data / "postgresql.auto.conf", "".join(lines))
    installation.run("pg_ctl", "start", "--wait", "--silent")
    running = _find(installation)
    if running is None:
        _remove_socket_folder(str(listening.get("unix_socket_directories", "")))
    return running


def _remove_socket_folder(host: str) -> None:
    if Path(host).name.startswith("birdplay-socket-"):
        shutil.rmtree(host, ignore_errors=True)


def _failure(installation: Installation) -> ServerError:
    last_lines = installation.log.read_text(errors="replace").strip().splitlines()[-4:]
    return ServerError(
        "The embedded PostgreSQL did not start. Mend the cause, or name another server in "
        "BIRDPLAY_POSTGRES. It said: " + " ".join(last_lines)
    )
