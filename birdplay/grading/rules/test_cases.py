"""Judge SQL by the phase's test cases, which look at the database that it leaves."""

from contextlib import nullcontext
from dataclasses import replace

from birdplay.grading import checks, official
from birdplay.grading.rules.interact import Interact
from birdplay.grading.rules.rule import Submission
from birdplay.grading.testcases.process import TestProcess
from birdplay.grading.verdict import Cause, Examined, Outcome, Verdict


class TestCases(Interact):
    """No task names it: it judges every phase that has test cases, and gives both verdicts."""

    name = "test_cases"
    label = "Test cases"

    def judge(self, submission: Submission) -> Examined:
        phase = submission.phase
        # The process comes first, so that it starts up while the clone is made.
        runner = TestProcess() if phase.code else nullcontext()
        with runner as process, submission.snapshot.clone() as connection:
            limits = replace(submission.limits, rows=official.COMPARED_ROWS)
            result = connection.run(submission.texts, limits)
            if result.error:
                return Examined.did_not_run(result)
            limits = replace(limits, seconds=submission.test_seconds)
            if process:
                failure = process.run(phase, submission.texts, result, connection, limits)
            else:
                failure = checks.first_failure(phase.checks, connection, limits)
        if not failure:
            return Examined(Verdict(outcome=Outcome.PASS, strict=True, may_have_written=True))
        verdict = Verdict(
            outcome=Outcome.WRONG,
            detail=failure.reason,
            may_have_written=True,
            cause=Cause.TEST_FAILED,
            assertion=failure.assertion,
        )
        return Examined(verdict, timed_out=failure.timed_out)
