"""BIRD-SQL's execution accuracy: the same set of rows, by Python's equality."""

from birdplay.db import lexer
from birdplay.db.result import Result
from birdplay.db.values import CAST_ERRORS, python_rows
from birdplay.grading.rules.rule import Rule, Submission
from birdplay.grading.verdict import Cause, Examined, Outcome, Verdict
from birdplay.tasks.dataset import Dialect
from birdplay.tasks.task import Phase


class BirdEx(Rule):
    name = "bird_ex"
    label = "BIRD’s execution accuracy"

    def order_matters(self, phase: Phase) -> bool:
        return False

    def matches(self, answer: Result, gold: Result, *_: object) -> bool:
        """Nothing is rounded, and two empty results match. An array or JSON cell never does."""
        try:
            given, wanted = (set(python_rows(each.type_oids, each.rows)) for each in (answer, gold))
        except (*CAST_ERRORS, TypeError):
            return False
        return given == wanted

    def judge(self, submission: Submission) -> Examined:
        if submission.snapshot.dialect is Dialect.SQLITE:
            count = sum(len(lexer.split(text, Dialect.SQLITE)) for text in submission.texts)
            if count > 1:
                error = "BIRD's evaluator takes one statement at a time."
                return Examined.did_not_run(Result(error=error))
            if count == 0:  # To SQLite, a blank is a query with no rows.
                gold = submission.run_whole(submission.phase.gold)
                outcome = Outcome.WRONG if gold.error or gold.rows else Outcome.PASS
                verdict = Verdict(outcome=outcome, cause=Cause.EMPTY_RESULT)
                return Examined(verdict, Result(columns=(), row_count=0), gold)
        return super().judge(submission)
