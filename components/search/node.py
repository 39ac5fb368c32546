"""One node of a tree: what it holds, its UCT beside its siblings', and the calls behind it."""

from collections.abc import Iterator

from markupsafe import Markup

from birdplay.players.registry import agent_of
from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.history import Moment
from birdplay.solvers.alpha_sql.records import Call, Node, Sample
from birdplay.solvers.alpha_sql.replay import Step
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.workspace.trees.service import Trees
from components.search.query import block, matches_table, query_links, query_markup
from components.search.step import uct_table
from components.text import counted, heading, html, joined, note, quiet, show, tag
from components.widgets.clicks import pick


def node_panel(trees: Trees, tree: Tree, node: Node, step: Step | None) -> None:
    """`tree` is as it stood at the step."""
    now = Moment.latest(tree)
    scores = now.scores
    score, path = scores[node.id], tree.path(node)
    tags = {
        counted(score.visits, "visit"): True,
        f"mean reward {score.mean:.2f}": score.visits,
        f"after {counted(len(tree.rollouts), 'rollout')}": step,
        "a person’s": node.by_person,
        "pruned": any(each.pruned for each in path),
    }
    purpose = (
        "A person’s own SQL." if node.by_person and node.action.writes_sql else node.action.purpose
    )
    above = joined(html("{} / ", pick(each.name, "node", each.id)) for each in path[:-1])
    show(
        html(
            '<div class="bp-quiet">{}</div><div id="node"><b>{}</b>{}</div>{}',
            above,
            node.name,
            joined(tag(name) for name, holds in tags.items() if holds),
            quiet(purpose),
        )
        + joined(_content(trees, tree, node))
    )
    if node.parent is not None:
        parent = tree.nodes[node.parent]
        ranked = uct_table(parent, scores[parent.id].visits, now.options(parent), node)
        is_deciding = step and step.options and step.path[-2].id == parent.id
        when = "in this selection" if is_deciding else "for the next selection"
        show(heading(f"Beside its siblings, {when}") + ranked)
    if calls := tree.calls_for(node):
        scripted = " (scripted)" * (not agent_of(tree.model).uses_model)
        shown = joined(_call(trees, tree, each) for each in calls)
        show(heading(f"Prompt and replies{scripted}") + shown)
    made = {child.action for child in tree.children(node) if not child.by_person} | {Action.ROOT}
    if failed := [each for each in tree.calls if each.node == node.id and each.action not in made]:
        shown = joined(_call(trees, tree, each) for each in failed)
        show(heading("Steps below that got no usable reply") + shown)


def _content(trees: Trees, tree: Tree, node: Node) -> Iterator[Markup]:
    if node.text:
        yield block(node.text, "bp-text")
    if node.columns:
        yield block("\n".join(f"{name}: {', '.join(each)}" for name, each in node.columns.items()))
    if node.trial is not None:
        yield query_markup(trees, tree, node.trial)
        yield quiet(f"Its own reward is {node.reward:.2f}: {_agreement(tree, node)} agreed.")
    if node.parent is None:
        yield from _root(tree)


def _agreement(tree: Tree, node: Node) -> str:
    writer = tree.nodes[node.parent or 0] if node.action is Action.END else node
    if writer.by_person:
        return "that share of the queries sampled until then"
    return f"{round(node.reward * tree.settings.votes)} of {tree.settings.votes} sampled queries"


def _root(tree: Tree) -> Iterator[Markup]:
    yield note("Click any node of the tree to open it here.")
    if said := "\n".join([tree.problem.hint, *map("\n→ ".join, tree.problem.clarified)]).strip():
        yield heading("What it was told") + block(said, "bp-text")
    if found := tree.retrieval:
        yield heading("Values in the database that resemble its keywords")
        yield quiet(f"Keywords: {', '.join(found.keywords) or 'none'}.")
        yield matches_table(found)


def _call(trees: Trees, tree: Tree, call: Call) -> Markup:
    what = "keywords" if call.action is Action.ROOT else call.action.label
    replies = (
        _folded(
            html("Reply {} {}", number, _outcome(tree, sample)),
            block(sample.text, "bp-text")
            + (Markup() if sample.trial is None else query_links(trees, tree, sample.trial)),
        )
        for number, sample in enumerate(call.samples, 1)
    )
    return _folded(f"The prompt: {what}", block(tree.prompt_of(call))) + joined(replies)


def _outcome(tree: Tree, sample: Sample) -> Markup:
    if sample.trial is None:
        return tag(sample.problem, "fail") if sample.problem else Markup()
    trial = tree.trials[sample.trial]
    if trial.error:
        return tag(trial.error.partition("\n")[0][:50], "fail")
    return tag(f"{counted(trial.rows, 'row')} · result {trial.digest[:4]}")


def _folded(title: str, body: Markup) -> Markup:
    return html(
        '<details class="bp-more"><summary class="bp-one-line">{}</summary>{}</details>',
        title,
        body,
    )
