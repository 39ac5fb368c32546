"""While a class shares the machine, SQL that runs long gives way to everybody else's."""

import contextlib
import os
import sys
import threading
import time
from pathlib import Path

CROWDED = threading.Event()
"""Set for the whole process. Otherwise nothing is slowed, so that timings stay true."""
_PATIENT_SECONDS = 1.0
_NICENESS = 12
_ROWS_BETWEEN_PAUSES = 300
_PAUSE_SECONDS = 0.005


class Priority:
    """Of one process on this machine, or of none. Once lowered it cannot be raised again."""

    def __init__(self, pid: int | None) -> None:
        self._pid = pid
        self.lowered = False

    def consider(self, seconds: float) -> None:
        """Call it while waiting, with how long the SQL has run."""
        if self.lowered or not (self._pid and CROWDED.is_set()) or seconds < _PATIENT_SECONDS:
            return
        self.lowered = True
        with contextlib.suppress(OSError):
            if sys.platform != "win32":
                os.setpriority(os.PRIO_PROCESS, self._pid, _NICENESS)
                # Linux may schedule each session as a group, and the process has one to itself.
                if os.getsid(self._pid) == self._pid:
                    Path(f"/proc/{self._pid}/autogroup").write_text(str(_NICENESS))


def yield_to_pages(rows: int) -> None:
    """Counting rows without end would hold the interpreter, which every page needs."""
    if rows % _ROWS_BETWEEN_PAUSES == 0 and CROWDED.is_set():
        time.sleep(_PAUSE_SECONDS)
