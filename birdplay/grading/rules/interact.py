"""BIRD-Interact's rule: rewrite both texts, and compare their rounded rows, faults included."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

from birdplay.db import lexer
from birdplay.db.result import MOST_MEMO_CHARACTERS, Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.db.values import Row
from birdplay.grading import official
from birdplay.grading.cleaning import clean
from birdplay.grading.rules.rule import Rule, Submission
from birdplay.grading.verdict import Cause, Examined
from birdplay.settings import MAX_RESULT_BYTES
from birdplay.tasks.task import Phase

_MOST_CACHED_GOLDS = 16
_MOST_CACHED_CHARACTERS = 2_000_000
_golds: WeakKeyDictionary[Snapshot, dict[tuple[str, ...], "_Run"]] = WeakKeyDictionary()
_lock = threading.Lock()


class Interact(Rule):
    """Gold results are cached unless they depend on the clock or on chance. Answers never are."""

    name = "interact"
    label = "BIRD-Interact’s official rule"
    row_cap = official.COMPARED_ROWS
    empty_passes = False
    rounds = True
    cuts = "comments, DISTINCT and ROUND"

    def rewrite(self, sql: str) -> str:
        return clean(sql)

    def matches(self, answer: Result, gold: Result, phase: Phase, *_: object) -> bool:
        wanted, given = official.comparable(gold), official.comparable(answer, gold)
        return official.matches(given, wanted, ordered=self.order_matters(phase))

    def judge(self, submission: Submission) -> Examined:
        snapshot, phase, limits = submission.snapshot, submission.phase, submission.limits
        answer = _Run(submission.texts)
        written = answer.as_written(snapshot, limits)
        if written.error:
            return Examined.did_not_run(written)
        gold = _golds.get(snapshot, {}).get(phase.gold) or _Run(phase.gold)
        rewritten = answer.as_rewritten(snapshot, limits)
        wanted = gold.comparable(snapshot, limits)
        given = official.comparable(rewritten, gold.as_rewritten(snapshot, limits))
        passed = official.matches(given, wanted, ordered=self.order_matters(phase))
        gold_written = gold.as_written(snapshot, limits)
        _remember(snapshot, gold)
        examined = submission.examined(written, gold_written, passed=passed, rounds=self.rounds)
        changed = rewritten is not written or gold.is_rewritten
        if not passed and changed and self.matches(written, gold_written, phase):
            examined = examined.but(cause=Cause.GRADER_REWRITE)
        gold.shrink()
        return replace(examined, timed_out=rewritten.timed_out).but(
            detail=None if given else _why_nothing_counts(rewritten), compared_sql=answer.cleaned
        )


class _Run:
    """SQL on a snapshot, as written and as the official grader rewrites it. Each runs once."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = tuple(texts)
        self.cleaned = tuple(map(clean, texts))
        self._results: dict[tuple[str, ...], Result] = {}
        self._comparable: list[Row] | None = None

    @cached_property
    def _rewritten(self) -> tuple[str, ...]:
        """If only comments and spacing went, the text as written already is that SQL."""
        same = self.cleaned == self.texts or _tokens(self.cleaned) == _tokens(self.texts)
        return self.texts if same else self.cleaned

    @property
    def is_rewritten(self) -> bool:
        return self._rewritten != self.texts

    @cached_property
    def _characters(self) -> int:
        """Once it has run in both ways."""
        rows = (row for each in self._results.values() for row in each.rows)
        return sum(len(cell or "") + 1 for row in rows for cell in row)

    @property
    def worth_keeping(self) -> bool:
        timed_out = any(each.timed_out for each in self._results.values())
        return self._characters <= _MOST_CACHED_CHARACTERS and not timed_out

    def shrink(self) -> None:
        for each in self._results.values() if self._characters > MOST_MEMO_CHARACTERS else ():
            each.memo.clear()

    def as_written(self, snapshot: Snapshot, limits: Limits) -> Result:
        return self._result(self.texts, snapshot, limits)

    def as_rewritten(self, snapshot: Snapshot, limits: Limits) -> Result:
        return self._result(self._rewritten, snapshot, limits)

    def comparable(self, snapshot: Snapshot, limits: Limits) -> list[Row]:
        if self._comparable is None:
            self._comparable = official.comparable(self.as_rewritten(snapshot, limits))
        return self._comparable

    def _result(self, texts: tuple[str, ...], snapshot: Snapshot, limits: Limits) -> Result:
        if texts not in self._results:
            result = snapshot.run(texts, limits)
            if result.truncated and len(result.rows) < official.COMPARED_ROWS:
                problem = f"The result is too large to grade: over {MAX_RESULT_BYTES >> 20} MiB."
                result = Result(error=problem)
            self._results[texts] = result
        return self._results[texts]


def _remember(snapshot: Snapshot, gold: _Run) -> None:
    if gold.texts in _golds.get(snapshot, ()) or any(map(lexer.VOLATILE.search, gold.cleaned)):
        return
    if gold.worth_keeping:
        with _lock:
            runs = _golds.setdefault(snapshot, {})
            runs[gold.texts] = gold
            if len(runs) > _MOST_CACHED_GOLDS:
                del runs[next(iter(runs))]


def _tokens(texts: Sequence[str]) -> list[list[tuple[str, ...]]]:
    return [[statement.tokens for statement in lexer.split(text)] for text in texts]


def _why_nothing_counts(rewritten: Result) -> str:
    if rewritten.error:
        return f"It does not run once the official grader has rewritten it: {rewritten.error}"
    if not rewritten.rows:
        return "It returns no rows, which the official grader always fails."
    return "It returns a value that the official grader cannot compare: an array of numerics, say."
