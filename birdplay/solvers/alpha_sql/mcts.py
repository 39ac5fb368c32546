"""The rollouts: select by UCT, expand, simulate to an end, and credit the path with its reward."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from birdplay.db.catalog import Table
from birdplay.db.result import Limits
from birdplay.db.snapshot import Snapshot
from birdplay.errors import CancelledError, ServerError
from birdplay.llm.client import CallContext
from birdplay.metrics.scores import Embedder
from birdplay.solvers.alpha_sql.action_model import ActionModel
from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.expansion import Expander
from birdplay.solvers.alpha_sql.records import Node, Rollout
from birdplay.solvers.alpha_sql.tree import Score, Tree
from birdplay.solvers.stages import retrieval
from birdplay.solvers.stages.calls import CallCapError, capped
from birdplay.solvers.stages.records import Ending
from birdplay.solvers.stages.schema import Schema
from birdplay.solvers.stages.trials import Trials
from birdplay.solvers.stages.value_index import ValueIndex


@dataclass(frozen=True)
class Environment:
    """The database that a search queries, and what is known of it."""

    snapshot: Snapshot
    limits: Limits
    tables: Sequence[Table]
    index: ValueIndex
    embedder: Embedder | None = None


def grow(
    tree: Tree,
    model: ActionModel,
    environment: Environment,
    context: CallContext,
    changed: Callable[[], None],
) -> None:
    """Add rollouts until there are as many as its settings want, and say why it ended.

    A cancel or an outage raises, and the tree keeps every completed expansion and rollout.
    """
    tree.ending, tree.trouble = None, ""
    trials = Trials(tree.trials, environment.snapshot, environment.limits)
    with ThreadPoolExecutor(tree.settings.at_once) as calling:
        try:
            within_cap = capped(context, tree.settings.max_calls)
            expander = Expander(tree, model, trials, within_cap, calling)
            tree.ending = _roll_out(expander, environment, changed)
        except CallCapError:
            tree.ending = Ending.CALL_CAP
        except ServerError as error:
            tree.ending, tree.trouble = Ending.OUTAGE, str(error)
            raise
        except (CancelledError, KeyboardInterrupt, SystemExit):
            context.cancel.set()
            tree.ending = Ending.CANCELLED
            raise


def _roll_out(expander: Expander, environment: Environment, changed: Callable[[], None]) -> Ending:
    tree = expander.tree
    if tree.retrieval is None:
        tree.retrieval = retrieval.retrieve(
            expander.keywords(), environment.index, environment.embedder
        )
        changed()
    examples = retrieval.examples(tree.retrieval, environment.index)
    schema = Schema(environment.tables, tree.problem.meanings, examples)
    while len(tree.rollouts) < tree.settings.rollouts:
        if not _is_open(tree, tree.root):
            return Ending.DEAD_END
        if expander.context.cancel.is_set():
            raise CancelledError
        scores = tree.scores()
        node = _first_node(tree, scores)
        while node.action is not Action.END:
            if node.expanded is None:
                expander.expand(node, schema)
                scores += [Score()] * (len(tree.nodes) - len(scores))
                changed()
            if not (child := _next_child(tree, node, scores)):
                break
            node = child
        reward = node.reward if node.action is Action.END else 0
        tree.rollouts.append(Rollout(leaf=node.id, reward=reward))
        changed()
    return Ending.FINISHED


def _next_child(tree: Tree, node: Node, scores: Sequence[Score]) -> Node | None:
    """The first that was never visited, or else the best by UCT.

    Children are shuffled when added, so below a new node this is the simulation's uniform choice.
    """

    def uct(child: Node) -> float:
        return scores[child.id].mean + scores[child.id].bonus(scores[node.id])

    return max((c for c in tree.children(node) if _is_open(tree, c)), key=uct, default=None)


def _first_node(tree: Tree, scores: Sequence[Score]) -> Node:
    """The root, unless a person has added something that is still untried."""
    untried = (n for n in tree.unpruned() if n.by_person and not scores[n.id].visits)
    return next(untried, tree.root)


def _is_open(tree: Tree, node: Node) -> bool:
    """Whether a rollout could still reach an end through it."""
    if node.pruned:
        return False
    return node.expanded is None or any(_is_open(tree, child) for child in tree.children(node))
