"""The cells of an Excel or OpenDocument workbook."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn
from xml.etree import ElementTree

from birdplay.errors import FileError
from birdplay.importing.unpacking import head, is_zip
from birdplay.settings import MAX_SHEET_CELLS, MAX_TABLES, MAX_WORKBOOK_BYTES

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
Cell = str | int | float | bool | date | datetime | time | timedelta
"""An empty cell is an empty text, and so is one that shows an error."""

_OLD_EXCEL = bytes.fromhex("d0cf11e0a1b11ae1")
_OPEN_DOCUMENT = b"opendocument.spreadsheet"
_CHUNK = 1 << 22
_LETTERS = rb'<(?:\w+:)?c [^>]*?(?<= )r="([A-Z]+)\d+"[^>/]*>'
_NUMBERS = rb'<(?:\w+:)?c [^>]*?(?<= )r="[A-Z]+(\d+)"[^>/]*>'
_STYLED = rb'<(?:\w+:)?c r="([A-Z]+)\d+"[^>/]*? s="(%b)"[^>/]*>'


def is_workbook(path: Path) -> bool:
    """By what it holds, since programs also give these endings to plain text."""
    if not path.is_file():
        return False
    start, is_named = head(path), path.suffix.lower() in SUFFIXES
    if not is_zip(path):
        return is_named and start.startswith(_OLD_EXCEL)
    try:
        with zipfile.ZipFile(path) as archive:
            return is_named or _OPEN_DOCUMENT in start or "xl/workbook.xml" in archive.namelist()
    except zipfile.BadZipFile:
        return is_named


def read_sheets(path: Path) -> Iterator[tuple[str, Iterator[list[Cell]]]]:
    """Each sheet's name and rows, from its row 1 and column A. An empty sheet has no rows."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    with _reading(path), path.open("rb") as file:
        _require_small(path)
        digits = _scan(path) if is_zip(path) else {}
        book = CalamineWorkbook.from_filelike(file)
        if len(book.sheet_names) > MAX_TABLES:
            raise FileError(path, f"it has more than the limit of {MAX_TABLES} sheets.")
        for each in book.sheets_metadata:
            if each.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(each.name)
                if sheet.height * sheet.width > MAX_SHEET_CELLS:
                    _refuse_cells(path, each.name)
                yield each.name, _rows(sheet, digits.get(each.name, {}))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    from python_calamine import CalamineError, PasswordError

    try:
        yield
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, SyntaxError, KeyError) as e:
        is_old = head(path).startswith(_OLD_EXCEL)
        # Excel wraps a workbook that has a password in the container of its old format.
        if isinstance(e, PasswordError) or (is_old and path.suffix.lower() != ".xls"):
            raise FileError(path, "this workbook has a password. Save it without one.") from None
        raise FileError(path, f"this workbook is damaged ({e}).") from None


def _require_small(path: Path) -> None:
    size = path.stat().st_size
    if is_zip(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(each.file_size for each in archive.infolist())
    if size > MAX_WORKBOOK_BYTES:
        problem = f"it unpacks to over the limit of {MAX_WORKBOOK_BYTES >> 20:,} MiB."
        raise FileError(path, f"{problem} Save its sheets as CSV.")


def _refuse_cells(path: Path, sheet: str) -> NoReturn:
    raise FileError(
        path,
        f"the sheet {sheet} spans over the limit of {MAX_SHEET_CELLS:,} cells. Delete any stray "
        "cell far from its table, or save it as CSV.",
    )


def _scan(path: Path) -> dict[str, dict[int, int]]:
    """For each sheet of an xlsx file, the columns whose format adds zeros, as 00000 does.

    It also measures each sheet. calamine makes room for the whole rectangle around the cells, and
    ends the process if there is none.
    """
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        styles = _padding_styles(archive)
        found: dict[str, dict[int, int]] = {}
        for name, member in _members(archive).items():
            if member not in archive.namelist():
                continue
            found[name], width, height = {}, 0, 0
            for text in _pieces(archive, member):
                width = max([width, *map(_column, set(re.findall(_LETTERS, text)))])
                height = max([height, *map(int, set(re.findall(_NUMBERS, text)))])
                if width * height > MAX_SHEET_CELLS:
                    _refuse_cells(path, name)
                padded = set(re.findall(_STYLED % b"|".join(styles), text)) if styles else ()
                found[name] |= {_column(letters) - 1: styles[style] for letters, style in padded}
        return found


def _members(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    return {
        sheet.get("name", ""): "xl/" + targets[link].lstrip("/").removeprefix("xl/")
        for sheet in sheets
        for key, link in sheet.attrib.items()
        if key.endswith("}id") and link
    }


def _padding_styles(archive: zipfile.ZipFile) -> dict[bytes, int]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {e.get("numFmtId"): e.get("formatCode", "") for e in styles.iterfind(".//{*}numFmt")}
    formats = (codes.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/*"))
    padding = re.compile(r'0((\\?-|"-")?0)+')  # Dashes as in Excel's own 00000-0000.
    return {b"%d" % n: code.count("0") for n, code in enumerate(formats) if padding.fullmatch(code)}


def _pieces(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """Cut between tags."""
    rest = b""
    with archive.open(member) as file:
        while chunk := file.read(_CHUNK):
            text, end, rest = (rest[-_CHUNK:] + chunk).rpartition(b">")
            yield text + end


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _rows(sheet: "CalamineSheet", digits: dict[int, int]) -> Iterator[list[Cell]]:
    if not sheet.start:
        return
    # A cell that is merged downwards says the same of each row.
    merged = {a: b[0] for a, b in sheet.merged_cell_ranges or () if a[1] == b[1]}
    columns = {column for _, column in merged}
    carried: dict[int, tuple[Cell, int]] = {}
    margin: list[Cell] = [""] * sheet.start[1]
    for number, cells in enumerate(sheet.iter_rows()):
        row = margin + cells
        for column in columns.intersection(range(len(row))) if columns else ():
            if (number, column) in merged:
                carried[column] = row[column], merged[number, column]
            elif column in carried and number <= carried[column][1]:
                row[column] = carried[column][0]
        for column, width in digits.items():
            cell = row[column] if column < len(row) else ""
            if type(cell) in (int, float) and re.fullmatch(r"\d+(\.0)?", str(cell)):
                row[column] = str(cell).removesuffix(".0").zfill(width)
        yield row
