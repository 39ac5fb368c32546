"""A Gymnasium space that holds any Unicode text, and can cross to a vector env's processes."""

import multiprocessing
import string
from collections.abc import Sequence
from typing import Any

from gymnasium.spaces import Text
from gymnasium.vector import utils

_LONGEST_SAMPLE = 80
_BYTES_A_CHARACTER = 4


class Unicode(Text):
    """Gymnasium's own `Text` must list its characters. Here those serve only for samples."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is None and probability is None:
            mask = int(self.np_random.integers(_LONGEST_SAMPLE)), None
        return super().sample(mask, probability)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"Unicode({self.max_length})"


class _SharedTexts(Sequence[str]):
    """A vector env reads its shared memory once, and copies what it got at every step."""

    def __init__(self, memory: Any) -> None:
        self._memory = memory

    def __len__(self) -> int:
        return len(self._memory)

    def __getitem__(self, index: Any) -> Any:
        size, data = self._memory[index]
        return data[: size.value].decode(errors="surrogatepass")

    def __deepcopy__(self, _: object) -> tuple[str, ...]:
        return tuple(self)


@utils.create_shared_memory.register(Unicode)
def _create(space: Unicode, n: int = 1, ctx: Any = multiprocessing) -> Any:
    room = space.max_length * _BYTES_A_CHARACTER
    return [(ctx.RawValue("q"), ctx.RawArray("c", room)) for _ in range(n)]


@utils.read_from_shared_memory.register(Unicode)
def _read(space: Unicode, shared_memory: Any, n: int = 1) -> Any:
    return _SharedTexts(shared_memory)


@utils.write_to_shared_memory.register(Unicode)
def _write(space: Unicode, index: int, value: str, shared_memory: Any) -> None:
    (size, data), encoded = shared_memory[index], value.encode(errors="surrogatepass")
    data.raw, size.value = encoded, len(encoded)
