"""Notice a server that cuts a prompt to its context window, and answers as if it had read it all.

The only sign is its count of the prompt's tokens. Tokenisers differ, and some servers leave out
what they had cached, so a count that looks low is only a reason to test: words that are added
to a message must raise the count, and do not if that message is dropped or the window is full.
"""

import hashlib
import json
import math
import re
import secrets
import threading
from collections.abc import Callable, Sequence

from birdplay.llm.reasoning import Message

Count = Callable[[list[Message]], int]
"""Asks the server how many tokens it reads of a prompt. 0 if it does not say."""

_SMALLEST_WINDOW = 256
"""A lower count is a stand-in, or only what was not cached."""
_LOW = 0.85
_LOW_GROWTH = 0.7
_NEARLY_FULL = 0.96
_OLLAMAS_WINDOW = 4096
_PADDING = " because" * 32
_LEAST_PADDING_TOKENS = 12
_MOST_REMEMBERED = 1_000
# Tokenisers begin a new token at about each of these.
_PIECE = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+")


class Window:
    """What has been learnt of one server's counts. Safe for many threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: dict[bytes, int] = {}
        self._least, self._most = math.inf, 0
        self._scale = 1.0
        """Its tokens for each estimated one, where it has been found to need fewer."""
        self._longest_tested = 0
        self._omits_cached = False

    def was_cut(
        self, messages: Sequence[Message], read: int, count: Count, *, ollama: bool = False
    ) -> bool:
        """`read` is the count that came with the reply."""
        if read < _SMALLEST_WINDOW:
            return False
        size = estimate(messages)
        if self._is_suspect(messages, size, read, ollama):
            whole = count(_uncached(messages))
            if whole and _loses_padding(messages, whole, count):
                if _is_full(read) or count([{"role": "user", "content": "Hello"}]) != read:
                    return True
                self._scale = 0  # It gives every prompt the same count.
            with self._lock:
                self._scale = min(self._scale, (whole or read) / max(size, 1))
                self._longest_tested = max(self._longest_tested, size)
                self._omits_cached |= read < _LOW * whole
        with self._lock:
            self._least, self._most = min(self._least, read), max(self._most, read)
            self._counts[_digest(messages)] = read
            if len(self._counts) > _MOST_REMEMBERED:
                del self._counts[next(iter(self._counts))]
        return False

    def _is_suspect(self, messages: Sequence[Message], size: int, read: int, ollama: bool) -> bool:
        if not self._scale:
            return False
        if self._omits_cached:
            return _LOW * size > self._longest_tested
        if _is_full(read) or read < _LOW * self._scale * size:
            return True
        # Ollama drops as few whole messages as it must, which leaves a count just under the window.
        window = _next_window(max(self._most, read, _OLLAMAS_WINDOW))
        if size > self._longest_tested and read > window * (_LOW if ollama else _NEARLY_FULL):
            return True
        # Each turn adds a reply and its outcome to the prompt before.
        before = self._counts.get(_digest(messages[:-2]), 0)
        added = self._scale * estimate(messages[-2:])
        telling = before > 4 * _SMALLEST_WINDOW and (read != before or self._least < self._most)
        return telling and read < before + _LOW_GROWTH * added


def estimate(messages: Sequence[Message]) -> int:
    """A number of tokens that few tokenisers stay below."""
    texts = [message.get("content") or "" for message in messages]
    calls = [call for message in messages for call in message.get("tool_calls", ())]
    text = " ".join([*texts, *(call["function"]["arguments"] for call in calls)])
    return min(len(_PIECE.findall(text)), len(text) // 4)


def advice(messages: Sequence[Message], read: int, reply_tokens: int) -> str:
    """What happened and what to do, as the rest of a sentence that begins "The model server"."""
    enough = _next_window(2 * max(estimate(messages), read) + reply_tokens)
    return (
        f"cut the prompt to fit its context window, so the model read only {read:,} tokens of it. "
        f"Raise the server’s context length to {enough:,} tokens or more, and try again. "
        f"For Ollama, restart it with OLLAMA_CONTEXT_LENGTH={enough}"
    )


def _loses_padding(messages: Sequence[Message], whole: int, count: Count) -> bool:
    """Servers drop the oldest messages, or keep the first and drop those after it."""
    # Some chat templates leave out what the model itself said.
    places = [i for i, each in enumerate(messages) if each["role"] not in ("system", "assistant")]
    for place in places[:2]:
        padded = [dict(message) for message in messages]
        padded[place]["content"] += _PADDING
        if 0 < count(_uncached(padded)) < whole + _LEAST_PADDING_TOKENS:
            return True
    return False


def _uncached(messages: Sequence[Message]) -> list[Message]:
    """With a beginning that no cache holds."""
    first = f"{secrets.randbelow(10**9):09} {messages[0]['content']}"
    return [{**messages[0], "content": first}, *messages[1:]]


def _is_full(read: int) -> bool:
    """Windows are powers of two. A server cuts to one, or to half of one, give or take two."""
    return read >= 1000 and _next_window(read - 2) - read <= 2


def _next_window(tokens: int) -> int:
    return max(1024, 1 << (tokens - 1).bit_length())


def _digest(messages: Sequence[Message]) -> bytes:
    return hashlib.sha256(json.dumps(list(messages)).encode()).digest()
