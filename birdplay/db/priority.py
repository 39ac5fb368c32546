"""While a class shares the machine, SQL that runs long gives way to everybody else's."""

import os
import sys
import threading
import time
from pathlib import Path

CROWDED = threading.Event()
"""Set for the whole process. Otherwise nothing is slowed, so that timings stay true."""
_PATIENT_SECONDS = 0.5
_NICENESS = 19
_UNHINDERED_ROWS = 10_000
_ROWS_BETWEEN_PAUSES = 300
_PAUSE_SECONDS = 0.02
_pausing = threading.Lock()


class Priority:
    """Of one process on this machine, or of none. Once lowered it cannot be raised again."""

    def __init__(self, pid: int | None) -> None:
        self._pid = pid
        self.lowered = self._settled = False

    def consider(self, seconds: float) -> None:
        """Call it while waiting, with how long the SQL has run."""
        if self._settled or not (self._pid and CROWDED.is_set()) or seconds < _PATIENT_SECONDS:
            return
        self.lowered = self._settled = True
        try:
            if sys.platform != "win32":
                os.setpriority(os.PRIO_PROCESS, self._pid, _NICENESS)
                # Linux may schedule each session as a group, and the process has one to itself.
                if os.getsid(self._pid) == self._pid:
                    Path(f"/proc/{self._pid}/autogroup").write_text(str(_NICENESS))
        except OSError as error:
            # Linux lets ordinary accounts change ten groups a second, in all.
            self._settled = not isinstance(error, BlockingIOError)


def yield_to_pages(rows: int) -> None:
    """Reading rows without end would hold the interpreter, which every page needs.

    All who do so pause in turn, so that together they take no more of it than one does.
    """
    if rows % _ROWS_BETWEEN_PAUSES == 0 and rows > _UNHINDERED_ROWS and CROWDED.is_set():
        with _pausing:
            time.sleep(_PAUSE_SECONDS)
