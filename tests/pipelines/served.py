"""A model on loopback that knows which stage of DIN-SQL or MAC-SQL is asking."""

from tests.model_server import Raw, says

GOLD = "SELECT name FROM items"
_MARKS = {
    "link": "Link a question",
    "classify": "Say what kind",
    "easy": "needs only one table",
    "non_nested": "that needs a join",
    "nested": "that has sub-questions",
    "correct": "Check a query",
    "selector": "Trim a database",
    "decomposer": "Answer a question about a database in steps",
    "refiner": "# What has been tried",
}


def fenced(sql):
    return f"```sql\n{sql}\n```"


def prompt_of(request):
    return request["messages"][0]["content"]


def stage_of(request):
    return next(name for name, mark in _MARKS.items() if mark in prompt_of(request))


def answering(**replies):
    """By stage: a text, a whole answer, or a list of them, of which the last stays."""
    usual = {"link": "Links: [items.name]", "classify": "Class: EASY", "selector": '{"items": []}'}

    def answer(request):
        stage = stage_of(request)
        reply = replies.get(stage, usual.get(stage, fenced(GOLD)))
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        return reply if isinstance(reply, Raw) else says(reply)

    return answer


def played(workspace, dataset, pipeline, **options):
    return workspace.traces.play(workspace.traces.plan(dataset, "t1", pipeline, **options).id)
