"""Work out the files of a dataset's export, so that the official harness can load it."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from birdplay.errors import InputError
from birdplay.importing import exporter
from birdplay.importing.official_dumps import LOAD_SCRIPT, Dumps, load_script
from birdplay.importing.unpacking import Scratch
from birdplay.tasks import layout
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.demo_answers.merging import with_demo_answers
from birdplay.tasks.official_records import official_records
from birdplay.tasks.textfiles import jsonl, read_records, read_text

if TYPE_CHECKING:
    from birdplay.db.sandboxes import Sandboxes


@dataclass(frozen=True)
class OfficialLayout:
    folder: Path
    """Where the dataset is stored."""
    dataset: Dataset
    sandboxes: Callable[[], "Sandboxes"]
    """Called only if a database has to be dumped anew."""
    edited: Mapping[str, bytes] = field(default_factory=dict)
    """Files that take the place of the folder's own."""

    def write(self, out: Path) -> None:
        exporter.require_empty(out)
        with self._files() as files:
            exporter.export_folder(files, out)

    def zipped(self) -> bytes:
        if reason := exporter.why_unzippable(self.folder):
            raise InputError(reason)
        with self._files() as files:
            return exporter.zipped(files)

    @contextlib.contextmanager
    def _files(self) -> Iterator[exporter.Files]:
        files: dict[str, Path | bytes] = {
            name: path
            for name, path in exporter.own_files(self.folder).items()
            if not name.startswith(f"{layout.DUMPS_FOLDER}/")
        }
        if (tasks := self.folder / layout.TASKS_FILE).exists():
            records = [with_demo_answers(record, tasks) for _, record in read_records(tasks)]
            files[layout.TASKS_FILE] = jsonl(official_records(records))
        for database in self.dataset.databases:
            files |= _descriptions(self.folder, database)
        with tempfile.TemporaryDirectory(prefix="birdplay-") as spare:
            dumps = Dumps(Scratch(Path(spare)), self.sandboxes)
            loaded = [(each, dumps.of(each)) for each in self.dataset.databases if each.dumps]
            for database, own in loaded:
                place = f"{layout.DUMPS_FOLDER}/{database.name}{layout.TEMPLATE_SUFFIX}"
                files |= {f"{place}/{name}.sql": content for name, content in own.items()}
            if loaded:
                files[LOAD_SCRIPT] = load_script(loaded)
            files |= dumps.originals
            if self.dataset.lineage:
                from birdplay.importing import bird_layout  # sqlglot is slow to import.

                files |= bird_layout.files(self.dataset, self.sandboxes(), dumps.whole)
            yield files | dict(self.edited)


def _descriptions(folder: Path, database: Database) -> dict[str, bytes]:
    """The harness needs both files, in UTF-8, and the knowledge with an entry on each line."""
    own, stem = layout.find_database(folder, database.name, []), f"{database.name}/{database.name}"
    entries = [entry for _, entry in read_records(own.knowledge)] if own.knowledge else []
    meanings = read_text(own.meanings).strip() if own.meanings else ""
    return {
        stem + layout.KNOWLEDGE_SUFFIX: jsonl(entries),
        stem + layout.MEANINGS_SUFFIX: f"{meanings or '{}'}\n".encode(),
    }
