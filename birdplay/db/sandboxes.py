"""Hand out snapshots of database states, and remove them when nobody has used them for a while."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import NamedTuple

from birdplay.db.cluster import Cluster, Login
from birdplay.db.connection import Connection
from birdplay.db.result import Limits
from birdplay.db.snapshot import Snapshot, drop_clone
from birdplay.db.templates import Templates
from birdplay.errors import BirdplayError, ServerError
from birdplay.settings import MAX_IDLE_SNAPSHOTS, Settings
from birdplay.tasks.dataset import Database

_log = logging.getLogger(__name__)

_LONGEST_NAP_SECONDS = 30
_TEMPORARY_TABLES = "SELECT FROM pg_class WHERE relnamespace = pg_my_temp_schema()"


class Step(NamedTuple):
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
    login: Login | None = None
    """The clone in which the steps ran; None for a bare template."""
    users: int = 0
    last_used: float = 0.0


class Sandboxes:
    """Safe for many threads. Closing it drops every database and role but the templates."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.cluster = Cluster(settings)
        self.templates = Templates(self.cluster, settings.load_timeout)
        self._lock = threading.Lock()
        self._entries: dict[tuple[int, str, tuple[Step, ...]], _Entry] = {}
        self._chores: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._chores.put(self.cluster.sweep)
        self._janitor = threading.Thread(target=self._keep_house, name="janitor", daemon=True)
        self._janitor.start()

    def close(self) -> None:
        self._chores.put(None)
        self._janitor.join()
        for entry in self._entries.values():
            if entry.snapshot:
                entry.snapshot.disconnect()
        self.cluster.close()

    @contextlib.contextmanager
    def open(self, database: Database, *steps: Step) -> Iterator[Snapshot]:
        """The database after `steps`. They run once, and again only if the snapshot was removed."""
        steps = tuple(step for step in steps if step.texts)
        epoch = self.cluster.epoch()
        with self._lock:
            entry = self._entries.setdefault((epoch, database.dumps_digest, steps), _Entry())
            entry.users += 1
        try:
            with entry.building:
                entry.snapshot = entry.snapshot or self._build(entry, database, steps)
            yield entry.snapshot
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

    def _build(self, entry: _Entry, database: Database, steps: tuple[Step, ...]) -> Snapshot:
        template = Snapshot(self.cluster, self.templates.ensure(database), self._chores.put)
        if not steps:
            return template
        login = template.new_clone()
        try:
            with template.connected(login) as connection:
                self._take_steps(steps, connection)
                temporary = connection.execute(_TEMPORARY_TABLES, Limits(seconds=10)).rows
            if temporary:
                # They end with their connection, so every run has to take the steps itself.
                prelude = partial(self._take_steps, steps)
                return Snapshot(self.cluster, template.database, self._chores.put, prelude)
            self.cluster.freeze(login.database)
            entry.login = login
            return Snapshot(self.cluster, login.database, self._chores.put)
        finally:
            if entry.login is None:
                self._chores.put(partial(drop_clone, self.cluster, login))

    def _take_steps(self, steps: tuple[Step, ...], connection: Connection) -> None:
        for step in steps:
            with self.cluster.outage_check(connection):
                limits = Limits(self._settings.sql_timeout, rows=0, drain=True)
                error = connection.run(step.texts, limits).error
            if error and step.required:
                raise SetupError(f"{step.name} failed: {error}")
            if error:
                _log.warning("A task's %s failed; play goes on without the rest of it.", step.name)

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
            if entry.snapshot:
                self._chores.put(entry.snapshot.close)
            if entry.login:
                self._chores.put(partial(drop_clone, self.cluster, entry.login))

    def _keep_house(self) -> None:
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
            try:
                chore()
            except (ServerError, OSError) as error:
                _log.debug("Clean-up is left for later: %s", error)
