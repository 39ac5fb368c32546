"""One search tree: what it is, its picture, and the panels beside that."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from markupsafe import Markup

from birdplay.players.registry import proposer_label
from birdplay.session.inquiry import Inquiry
from birdplay.settings import MAX_ROLLOUTS
from birdplay.solvers.alpha_sql import replay, steering
from birdplay.solvers.alpha_sql.action_model import TEMPERATURE, TOP_P
from birdplay.solvers.alpha_sql.replay import Step
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.workspace.workspace import Workspace
from components.search import bar, picture
from components.search.inquiry import inquiry_markup
from components.search.node import node_panel
from components.search.start import METHOD, errors_shown, open_tree, proposer_tag
from components.search.steering import steering_panel
from components.search.step import step_panel
from components.search.vote import vote_panel, voters
from components.shell.url import open_tab
from components.text import counted, empty_state, heading, html, joined, note, show, table, tag
from components.widgets import clicks, live

_VOTE, _STEP, _NODE, _STEER, _ABOUT = _VIEWS = "Vote", "Step", "Node", "Steer", "About"
_ASKED = "Asked"
_MORE_ROLLOUTS = 8


def tree_page(workspace: Workspace, tree_id: str) -> None:
    trees, slow = workspace.trees, live.Slow.of("tree")
    if (click := clicks.picked()) == (bar.STOP, []):
        trees.cancel(tree_id)
    # In this order, so that a search which ends meanwhile is drawn once more.
    growing, revision = trees.under_way(tree_id), trees.revision(tree_id)
    tree, waiting = trees.with_inquiry(trees.get(tree_id)), trees.waiting(tree_id)
    steps = _steps(tree, (tree.id, len(tree.nodes), len(tree.rollouts), len(tree.prunings)))
    _follow_clicks(steps, click[1][0] if click and click[1] else None)
    node, place = tree.nodes[_number("node", len(tree.nodes) - 1) or 0], _place(steps)
    step = None if place is None else steps[place]
    then, letters = replay.tree_at(tree, step) if step else tree, picture.letters(tree)
    inquiry = tree.inquiry
    with st.container(key="tree-page"):
        _top_bar(workspace, tree, growing)
        show(html('<div class="bp-question bp-text" tabindex="0">{}</div>', tree.problem.question))
        with st.container(key="notices"):
            if not growing and (stopped := trees.stopped_by(tree.id) or tree.why_stopped):
                show(note(f"{stopped} What had grown is kept.", "fail"))
            elif waiting:
                show(note(waiting))
            followed, missed = steering.hint_report(tree, node)
            if followed or missed:
                show(note(f"{followed} {missed}".strip(), "fail" * bool(missed)))
        left, right = st.columns([9, 5], gap="small")
    with left:
        selected = node if "node" in st.query_params else None
        picture.draw(tree, steps, place, selected=selected, growing=growing, revision=revision)
    with right:
        view, tab = open_tab(_views(inquiry))
        with tab, st.container(key="inspector", gap="xsmall"):
            if view == _VOTE:
                if step and step.rollout:
                    show(heading(f"As it stood in rollout {step.rollout}"))
                settled = not growing and not step
                vote_panel(trees, then, letters, None if growing else slow, settled=settled)
            elif view == _ASKED and inquiry:
                show(inquiry_markup(inquiry, tree.problem.dialect, partial(_voters, tree)))
            elif view == _STEP:
                step_panel(then, step, letters)
            elif view == _NODE and node.id >= len(then.nodes):
                empty_state(f"{node.name} is not there yet. It comes with rollout {node.born}.")
            elif view == _NODE:
                node_panel(trees, then, then.nodes[node.id], step)
            elif view == _STEER:
                steering_panel(trees, tree, node, growing)
            else:
                show(table((), _provenance(tree).items(), "bp-facts"))
        clock = st.container(horizontal=True, vertical_alignment="center", key="clock")
    slow.watch(clock)

    def changed() -> bool:
        moved = trees.revision(tree_id) != revision or not trees.under_way(tree_id)
        return moved or trees.waiting(tree_id) != waiting

    if growing:
        live.watch(changed)


def _views(inquiry: Inquiry | None) -> Sequence[str]:
    """The first is open unless the address names another."""
    if not inquiry:
        return _VIEWS
    return (_ASKED, *_VIEWS) if inquiry.questions else (_VOTE, _ASKED, *_VIEWS[1:])


def _voters(tree: Tree, rank: int) -> Markup:
    digest = tree.asked_about()[rank]
    return joined(voters(each) for each in tree.candidates() if each.digest == digest)


@st.cache_resource(max_entries=8, show_spinner=False)
def _steps(_tree: Tree, version: tuple[object, ...]) -> list[Step]:
    """Kept, since every step of a replay draws the page again. A tree changes only by growing."""
    return replay.steps(_tree)


def _follow_clicks(steps: Sequence[Step], picked: int | None) -> None:
    wanted, report = dict(st.query_params), picture.reported() or {}
    if report:
        wanted |= _address(steps, report["step"])
        # The first move opens the steps' own panel, and the last one gives way to the vote.
        if "at" not in st.query_params and wanted["at"] and wanted.get("view", _VOTE) == _VOTE:
            wanted["view"] = _STEP
        elif "at" in st.query_params and not wanted["at"] and wanted.get("view") == _STEP:
            wanted["view"] = ""
    node = report.get("node") if picked is None else picked
    if node is not None:
        wanted |= {"node": str(node), "view": _STEER if wanted.get("view") == _STEER else _NODE}
    if (wanted := {name: each for name, each in wanted.items() if each}) != dict(st.query_params):
        st.query_params.from_dict(wanted)


def _address(steps: Sequence[Step], place: int | None) -> dict[str, str]:
    """A rollout, and a step of it, counting from 1. Its last step needs no number."""
    if place is None or place not in range(len(steps)):
        return {"at": "", "step": ""}
    own = _places(steps, steps[place].rollout)
    return {"at": str(steps[place].rollout), "step": str(place - own[0] + 1) * (place != own[-1])}


def _place(steps: Sequence[Step]) -> int | None:
    """That of the step which the URL names."""
    if (rollout := _number("at", steps[-1].rollout)) is None:
        return None
    own = _places(steps, rollout)
    return own[(_number("step", len(own)) or 0) - 1]


def _places(steps: Sequence[Step], rollout: int) -> list[int]:
    return [place for place, step in enumerate(steps) if step.rollout == rollout]


def _number(name: str, most: int) -> int | None:
    given = st.query_params.get(name, "")
    return next((number for number in range(most + 1) if str(number) == given), None)


def _top_bar(workspace: Workspace, tree: Tree, growing: bool) -> None:
    trees, done, wanted = workspace.trees, len(tree.rollouts), tree.settings.rollouts
    rollouts = counted(done, "rollout") if done == wanted else f"{done} of {wanted} rollouts"
    with st.container(horizontal=True, vertical_alignment="center"):
        show(
            html(
                '<div class="bp-title bp-one-line">{}{}{}{}</div>',
                tree.problem.subject,
                proposer_tag(tree.model),
                tag(f"Searching: {rollouts}" if growing else rollouts, "pass" * growing),
                tag(counted(len(tree.nodes), "node")),
            )
        )
        bar.links(workspace, tree, METHOD)
        go_on = False
        if growing:
            bar.stop_button()
        elif not trees.is_a_record(tree) and done < MAX_ROLLOUTS:
            more = 0 if done < wanted else min(_MORE_ROLLOUTS, MAX_ROLLOUTS - done)
            label = f"{more} more rollouts" if more else "Continue"
            go_on = st.button(label, icon=":material/add:", type="primary")
        st.download_button(
            "Export",
            partial(trees.as_json, tree),
            f"tree-{tree.id}.json",
            "application/json",
            on_click="ignore",
            icon=":material/download:",
        )
        if not growing and not trees.is_a_record(tree):
            bar.remove_button(tree, METHOD, "tree", trees.remove)
    if go_on:
        with errors_shown():
            trees.grow_in_background(tree.id, more)
            open_tree(tree.id)


def _provenance(tree: Tree) -> dict[str, str]:
    settings, problem = tree.settings, tree.problem
    sampling = (
        f"temperature {TEMPERATURE}, top-p {TOP_P}, at most {tree.max_tokens:,} tokens a reply"
        if tree.max_tokens
        else ""
    )
    found = {
        "Steps by": proposer_label(tree.model),
        "Note": tree.note,
        "Database": f"{problem.dataset} · {problem.database} · {problem.dialect.label}",
        "Begun": f"{tree.at:%Y-%m-%d %H:%M} UTC",
        "Seed": str(settings.seed),
        "Samples": f"{settings.samples} a step, and {settings.votes} where it writes SQL",
        "Sampling": sampling,
        "Cap on calls": f"{settings.max_calls:,} each time that it is started",
        "The model took": str(tree.usage) if tree.usage.calls else "",
        "SQL run": f"{len(tree.trials):,} distinct, each once",
        "Tree": tree.id,
    }
    return {name: value for name, value in found.items() if value}
