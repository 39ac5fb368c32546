"""Find out what a server will not take, or cannot do without, and adapt a request to it.

A quirk is the name of a parameter to leave out, or one of the changes that are named here.
"""

import re
from collections.abc import Set
from typing import Any

from birdplay.llm import reasoning
from birdplay.llm.reply_limit import is_too_long
from birdplay.llm.responses import Response

TOOLS = "tools"
SHORT_REASONING = "short reasoning"
_TAKES_NO_REASONING = "takes no reasoning"
_NEEDS_REASONING = "needs reasoning"
_NEEDS_SIGNATURES = "needs signatures"
_TOOLS_OR_REASONING = "tools or reasoning"
_OF_MESSAGES = {
    _TAKES_NO_REASONING: reasoning.removed,
    SHORT_REASONING: reasoning.shortened,
    _NEEDS_REASONING: reasoning.filled_in,
    _NEEDS_SIGNATURES: reasoning.signed,
}
_LACKS = "(?=.*(missing|passed back|required|preserved))"
_NAMES_REASONING = re.compile("|".join([*reasoning.IN_MESSAGE, *reasoning.IN_CALL, "signature"]))
# How servers name each quirk. Those that are about tool calls come before the tools themselves.
_NAMED = {
    _NEEDS_REASONING: re.compile(f"^{_LACKS}.*reasoning.content"),
    _NEEDS_SIGNATURES: re.compile(f"^{_LACKS}.*thought.?signature"),
    _TOOLS_OR_REASONING: re.compile("reasoning.effort"),
    "max_tokens": re.compile(r"max_tokens|max_completion_tokens"),
    "max_completion_tokens": re.compile(r"max_tokens|max_completion_tokens"),
    "temperature": re.compile("temperature"),
    "top_p": re.compile("top.p"),
    "seed": re.compile("seed"),
    "n": re.compile(r"(?<![\w\\/-])n(?![\w/-])|n_cmpl|completion choice|multiple candidates"),
    "response_format": re.compile("response.format|json.schema|grammar|structured output"),
    TOOLS: re.compile(r"\btools?\b|tool.choice|tool.call|function.call"),
}
_SMALL = _NAMED.keys() - {*_OF_MESSAGES, _TOOLS_OR_REASONING, TOOLS}
_DEEPSEEKS_OWN = re.compile(r"deepseek-(reasoner|chat|flash|pro|v\d)")


def adapted(body: dict[str, Any], quirks: Set[str]) -> dict[str, Any]:
    # Newer OpenAI models want the same limit under another name, which older servers ignore.
    if "max_tokens" in quirks and "max_tokens" in body:
        body = body | {"max_completion_tokens": body["max_tokens"]}
    if _TOOLS_OR_REASONING in quirks and TOOLS in body:
        body = body | {"reasoning_effort": "none"}
    for quirk, change in _OF_MESSAGES.items():
        if quirk in quirks and "messages" in body:
            body = body | {"messages": [change(each) for each in body["messages"]]}
    return {name: value for name, value in body.items() if name not in quirks}


def changes(quirk: str, body: dict[str, Any]) -> bool:
    return adapted(body, {quirk}) != body


def blame(refusal: Response, body: dict[str, Any], tried: Set[str]) -> tuple[set[str], set[str]]:
    """The quirk that an error names; or else suspects: reasoning, small things, and then tools."""
    if is_too_long(refusal):
        return set(), {SHORT_REASONING} - tried if changes(SHORT_REASONING, body) else set()
    # llama.cpp refuses some parameters with a 500.
    if refusal.status not in (400, 422, 500, 501) or refusal.refuses_key or refusal.quota_is_spent:
        return set(), set()
    complaint = refusal.complaint[:2000].lower()
    left = [q for q in (*_NAMED, _TAKES_NO_REASONING) if q not in tried and changes(q, body)]
    named = [each for each in left if each in _NAMED and _NAMED[each].search(complaint)][:1]
    # It may be only one signature that is stale, so this is a suspect even when it is named.
    if _TAKES_NO_REASONING in left and not {*named} & _OF_MESSAGES.keys():
        unexplained = not named and refusal.status < 500
        if unexplained or _NAMES_REASONING.search(complaint):
            return set(), {_TAKES_NO_REASONING}
    if named or refusal.status >= 500:
        return set(named), set()
    return set(), _SMALL if _SMALL & {*left} else {TOOLS} & {*left}


def temperature_in_effect(body: dict[str, Any], *, thought: bool) -> float | None:
    """None where the server chose its own. While it thinks, DeepSeek's takes one and ignores it."""
    return None if thought and _DEEPSEEKS_OWN.match(body["model"]) else body.get("temperature")
