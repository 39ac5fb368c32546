"""The metrics of one result against another."""

from collections.abc import Sequence

from markupsafe import Markup

from birdplay.metrics.scores import Scores
from birdplay.reporting import facts
from components.text import figures, joined, quiet, table

_MEANINGS = (
    "EXP is the share of the submitted cells that the gold has, and EXR the share of the gold’s "
    "cells that were submitted."
)


def scores_markup(scores: Scores) -> Markup:
    return figures(facts.own_scores(scores)) + techniques_table(facts.techniques(scores))


def techniques_table(rows: Sequence[Sequence[str]]) -> Markup:
    """Each reason for a missing score is said once, below."""
    reasons = dict.fromkeys(row[-1] for row in rows if row[-1])
    marks = {reason: "*" * number for number, reason in enumerate(reasons, 1)}
    cells = [[name, *(each or marks[why] for each in scores)] for name, *scores, why in rows]
    notes = [f"{mark} {reason}" for reason, mark in marks.items()]
    listed = table(facts.TECHNIQUE_HEADER[:-1], cells, "bp-scores")
    return listed + joined(map(quiet, [*notes, _MEANINGS]))
