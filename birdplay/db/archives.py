"""Write a PostgreSQL copy to a file and read it back, with no more rights than its own role has."""

import contextlib
import shutil
import subprocess
from pathlib import Path

import psycopg

from birdplay.db.installation import bundled_programs, client_programs
from birdplay.db.subprocesses import bare_environment
from birdplay.errors import ServerError


def dump(connection: psycopg.Connection, path: Path, seconds: float) -> None:
    options = ["--format=custom", "--compress=1", "--lock-wait-timeout=5s", f"--file={path}"]
    _run("pg_dump", options, connection, seconds)


def restore(connection: psycopg.Connection, path: Path, seconds: float) -> None:
    """In place of all that the database holds."""
    try:
        connection.execute("DROP OWNED BY CURRENT_USER CASCADE; CREATE SCHEMA IF NOT EXISTS public")
    except psycopg.Error as error:
        raise ServerError(f"A copy cannot be emptied: {error}") from None
    _run("pg_restore", ["--single-transaction", str(path)], connection, seconds)
    with contextlib.suppress(psycopg.Error):
        connection.execute(f"SET statement_timeout = {round(seconds * 1000)}; ANALYZE")


def _run(program: str, options: list[str], connection: psycopg.Connection, seconds: float) -> None:
    info, complaint = connection.info, ""
    # A client must be no older than its server, and a newer one writes settings that it lacks.
    programs = [shutil.which(program, path=bundled_programs()), *client_programs(program)]
    # Any account can read a program's arguments, but not its environment.
    environment = bare_environment() | {"PGPASSWORD": info.password}
    common = ["--no-owner", "--no-privileges", "--no-password", f"--dbname={info.dsn}"]
    for executable in filter(None, programs):
        try:
            done = subprocess.run(
                [executable, *common, *options],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=environment,
                timeout=seconds,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise ServerError(f"{program} took more than {seconds:g} s.") from None
        if done.returncode == 0:
            return
        complaint = complaint or done.stderr[:300].decode(errors="replace").strip()
    raise ServerError(complaint)
