"""Hand out snapshots of database states, and remove them when nobody has used them for a while."""

import contextlib
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

from birdplay.db import collation
from birdplay.db.cluster import Cluster
from birdplay.db.connection import Connection
from birdplay.db.disk import NoRoomError
from birdplay.db.postgres_snapshot import PostgresSnapshot
from birdplay.db.private import Private
from birdplay.db.result import Limits
from birdplay.db.snapshot import Copy, Snapshot
from birdplay.db.sqlite.snapshot import SqliteSnapshot
from birdplay.db.templates import Templates
from birdplay.errors import BirdplayError, ServerError
from birdplay.settings import MAX_IDLE_SNAPSHOTS, Settings
from birdplay.tasks.dataset import Database

_log = logging.getLogger(__name__)

_LONGEST_NAP_SECONDS = 30
_LONGEST_DROP_SECONDS = 10
_LONGEST_BACKLOG = 24


class SetupStep(NamedTuple):
    """SQL that leads from one state to the next."""

    name: str
    texts: tuple[str, ...]
    required: bool = True


class SetupError(BirdplayError):
    """A required step failed. The message may quote SQL that the agent must not see."""


@dataclass
class _Entry:
    building: threading.Lock = field(default_factory=threading.Lock)
    snapshot: Snapshot | None = None
    copy: Copy | None = None
    """The clone in which the steps ran; None for a bare template."""
    private: Private | None = None
    users: int = 0
    last_used: float = 0.0


