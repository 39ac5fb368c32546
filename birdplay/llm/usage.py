"""What calls to a model took."""

import threading
from collections.abc import Iterable
from operator import not_
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

FALLBACKS = {
    "json": "acted in JSON, because it or its server did not take tools",
    "no_reasoning": "ran with its reasoning off, which its server requires with tools",
}
"""What a model had to do otherwise than it was asked to, which may bear on its score."""


class Usage(BaseModel):
    """It is stored with sessions, so a field may be added but never changed."""

    model_config = ConfigDict(frozen=True)

    calls: int = 0
    """Requests sent, those that failed included."""
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    cost: float | None = None
    """In the currency of the prices. None if no call had prices."""
    temperatures: Annotated[tuple[float | None, ...], PlainSerializer(list)] = ()
    """Those of the chats that were answered. None where it had to be left to the server."""
    fallbacks: Annotated[tuple[str, ...], PlainSerializer(list)] = Field((), exclude_if=not_)
    """The keys of `FALLBACKS` that were needed."""

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        temperatures = {*self.temperatures, *other.temperatures}
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            seconds=self.seconds + other.seconds,
            cost=sum(costs) if costs else None,
            temperatures=tuple(sorted(temperatures, key=lambda each: (each is None, each))),
            fallbacks=tuple(sorted({*self.fallbacks, *other.fallbacks})),
        )

    def __str__(self) -> str:
        calls = f"{self.calls:,} call{'s' * (self.calls != 1)}"
        tokens = f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out"
        cost = "" if self.cost is None else f", ${self.cost:.4f}"
        return f"{calls}, {tokens}, {self.seconds:,.1f} s{cost}"


def total(usages: Iterable[Usage | None]) -> Usage:
    return sum(filter(None, usages), Usage())


class Meter:
    """Adds up usage as it happens, so that the sum is known even when the work fails."""

    def __init__(self) -> None:
        self.usage = Usage()
        self._lock = threading.Lock()

    def add(self, usage: Usage) -> None:
        with self._lock:
            self.usage += usage
