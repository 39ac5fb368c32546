"""Let the strict verdict decide, and keep another rule's beside it as the official one."""

from dataclasses import dataclass, replace

from birdplay.db.result import Result
from birdplay.grading import strict
from birdplay.grading.causes import cause_of
from birdplay.grading.rules.rule import Rule, Submission
from birdplay.grading.verdict import Cause, Examined, Outcome
from birdplay.tasks.task import Phase


@dataclass(frozen=True)
class Strict(Rule):
    beside: Rule

    name = "strict"
    label = "Strict"

    @property
    def official(self) -> Rule:
        return self.beside

    def matches(
        self, answer: Result, gold: Result, phase: Phase, sort_keys: strict.SortKeys
    ) -> bool:
        return strict.matches(answer, gold, phase.conditions, sort_keys)

    def judge(self, submission: Submission) -> Examined:
        examined = self.beside.judge(submission)
        verdict, answer, gold = examined.verdict, examined.answer, examined.gold
        if not answer or not gold:
            return examined
        if answer.error:  # It runs only as the other rule rewrites it.
            failed = Examined.did_not_run(answer)
            return failed.but(passed_officially=verdict.passed, detail=verdict.detail)
        cause = verdict.cause
        if cause is Cause.GRADER_REWRITE and not verdict.strict:  # That is not why it fails here.
            keys = submission.sort_keys(gold)
            cause = cause_of(answer, gold, submission.phase, self.beside.rounds, keys)
        return replace(examined, timed_out=gold.timed_out).but(
            outcome=Outcome.PASS if verdict.strict else Outcome.WRONG,
            passed_officially=verdict.passed,
            detail=None,
            cause=cause,
        )
