"""The sets of annotations under a dataset's name, and the datasets that each was made on."""

from datetime import datetime
from typing import NamedTuple

from birdplay.annotation.fingerprint import Fingerprint
from birdplay.store.file import StoreFile
from birdplay.tasks.dataset import Dataset


class AnnotationSet(NamedTuple):
    id: str
    annotators: list[str]
    tasks: int
    changed: datetime


def set_in_use(store: StoreFile, dataset: Dataset) -> str | None:
    """None if this very dataset has not been given one."""
    query = "SELECT annotation_set FROM annotated_datasets WHERE name = ? AND digest = ?"
    return store.value(f"{query} ORDER BY rowid DESC LIMIT 1", dataset.name, dataset.digest) or None


def use_set(store: StoreFile, dataset: Dataset, id_: str) -> None:
    row = id_, dataset.name, dataset.digest, Fingerprint.of(dataset).model_dump_json()
    store.write("REPLACE INTO annotated_datasets VALUES (?, ?, ?, ?)", *row)


def fingerprints(store: StoreFile, name: str) -> list[tuple[str, Fingerprint]]:
    """Each with its set's id, the latest first."""
    query = "SELECT annotation_set, fingerprint FROM annotated_datasets WHERE name = ?"
    rows = store.read(f"{query} ORDER BY rowid DESC", name)
    return [(id_, Fingerprint.model_validate_json(each)) for id_, each in rows]


def sets_with_work(store: StoreFile, name: str) -> list[AnnotationSet]:
    query = "SELECT DISTINCT annotation_set FROM annotated_datasets WHERE name = ?"
    ids = {id_.lower(): id_ for id_ in (name, *(each for (each,) in store.read(query, name)))}
    found = []
    for id_ in ids.values():
        rows = store.read(
            "SELECT subject, annotator, max(at) FROM revisions WHERE dataset = ? "
            "GROUP BY subject, annotator",
            id_,
        )
        drafts = [(subject, annotator) for subject, annotator, _ in rows if annotator]
        if rows:
            names = sorted({annotator for _, annotator in drafts}, key=str.casefold)
            changed = datetime.fromisoformat(max(at for *_, at in rows))
            found.append(AnnotationSet(id_, names, len(dict(drafts)), changed))
    return found
