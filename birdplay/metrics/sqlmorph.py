"""SQLMorph's seven techniques as one metric, whose score is a precision and a recall for each."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from birdplay.metrics.metric import Metric, Pair
from birdplay.metrics.scores import NOT_ASKED_FOR, Overlap, Scores, Speed, Technique

_PARTS = ("exp", "exr", "f1")


class Techniques(Metric):
    name = "techniques"
    label = "SQLMorph technique"

    def score(self, pair: Pair) -> dict[Technique, Overlap]:
        from birdplay.metrics.overlaps import overlaps  # NumPy is slow to import.

        return overlaps(pair)

    def aggregate(self, scores: Sequence[Any]) -> dict[str, dict[str, float | None]]:
        """A task that is too large for a technique is left out of that one's mean."""

        def mean(technique: Technique) -> dict[str, float | None]:
            found = [each[technique] for each in scores if each]
            unscored = [each.note for each in found if each.f1 is None]
            if len(unscored) == len(found) or NOT_ASKED_FOR in unscored:
                return dict.fromkeys(_PARTS)
            count = len(scores) - len(unscored)
            return {
                part: sum(filter(None, map(attrgetter(part), found))) / count for part in _PARTS
            }

        return {technique.value: mean(technique) for technique in Technique}

    def shown(self, score: Any, *, of_run: bool) -> str:
        return ""  # They have a table of their own.

    def columns(
        self, scores: Scores | None, speed: Speed | None, unscored: int | None
    ) -> dict[str, Any]:
        return {
            f"{technique}_{part}": scores and getattr(scores.techniques[technique], part)
            for technique in list(Technique)[1:]
            for part in _PARTS
        }
