"""Send a reasoning model's tool calls back to it with the reasoning that led to them."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict

Message = dict[str, Any]
IN_MESSAGE = ("reasoning_content", "reasoning_details", "thinking_blocks")
"""Where DeepSeek and Kimi, OpenRouter, and LiteLLM put it."""
IN_CALL = ("extra_content", "thought_signature", "provider_specific_fields")
"""Where Gemini and its gateways put its signature."""
MOST_RECALLED_CHARACTERS = 1500
"""A model thinks at length, and all of it again may crowd out the rest."""
# Google gives this for a call that the model did not make.
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


class Reasoning(BaseModel):
    """What came with a tool call, as it came. It is for the same model's next prompts alone.

    It is stored with sessions, so a field may be added but never changed.
    """

    model_config = ConfigDict(frozen=True)

    model: str = ""
    text: str = ""
    call_id: str = ""
    """A signature may refer to it."""
    of_message: dict[str, Any] = {}
    of_call: dict[str, Any] = {}

    def restore(self, said: Message, result: Message, earlier: Sequence[Message]) -> list[Message]:
        """Put it back into a message with one tool call, and that of the call's result."""
        (call,) = said["tool_calls"]
        taken = {"", *(each.get("tool_call_id") for each in earlier)}
        call_id = call["id"] if self.call_id in taken else self.call_id
        calls = [call | self.of_call | {"id": call_id}]
        return [
            said | self.of_message | {"content": self.text or None, "tool_calls": calls},
            result | {"tool_call_id": call_id},
        ]


def removed(message: Message) -> Message:
    kept = _without(message, IN_MESSAGE)
    if calls := message.get("tool_calls"):
        kept["tool_calls"] = [_without(call, IN_CALL) for call in calls]
    return kept


def shortened(message: Message) -> Message:
    if isinstance(whole := message.get("reasoning_content"), str):
        return message | {"reasoning_content": whole[-MOST_RECALLED_CHARACTERS:]}
    return message


def filled_in(message: Message) -> Message:
    """For a step that somebody else took, as before a fork. Some servers take no empty text."""
    if message["role"] != "assistant" or message.get("reasoning_content"):
        return message
    return message | {"reasoning_content": " "}


def signed(message: Message) -> Message:
    calls = message.get("tool_calls")
    return message | {"tool_calls": [_UNSIGNED | call for call in calls]} if calls else message


def _without(fields: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}
