"""Store prompts by paragraph, each once, since most prompts repeat the whole schema."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

_BREAK = "\n\n"


class _Call(Protocol):
    @property
    def prompt(self) -> Sequence[int]: ...


class Passages:
    """For a record that has the field `passages`."""

    if TYPE_CHECKING:
        passages: list[str]

    def prompt_of(self, call: _Call) -> str:
        return _BREAK.join(self.passages[place] for place in call.prompt)

    def keep_prompt(self, prompt: str) -> tuple[int, ...]:
        places = self._places
        for passage in (passages := prompt.split(_BREAK)):
            if passage not in places:
                places[passage] = len(self.passages)
                self.passages.append(passage)
        return tuple(places[passage] for passage in passages)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {passage: place for place, passage in enumerate(self.passages)}
