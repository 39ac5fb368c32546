"""Find the runs of outside agents, their open sessions, and the ids of their starts."""

from birdplay.players.agents.outside import OUTSIDE
from birdplay.runs.failures import RESUMABLE
from birdplay.store.file import StoreFile


def outside_runs(store: StoreFile, most: int) -> list[str]:
    """The one that was played last comes first."""
    rows = store.read(
        "SELECT id FROM runs WHERE json_extract(body, '$.agent') || ':' GLOB ? "
        "ORDER BY (SELECT max(updated) FROM sessions WHERE run = runs.id) DESC LIMIT ?",
        *(f"{OUTSIDE.name}:*", most),
    )
    return [id_ for (id_,) in rows]


def unscored_sessions(store: StoreFile, run: str, most: int) -> list[str]:
    """Those that have no attempt yet, or only one that can be carried on. The oldest first."""
    rows = store.read(
        "SELECT id FROM sessions WHERE run = ? AND NOT EXISTS (SELECT 1 FROM attempts "
        "WHERE id = sessions.id AND coalesce(json_extract(body, '$.failure'), '') NOT IN (?, ?)) "
        "ORDER BY rowid LIMIT ?",
        *(run, *RESUMABLE, most),
    )
    return [id_ for (id_,) in rows]


def started_with(store: StoreFile, run: str, start_id: str) -> int | None:
    """The position of the episode that was last started under that id."""
    query = "SELECT position FROM episode_starts WHERE run = ? AND id = ?"
    return next((position for (position,) in store.read(query, run, start_id)), None)


def note_start(store: StoreFile, run: str, position: int, start_id: str) -> None:
    """An id stands for one episode, and an episode has one id."""
    store.write("INSERT OR REPLACE INTO episode_starts VALUES (?, ?, ?)", run, position, start_id)
