"""Export a team's annotations, and take in another's."""

import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from birdplay.annotation import describing, files
from birdplay.annotation.draft import Draft, Status, task_of
from birdplay.annotation.files import Arrival, Export, HeldBack
from birdplay.annotation.settling import Review
from birdplay.errors import FileError, InputError
from birdplay.grading.runtime import Engine
from birdplay.importing.exporter import export_files, export_folder, zipped
from birdplay.importing.unpacking import Scratch, is_zip
from birdplay.parallel import for_each
from birdplay.store.revisions import Change, Document, Place, latest_revisions
from birdplay.tasks import fields, layout
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import TaskIndex, some
from birdplay.tasks.textfiles import Record
from birdplay.workspace.annotate.overlay import ADDITIONS, DRAFT, ORIGIN, Layers
from birdplay.workspace.annotate.soundness import faults_of

_IMPORTED = "Imported"
_Changes = dict[Place, tuple[int, Change]]


class Receipt(NamedTuple):
    annotator: str
    tasks: int
    warnings: list[str]


class _Outcome(NamedTuple):
    """What one task gives to an export."""

    disputes: list[Record]
    record: Record | None = None
    annotators: list[str] | None = None
    held_back: str = ""
    unreasoned: bool = False


def gather(
    layers: Layers,
    engine: Engine,
    annotator: str | None,
    reader: str | None,
    cancel: threading.Event | None,
) -> Export:
    export, bodies, unreasoned = Export(), layers.bodies(DRAFT), []

    def outcome(key: str, stop: threading.Event) -> _Outcome:
        wanted = {name: body for name, body in bodies[key].items() if annotator in (None, name)}
        readable = layers.may_read(reader, bodies[key])
        drafts = layers.drafts(key, {n: e for n, e in wanted.items() if readable or n == reader})
        found = _Outcome(
            [
                e
                for n, d in drafts.items()
                for e in files.dispute_records(_reference(layers, key), n, d)
            ],
            unreasoned=any(each.has_unreasoned_dispute for each in drafts.values()),
        )
        if len(drafts) < len(wanted):
            return found._replace(held_back=files.BLIND)
        if review := layers.review(key, drafts):
            record, faults = finished(layers, engine, key, review, stop)
            return found._replace(
                record=record, annotators=list(review.drafts), held_back=" ".join(faults)
            )
        begun = any(e.status is Status.DRAFT or layers.author(key) for e in drafts.values())
        return found._replace(held_back=files.NOT_DONE * begun)

    touched = [key for key in layers.tasks if bodies[key]]
    outcomes = dict(zip(touched, for_each(touched, outcome, cancel=cancel), strict=True))
    for key, task in layers.tasks.items():
        found = outcomes.get(key, _Outcome([]))
        export.disputes += found.disputes
        unreasoned += [task.instance_id] * found.unreasoned
        if found.held_back:
            held = HeldBack(task.instance_id, task.selected_database, found.held_back)
            export.held_back.append(held)
        if found.record:
            export.tasks.append(found.record)
            export.annotated.append({**_reference(layers, key), "annotators": found.annotators})
        elif not layers.author(key):
            export.tasks.append(layers.record(key))
    for database in layers.dataset.databases:
        additions = layers.additions(database.name)
        export.descriptions |= files.description_files(layers.folder, database.name, additions)
    if unreasoned:
        export.notes.append(f"Held back. A corrected SQL has no reason: {some(unreasoned)}.")
    return export


def finished(
    layers: Layers, engine: Engine, key: str, review: Review, cancel: threading.Event
) -> tuple[Record | None, list[str]]:
    """The settled task's record if it is sound, and else why it is not."""
    if not (settled := review.settled()):
        return None, [files.NOT_SETTLED]
    if settled.faults:
        return None, settled.faults
    record = settled.as_record(source := layers.record(key))
    task = task_of(record)
    if faults := faults_of(
        engine, layers.dataset_for(task, engine), task, layers.own_task(key), cancel
    ):
        return None, faults
    if (layers.author(key) or record != source) and not (settled.vague or task.phase(1).by_bird_ex):
        fields.put(
            record, ("amb_user_query",), settled.clear
        )  # The official harness reads only this.
    return record, []


def _reference(layers: Layers, key: str) -> Record:
    return layers.tasks[key].model_dump(include={"instance_id", "selected_database"})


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
            export.notes.append(
                "Edited knowledge and column meanings are not in this file. A folder has them."
            )


def receive(layers: Layers, path: Path, annotator: str) -> Receipt:
    stored = latest_revisions(layers.store, layers.annotation_set, DRAFT)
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
        if not path.is_dir() and _names_other_entry(layers, task, draft, source):
            problem = f"{task.instance_id} names a knowledge entry that its team has added"
            raise FileError(path, f"{problem}. Import their whole dataset, which holds the entry.")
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


def _names_other_entry(layers: Layers, task: Task, draft: Draft, source: Record | None) -> bool:
    """Each team numbers its new entries alike, so only a hidden one's name shows it to be ours."""
    if not (database := layers.dataset.find_database(task.selected_database)):
        return False
    known = {entry.id for entry in database.knowledge}
    known |= Draft.of(source).named_entries if source else set()
    for id_, entry in layers.additions(database.name).knowledge.items():
        known |= {id_ for e in draft.labels if id_ in e.hides and e.term == entry.knowledge}
    return not draft.named_entries <= known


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
