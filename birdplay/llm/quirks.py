"""Find out what a server will not take, and leave it out."""

import re
from collections.abc import Set
from typing import Any

TOOLS = "tools"
# How servers name each optional parameter when they refuse it.
_NAMED = {
    "max_tokens": re.compile(r"max_tokens|max_completion_tokens"),
    "max_completion_tokens": re.compile(r"max_tokens|max_completion_tokens"),
    "temperature": re.compile("temperature"),
    "top_p": re.compile("top.p"),
    "seed": re.compile("seed"),
    "n": re.compile(r"(?<![\w\\/-])n(?![\w/-])|n_cmpl|completion choice"),
    "response_format": re.compile("response.format|json.schema|grammar|structured output"),
    TOOLS: re.compile(r"\btools?\b|tool.choice|tool.call|function.call"),
}
_TOO_LONG = re.compile("context.(length|size|window)|too long|too many tokens")


def without(body: dict[str, Any], refused: Set[str]) -> dict[str, Any]:
    """Newer OpenAI models want the same limit under another name, which older servers ignore."""
    if "max_tokens" in refused and "max_tokens" in body:
        body = {**body, "max_completion_tokens": body["max_tokens"]}
    return {name: value for name, value in body.items() if name not in refused}


def blame(status: int, complaint: str, body: dict[str, Any]) -> tuple[set[str], set[str]]:
    """The parameter that an error names; or else suspects: first the small things, then tools."""
    complaint = complaint.lower()
    # llama.cpp refuses some parameters with a 500.
    if status not in (400, 422, 500, 501) or _TOO_LONG.search(complaint):
        return set(), set()
    named = [name for name in _NAMED if name in body and _NAMED[name].search(complaint)]
    if named or status >= 500:
        return set(named[:1]), set()
    small = set(_NAMED) - {TOOLS}
    return set(), small if small & set(body) else {TOOLS} & set(body)
