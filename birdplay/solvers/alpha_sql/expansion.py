"""Give a node its children: sample each legal action, and keep what is distinct or wins a vote."""

import random
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from birdplay.errors import CancelledError
from birdplay.llm.client import CallContext
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.alpha_sql.action_model import ActionModel, Ask
from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.records import Call, Node, Sample
from birdplay.solvers.alpha_sql.state import State
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.stages import replies
from birdplay.solvers.stages.schema import Schema
from birdplay.solvers.stages.trials import Trials
from birdplay.tasks.textfiles import storable

_Read = TypeVar("_Read")
_MOST_ROUNDS_TO_PREPARE = 3
_MOST_ROUNDS_OF_SQL = 10
_FAILURES_FOR_EACH_VOTE = 3
_MOST_FAILURES_RECALLED = 3


@dataclass
class _Draw:
    """One action's sampling at one node. It changes nothing in the tree but its trials."""

    action: Action
    state: State
    rng: random.Random
    seed: int
    rounds: list[tuple[str, list[Sample]]] = field(default_factory=list)


@dataclass(frozen=True)
class Expander:
    tree: Tree
    model: ActionModel
    trials: Trials
    context: CallContext
    calling: Executor
    """Its workers bound the calls that are under way."""

    def keywords(self) -> tuple[str, ...]:
        draw = self._draw(self.tree.root, Action.ROOT)
        found = self._usable(draw, None, replies.read_keywords, 1)
        self._record(self.tree.root, draw)
        return found[0] if found else ()

    def expand(self, node: Node, schema: Schema) -> None:
        """All or nothing, so that a search which is stopped and continued grows the same tree."""
        tree = self.tree
        draws = [self._draw(node, action) for action in tree.legal_below(node)]
        with ThreadPoolExecutor(len(draws)) as pool:
            try:
                made = list(pool.map(partial(self._children, node, schema), draws))
            except (KeyboardInterrupt, SystemExit):
                self.context.cancel.set()  # The calls under way must not be waited for.
                raise
        given = {(each.action, each.trial) for each in tree.children(node)}
        children = [c for each in made for c in each if (c.action, c.trial) not in given]
        tree.rng(node, "order").shuffle(children)
        node.expanded = len(tree.rollouts) + 1
        for child in children:
            tree.add(node, child, node.expanded)
        for draw in draws:
            self._record(node, draw)

    def _draw(self, node: Node, action: Action) -> _Draw:
        rng = self.tree.rng(node, action)
        return _Draw(action, State.at(self.tree, node), rng, seed=rng.randrange(2**30))

    def _record(self, node: Node, draw: _Draw) -> None:
        for prompt, samples in draw.rounds:
            places = self.tree.keep_prompt(prompt)
            call = Call(node=node.id, action=draw.action, prompt=places, samples=tuple(samples))
            self.tree.calls.append(call)

    def _children(self, parent: Node, schema: Schema, draw: _Draw) -> list[Node]:
        if draw.action is Action.END:
            return [Node(action=Action.END, trial=parent.trial, reward=parent.reward)]
        if draw.action.writes_sql:
            return self._most_consistent(draw, schema)

        def read(reply: Reply) -> tuple[Hashable, Node]:
            if draw.action is not Action.SCHEMA:
                return reply.text, Node(action=draw.action, text=replies.read_prose(reply))
            if not (selection := schema.select(replies.read_columns(reply), draw.rng)):
                raise UnusableReplyError("It names no table of this database.")
            columns = {table: tuple(names) for table, names in selection.items()}
            return frozenset(columns.items()), Node(action=Action.SCHEMA, columns=columns)

        seen = None if draw.action is Action.REPHRASE else schema
        return list(dict(self._usable(draw, seen, read, self.tree.settings.samples)).values())

    def _most_consistent(self, draw: _Draw, schema: Schema) -> list[Node]:
        """Only one action at a node writes SQL, so only this thread uses the trials."""
        votes, known = self.tree.settings.votes, self.trials.known
        ran: list[int] = []
        refused: list[int] = []
        for _ in range(_MOST_ROUNDS_OF_SQL):
            texts = self._round(draw, schema, replies.read_sql, votes - len(ran))
            places = self.trials.of(texts)
            samples, unplaced = draw.rounds[-1][1], iter(places)
            samples[:] = [
                s if s.problem else Sample(text=s.text, trial=next(unplaced)) for s in samples
            ]
            ran += [place for place in places if not known[place].error]
            refused += [place for place in places if known[place].error]
            failures = sum(len(each) for _, each in draw.rounds) - len(ran)
            if len(ran) == votes or failures >= _FAILURES_FOR_EACH_VOTE * votes:
                break
            if draw.action is Action.REVISION:
                first = draw.state.tries[0]
                later = [known[p] for p in dict.fromkeys(refused) if known[p] is not first]
                draw.state = replace(draw.state, tries=(first, *later[-_MOST_FAILURES_RECALLED:]))
        if not ran:
            return [Node(action=draw.action, trial=draw.rng.choice(refused))] if refused else []
        groups: dict[str, list[int]] = {}
        for place in ran:
            groups.setdefault(known[place].digest, []).append(place)
        largest = max(groups.values(), key=lambda group: (len(group), not known[group[0]].empty))
        # Of all the votes wanted, so that one query which runs among many that fail earns little.
        reward = len(largest) / votes
        return [Node(action=draw.action, trial=draw.rng.choice(largest), reward=reward)]

    def _usable(
        self, draw: _Draw, schema: Schema | None, read: Callable[[Reply], _Read], wanted: int
    ) -> list[_Read]:
        found: list[_Read] = []
        while len(found) < wanted and len(draw.rounds) < _MOST_ROUNDS_TO_PREPARE:
            found += self._round(draw, schema, read, wanted - len(found))
        return found

    def _round(
        self, draw: _Draw, schema: Schema | None, read: Callable[[Reply], _Read], count: int
    ) -> list[_Read]:
        ask = Ask(draw.action, draw.state.prompt(draw.action, schema), draw.state, schema)
        found, samples = [], []
        for reply in self._replies(ask, range(draw.seed, draw.seed + count)):
            reply, problem = replace(reply, text=storable(reply.text)), ""
            try:
                found.append(read(reply))
            except UnusableReplyError as error:
                problem = str(error)
            samples.append(Sample(text=reply.text, problem=problem))
        draw.seed += count
        draw.rounds.append((ask.prompt, samples))
        return found

    def _replies(self, ask: Ask, seeds: range) -> Iterator[Reply]:
        """One for each seed. What a server leaves out of a batch is asked for singly."""

        def call(batch: range) -> list[Reply]:
            if self.context.cancel.is_set():
                raise CancelledError
            return self.model.sample(ask, batch[0], len(batch), self.context)

        most = self.tree.settings.at_once
        batches = [seeds[start : start + most] for start in range(0, len(seeds), most)]
        for batch, given in zip(batches, self.calling.map(call, batches), strict=True):
            yield from given
            singles = (range(seed, seed + 1) for seed in batch[len(given) :])
            yield from (each[0] for each in self.calling.map(call, singles))
