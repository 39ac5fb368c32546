"""Read what a server sent. The library checks none of it, and servers differ."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from birdplay.llm.reasoning import IN_CALL, IN_MESSAGE, Reasoning
from birdplay.llm.reply_text import split_reasoning
from birdplay.tasks.textfiles import storable

_MOST_OBJECT_STARTS = 200
_CUT_OFF = ("length", "max_tokens", "model_length")
_FAILED = ("error", "insufficient_system_resource")
_FILTERED = re.compile("content_filter|safety|recitation|prohibited|blocklist")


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
    refusal: str = ""
    """Why it has no text, if the model declined or a filter withheld it."""
    to_send_back: Reasoning | None = field(default=None, compare=False, repr=False)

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
    name: str | None = None
    arguments: Any = None


class _Call(BaseModel, extra="allow"):
    id: Any = None
    function: _Function = _Function()


class _Part(BaseModel):
    text: str | None = None
    thinking: "str | list[_Part] | None" = None


class _Message(BaseModel, extra="allow"):
    content: str | list[_Part | str] | None = None
    refusal: Any = None
    reasoning: Any = None
    reasoning_content: Any = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    """Gemini sends none if its filter struck, or if thinking took all the tokens."""
    finish_reason: str | None = None
    error: Any = None

    @model_validator(mode="after")
    def _is_an_answer(self) -> Self:
        if self.error or self.finish_reason in _FAILED or not (self.message or self.finish_reason):
            raise ValueError("the server failed midway")
        return self

    def reply(self, model: str) -> Reply:
        message, ending = self.message or _Message(), (self.finish_reason or "").lower()
        thought, text = split_reasoning(_joined(message.content))
        parts = message.content if isinstance(message.content, list) else []
        in_parts = "".join(_joined(each.thinking) for each in parts if isinstance(each, _Part))
        thought = thought or in_parts or message.reasoning_content or message.reasoning
        first = next((each for each in message.tool_calls or () if each.function.name), _Call())
        call, given = None, first.function.arguments or "{}"
        if name := first.function.name:
            call = ToolCall(name, given if isinstance(given, str) else json.dumps(given))
        filtered = "A content filter withheld the reply." * bool(_FILTERED.search(ending))
        back = Reasoning(
            model=model,
            text=text,
            call_id=str(first.id or ""),
            of_message=_given(message, IN_MESSAGE),
            of_call=_given(first, IN_CALL),
        )
        return Reply(
            text,
            thought.strip() if isinstance(thought, str) else "",
            call,
            cut_off=ending in _CUT_OFF,
            refusal=f"The model declined: {message.refusal}" if message.refusal else filtered,
            to_send_back=back if back.of_message or back.of_call else None,
        )


def _joined(parts: str | Sequence[_Part | str] | None) -> str:
    if isinstance(parts, str):
        return parts
    return "".join(each if isinstance(each, str) else each.text or "" for each in parts or ())


def _given(record: BaseModel, names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(record, name, None))}


class Tokens(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: Any = None
    completion_tokens_details: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    reasoning_tokens: Any = None

    @property
    def whole_prompt(self) -> int:
        """OpenAI's count includes what was cached. One that is below that plainly does not."""
        cached = _count(self.prompt_tokens_details, "cached_tokens", self.cache_read_input_tokens)
        counted = self.prompt_tokens or 0
        return counted + cached if cached > counted else counted

    @property
    def written(self) -> int:
        """With the reasoning, which OpenAI counts in the completion, and Gemini in the total."""
        said = self.completion_tokens or 0
        thought = _count(self.completion_tokens_details, "reasoning_tokens", self.reasoning_tokens)
        rest = (self.total_tokens or 0) - self.whole_prompt if self.prompt_tokens else 0
        if thought > said or (thought and rest >= said + thought):
            return said + thought
        return said if thought or self.cache_creation_input_tokens else max(said, rest)


def _count(details: Any, name: str, otherwise: Any) -> int:
    said = details.get(name) if isinstance(details, dict) else None
    return next((each for each in (said, otherwise) if isinstance(each, int)), 0)


class Body(BaseModel):
    usage: Tokens | None = None

    @classmethod
    def of(cls, text: str) -> Self | None:
        """None if it is something else. Half a surrogate pair in it does not spoil it."""
        with contextlib.suppress(ValueError):
            return cls.model_validate_json(text)
        with contextlib.suppress(ValueError, RecursionError):
            loose = json.dumps(json.loads(text, strict=False), ensure_ascii=False)
            return cls.model_validate_json(storable(loose))
        return None

    @property
    def tokens(self) -> tuple[int, int]:
        """Those that are paid for: in, and out."""
        return (self.usage.prompt_tokens or 0, self.usage.written) if self.usage else (0, 0)


class Completion(Body):
    choices: list[_Choice] = Field(min_length=1)
    system_fingerprint: Any = None

    @property
    def tokens_read(self) -> int:
        """0 if the server does not say."""
        return self.usage.whole_prompt if self.usage else 0

    @property
    def has_reasoning_content(self) -> bool:
        return any(each.message and each.message.reasoning_content for each in self.choices)

    def replies(self, model: str) -> list[Reply]:
        return [choice.reply(model) for choice in self.choices]


class _Vector(BaseModel):
    index: int | None = None
    embedding: list[float] = Field(min_length=1)


class Embeddings(Body):
    data: list[_Vector]

    @property
    def tokens(self) -> tuple[int, int]:
        usage = self.usage or Tokens()
        return usage.prompt_tokens or usage.total_tokens or 0, 0

    def vectors(self) -> list[list[float]]:
        return [each.embedding for each in sorted(self.data, key=lambda each: each.index or 0)]
