"""Make a task of an expansion that runs."""

from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.rules.bird_ex import BirdEx
from birdplay.morph import labels
from birdplay.morph.changes import Changed
from birdplay.morph.joins import running
from birdplay.morph.joins.graph_first import FreshQuery
from birdplay.morph.joins.queries import Query
from birdplay.morph.joins.questions import reword, word_afresh
from birdplay.morph.joins.sifting import Sieve, Trial
from birdplay.morph.records import BUCKETS, DiscardedError
from birdplay.morph.source import Source
from birdplay.tasks import fields, spans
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
    if trial.fresh:
        return _fresh_record(source, trial, trial.fresh)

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


def _fresh_record(source: Source, trial: Trial, fresh: FreshQuery) -> Record:
    """Of its seed it keeps only the database, and what sets that up."""
    task, (question, by) = trial.task, word_afresh(source, fresh)
    made = origin(source.dataset.name, task, BUCKETS[trial.fate]) | {"question_by": by}
    return {
        "instance_id": task_id(trial),
        "selected_database": task.selected_database,
        "query": question,
        "preprocess_sql": list(task.preprocess_sql),
        "sol_sql": [fresh.sql],
        "clean_up_sqls": list(task.clean_up_sqls),
        "category": "Query",
        "difficulty_tier": "Challenging",
        # BIRD-Interact's grader would cut DISTINCT out, and count the rows that it merges.
        "scoring": BirdEx.name,
        ORIGIN_FIELD: {name: each for name, each in made.items() if name != "root"},
    }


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
