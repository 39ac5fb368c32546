"""What a connection to either engine does. SQL that fails gives a `Result` with an error."""

import contextlib
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from birdplay.db.result import Limits, Result
from birdplay.tasks.dataset import Dialect

NO_STATEMENT = "There is no SQL statement to run."
TIME_UP = Result(error="The SQL ran out of time.", timed_out=True)


class Connection(ABC):
    """A time-out, a cancel or the row cap may close it for good."""

    dialect: Dialect
    database: str
    time_zone: str

    @property
    @abstractmethod
    def closed(self) -> bool: ...

    @property
    @abstractmethod
    def in_transaction(self) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def execute(self, text: str, limits: Limits) -> Result:
        """Send one text as it is, and commit nothing that it does not."""

    def watched(self) -> contextlib.AbstractContextManager[None]:
        """Raises `ServerError` afterwards if a failure inside was the server's, not the SQL's."""
        return contextlib.nullcontext()

    def prepare(self, limits: Limits) -> Result:
        """Whatever must come before untrusted SQL."""
        return Result()

    def run(self, texts: Sequence[str], limits: Limits, spent: float = 0) -> Result:
        """Run and commit each text in turn, up to the first error, within one time limit.

        `spent` is how much of that limit an earlier attempt has used.
        """
        started = time.monotonic() - spent
        result = self.prepare(limits)
        for number, text in enumerate(texts, 1):
            if result.error:
                break
            left = remaining(limits, started, drain=limits.drain or number < len(texts))
            result = self.execute(text, left)
            if self.in_transaction:
                ending = "ROLLBACK" if result.error else "COMMIT"
                ended = self.execute(ending, remaining(limits, started))
                result = ended if ended.error and not result.error else result
        return replace(name_limit(result, limits), seconds=time.monotonic() - started, private=True)


def remaining(limits: Limits, started: float, *, drain: bool = True) -> Limits:
    return replace(limits, seconds=limits.seconds - (time.monotonic() - started), drain=drain)


def name_limit(result: Result, limits: Limits) -> Result:
    if not result.timed_out:
        return result
    return replace(result, error=f"The SQL was stopped at its time limit of {limits.seconds:g} s.")
