"""A tree as a line of a list."""

from datetime import datetime

from pydantic import BaseModel

from birdplay.solvers.alpha_sql.tree import Tree


class TreeSummary(BaseModel):
    """What a list shows, so that it need not read whole trees."""

    id: str
    at: datetime
    dataset: str
    subject: str
    question: str
    model: str
    rollouts: int
    nodes: int
    session: str = ""

    @classmethod
    def of(cls, tree: Tree) -> "TreeSummary":
        return cls(
            **tree.model_dump(include={"id", "at", "model", "session"}),
            dataset=tree.problem.dataset,
            subject=tree.problem.subject,
            question=tree.problem.question,
            rollouts=len(tree.rollouts),
            nodes=len(tree.nodes),
        )
