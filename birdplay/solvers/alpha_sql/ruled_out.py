"""Find the branches of a tree that the user's answers ruled out."""

from birdplay.solvers.alpha_sql.tree import Tree


def ruled_out_results(tree: Tree) -> set[str]:
    """By their digests."""
    asked = tree.asked_about()
    return {asked[rank] for rank in tree.inquiry.ruled_out} if tree.inquiry else set()


def ruled_out_nodes(tree: Tree) -> set[int]:
    """Those that lead to a result that is ruled out, and to no other."""
    results, out, kept = ruled_out_results(tree), set[int](), set[int]()
    for candidate in tree.candidates():
        above = (node.id for end in candidate.nodes for node in tree.path(end))
        (out if candidate.digest in results else kept).update(above)
    return out - kept - {tree.root.id}
