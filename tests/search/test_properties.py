"""What holds on any tree, whatever the model says and however a person steers."""

import contextlib
import math
import random
import threading
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from birdplay import InputError
from birdplay.db import catalog
from birdplay.llm.client import CallContext
from birdplay.llm.replies import Reply
from birdplay.players import problems
from birdplay.solvers.alpha_sql import replay, steering
from birdplay.solvers.alpha_sql.mcts import Environment, grow
from birdplay.solvers.alpha_sql.records import SearchSettings
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.stages.trials import Trials
from tests.search.served import grown, tagged

# The table of the paper, written out apart from the one that the search uses.
A1, A2, A3, A4, A5, A6, A7 = [
    "rephrase",
    "schema_selection",
    "values",
    "functions",
    "generation",
    "revision",
    "end",
]
NEXT = {
    "root": {A1, A2, A3, A4, A5},
    A1: {A2, A3, A4, A5},
    A2: {A3, A4, A5},
    A3: {A2, A4, A5},
    A4: {A2, A3, A5},
    A5: {A6, A7},
    A6: {A7},
}
QUERIES = [
    *(f"SELECT name FROM items WHERE id <= {n}" for n in range(4)),
    "select NAME from items where id <= 1 -- again",
    "SELECT nothing",
    "DELETE FROM items",
]
SAID = {
    "root": ['["apple"]'],
    A2: ['{"items": ["name"]}', '{"ITEMS": ["Name", "id"]}', '{"items": ["price"]}', '{"x": []}'],
    A5: tagged(*QUERIES),
    A6: tagged(*QUERIES),
}


@dataclass
class Erratic:
    nonsense: float
    most: int

    def sample(self, ask, seed, count, context):
        context.admit()
        said = SAID.get(ask.action, ["One.", "Two.", "Three."])
        dice = [random.Random(seed + n) for n in range(min(count, self.most))]
        return [Reply("" if each.random() < self.nonsense else each.choice(said)) for each in dice]


models = st.builds(Erratic, st.sampled_from([0, 0, 0.3, 0.9, 1]), st.sampled_from([1, 2, 99]))
terms = st.builds(
    SearchSettings,
    rollouts=st.integers(1, 20),
    seed=st.integers(),
    samples=st.integers(1, 4),
    votes=st.integers(1, 5),
)
moves = st.lists(st.tuples(st.sampled_from(["hint", "sql", "prune"]), st.integers(0)), max_size=4)


@pytest.fixture(scope="module")
def search(workspace, shop):
    dataset, tree_runner = workspace.dataset(shop), workspace._services.tree_runner
    problem = problems.of_task(dataset, dataset.tasks[0])
    with tree_runner.opened(problem, threading.Event()) as (snapshot, limits):
        index = tree_runner.index(dataset.databases[0], limits)
        environment = Environment(snapshot, limits, catalog.read_tables(snapshot), index)

        def search(model, terms, tree=None, changed=lambda tree: None):
            tree = tree or Tree(id="t", model="scripted", problem=problem)
            tree.settings = terms
            grow(tree, model, environment, CallContext(), lambda: changed(tree))
            return tree

        search.trials = lambda tree: Trials(tree.trials, snapshot, limits)
        yield search


def check(tree):
    scores = tree.scores()
    assert scores[0] == pytest.approx((len(tree.rollouts), sum(r.reward for r in tree.rollouts)))
    for node in tree.nodes:
        taken = [each.action for each in tree.path(node) if each.action != "hint"]
        assert len(set(taken)) == len(taken)
        assert len(taken) == 1 or taken[-1] in NEXT[taken[-2]]
        children, score = tree.children(node), scores[node.id]
        contents = {(c.action, c.text, c.trial, frozenset(c.columns.items())) for c in children}
        assert len(contents) == len(children)
        assert sum(c.action in (A5, A6) and not c.by_person for c in children) <= 1
        ended_here = sum(each.leaf == node.id for each in tree.rollouts)
        assert score.visits == ended_here + sum(scores[c.id].visits for c in children)
        below = sum(scores[c.id].value for c in children)
        assert math.isclose(score.value, score.visits * node.reward if node.action == A7 else below)
    ends = [n for n in tree.unpruned() if n.action == A7 and not tree.trials[n.trial].error]
    assert sum(each.votes for each in tree.candidates()) == len(ends)
    assert grown(tree.copied()) == grown(tree)


