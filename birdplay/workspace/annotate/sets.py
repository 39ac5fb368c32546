"""Find the set of annotations that belongs to a dataset, among those made under its name."""

from datetime import UTC, datetime
from pathlib import Path

from birdplay.annotation.draft import Draft
from birdplay.annotation.fingerprint import Fingerprint
from birdplay.annotation.label import Label
from birdplay.importing.library import MANIFEST_FILE
from birdplay.store.annotation_sets import fingerprints, set_in_use, sets_with_work, use_set
from birdplay.store.file import StoreFile
from birdplay.tasks.dataset import DEMO, Dataset
from birdplay.tasks.textfiles import Record
from birdplay.workspace.annotate.overlay import DRAFT, Overlay


def set_of(store: StoreFile, dataset: Dataset, folder: Path) -> str:
    """Its id. A dataset that is met for the first time is recorded, with an old set or a new."""
    if dataset.name == DEMO:  # Nothing else can take its name.
        return DEMO
    if not (found := set_in_use(store, dataset)):
        use_set(store, dataset, found := _fitting_set(store, dataset, folder))
    return found


def _fitting_set(store: StoreFile, dataset: Dataset, folder: Path) -> str:
    name, own = dataset.name, Fingerprint.of(dataset)
    known = fingerprints(store, name)
    worked_on = {each.id.lower(): each for each in sets_with_work(store, name)}
    for id_, each in known:
        if id_.lower() in worked_on and own.fits(each):
            return id_
    if all(id_.lower() != name.lower() for id_, _ in known):
        # Format 7 recorded only the name, so the time of the work and the work itself must tell.
        imported = datetime.fromtimestamp((folder / MANIFEST_FILE).stat().st_mtime, UTC)
        old = worked_on.get(name.lower())
        if not old or old.changed > imported or _fits(Overlay(store, dataset, folder, name)):
            return name
    return f"{name}#{dataset.digest[:8]}"


def _fits(overlay: Overlay) -> bool:
    """Whether the drafts are of this dataset's tasks and databases, and quote their words."""
    drafts, dataset = overlay.bodies(DRAFT), overlay.dataset
    new = [overlay.tasks[key] for key in overlay.origins]
    own = {key: each for key, each in drafts.items() if key not in overlay.origins}
    shared = own.keys() & overlay.own_records.keys()
    return (
        all(dataset.find_database(each.selected_database) for each in new)
        and bool(shared or not own)
        and all(_quotes(e, Draft.of(overlay.record(k))) for k in shared for e in own[k].values())
    )


def _quotes(body: Record, source: Draft) -> bool:
    texts = source.model_copy(update={e: body[e] for e in ("clear", "vague", "gold") if e in body})
    return all(
        mark.stands_in(text)
        for label in map(Label.model_validate, body.get("labels", ()))
        for mark, text in ((label.mark, texts.request), (label.sql_mark, texts.gold))
        if mark.span and text
    )
