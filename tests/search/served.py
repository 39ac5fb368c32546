"""Answers for the loopback server, by the action that a prompt asks for."""

from tests.model_server import says

_SIGNS = {
    "keywords": "JSON list",
    "rephrase": "restate this question",
    "schema": "JSON object",
    "values": "exact values",
    "functions": "functions or aggregates",
    "revision": "What has been tried",
    "generation": "Write one",
}
USUAL = {
    "keywords": '["banana"]',
    "rephrase": "1. All items. Question: their names?",
    "schema": '{"items": ["name"]}',
    "values": "No filter.",
    "functions": "No function.",
    "generation": "<sql>SELECT name FROM items ORDER BY id</sql>",
    "revision": "<sql>SELECT name FROM items ORDER BY id</sql>",
}
NOTHING_PREPARED = dict.fromkeys(("rephrase", "schema", "values", "functions"), "")


def text_of(request):
    return request["messages"][0]["content"]


def action_of(request):
    return next((name for name, sign in _SIGNS.items() if sign in text_of(request)), None)


def answering(most=99, **given):
    """A reply is a text, a list that the seeds go round, or a function of the prompt."""

    def answer(request):
        reply = (USUAL | given)[action_of(request)]
        reply = reply(text_of(request)) if callable(reply) else reply
        texts = [reply] if isinstance(reply, str) else reply
        seeds = range(request.get("seed", 0), request.get("seed", 0) + request.get("n", 1))
        return says(*(texts[seed % len(texts)] for seed in seeds[:most]))

    return answer


def tagged(*queries):
    return [f"<sql>{each}</sql>" for each in queries]


def grown(tree):
    return tree.model_dump(include={"nodes", "rollouts", "trials", "calls", "passages"})