@settings(max_examples=30)
@given(models, terms, moves)
def test_any_tree_is_legal_and_adds_up(search, model, terms, moves):
    check(tree := search(model, terms))
    for move, number in moves:
        node = tree.nodes[number % len(tree.nodes)]
        with contextlib.suppress(InputError):
            if move == "hint":
                steering.add_hint(tree, node, f"Hint {number % 2}")
            elif move == "sql":
                steering.add_sql(tree, node, QUERIES[number % len(QUERIES)], search.trials(tree))
            else:
                steering.prune(tree, node, True)
        done, unpruned = len(tree.rollouts), {each.id for each in tree.unpruned()}
        barred = {each.id for each in tree.nodes} - unpruned
        check(search(model, terms.model_copy(update={"rollouts": done + 2}), tree))
        assert not barred & {
            n.id for each in replay.steps(tree) if each.rollout > done for n in each.path
        }
    added = [n.id for step in replay.steps(tree) if step.phase != "Steering" for n in step.changed]
    assert sorted(added) == [node.id for node in tree.nodes[1:] if not node.by_person]


@settings(max_examples=10)
@given(terms)
def test_every_step_takes_an_untried_child_or_the_best_by_uct(search, terms):
    tree = search(Erratic(0, 99), terms.model_copy(update={"rollouts": 40}))
    for done, rollout in enumerate(tree.rollouts):
        scores, path = tree.scores(done), tree.path(tree.nodes[rollout.leaf])
        for node in path[1:]:
            siblings = tree.children(tree.nodes[node.parent])
            if untried := [each for each in siblings if not scores[each.id].visits]:
                assert node is untried[0]
                continue
            visits = scores[node.parent].visits
            uct = {
                each.id: q / n + 1.414 * math.sqrt(math.log(visits) / n)
                for each in siblings
                for n, q in [scores[each.id]]
            }
            assert uct[node.id] == pytest.approx(max(uct.values()))


def standing(tree):
    votes = [[node.id for node in each.nodes] for each in tree.candidates()]
    return tree.scores(), votes, {node.id for node in tree.nodes if node.pruned}


def check_selections(tree):
    for step in replay.steps(tree):
        then = replay.tree_at(tree, step)
        assert {node.id for node in (*step.path, *step.changed)} <= set(range(len(then.nodes)))
        if step.options:
            scores, (parent, chosen) = then.scores(), step.path[-2:]
            assert step.options[0].node is chosen and not step.options[0].closed
            assert chosen.name in step.sentence
            for each in step.options:
                n, q = scores[each.node.id]
                bonus = 1.414 * math.sqrt(math.log(scores[parent.id].visits) / n) if n else math.inf
                assert (each.score, each.uct) == ((n, q), pytest.approx(q / (n or 1) + bonus))


deeds = st.sampled_from(["hint", "sql", "prune", "prune", "restore", "stop"])


@settings(max_examples=25)
@given(models, terms, st.lists(st.tuples(deeds, st.integers(0, 400)), max_size=6))
def test_a_replay_shows_every_step_as_it_was(search, model, terms, moves):
    lived = {}

    def watch(tree):
        if tree.rollouts:
            lived.setdefault(len(tree.rollouts), standing(tree))

    tree = search(model, terms, changed=watch)
    for move, number in moves:
        # The early nodes are near the root, where a pruning turns most rollouts aside.
        node = tree.nodes[number % min(len(tree.nodes), 12 if number % 2 else 400)]
        with contextlib.suppress(InputError):
            if move == "hint":
                steering.add_hint(tree, node, "Hint")
            elif move == "sql":
                steering.add_sql(tree, node, QUERIES[number % 4], search.trials(tree))
            elif move != "stop":
                back = [each for each in tree.nodes if each.pruned and move == "restore"]
                steering.prune(tree, (*back, node)[0], not back)
        more = {"rollouts": len(tree.rollouts) + 4, "max_calls": 12 if move == "stop" else 2000}
        search(model, terms.model_copy(update=more), tree, watch)
    credits = [each for each in replay.steps(tree) if each.phase == "Back-propagation"]
    assert {each.rollout: standing(replay.tree_at(tree, each)) for each in credits} == lived
    check_selections(tree)
    check_selections(released := tree.copied(prunings=[]))
    for step in replay.steps(released):
        if step.phase == "Back-propagation" and not lived[step.rollout][2]:
            assert not step.pruned


@settings(max_examples=10)
@given(models, terms)
def test_neither_concurrency_nor_stopping_changes_the_tree(search, model, terms):
    whole = search(model, terms)
    assert grown(search(model, terms.model_copy(update={"at_once": 1}))) == grown(whole)
    stopped = search(model, terms.model_copy(update={"max_calls": 25}))
    assert grown(search(model, terms, stopped.copied())) == grown(whole)
