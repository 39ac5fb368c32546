"""Print for people or as JSON. Text from datasets and databases is never taken for markup."""

import contextlib
import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import typer
from rich.cells import cell_len, chop_cells

from birdplay.errors import FileError, require_new, trouble
from birdplay.options import with_flags

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_GAP = "   "
_WIDEST_PADDING = 200
"""In a file or a pipe no cell is folded, and one long cell must not pad every other row."""


def printable(text: str) -> str:
    """With control characters spelled out, so that no text can drive the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str) -> None:
    print(printable(text), flush=True)


def aside(text: str) -> None:
    print(printable(text), file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        line = f"Warning: {printable(with_flags(warning))}"
        coloured = sys.stderr.isatty() and not os.getenv("NO_COLOR")
        print(typer.style(line, "yellow") if coloured else line, file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console  # Most commands draw no bar.
    from rich.progress import Progress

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


def write_file(path: Path, content: bytes) -> None:
    """All or nothing, and never over anything."""
    from birdplay.tasks.textfiles import write_whole  # Pydantic would slow `--help` down.

    with writing(path):
        write_whole(path, content)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """For a block that makes the new file or folder."""
    require_new(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise FileError(path, f"cannot be written: {trouble(error)}.") from None


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rich's own tables take 0.3 ms a cell, which is half a minute for a long result."""
    table = [
        [("NULL" if cell is None else printable(str(cell))).split("\n") for cell in row]
        for row in (header, *rows)
    ]
    columns = zip_longest(*table, fillvalue=[""])
    widths = [max(cell_len(line) for cell in column for line in cell) for column in columns]
    if sys.stdout.isatty():
        widths = _narrowed(widths, shutil.get_terminal_size().columns)
        table = [list(map(_folded, row, widths)) for row in table]
    else:
        widths = [min(width, _WIDEST_PADDING) for width in widths]
    head, *body = (_row(row, widths) for row in table)
    dash = "─" if (sys.stdout.encoding or "utf").lower().startswith("utf") else "-"
    rule = dash * (sum(widths) + len(_GAP) * (len(widths) - 1))
    print("\n".join([head, rule, *body]), flush=True)


def _narrowed(widths: list[int], room: int) -> list[int]:
    """Narrow the widest columns until all fit. Each keeps two cells, for one wide character."""
    room -= len(_GAP) * (len(widths) - 1)
    most = next((n for n in range(room, 2, -1) if sum(min(n, w) for w in widths) <= room), 2)
    return [min(width, most) for width in widths]


def _folded(lines: list[str], width: int) -> list[str]:
    if all(cell_len(line) <= width for line in lines):
        return lines
    # textwrap breaks between words, but takes every character to be one place wide.
    wrapped = (part for line in lines for part in textwrap.wrap(line, width) or [""])
    return [piece for part in wrapped for piece in chop_cells(part, width) or [""]]


def _row(cells: list[list[str]], widths: list[int]) -> str:
    lines = []
    for line in zip_longest(*cells, fillvalue=""):
        padded = zip(line[:-1], widths, strict=False)
        lines.append(_GAP.join([*(t + " " * (w - cell_len(t)) for t, w in padded), line[-1]]))
    return "\n".join(lines)
