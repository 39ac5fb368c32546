"""The ways to say what a run cost."""

from enum import StrEnum

from birdplay.runs.run import Run
from birdplay.session.actions import Mode


class Cost(StrEnum):
    DOLLARS = "Dollars"
    TOKENS = "Tokens"
    CALLS = "Calls"
    COINS = "Coins"
    QUESTIONS = "Questions"

    def of(self, run: Run) -> float | None:
        """The mean for a task, or None if the run was not paid for in this."""
        if not run.results:
            return None
        if self is Cost.COINS:
            spent = sum(sum(each.spent.values()) for each in run.results)
            return spent / len(run.results) if run.mode is Mode.AGENTIC else None
        if self is Cost.QUESTIONS:
            asked = sum(each.questions for each in run.results)
            return None if run.mode is Mode.SINGLE else asked / len(run.results)
        usage = run.usage
        tokens = usage.input_tokens + usage.output_tokens
        paid = {Cost.DOLLARS: usage.cost, Cost.TOKENS: tokens, Cost.CALLS: usage.calls}[self]
        return paid / len(run.results) if usage.calls and paid is not None else None
