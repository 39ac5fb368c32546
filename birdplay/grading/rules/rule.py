"""What a scoring rule is. Most need only a name, a label and `matches`."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import Snapshot
from birdplay.grading import strict
from birdplay.grading.causes import cause_of
from birdplay.grading.verdict import Examined, Outcome, Verdict
from birdplay.settings import MAX_EX_ROWS, MAX_RESULT_BYTES
from birdplay.tasks.task import Phase


@dataclass(frozen=True)
class Submission:
    """SQL for a phase, and the state of the database that it and the gold run on."""

    snapshot: Snapshot
    phase: Phase
    texts: Sequence[str]
    limits: Limits
    test_seconds: float

    def run_whole(self, texts: Sequence[str]) -> Result:
        """Every row, or an error if there are too many."""
        limits = replace(self.limits, rows=MAX_EX_ROWS, drain=False)
        if (result := self.snapshot.run(texts, limits)).truncated:
            limit = f"{MAX_EX_ROWS:,} rows or {MAX_RESULT_BYTES >> 20} MiB"
            return Result(error=f"The result is too large to grade: over {limit}.")
        return result

    def sort_keys(self, gold: Result) -> strict.SortKeys:
        @cache
        def keys() -> Sequence[Hashable] | None:
            from birdplay.grading import ties  # sqlglot is slow to import, and seldom needed.

            if (found := gold.memo.get("sort keys")) is None:
                limits = replace(self.limits, rows=max(self.limits.rows, len(gold.rows)))
                found = ties.sort_keys(self.phase.gold, gold, self.snapshot, limits)
                gold.memo["sort keys"] = found
            return found

        return keys

    def examined(self, answer: Result, gold: Result, *, passed: bool, rounds: bool) -> Examined:
        """A rule's verdict, with the strict one and the cause. Both results are as written."""
        phase, keys = self.phase, self.sort_keys(gold)
        same = strict.matches(answer, gold, phase.conditions, keys)
        verdict = Verdict(
            outcome=Outcome.PASS if passed else Outcome.WRONG,
            strict=same,
            may_have_written=answer.private,
            cause=None if passed and same else cause_of(answer, gold, phase, rounds, keys),
        )
        return Examined(verdict, answer, gold)


class Rule(ABC):
    """Gives the verdict that decides the reward, with the strict one and the cause beside it."""

    name: str
    """What a task's `scoring` calls it, in lower case."""
    label: str
    row_cap: int | None = None
    """How many rows of a result it compares. None for all."""
    empty_passes = True
    """Whether any answer can pass a gold that has no rows."""
    rounds = False
    """Whether it overlooks small differences in numbers, so that explanations should too."""
    cuts = ""
    """What `rewrite` takes out of SQL, in words, for the check that warns of it."""
    defines_ex = False
    """Whether its benchmark's papers call its verdict EX, which then replaces BIRD-SQL's."""

    @property
    def official(self) -> "Rule":
        """The rule whose verdict is reported as the official one."""
        return self

    def order_matters(self, phase: Phase) -> bool:
        return phase.conditions.order

    def rewrite(self, sql: str) -> str:
        """What `judge` runs in place of a text."""
        return sql

    def rewrite_answer(self, sql: str) -> str:
        """The same for an answer, if the rule treats that otherwise than a gold."""
        return self.rewrite(sql)

    def gold_as_answer(self, sql: str) -> str:
        """A gold, spelled so that what `rewrite_answer` alone does leaves it as it is."""
        return sql

    def why_free(self, verdict: Verdict, sql: str) -> str | None:
        """What a player is told, at no cost, if the failure is the rule's fault and not theirs."""
        return None

    @abstractmethod
    def matches(
        self, answer: Result, gold: Result, phase: Phase, sort_keys: strict.SortKeys
    ) -> bool:
        """Both ran without error. Either may have no rows, or not even columns."""

    def judge(self, submission: Submission) -> Examined:
        """SQL that does not run gets the outcome `error` or `timeout`. If the gold does not run,
        every answer is `wrong`, and the grader then finds the task broken.
        """
        if (answer := submission.run_whole(submission.texts)).error:
            return Examined.did_not_run(answer)
        phase = submission.phase
        gold = submission.run_whole(phase.gold)
        given, wanted = answer.first(self.row_cap), gold.first(self.row_cap)
        passed = not gold.error and self.matches(given, wanted, phase, submission.sort_keys(gold))
        return submission.examined(answer, gold, passed=passed, rounds=self.rounds)
