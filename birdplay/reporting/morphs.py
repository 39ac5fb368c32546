"""SQLMorph's reports: what a mutation did to the queries, and what that did to each system."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple, Self

from birdplay.errors import InputError
from birdplay.morph.joins.graphs import Shapes, Structure
from birdplay.morph.ratings import Ratings
from birdplay.morph.records import BUCKETS, Candidate, Fate, JoinGraph, Mutation
from birdplay.runs.attempt import Attempt, by_task
from birdplay.runs.failures import BLAMELESS
from birdplay.runs.run import Run
from birdplay.tasks.lineage import EXPANSIONS, RENAMINGS, Variant

SOURCE, EXPANDED = "Source", "Expanded"
_Digests = Mapping[str, Variant | None]
"""The variant that each dataset's digest stands for. The source's has None."""


class Share(NamedTuple):
    solved: float
    """A task counts by the share of its trials that pass."""
    tasks: int

    @classmethod
    def of(cls, tasks: Sequence[list[Attempt]]) -> Self:
        return cls(_whole(sum(fmean(map(solved, each)) for each in tasks)), len(tasks))

    @property
    def rate(self) -> float:
        return self.solved / self.tasks

    def __str__(self) -> str:
        return f"{self.rate:.1%} of {self.tasks:,}" if self.tasks else ""


class Pair(NamedTuple):
    """One system's attempts at a task, and at what was made of it, in the same trial."""

    candidate: Candidate
    variant: Variant
    before: Attempt
    after: Attempt
    trials: int = 1
    """How many pairs the task has, which together count once."""

    @property
    def delta(self) -> int:
        return solved(self.after) - solved(self.before)


def solved(attempt: Attempt) -> bool:
    """EX: in a session, that phase 1 was passed."""
    return attempt.phases_passed > 0


class System:
    """One player's runs on the variants, and under None on the source.

    If several of them tried a task, the first counts.
    """

    def __init__(
        self, title: str, mutation: Mutation, runs: Iterable[tuple[Variant | None, Run]]
    ) -> None:
        self.title, self._mutation = title, mutation
        self.runs: list[str] = []
        self._attempts: dict[Variant | None, dict[str, list[Attempt]]] = defaultdict(dict)
        for variant, run in runs:
            self.runs.append(run.id)
            for key, own in by_task(e for e in run.results if e.failure not in BLAMELESS).items():
                self._attempts[variant].setdefault(key.casefold(), own)
        # The variant in which nothing changed is a run on the source by another name.
        self._before = self._attempts[None] | self._attempts[Variant.ORIGINAL]

    def by_join_count(self) -> dict[str, dict[int, Share]]:
        return {
            side: {n: Share.of(groups[n]) for n in sorted(groups)}
            for side, groups in self._tasks_by_join_count().items()
        }

    def cases(self, side: str, joins: int) -> set[str]:
        """The attempts behind one of those shares."""
        tasks = self._tasks_by_join_count().get(side, {}).get(joins, ())
        return {attempt.case for own in tasks for attempt in own}

    def _tasks_by_join_count(self) -> dict[str, dict[int, list[list[Attempt]]]]:
        """A join is an edge of the query's graph. Both buckets count as expanded."""
        found: dict[str, dict[int, list[list[Attempt]]]] = {
            SOURCE: defaultdict(list),
            EXPANDED: defaultdict(list),
        }
        for key, task in self._mutation.before.items():
            if task.graph.nodes and (own := self._before.get(key.casefold())):
                found[SOURCE][len(task.graph.edges)].append(own)
        for each in self._mutation.candidates:
            if each.after and each.task and (own := self._after(each, BUCKETS[each.fate])):
                found[EXPANDED][len(each.after.graph.edges)].append(own)
        return found

    def _pairs(self, variant: Variant) -> list[Pair]:
        fate = Fate.REPEATED_SHAPE if variant is Variant.DISCARDED else Fate.KEPT
        pairs = []
        for each in (each for each in self._mutation.candidates if each.fate is fate):
            before = {a.trial: a for a in self._before.get(each.source.casefold(), ())}
            after = [a for a in self._after(each, variant) if a.trial in before]
            pairs += [Pair(each, variant, before[a.trial], a, len(after)) for a in after]
        return pairs

    def deltas(self) -> dict[Variant, list[Pair]]:
        return {variant: pairs for variant in EXPANSIONS if (pairs := self._pairs(variant))}

    def first_solved(self) -> dict[Variant, list[Pair]]:
        """For each renaming, the tasks that were solved as they stood."""
        found = {
            v: [p for p in self._pairs(v) if solved(p.before)] for v in reversed(RENAMINGS[:-1])
        }
        return {variant: pairs for variant, pairs in found.items() if pairs}

    @property
    def summary(self) -> dict[str, Any]:
        head = {"system": self.title, "runs": self.runs}
        if self._mutation.kind == "names":
            drops = {
                v.value: {"first_solved": task_count(p), "drop": abs(mean_delta(p))}
                for v, p in self.first_solved().items()
            }
            return head | {"drops": drops}
        return head | {
            "ex_by_joins": {
                side.lower(): [
                    {"joins": n, "tasks": s.tasks, "ex": s.rate} for n, s in shares.items()
                ]
                for side, shares in self.by_join_count().items()
            },
            "delta_ex": {
                variant.value: mean_delta(pairs) for variant, pairs in self.deltas().items()
            },
            "queries": [
                {"task": p.candidate.key, "source": p.candidate.source}
                | {"trial": p.after.trial, "delta_ex": p.delta}
                for pairs in self.deltas().values()
                for p in pairs
            ],
        }

    def _after(self, candidate: Candidate, variant: Variant) -> list[Attempt]:
        return self._attempts[variant].get(candidate.key.casefold(), [])