class Sandboxes:
    """Safe for many threads. Closing it drops every database and role but the templates."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.cluster = Cluster(settings)
        self.templates = Templates(self.cluster, settings.load_timeout)
        self._lock = threading.Lock()
        self._entries: dict[Hashable, _Entry] = {}
        self._chores: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._chores.put(self.cluster.sweep)
        self.cluster.disk.drop_idle = self._drop_oldest
        self._janitor = threading.Thread(target=self._run_chores, name="janitor", daemon=True)
        self._janitor.start()

    def close(self) -> None:
        self._chores.put(None)
        self._janitor.join()
        for entry in self._entries.values():
            if entry.snapshot:
                entry.snapshot.disconnect()
            if entry.private:
                entry.private.disconnect()
        self.cluster.close()

    def describe(self, database: Database) -> tuple[str, str]:
        """The version of the engine that it runs on, and its order of text."""
        if database.sqlite:
            return f"SQLite {sqlite3.sqlite_version}", "binary"
        return self.cluster.version, self.templates.collation(database)

    def sorts_officially(self, database: Database) -> bool:
        """If not, a verdict that depends on the order of text cannot be decided here."""
        return bool(database.sqlite) or collation.is_official(self.templates.collation(database))

    @contextlib.contextmanager
    def open(
        self, database: Database, *steps: SetupStep, file: Path | None = None
    ) -> Iterator[Snapshot]:
        """The database after `steps`. They run once, and again only if the snapshot was removed.

        `file` is one of its test suite, to start from in place of its own.
        """
        steps = tuple(step for step in steps if step.texts)
        if file and steps:
            database, file = replace(database, sqlite=file), None
        with self._using(database, steps) as entry:
            with entry.building:
                entry.snapshot = entry.snapshot or self._build(entry, database, steps)
            found = entry.snapshot
            yield found.on_file(file) if file and isinstance(found, SqliteSnapshot) else found

    @contextlib.contextmanager
    def private(self, database: Database, owner: str) -> Iterator[Private]:
        """The owner's own copy, to one thread at a time. One that has lain idle is new again."""
        with self._using(database, owner) as entry, entry.building:
            entry.private = entry.private or Private(self._original(database).new_copy)
            try:
                yield entry.private
            except NoRoomError:
                entry.private.drop()  # It holds part of a run that is on no record.
                raise

    def release(self, database: Database, *steps: SetupStep) -> None:
        """Drop the copy in which `steps` ran without waiting for it to lie idle, unless in use."""
        key = self._key(database, tuple(step for step in steps if step.texts))
        with self._lock:
            if (entry := self._entries.get(key)) and entry.copy and not entry.users:
                self._discard(self._entries.pop(key))

    def _key(self, database: Database, state: tuple[SetupStep, ...] | str) -> Hashable:
        # Two datasets can share a template, but each has its own SQLite file, and may be removed.
        epoch = self.cluster.epoch()
        return epoch, database.sqlite, database.dumps_digest, database.time_zone, state

    @contextlib.contextmanager
    def _using(self, database: Database, state: tuple[SetupStep, ...] | str) -> Iterator[_Entry]:
        key = self._key(database, state)
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            entry.users += 1
        try:
            yield entry
        except NoRoomError:
            raise
        except ServerError:
            # Its databases may be gone, so the next try starts afresh.
            self.cluster.distrust()
            raise
        finally:
            with self._lock:
                entry.users -= 1
                entry.last_used = time.monotonic()
            if len(self._entries) > MAX_IDLE_SNAPSHOTS:
                self._chores.put(self._remove_idle)

    def _original(self, database: Database) -> Snapshot:
        if database.sqlite:
            return SqliteSnapshot(self.cluster, database.sqlite, database.time_zone)
        template = self.templates.ensure(database)
        return PostgresSnapshot(self.cluster, template, database.time_zone, self._later)

    def _build(self, entry: _Entry, database: Database, steps: tuple[SetupStep, ...]) -> Snapshot:
        original = self._original(database)
        if not steps:
            return original
        copy = original.new_copy()
        try:
            with copy.connected() as connection:
                failure = self._take_steps(steps, connection)
                temporary = connection.execute(original.temporary_tables, Limits(seconds=10)).rows
            if temporary:
                # They end with their connection, so every run has to take the steps itself.
                snapshot = original.with_prelude(partial(self._take_steps, steps))
            else:
                snapshot, entry.copy = copy.frozen(), copy
            snapshot.failed_step = failure
            return snapshot
        finally:
            if entry.copy is None:
                self._later(copy.drop)

    def _take_steps(self, steps: tuple[SetupStep, ...], connection: Connection) -> str | None:
        """Gives the failure of a step that is not required."""
        failure = None
        for step in steps:
            with connection.watched():
                limits = Limits(self._settings.sql_timeout, rows=0, drain=True)
                error = connection.run(step.texts, limits).error
            if error:
                failure = f"{step.name} failed: {error}"
                if step.required:
                    raise SetupError(failure)
                _log.warning("A task's %s failed; play goes on without the rest of it.", step.name)
        return failure

    def _remove_idle(self) -> None:
        cutoff = time.monotonic() - self._settings.idle_timeout
        with self._lock:
            idle = [(key, entry) for key, entry in self._entries.items() if not entry.users]
            idle.sort(key=lambda item: item[1].last_used, reverse=True)
            surplus = [
                self._entries.pop(key)
                for rank, (key, entry) in enumerate(idle)
                if entry.last_used < cutoff or rank >= MAX_IDLE_SNAPSHOTS
            ]
        for entry in surplus:
            self._discard(entry)

    def _drop_oldest(self, consoles: bool) -> bool:
        """Make room on the disk. People's own copies go last, and only if `consoles`."""
        with self._lock:
            idle = [
                (bool(entry.private), entry.last_used, key)
                for key, entry in self._entries.items()
                if not entry.users and (consoles or not entry.private)
            ]
            oldest = self._entries.pop(min(idle, key=lambda each: each[:2])[2]) if idle else None
        if oldest:
            self._discard(oldest)
        # Clones that have just been used may be waiting to be dropped as well.
        done = threading.Event()
        self._chores.put(done.set)
        done.wait(_LONGEST_DROP_SECONDS)
        return oldest is not None

    def _discard(self, entry: _Entry) -> None:
        if entry.snapshot:
            self._chores.put(entry.snapshot.close)
        if entry.copy:
            self._chores.put(entry.copy.drop)
        if entry.private:
            self._chores.put(entry.private.drop)

    def _later(self, chore: Callable[[], None]) -> None:
        """Threads that make clones faster than the janitor can drop them drop their own."""
        if self._chores.qsize() < _LONGEST_BACKLOG:
            self._chores.put(chore)
        else:
            _clean_up(chore)

    def _run_chores(self) -> None:
        nap = min(self._settings.idle_timeout / 2, _LONGEST_NAP_SECONDS)
        next_round = time.monotonic() + nap
        while True:
            if time.monotonic() >= next_round:
                next_round = time.monotonic() + nap
                self._chores.put(self._remove_idle)
                self._chores.put(self.cluster.sweep)
            try:
                chore = self._chores.get(timeout=max(0, next_round - time.monotonic()))
            except Empty:
                continue
            if chore is None:
                return
            _clean_up(chore)


def _clean_up(chore: Callable[[], None]) -> None:
    try:
        chore()
    except (ServerError, OSError) as error:
        _log.debug("Clean-up is left for later: %s", error)
