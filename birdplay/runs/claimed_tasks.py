"""Find the dataset's task for each claim of a result file, by its id or by its position."""

from birdplay.runs.claims import Claim, ResultFile
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task

_ByRequest = dict[tuple[str, str], list[Task]]


def tasks_of(file: ResultFile, dataset: Dataset) -> list[Task | None]:
    """None for a claim that fits no task, or several.

    Positions count only if no line contradicts them, as it would if the harness was given a part
    of the dataset, or another order. Lines with no id are then found by their requests.
    """
    by_request: _ByRequest = {}
    for task in dataset.tasks:
        for request in {_plain(task.request), _plain(task.query)} - {""}:
            by_request.setdefault((task.selected_database.lower(), request), []).append(task)
    placed = [claim for claim in file.claims if claim.position is not None]
    in_order = all(_may_be(claim, _at(claim, dataset), by_request) for claim in placed)

    def candidates(claim: Claim) -> list[Task]:
        if claim.position is None:
            return dataset.index.matches(claim.task, claim.database)
        if in_order and (task := _at(claim, dataset)):
            return [task]
        return _asking(claim, by_request)

    return [found[0] if len(found) == 1 else None for found in map(candidates, file.claims)]


def asks_otherwise(claim: Claim, task: Task) -> bool:
    """Whether only its position speaks for the task, since their requests differ."""
    known = ("", _plain(task.request), _plain(task.query))
    return claim.position is not None and _plain(claim.transcript.request) not in known


def _at(claim: Claim, dataset: Dataset) -> Task | None:
    known = claim.position is not None and claim.position < len(dataset.tasks)
    return dataset.tasks[claim.position or 0] if known else None


def _may_be(claim: Claim, task: Task | None, by_request: _ByRequest) -> bool:
    if task and claim.database.lower() not in ("", task.selected_database.lower()):
        return False
    asking = _asking(claim, by_request)
    return not asking or task in asking


def _asking(claim: Claim, by_request: _ByRequest) -> list[Task]:
    return by_request.get((claim.database.lower(), _plain(claim.transcript.request)), [])


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
