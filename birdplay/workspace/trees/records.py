"""Read the stored search trees and the built-in ones, which needs no server and no model."""

from birdplay.errors import InputError
from birdplay.solvers.alpha_sql import tree_file
from birdplay.solvers.alpha_sql.summary import TreeSummary
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.store.trees import StoredTrees


class TreeRecords:
    """A tree that it hands out is shared, and must not be changed."""

    def __init__(self, stored: StoredTrees) -> None:
        self._stored = stored

    def all(self) -> list[TreeSummary]:
        """The newest first. Those of runs are reached from their tasks."""
        return self._stored.summaries()

    def examples(self) -> list[TreeSummary]:
        return list(map(TreeSummary.of, tree_file.examples().values()))

    def get(self, tree_id: str) -> Tree:
        if tree := self._stored.get(tree_id) or tree_file.examples().get(tree_id):
            return tree
        raise InputError(f"There is no tree {tree_id} in this home.")
