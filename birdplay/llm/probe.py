"""Test a connection with the smallest request that proves it."""

import threading

from birdplay.llm.client import CallContext, ModelClient, NoToolsError
from birdplay.llm.endpoint import Role
from birdplay.llm.local import local_model
from birdplay.llm.models import Models
from birdplay.llm.replies import Reply, UnusableReplyError

_SECONDS = 20
_READY = {
    "name": "ready",
    "description": "Report that you are ready.",
    "parameters": {"type": "object", "properties": {}},
}


def probe(client: ModelClient, role: Role, context: CallContext) -> str:
    """What the server turned out to do, as a sentence. A failure is a `ModelError`."""
    able = ""
    if role is Role.EMBEDDINGS:
        (vector,) = client.embed(["ready"], context)
        able = f", with embeddings of {len(vector):,} numbers"
    elif role is Role.USER:
        _talk(client, context)
    else:
        try:
            _call(client, context)
            able = ", and it calls tools"
            if context.meter.usage.fallbacks:
                able += ", but only with its reasoning off"
        except NoToolsError:
            _talk(client, context)
            able = ". It calls no tools, so it will act in JSON"
    return f"Connected to {client.endpoint.model}{able}. The test took {context.meter.usage}."


def probe_role(models: Models, role: Role, cancel: threading.Event) -> str:
    """Of the model that is set up for the role, which may run on this computer."""
    if role is not Role.EMBEDDINGS or not local_model(models.endpoint(role).model):
        return probe(models.client(role), role, CallContext(cancel, one_try_within=_SECONDS))
    (vector,) = (model := models.embeddings()).embed(["ready"], CallContext(cancel))
    return f"{model.name} runs on this computer, with embeddings of {len(vector):,} numbers."


def _talk(client: ModelClient, context: CallContext) -> None:
    client.ask("Say only: ready", lambda _: None, context)


def _call(client: ModelClient, context: CallContext) -> None:
    def read(reply: Reply) -> None:
        if not reply.tool_call:
            raise UnusableReplyError("The reply calls no tool.")

    order = "Call the tool named ready. Say nothing else."
    client.ask(order, read, context, tools=[{"type": "function", "function": _READY}])
