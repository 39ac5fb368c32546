"""A model for the pipelines that write many candidates, whose reply to each stage a test gives."""

import re
from collections import Counter

from birdplay.solvers.stages.outputs import Candidate, Candidates
from tests.model_server import Raw, says

CUES = {
    "keywords": "List the keywords",
    "column": "# One column of the database",
    "tables": "Choose the tables that",
    "columns": "Choose the columns that",
    "invent": "Do not answer that question",
    "divide": "by dividing it",
    "plan": "how an engine would find",
    "synthetic": "Examples, about the same database",
    "style": "Reply with the query in one",
    "repair": "# What has been tried",
    "tests": "unit tests that tell",
    "test": "# The test",
    "judge": "whose results differ",
    "select": "Which one query",
}
NAMES = "SELECT name FROM items"


def sql(text):
    return f"```sql\n{text}\n```"


def everyone(verdict):
    return lambda text: "\n".join(
        f"{n}: {verdict}" for n in re.findall(r"(.+): pass or fail", text)
    )


USUAL = {
    "keywords": '["name", "items"]',
    "column": "Answer: yes",
    "tables": 'Tables: ["items"]',
    "columns": '{"items": ["name"]}',
    "invent": f"Question: How many items are there?\n{sql('SELECT count(*) FROM items')}",
    **dict.fromkeys(("divide", "plan", "synthetic", "style", "repair"), sql(NAMES)),
    "tests": "\n".join(f"{n}. The query should do thing {n}." for n in range(1, 26)),
    "test": everyone("pass"),
    "judge": "Answer: A",
    "select": "Answer: 1",
}


def prompt_of(request):
    return request["messages"][0]["content"]


def stage_of(request):
    (found,) = (name for name, cue in CUES.items() if cue in prompt_of(request))
    return found


def serve(server, embed=None, **replies):
    """A reply is a text or a `Raw`, or a function of the prompt."""

    def answer(request):
        if "input" in request:
            vectors = enumerate(map(embed, request["input"]))
            return Raw(200, {"data": [{"index": n, "embedding": each} for n, each in vectors]})
        reply = (USUAL | replies)[stage_of(request)]
        reply = reply(prompt_of(request)) if callable(reply) else reply
        return reply if isinstance(reply, Raw) else says(reply)

    server.requests.clear()
    server.will(answer)


def counts(server):
    return Counter(stage_of(each) for each in server.requests if "messages" in each)


def asked(server, stage):
    return [each for each in server.requests if "messages" in each and stage_of(each) == stage]


def played(workspace, dataset, pipeline, **options):
    return workspace.traces.play(workspace.traces.plan(dataset, "t1", pipeline, **options).id)


def played_with(workspace, trace, stage, queries, sources=None):
    """Run on with those candidates, by name, in the place of the stage's own."""
    own = [Candidate(name=n, sql=s, source=(sources or {}).get(n, "")) for n, s in queries.items()]
    return workspace.traces.play(
        workspace.traces.edit(trace.id, stage, Candidates(candidates=own)).id
    )
