"""What a metric is. Most need only a name, a label and `score`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from birdplay.metrics.scores import NEEDS_A_MODEL, Embedder, Scores, Speed
from birdplay.metrics.table import Table
from birdplay.tasks.spider_schema import SpiderSchema


@dataclass(frozen=True)
class Pair:
    """A prediction and its gold."""

    gold: Table
    predicted: Table | None
    """None if its query failed. The gold was then not run, and its table is empty."""
    embedder: Embedder | str = NEEDS_A_MODEL
    """Or why there is none."""
    ignore_extra_columns: bool = False
    gold_sql: Sequence[str] = ()
    predicted_sql: Sequence[str] = ()
    """Both are empty where only results are at hand, as when two files are compared."""
    spider_schema: SpiderSchema | None = None
    """The columns and keys of the database, if it is one of Spider's."""
    own_ex: bool | None = None
    """The verdict of a benchmark that defines EX otherwise than BIRD-SQL does."""

    @property
    def ex(self) -> bool:
        return self.same_rows if self.own_ex is None else self.own_ex

    @cached_property
    def same_rows(self) -> bool:
        return self.predicted is not None and set(self.gold.rows) == set(self.predicted.rows)


class Metric(ABC):
    name: str
    """Its key in JSON, and its column in a CSV."""
    label: str
    everywhere = True
    """If not, it is only for some datasets, and is left out wherever it has no score."""

    @abstractmethod
    def score(self, pair: Pair) -> Any:
        """A number from 0 to 1, unless the other methods are replaced. None if it is unknown."""

    def aggregate(self, scores: Sequence[Any]) -> Any:
        """A run's score, from its tasks that compare results. A task with no answer has 0.

        If any task's score is None, this is not called, and the run counts as not measured.
        """
        return sum(scores) / len(scores)

    def stored(self, scores: Scores, speed: Speed | None) -> Any:
        """An attempt's score. None if it was not measured."""
        return scores.get(self.name)

    def shown(self, score: Any, *, of_run: bool) -> str:
        """Blank to leave it out of the figures."""
        if score is None:
            return "not measured"
        return f"{score:.1%}" if of_run else f"{score:{'d' if isinstance(score, int) else '.3f'}}"

    def columns(
        self, scores: Scores | None, speed: Speed | None, unscored: int | None
    ) -> dict[str, Any]:
        """An attempt's cells of the CSV. One with nothing to score counts as `unscored`."""
        return {self.name: self.stored(scores, speed) if scores else unscored}
