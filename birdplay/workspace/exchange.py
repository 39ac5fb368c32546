"""Export a team's annotations, and take in another's."""

import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from birdplay.annotation import describing, files
from birdplay.annotation.draft import Draft, Status
from birdplay.annotation.files import Arrival, Export
from birdplay.errors import FileError, InputError
from birdplay.importing.exporter import export_files, export_folder, zipped
from birdplay.importing.unpacking import Scratch, is_zip
from birdplay.store.revisions import Change, Document, Place, latest_revisions
from birdplay.tasks import layout
from birdplay.tasks.dataset import Database
from birdplay.tasks.task_file import TaskIndex, some
from birdplay.workspace.layers import ADDITIONS, DRAFT, ORIGIN, Layers

_IMPORTED = "Imported"
_Changes = dict[Place, tuple[int, Change]]


class Receipt(NamedTuple):
    annotator: str
    tasks: int
    warnings: list[str]


def gather(layers: Layers, annotator: str | None) -> Export:
    export, bodies = Export(), layers.bodies(DRAFT)
    left: dict[str, list[str]] = defaultdict(list)
    for key, task in layers.tasks.items():
        own = {name: body for name, body in bodies[key].items() if annotator in (None, name)}
        drafts = layers.drafts(key, own)
        reference = task.model_dump(include={"instance_id", "selected_database"})
        export.disputes += [
            files.dispute_record(reference, name, each)
            for name, each in drafts.items()
            if each.dispute_reason.strip()
        ]
        review = layers.review(key, drafts)
        if review and (settled := review.settled()) and not settled.unfinished:
            export.tasks.append(settled.as_record(layers.record(key)))
            export.annotated.append({**reference, "annotators": list(review.drafts)})
            continue
        if review and review.open_rows:
            left["have differences that are not settled"].append(task.instance_id)
        elif review or any(each.status is Status.DRAFT for each in drafts.values()):
            left["are not done"].append(task.instance_id)
        if not layers.author(key):
            export.tasks.append(layers.record(key))
    for database in layers.dataset.databases:
        additions = layers.additions(database.name)
        export.descriptions |= files.description_files(layers.folder, database.name, additions)
    export.warnings = [
        f"Left out: the edits of tasks that {why}: {some(e)}." for why, e in left.items()
    ]
    return export


def write(layers: Layers, export: Export, out: Path) -> None:
    if out.suffix.lower() == ".zip":
        export_files({out: zipped(layers.folder, export.files)})
    elif out.suffix.lower() not in (".jsonl", ".json"):
        export_folder(layers.folder, out, export.files)
    elif not export.tasks:
        raise InputError(" ".join(["There is no task to export.", *export.warnings]))
    else:
        # An old file of disputes would pass for this export's, so its name must be free too.
        disputes = files.jsonl(export.disputes) or None
        export_files({out: files.jsonl(export.tasks), files.disputes_beside(out): disputes})
        if export.descriptions:
            export.warnings.append(
                "Edited knowledge and column meanings are not in this file. A folder has them."
            )


def receive(layers: Layers, path: Path, annotator: str) -> Receipt:
    stored = latest_revisions(layers.store, layers.dataset.name, DRAFT)
    if any(p.annotator == annotator and e.deed != _IMPORTED for p, e in stored.items()):
        raise InputError(f"{annotator} has work of their own here. Import under another name.")
    if not path.exists():
        raise FileError(path, "there is no such file or folder.")
    with tempfile.TemporaryDirectory(prefix="birdplay-") as folder:
        scratch = Scratch(Path(folder))
        try:
            return _receive(layers, scratch.unzipped(path) if is_zip(path) else path, annotator)
        except InputError as error:
            error.args = (scratch.retold(str(error)),)
            raise


def _receive(layers: Layers, path: Path, annotator: str) -> Receipt:
    arrival, index = Arrival.read(path), TaskIndex(layers.tasks.values())
    changes: _Changes = {}
    ids, differing = _descriptions(layers, path, changes)
    taken, unchanged, strays = [], [], []
    for key, task in arrival.file.tasks.items():
        draft = arrival.draft(key, ids.get(task.selected_database.lower(), {}))
        if known := index.matches(task.instance_id, task.selected_database):
            ours, base = known[0].key, layers.base(known[0].key, annotator)
        elif layers.dataset.find_database(task.selected_database):
            ours, base = key, Draft.of(record := arrival.file.records[key])
            _plan(changes, layers.document(ORIGIN, key), {"author": annotator, "record": record})
        else:
            strays.append(task.instance_id)
            continue
        source = layers.own_records.get(ours)
        if source and key not in arrival.annotated and draft.as_record(source) == source:
            if key not in arrival.disputes:
                unchanged.append(task.instance_id)
                continue
            draft = draft.but(status=Status.DRAFT)
        _plan(changes, layers.document(DRAFT, ours, annotator), draft.layer_over(base))
        taken.append(key)
    if not taken:
        why = "no task in it was annotated" if unchanged else "it is of other databases"
        raise FileError(path, f"nothing was imported into {layers.dataset.name}, since {why}.")
    Document.change_all(layers.store, changes)
    notes = {
        "The same as in the dataset, and so not counted as annotated": unchanged,
        f"Left out, since {layers.dataset.name} lacks their databases": strays,
        "Described otherwise here, and left as they are": differing,
    }
    warnings = [f"{note}: {some(names)}." for note, names in notes.items() if names]
    return Receipt(annotator, len(taken), [*arrival.file.warnings, *warnings])


def _descriptions(
    layers: Layers, folder: Path, changes: _Changes
) -> tuple[dict[str, dict[int, int]], list[str]]:
    """Our entries' ids for theirs, by database, and what the two describe differently."""
    ids, differing = {}, []
    for own in layers.dataset.databases if folder.is_dir() else ():
        theirs = Database.read(layout.find_database(folder, own.name, []), own.dumps_digest)
        name = own.name.lower()
        additions, ids[name], left = describing.merged(layers.additions(name), own, theirs)
        differing += left
        if additions:
            _plan(changes, layers.document(ADDITIONS, name), additions.model_dump(mode="json"))
    return ids, differing


def _plan(changes: _Changes, document: Document, body: dict[str, object]) -> None:
    changes[document.place] = document.latest().version, Change(body, _IMPORTED)
