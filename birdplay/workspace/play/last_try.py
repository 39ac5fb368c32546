"""Explain the last submission of a finished session, for its debrief."""

import threading
from collections.abc import Sequence

from birdplay.debugging.explanation import Explanation
from birdplay.runs.transcript import Transcript
from birdplay.session.events import Event
from birdplay.session.referee import Referee
from birdplay.session.view import AgentView


def explain_last_try(
    referee: Referee, events: Sequence[Event], view: AgentView, cancel: threading.Event | None
) -> Explanation | None:
    """None if there was none, or both verdicts pass it: a class need not wait for witnesses."""
    transcript = Transcript.of_session(events, view)
    last = next((turn for turn in reversed(transcript.turns) if turn.is_submission), None)
    if not (last and last.verdict) or (last.passed and last.verdict.strict):
        return None
    from birdplay.debugging.explaining.explain import explain  # sqlglot is slow to import.

    setup = transcript.setup(referee.database, referee.task, last.phase)
    return explain(referee, last.phase, setup, last.sql, cancel, recorded=last.verdict)
