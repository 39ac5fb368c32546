"""Rename a dataset's databases, carry its tasks over, and write the four variants."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from birdplay.errors import InputError
from birdplay.morph import writing
from birdplay.morph.names import prose, questions
from birdplay.morph.names.carrying import Carrier
from birdplay.morph.names.database import alterations, write_renamed
from birdplay.morph.records import Candidate, DiscardedError, Fate, Mutation, Rename
from birdplay.morph.source import Progress, Source, wording
from birdplay.parallel import for_each
from birdplay.tasks.lineage import ORIGIN_FIELD, RENAMINGS, Variant, origin
from birdplay.tasks.readings import gold_text
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import Record


@dataclass(frozen=True)
class _Outcome:
    candidate: Candidate
    records: dict[Variant, Record] = field(default_factory=dict)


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
            return _Outcome(Candidate(source=task.key, fate=error.fate, reason=str(error)))

    outcomes = for_each(source.tasks, work, on_progress, source.cancel)
    if not (kept := [each.records for each in outcomes if each.records]):
        first = outcomes[0].candidate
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
        candidates=tuple(each.candidate for each in outcomes),
        renames=tuple(renames),
        warnings=source.warnings,
    )
    for variant, folder in folders.items():
        has_new_names = variant in (Variant.BOTH, Variant.SCHEMA)
        databases = (
            [each.after for each in carriers.values()] if has_new_names else source.databases
        )
        if folder != renamed:
            writing.share_databases(renamed if has_new_names else source.folder, databases, folder)
        writing.finish(
            folder, source, mutation, variant, databases, [each[variant] for each in kept]
        )
    return mutation


def _variants(carrier: Carrier, task: Task) -> _Outcome:
    source, mapping = carrier.source, carrier.mapping
    original, carried = source.records[task.key], carrier.carry(task)
    short, by = questions.abbreviate(source, task, mapping)
    records = {Variant.ORIGINAL: original, Variant.SCHEMA: carried}
    records[Variant.QUESTION] = questions.with_texts(original, short)
    records[Variant.BOTH] = questions.with_texts(carried, short)
    if any(task.phase(number).tests for number in range(1, task.phase_count + 1)):
        # Such a request dictates names, which its tests hold it to. They follow the schema.
        golds = {name: gold_text(task, 2 if name == "follow_up" else 1) for name in short}
        plain = {name: carrier.defined_words(gold) for name, gold in golds.items()}
        records[Variant.SCHEMA] = _following(carried, carrier, plain)
        records[Variant.BOTH] = _following(records[Variant.BOTH], carrier, plain)
        records[Variant.QUESTION] = questions.with_texts(
            original, questions.sparing(short, mapping, plain)
        )
    for variant, record in records.items():
        made = origin(source.dataset.name, task, variant)
        if variant in (Variant.BOTH, Variant.QUESTION) and any(
            each.edits for each in short.values()
        ):
            made["question_by"] = by
        records[variant] = {**record, ORIGIN_FIELD: made}
    after = wording(Task.model_validate(records[Variant.BOTH]))
    reason = "Its tests still judge alike." if task.phase(1).tests else "Its result is the same."
    return _Outcome(
        Candidate(
            source=task.key,
            fate=Fate.KEPT,
            reason=reason,
            task=task.instance_id,
            after=after,
            written_by=by,
        ),
        records,
    )


def _following(record: Record, carrier: Carrier, plain: dict[str, set[str]]) -> Record:
    texts = questions.texts_of(record).items()
    return questions.with_texts(
        record,
        {
            name: prose.code_renamed(text, carrier.mapping, plain=plain[name])
            for name, text in texts
        },
    )
