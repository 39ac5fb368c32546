"""A fine-tuned T5 in the agent's seat. It can neither ask nor look anything up."""

from dataclasses import dataclass, replace
from typing import Self

from birdplay.errors import InputError
from birdplay.llm.models import Models
from birdplay.players import problems
from birdplay.players.agents.kind import AgentKind, Decision
from birdplay.players.agents.scripted import last_submission_failed
from birdplay.session.actions import Action, Tool
from birdplay.session.view import AgentView
from birdplay.solvers.options import Options, with_evidence
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context
from birdplay.solvers.t5.batching import BATCH
from birdplay.solvers.t5.locating import full_name, locate
from birdplay.solvers.t5.solver import T5Solver


@dataclass(frozen=True, kw_only=True)
class T5Agent(AgentKind):
    solver: T5Solver
    at_once: int = BATCH

    @property
    def usage(self) -> str:
        return f"{self.name}:NAME"

    def choices(self) -> list[Self]:
        """Only a home knows which models it has."""
        return []

    def given(self, argument: str) -> Self:
        title, solver = f"T5 ({argument})", T5Solver(argument)
        name, label = f"{solver.name}:{argument}", f"Fine-tuned {title}"
        return replace(self, name=name, label=label, title=title, model=argument, solver=solver)

    def checked(self, models: Models) -> Self:
        if not self.model:
            raise InputError("Name the T5 as t5:NAME, by a trained model, a folder or a hub name.")
        locate(name := full_name(self.model, models.trained), models.trained)
        return self.given(name)

    def options_in(self, *, single: bool) -> type[Options]:
        return with_evidence(self.options) if single else self.options

    def solve(self, problem: Problem, context: Context) -> Answer:
        return self.solver.solve(problem, context)

    def decide(self, view: AgentView, context: Context) -> Decision:
        if last_submission_failed(view):
            return Decision(Action.of(Tool.GIVE_UP), "I would only write the same SQL again.")
        answer = self.solve(problems.of_session(view, context.database), context)
        if not answer.sql:
            return Decision(Action.of(Tool.GIVE_UP), "I wrote nothing.")
        return Decision(Action.of(Tool.SUBMIT_SQL, sql=answer.texts[0]), answer.thought)


T5 = T5Agent("t5", "A fine-tuned T5", "T5", solver=T5Solver())
