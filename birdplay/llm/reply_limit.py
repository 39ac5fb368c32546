"""Lower the limit of a reply's tokens for a server that refuses it as too high.

Many refuse a prompt that fits their context window if the longest reply would not fit after it.
"""

import re

from birdplay.llm.responses import Response

_FEWEST_TOKENS = 16
_FEWEST_GUESSED = 128
_TOO_LONG = re.compile(
    "context.(length|size|window|limit)|too long|too many tokens|max_model_len|max_new_tokens"
    "|length of the messages"
)
_COUNTS_THE_REPLY = re.compile(r"max_(\w+_)?tokens|output tokens|completion")
_PROMPT_ALONE = re.compile("requested 0 output tokens")
_WINDOW = r"context length (?:is|of) (?P<window>\d+)"
_SUMS = [
    re.compile(each)
    for each in (
        # Older vLLM, OpenAI, DeepSeek, OpenRouter and SGLang
        rf"{_WINDOW}.*requested (?:about |a total of )?(?P<total>\d+) tokens",
        # Newer vLLM, unless it says "at least", which is only where it stopped counting
        rf"{_WINDOW}.*(?:has|contains) (?P<prompt>\d+) input tokens",
        # Text Generation Inference and Together
        r"must be <= (?P<window>\d+)\. given: (?P<prompt>\d+)",
        # Anthropic
        r"limit: (?P<prompt>\d+) \+ \d+ > (?P<window>\d+)",
    )
]
_CAP = re.compile(
    r"max_(?:\w+_)?tokens.*?(?:at most |less than or equal to `?|\[1, ?|\d > )(\d+)(?![\d -]*-)"
)


def is_too_long(response: Response) -> bool:
    """Whether the request overflows the context window."""
    refused = response.status in (400, 413, 422, 500)
    return refused and bool(_TOO_LONG.search(response.complaint.lower()))


class ReplyLimit:
    """That of one request. Each refusal lowers it, so the tries at it are bounded."""

    def __init__(self, wanted: int) -> None:
        self._wanted = wanted
        self.of_model: int | None = None
        """The most that the model writes after any prompt, if a refusal has said so."""
        self.reset()

    def reset(self) -> None:
        self.tokens: int | None = self._wanted
        """None leaves it to the server."""
        self.crowded = False
        """The prompt has left less room than was wanted."""
        self._lowest = self._wanted
        self._was_left_out = False

    def lower(self, refusal: Response) -> bool:
        """False if the refusal is about something else, or no limit would help."""
        if refusal.status not in (400, 413, 422, 500):
            return False
        complaint = refusal.complaint.lower()
        for sums in filter(None, (each.search(complaint) for each in _SUMS)):
            numbers = {name: int(number) for name, number in sums.groupdict().items()}
            prompt = numbers.get("prompt") or numbers["total"] - (self.tokens or 0)
            self.crowded = True
            return self._set(numbers["window"] - prompt - 1, _FEWEST_TOKENS)
        if (cap := _CAP.search(complaint)) and self._set(int(cap[1]), 1):
            self.of_model = self.tokens
            return True
        if not (is_too_long(refusal) and _COUNTS_THE_REPLY.search(complaint)):
            return False
        if _PROMPT_ALONE.search(complaint):
            return False
        self.crowded = True
        if self._was_left_out:
            return self._set(self._lowest // 2, _FEWEST_GUESSED)
        # Given no limit, vLLM takes all the room that is left, which is less than was asked for.
        self.tokens, self._was_left_out = None, True
        return True

    def _set(self, tokens: int, fewest: int) -> bool:
        if helps := fewest <= tokens < self._lowest:
            self.tokens = self._lowest = tokens
        return helps
