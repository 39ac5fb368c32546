"""Give the turn to the user's seat whenever a question is open."""

from collections.abc import Sequence

from birdplay.session import rules
from birdplay.session.events import Entry, Event, EventLog, Started
from birdplay.tasks.dataset import Database


def let_user_answer(
    log: EventLog, started: Started, events: Sequence[Event], database: Database
) -> None:
    state = rules.replay(started, events)
    if state.open_question is None:
        return
    from birdplay.players.scripted_user.user import ScriptedUser  # sqlglot is slow to import.

    reply = ScriptedUser(started.task, database, state.phase).answer(state.open_question)
    log.append(len(events), Entry(f"reply-{len(events)}", reply))
