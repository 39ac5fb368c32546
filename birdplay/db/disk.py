"""Keep each copy of a database, and all of them together, within a limit of disk space.

Neither engine has a quota that covers all that SQL can write, so sizes are measured as it runs.
"""

import math
import threading
import time
from collections.abc import Callable

from birdplay.db.result import Result
from birdplay.errors import FREE_SOME_SPACE, ServerError
from birdplay.settings import MIN_FREE_BYTES, SMALL_COPY_BYTES, Settings

_GLANCE_SECONDS = 0.2
_TRUSTED_SECONDS = 10


class NoRoomError(ServerError):
    """All the copies together are at their limit, for which no single SQL is to blame."""


class OverQuotaError(Exception):
    """One copy is past its own limit. Its connection turns this into `Quota.failure`."""


class Disk:
    """The space that all the processes of one home use for copies. Safe for many threads."""

    def __init__(
        self, settings: Settings, used: Callable[[], int], free: Callable[[], int]
    ) -> None:
        self._each = settings.copy_disk_mib << 20
        self._total = settings.total_disk_mib << 20
        self._measure_used, self._measure_free = used, free
        self._lock = threading.Lock()
        self._used, self._measured_at = 0, -math.inf
        self.drop_idle: Callable[[bool], bool] = lambda consoles: False
        """Drops one copy that nobody is using, and says whether there was one."""

    def allowance(self, size: int) -> int:
        """What SQL may add to a database. To rewrite it all takes up to twice its size."""
        return self._each + 2 * size

    def admit(self, size: int) -> None:
        """Before a new copy. Small ones always fit, so that a few people cannot stop a class."""
        if size > SMALL_COPY_BYTES and self._shortage(size, _TRUSTED_SECONDS):
            self.require_room(size, consoles=True)
        with self._lock:
            self._used += size

    def require_room(self, size: int = 0, *, consoles: bool = False) -> None:
        """Idle copies give way first; people's own only if `consoles`."""
        while self._shortage(size, _GLANCE_SECONDS):
            dropped = self.drop_idle(consoles)
            if (problem := self._shortage(size, 0)) and not dropped:
                raise NoRoomError(problem)

    def _shortage(self, size: int, oldest_seconds: float) -> str | None:
        with self._lock:
            if time.monotonic() - self._measured_at >= oldest_seconds:
                self._used, self._measured_at = self._measure_used(), time.monotonic()
            if self._used + size > self._total:
                return (
                    f"All copies of databases together may take {self._total >> 20:,} MiB of disk, "
                    "and there is no room for more. Nothing was changed. Reset a copy on the SQL "
                    "page, try again later, or have the host raise BIRDPLAY_TOTAL_DISK_MIB."
                )
        if self._measure_free() - size < MIN_FREE_BYTES:
            return (
                f"The last {MIN_FREE_BYTES >> 20:,} MiB of the disk are kept for people’s work, so "
                f"there is no room for more in copies of databases. {FREE_SOME_SPACE}."
            )
        return None


class Quota:
    """Of one copy, or of one reader of a shared copy. For one thread at a time."""

    def __init__(
        self, disk: Disk, allowance: float, added: Callable[[], int], *, writable: bool
    ) -> None:
        """`added` measures what SQL has added so far, temporary files included."""
        self.allowance = allowance
        self._disk = disk
        self._writable = writable
        self._measure = added
        self._added = 0
        self._due = 0.0

    @property
    def failure(self) -> Result:
        error = (
            f"The SQL was stopped at its disk limit of {self.allowance / 2**20:,.0f} MiB, which "
            "counts all that this copy has gained and its temporary files. "
            "A join that lacks its condition is the usual cause."
        )
        return Result(error=error, sqlstate="53100")

    def begin(self) -> None:
        self._due = time.monotonic() + _GLANCE_SECONDS

    def glance(self) -> None:
        """Call it often while SQL runs."""
        if time.monotonic() >= self._due:
            self._check()

    def end(self) -> None:
        """However short the SQL was, so that many short ones cannot add up unseen."""
        if self._writable:
            self._check()

    def _check(self) -> None:
        before, self._added = self._added, self._measure()
        if self._added > self.allowance:
            raise OverQuotaError
        if self._added > max(before, SMALL_COPY_BYTES):
            self._disk.require_room()
        self.begin()
