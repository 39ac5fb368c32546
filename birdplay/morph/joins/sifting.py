"""Try one database's expansions in turn, and decide what becomes of each."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from birdplay.grading.phase_setup import PhaseSetup
from birdplay.morph.joins import running
from birdplay.morph.joins.expansions import Expansion, expansions
from birdplay.morph.joins.graph_first import Builder, FreshQuery
from birdplay.morph.joins.graphs import Shapes, schema_graph
from birdplay.morph.joins.mending import Mender
from birdplay.morph.joins.naming import with_meanings
from birdplay.morph.joins.queries import Query, graph_of, not_a_seed
from birdplay.morph.records import DiscardedError, Fate, Filter, JoinGraph, JoinSettings
from birdplay.morph.source import Source, own_tables
from birdplay.parallel import for_each
from birdplay.tasks.dataset import Database
from birdplay.tasks.readings import gold_text
from birdplay.tasks.task import Task

_AT_A_TIME = 64


@dataclass
class Trial:
    task: Task
    expansion: Expansion | None = None
    number: int = 0
    sql: str = ""
    fresh: FreshQuery | None = None
    """In graph-first mode, the query that stands in for the expansion."""
    fate: Fate = Fate.NOT_REACHED
    reason: str = "Enough queries had been found before its turn."


class Sieve:
    def __init__(self, source: Source, database: Database, settings: JoinSettings) -> None:
        self._source, self._database, self._settings = source, database, settings
        self.tables = with_meanings(source.tables(database), database)
        self._schema = schema_graph(own_tables(database, self.tables))
        self.filter = settings.filter
        self._mender = Mender(source, database)
        self.graphs: dict[str, JoinGraph] = {}
        """Of the source's tasks, by key."""
        self._golds: list[Query] = []
        rows = [self._trials(task) for task in source.tasks if source.database(task) is database]
        self._builder = Builder(source, database, self._golds, settings.filter)
        self._made: dict[object, Trial] = {}
        self.trials = list(chain.from_iterable(rows))
        # Each seed has a turn before any has a second, so that a few do not fill every shape.
        self._in_turn = [t for t in chain.from_iterable(zip_longest(*rows)) if t and t.expansion]

    def sift(self, advance: Callable[[int], object]) -> None:
        shapes = Shapes()
        seen = set(map(shapes.number, self.graphs.values()))
        kept: Counter[int] = Counter()
        for trial in self._survivors(advance):
            assert trial.expansion
            shape = shapes.number(trial.expansion.graph)
            times = "once" if kept[shape] == 1 else f"{kept[shape]:,} times"
            if shape in seen and kept[shape] >= self._settings.max_isomorphic:
                trial.fate = Fate.REPEATED_SHAPE
                trial.reason += (
                    f" Its shape was kept {times} already."
                    if kept[shape]
                    else " A gold of this database has its shape."
                )
                continue
            trial.fate = Fate.KEPT
            if kept[shape]:
                trial.reason += f" Its shape was kept {times} before."
            elif shape in seen:
                trial.reason += " It is the first of its shape to be kept."
            else:
                trial.reason += " Its shape is new."
            seen.add(shape)
            kept[shape] += 1

    def _trials(self, task: Task) -> list[Trial]:
        try:
            query = self._seed(task)
            if not (found := expansions(query, self._schema, ascending=self._settings.sort_asc)):
                raise not_a_seed("No foreign key leads to another table.")
        except DiscardedError as error:
            return [Trial(task, fate=error.fate, reason=str(error))]
        return [Trial(task, each, number) for number, each in enumerate(found)]

    def _seed(self, task: Task) -> Query:
        if not task.sol_sql or task.is_management:
            raise not_a_seed("It changes the database." if task.sol_sql else "It has no gold.")
        query = Query(gold_text(task, 1), self._database.dialect, self.tables)
        self.graphs[task.key] = graph_of(query.nodes, query.equalities)
        self._golds.append(query)
        if query.has_subquery:
            raise not_a_seed("Its gold has a subquery.")
        if (wanted := self._settings.num_tables) not in (None, count := len(query.nodes) + 1):
            raise not_a_seed(f"It would have {count} tables, and not {wanted}.")
        return query

    def _survivors(self, advance: Callable[[int], object]) -> Iterator[Trial]:
        """No more are tried at a time than could all be wanted."""
        waiting, wanted = self._in_turn, self._settings.max_queries
        while waiting and wanted:
            size = min(wanted, _AT_A_TIME)
            batch, waiting = waiting[:size], waiting[size:]
            passed = for_each(batch, lambda each, _: self._runs(each), None, self._source.cancel)
            passed = [ran and self._is_first(t) for t, ran in zip(batch, passed, strict=True)]
            wanted -= sum(passed)
            advance(len(batch))
            yield from (trial for trial, ran in zip(batch, passed, strict=True) if ran)

    def _is_first(self, trial: Trial) -> bool:
        """Seeds that have one join graph give the same fresh queries."""
        if (
            trial.fresh
            and (first := self._made.setdefault(trial.fresh.identity, trial)) is not trial
        ):
            trial.fate = Fate.DUPLICATE
            trial.reason = f"The same query was made of {first.task.instance_id}."
        return trial.fate is not Fate.DUPLICATE

    def _runs(self, trial: Trial) -> bool:
        try:
            trial.reason = self._check(trial)
        except DiscardedError as error:
            trial.fate, trial.reason = error.fate, str(error)
            return False
        return True

    def _check(self, trial: Trial) -> str:
        expansion = trial.expansion
        assert expansion
        query = expansion.query
        trial.sql = expansion.sql
        if condition := expansion.redundant():
            raise DiscardedError(Fate.REDUNDANT, f"The other conditions imply {condition}.")
        if self._settings.graph_first:
            return self._check_fresh(trial, self._builder.build(trial.task, expansion))
        if word := query.captured_by(expansion.node.table):
            raise DiscardedError(Fate.CAPTURED, f"“{word}” would become a column of the new table.")
        if self.filter is Filter.SQLMORPH:
            setup = PhaseSetup.first(self._database, trial.task)
            result = running.result_of(self._source, setup, trial.sql, aggregates=query.aggregates)
            return running.returns(result)
        trial.expansion, found = self._mender.sound(trial.task, expansion)
        trial.sql = trial.expansion.sql
        return found

    def _check_fresh(self, trial: Trial, fresh: FreshQuery) -> str:
        trial.fresh, trial.sql = fresh, fresh.sql
        try:
            return self._builder.check(trial.task, fresh)
        except DiscardedError as error:
            is_unchanged = error.fate is Fate.UNCHANGED
            if is_unchanged and (mended := self._builder.testing_the_new_table(trial.task, fresh)):
                return f"{self._check_fresh(trial, mended)} It tests the new table, to need it."
            raise
