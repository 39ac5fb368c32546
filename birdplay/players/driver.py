"""Give the turn to the user's seat whenever a question is open."""

import logging
from collections.abc import Sequence

from birdplay.session import rules
from birdplay.session.events import Entry, Event, EventLog, Replied, Route, Started
from birdplay.tasks.dataset import Database

_log = logging.getLogger(__name__)


def let_user_answer(
    log: EventLog, started: Started, events: Sequence[Event], database: Database
) -> None:
    state = rules.replay(started, events)
    if state.open_question is None:
        return
    from birdplay.players.scripted_user.user import ScriptedUser  # sqlglot is slow to import.

    try:
        reply = ScriptedUser(started.task, database, state.phase).answer(state.open_question)
    except Exception:
        # The question is already in the log, so without a reply the session could never go on.
        _log.exception("The scripted user cannot read the task %s.", started.task.key)
        reply = Replied(text="Sorry, I can’t explain this request any further.", route=Route.UNA)
    log.append(len(events), Entry(f"reply-{len(events)}", reply))
