"""Read what a server sent. The library checks none of it, and servers differ."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from birdplay.llm.reply_text import split_reasoning

_MOST_OBJECT_STARTS = 200


class UnusableReplyError(Exception):
    """Raised by whoever reads a reply. Its message tells the model what to mend."""


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str


@dataclass(frozen=True)
class Reply:
    text: str
    reasoning: str = ""
    tool_call: ToolCall | None = None
    """The first, if the model made several."""
    cut_off: bool = False

    def objects(self) -> Iterator[dict[str, Any]]:
        """The JSON objects in the text, whatever prose or fences surround them."""
        decoder, end = json.JSONDecoder(strict=False), 0
        for brace in list(re.finditer(r'\{\s*"', self.text))[:_MOST_OBJECT_STARTS]:
            if brace.start() >= end:
                try:
                    found, end = decoder.raw_decode(self.text, brace.start())
                except (ValueError, RecursionError):
                    continue
                yield found


class _Function(BaseModel):
    name: str
    arguments: str | dict[str, Any] | None = None


class _Call(BaseModel):
    function: _Function


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning: Any = None
    reasoning_content: Any = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None

    def reply(self) -> Reply:
        message = self.message
        content = message.content or ""
        text = content if isinstance(content, str) else "".join(part.text for part in content)
        reasoning, text = split_reasoning(text)
        reasoning = reasoning or message.reasoning_content or message.reasoning
        call = None
        if message.tool_calls:
            function = message.tool_calls[0].function
            given = function.arguments or "{}"
            call = ToolCall(function.name, given if isinstance(given, str) else json.dumps(given))
        reasoning = reasoning.strip() if isinstance(reasoning, str) else ""
        return Reply(text, reasoning, call, self.finish_reason == "length")


class Tokens(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: Any = None
    cache_read_input_tokens: Any = None

    @property
    def whole_prompt(self) -> int:
        """OpenAI's count includes what was cached. One that is below that plainly does not."""
        details = self.prompt_tokens_details
        said = details.get("cached_tokens") if isinstance(details, dict) else None
        cached = next((n for n in (said, self.cache_read_input_tokens) if isinstance(n, int)), 0)
        counted = self.prompt_tokens or 0
        return counted + cached if cached > counted else counted


class Body(BaseModel):
    usage: Tokens | None = None


class Completion(Body):
    choices: list[_Choice] = Field(min_length=1)
    system_fingerprint: Any = None

    @property
    def tokens_read(self) -> int:
        """0 if the server does not say."""
        return self.usage.whole_prompt if self.usage else 0

    def replies(self) -> list[Reply]:
        return [choice.reply() for choice in self.choices]


class _Vector(BaseModel):
    index: int = 0
    embedding: list[float] = Field(min_length=1)


class Embeddings(Body):
    data: list[_Vector]

    def vectors(self) -> list[list[float]]:
        return [each.embedding for each in sorted(self.data, key=lambda each: each.index)]
