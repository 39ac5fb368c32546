"""Tell when a text recites the gold."""

import re
from collections.abc import Sequence

from birdplay.db import lexer

_RECITED_TOKENS = 6
_TOKEN = re.compile(r"\d+\.\d+|\w+|[^\w\s]")


class Recital:
    def __init__(self, gold: Sequence[str]) -> None:
        self._runs = set()
        for statement in (each for sql in gold for each in lexer.split(sql)):
            tokens = _tokens(" ".join(statement.tokens))
            for start in range(max(1, len(tokens) - _RECITED_TOKENS + 1)):
                run = tokens[start : start + _RECITED_TOKENS]
                if any(map(str.isalpha, run)):
                    self._runs.add(f" {' '.join(run)} ")

    def is_in(self, text: str) -> bool:
        """Whether the text holds a whole statement of the gold, or six of its tokens in a row."""
        spoken = f" {' '.join(_tokens(text))} "
        return any(run in spoken for run in self._runs)


def _tokens(text: str) -> list[str]:
    # A string literal is one token: its words are data, which a user may well repeat.
    return _TOKEN.findall(re.sub(r"(?<!\w)'[^']*'", "'", text.lower()))
