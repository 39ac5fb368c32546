"""The hints that guests have taken."""

from birdplay.session.assignment import now
from birdplay.store.file import StoreFile

_TAKEN = (
    "SELECT count(*) FROM guest_sessions g JOIN hints h ON h.session = g.session "
    "WHERE guest = ? AND task = ?"
)


def hints_in(store: StoreFile, session: str) -> dict[int, str]:
    """By the position of the submission that each is about."""
    query = "SELECT position, text FROM hints WHERE session = ?"
    return {row[0]: row[1] for row in store.read(query, session)}


def hints_taken(store: StoreFile, guest: str, task: str) -> int:
    """In all their tries at it."""
    return int(store.value(_TAKEN, guest, task))


def save_hint(
    store: StoreFile, guest: str, task: str, session: str, position: int, text: str, most: int
) -> None:
    """Unless they have taken the `most`, as another tab may have meanwhile."""
    store.write(
        f"INSERT OR IGNORE INTO hints SELECT ?, ?, ?, ? WHERE ({_TAKEN}) < ?",
        *(session, position, now().isoformat(), text, guest, task, most),
    )
