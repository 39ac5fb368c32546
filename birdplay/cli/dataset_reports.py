"""What `birdplay datasets` prints."""

from collections.abc import Sequence
from typing import Any

from birdplay.cli import output
from birdplay.importing.report import obstacle_warnings
from birdplay.tasks.dataset import Dataset


def print_datasets(datasets: Sequence[Dataset], as_json: bool) -> None:
    listed: list[dict[str, Any]] = [
        {
            "name": dataset.name,
            "tasks": len(dataset.tasks),
            "databases": [database.name for database in dataset.databases],
            "trust_tests": dataset.trust_tests,
            "warnings": obstacle_warnings(dataset),
        }
        for dataset in datasets
    ]
    if as_json:
        output.print_json({"datasets": listed})
        return
    for each in listed:
        databases = ", ".join(each["databases"]) or "no database"
        output.say(f"{each['name']}: {output.count(each['tasks'], 'task')} on {databases}")
        for warning in each["warnings"]:
            output.say(f"  {warning}")
