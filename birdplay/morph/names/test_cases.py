"""Two ways to make a test case, which is Python, judge a renamed database."""

import ast
from collections.abc import Sequence

from birdplay.morph.names.mapping import Mapping
from birdplay.morph.names.rewriting import by_words

_WRAPPER = """

# The test above depends on the names as they were, so they are put back while it runs.
def test_case(pred_sqls, sol_sqls, db_name, conn, _test=test_case):
    renames = {renames}
    undone = [
        forth for forth, back in reversed(renames) if not execute_queries(back, db_name, conn)[1]
    ]
    try:
        return _test(pred_sqls, sol_sqls, db_name, conn)
    finally:
        for forth in reversed(undone):
            execute_queries(forth, db_name, conn)
"""


def rewritten(test: str, mapping: Mapping) -> str:
    """With the new names in its strings. It is only read here, and never run."""

    class Renamer(ast.NodeTransformer):
        def visit_Constant(self, node: ast.Constant) -> ast.Constant:
            if isinstance(node.value, str):
                node.value = by_words(node.value, mapping, in_strings=True).new
            return node

    try:
        tree = ast.parse(test)
        before = ast.dump(tree)
        return test if ast.dump(Renamer().visit(tree)) == before else ast.unparse(tree) + "\n"
    except (SyntaxError, ValueError, RecursionError):
        return test


def wrapped(test: str, alterations: Sequence[tuple[str, str]]) -> str:
    """For a test that cannot be rewritten, such as one with a checksum of names and values."""
    listed = "".join(f"        {pair!r},\n" for pair in alterations)
    return test.rstrip() + "\n" + _WRAPPER.format(renames=f"[\n{listed}    ]")
