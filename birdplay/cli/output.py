"""Print for people or as JSON. Text from datasets and databases is never taken for markup."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from birdplay.errors import FileError, trouble

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """With control characters spelled out, so that no text can drive the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str) -> None:
    Console().print(Text(printable(text)), soft_wrap=True)


def aside(text: str) -> None:
    Console(stderr=True).print(Text(printable(text)), soft_wrap=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        Console(stderr=True).print(Text(f"Warning: {printable(warning)}", "yellow"), soft_wrap=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, allow_nan=False))


def done(document: dict[str, Any], sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(document)
    else:
        say(sentence)


def require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise FileError(path, "it exists already. Name a new file.")


def write_file(path: Path, content: bytes) -> None:
    """All or nothing, and never over anything."""
    from birdplay.tasks.textfiles import write_whole  # Pydantic would slow `--help` down.

    require_new(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    except OSError as error:
        raise FileError(path, f"cannot be written: {trouble(error)}.") from None


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text("NULL" if cell is None else printable(str(cell))) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=10_000)).print(table)
