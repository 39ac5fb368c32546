"""The schema as a graph of what can be joined, and the shape of a query's joins."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import networkx as nx

from birdplay.db.catalog import Table, TableColumn
from birdplay.morph.records import JoinGraph


class Link(NamedTuple):
    """An equality by which one table can be joined to another."""

    column: TableColumn
    other: Table
    other_column: TableColumn


def schema_graph(tables: Sequence[Table]) -> dict[str, list[Link]]:
    """By `sql_name`: each foreign key, and each pair of them that lead to the same column."""
    columns = {(t.sql_name, c.sql_name.lower()): (t, c) for t in tables for c in t.columns}
    sharing: dict[tuple[str, str], list[tuple[Table, TableColumn]]] = defaultdict(list)
    for table, column in columns.values():
        if column.target and (target := (column.target[0], column.target[1].lower())) in columns:
            sharing[target].append((table, column))
    graph: dict[str, dict[Link, None]] = defaultdict(dict)
    for target, children in sharing.items():
        for (first, ours), (second, theirs) in combinations([columns[target], *children], 2):
            if first is not second and not _joins_itself(target, (first, ours), (second, theirs)):
                graph[first.sql_name][Link(ours, second, theirs)] = None
                graph[second.sql_name][Link(theirs, first, ours)] = None
    return {name: list(links) for name, links in graph.items()}


def _joins_itself(target: tuple[str, str], *ends: tuple[Table, TableColumn]) -> bool:
    """A table's reference to itself, such as to a manager, gives no edge."""
    return any(t.sql_name == target[0] and c.sql_name.lower() != target[1] for t, c in ends)


def shape(graph: JoinGraph) -> nx.Graph:
    """With no names on it."""
    found = nx.empty_graph(len(graph.nodes))
    found.add_edges_from(edge[:2] for edge in graph.edges)
    return found


class Shapes:
    """Numbers each shape, so that those which are isomorphic have one number."""

    def __init__(self) -> None:
        self._known: list[nx.Graph] = []

    def number(self, graph: JoinGraph) -> int:
        drawn = shape(graph)
        for number, known in enumerate(self._known):
            if nx.faster_could_be_isomorphic(known, drawn) and nx.is_isomorphic(known, drawn):
                return number
        self._known.append(drawn)
        return len(self._known) - 1


class Structure(NamedTuple):
    nodes: float
    edges: float
    degree: float
    cycles: float

    @classmethod
    def of(cls, graph: JoinGraph) -> "Structure":
        nodes, edges = len(graph.nodes), len(graph.edges)
        return cls(nodes, edges, 2 * edges / (nodes or 1), len(nx.cycle_basis(shape(graph))))
