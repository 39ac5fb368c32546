"""Steer a search at a node: add a hint or one's own SQL, or prune it."""

from collections.abc import Callable

import streamlit as st

from birdplay.settings import MAX_QUESTION_CHARACTERS, MAX_ROLLOUTS, MAX_SQL_CHARACTERS
from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.steering import ROLLOUTS_AFTER, anchor
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.workspace.trees.service import Trees
from components.search.start import errors_shown, open_tree
from components.text import empty_state, html, quiet, show
from components.widgets.drafts import kept


def steering_panel(trees: Trees, tree: Tree, node: Node, growing: bool) -> None:
    if growing:
        empty_state("Stop the search, or wait for it, to steer.")
        return
    show(html("<div>At <b>{}</b>. Click another node to steer there.</div>", node.name))
    if trees.is_a_record(tree):
        show(quiet("This tree is a record, and stays as it is. You can steer a copy."))
        if st.button("Steer a copy", type="primary"):
            with errors_shown():
                open_tree(trees.copy(tree.id).id, node=str(node.id), view="Steer")
        return

    def steer(change: Callable[[], Node], *, search: bool = True) -> None:
        with errors_shown():
            changed = change()
            if more := search * min(ROLLOUTS_AFTER, MAX_ROLLOUTS - len(tree.rollouts)):
                trees.grow_in_background(tree.id, more)
            open_tree(tree.id, node=str(changed.id), view="Vote" if search else "Steer")

    below = anchor(tree, node).name
    then = f"{ROLLOUTS_AFTER} more rollouts follow, the first from there."
    show(quiet(f"Yours goes below {below}. {then}"))
    with st.form("hint", border=False):
        hint = kept(f"hint:{tree.id}:{node.id}").text_input(
            "A hint",
            max_chars=MAX_QUESTION_CHARACTERS,
            placeholder="What the user would say, such as “Only the top five”",
        )
        if st.form_submit_button("Add the hint and search"):
            steer(lambda: trees.add_hint(tree.id, node.id, hint))
    with st.form("own-sql", border=False):
        known = "" if node.trial is None else tree.trials[node.trial].sql
        sql = kept(f"own-sql:{tree.id}:{node.id}").text_area(
            "Your own SQL", known, 130, MAX_SQL_CHARACTERS
        )
        if st.form_submit_button("Add the SQL and search"):
            steer(lambda: trees.add_sql(tree.id, node.id, sql))
    pruned = next((each for each in tree.path(node) if each.pruned), None)
    if pruned and st.button(f"Restore {pruned.name}", icon=":material/undo:"):
        steer(lambda: trees.prune(tree.id, pruned.id, pruned=False), search=False)
    if not pruned and node.parent is not None:
        effect = "Nothing below it is selected or votes. It can be restored."
        if st.button("Prune this branch", icon=":material/content_cut:", help=effect):
            steer(lambda: trees.prune(tree.id, node.id), search=False)
