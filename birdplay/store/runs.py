"""Graded runs in the store."""

from birdplay.runs.predictions import GradedRun
from birdplay.store.file import StoreFile


def save_run(store: StoreFile, run: GradedRun) -> None:
    with store.transaction() as connection:
        connection.execute("INSERT INTO runs VALUES (?, ?)", (run.id, run.model_dump_json()))


def load_run(store: StoreFile, run_id: str) -> GradedRun | None:
    rows = store.read("SELECT body FROM runs WHERE id = ?", run_id)
    return GradedRun.model_validate_json(rows[0][0]) if rows else None
