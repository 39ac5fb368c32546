"""What a file of predictions says, before it meets a dataset."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from birdplay.llm.reply_text import find_sql

Keys = Literal["id", "position"]
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|[^\W_]+|#")
_NAME = re.compile(
    r"\b(?!(?:select|from|where|and|not|join|inner|left|group|order|having|limit|distinct|count"
    r"|sum|avg|min|max|asc|desc|case|when|then|else|end|cast|real|null|like|with|sql)\b)[a-z_]\w\w+"
)
_STATEMENT = re.compile(
    r"""(?>[\s(]|--[^\n]*+|/\*.*?\*/)*+
      (?: select[\s*(]\s*\S | with\s.{1,200}?\bas\s*\( | insert\s+(?:or\s+\w+\s+)?into\s
        | update\s.{1,200}?\sset\s | delete\s+from\s | values\s*\( | do\s+\$ | begin\s*;
        | (?:create|alter|drop)\s+(?:\w+\s+){0,3}?
          (?:table|view|index|function|procedure|trigger|type|sequence|domain)\s )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


@dataclass(frozen=True)
class Prediction:
    sql: tuple[str, ...] = ()
    """Empty where the model gave none, and where it is in one of the `fields`."""
    key: str = ""
    database: str = ""
    question: str = ""
    """All three are blank where the file names none."""
    line: int = 0
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The texts under each other name of a record or a table."""
    is_gap: bool = False
    """An empty line or row, which may stand for a task or be only spacing."""
    other_keys: Mapping[str, str] = field(default_factory=dict)
    """The fields that could be its id, though they have none of the usual names."""

    @cached_property
    def names(self) -> list[set[str]]:
        """Those in each of its texts that has any."""
        texts = (" ".join(each) for each in (self.sql, *self.fields.values()))
        return list(filter(None, (names_in(find_sql(text).sql) for text in texts)))


@dataclass(frozen=True)
class PredictionFile:
    entries: list[Prediction]
    keys: Keys | None
    """How its form is usually matched. None where a key may be an id or a position."""
    unit: str = "line"
    """What an entry's `line` counts."""
    notes: tuple[str, ...] = ()
    """What reading it had to guess."""


def words_of(name: str) -> tuple[str, ...]:
    """The same for `predictedSQL`, `PREDICTED SQL` and `predicted_sql`."""
    return tuple(word.lower() for word in _WORD.findall(name))


def only_count(keys: Sequence[str]) -> bool:
    """Whether they merely number the rows, as pandas does, and would hide that one was lost."""
    counts = ([str(n + start) for n in range(len(keys))] for start in (0, 1))
    return bool(keys) and list(keys) in counts


def names_in(sql: str) -> set[str]:
    """Roughly its tables, columns and values."""
    return set(_NAME.findall(sql.lower()))


def holds_sql(text: str) -> bool:
    """Whether it is a statement, or a reply with one. A model's prose is not."""
    return bool(_STATEMENT.match(text) or _STATEMENT.match(find_sql(text).sql))
