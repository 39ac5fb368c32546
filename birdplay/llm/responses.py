"""What came of one request, and what a failure means."""

import json
import re
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from birdplay.tasks.textfiles import storable

_BAD_KEY = re.compile("api key not valid|pass a valid api key|api_key_invalid", re.IGNORECASE)
# Gemini words a limit for the minute just as OpenAI words a spent quota, so only codes tell.
_NO_CREDIT = re.compile(
    r"insufficient.(quota|balance|credit)|credit.balance|billing_(hard_limit|not_active)"
    r"|exceeded_current_quota|spend(ing)?.(limit|cap)|limit: 0\b",
    re.IGNORECASE,
)
_DAILY = re.compile("per.?day|daily", re.IGNORECASE)
_OVER_THE_RATE = re.compile("request too large", re.IGNORECASE)
_BATCH = re.compile("batch|too many|at most|per request", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'retryDelay\W+(\d+(?:\.\d+)?)s"')
_TRANSIENT = (0, 200, 408, 409, 425, 429)


@dataclass(frozen=True)
class Response:
    status: int
    """0 if none came. The text then says why."""
    text: str
    seconds: float = 0.0
    retry_after: str = ""
    """The header, as it was sent."""
    timed_out: bool = False
    waited_out: bool = False
    """A rate limit outlasted the time that one request waits for it."""

    @cached_property
    def complaint(self) -> str:
        """The server's own words for an error, wherever in the body it puts them."""
        found = _error_in(self.text)
        # OpenRouter passes on the words of the provider behind it.
        if isinstance(raw := _within(found, "metadata", "raw"), str):
            found = _error_in(raw)
        for name in ("detail", "message"):
            found = _within(found, name) or found
        return " ".join(storable(str(found)).split())

    @property
    def meant_status(self) -> int:
        """A gateway that has begun its answer with a 200 puts the true status in the body."""
        failed = self.status == 200 and '"error"' in self.text
        code = _within(_error_in(self.text), "code") if failed else None
        return code if isinstance(code, int) and 400 <= code < 600 else self.status

    @property
    def delay(self) -> str:
        """The wait that it asks for, as a value of Retry-After. Gemini puts it in the body."""
        return self.retry_after or "".join(_RETRY_DELAY.findall(self.text)[:1])

    @property
    def refuses_key(self) -> bool:
        refused = self.status in (401, 403) or (self.status == 400 and _BAD_KEY.search(self.text))
        return bool(refused) and not self.quota_is_spent

    @property
    def refuses_batch(self) -> bool:
        return self.status in (400, 422) and bool(_BATCH.search(self.complaint))

    @property
    def quota_is_spent(self) -> bool:
        # A daily limit that comes with Retry-After is a rolling one, which may soon give room.
        daily = self.status == 429 and not self.retry_after and _DAILY.search(self.text)
        no_credit = self.status in (400, 403, 429) and _NO_CREDIT.search(self.text)
        return self.status == 402 or bool(daily or no_credit)

    @property
    def is_transient(self) -> bool:
        if self.quota_is_spent or _OVER_THE_RATE.search(self.text):
            return False
        return self.status in _TRANSIENT or self.status >= 500

    @property
    def problem(self) -> str:
        """The rest of a sentence that begins "The model server"."""
        if not self.status:
            return self.text
        if self.refuses_key:
            # Its own words are left out, because they often quote a part of the key.
            return f"refused the key, or the lack of one (HTTP {self.status})"
        if self.status == 200 and '"error"' not in self.text:
            return "sent something other than an OpenAI reply. Is the address right?"
        said = textwrap.shorten(self.complaint[:1000], 300, placeholder="…") or "nothing"
        if self.status == 404:
            return f"has no such model or path. Most addresses end in /v1. It said: {said}"
        if self.quota_is_spent:
            what = "has no quota or credit left for this key"
        else:
            what = "is limiting requests" if self.status == 429 else "answered with an error"
        wait = f", Retry-After: {self.retry_after[:40]}" * bool(self.retry_after)
        return f"{what} (HTTP {self.status}{wait}). It said: {said}"


def _error_in(text: str) -> Any:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return text
    found = _first(found)
    return _within(found, "error") or _within(_first(_within(found, "choices")), "error") or found


def _first(found: Any) -> Any:
    return found[0] if isinstance(found, list) and found else found


def _within(found: Any, *names: str) -> Any:
    for name in names:
        found = found.get(name) if isinstance(found, dict) else None
    return found
