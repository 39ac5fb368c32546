"""Export a team's annotations, and take in another's."""

import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from birdplay.annotation import describing, files
from birdplay.annotation.draft import Draft, Status
from birdplay.annotation.files import Export, HeldBack, ReceivedExport
from birdplay.annotation.records import task_of
from birdplay.annotation.settling import Review
from birdplay.errors import FileError, InputError
from birdplay.grading.runtime import Runtime
from birdplay.importing.exporter import export_files
from birdplay.importing.official_layout import OfficialLayout
from birdplay.importing.unpacking import Scratch, is_zip
from birdplay.parallel import for_each
from birdplay.store.revisions import Change, Document, Place, latest_revisions
from birdplay.tasks import fields, layout
from birdplay.tasks.dataset import DEMO, Database
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import TaskIndex, some
from birdplay.tasks.textfiles import Record, jsonl
from birdplay.workspace.annotate.overlay import ADDITIONS, DRAFT, ORIGIN, Overlay, is_blank
from birdplay.workspace.annotate.soundness import faults_of

_IMPORTED = "Imported"
_Changes = dict[Place, tuple[int, Change]]


class Receipt(NamedTuple):
    annotator: str
    tasks: int
    warnings: list[str]


class _Outcome(NamedTuple):
    """One task's drafts by annotator, and its finished record or why it is held back."""

    drafts: dict[str, Draft]
    record: Record | None
    faults: list[str]


def gather(
    overlay: Overlay,
    runtime: Runtime,
    annotator: str | None,
    reader: str | None,
    cancel: threading.Event | None,
) -> Export:
    export, bodies = Export(), overlay.bodies(DRAFT)

    def outcome(key: str, stop: threading.Event) -> _Outcome:
        wanted = {name: body for name, body in bodies[key].items() if annotator in (None, name)}
        readable = overlay.may_read(reader, bodies[key])
        drafts = overlay.drafts(key, {n: e for n, e in wanted.items() if readable or n == reader})
        if len(drafts) < len(wanted):
            return _Outcome(drafts, None, [files.BLIND])
        if review := overlay.review(key, drafts):
            return _Outcome(drafts, *finished(overlay, runtime, key, review, stop))
        begun = any(e.status is Status.DRAFT or overlay.author(key) for e in drafts.values())
        return _Outcome(drafts, None, [files.NOT_DONE] if begun else [])

    touched = [
        key
        for key in overlay.tasks
        if bodies[key] and not is_blank(bodies[key], overlay.author(key))
    ]
    outcomes = dict(zip(touched, for_each(touched, outcome, cancel=cancel), strict=True))
    unreasoned = []
    imported = overlay.dataset.name != DEMO and not overlay.dataset.lineage
    for key, task in overlay.tasks.items():
        drafts, record, faults = outcomes.get(key, ({}, None, []))
        reference = {"instance_id": task.instance_id, "selected_database": task.selected_database}
        for name, draft in drafts.items():
            export.disputes += files.dispute_records(reference, name, draft)
        if any(each.has_unreasoned_dispute for each in drafts.values()):
            unreasoned.append(task.instance_id)
        if faults:
            held = HeldBack(task.instance_id, task.selected_database, " ".join(faults))
            export.held_back.append(held)
        if imported and not overlay.author(key) and record in (None, overlay.record(key)):
            export.as_they_came.add(len(export.tasks))
        if record:
            done = [name for name, each in drafts.items() if each.status is Status.DONE]
            export.tasks.append(record)
            export.annotated.append({**reference, "annotators": done})
        elif not overlay.author(key):
            export.tasks.append(overlay.record(key))
    for database in overlay.dataset.databases:
        additions = overlay.additions(database.name)
        export.descriptions |= files.description_files(overlay.folder, database.name, additions)
    if unreasoned:
        export.notes.append(f"Held back. A corrected SQL has no reason: {some(unreasoned)}.")
    return export


def finished(
    overlay: Overlay, runtime: Runtime, key: str, review: Review, cancel: threading.Event
) -> tuple[Record | None, list[str]]:
    """The settled task's record if it is sound, and else why it is not."""
    if not (settled := review.settled()):
        return None, [files.NOT_SETTLED]
    if settled.faults:
        return None, settled.faults
    record = settled.as_record(source := overlay.record(key))
    task = task_of(record)
    dataset = overlay.dataset_for(task, runtime)
    if faults := faults_of(runtime, dataset, task, overlay.own_task(key), cancel):
        return None, faults
    if (overlay.author(key) or record != source) and not (settled.vague or task.has_evidence):
        # The official harness reads only this request.
        fields.put(record, ("amb_user_query",), settled.clear)
    return record, []


def whole(overlay: Overlay, runtime: Runtime, export: Export) -> OfficialLayout:
    """The export with its databases."""
    return OfficialLayout(overlay.folder, overlay.dataset, lambda: runtime.sandboxes, export.files)


