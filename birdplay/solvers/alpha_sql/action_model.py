"""Whatever proposes the search's steps, and the one that asks a model on a server."""

from dataclasses import dataclass
from typing import Protocol

from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.replies import Reply
from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.state import State
from birdplay.solvers.stages.schema import Schema

TEMPERATURE = 0.8
TOP_P = 0.8
_KEYWORDS_TEMPERATURE = 0.2


@dataclass(frozen=True)
class Ask:
    action: Action
    """`root` asks for the question's keywords."""
    prompt: str
    state: State
    schema: Schema | None


class ActionModel(Protocol):
    def sample(self, ask: Ask, seed: int, count: int, context: CallContext) -> list[Reply]:
        """From one to `count` replies, for `seed` and the seeds after it. Safe for many threads.

        It calls `context.admit` before each call that it makes.
        """


@dataclass(frozen=True)
class ServedModel:
    client: ModelClient

    def sample(self, ask: Ask, seed: int, count: int, context: CallContext) -> list[Reply]:
        temperature = _KEYWORDS_TEMPERATURE if ask.action is Action.ROOT else TEMPERATURE
        messages = [{"role": "user", "content": ask.prompt}]
        return self.client.sample(
            messages, context, n=count, seed=seed, temperature=temperature, top_p=TOP_P
        )
