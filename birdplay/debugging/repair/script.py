"""SQL as text and words. Nothing here parses, so it serves for SQL that cannot be parsed too."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from birdplay.tasks.spans import Span

_NAME = r"""(?:"(?:[^"]|"")*"|`[^`]*`|[^\W\d][\w$]*)"""
_WORD = re.compile(
    rf"""(?P<comment>--[^\n]*|/\*.*?\*/)|'(?:[^']|'')*'|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"""
    rf"|{_NAME}(?:\.(?:{_NAME}|\*))*|->>?|\#>>?|<>|[<>!=]=|\|\||::|\S",
    re.DOTALL,
)
_TRAILING_COMMENT = re.compile(r"[ \t]*--[^\r\n]*")
_GRAMMAR = frozenset(
    "SELECT FROM WHERE GROUP HAVING ORDER BY AS AND ON JOIN INNER WHEN THEN ELSE END".split()  # noqa: SIM905
)


class Word(NamedTuple):
    """A token, or a qualified name as a whole."""

    text: str
    """In upper case, unless it is quoted."""
    start: int
    end: int


def words_of(sql: str) -> list[Word]:
    return [
        Word(found[0] if found[0][-1] in "'\"" else found[0].upper(), *found.span())
        for found in _WORD.finditer(sql)
        if not found["comment"]
    ]


def substance(words: list[Word]) -> int:
    """How many names, values and functions there are, apart from aliases."""
    texts = [word.text for word in words]
    return sum(
        (text[-1].isalnum() or text[-1] in "'\"`")
        and text not in _GRAMMAR
        and before != "AS"
        and (earlier not in ("FROM", "JOIN") or before == "(")
        for earlier, before, text in zip(["", "", *texts], ["", *texts], texts, strict=False)
    )


def depth(words: list[Word]) -> tuple[int, int]:
    """Of parentheses: the lowest on the way, and that at the end."""
    found = list(accumulate(((w.text == "(") - (w.text == ")") for w in words), initial=0))
    return min(found), found[-1]


def is_balanced(words: list[Word]) -> bool:
    return depth(words) == (0, 0)


def within(inner: Span, outer: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def covering(*spans: Span) -> Span:
    return min(span[0] for span in spans), max(span[1] for span in spans)


class Script:
    def __init__(self, sql: str) -> None:
        self.sql = sql
        self.words = words_of(sql)
        self._starts = [word.start for word in self.words]

    def __getitem__(self, span: Span) -> str:
        return self.sql[span[0] : span[1]]

    def words_in(self, span: Span) -> list[Word]:
        return self.words[bisect_left(self._starts, span[0]) : bisect_left(self._starts, span[1])]

    def before(self, position: int) -> Word:
        index = bisect_left(self._starts, position)
        return self.words[index - 1] if index else Word("", 0, 0)

    def after(self, position: int) -> Word:
        index = bisect_left(self._starts, position)
        return self.words[index] if index < len(self.words) else Word("", position, position)

    def flat(self, span: Span) -> str:
        """On one line, and without comments."""
        text = self[span]
        if "\n" not in text and "/*" not in text:
            return text
        parts, reached = [], span[0]
        for word in self.words_in(span):
            parts += [" " * (word.start > reached), self.sql[word.start : word.end]]
            reached = word.end
        return "".join(parts) + " " * (reached < span[1])

    def comments(self, span: Span) -> str:
        """Those in the span, as text that can stand between any two words."""
        found = (each["comment"] for each in _WORD.finditer(self.sql, *span))
        return "".join(f" {text}" + "\n" * text.startswith("--") for text in found if text)

    def past_comment(self, position: int) -> int:
        found = _TRAILING_COMMENT.match(self.sql, position)
        return found.end() if found else position

    def keyword(self, text: str) -> str:
        """In the writer's letter case."""
        return text.lower() if self._is_lower else text

    def space_before(self, position: int) -> str:
        """The line break and indentation before a word that begins a line, or else a space."""
        _, newline, indentation = self.sql[self.before(position).end : position].rpartition("\n")
        return newline + indentation if newline and not indentation.strip() else " "

    @cached_property
    def _is_lower(self) -> bool:
        return bool(self.words) and self.sql[self.words[0].start].islower()
