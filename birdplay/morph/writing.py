"""Write a mutation's datasets in the official layout, sharing the source's files where it can."""

import json
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from birdplay.importing.library import Manifest
from birdplay.morph.records import MUTATION_FILE, Mutation
from birdplay.morph.source import Source
from birdplay.tasks import layout
from birdplay.tasks.dataset import DEMO, Database
from birdplay.tasks.lineage import Lineage, Variant
from birdplay.tasks.textfiles import Record, jsonl, write_whole


def share_databases(origin: Path, databases: Iterable[Database], folder: Path) -> None:
    """No dataset's file is ever changed in place, so a link is as good as a copy."""
    # The demo lies in the package, where an upgrade could change it.
    share = shutil.copyfile if origin.name == DEMO else os.link
    for database in databases:
        own = layout.entries(origin / database.name).values()
        for path in [*own, *database.dumps, *database.test_suite]:
            if path.is_file():
                target = folder / path.relative_to(origin)
                target.parent.mkdir(parents=True, exist_ok=True)
                try:
                    share(path, target)
                except OSError:  # Not every file system has links.
                    shutil.copyfile(path, target)


def write_json(path: Path, document: object) -> None:
    write_whole(path, json.dumps(document, indent=2, ensure_ascii=False).encode())


def finish(
    folder: Path,
    source: Source,
    mutation: Mutation,
    variant: Variant,
    databases: Sequence[Database],
    records: Sequence[Record],
) -> None:
    """Each dataset holds the mutation's whole record, so that any of them can be removed."""
    write_whole(folder / layout.TASKS_FILE, jsonl(records))
    manifest = Manifest(
        trust_tests=source.dataset.trust_tests,
        dumps_digests={each.name: each.dumps_digest for each in databases},
        lineage=Lineage(source=mutation.source, mutation=mutation.name, variant=variant),
    )
    write_whole(folder / MUTATION_FILE, mutation.model_dump_json().encode())
    manifest.write(folder)
