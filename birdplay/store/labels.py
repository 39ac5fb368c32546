"""The labels that people give to failures."""

from birdplay.runs.labels import Fault, Label
from birdplay.store.file import StoreFile


def save_label(store: StoreFile, case: str, label: Label) -> None:
    if label.fault or label.note:
        store.write("REPLACE INTO labels VALUES (?, ?, ?)", case, label.fault, label.note)
    else:
        store.write("DELETE FROM labels WHERE id = ?", case)


def load_labels(store: StoreFile) -> dict[str, Label]:
    rows = store.read("SELECT id, fault, note FROM labels")
    return {case: Label(Fault(fault) if fault else None, note) for case, fault, note in rows}
