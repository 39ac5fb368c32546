"""One prompt and one reply, which is the benchmarks' baseline."""

import json
from collections.abc import Callable, Sequence

from pydantic import Field

from birdplay.db import catalog
from birdplay.llm.replies import Reply
from birdplay.llm.reply_text import find_sql
from birdplay.solvers.options import Options
from birdplay.solvers.problem import Problem
from birdplay.solvers.prompts import prompt
from birdplay.solvers.solver import Answer, Context, Solver
from birdplay.tasks.dataset import Database
from birdplay.tasks.textfiles import storable

Tables = Callable[[], Sequence[catalog.Table]]


class OneShotOptions(Options):
    cot: bool = Field(
        default=False,
        title="Ask for a chain of thought",
        description="Ask a one-shot model for a chain of thought.",
        json_schema_extra={"term": "chain of thought"},
    )


class OneShot(Solver):
    name, label = "one-shot", "one shot"
    options = OneShotOptions

    def solve(self, problem: Problem, context: Context) -> Answer:
        text = one_shot_prompt(problem, context.database, context.tables, cot=context.options.cot)
        return context.client().ask(text, _read, context.call)


def one_shot_prompt(problem: Problem, database: Database, tables: Tables, *, cot: bool) -> str:
    known = _known(problem, database, tables)
    return prompt(
        "one_shot",
        dialect=problem.dialect.label,
        known="\n\n".join(f"# {title}\n\n{body}" for title, body in known.items() if body),
        request=problem.question,
        manner=prompt("one_shot_reasoned" if cot else "one_shot_bare"),
    )


def _known(problem: Problem, database: Database, tables: Tables) -> dict[str, str]:
    """BIRD-SQL's baseline gets only the bare tables, and perhaps the question's evidence."""
    if problem.has_evidence:
        definitions = (catalog.definition(table) for table in tables() if not table.is_view)
        return {"The tables": "\n\n".join(definitions), "What is known": problem.hint}
    meanings = json.dumps(problem.meanings, ensure_ascii=False) if problem.meanings else ""
    return {
        "The tables": database.schema_text,
        "What the columns mean": meanings,
        "What is known": problem.knowledge,
        "What the user has said": "\n".join(f"Q: {q}\nA: {a}" for q, a in problem.clarified),
        "What has failed": problem.hint,
    }


def _read(reply: Reply) -> Answer:
    """Whatever it said is its one try, so a reply with no SQL is not sent back."""
    found = find_sql(storable(reply.text))
    return Answer(found.sql, "\n\n".join(filter(None, (storable(reply.reasoning), found.prose))))
