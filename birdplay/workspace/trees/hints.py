"""Have a scripted search read a person's hints. A model reads them for itself, in its prompts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from birdplay.errors import InputError
from birdplay.players.agents.hints.understanding import Understanding, follow, understand
from birdplay.players.agents.scripted_proposer import ScriptedProposer
from birdplay.tasks.readings import sql_of

if TYPE_CHECKING:
    from birdplay.solvers.alpha_sql.mcts import Environment

_EXAMPLES = (
    "With no model, a hint can name values to keep, add or leave out (“Only paid orders”), a bound "
    "(“Price above 3”), a period (“Since March 2025”), an order (“Sort by name”), a limit (“The "
    "top five”), or what a term of the request means."
)


def read_hint(script: ScriptedProposer, hint: str, environment: "Environment") -> Understanding:
    """A hint that would break the query is not understood."""
    task, snapshot = script.answer_key, environment.snapshot
    found = understand(hint, task, environment.tables, environment.index.values, snapshot.dialect)
    taken = [(e, found.readings[e.term]) for e in task.ambiguities if e.term in found.readings]
    sql = follow(sql_of(task, taken), [found])
    if script.oracle or (found.followed and snapshot.query(sql, environment.limits).error):
        return Understanding(snapshot.dialect, not_understood=[hint])
    return found


def check_understood(script: ScriptedProposer, followed: Sequence[str]) -> None:
    if script.oracle:
        raise InputError(
            "The hint was not added. The oracle proposes the gold whatever it is told."
        )
    if not followed:
        raise InputError(f"The hint was not understood, and so it was not added. {_EXAMPLES}")
