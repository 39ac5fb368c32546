"""Find the runs of outside agents, and their open sessions, without reading either."""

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
