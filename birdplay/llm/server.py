"""Get one answer from a server, and remember what it would not take."""

import threading
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from typing import Any, TypeVar

from birdplay.errors import ModelError
from birdplay.llm import quirks, transport
from birdplay.llm.endpoint import Endpoint
from birdplay.llm.replies import Body, Completion
from birdplay.llm.reply_limit import ReplyLimit, is_too_long
from birdplay.llm.responses import Response
from birdplay.llm.usage import Meter, Usage

_Body = TypeVar("_Body", bound=Body)
_MORE_TIME = "Try again, or raise BIRDPLAY_MODEL_TIMEOUT"
_STILL_LOADING = "Check the address. If the server is still loading the model, test again soon"


class NoToolsError(Exception):
    """The server takes no tools, so the prompt must ask for the action in another way."""


class TooLargeError(ModelError):
    """The server would take a shorter prompt, or fewer texts."""


@dataclass(frozen=True)
class CallContext:
    """One piece of work that may take several calls: how to stop it, and what it has used."""

    cancel: threading.Event = field(default_factory=threading.Event)
    meter: Meter = field(default_factory=Meter)
    admit: Callable[[], None] = lambda: None
    """It is called before each request but a rate limit's retries, and may raise to forbid it."""
    seed: int | None = None
    """It is sent with every chat, so that a cache cannot answer one trial with another's reply."""
    one_try_within: float | None = None
    """Seconds, for somebody who would rather hear of a failure than wait for it to pass."""


class Server:
    """As one model's client knows it. Safe for many threads."""

    def __init__(self, endpoint: Endpoint, timeout: float, admit: Callable[[], None]) -> None:
        self.endpoint = endpoint
        self._timeout = timeout
        self._admit = admit
        self._quirks: frozenset[str] = frozenset()
        self._suspected: frozenset[str] = frozenset()
        self._answered = 0

    def has(self, quirk: str) -> bool:
        return quirk in self._quirks

    def suspect(self, found: Set[str]) -> None:
        """A request worked once adapted to them. The first time, that may have been chance."""
        self._quirks |= self._suspected & found
        self._suspected |= found

    def acquit(self, found: Set[str]) -> None:
        self._suspected -= found

    def fetch(
        self,
        service: transport.Service,
        wanted: dict[str, Any],
        kind: type[_Body],
        context: CallContext,
        limit: ReplyLimit | None = None,
    ) -> _Body:
        """Adapts the request to each refusal, until it is answered or nothing is left to try."""
        named, guessed = self._quirks, frozenset[str]()
        while True:
            if quirks.TOOLS in named | guessed and quirks.TOOLS in wanted:
                raise NoToolsError
            body = {"model": self.endpoint.model, **wanted}
            body |= {"max_tokens": limit.tokens} if limit else {}
            given = {name: value for name, value in body.items() if value is not None}
            body = quirks.adapted(given, named | guessed)
            answered = self._answered
            response, parsed = self._send(service, body, named | guessed, kind, context)
            if parsed:
                self._answered += 1
                self._quirks |= named  # Only success shows that they were the trouble.
                self.suspect(guessed - {quirks.SHORT_REASONING})
                unneeded = {each for each in self._suspected if quirks.changes(each, body)}
                self.acquit(unneeded - guessed - {quirks.TOOLS})
                return parsed
            if limit and limit.lower(response):
                continue
            culprit, suspects = quirks.blame(response, body, named | guessed)
            if quirks.SHORT_REASONING in suspects and limit:
                limit.reset()
            named, guessed = named | culprit, guessed | suspects
            # While a rate limit lets other requests through, this one's turn will come.
            moving = response.waited_out and answered < self._answered
            if not (culprit or suspects or moving):
                raise self._failure(response, context)

    def _send(
        self,
        service: transport.Service,
        body: dict[str, Any],
        tried: Set[str],
        kind: type[_Body],
        context: CallContext,
    ) -> tuple[Response, _Body | None]:
        parsed: _Body | None = None

        def admit() -> None:
            context.admit()
            self._admit()

        def settles(response: Response) -> bool:
            nonlocal parsed
            parsed = kind.of(response.text) if response.status == 200 else None
            context.meter.add(self._usage(body, parsed, response.seconds))
            hurried = context.one_try_within
            return bool(parsed or hurried or any(quirks.blame(response, body, tried)))

        timeout = min(self._timeout, context.one_try_within or self._timeout)
        request = transport.Request(
            self.endpoint, service, body, timeout, context.cancel, admit, settles
        )
        return transport.send(request), parsed

    def _usage(self, body: dict[str, Any], parsed: Body | None, seconds: float) -> Usage:
        read, written = parsed.tokens if parsed else (0, 0)
        usage = Usage(
            calls=1,
            input_tokens=read,
            output_tokens=written,
            seconds=seconds,
            cost=self.endpoint.cost(read, written),
        )
        if not isinstance(parsed, Completion):
            return usage
        temperature = quirks.temperature_in_effect(body, thought=parsed.has_reasoning_content)
        fallbacks = ("no_reasoning",) * ("reasoning_effort" in body)
        return usage + Usage(temperatures=(temperature,), fallbacks=fallbacks)

    def _failure(self, response: Response, context: CallContext) -> ModelError:
        if response.timed_out:
            advice = _STILL_LOADING if context.one_try_within else _MORE_TIME
            return self.error(f"{response.problem}. {advice}")
        large = is_too_long(response) or response.status == 413 or response.refuses_batch
        return self.error(response.problem, TooLargeError if large else ModelError)

    def error(self, problem: str, kind: type[ModelError] = ModelError) -> ModelError:
        stop = "" if problem[-1] in ".?!" else "."
        return kind(f"The model server at {self.endpoint.address} {problem}{stop}")
