"""The template's question for a graph-first query.

It starts from one thing, and calls every other by the way to it, as in "the visit’s vet’s branch".
So two queries that join the same tables in different ways are asked for in different words.
"""

import networkx as nx

from birdplay.morph.joins import naming
from birdplay.morph.joins.graph_first import FreshQuery, is_number
from birdplay.morph.joins.phrases import Phrases
from birdplay.morph.joins.queries import End, Equality


class FreshQuestion:
    def __init__(self, query: FreshQuery) -> None:
        self._query, self._phrases = query, Phrases(query.nodes, query.equalities)
        ways = [way for a, b in query.equalities for way in ((a, b), (b, a))]
        named = [end.node for end in (*query.shown, *(end for end, _ in query.filters))]
        upward = nx.empty_graph(len(query.nodes), nx.DiGraph)
        upward.add_edges_from((a.node, b.node) for a, b in ways if self._phrases.leads(a, b))
        self._root = max(named, key=lambda node: len(nx.descendants(upward, node) & {*named}))
        self._way: dict[int, Equality] = {}
        """How each other node is reached, the nearest first."""
        for old, new in nx.bfs_edges(nx.Graph((a.node, b.node) for a, b in ways), self._root):
            between = (way for way in ways if (way[0].node, way[1].node) == (old, new))
            self._way[new] = max(between, key=lambda way: self._phrases.leads(*way))
        tree = [{*way} for way in self._way.values()]
        self._cycles = [each for each in query.equalities if {*each} not in tree]
        self._needed = {*named, *(end.node for each in self._cycles for end in each)}
        for node, (old, _) in reversed(self._way.items()):
            self._needed |= {old.node} if node in self._needed else set()

    def __str__(self) -> str:
        query, phrases = self._query, self._phrases
        wanted = naming.listed(list(map(self._attribute, query.shown)))
        tests = [
            f"{self._attribute(end)} is {value if is_number(end, value) else f'“{value}”'}"
            for end, value in query.filters
        ]
        tests += [f"{self._key(a, b)} is {self._key(b, a)}" for a, b in self._cycles]
        needed = [way for node, way in self._way.items() if node in self._needed]
        others = [self._introduced(*way) for way in needed if not phrases.leads(*way)]
        things = naming.listed([naming.many(phrases.noun(self._root)), *others])
        rest = [phrases.matching([way]) for way in self._way.values() if way not in needed]
        return (
            f"{f'For {things}, list' if others else 'List'} without repeats {wanted}"
            + (f", where {naming.listed(tests)}." if tests else ".")
            + f" Consider only {', and only '.join(rest)}." * bool(rest)
        )

    def _thing(self, node: int) -> str:
        if (way := self._way.get(node)) and self._phrases.leads(*way):
            return f"{self._thing(way[0].node)}’s {self._phrases.role(way[0])}"
        return f"the {self._phrases.noun(node)}"

    def _attribute(self, end: End) -> str:
        thing = self._thing(end.node)
        own = naming.column(self._query.nodes[end.node].table, end.column)
        if not own:
            return thing
        return f"the {own} of {thing}" if "’" in thing else f"{thing}’s {own}"

    def _key(self, end: End, other: End) -> str:
        """The thing that one side of an equality stands for."""
        if self._phrases.leads(other, end):
            return self._thing(end.node)
        if self._phrases.leads(end, other) or self._phrases.are_siblings(end, other):
            return f"{self._thing(end.node)}’s {self._phrases.role(end)}"
        return self._attribute(end)

    def _introduced(self, old: End, new: End) -> str:
        """The many things that one which is already known may have."""
        phrases, owner = self._phrases, self._key(old, new)
        things = naming.many(phrases.noun(new.node))
        if not (phrases.leads(new, old) or phrases.are_siblings(old, new)):
            return f"the {things} whose {phrases.key(new)} is {owner}"
        if phrases.is_one_of_several(new):
            return f"the {things} whose {phrases.role(new)} is {owner}"
        if owner == self._thing(self._root):
            return f"their {things}"
        return f"the {things} of each {owner.removeprefix('the ')}"
