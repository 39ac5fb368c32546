"""Have the model invent examples on this very database, and then write SQL after them."""

import re
from collections.abc import Sequence

from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.llm.reply_text import find_sql
from birdplay.solvers.chase.prompts import prompt
from birdplay.solvers.stages.calls import Ask
from birdplay.solvers.stages.candidates import fenced
from birdplay.solvers.stages.flow import Step, stage
from birdplay.solvers.stages.generators import Sampling, sampled
from birdplay.solvers.stages.outputs import Candidates, Columns, Kind, Notes
from birdplay.solvers.stages.replies import read_prose
from birdplay.solvers.stages.schema import Selection
from birdplay.solvers.stages.subschemas import shuffled

_BY_FEATURES, _BY_COLUMNS = 38, 37
_FEATURES = (
    "Between them, cover the common features of SQL: filters, joins of two and of three tables, "
    "aggregates, GROUP BY and HAVING, ORDER BY and LIMIT, CASE, and subqueries."
)
_COLUMNS = "Between them, use every column above, and show how the tables are joined."
_QUESTION = re.compile(r"(?im)^[\W\d]{0,12}question(?: \d+)?\**:\**[ \t]*")
_SQL = re.compile(r"(?m)```|\b(?i:SQL)\**:\**|^[ \t]*(?=SELECT\b)")
_STARTS = re.compile(r"(?i)\W*(select|with)\b")


@stage("Examples of SQL's features", Kind.EXAMPLES)
def by_features(step: Step, sampling: Sampling) -> Notes:
    return _invented(step, sampling, {}, _BY_FEATURES, _FEATURES)


@stage("Examples on those columns", Kind.EXAMPLES)
def by_columns(step: Step, sampling: Sampling, columns: Columns) -> Notes:
    return _invented(step, sampling, columns.kept, _BY_COLUMNS, _COLUMNS)


@stage("Synthetic examples", Kind.GENERATION)
def generate(step: Step, sampling: Sampling, sets: Sequence[Notes]) -> Candidates:
    examples = "\n\n".join(each for own in sets for each in own.items) or "There are none."
    return sampled(step, sampling, "OS", prompt("examples", examples=examples))


def read_examples(reply: Reply, most: int) -> tuple[str, ...]:
    """A reply that was cut off loses only its last example."""
    parts = _QUESTION.split(reply.text)[1 : -1 if reply.cut_off else None]
    if not (found := tuple(dict.fromkeys(filter(None, map(_example, parts))))):
        read_prose(reply)
        raise UnusableReplyError("It holds no question with its SQL.")
    return found[:most]


def _example(text: str) -> str:
    if not (start := _SQL.search(text)):
        return ""
    question, rest = " ".join(text[: start.start()].split()).strip("* "), text[start.start() :]
    sql = find_sql(rest).sql if "```" in rest else text[start.end() :].strip().split("\n\n")[0]
    return _written(question, sql.strip("` ")) if question and _STARTS.match(sql) else ""


def _written(question: str, sql: str) -> str:
    return f"Question: {question}\n{fenced(sql)}"


def _invented(step: Step, sampling: Sampling, kept: Selection, count: int, aim: str) -> Notes:
    schema = shuffled(sampling.schema, kept, step.rng)
    counts = [
        _written(f"How many rows has {table.name}?", f"SELECT COUNT(*) FROM {table.sql_name}")
        for table in sampling.schema.part(kept)
    ]
    ask = Ask(
        prompt("invent", **step.told, schema=schema, count=count, aim=aim),
        lambda reply: read_examples(reply, count),
        lambda _: "\n\n".join(counts),
        temperature=sampling.temperature,
    )
    return Notes(items=step.ask(ask) or ())
