"""What a node has inherited from its path, and the prompts that follow from that."""

from dataclasses import dataclass, field, replace

from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.prompts import prompt
from birdplay.solvers.alpha_sql.records import Node, Trial
from birdplay.solvers.alpha_sql.schema import Schema, Selection
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.problem import Problem

_SHOWN_ROWS = 3


@dataclass(frozen=True)
class State:
    problem: Problem
    question: str
    notes: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    """A person's."""
    selection: Selection = field(default_factory=dict)
    tries: tuple[Trial, ...] = ()
    """The SQL that is to be revised, and then the revisions of it that failed."""

    @classmethod
    def at(cls, tree: Tree, node: Node) -> "State":
        state = cls(tree.problem, tree.problem.question)
        for each in tree.path(node):
            match each.action:
                case Action.REPHRASE:
                    state = replace(state, question=each.text)
                case Action.VALUES | Action.FUNCTIONS:
                    state = replace(state, notes=(*state.notes, each.text))
                case Action.HINT:
                    state = replace(state, hints=(*state.hints, each.text))
                case Action.SCHEMA:
                    state = replace(state, selection=each.columns)
            if each.trial is not None:
                state = replace(state, tries=(tree.trials[each.trial],))
        return state

    def prompt(self, action: Action, schema: Schema | None = None) -> str:
        """What never changes comes first, where a server can reuse its work on it."""
        problem = self.problem
        said = (
            f"Asked “{question}”, the user said: {reply}" for question, reply in problem.clarified
        )
        hints = filter(None, (problem.hint, *said, *self.notes, *self.hints))
        return prompt(
            "keywords" if action is Action.ROOT else action,
            dialect=problem.dialect.label,
            knowledge=_section("What the terms mean", problem.knowledge),
            schema=_section("The tables", schema.text(self.selection) if schema else ""),
            question=_section("The question", self.question)
            + _section("Hints", "\n".join(f"- {hint}" for hint in hints)),
            tries="\n\n".join(map(_feedback, self.tries)),
        )


def _section(title: str, body: str) -> str:
    return f"# {title}\n\n{body}\n\n" if body else ""


def _feedback(trial: Trial) -> str:
    if trial.error or not trial.grid:
        outcome = f"The database refused it: {trial.error}"
    else:
        rows = [trial.grid.columns, *trial.grid.rows[:_SHOWN_ROWS]]
        lines = (" | ".join("NULL" if cell is None else cell for cell in row) for row in rows)
        outcome = "\n".join([f"It ran. Rows: {trial.rows}. Its result begins:", *lines])
    return f"<sql>\n{trial.sql}\n</sql>\n{outcome}"
