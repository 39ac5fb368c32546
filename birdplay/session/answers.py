"""Put the user's answer into the log, once, and only while its question is open."""

from birdplay.errors import ConflictError
from birdplay.session.events import Answer, Entry, EventLog, GaveUp

_INCIDENTAL = {"at", "usage"}


def record_answer(log: EventLog, asked_at: int, answer: Answer) -> None:
    """The same answer again does nothing. Any other second answer raises `ConflictError`."""
    while True:
        since = [entry.event for entry in log.read(asked_at + 1)]
        closing = next((each for each in since if isinstance(each, Answer | GaveUp)), None)
        if closing:
            if closing.model_dump(exclude=_INCIDENTAL) != answer.model_dump(exclude=_INCIDENTAL):
                raise ConflictError
            return
        try:
            log.append(asked_at + 1 + len(since), Entry(f"reply-{asked_at + 1}", answer))
        except ConflictError:
            continue  # A refused action of the agent's may come in between.
