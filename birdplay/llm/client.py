"""Get usable replies from any OpenAI-compatible server. Every kind of retry is bounded."""

import contextlib
import textwrap
import threading
import time
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import ValidationError

from birdplay.errors import CancelledError, ModelError, ModelReplyError
from birdplay.llm import quirks, transport, window
from birdplay.llm.endpoint import Endpoint
from birdplay.llm.replies import Body, Completion, Embeddings, Reply, Tokens, UnusableReplyError
from birdplay.llm.usage import Meter, Usage
from birdplay.settings import MAX_REPLY_TOKENS

Message = window.Message
_Read = TypeVar("_Read")
_Body = TypeVar("_Body", bound=Body)

_WAITS = (0.5, 1.0, 2.0)
"""Seconds before each further try at a server that is busy or down."""
_LONGEST_WAIT = 30
_MOST_TIME_OUTS = 2
_MOST_UNUSABLE_REPLIES = 3
_EMBEDDINGS_AT_ONCE = 128
_TOKENS_WHEN_COUNTING = 16
_TRANSIENT = (0, 200, 408, 409, 425, 429)


class NoToolsError(Exception):
    """The server takes no tools, so the prompt must ask for the action in another way."""


@dataclass(frozen=True)
class CallContext:
    """One piece of work that may take several calls: how to stop it, and what it has used."""

    cancel: threading.Event = field(default_factory=threading.Event)
    meter: Meter = field(default_factory=Meter)
    admit: Callable[[], None] = lambda: None
    """It is called before every request, retries included, and may raise to forbid it."""
    seed: int | None = None
    """It is sent with every chat, so that a cache cannot answer one trial with another's reply."""


