"""Load a database's dumps, which come in no particular order, into an empty database."""

import contextlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import psycopg
from psycopg import errors

from birdplay.db import extensions
from birdplay.db.dump import Command, read_dump
from birdplay.errors import FileError

LAST_PREFIX = "zz_last_"
"""Files so named change what the others made, so they wait for all of those, and go in order."""
_COPY_CHUNK = 1 << 20
# Errors that another file's commands may yet cure.
_NOT_YET = (
    errors.UndefinedTable,
    errors.UndefinedObject,
    errors.UndefinedFunction,
    errors.InvalidSchemaName,
    errors.InvalidForeignKey,
    errors.ObjectNotInPrerequisiteState,
    errors.ForeignKeyViolation,
)


class _Settings:
    """Those in force. Files mostly share theirs, so few need sending when another takes over."""

    def __init__(self, connection: psycopg.Connection) -> None:
        self._connection = connection
        self._texts: list[str] = []

    def differ_from(self, wanted: Sequence[Command]) -> Sequence[Command]:
        """What is still to be applied."""
        if [each.text for each in wanted[: len(self._texts)]] != self._texts:
            self._connection.execute("RESET ALL")
            self._texts = []
        return wanted[len(self._texts) :]

    def apply(self, setting: Command) -> None:
        self._texts.append(setting.text)
        # pg_dump sets things that other versions lack, or that only a superuser may set.
        with contextlib.suppress(
            errors.UndefinedObject, errors.InsufficientPrivilege, errors.FeatureNotSupported
        ):
            _run(self._connection, setting)


class _Loading:
    """One file, run as far as it can go and taken up again later."""

    def __init__(self, path: Path, add_extensions: Callable[[], None]) -> None:
        self.path = path
        self._add_extensions = add_extensions
        self._implied: tuple[str, str] | None = None
        self.stuck: FileError | None = None
        self._commands = read_dump(path)
        self._next: Command | None = None
        self._settings: list[Command] = []

    def advance(
        self, connection: psycopg.Connection, settings: _Settings, shared: set[str]
    ) -> bool:
        """Run commands until the file ends or is stuck. Say whether any ran."""
        self.stuck = None
        advanced = False
        while command := self._next or next(self._commands, None):
            if command.is_setting:
                self._settings.append(command)
                continue
            for setting in settings.differ_from(self._settings):
                try:
                    settings.apply(setting)
                except psycopg.Error as error:
                    if connection.closed:
                        raise
                    raise self._fault(setting, error) from None
            if not extensions.ALLOWED.isdisjoint(command.extensions):
                self._add_extensions()
            if refused := next(filter(extensions.reaches_out, command.extensions), None):
                raise self._refusal(command, refused)
            try:
                if command.text not in shared:
                    _run(connection, command)
            except _NOT_YET as error:
                self._implied = extensions.implied_by(command.text, str(error))
                self._next, self.stuck = command, self._fault(command, error)
                break
            except psycopg.Error as error:
                if connection.closed:
                    raise
                raise self._fault(command, error) from None
            if command.is_shareable:
                shared.add(command.text)
            self._next, advanced = None, True
        return advanced

    def create_implied_extension(self, connection: psycopg.Connection) -> bool:
        """Say whether the command at which it is stuck may now run."""
        if not self._implied:
            return False
        self._add_extensions()
        name, schema = self._implied
        create = f'CREATE SCHEMA IF NOT EXISTS {schema}; CREATE EXTENSION "{name}" SCHEMA {schema}'
        try:
            connection.execute(create.encode())
        except psycopg.Error:
            if connection.closed:
                raise
            return False
        return True

    def _refusal(self, command: Command, extension: str) -> FileError:
        problem = extensions.why_absent(extension)
        if extension not in extensions.ALLOWED:
            problem += f" Take this statement, and all that uses {extension}, out of the dump."
        return FileError(self.path, problem, command.line)

    def _fault(self, command: Command, error: psycopg.Error) -> FileError:
        found = error.diag
        if extension := extensions.absent_from(str(error)):
            return self._refusal(command, extension)
        line = command.line
        if row := re.search(r"^COPY .*?, line (\d+)", found.context or "", re.MULTILINE):
            line += command.text.count("\n") + int(row[1])
        elif found.statement_position:
            line += command.text.count("\n", 0, int(found.statement_position) - 1)
        problem = f"{found.message_primary or error}."
        if found.message_detail:
            problem += f" {found.message_detail}"
        return FileError(self.path, problem[:1000], line)


def load(
    connection: psycopg.Connection, dumps: Sequence[Path], add_extensions: Callable[[], None]
) -> None:
    """Raise `FileError` for the first command that no order of the files lets run.

    `add_extensions` is called before an extension is created, and makes the server have it.
    """
    last = sorted(path for path in dumps if path.name.lower().startswith(LAST_PREFIX))
    shared: set[str] = set()
    settings = _Settings(connection)
    for paths in [[path for path in dumps if path not in last], *([path] for path in last)]:
        waiting = [_Loading(path, add_extensions) for path in paths]
        while waiting:
            advanced = [file.advance(connection, settings, shared) for file in waiting]
            waiting = [file for file in waiting if file.stuck]
            cured = (file.create_implied_extension(connection) for file in waiting)
            if waiting and waiting[0].stuck and not any(advanced) and not any(cured):
                raise waiting[0].stuck
    connection.execute("RESET ALL")
    connection.execute("VACUUM (FREEZE, ANALYZE)")


def _run(connection: psycopg.Connection, command: Command) -> None:
    if command.data is None:
        connection.execute(command.text.encode())
        return
    with connection.cursor().copy(command.text.encode()) as copy:
        for start in range(0, len(command.data), _COPY_CHUNK):
            copy.write(command.data[start : start + _COPY_CHUNK])
