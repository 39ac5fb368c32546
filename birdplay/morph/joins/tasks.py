"""Make a task of an expansion that runs."""

from birdplay.grading.phase_setup import PhaseSetup
from birdplay.morph import labels
from birdplay.morph.changes import Changed
from birdplay.morph.joins import running
from birdplay.morph.joins.queries import Query
from birdplay.morph.joins.questions import reword
from birdplay.morph.joins.sifting import Sieve, Trial
from birdplay.morph.records import BUCKETS, DiscardedError
from birdplay.morph.source import Source
from birdplay.tasks import fields, spans
from birdplay.tasks.bird_sql import evidence_of
from birdplay.tasks.lineage import ORIGIN_FIELD, origin
from birdplay.tasks.readings import options, sql_of
from birdplay.tasks.task import Ambiguity, Task
from birdplay.tasks.textfiles import Record

_REQUESTS = ("amb_user_query", "query")
# They answer the question as it was.
_OUTDATED = ("follow_up", "sqlite_sol_sql", "written_answers")


def task_id(trial: Trial) -> str:
    """SQLMorph's own form, where the seed's id is a number that fits it."""
    seed = trial.task.instance_id
    fits = seed.isascii() and seed.isdecimal() and len(seed) <= 4 and seed == str(int(seed))
    return f"11{seed:0>4}{trial.number:03}" if fits else f"{seed}_j{trial.number:03}"


def expanded_record(source: Source, sieve: Sieve, trial: Trial) -> Record:
    task, expansion = trial.task, trial.expansion
    assert expansion

    def rewrite(sql: str) -> Changed:
        try:
            return Query(sql, expansion.query.dialect, sieve.tables).joined(expansion.clause)
        except DiscardedError:
            return Changed(sql)

    record = labels.with_snippets(source.records[task.key], task, rewrite)
    names = [name for name in _REQUESTS if getattr(task, name).strip()]
    terms = [each.term for each in task.costly_ambiguities]
    written, by = reword(source, expansion, [getattr(task, n) for n in names], terms, sieve.filter)
    for name, text in zip(names, written, strict=True):
        fields.put(record, [name], text)
    for label in labels.labels_in(record):
        was = label.get(spans.TERM_SPAN)
        if was and (span := spans.find_term(fields.get(label, ["term"]), written[0], was[0])):
            label[spans.TERM_SPAN] = list(span)
    for name in _OUTDATED:
        record.pop(fields.key_of(record, name), None)
    fields.put(record, ["sol_sql"], [trial.sql])
    fields.put(record, ["instance_id"], task_id(trial))
    if "question_id" in record:
        record["question_id"] = task_id(trial)
    variant = BUCKETS[trial.fate]
    record[ORIGIN_FIELD] = origin(source.dataset.name, task, variant) | {"question_by": by}
    _drop_broken_readings(source, record)
    return record


def _drop_broken_readings(source: Source, record: Record) -> None:
    """A reading may take away the very table that the new join leads from."""
    task = Task.model_validate(record)
    setup = PhaseSetup.first(source.database(task), task)
    for label in labels.labels_in(record):
        ambiguity = Ambiguity.model_validate(label)
        if options(ambiguity, task):
            sound = []
            for held, reading in zip(labels.readings_in(label), ambiguity.readings, strict=True):
                sql = sql_of(task, [(ambiguity, reading)])
                if not source.run(setup, (sql,), running.limits(source)).error:
                    sound.append(held)
            fields.put(label, ["readings"], sound)


def in_bird_format(task: Task) -> Record:
    number = task.instance_id
    return {
        "question_id": int(number) if number.isascii() and number.isdecimal() else number,
        "db_id": task.selected_database,
        "question": task.query or task.request,
        "evidence": evidence_of(task),
        "SQL": task.sol_sql[0],
        "difficulty": task.difficulty_tier.lower(),
    }
