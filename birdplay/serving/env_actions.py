"""Read an environment's action, in the forms in which models and their clients give one."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from birdplay.llm.replies import Reply
from birdplay.llm.reply_text import split_reasoning
from birdplay.session.actions import Action
from birdplay.settings import MAX_ENV_CHARACTERS
from birdplay.tasks.textfiles import explain, storable


def read_action(action: object) -> Action | str:
    """Or why it is none."""
    if isinstance(action, str | bytes):
        if len(action) > MAX_ENV_CHARACTERS:
            return f"it is longer than the limit of {MAX_ENV_CHARACTERS:,} characters."
        try:
            action = json.loads(action, strict=False)
        except (ValueError, RecursionError) as error:
            if not (isinstance(action, str) and (action := _first_call_in(action))):
                return f"it is not JSON ({error})."
    if not isinstance(action, Mapping):
        return "it is not a JSON object."
    try:
        return Action.model_validate(_fields(action))
    except ValidationError as error:
        return storable(explain(error))


def _first_call_in(text: str) -> Mapping[str, Any] | None:
    """One that the model only considers, in its reasoning, is not taken."""
    found = Reply(split_reasoning(text)[1]).objects()
    return next((each for each in found if "tool" in _fields(each)), None)


def _fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """A tool call has `name` and `arguments`, which OpenAI's API wraps and gives as JSON text."""
    call = given["function"] if isinstance(given.get("function"), Mapping) else given
    fields = dict(given)
    if "tool" not in given and "name" in call:
        fields = {"tool": call["name"], "args": call.get("arguments")}
    if isinstance(args := fields.get("args"), str):
        with contextlib.suppress(ValueError, RecursionError):
            fields["args"] = json.loads(args or "{}", strict=False)
    return fields