def write(overlay: Overlay, runtime: Runtime, export: Export, out: Path) -> None:
    if out.suffix.lower() == ".zip":
        export_files({out: whole(overlay, runtime, export).zipped()})
    elif out.suffix.lower() not in (".jsonl", ".json"):
        whole(overlay, runtime, export).write(out)
    elif not export.tasks:
        raise InputError(" ".join(["There is no task to export.", *export.warnings]))
    else:
        # An old file of disputes would pass for this export's, so its name must be free too.
        disputes = jsonl(export.disputes) or None
        export_files({out: export.task_file(), files.disputes_beside(out): disputes})
        if export.descriptions:
            export.notes.append(
                "Edited knowledge and column meanings are not in this file. A folder has them."
            )


def receive(overlay: Overlay, path: Path, annotator: str) -> Receipt:
    stored = latest_revisions(overlay.store, overlay.annotation_set, DRAFT)
    if any(p.annotator == annotator and e.summary != _IMPORTED for p, e in stored.items()):
        raise InputError(f"{annotator} has work of their own here. Import under another name.")
    if not path.exists():
        raise FileError(path, "there is no such file or folder.")
    with tempfile.TemporaryDirectory(prefix="birdplay-") as folder:
        scratch = Scratch(Path(folder))
        try:
            return _receive(overlay, scratch.unzipped(path) if is_zip(path) else path, annotator)
        except InputError as error:
            error.args = (scratch.retold(str(error)),)
            raise


def _receive(overlay: Overlay, path: Path, annotator: str) -> Receipt:
    received, index = ReceivedExport.read(path), TaskIndex(overlay.tasks.values())
    changes: _Changes = {}
    ids, differing = _descriptions(overlay, path, changes)
    taken, unchanged, strays = [], [], []
    for key, task in received.file.tasks.items():
        draft = received.draft(key, ids.get(task.selected_database.lower(), {}))
        if known := index.matches(task.instance_id, task.selected_database):
            ours, base = known[0].key, overlay.base(known[0].key, annotator)
        elif overlay.dataset.find_database(task.selected_database):
            ours, base = key, Draft.of(record := received.file.records[key])
            _plan(changes, overlay.document(ORIGIN, key), {"author": annotator, "record": record})
        else:
            strays.append(task.instance_id)
            continue
        source = overlay.own_records.get(ours)
        if not path.is_dir() and _names_other_entry(overlay, task, draft, source):
            problem = f"{task.instance_id} names a knowledge entry that its team has added"
            raise FileError(path, f"{problem}. Import their whole dataset, which holds the entry.")
        if source and key not in received.annotated and draft.as_record(source) == source:
            if key not in received.disputes:
                unchanged.append(task.instance_id)
                continue
            draft = draft.but(status=Status.DRAFT)
        _plan(changes, overlay.document(DRAFT, ours, annotator), draft.layer_over(base))
        taken.append(key)
    if not changes:
        why = (
            "it is of other databases"
            if strays
            else "it has no annotated task and no new description"
        )
        raise FileError(path, f"nothing was imported into {overlay.dataset.name}, since {why}.")
    Document.change_all(overlay.store, changes)
    notes = {
        "The same as in the dataset, and so not counted as annotated": unchanged,
        f"Left out, since {overlay.dataset.name} lacks their databases": strays,
        "Described otherwise here, and left as they are": differing,
    }
    warnings = [f"{note}: {some(names)}." for note, names in notes.items() if names]
    return Receipt(annotator, len(taken), [*received.file.warnings, *warnings])


def _names_other_entry(overlay: Overlay, task: Task, draft: Draft, source: Record | None) -> bool:
    """Whether their draft uses a knowledge entry that we may lack.

    Two teams give their new entries the same ids, so an id counts as ours only if its name fits.
    """
    if not (database := overlay.dataset.find_database(task.selected_database)):
        return False
    known = {entry.id for entry in database.knowledge}
    known |= Draft.of(source).named_entries if source else set()
    for id_, entry in overlay.additions(database.name).knowledge.items():
        known |= {id_ for e in draft.labels if id_ in e.hides and e.term == entry.knowledge}
    return not draft.named_entries <= known


def _descriptions(
    overlay: Overlay, folder: Path, changes: _Changes
) -> tuple[dict[str, dict[int, int]], list[str]]:
    """Our entries' ids for theirs, by database, and what the two describe differently."""
    ids, differing = {}, []
    for own in overlay.dataset.databases if folder.is_dir() else ():
        theirs = Database.read(layout.find_database(folder, own.name, []), own.dumps_digest)
        name = own.name.lower()
        additions, ids[name], left = describing.merged(overlay.additions(name), own, theirs)
        differing += left
        if additions != overlay.additions(name):
            _plan(changes, overlay.document(ADDITIONS, name), additions.model_dump(mode="json"))
    return ids, differing


def _plan(changes: _Changes, document: Document, body: dict[str, object]) -> None:
    changes[document.place] = document.latest().version, Change(body, _IMPORTED)
