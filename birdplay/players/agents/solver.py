"""An agent that plays as another does, but writes the queries that it submits by search."""

from collections.abc import Callable
from dataclasses import dataclass

from birdplay.db import lexer
from birdplay.llm.client import CallContext
from birdplay.players.agents.kind import Agent, Decision
from birdplay.session.actions import Action, Tool
from birdplay.session.view import AgentView
from birdplay.solvers.alpha_sql.tree import Tree

Search = Callable[[AgentView, CallContext], Tree | None]
"""None if this phase cannot be searched."""
_WRITING = {"insert", "update", "delete", "merge", "into"}


@dataclass(frozen=True)
class SearchingAgent:
    chooser: Agent
    """It decides what to ask and read, and when to submit."""
    search: Search

    def decide(self, view: AgentView, context: CallContext) -> Decision:
        own = self.chooser.decide(view, context)
        submits = own.action.tool is Tool.SUBMIT_SQL and not view.refusal(Tool.SUBMIT_SQL)
        if not submits or not _is_a_query(own.action.args["sql"], view.dialect):
            return own
        if not (tree := self.search(view, context)):
            return own
        if sql := tree.sql:
            return Decision(Action.of(Tool.SUBMIT_SQL, sql=sql), tree.outcome, tree.id)
        return Decision(own.action, f"{tree.outcome} I submit my own.\n\n{own.thought}", tree.id)


def _is_a_query(sql: str, dialect: str) -> bool:
    """A search only reads, so it cannot stand in for anything else."""
    statements = lexer.split(sql, dialect)
    words = {token.lower() for statement in statements for token in statement.tokens}
    return all(statement.may_be_read for statement in statements) and not words & _WRITING
