"""Any solver in the agent's seat: another agent plays, and the solver writes what it submits.

Where the solver's candidates disagree, the user is asked about the difference first.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from pydantic import Field, create_model

from birdplay.db import lexer
from birdplay.players import problems
from birdplay.players.agents.asking import moves
from birdplay.players.agents.asking.model import ModelQuestioner
from birdplay.players.agents.asking.scripted import ScriptedQuestioner
from birdplay.players.agents.kind import AgentKind, Decision
from birdplay.players.agents.model import MODEL
from birdplay.players.agents.oracle import ORACLE
from birdplay.players.agents.scripted import SCRIPTED
from birdplay.session.actions import Action, Tool
from birdplay.session.inquiry import Inquiry
from birdplay.session.view import AgentView
from birdplay.solvers.options import Options
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context, Solver
from birdplay.tasks.readings import one_text
from birdplay.tasks.task import Task

_SCRIPTS = {each.name: each for each in (SCRIPTED, ORACLE)}
_WRITING = {"insert", "update", "delete", "merge", "into"}


class _Guess(Options):
    guess: bool = Field(
        default=False,
        title="Do not ask where candidates disagree",
        description="In a session, submit a solver's choice even where its candidates disagree.",
        json_schema_extra={"term": "not asking about candidates"},
    )


@cache
def _with_guess(options: type[Options]) -> type[Options]:
    return create_model(options.__name__, __base__=(_Guess, options))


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

    def options_in(self, *, single: bool) -> type[Options]:
        if single or not self.solver.has_candidates:
            return super().options_in(single=single)
        return _with_guess(self.options)

    def decide(self, view: AgentView, context: Context) -> Decision:
        if inquiry := moves.under_way(view, self.name):
            return self._after_the_answer(inquiry, view, context)
        own = self.chooser.decide(view, context)
        if self._is_for_the_solver(own.action, view):
            return self._solved(view, context, lambda: own)._replace(reasoning=own.reasoning)
        if self._leaves_asking_to_the_solver(own.action, view, context):
            found = self._solved(view, context, lambda: own)
            if found.action.tool is Tool.ASK_USER:
                return found
            thought = f"{_subject(self.solver)} shows no term to be in doubt. {own.thought}"
            return own._replace(thought=thought, trace=found.trace)
        return own

    def _after_the_answer(self, inquiry: Inquiry, view: AgentView, context: Context) -> Decision:
        asking = self._asking(view, context)
        inquiry, thought = asking.weighed(inquiry)
        if inquiry.left:
            return _after(thought, asking.move(inquiry))
        again = self._solved(view, context, lambda: self.chooser.decide(view, context))
        again = again._replace(inquiries=(inquiry, *again.inquiries))
        return _after(f"{thought} No candidate is left, so I solve again.", again)

    def _solved(self, view: AgentView, context: Context, own: Callable[[], Decision]) -> Decision:
        """The chooser's `own` move stands if the solver finds nothing that runs."""
        from birdplay.db.sandboxes import SetupError  # psycopg is slow to import.

        problem = problems.of_session(view, context.database)
        try:
            answer = self.solve(problem, replace(context, seed=context.seed + len(view.steps)))
        except SetupError:  # The verdict will name the broken task.
            return own()
        none_runs = answer.candidates is not None and not answer.candidates
        if none_runs or not any(answer.texts):
            instead = own()._replace(trace=answer.trace)
            submits = instead.action.tool is Tool.SUBMIT_SQL
            return _after(answer.thought + " I submit my own." * submits, instead)
        if self._asks(context) and (inquiry := moves.begun(answer, scripted=not self.uses_model)):
            return _after(answer.thought, self._asking(view, context).move(inquiry))
        action = Action.of(Tool.SUBMIT_SQL, sql=one_text(answer.texts))
        return Decision(action, answer.thought, answer.trace)

    def _asks(self, context: Context) -> bool:
        return self.solver.has_candidates and not context.options.guess

    def _asking(self, view: AgentView, context: Context) -> moves.Asking:
        problem = problems.of_session(view, context.database)
        questions = (s for s in view.steps if s.tool is Tool.ASK_USER)
        asked = [s.args["question"] for s in questions if s.phase == view.state.phase]
        if self.uses_model:
            return moves.Asking(
                view, ModelQuestioner(context.client(), context.call, problem, asked)
            )
        return moves.Asking(view, ScriptedQuestioner(context.answer_key(), problem, asked))

    def _leaves_asking_to_the_solver(
        self, action: Action, view: AgentView, context: Context
    ) -> bool:
        """A script would ask about every term in turn, and leave nothing to disagree on."""
        if self.uses_model or action.tool is not Tool.ASK_USER or not self._asks(context):
            return False
        return not (context.answer_key().is_management or any(step.trace for step in view.steps))

    def _is_for_the_solver(self, action: Action, view: AgentView) -> bool:
        if action.tool is not Tool.SUBMIT_SQL or view.refusal(Tool.SUBMIT_SQL):
            return False
        if view.state.phase == 2 and not self.uses_model:
            return False  # A follow-up has no readings for a script to propose.
        return not self.solver.only_reads or _is_a_query(action.args["sql"], view.dialect)


def _after(thought: str, decision: Decision) -> Decision:
    return decision._replace(thought=f"{thought}\n\n{decision.thought}".strip())


def _subject(solver: Solver) -> str:
    """A label is a name, such as DIN-SQL, or else a noun."""
    return solver.label if solver.label[:1].isupper() else f"The {solver.label}"


def _is_a_query(sql: str, dialect: str) -> bool:
    statements = lexer.split(sql, dialect)
    words = {token.lower() for statement in statements for token in statement.tokens}
    return all(statement.may_be_read for statement in statements) and not words & _WRITING
