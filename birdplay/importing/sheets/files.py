"""Which files are spreadsheets."""

import re
from collections.abc import Iterator
from pathlib import Path

from birdplay.importing.sheets import workbook
from birdplay.importing.unpacking import head
from birdplay.tasks import layout

_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".csv.gz", ".tsv.gz", ".parquet", *workbook.SUFFIXES)
_DESCRIPTIONS = "database_description"
_MOST_DEPTH = 3
_SQL = re.compile(rb"(?im)^\W*(select|with|create|insert|set|copy|drop)\s|^--")


def has_the_name(path: Path) -> bool:
    """Excel keeps a ~$ file beside each workbook that is open."""
    is_data = not path.name.startswith("~$") and _DESCRIPTIONS not in path.parts[-2:-1]
    return is_data and path.name.lower().endswith((*_SUFFIXES, ".txt"))


def is_parquet(path: Path) -> bool:
    return head(path).startswith(b"PAR1") or path.suffix.lower() == ".parquet"


def is_spreadsheet(path: Path) -> bool:
    if path.suffix.lower() == ".txt":
        return _is_tabular(head(path, 1 << 16).replace(b"\0", b""))
    return path.name.lower().endswith(_SUFFIXES) or is_parquet(path) or workbook.is_workbook(path)


def _is_tabular(start: bytes) -> bool:
    """Excel saves tab-separated text as .txt, which is also the ending of notes and of SQL."""
    lines = [line for line in start.splitlines() if line.strip()][:5]
    if len(lines) < 2 or _SQL.search(start):
        return False
    counts = ({len(re.findall(mark, line)) for line in lines} for mark in (b"\t", b";", rb",\S"))
    return any(len(each) == 1 and each != {0} for each in counts)


def spreadsheets_in(path: Path, depth: int = _MOST_DEPTH) -> Iterator[Path]:
    """The file itself, or those in a folder and in the folders near its top."""
    if path.is_file() and is_spreadsheet(path):
        yield path
    for entry in layout.entries(path).values():
        if entry.is_dir() and depth > 1:
            yield from spreadsheets_in(entry, depth - 1)
        elif entry.is_file() and has_the_name(entry) and is_spreadsheet(entry):
            yield entry
