"""Rename a dataset's databases, carry its tasks over, and write the four variants."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from birdplay.errors import InputError
from birdplay.morph import writing
from birdplay.morph.names import questions
from birdplay.morph.names.carrying import Carrier
from birdplay.morph.names.database import alterations, write_renamed
from birdplay.morph.records import Candidate, DiscardedError, Fate, Mutation, Rename
from birdplay.morph.source import Progress, Source, wording
from birdplay.parallel import for_each
from birdplay.tasks.lineage import ORIGIN_FIELD, RENAMINGS, Variant, origin
from birdplay.tasks.readings import gold_text
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import Record

_Outcome = tuple[Candidate, dict[Variant, Record]]
"""What became of a task, and its record in each variant if it was kept."""


def rename(
    source: Source,
    name: str,
    renames: Sequence[Rename],
    seed: int,
    folder_for: Callable[[str], Path],
    on_progress: Progress,
) -> Mutation:
    folders = {variant: folder_for(variant.dataset(name)) for variant in RENAMINGS}
    renamed = folders[Variant.BOTH]
    writing.share_databases(source.folder, source.databases, renamed)
    carriers = {}
    for database in source.databases:
        after, mapping = write_renamed(source, database, renames, renamed)
        steps = alterations(mapping.renames, source.tables(database))
        carriers[database.name] = Carrier(source, database, after, mapping, steps)

    def work(task: Task, _: threading.Event) -> _Outcome:
        try:
            return _variants(carriers[source.database(task).name], task)
        except DiscardedError as error:
            return Candidate(source=task.key, fate=error.fate, reason=str(error)), {}

    outcomes = for_each(source.tasks, work, on_progress, source.cancel)
    if not (kept := [records for _, records in outcomes if records]):
        first, _ = outcomes[0]
        raise InputError(
            f"No task could be carried over, so nothing was made. {first.source}: {first.reason}"
        )
    mutation = Mutation(
        kind="names",
        name=name,
        source=source.dataset.name,
        source_digest=source.dataset.digest,
        settings={"seed": seed},
        model=source.model,
        usage=source.context.meter.usage,
        variants={variant: variant.dataset(name) for variant in RENAMINGS},
        before={task.key: wording(task) for task in source.tasks},
        candidates=tuple(candidate for candidate, _ in outcomes),
        renames=tuple(renames),
        warnings=source.warnings,
    )
    for variant, folder in folders.items():
        home, databases = source.folder, source.databases
        if variant in (Variant.BOTH, Variant.SCHEMA):
            home, databases = renamed, [each.after for each in carriers.values()]
        if folder != renamed:
            writing.share_databases(home, databases, folder)
        records = [each[variant] for each in kept]
        writing.finish(folder, source, mutation, variant, databases, records)
    return mutation


def _variants(carrier: Carrier, task: Task) -> _Outcome:
    source, mapping = carrier.source, carrier.mapping
    original, carried = source.records[task.key], carrier.carry(task)
    short, by = questions.abbreviate(source, task, mapping)
    for_original = short
    records = {Variant.ORIGINAL: original, Variant.SCHEMA: carried}
    records[Variant.BOTH] = questions.with_texts(carried, short)
    if any(task.phase(number).tests for number in range(1, task.phase_count + 1)):
        # Such a request dictates names, which its tests check. So those must follow the schema.
        golds = {name: gold_text(task, 2 if name == "follow_up" else 1) for name in short}
        plain = {name: carrier.defined_words(gold) for name, gold in golds.items()}
        for variant in (Variant.SCHEMA, Variant.BOTH):
            records[variant] = questions.with_code_renamed(records[variant], mapping, plain)
        for_original = questions.sparing(short, mapping, plain)
    records[Variant.QUESTION] = questions.with_texts(original, for_original)
    reworded = any(each.edits for each in short.values())
    for variant, record in records.items():
        made = origin(source.dataset.name, task, variant)
        if reworded and variant in (Variant.BOTH, Variant.QUESTION):
            made["question_by"] = by
        records[variant] = {**record, ORIGIN_FIELD: made}
    candidate = Candidate(
        source=task.key,
        fate=Fate.KEPT,
        reason="Its tests still judge alike." if task.phase(1).tests else "Its result is the same.",
        task=task.instance_id,
        after=wording(Task.model_validate(records[Variant.BOTH])),
        written_by=by,
    )
    return candidate, records
