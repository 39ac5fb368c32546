"""The picture of a search tree. `tree.js` lays it out, folds it and replays it in the browser."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from birdplay.session.inquiry import Inquiry
from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.history import Option
from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.replay import Step
from birdplay.solvers.alpha_sql.ruled_out import ruled_out_nodes
from birdplay.solvers.alpha_sql.tree import Tree
from components.text import ASSETS

_KEY, _HEARD = "tree", "last-tree-report"
_picture = st.components.v2.component(
    "birdplay_tree",
    html=(ASSETS / "tree.html").read_text(encoding="utf-8"),
    css=(ASSETS / "tree.css").read_text(encoding="utf-8"),
    js="\n".join(
        (ASSETS / name).read_text(encoding="utf-8") for name in ("tree_drawing.js", "tree.js")
    ),
)


def letters(tree: Tree) -> dict[str, str]:
    """What each result is called, by its digest. The last vote decides, even in a replay."""
    ends = (tree.trials[node.trial or 0] for node in tree.nodes if node.action is Action.END)
    ranked = [each.trials[0] for each in tree.candidates()]
    digests = dict.fromkeys(each.digest for each in (*ranked, *ends) if not each.error)
    return {digest: _letter(rank) for rank, digest in enumerate(digests)}


def reported() -> dict[str, int | None] | None:
    """A new request from the picture: the place of its `step`, and perhaps a `node`."""
    report = (st.session_state.get(_KEY) or {}).get("report")
    if not report or report["sent"] == st.session_state.get(_HEARD):
        return None
    st.session_state[_HEARD] = report["sent"]
    return dict(report["wish"])


def draw(
    tree: Tree,
    steps: Sequence[Step],
    place: int | None,
    *,
    selected: Node | None,
    growing: bool,
    revision: int,
    inquiry: Inquiry | None,
) -> None:
    """`place` is that of the step on show. The `inquiry` is marked outside the replay."""
    ends, named = [each.nodes[0].id for each in tree.candidates()], letters(tree)
    winners = [ends[rank] for rank in inquiry.left] if inquiry else ends

    def outcome(node: Node) -> str:
        if node.action is not Action.END:
            return ""
        trial = tree.trials[node.trial or 0]
        return "✗" if trial.error else named[trial.digest]

    nodes = [
        {"parent": n.parent, "action": n.action, "name": n.name, "outcome": outcome(n)}
        for n in tree.nodes
    ]
    data = {
        "id": tree.id,
        "nodes": nodes,
        "rollouts": [(each.leaf, each.reward) for each in tree.rollouts],
        "steps": list(map(_step, steps)),
        "pruned": [node.id for node in tree.nodes if node.pruned],
        "persons": [node.id for node in tree.nodes if node.by_person],
        "marks": _marks(tree, inquiry, ends) if inquiry else {},
        "chosen": winners[0] if winners else None,
        "selected": selected and selected.id,
        "step": place,
        "growing": growing,
        "version": f"{revision} {growing}",
        "heard": st.session_state.get(_HEARD),
    }
    _picture(key=_KEY, data=data, on_report_change=lambda: None)


def _marks(tree: Tree, inquiry: Inquiry, ends: Sequence[int]) -> dict[int, str]:
    """The classes of nodes. Each of the `ends` stands for the group of its rank."""
    marks = dict.fromkeys(ruled_out_nodes(tree, inquiry.ruled_out), "ruled-out")
    for end in {ends[rank] for question in inquiry.questions for rank in question.between}:
        marks[end] = f"disputed {marks.get(end, '')}".strip()
    return marks


def _letter(rank: int) -> str:
    """Counting from 0: A to Z, and then AA."""
    return (_letter(rank // 26 - 1) if rank >= 26 else "") + chr(ord("A") + rank % 26)


def _step(step: Step) -> dict[str, Any]:
    return {
        "rollout": step.rollout,
        "done": step.done,
        "phase": step.phase,
        "sentence": step.sentence,
        "size": step.size,
        "reached": step.path[-1].id if step.path else None,
        "pruned": list(step.pruned),
        "options": {each.node.id: _uct(each) for each in step.options},
        "changed": [node.id for node in step.changed],
    }


def _uct(option: Option) -> str:
    return option.closed or (f"UCT {option.uct:.2f}" if option.score.visits else "")
