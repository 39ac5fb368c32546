"""A scoring rule that passes any answer with as many rows as the gold."""

from birdplay.grading.rules.registry import RULES
from birdplay.grading.rules.rule import Rule


class RowCount(Rule):
    name = "row_count"
    label = "As many rows"

    def matches(self, answer, gold, phase, sort_keys):
        return len(answer.rows) == len(gold.rows)


RULES[RowCount.name] = RowCount()
