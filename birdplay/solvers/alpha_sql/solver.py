"""Alpha-SQL as a solver: grow a tree, and answer with the winner of its vote."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import Field

from birdplay.session.trace import Trace
from birdplay.settings import DEFAULT_ROLLOUTS, MAX_ROLLOUTS
from birdplay.solvers.alpha_sql.action_model import TEMPERATURE
from birdplay.solvers.alpha_sql.records import SearchSettings
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.options import Options
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context, Solver


class SearchOptions(Options):
    rollouts: int = Field(
        default=DEFAULT_ROLLOUTS,
        ge=1,
        le=MAX_ROLLOUTS,
        description="How many paths a search follows.",
        json_schema_extra={"term": "{} rollouts"},
    )


@dataclass(frozen=True)
class SearchContext(Context):
    grow_tree: Callable[[Problem, SearchSettings], Tree]
    """Grows and stores this answer's tree. One that was cut short goes on from where it stood."""


class AlphaSql(Solver):
    name = label = "search"
    options = SearchOptions
    needs_model = False
    only_reads = has_candidates = True
    temperature = TEMPERATURE

    def solve(self, problem: Problem, context: Context) -> Answer:
        assert isinstance(context, SearchContext)
        settings = SearchSettings(rollouts=context.options.rollouts, seed=context.seed)
        tree = context.grow_tree(problem, settings)
        # With no candidate, SQL that fails says more than nothing does.
        sql = tree.sql or next((each.sql for each in tree.trials), None)
        candidates = [each.queries for each in tree.candidates()]
        return Answer(sql, tree.outcome, Trace(id=tree.id), tree.usage, candidates)
