"""One file's or sheet's table, with every cell as text, whatever it came from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from birdplay.errors import FileError, InputError
from birdplay.importing.sheets.engine import Engine
from birdplay.settings import MAX_COLUMNS, MAX_TABLE_BYTES


def too_large(path: Path) -> FileError:
    return FileError(path, f"its table is over the limit of {MAX_TABLE_BYTES >> 20:,} MiB.")


@dataclass(frozen=True)
class Origin:
    path: Path
    sheet: str | None = None

    def at(self, line: int | None = None, *, short: bool = False) -> str:
        parts = [self.path.name if short else str(self.path)]
        if self.sheet:
            parts.append(f"sheet {self.sheet}")
        if line:
            parts.append(f"{'line' if self.sheet is None else 'row'} {line}")
        return ", ".join(parts)

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.at(line)}: {problem}")

    def require_narrow(self, width: int) -> None:
        if width > MAX_COLUMNS:
            raise self.error(f"it has {width:,} columns, over the limit of {MAX_COLUMNS:,}.")


@dataclass
class Grid(ABC):
    engine: Engine
    origin: Origin
    headers: list[str] = field(default_factory=list)
    relation: str = ""
    """SQL for its rows, whose columns are c0, c1 and so on."""
    types: dict[int, str] = field(default_factory=dict)
    """Of the columns for which the file states one."""
    with_points: set[int] = field(default_factory=set)
    """The columns whose decimal mark is known to be a point."""
    is_comma_separated: bool = False
    needs_escapes: bool = True
    """Whether a cell may hold a tab, a line end or a backslash."""
    units: dict[int, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def select(self, columns: Sequence[str], rest: str = "") -> list[tuple[Any, ...]]:
        return self.run(f"SELECT {', '.join(columns)} FROM {self.relation} {rest}")

    def run(self, query: str) -> list[tuple[Any, ...]]:
        with self._explained():
            return self.engine.rows(query)

    def stream(self, text: str) -> Iterator[memoryview]:
        """`text` is SQL for what each row gives."""
        with self._explained():
            yield from self.engine.stream(f"SELECT {text} FROM {self.relation}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            self.engine.check()
            self.explain()
            raise self.origin.error(f"cannot be read ({str(error).splitlines()[0]}).") from None

    def explain(self) -> None:  # noqa: B027
        """After a query has failed, raise an error that names the line, if one can be found."""

    @abstractmethod
    def line_of(self, column: int, cell: str | None, skip: int = 0) -> int | None:
        """Where the column first holds this cell, after `skip` others. None is an empty cell."""
