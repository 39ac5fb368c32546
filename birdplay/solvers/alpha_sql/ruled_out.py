"""Find the branches of a session's tree that the user's answers ruled out."""

from collections.abc import Collection

from birdplay.solvers.alpha_sql.tree import Tree


def ruled_out_nodes(tree: Tree, ranks: Collection[int]) -> set[int]:
    """Those that lead to the candidates of these ranks, and to no other."""
    out: set[int] = set()
    kept: set[int] = set()
    for rank, candidate in enumerate(tree.candidates()):
        above = (node.id for end in candidate.nodes for node in tree.path(end))
        (out if rank in ranks else kept).update(above)
    return out - kept - {tree.root.id}
