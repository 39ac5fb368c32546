"""Take a question apart: what it asks, what only leads up to that, and which phrase it is about."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

IDENTIFIER = re.compile(r"\b[^\W_]+_\w+")
_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!e\.g\.)(?<!i\.e\.)(?<!\.\.)\s+|\n")
_QUOTED = re.compile(r"[“\"‘]([^“”\"]+)[”\"’](?!\w)|(?<!\w)'([^']+)'(?!\w)")
_SINGLED_OUT = re.compile(
    r"\b(?:meant? by|define|definition of|meaning of|you (?:say|said)|called) ([^,:;?]{1,200})"
    r"|\bby ([^,:;?]{1,200}),? (?:do|did|are) you (?:mean|refer)"
    r"|\bdoes ([^,:;?]{1,200}?) (?:mean|refer|stand for)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Question:
    text: str
    """All of it, in respelled lower-case words."""
    asks: tuple[str, ...]
    """Likewise its sentences, without those of a preamble."""
    typed: str
    """The same sentences as they were typed."""
    phrases: tuple[str, ...]
    """What it quotes, or asks the meaning of."""

    @classmethod
    def read(cls, typed: str, respell: Callable[[str], str]) -> Self:
        sentences = _SENTENCE_END.split(typed.strip())
        first = next((n for n, each in enumerate(sentences) if "?" in each), 0)
        found = (*_QUOTED.findall(typed), *_SINGLED_OUT.findall(typed))
        return cls(
            text=respell(typed),
            asks=tuple(map(respell, sentences[first:])),
            typed=" ".join(sentences[first:]),
            phrases=tuple(respell("".join(groups)) for groups in found),
        )

    def asks_with(self, cue: re.Pattern[str]) -> bool:
        return any(map(cue.search, self.asks))
