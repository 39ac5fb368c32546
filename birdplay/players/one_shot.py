"""One try at a task's clear query, with nobody to ask and nothing hidden."""

import json
import re
from dataclasses import dataclass

from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.replies import Reply
from birdplay.players import names
from birdplay.players.agents.scripted import ScriptedAgent
from birdplay.players.prompts import prompt
from birdplay.session.lookups import listed
from birdplay.tasks.bird_sql import evidence_of
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import storable

_FENCED = re.compile(r"```(?:[ \t]*\w*[ \t]*\n|sql\b)?(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
_BEGINNING = re.compile(
    r"(?:^|(?<=:))[ \t]*(?:SELECT|WITH|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|DO)\b", re.MULTILINE
)


@dataclass(frozen=True)
class Shot:
    texts: tuple[str, ...]
    thought: str
    tree: str = ""


def by_script(agent: str, task: Task, database: Database, seed: int) -> Shot:
    if agent == names.ORACLE:
        return Shot(task.sol_sql, "I submit the gold SQL.")
    decision = ScriptedAgent(task, seed).read_clear_query(database.knowledge)
    return Shot((decision.action.args["sql"],), decision.thought)


@dataclass(frozen=True)
class OneShotModel:
    client: ModelClient
    evidence: bool
    cot: bool

    def answer(self, task: Task, database: Database, tables: str, context: CallContext) -> Shot:
        """BIRD-SQL's baseline gets only the bare `tables`, and perhaps the question's evidence."""
        if task.phase(1).by_bird_ex:
            known = {"The tables": tables, "What is known": evidence_of(task) * self.evidence}
        else:
            known = {
                "The tables": database.schema_text,
                "What the columns mean": json.dumps(database.meanings, ensure_ascii=False)
                * bool(database.meanings),
                "What is known": listed(database.knowledge),
            }
        text = prompt(
            "one_shot",
            dialect=database.dialect.label,
            known="\n\n".join(f"# {title}\n\n{body}" for title, body in known.items() if body),
            request=task.query,
            manner=prompt("one_shot_reasoned" if self.cot else "one_shot_bare"),
        )
        return self.client.chat([{"role": "user", "content": text}], _read, context)[0]


def _read(reply: Reply) -> Shot:
    """Whatever it said is its one try, so a reply with no SQL is not sent back."""
    text = storable(reply.text)
    if fences := [each for each in _FENCED.finditer(text) if each[1].strip()]:
        said, sql = text[: fences[-1].start()], fences[-1][1]
    else:
        start = found.start() if (found := _BEGINNING.search(text)) else 0
        said, sql = text[:start], text[start:]
    thought = "\n\n".join(filter(None, (storable(reply.reasoning), said.strip())))
    return Shot((sql.strip(),), thought)
