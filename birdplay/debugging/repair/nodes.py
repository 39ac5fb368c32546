"""A query as a tree whose parts know their place in the text, and compare by what they mean."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from birdplay.db.catalog import Table
from birdplay.tasks.spans import Span

Label = tuple[str, ...]
MIRRORED = {"=": "=", "<>": "<>", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
UNORDERED = {("AND",), ("OR",), ("+",), ("*",), ("=",), ("<>",)}
MEMBERSHIP = {("IN",), ("NOT", "IN")}
_UNORDERED_CLAUSES = {"WITH": "WITH", "FROM": "FROM", "ON": "WHERE", "WHERE": "WHERE"}
_TIGHTEST = 9
_PRECEDENCE: tuple[tuple[type | tuple[type, ...], int], ...] = (
    ((exp.Query, exp.Ordered), 0),
    (exp.Or, 1),
    (exp.And, 2),
    (exp.Not, 3),
    (exp.Predicate, 4),
    ((exp.Add, exp.Sub, exp.DPipe), 5),
    ((exp.Mul, exp.Div, exp.Mod), 6),
    (exp.Cast, _TIGHTEST),
    (exp.Binary, 5),
)


@dataclass(eq=False)
class Node:
    tree: exp.Expr
    span: Span
    outer: Span
    """With the parentheses around it, or with its alias."""
    label: Label
    """Its own words, apart from its children's."""
    children: list["Node"] = field(default_factory=list)
    parent: "Node | None" = None
    clause: str = ""
    block: "Block | None" = None
    """The one whose tables it sees."""
    query: "Block | None" = None
    """The one that it is."""
    place: "Listing | None" = None
    name: str = ""
    """Of a column or a table, as the engine compares names."""
    alias: exp.Identifier | None = None
    source: "Source | None" = None
    origin: "Source | None" = None
    """The table that a column is from, through any `SELECT *`."""
    target: "Node | None" = None
    """The definition that an alias, a position, or the name of a WITH query stands for."""
    implied: bool = False
    """A condition that USING or NATURAL stands for."""
    _key: int | None = None
    _features: frozenset[Hashable] | None = None
    _size: int = 0

    @property
    def is_column(self) -> bool:
        return self.label[:1] == ("column",)

    @property
    def is_literal(self) -> bool:
        return self.label[:1] == ("literal",)

    @property
    def comparison(self) -> str | None:
        simple = len(self.label) == 1 and len(self.children) == 2 and self.label[0] in MIRRORED
        return self.label[0] if simple else None

    @property
    def defined(self) -> "Node":
        return self.target.defined if self.target else self

    @property
    def key(self) -> int:
        """Equal for parts that differ only in aliases, spelling, and orders that don't count."""
        if self._key is None:
            self._key = self.target.key if self.target else hash(self._meaning())
        return self._key

    @property
    def features(self) -> frozenset[Hashable]:
        if self._features is None:
            if self.target:
                return self.target.features
            own = {self.key, self.label} if self.children else {self.key}
            self._features = frozenset(own.union(*(child.features for child in self.children)))
        return self._features

    @property
    def size(self) -> int:
        self._size = self._size or 1 + sum(child.size for child in self.children)
        return self._size

    @property
    def precedence(self) -> int:
        starts, ends = (self._borders(side) for side in (0, -1))
        if not (starts or ends or self.query):
            return 4 if isinstance(self.tree, exp.In) else _TIGHTEST
        return next((rank for types, rank in _PRECEDENCE if isinstance(self.tree, types)), 8)

    @property
    def needs_precedence(self) -> int:
        """The least that can stand in its place with no further parentheses."""
        parent = self.parent
        if self.place and self.place.separator == "AND" and self.span == self.outer:
            return 2 if len(self.place.items) > 1 else 1
        if not parent or parent.query or self.span != self.outer:
            return 0
        if self.span[0] == parent.span[0]:
            return parent.precedence
        associative = parent.label in UNORDERED or not parent.precedence
        return parent.precedence + (not associative) if self.span[1] == parent.span[1] else 0

    def similarity(self, other: "Node") -> float:
        ours, theirs = self.features, other.features
        return 2 * len(ours & theirs) / (len(ours) + len(theirs))

    def walk(self) -> Iterator["Node"]:
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)

    def ancestors(self) -> Iterator["Node"]:
        """Up to its clause."""
        node = self.parent
        while node and not node.query:
            yield node
            node = node.parent

    def columns(self) -> list["Node"]:
        return [node for node in self.walk() if node.is_column]

    def sources(self) -> set["Source"]:
        """Those of its own block that it reads."""
        found = (node.source for node in self.columns())
        return {source for source in found if source and source.block is self.block}

    def forget(self) -> None:
        """After a source has got another label."""
        for node in self.walk():
            node._key = node._features = None

    def _borders(self, side: int) -> bool:
        return bool(self.children) and self.children[side].outer[side] == self.span[side]

    def _meaning(self) -> Hashable:
        if self.is_column:
            correlated = bool(self.source) and self.source.block is not self.block  # type: ignore[union-attr]
            origin, name = self.origin, self.name
            position = origin and name in origin.renames and origin.renames.index(name) + 1
            return origin and origin.label, position or name, correlated
        keys = [child.key for child in self.children]
        if self.query:
            clauses = [_UNORDERED_CLAUSES.get(child.clause) for child in self.children]
            tagged = list(zip(clauses, keys, self.children, strict=True))
            loose = sorted(
                (clause, key) for clause, key, _ in tagged if clause and clause != "WITH"
            )
            fixed = [(child.clause, key) for clause, key, child in tagged if not clause]
            sides = sorted((each.node.key, each.side) for each in self.query.sources if each.side)
            return self.label, *loose, *fixed, *sides
        if self.comparison in (">", ">="):
            return (MIRRORED[self.label[0]],), keys[1], keys[0]
        fixed_keys = 0 if self.label in UNORDERED else 1 if self.label in MEMBERSHIP else len(keys)
        return self.label, *keys[:fixed_keys], *sorted(keys[fixed_keys:])


