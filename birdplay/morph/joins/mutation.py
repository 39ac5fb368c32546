"""Expand a dataset's queries, and write the kept and the discarded as a dataset each."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from birdplay.errors import InputError
from birdplay.importing import bird_layout
from birdplay.morph import writing
from birdplay.morph.joins.sifting import Sieve, Trial
from birdplay.morph.joins.tasks import expanded_record
from birdplay.morph.records import (
    BUCKETS,
    Candidate,
    JoinSettings,
    Mutation,
    Wording,
)
from birdplay.morph.source import Progress, Source, wording
from birdplay.parallel import for_each
from birdplay.tasks.lineage import Variant, question_by
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import Record, write_whole


def expand(
    source: Source,
    name: str,
    settings: JoinSettings,
    folder_for: Callable[[str], Path],
    on_progress: Progress,
) -> Mutation:
    sieves = [Sieve(source, database, settings) for database in source.databases]
    trials = [trial for sieve in sieves for trial in sieve.trials]
    tried, report = 0, on_progress or (lambda done, total: None)

    def advance(more: int) -> None:
        nonlocal tried
        report(tried := tried + more, len(trials))

    for sieve in sieves:
        sieve.sift(advance)
    survivors = [
        (sieve, trial) for sieve in sieves for trial in sieve.trials if trial.fate in BUCKETS
    ]
    if not survivors:
        (reason, _), *_ = Counter(trial.reason for trial in trials).most_common()
        raise InputError(f"No query could be expanded, so nothing was made. Most often: {reason}")
    written = for_each(
        survivors, lambda each, _: expanded_record(source, *each), on_progress, source.cancel
    )
    records = {id(trial): record for (_, trial), record in zip(survivors, written, strict=True)}
    buckets = {v: [t for _, t in survivors if t.fate is fate] for fate, v in BUCKETS.items()}
    graphs = {key: graph for sieve in sieves for key, graph in sieve.graphs.items()}
    mutation = Mutation(
        kind="joins",
        name=name,
        source=source.dataset.name,
        source_digest=source.dataset.digest,
        settings=settings.model_dump(mode="json"),
        model=source.model,
        usage=source.context.meter.usage,
        # The name that was asked for is always there, even if nothing was kept.
        variants={v: v.dataset(name) for v in buckets if buckets[v] or v is Variant.KEPT},
        before={task.key: wording(task, graphs.get(task.key)) for task in source.tasks},
        candidates=tuple(_candidate(trial, records.get(id(trial))) for trial in trials),
        warnings=source.warnings,
    )
    for variant, dataset in mutation.variants.items():
        folder, own = folder_for(dataset), [records[id(trial)] for trial in buckets[variant]]
        writing.share_databases(source.folder, source.databases, folder)
        _write_bird_format(folder, "original", [trial.task for trial in buckets[variant]], source)
        _write_bird_format(folder, "expanded", list(map(Task.model_validate, own)), source)
        writing.finish(folder, source, mutation, variant, source.databases, own)
    return mutation


def _candidate(trial: Trial, record: Record | None) -> Candidate:
    task, expansion = Task.model_validate(record) if record else None, trial.expansion
    after = None
    if expansion and trial.sql:
        after = Wording(question=task.request if task else "", sql=trial.sql, graph=expansion.graph)
    return Candidate(
        source=trial.task.key,
        fate=trial.fate,
        reason=trial.reason,
        task=task.instance_id if task else "",
        after=after,
        table=expansion.node.table.sql_name if expansion else "",
        written_by=question_by(task) if task else "",
        mends=expansion.mends if expansion else (),
    )


def _write_bird_format(folder: Path, name: str, tasks: Sequence[Task], source: Source) -> None:
    """Line by line, the two sets are pairs."""
    (own := folder / bird_layout.FOLDER).mkdir(exist_ok=True)
    write_whole(own / f"{name}.json", bird_layout.questions(tasks, source.dataset))
    write_whole(own / f"{name}_gold.txt", bird_layout.gold(tasks, source.dataset))
