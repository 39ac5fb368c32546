"""Test a connection with the smallest request that proves it."""

from birdplay.llm.client import Errand, ModelClient, NoToolsError
from birdplay.llm.endpoint import Role
from birdplay.llm.replies import Reply, UnusableReplyError

_READY = {
    "name": "ready",
    "description": "Report that you are ready.",
    "parameters": {"type": "object", "properties": {}},
}


def probe(client: ModelClient, role: Role, errand: Errand) -> str:
    """What the server turned out to do, as a sentence. A failure is a `ModelError`."""
    if role is Role.EMBEDDINGS:
        (vector,) = client.embed(["ready"], errand)
        able = f", with embeddings of {len(vector):,} numbers"
    elif role is Role.AGENT and _calls_tools(client, errand):
        able = ", and it calls tools"
    else:
        client.chat([{"role": "user", "content": "Say only: ready"}], lambda _: None, errand)
        able = ". It calls no tools, so it will act in JSON" if role is Role.AGENT else ""
    return f"Connected to {client.endpoint.model}{able}. The test took {errand.meter.usage}."


def _calls_tools(client: ModelClient, errand: Errand) -> bool:
    def read(reply: Reply) -> None:
        if not reply.tool_call:
            raise UnusableReplyError("The reply calls no tool.")

    messages = [{"role": "user", "content": "Call the tool named ready. Say nothing else."}]
    try:
        client.chat(messages, read, errand, tools=[{"type": "function", "function": _READY}])
    except NoToolsError:
        return False
    return True