@dataclass(eq=False)
class Listing:
    """Items between commas or ANDs, to which an edit can add, or from which it can take."""

    clause: str
    items: list[Node]
    separator: str
    whole: Span
    """What goes with the last item. With no items, it is the place for the first."""
    rank: int = 0
    """Orders the clauses that are added at one place."""
    opener: str = ""
    """What comes with the first item."""
    inside: Node | None = None
    """For conditions in parentheses, the item of the outer listing that they are."""
    references: list[Node] = field(default_factory=list)
    """The aliases and positions by which other clauses refer to the items."""

    def __post_init__(self) -> None:
        for item in self.items:
            item.place = self


@dataclass(eq=False)
class Source:
    """A table, a WITH query, a subquery or a function in a FROM."""

    node: Node
    block: "Block"
    name: str
    """What qualifies its columns, as the engine compares names."""
    spelled: str
    span: Span
    """With its alias."""
    whole: Span
    """With the JOIN and the ON."""
    on: Listing
    label: str
    """Sources with one label are taken for the same."""
    aliased: bool = False
    side: str = ""
    renames: tuple[str, ...] = ()
    table: Table | None = None
    known: frozenset[str] = frozenset()
    """The names of the table's columns."""

    @property
    def is_table(self) -> bool:
        return self.node.label[:1] == ("table",) and not self.node.target

    @property
    def inner(self) -> "Block | None":
        """The query that names its columns."""
        node = self.node.defined
        while isinstance(node.tree, exp.SetOperation) and node.children:
            node = next(each for each in node.children if not isinstance(each.tree.parent, exp.CTE))
        return node.query


@dataclass(eq=False)
class Block:
    """One SELECT, UPDATE or DELETE."""

    node: Node
    lists: dict[str, Listing] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    conditions: list[Node] = field(default_factory=list)
    """The conjuncts of WHERE and of every ON."""
    having: list[Node] = field(default_factory=list)
    distinct: Span = (0, 0)
    """From the end of SELECT to the end of DISTINCT or DISTINCT ON."""
    outputs: dict[str, Node] = field(default_factory=dict)
    scope: str = ""
    space: str = " "
    """What the writer puts before a clause."""

    @property
    def items(self) -> list[Node]:
        return self.lists["SELECT"].items if "SELECT" in self.lists else []

    def visible(self) -> Iterator[Source]:
        """The nearest first."""
        yield from self.sources
        if self.node.block and self.node.clause != "WITH":
            yield from self.node.block.visible()
