"""A solver that reads the first column of the first table that the question names."""

from birdplay.solvers.registry import SOLVERS
from birdplay.solvers.solver import Answer, Solver


class Lookup(Solver):
    name = label = "lookup"
    needs_model = False

    def solve(self, problem, context):
        named = [table for table in context.tables() if table.name in problem.question]
        return Answer(f"SELECT {named[0].columns[0].name} FROM {named[0].name}" if named else None)


SOLVERS[Lookup.name] = Lookup()
