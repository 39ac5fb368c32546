"""What a session kept from its agent, for when it has ended."""

from collections.abc import Sequence
from dataclasses import dataclass

from birdplay.grading.verdict import Verdict
from birdplay.session import rules
from birdplay.session.events import Event, Started, Submitted


@dataclass(frozen=True)
class PhaseReview:
    number: int
    clear_request: str
    """Empty for the follow-up, which has only the one wording."""
    gold: tuple[str, ...]
    submissions: list[tuple[str, Verdict]]

    @property
    def strictly(self) -> bool:
        """Whether the strict verdict decided any of them."""
        return any(verdict.passed_officially is not None for _, verdict in self.submissions)


def review(started: Started, events: Sequence[Event]) -> list[PhaseReview]:
    """One entry for each phase that was reached."""
    state = rules.begin(started)
    submissions: dict[int, list[tuple[str, Verdict]]] = {1: [], 2: []}
    for event in events:
        if isinstance(event, Submitted):
            submissions[state.phase].append((event.action.args["sql"], event.verdict))
        state = rules.apply(state, event)
    task = started.task
    return [
        PhaseReview(
            number, task.query if number == 1 else "", task.phase(number).gold, submissions[number]
        )
        for number in range(1, state.phase + 1)
    ]
