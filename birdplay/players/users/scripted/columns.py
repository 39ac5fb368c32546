"""What a database's columns are called and what they hold, by its descriptions and its data."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sqlglot import exp

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.fact import BACKGROUND, NAMED, RELATED, SAID
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import meanings_by_column, parts_of


class Data(Protocol):
    """The database's rows, as far as the user looks at them."""

    def values(self, table: str) -> Mapping[str, Sequence[str]]:
        """Those of each column that has only a few."""

    def rows(self, query: exp.Select) -> Sequence[Sequence[str | None]]:
        """No rows, if it fails or has too many."""


_ABBREVIATIONS = {"avg": "average", "cnt": "count", "pct": "percent", "qty": "quantity"}
_FULL_NAME = re.compile(r"Full name: '([^']+)'\.?", re.IGNORECASE)
_BOILERPLATE = re.compile(r"Explanation:|Data type: \S+|Possible categories:|Example: .*")
_TABLE = re.compile(r'CREATE TABLE (?:\w+\.)?["`]?([^"`(]+?)["`]? ?\((.*?)\n\)', re.DOTALL)
_COLUMN = re.compile(r'^\s*(?!(?:PRIMARY|FOREIGN) KEY)("[^"]+"|\w+) (.+)', re.MULTILINE)
_BLANK = re.compile(r"(?i)\b(?:null|absent|missing)\b")
_MOST_SAMPLED = 16


@dataclass(eq=False)
class Column:
    """Or a field of a JSON column, whose name is then its path, with dots."""

    table: str
    name: str
    label: str
    meaning: str = ""
    type: str = ""
    values: dict[str, str] = field(default_factory=dict)
    """Each of the few texts that it holds, in lower case, with what people call it."""

    @property
    def is_key(self) -> bool:
        return words.split(self.name)[-1:] == ["id"]

    @property
    def is_amount(self) -> bool:
        numeric = re.match("num|dec|real|double|float|(big|small)?int|field", self.type)
        return bool(numeric) and not self.is_key

    @property
    def may_be_blank(self) -> bool:
        return "not null" not in self.type

    @property
    def when_blank(self) -> str:
        """What its meaning says of a blank."""
        return " ".join(filter(_BLANK.search, re.split(r"(?<=[.;])\s", self.meaning)))

    def keys(self, weight: float = 1.0) -> Iterator[tuple[str, float]]:
        short = ((value, gloss) for value, gloss in self.values.items() if value.count(" ") < 2)
        called = " ".join(
            f"{value} {gloss * (len(words.stems(gloss)) < 3)}" for value, gloss in short
        )
        texts = (NAMED, f"{self.label} {called}"), (SAID, self.name), (RELATED, self.meaning)
        for share, text in (*texts, (BACKGROUND, self.table)):
            yield from ((each, share * weight) for each in words.stems(text))


class Columns:
    def __init__(self, database: Database, tables: Sequence[str], data: Data | None) -> None:
        """Where tables share a column's name, those of `tables` come first."""
        found: dict[tuple[str, str], Column] = {}
        for table, body in _TABLE.findall(database.schema_text):
            for name, rest in _COLUMN.findall(body):
                key = table.lower(), name.strip('"').lower()
                found[key] = Column(*key, spelled_out(name), type=rest.lower())
        for (table, name), meaning in meanings_by_column(database.meanings).items():
            key = table.lower(), name.lower()
            column = found.setdefault(key, Column(*key, spelled_out(name)))
            found |= {(each.table, each.name): each for each in _described(column, meaning)}
        self.tables = {table for table, _ in found}
        sampled = sorted(self.tables, key=lambda each: (each not in tables, each))[:_MOST_SAMPLED]
        samples = {table: data.values(table) for table in sampled} if data else {}
        for table, columns in samples.items():
            for name, texts in columns.items():
                held = found.get((table, name.lower()))
                if held and re.match("text|.*char|$", held.type):
                    held.values = _values(texts, held.meaning)
        self.all = sorted(found.values(), key=lambda each: each.table not in tables)
        self._by_name = {each.name: each for each in reversed(self.all)}
        self._by_table = found

    def find(self, name: str, table: str = "") -> Column | None:
        return self._by_table.get((table.lower(), name.lower())) or self._by_name.get(name.lower())

    def label(self, identifier: str) -> str:
        bare = re.sub(r"^[pv]_", "", identifier)
        return column.label if (column := self.find(bare)) else spelled_out(bare)

    def named_in(self, text: str) -> list[Column]:
        found = map(self._by_name.get, dict.fromkeys(re.findall(r"\w+", text.lower())))
        return [each for each in found if each]


def spelled_out(identifier: str) -> str:
    return " ".join(_ABBREVIATIONS.get(word, word) for word in words.split(identifier))


def _described(column: Column, meaning: object) -> Iterator[Column]:
    sentence, fields = parts_of(meaning)
    if found := _FULL_NAME.search(sentence):
        column.label = found[1].lower()
    column.meaning = _BOILERPLATE.sub("", _FULL_NAME.sub("", sentence)).strip()
    yield column
    for name, each in fields.items():
        path = f"{column.name}.{name.lower()}"
        label = f"{column.label} ({spelled_out(path.partition('.')[2])})"
        label = re.sub(r" \([^()]*\)(?= \()", "", label)
        yield from _described(Column(column.table, path, label, type="field"), each)


def _values(texts: Sequence[str], meaning: str) -> dict[str, str]:
    found = {each.lower(): each for each in texts}
    codes = "|".join(re.escape(each.upper()) for each in found)
    called = {}
    for value, spelling in sorted(found.items()):
        # As in "CM corrective maintenance, INS an inspection and RET a retrofit."
        gloss = re.search(
            rf"\b{re.escape(value.upper())} (?:is |= )?(?:an? )?(?!or |and |{codes})([a-z].*?)"
            rf"(?:[.;]|(?:,| and) (?:{codes}|[A-Z]{{2,}})\b|$)",
            meaning,
        )
        called[value] = gloss[1] if gloss else value if value in meaning else spelling
    return called
