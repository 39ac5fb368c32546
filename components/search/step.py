"""One step of a search's replay: what its phase is for, and the figures that it went by."""

from collections.abc import Mapping, Sequence
from textwrap import shorten

from markupsafe import Markup

from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.history import Option
from birdplay.solvers.alpha_sql.records import Node
from birdplay.solvers.alpha_sql.replay import Phase, Step
from birdplay.solvers.alpha_sql.tree import EXPLORATION, Score, Tree
from components.search.vote import tally
from components.text import counted, heading, html, joined, quiet, show, table
from components.widgets.clicks import pick

_LESSONS = {
    Phase.SELECTION: "From the root, go down through the tree, always to the most promising child.",
    Phase.EXPANSION: "Where the tree ends, ask for each action that may come next.",
    Phase.SIMULATION: "Go on at random until a path ends. Its reward is the share of the sampled "
    "queries that agreed with its query.",
    Phase.BACKPROPAGATION: "Credit the whole path with the reward, which guides later selections.",
}
_GIST = 100
_STEERING = "What a person adds is tried next. What they prune is not selected, and does not vote."


def step_panel(tree: Tree, step: Step | None, letters: Mapping[str, str]) -> None:
    """`tree` is as it stood at the step."""
    if not step or step.phase is Phase.START:
        phases = (heading(name) + html("<div>{}</div>", said) for name, said in _LESSONS.items())
        lead = "A search is a series of rollouts, and each has four phases. "
        show(quiet(f"{lead}Press {'Next' if step else 'Replay'} to see them.") + joined(phases))
        return
    title = heading(f"Rollout {step.rollout} · {step.phase}")
    lesson = quiet(_LESSONS.get(step.phase, _STEERING))
    show(html('<div id="step">{}{}{}</div>', title, lesson, _figures(tree, step)))
    show(heading("The vote so far") + tally(tree, letters))


def uct_table(parent: Node, visits: int, options: Sequence[Option], here: Node) -> Markup:
    """`visits` are the parent's."""
    highest = max((each.uct for each in options if each.score.visits), default=0) or 1

    def row(each: Option) -> tuple[object, ...]:
        label = _link(each.node)
        if each.node.id == here.id:
            label = html('<b class="here">{}</b>', here.name)
        if each.closed or not each.score.visits:
            return label, each.score.visits, "", "", "–" if each.closed else "∞", each.closed
        terms = each.score.mean, each.bonus
        bar = html(
            '<div class="bp-spending"><i class="bp-shade-0" style="width: {}%"></i>'
            '<i class="bp-shade-1" style="width: {}%"></i></div>',
            *(round(100 * term / highest, 1) for term in terms),
        )
        return label, each.score.visits, *(f"{n:.2f}" for n in (*terms, each.uct)), bar

    listed = table(("", "Visits", "Mean", "+ Bonus", "= UCT", ""), map(row, options), "bp-uct")
    rule = "An untried child goes first, and then the highest UCT."
    if visits:
        rule += (
            f" The bonus favours the little tried: {EXPLORATION} × √(ln {visits} / visits), as "
            f"{parent.name} has {counted(visits, 'visit')}."
        )
    return listed + quiet(rule)


def _figures(tree: Tree, step: Step) -> Markup:
    if step.options:
        parent = step.path[-2]
        return uct_table(parent, tree.scores()[parent.id].visits, step.options, step.path[-1])
    if step.phase is Phase.BACKPROPAGATION:
        old, new = tree.scores(step.done - 1), tree.scores()
        rows = ((_link(n), *_update(old[n.id], new[n.id])) for n in reversed(step.path))
        return table(("", "Visits", "Sum of rewards", "Mean"), rows, "bp-uct")
    nodes = step.changed
    if step.phase in (Phase.SIMULATION, Phase.SELECTION):
        nodes = [each for each in step.path[1:] if each.born == step.rollout]
    lines = (
        html('<div class="bp-text">{}: {}</div>', _link(each), _gist(tree, each)) for each in nodes
    )
    return joined(lines)


def _update(old: Score, new: Score) -> list[Markup]:
    pairs = [
        (old.visits, new.visits),
        (f"{old.value:.2f}", f"{new.value:.2f}"),
        (f"{old.mean:.2f}" if old.visits else "none", f"{new.mean:.2f}"),
    ]
    return [html("{} → <b>{}</b>", *each) for each in pairs]


def _gist(tree: Tree, node: Node) -> str:
    if node.trial is None:
        return shorten(node.text or ", ".join(node.columns), _GIST, placeholder="…")
    trial = tree.trials[node.trial]
    if trial.error:
        return "Its query fails."
    if node.action is Action.END:
        return f"One vote, and a reward of {node.reward:.2f}."
    return f"A query that gives {counted(trial.rows, 'row')}, with reward {node.reward:.2f}."


def _link(node: Node) -> Markup:
    return pick(node.name, "node", node.id)
