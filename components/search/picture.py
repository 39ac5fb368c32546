"""The picture of a search tree. `tree.js` lays it out, folds it and replays it in the browser."""

import streamlit as st

from birdplay.solvers.alpha_sql import replay
from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.tree import Tree
from components.text import ASSETS

_KEY = "tree"
_picture = st.components.v2.component(
    "birdplay_tree",
    html=(ASSETS / "tree.html").read_text(encoding="utf-8"),
    css=(ASSETS / "tree.css").read_text(encoding="utf-8"),
    js=(ASSETS / "tree.js").read_text(encoding="utf-8"),
)


def letter(rank: int) -> str:
    """What a candidate is called, counting from 0: A to Z, and then AA."""
    return (letter(rank // 26 - 1) if rank >= 26 else "") + chr(ord("A") + rank % 26)


def reported() -> dict[str, int | None] | None:
    """A new request from the picture: the rollout that it is `at`, and perhaps a `node`."""
    report = (st.session_state.get(_KEY) or {}).get("report")
    if not report or report == st.session_state.get("last-tree-report"):
        return None
    st.session_state["last-tree-report"] = report
    return dict(report["wish"])


def draw(tree: Tree, selected: Node | None, at: int | None, growing: bool) -> None:
    found = tree.candidates()
    letters = {node.id: letter(rank) for rank, each in enumerate(found) for node in each.nodes}
    unpruned = {node.id for node in tree.unpruned()}
    nodes = [
        {
            **node.model_dump(include={"id", "parent", "action", "born", "by_person"}),
            "pruned": node.id not in unpruned,
            "failed": node.trial is not None and bool(tree.trials[node.trial].error),
            "letter": letters.get(node.id, ""),
        }
        for node in tree.nodes
    ]
    data = {
        "id": tree.id,
        "nodes": nodes,
        "frames": [frame._asdict() for frame in replay.frames(tree)],
        "labels": {action: action.label for action in Action},
        "chosen": found[0].nodes[0].id if found else None,
        "selected": selected and selected.id,
        "at": at,
        "growing": growing,
    }
    _picture(key=_KEY, data=data, on_report_change=lambda: None)
