"""A Spider database's columns and keys, as exact set match needs them."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from birdplay.errors import FileError
from birdplay.tasks.textfiles import read_records, validate

ColumnName = tuple[str, str]
"""A table and one of its columns, in lower case."""


class SpiderSchema(BaseModel, frozen=True):
    columns: tuple[ColumnName, ...]
    """In the order of `tables.json`, on which `linked` depends."""
    primary_keys: tuple[ColumnName, ...] = ()
    foreign_keys: tuple[tuple[ColumnName, ColumnName], ...] = ()
    """Each is a column, and then the one that it refers to."""

    @classmethod
    def read(cls, path: Path) -> Self:
        for line, record in read_records(path):
            return validate(cls, record, path, line)
        raise FileError(path, "the file is empty.")

    @cached_property
    def tables(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for table, column in self.columns:
            found.setdefault(table, []).append(column)
        return found

    @cached_property
    def linked(self) -> dict[ColumnName, ColumnName]:
        """For each column of a foreign key, the first of those that it is linked with.

        As in the evaluator, a key that bridges two groups joins the earlier, and they stay two.
        """
        groups: list[set[ColumnName]] = []
        for key in self.foreign_keys:
            if group := next((each for each in groups if each.intersection(key)), None):
                group.update(key)
            else:
                groups.append(set(key))
        place = {column: number for number, column in enumerate(self.columns)}
        firsts = (min(group, key=lambda c: (place.get(c, len(place)), c)) for group in groups)
        return {c: first for group, first in zip(groups, firsts, strict=True) for c in group}

    def renamed(self, new: Callable[[ColumnName], ColumnName]) -> "SpiderSchema":
        return SpiderSchema(
            columns=tuple(map(new, self.columns)),
            primary_keys=tuple(map(new, self.primary_keys)),
            foreign_keys=tuple((new(own), new(other)) for own, other in self.foreign_keys),
        )