class ModelClient:
    """Safe for many threads. A failure is a `ModelError`, whose message is fit to show."""

    def __init__(
        self, endpoint: Endpoint, timeout: float, admit: Callable[[], None] = lambda: None
    ) -> None:
        """`admit` is like a call context's own, but holds for every call."""
        self.endpoint = endpoint
        self._admit = admit
        self._timeout = timeout
        self._refused: frozenset[str] = frozenset()
        self._suspected: frozenset[str] = frozenset()
        self._has_called_a_tool = False
        self._window = window.Window()

    @property
    def takes_tools(self) -> bool:
        """True until the server shows otherwise."""
        return quirks.TOOLS not in self._refused

    def with_tools_or_else(
        self, with_tools: Callable[[], _Read], without: Callable[[], _Read]
    ) -> _Read:
        """Tools are given up for good only once the other way has twice worked in their place."""
        if self.takes_tools:
            with contextlib.suppress(NoToolsError):
                return with_tools()
        result = without()
        self._suspect({quirks.TOOLS})
        return result

    def _suspect(self, parameters: Set[str]) -> None:
        """A request worked without them. The first time, the error may only have been transient."""
        self._refused |= self._suspected & parameters
        self._suspected |= parameters

    def ask(
        self, prompt: str, read: Callable[[Reply], _Read], context: CallContext, **more: Any
    ) -> _Read:
        """A `chat` of one message."""
        return self.chat([{"role": "user", "content": prompt}], read, context, **more)

    def chat(
        self,
        messages: Sequence[Message],
        read: Callable[[Reply], _Read],
        context: CallContext,
        *,
        tools: Sequence[dict[str, Any]] = (),
        schema: dict[str, Any] | None = None,
    ) -> _Read:
        """What `read` makes of the reply. If it is unusable, the model is told why and tries again.

        A server may refuse or ignore the `schema`. With `tools`, this may raise
        `NoToolsError`.
        """
        body: dict[str, Any] = {
            "messages": list(messages),
            "temperature": self.endpoint.temperature,
            "max_tokens": self.endpoint.max_tokens,
        }
        if context.seed is not None:
            body["seed"] = context.seed
        if tools:
            body[quirks.TOOLS] = list(tools)
        if schema:
            named = {"name": "reply", "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        for _ in range(_MOST_UNUSABLE_REPLIES):
            reply = self._complete(body, context)[0]
            if reply.tool_call:
                self._has_called_a_tool = True
                self._suspected -= {quirks.TOOLS}
            try:
                return read(_whole(reply))
            except UnusableReplyError as error:
                problem = str(error)
            if reply.cut_off:
                body["max_tokens"] = min(2 * body["max_tokens"], MAX_REPLY_TOKENS)
            elif tools and reply.text and not self._has_called_a_tool:
                raise NoToolsError  # The server accepted them, but did not pass them on.
            else:
                said = {"role": "assistant", "content": reply.text or "…"}
                body["messages"] = [*messages, said, {"role": "user", "content": problem}]
        raise ModelReplyError(
            f"The model {self.endpoint.model} gave {_MOST_UNUSABLE_REPLIES} unusable replies. "
            f"{problem}"
        )

    def sample(
        self, messages: Sequence[Message], context: CallContext, *, n: int, **sampling: float
    ) -> list[Reply]:
        """From one to `n` replies, usable or not, since a server may refuse or ignore `n`."""
        body = {"messages": list(messages), "max_tokens": self.endpoint.max_tokens, **sampling}
        several = {"n": n} if n > 1 else {}
        return self._complete(body | several, context)[:n]

    def embed(self, texts: Sequence[str], context: CallContext) -> list[list[float]]:
        vectors: list[list[float]] = []
        for start in range(0, len(texts), _EMBEDDINGS_AT_ONCE):
            batch = list(texts[start : start + _EMBEDDINGS_AT_ONCE])
            body = {"input": batch, "encoding_format": "float"}
            vectors += self._fetch("embeddings", body, Embeddings, context).vectors()
            if len(vectors) != start + len(batch):
                raise self._error("did not send one embedding for each text")
        return vectors

    def _complete(self, body: dict[str, Any], context: CallContext) -> list[Reply]:
        """Raises if the server cut the prompt, since such a reply would misrepresent the model."""

        def count(messages: list[Message]) -> int:
            brief = {"messages": messages, "max_tokens": _TOKENS_WHEN_COUNTING}
            once = {name: value for name, value in body.items() if name != "n"}
            return self._fetch("chat", once | brief, Completion, context).tokens_read

        completion = self._fetch("chat", body, Completion, context)
        messages, read = body["messages"], completion.tokens_read
        ollama = completion.system_fingerprint == "fp_ollama"
        if self._window.was_cut(messages, read, count, ollama=ollama):
            raise self._error(window.advice(messages, read, body["max_tokens"]))
        return completion.replies()

    def _fetch(
        self,
        service: transport.Service,
        wanted: dict[str, Any],
        kind: type[_Body],
        context: CallContext,
    ) -> _Body:
        named, guessed = self._refused, frozenset[str]()
        waits, time_outs = list(_WAITS), 0
        while True:
            refused = named | guessed
            if quirks.TOOLS in refused and quirks.TOOLS in wanted:
                raise NoToolsError
            body = quirks.without({"model": self.endpoint.model, **wanted}, refused)
            response, parsed = self._call(service, body, kind, context)
            if parsed:
                self._refused |= named  # Only success shows that they were the trouble.
                self._suspect(guessed)
                self._suspected -= body.keys() - {quirks.TOOLS}
                return parsed
            culprit, suspects = quirks.blame(response.status, response.complaint, body)
            if culprit or suspects:
                named, guessed = named | culprit, guessed | suspects
                continue
            time_outs += response.timed_out
            if not waits or time_outs == _MOST_TIME_OUTS or not _is_transient(response):
                raise self._error(_describe(response))
            if context.cancel.wait(max(waits.pop(0), response.retry_after)):
                raise CancelledError

    def _call(
        self,
        service: transport.Service,
        body: dict[str, Any],
        kind: type[_Body],
        context: CallContext,
    ) -> tuple[transport.Response, _Body | None]:
        context.admit()
        self._admit()
        started = time.monotonic()
        response = transport.send(self.endpoint, service, body, self._timeout, context.cancel)
        try:
            parsed = kind.model_validate_json(response.text) if response.status == 200 else None
        except ValidationError:
            parsed = None
        tokens = (parsed and parsed.usage) or Tokens()
        read, written = tokens.prompt_tokens or 0, tokens.completion_tokens or 0
        context.meter.add(
            Usage(
                calls=1,
                input_tokens=read,
                output_tokens=written,
                seconds=time.monotonic() - started,
                cost=self.endpoint.cost(read, written),
                temperatures=(body.get("temperature"),) * isinstance(parsed, Completion),
            )
        )
        return response, parsed

    def _error(self, problem: str) -> ModelError:
        stop = "" if problem[-1] in ".?!" else "."
        return ModelError(f"The model server at {self.endpoint.address} {problem}{stop}")


def _whole(reply: Reply) -> Reply:
    if reply.cut_off:
        raise UnusableReplyError("The reply was cut off at its limit of tokens.")
    if not reply.text and not reply.tool_call:
        raise UnusableReplyError("The reply was empty.")
    return reply


def _is_transient(response: transport.Response) -> bool:
    if response.retry_after > _LONGEST_WAIT or "insufficient_quota" in response.text:
        return False
    return response.status in _TRANSIENT or response.status >= 500


def _describe(response: transport.Response) -> str:
    if not response.status:
        return response.text
    if response.status in (401, 403):
        # Its own words are left out, because they often quote a part of the key.
        return f"refused the key, or the lack of one (HTTP {response.status})"
    if response.status == 200 and '"error"' not in response.text:
        return "sent something other than an OpenAI reply. Is the address right?"
    said = textwrap.shorten(response.complaint[:1000], 240, placeholder="…")
    if response.status == 404:
        return f"has no such model or path. Most addresses end in /v1. It said: {said}"
    what = "is limiting requests" if response.status == 429 else "answered with an error"
    return f"{what} (HTTP {response.status}). It said: {said or 'nothing'}"
