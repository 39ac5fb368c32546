"""Measure a submission beside its verdict: how near its result is, and how quick."""

import time
from collections.abc import Sequence
from dataclasses import replace

from birdplay.db.result import MOST_MEMO_CHARACTERS, Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.grading.verdict import Examined, Outcome
from birdplay.metrics import bird
from birdplay.metrics.metric import Pair
from birdplay.metrics.registry import measure
from birdplay.metrics.scores import NOT_ASKED_FOR, Embedder, Scores, Speed
from birdplay.metrics.table import Table
from birdplay.tasks.task import Phase

_SECONDS_A_REPEAT = 30


def scores_of(
    examined: Examined, phase: Phase, embedder: Embedder | str = NOT_ASKED_FOR
) -> Scores | None:
    """None where test cases judge, and where the gold does not run: that is no wrong answer."""
    answer, gold = examined.answer, examined.gold
    if phase.tests or not answer:
        return None
    wanted = _table_of_gold(gold) if gold else None
    if answer.error and examined.verdict.outcome is not Outcome.BROKEN_TASK:
        wanted = Table((), ())
    if not wanted:
        return None
    # Reading the cells is most of the work, and a right answer's are usually the gold's.
    alike = (
        gold and not answer.error and (answer.type_oids, answer.rows) == (gold.type_oids, gold.rows)
    )
    given = Table(tuple(answer.names), wanted.rows) if alike else Table.of(answer)
    pair = Pair(wanted, given, embedder, gold_sql=phase.gold, predicted_sql=examined.texts)
    return measure(replace(pair, spider_schema=examined.spider_schema, own_ex=examined.own_ex))


def _table_of_gold(gold: Result) -> Table | None:
    """A gold's result serves all its task's trials, so a small one's cells are read once."""
    if (table := gold.memo.get("table")) is None:
        table = Table.of(gold)
        if sum(len(cell or "") + 1 for row in gold.rows for cell in row) <= MOST_MEMO_CHARACTERS:
            gold.memo["table"] = table
    return table


def speed_of(
    snapshot: Snapshot, texts: Sequence[str], phase: Phase, repeats: int, limits: Limits
) -> Speed:
    """As in BIRD, an error scores 0, and so does a pair that takes over 30 s a repeat."""
    deadline = time.monotonic() + _SECONDS_A_REPEAT * repeats
    rounds = []
    for _ in range(repeats):
        left = replace(limits, seconds=min(limits.seconds, deadline - time.monotonic()))
        own, gold = snapshot.run(texts, left), snapshot.run(phase.gold, left)
        if own.error or gold.error or time.monotonic() > deadline:
            return Speed()
        rounds.append(tuple(zip(_seconds(gold), _seconds(own), strict=True)))
    executing, fetching = map(bird.time_ratio, zip(*rounds, strict=True))
    return Speed(executing=executing, fetching=fetching)


def _seconds(result: Result) -> tuple[float, float]:
    """PostgreSQL's usual driver fetches as it executes, so there the two are the same."""
    return result.inner_seconds or (result.seconds, result.seconds)
