"""Turn SQLite's dumps into the database that they describe."""

import json
import math
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from birdplay.db.sqlite import script
from birdplay.db.subprocesses import bare_environment, python_command
from birdplay.errors import FileError
from birdplay.importing.unpacking import Scratch
from birdplay.settings import (
    MAX_DUMP_BYTES,
    MAX_PROCESS_BYTES,
    MAX_SCRIPT_GROWTH,
    MAX_SCRIPT_SECONDS,
    Settings,
)
from birdplay.tasks.textfiles import decode, read_bytes

_GLANCE_SECONDS = 0.1
_CREATES_A_TABLE = re.compile(r"(?im)^\s*create\s+table\b")


def built_from(dumps: Sequence[Path], name: str, scratch: Scratch, settings: Settings) -> Path:
    """They run in a process that can reach no other file, within limits that follow their size."""
    scripts, creating = {}, set()
    for dump in dumps:
        text = decode(read_bytes(dump, MAX_DUMP_BYTES), dump)
        scripts[dump] = scratch.place(dump.name, dump)
        scripts[dump].write_text(f"{text}\n", encoding="utf-8", newline="")
        creating |= {dump} if _CREATES_A_TABLE.search(text) else set()
    ordered = sorted(dumps, key=lambda dump: dump not in creating)
    size = sum(path.stat().st_size for path in scripts.values())
    room = (settings.copy_disk_mib << 20) + MAX_SCRIPT_GROWTH * size
    seconds = settings.sql_timeout + MAX_SCRIPT_SECONDS * (size >> 20)
    seconds = min(seconds, settings.load_timeout)
    source = dumps[0] if len(dumps) == 1 else dumps[0].parent
    database = scratch.place(f"{name}.sqlite", source)
    limits = (math.ceil(seconds) + 5, MAX_PROCESS_BYTES, room)
    command = python_command(script.__name__, database, *limits, *map(scripts.get, ordered))
    deadline, said = time.monotonic() + seconds, None
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=bare_environment(),
    ) as process:
        try:
            while said is None and time.monotonic() < deadline:
                scratch.stop_if_cancelled()
                try:
                    said, _ = process.communicate(timeout=_GLANCE_SECONDS)
                except subprocess.TimeoutExpired:
                    continue
        finally:
            process.kill()
    if said is None:
        raise FileError(source, f"its SQL was stopped after {seconds:g} s, the limit for its size.")
    if said:
        number, line, problem = json.loads(said)
        raise FileError(ordered[number], f"{problem}. It was read as SQLite's SQL.", line)
    if process.returncode:
        raise FileError(source, "SQLite stopped while it ran this SQL, perhaps for want of memory.")
    if not database.stat().st_size:
        raise FileError(source, "it creates no table.")
    return database
