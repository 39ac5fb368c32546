"""The picture of a search tree. `tree.js` lays it out, folds it and replays it in the browser."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.history import Option
from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.replay import Step
from birdplay.solvers.alpha_sql.ruled_out import ruled_out_nodes, ruled_out_results
from birdplay.solvers.alpha_sql.tree import Tree
from components.shell.scripts import script
from components.text import ASSETS

_KEY, _HEARD = "tree", "last-tree-report"
_picture = script(
    "tree",
    "tree_drawing",
    html=(ASSETS / "tree.html").read_text(encoding="utf-8"),
    css=(ASSETS / "tree.css").read_text(encoding="utf-8"),
)


def letters(tree: Tree) -> dict[str, str]:
    """What each result is called, by its digest: as when it was asked about, or else by rank.

    The last vote decides, even in a replay.
    """
    ends = (tree.trials[node.trial or 0] for node in tree.nodes if node.action is Action.END)
    ranked = (each.digest for each in tree.candidates())
    rest = (each.digest for each in ends if not each.error)
    digests = dict.fromkeys((*tree.asked_about(), *ranked, *rest))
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
) -> None:
    """`place` is that of the step on show. What was asked is marked outside the replay."""
    ends, named = {each.digest: each.nodes[0].id for each in tree.candidates()}, letters(tree)
    out = ruled_out_results(tree)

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
        "marks": _marks(tree, ends),
        "chosen": next((end for digest, end in ends.items() if digest not in out), None),
        "selected": selected and selected.id,
        "step": place,
        "growing": growing,
        "version": f"{revision} {growing}",
        "heard": st.session_state.get(_HEARD),
    }
    _picture(key=_KEY, data=data, on_report_change=lambda: None)


def _marks(tree: Tree, ends: Mapping[str, int]) -> dict[int, str]:
    """The classes of nodes. Each of the `ends` stands for the result with that digest."""
    marks, asked = dict.fromkeys(ruled_out_nodes(tree), "ruled-out"), tree.asked_about()
    questions = tree.inquiry.questions if tree.inquiry else ()
    compared = {asked[rank] for question in questions for rank in question.between}
    for end in (ends[digest] for digest in compared & ends.keys()):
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
