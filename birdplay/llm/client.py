"""Get usable replies from any OpenAI-compatible server. Every kind of retry is bounded."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from birdplay.errors import ModelReplyError
from birdplay.llm import quirks, window
from birdplay.llm.endpoint import Endpoint
from birdplay.llm.reasoning import Message
from birdplay.llm.replies import Completion, Embeddings, Reply, UnusableReplyError
from birdplay.llm.reply_limit import ReplyLimit
from birdplay.llm.server import CallContext, NoToolsError, Server, TooLargeError
from birdplay.llm.usage import Usage
from birdplay.settings import MAX_REPLY_TOKENS

__all__ = ["CallContext", "Message", "ModelClient", "NoToolsError"]

_Read = TypeVar("_Read")

_MOST_UNUSABLE_REPLIES = 3
_EMBEDDINGS_AT_ONCE = 100
_TOKENS_WHEN_COUNTING = 16
_NO_ROOM = "has too little room for a reply after this prompt. Raise its context length"


class ModelClient:
    """Safe for many threads. A failure is a `ModelError`, whose message is fit to show."""

    def __init__(
        self, endpoint: Endpoint, timeout: float, admit: Callable[[], None] = lambda: None
    ) -> None:
        """`admit` is like a call context's own, but holds for every call."""
        self.endpoint = endpoint
        self._server = Server(endpoint, timeout, admit)
        self._embeddings_at_once = _EMBEDDINGS_AT_ONCE
        self._longest_reply: int | None = None
        self._has_called_a_tool = False
        self._window = window.Window()

    @property
    def takes_tools(self) -> bool:
        """True until the server shows otherwise."""
        return not self._server.has(quirks.TOOLS)

    def with_tools_or_else(
        self, with_tools: Callable[[], _Read], without: Callable[[], _Read], context: CallContext
    ) -> _Read:
        """Tools are given up for good only once the other way has twice worked in their place."""
        if self.takes_tools:
            with contextlib.suppress(NoToolsError):
                return with_tools()
        result = without()
        context.meter.add(Usage(fallbacks=("json",)))
        self._server.suspect({quirks.TOOLS})
        return result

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
                self._server.acquit({quirks.TOOLS})
            try:
                return read(_whole(reply))
            except UnusableReplyError as error:
                problem = str(error)
            if reply.cut_off:
                body["max_tokens"] = min(2 * body["max_tokens"], MAX_REPLY_TOKENS)
            elif tools and reply.text and not reply.refusal and not self._has_called_a_tool:
                raise NoToolsError  # The server accepted them, but did not pass them on.
            else:
                said = {"role": "assistant", "content": reply.text or "…"}
                said |= reply.to_send_back.of_message if reply.to_send_back and tools else {}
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
        while batch := list(texts[len(vectors) : len(vectors) + self._embeddings_at_once]):
            body = {"input": batch, "encoding_format": "float"}
            try:
                found = self._server.fetch("embeddings", body, Embeddings, context).vectors()
            except TooLargeError:
                if len(batch) == 1:
                    raise
                self._embeddings_at_once = len(batch) // 2
                continue
            if len(found) != len(batch):
                raise self._server.error("did not send one embedding for each text")
            vectors += found
        return vectors

    def _complete(self, body: dict[str, Any], context: CallContext) -> list[Reply]:
        """Raises if the context window cut the prompt or the reply: that misrepresents a model."""

        def count(messages: list[Message]) -> int:
            brief = {"messages": messages, "max_tokens": _TOKENS_WHEN_COUNTING}
            once = {name: value for name, value in body.items() if name != "n"}
            with contextlib.suppress(TooLargeError):  # A server that refuses does not cut.
                return self._server.fetch("chat", once | brief, Completion, context).tokens_read
            return 0

        limit = ReplyLimit(min(body["max_tokens"], self._longest_reply or body["max_tokens"]))
        completion = self._server.fetch("chat", body, Completion, context, limit)
        self._longest_reply = limit.of_model or self._longest_reply
        messages, read = body["messages"], completion.tokens_read
        ollama = completion.system_fingerprint == "fp_ollama"
        if not limit.crowded and self._window.was_cut(messages, read, count, ollama=ollama):
            raise self._server.error(window.advice(messages, read, body["max_tokens"]))
        replies = completion.replies(self.endpoint.model)
        room = limit.tokens or completion.tokens[1] // len(replies)
        cramped = limit.crowded and 2 * room < self.endpoint.max_tokens
        if cramped and all(each.cut_off for each in replies):
            raise self._server.error(_NO_ROOM)
        return replies


def _whole(reply: Reply) -> Reply:
    if reply.cut_off:
        raise UnusableReplyError("The reply was cut off at its limit of tokens.")
    if not reply.text and not reply.tool_call:
        raise UnusableReplyError(reply.refusal or "The reply was empty.")
    return reply
