"""Any solver in the agent's seat: another agent plays, and the solver writes what it submits."""

from dataclasses import dataclass, replace

from birdplay.db import lexer
from birdplay.players import problems
from birdplay.players.agents.kind import AgentKind, Decision
from birdplay.players.agents.model import MODEL
from birdplay.players.agents.oracle import ORACLE
from birdplay.players.agents.scripted import SCRIPTED
from birdplay.session.actions import Action, Tool
from birdplay.session.view import AgentView
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context, Solver
from birdplay.tasks.readings import one_text
from birdplay.tasks.task import Task

_SCRIPTS = {each.name: each for each in (SCRIPTED, ORACLE)}
_WRITING = {"insert", "update", "delete", "merge", "into"}


@dataclass(frozen=True, kw_only=True)
class SolverAgent(AgentKind):
    solver: Solver
    _chooser: AgentKind

    @classmethod
    def of(cls, solver: Solver, chooser: AgentKind = MODEL) -> "SolverAgent":
        """The `chooser` decides what to ask and read, and when to submit."""
        # It is `search:big`, but `search:model:oracle` for a model that is named like a script.
        clashes = chooser.model.lower() in _SCRIPTS or chooser.model.startswith(f"{MODEL.name}:")
        argument = chooser.model if chooser.uses_model and not clashes else chooser.name
        return cls(
            f"{solver.name}:{argument}" if argument else solver.name,
            f"{chooser.label}, with {solver.label}",
            f"{chooser.title} with {solver.label}",
            uses_model=chooser.uses_model,
            model=chooser.model,
            needs_gold=chooser.needs_gold,
            options=solver.options,
            solver=solver,
            _chooser=chooser,
        )

    @property
    def chooser(self) -> AgentKind:
        return self._chooser

    def choices(self) -> list["SolverAgent"]:
        return list(filter(None, (self.given(SCRIPTED.name), self)))

    def given(self, argument: str) -> "SolverAgent | None":
        if script := _SCRIPTS.get(argument.lower()):
            return None if self.solver.needs_model else self.of(self.solver, script)
        return self.with_model(argument.removeprefix(f"{MODEL.name}:"))

    def with_model(self, model: str) -> "SolverAgent":
        return self.of(self.solver, MODEL.with_model(model))

    def why_unplayable(self, task: Task, *, single: bool = False) -> str | None:
        if single and self.solver.only_reads and task.is_management:
            return f"{_subject(self.solver)} only reads, and this task changes the database."
        return self.chooser.why_unplayable(task)

    def solve(self, problem: Problem, context: Context) -> Answer:
        return self.solver.solve(problem, context)

    def decide(self, view: AgentView, context: Context) -> Decision:
        from birdplay.db.sandboxes import SetupError  # psycopg is slow to import.

        own = self.chooser.decide(view, context)
        if not self._is_for_the_solver(own.action, view):
            return own
        problem = problems.of_session(view, context.database)
        try:
            answer = self.solve(problem, replace(context, seed=context.seed + len(view.steps)))
        except SetupError:  # The verdict will name the broken task.
            return own
        none_runs = answer.candidates is not None and not answer.candidates
        if none_runs or not any(answer.texts):
            thought = f"{answer.thought} I submit my own.\n\n{own.thought}"
            return own._replace(thought=thought.strip(), trace=answer.trace)
        action = Action.of(Tool.SUBMIT_SQL, sql=one_text(answer.texts))
        return Decision(action, answer.thought, answer.trace, own.reasoning)

    def _is_for_the_solver(self, action: Action, view: AgentView) -> bool:
        if action.tool is not Tool.SUBMIT_SQL or view.refusal(Tool.SUBMIT_SQL):
            return False
        if view.state.phase == 2 and not self.uses_model:
            return False  # A follow-up has no readings for a script to propose.
        return not self.solver.only_reads or _is_a_query(action.args["sql"], view.dialect)


def _subject(solver: Solver) -> str:
    """A label is a name, such as DIN-SQL, or else a noun."""
    return solver.label if solver.label[:1].isupper() else f"The {solver.label}"


def _is_a_query(sql: str, dialect: str) -> bool:
    statements = lexer.split(sql, dialect)
    words = {token.lower() for statement in statements for token in statement.tokens}
    return all(statement.may_be_read for statement in statements) and not words & _WRITING
