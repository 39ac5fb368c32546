"""Graded and played runs in the store."""

from birdplay.runs.played import PlayedRun
from birdplay.runs.predictions import GradedRun
from birdplay.store.file import StoreFile


def save_run(store: StoreFile, run: GradedRun) -> None:
    with store.transaction() as connection:
        connection.execute("INSERT INTO runs VALUES (?, ?)", (run.id, run.model_dump_json()))


def load_run(store: StoreFile, run_id: str) -> GradedRun | None:
    rows = store.read("SELECT body FROM runs WHERE id = ?", run_id)
    return GradedRun.model_validate_json(rows[0][0]) if rows else None


def save_played_run(store: StoreFile, run: PlayedRun) -> None:
    with store.transaction() as connection:
        connection.execute(
            "REPLACE INTO played_runs VALUES (?, ?)", (run.id, run.model_dump_json())
        )


def load_played_run(store: StoreFile, run_id: str) -> PlayedRun | None:
    rows = store.read("SELECT body FROM played_runs WHERE id = ?", run_id)
    return PlayedRun.model_validate_json(rows[0][0]) if rows else None
