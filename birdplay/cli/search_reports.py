"""What the commands about search trees print."""

from collections.abc import Sequence

from birdplay.cli import output
from birdplay.players.registry import proposer_label
from birdplay.solvers.alpha_sql import steering, vote
from birdplay.solvers.alpha_sql.summary import TreeSummary
from birdplay.solvers.alpha_sql.tree import Tree


def print_search(tree: Tree, judgement: vote.Judgement | None, as_json: bool) -> None:
    found = tree.candidates()
    accepted: Sequence[bool | None] = judgement.accepted if judgement else [None] * len(found)
    hints = [steering.hint_report(tree, node) for node in tree.unpruned()]
    warnings = [
        *filter(None, [tree.why_stopped, *(missed for _, missed in hints)]),
        *(tree.retrieval.notes if tree.retrieval else ()),
    ]
    if as_json:
        nodes = [
            {"id": node.id, "parent": node.parent, "action": node.action, **score._asdict()}
            | {"sql": None if node.trial is None else tree.trials[node.trial].sql}
            for node, score in zip(tree.nodes, tree.scores(), strict=True)
        ]
        candidates = [
            {"sql": each.sql, "votes": each.votes, "reward": each.reward, "accepted": verdict}
            | {"nodes": [node.id for node in each.nodes]}
            for each, verdict in zip(found, accepted, strict=True)
        ]
        output.print_json(
            {
                "sql": tree.sql,
                "model": tree.model,
                "nodes": nodes,
                "rollouts": len(tree.rollouts),
                "candidates": candidates,
                "upper_bound": judgement.upper_bound if judgement else None,
                "ending": tree.ending,
                "usage": tree.usage.model_dump(),
                "warnings": warnings,
            }
        )
        return
    nodes_grown = output.count(len(tree.nodes), "node")
    output.say(f"{tree.problem.subject} · {proposer_label(tree.model)} · {nodes_grown}")
    for followed in filter(None, (each for each, _ in hints)):
        output.say(followed)
    for hint, leader, votes in steering.hint_votes(tree):
        rank = [each.digest for each in found].index(leader.digest) + 1
        share = f"{leader.votes} of {output.count(votes, 'vote')}"
        output.say(f"Below {hint.name}, result {rank} leads with {share}.")
    output.say(f"{tree.outcome}\n")
    if found:
        said = {True: "accepts it", False: "rejects it", None: ""}
        rows = [
            (rank, each.votes, f"{each.reward:.2f}", each.trials[0].rows, said[verdict])
            for rank, (each, verdict) in enumerate(zip(found, accepted, strict=True), 1)
        ]
        output.print_table(("Result", "Votes", "Agreement", "Rows", "The gold"), rows)
        output.say(f"\n{found[0].sql}")
    if tree.usage.calls:
        output.say(f"\nThe model took {tree.usage}.")
    output.warn(warnings)


def print_trees(trees: Sequence[TreeSummary], as_json: bool) -> None:
    if as_json:
        listed = [
            {"tree": each.id, **each.model_dump(mode="json", exclude={"id"})} for each in trees
        ]
        output.print_json({"trees": listed})
        return
    rows = [
        (each.id, each.dataset, each.subject, proposer_label(each.model), each.rollouts)
        for each in trees
    ]
    output.print_table(("Tree", "Dataset", "Task", "Steps by", "Rollouts"), rows)
