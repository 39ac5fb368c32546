"""Begin, delete and restore the tasks that annotators add to a dataset."""

import secrets

from birdplay.annotation.records import blank_record
from birdplay.annotation.revision import ANYBODY
from birdplay.errors import InputError
from birdplay.store.revisions import Change, Document, latest_revisions
from birdplay.workspace.annotate.overlay import BEGUN, DRAFT, ORIGIN, Overlay, is_blank


def begin(overlay: Overlay, database: str, author: str) -> str:
    """Gives its key."""
    while True:
        id_ = f"{database}_{secrets.token_hex(3)}"
        origin = overlay.document(ORIGIN, key := f"{database}/{id_}")
        if key not in overlay.tasks and not origin.latest().version:
            break
    body = {"author": author, "record": blank_record(database, id_)}
    changes = {
        origin.place: (0, Change(body, "Began a task")),
        overlay.document(DRAFT, key, author).place: (0, Change(BEGUN, "Began it")),
    }
    Document.change_all(overlay.store, changes)
    return key


def delete(overlay: Overlay, key: str, annotator: str) -> None:
    """It empties the task's origin, and leaves every draft of it as it is."""
    if not (author := overlay.author(key)):
        raise InputError("A task of the dataset cannot be deleted. Skip it instead.")
    if author != annotator:
        raise InputError(f"Only {author}, who began this task, can delete it.")
    overlay.document(ORIGIN, key).change(lambda _: Change({}, "Deleted a task"), ANYBODY)


def deleted(overlay: Overlay, author: str) -> dict[str, str]:
    """Their requests by key, the latest last, without those in which nothing was written."""
    found = {}
    origins = latest_revisions(overlay.store, overlay.annotation_set, ORIGIN)
    for place, last in sorted(origins.items(), key=lambda each: each[1].at):
        if last.body or (key := place.subject) in overlay.tasks:
            continue
        if overlay.document(ORIGIN, key).history(2)[-1].body.get("author") != author:
            continue
        draft = overlay.document(DRAFT, key, author).latest().body
        if not is_blank({author: draft}, author):
            found[key] = str(draft.get("vague") or draft.get("clear") or "")
    return found


def restore(overlay: Overlay, key: str, author: str) -> None:
    if key not in deleted(overlay, author):
        raise InputError("That task is not among those that you have deleted.")
    overlay.document(ORIGIN, key).undo(ANYBODY)
