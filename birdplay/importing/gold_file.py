"""Read a file of gold for a dataset's tasks, in any form that the benchmarks send it in."""

from pathlib import Path

from birdplay.errors import FileError
from birdplay.importing.readers import spider_questions
from birdplay.importing.readers.reader import is_json
from birdplay.importing.unpacking import Scratch, is_zip
from birdplay.tasks.bird_sql import read_gold, read_questions
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.gold import Gold, gold_of
from birdplay.tasks.task_file import read_emailed_gold, some
from birdplay.tasks.textfiles import first_fields

_ENDINGS = (".json", ".jsonl"), (".sql",), (".txt",)
"""The likeliest first, so that a README beside the gold is passed over."""


def unpacked(path: Path, scratch: Scratch) -> Path:
    """The file itself, or the one file of gold in a zip file or a folder."""
    if not path.exists():
        raise FileError(path, "there is no such file.")
    place = scratch.unzipped(path) if is_zip(path) else path
    if place.is_file():
        return place
    files = sorted(each for each in place.rglob("[!.]*") if each.is_file())
    kinds = ([each for each in files if each.suffix.lower() in ends] for ends in _ENDINGS)
    if len(found := next(filter(None, kinds), [])) != 1:
        names = some(each.name for each in found or files) or "nothing"
        raise FileError(path, f"expected one file of gold in it, but it holds {names}.")
    return found[0]


def gold_in(path: Path, dataset: Dataset) -> tuple[dict[str, Gold], list[str]]:
    """The gold by each task's key, and the ids that match no task."""
    if not path.stat().st_size:
        raise FileError(path, "the file is empty.")
    if not is_json(path):
        found, unmatched = _in_order(path, dataset), list[str]()
    elif "db_id" in (names := first_fields(path)) and "instance_id" not in names:
        found, unmatched = _of_questions(
            path, dataset, of_spider="query" in names and "evidence" not in names
        )
    else:
        found, unmatched = read_emailed_gold(dataset.index, path)
    if not any(found.values()):
        raise FileError(path, "it has no gold for any task. Is this the public file of tasks?")
    return {key: gold for key, gold in found.items() if gold}, unmatched


def _in_order(path: Path, dataset: Dataset) -> dict[str, Gold]:
    lines = read_gold(path, [task.selected_database for task in dataset.tasks])
    pairs = zip(dataset.tasks, lines, strict=True)
    return {task.key: {("sol_sql",): (sql,)} for task, sql in pairs if sql}


def _of_questions(
    path: Path, dataset: Dataset, *, of_spider: bool
) -> tuple[dict[str, Gold], list[str]]:
    """Their ids are mere numbers, so the question must be the same too."""
    found: dict[str, Gold] = {}
    unmatched = []
    if of_spider:
        file = spider_questions.as_tasks(list(spider_questions.read_questions(path)), {}, None, "")
    else:
        file = read_questions(path, None, "", lambda _: None)[0]
    for given in file.tasks.values():
        task = next(iter(dataset.index.matches(given.instance_id, given.selected_database)), None)
        if task and task.query.split() == given.query.split():
            found[task.key] = {at: e for at, e in gold_of(given).items() if at == ("sol_sql",)}
        else:
            unmatched.append(given.instance_id)
    if not found:
        raise FileError(path, "no question matches a task. Is this another set's gold?")
    return found, unmatched
