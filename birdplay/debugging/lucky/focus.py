"""Choose the stored rows whose change is likeliest to reach a result."""

from collections.abc import Iterable, Iterator, Sequence

from sqlglot import exp

from birdplay.debugging.lucky.clues import Clues
from birdplay.debugging.lucky.fields import Field, origins, outputs
from birdplay.debugging.lucky.probes import Sample, behind, probe
from birdplay.debugging.lucky.query import Query, aggregates, conjuncts, limit_of
from birdplay.debugging.lucky.rows import Cell, Row, matching
from birdplay.debugging.lucky.schema import Link, Relation
from birdplay.debugging.lucky.trials import Trials
from birdplay.debugging.lucky.values import Domain
from birdplay.settings import MAX_WITNESS_ROWS

_MOST_NEAR_MISSES = 4


class Focus:
    def __init__(self, trials: Trials, clues: Clues, first: Iterable[Row] = ()) -> None:
        self.trials, self.clues = trials, clues
        self.ranks: dict[Row, float] = dict.fromkeys(first, -3)
        """The lower, the likelier."""
        self.results: list[tuple[exp.Select, list[Sample]]] = []
        for query in clues.queries:
            for select in query.selects:
                self._add_from(query, select)
            self._add_shown(query)
        for field, constants in clues.constants.items():
            for text in list(dict.fromkeys(each.text for each in constants))[:2]:
                where = matching(field.relation, (field.position,), (text,))
                self._add(trials.rows(field.relation, where, 1), 1)
        for row, rank in list(self.ranks.items()):
            if rank < 1:
                self._add(self._partners(row), rank + 1.5)
        for relation in clues.relations:
            for place, row in enumerate(trials.rows(relation, "1 = 1", 2)):
                self._add([row], 3 + place)
        self.ranks = dict(sorted(self.ranks.items(), key=lambda each: each[1]))

    def rows_of(self, relation: Relation) -> list[Row]:
        return [row for row in self.ranks if row.relation is relation]

    def children(self, row: Row, link: Link, most: int) -> list[Row]:
        """Those in focus come first."""
        if None in (key := row.at(link.key)):
            return []
        known = [each for each in self.rows_of(link.child) if each.at(link.columns) == key]
        if len(known) >= most:
            return known[:most]
        found = self.trials.rows(link.child, matching(link.child, link.columns, key), most)
        return (known + [each for each in found if each not in known])[:most]

    def held(self, field: Field) -> list[Cell]:
        """Some of its real values."""
        name = field.column.sql_name
        rows = self.rows_of(field.relation)
        if len(known := {field.get(row) for row in rows} - {None}) < 2:
            other = f"{name} IS NOT NULL"
            if known and not field.path:
                other = f"NOT ({matching(field.relation, (field.position,), tuple(known))})"
            rows += self.trials.rows(field.relation, other, 12)
        return [cell for cell in dict.fromkeys(map(field.get, rows)) if cell is not None]

    def unused(self, field: Field, among: str = "1 = 1") -> list[Cell]:
        """Values for a foreign key that none of some rows has. Parents in focus come first."""
        if not (link := field.relation.link_from(field.position)):
            return []
        target = Field(link.parent, link.key[link.columns.index(field.position)])
        name, key = field.column.sql_name, target.column.sql_name
        found = self.trials.ask(
            f"SELECT {key} FROM {link.parent.table.sql_name} WHERE {key} NOT IN "
            f"(SELECT {name} FROM {field.relation.table.sql_name} "
            f"WHERE {name} IS NOT NULL AND {among}) ORDER BY 1 LIMIT {MAX_WITNESS_ROWS * 2}"
        )
        liked = {target.get(each) for each in self.rows_of(link.parent)}
        return sorted((cell for (cell,) in found), key=lambda cell: cell not in liked)

    def domain(self, field: Field, row: Row) -> Domain:
        return Domain.of(field, field.get(row) or next(iter(self.held(field)), None))

    def extremes(self, field: Field) -> Sequence[Cell]:
        name, table = field.column.sql_name, field.relation.table.sql_name
        found = (
            () if field.path else self.trials.ask(f"SELECT min({name}), max({name}) FROM {table}")
        )
        return found[0] if found else (None, None)

    def groups(self) -> Iterator[list[Row]]:
        """The rows of one table behind the first group of a query, and behind all its result."""
        for select, samples in self.results:
            if aggregates(select):
                yield from behind(self.trials, samples[:1])
            yield from behind(self.trials, samples)

    def _add(self, rows: Iterable[Row], rank: float) -> None:
        for row in rows:
            self.ranks[row] = min(rank, self.ranks.get(row, rank))

    def _add_from(self, query: Query, select: exp.Select) -> None:
        samples = probe(self.trials, query, select)
        self.results.append((select, samples))
        cut = limit_of(select) or 1
        self._add_samples(samples, [0, cut, cut - 1, -1, len(samples) // 2], 0)
        if aggregates(select):
            smallest = sorted(samples, key=lambda each: len(each.listed))
            self._add_samples(smallest, [0], 1.5)
        tests = conjuncts(select.args.get("where"))
        tests.sort(key=lambda each: not self.clues.is_disputed(query, each))
        for test in tests[:_MOST_NEAR_MISSES]:
            fails = exp.Case(ifs=[exp.If(this=test.copy(), true=exp.false())], default=exp.true())
            missed = probe(self.trials, query, select, without=[test], also=[fails])
            disputed = self.clues.is_disputed(query, test)
            places = [0, -1, len(missed) // 2, len(missed) // 3][: 4 if disputed else 1]
            self._add_samples(missed, places, 0.5 if disputed else 2)

    def _add_samples(self, samples: list[Sample], places: list[int], rank: float) -> None:
        chosen = dict.fromkeys(n % len(samples) for n in places if samples and n < len(samples))
        for step, place in enumerate(chosen):
            self._add(samples[place].joined(self.trials).values(), rank + step * 0.75)
            if not step:
                self._add(samples[place].joined(self.trials, -1).values(), rank + 1)

    def _add_shown(self, query: Query) -> None:
        """Where a result comes through a CTE, its rows are known only by their values."""
        if query.target or (any(map(query.tables, query.selects[:1])) and not query.tree.ctes):
            return
        for place, cells in enumerate(self.trials.ask(query.text)[:2]):
            for position, cell in enumerate(cells):
                shown = [f for each in outputs(query.tree, position) for f in origins(query, each)]
                for field in shown[:2]:
                    where = matching(field.relation, (field.position,), (cell,))
                    self._add(self.trials.rows(field.relation, where, 1), place * 0.75)

    def _partners(self, row: Row) -> Iterator[Row]:
        for link in self.clues.links:
            if link.parent is row.relation:
                yield from self.children(row, link, 1)
            if link.child is row.relation:
                where = matching(link.parent, link.key, row.at(link.columns))
                yield from self.trials.rows(link.parent, where, 1)
