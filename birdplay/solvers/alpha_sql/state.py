"""What a node has inherited from its path, and the prompts that follow from that."""

from dataclasses import dataclass, field, replace

from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.prompts import prompt
from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.problem import Problem
from birdplay.solvers.stages.records import Trial
from birdplay.solvers.stages.schema import Schema, Selection
from birdplay.solvers.stages.told import section, told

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
        return prompt(
            "keywords" if action is Action.ROOT else action,
            **told(self.problem, self.question, (*self.notes, *self.hints)),
            schema=section("The tables", schema.text(self.selection) if schema else ""),
            tries="\n\n".join(map(_feedback, self.tries)),
        )


def _feedback(trial: Trial) -> str:
    if trial.error or not trial.grid:
        outcome = f"The database refused it: {trial.error}"
    else:
        outcome = f"It ran. Rows: {trial.rows}. Its result begins:\n{trial.text(_SHOWN_ROWS)}"
    return f"<sql>\n{trial.sql}\n</sql>\n{outcome}"