def mean_delta(pairs: Sequence[Pair]) -> float:
    return _mean(pairs, lambda each: each.delta)


def _mean(pairs: Sequence[Pair], value: Callable[[Pair], float]) -> float:
    return fmean(list(map(value, pairs)), [1 / each.trials for each in pairs])


def task_count(pairs: Iterable[Pair]) -> float:
    """Some of a task's trials are a part of a task."""
    return _whole(sum(1 / each.trials for each in pairs))


def _whole(count: float) -> float:
    """To two places, and with none if it has none."""
    return round(count, 2 if round(count, 2) % 1 else None)


@dataclass(frozen=True)
class MorphReport:
    mutation: Mutation
    systems: list[System]
    runs: list[Run]
    """All that are on its source or on one of its datasets."""
    dataset: str = ""
    """The one of its datasets by which it was asked for."""
    ratings: Ratings = field(default_factory=Ratings)

    @classmethod
    def of(cls, mutation: Mutation, known: _Digests, runs: Sequence[Run]) -> Self:
        """`runs` has the newest first."""
        own = [run for run in runs if run.digest in known and run.results]
        titles = dict.fromkeys(run.title for run in own if known[run.digest])
        systems = [
            System(t, mutation, ((known[r.digest], r) for r in own if r.title == t)) for t in titles
        ]
        return cls(mutation, systems, own)

    @classmethod
    def of_one_system(cls, mutation: Mutation, known: _Digests, runs: Sequence[Run]) -> Self:
        for run in runs:
            if run.digest not in known:
                raise InputError(
                    f"The run {run.id} is on neither {mutation.source} nor what was made of it."
                )
        system = System("The chosen runs", mutation, ((known[run.digest], run) for run in runs))
        return cls(mutation, [system], list(runs))

    def structure(self) -> list[dict[str, Any]]:
        """The means of the join graphs. A seed counts once for each of its expansions."""
        mutation = self.mutation
        groups: dict[str, list[JoinGraph]] = {}
        for fate, variant in BUCKETS.items() if mutation.kind == "joins" else ():
            own = [each for each in mutation.candidates if each.fate is fate]
            groups[f"Seeds of the {variant}"] = [mutation.before[e.source].graph for e in own]
            groups[variant.value.capitalize()] = [each.after.graph for each in own if each.after]
        shapes = Shapes()
        return [
            {
                "queries": name,
                "count": len(graphs),
                **Structure(*map(fmean, zip(*map(Structure.of, graphs), strict=True)))._asdict(),
                "shapes": len(set(map(shapes.number, graphs))),
            }
            for name, graphs in groups.items()
            if graphs
        ]

    def tables(self) -> dict[str, tuple[Sequence[str], Sequence[Sequence[str]]]]:
        """By title, each with its header: the same on the page and in a terminal."""
        rated = {"Ratings of the rewritten questions": self.ratings.table()}
        return self._scores() | (rated if self.ratings.given else {})

    def _scores(self) -> dict[str, tuple[Sequence[str], Sequence[Sequence[str]]]]:
        if self.mutation.kind == "names":
            header = "System", "Variant", "First solved", "Still solved", "Drop"
            drops = []
            for system in self.systems:
                for variant, pairs in system.first_solved().items():
                    still = task_count(each for each in pairs if solved(each.after))
                    figures = f"{task_count(pairs):,}", f"{still:,}"
                    drop = f"{abs(mean_delta(pairs)):.1%}"
                    drops.append((system.title, variant.label, *figures, drop))
            return {"The drop on the tasks first solved": (header, drops)}
        counts, deltas = [], []
        for system in self.systems:
            sides = system.by_join_count().values()
            for joins in sorted({n for shares in sides for n in shares}):
                counts.append((system.title, str(joins), *(str(e.get(joins, "")) for e in sides)))
            for variant, pairs in system.deltas().items():
                before = f"{_mean(pairs, lambda each: solved(each.before)):.1%}"
                after = f"{_mean(pairs, lambda each: solved(each.after)):.1%}"
                delta = f"{100 * mean_delta(pairs):+z.1f} points".replace("-", "−")
                cells = f"{task_count(pairs):,}", before, after, delta
                deltas.append((system.title, variant.label, *cells))
        graphs = [
            (
                row["queries"],
                f"{row['count']:,}",
                *(f"{row[name]:.2f}" for name in Structure._fields),
                str(row["shapes"]),
            )
            for row in self.structure()
        ]
        return {
            "EX by join count": (("System", "Joins", SOURCE, EXPANDED), counts),
            "ΔEX: each expanded query against its seed": (
                ("System", "Bucket", "Pairs", "Seed", EXPANDED, "ΔEX"),
                deltas,
            ),
            "Join graphs, on average": (
                ("Queries", "Count", "Tables", "Joins", "Degree", "Cycles", "Shapes"),
                graphs,
            ),
        }

    @property
    def advice(self) -> str:
        """For a table with no rows."""
        some = "solved task" if self.mutation.kind == "names" else "task"
        return (
            f"It takes runs of one player, on the same terms, that share a {some}: "
            f"one on {self.mutation.source}, and one on a dataset made of it."
        )

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "mutation": self.mutation.name,
            "kind": self.mutation.kind,
            "source": self.mutation.source,
            "structure": self.structure(),
            "ratings": self.ratings.summary,
            "systems": [each.summary for each in self.systems],
        }
