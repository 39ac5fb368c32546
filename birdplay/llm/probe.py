"""Test a connection with the smallest request that proves it."""

from birdplay.llm.client import Errand, ModelClient, NoToolsError
from birdplay.llm.embedding import EmbeddingModel
from birdplay.llm.endpoint import Role
from birdplay.llm.replies import Reply, UnusableReplyError

_READY = {
    "name": "ready",
    "description": "Report that you are ready.",
    "parameters": {"type": "object", "properties": {}},
}


def probe(client: ModelClient, role: Role, errand: Errand) -> str:
    """What the server turned out to do, as a sentence. A failure is a `ModelError`."""
    able = ""
    if role is Role.EMBEDDINGS:
        (vector,) = client.embed(["ready"], errand)
        able = f", with embeddings of {len(vector):,} numbers"
    elif role is Role.USER:
        _talk(client, errand)
    else:
        try:
            _call(client, errand)
            able = ", and it calls tools"
        except NoToolsError:
            _talk(client, errand)
            able = ". It calls no tools, so it will act in JSON"
    return f"Connected to {client.endpoint.model}{able}. The test took {errand.meter.usage}."


def probe_local(model: EmbeddingModel, errand: Errand) -> str:
    (vector,) = model.embed(["ready"], errand)
    return f"{model.name} runs on this computer, with embeddings of {len(vector):,} numbers."


def _talk(client: ModelClient, errand: Errand) -> None:
    client.chat([{"role": "user", "content": "Say only: ready"}], lambda _: None, errand)


def _call(client: ModelClient, errand: Errand) -> None:
    def read(reply: Reply) -> None:
        if not reply.tool_call:
            raise UnusableReplyError("The reply calls no tool.")

    messages = [{"role": "user", "content": "Call the tool named ready. Say nothing else."}]
    client.chat(messages, read, errand, tools=[{"type": "function", "function": _READY}])
