"""The rules that a task can name, and which of them scores a task."""

from collections import Counter
from collections.abc import Iterable

from birdplay.errors import did_you_mean
from birdplay.grading.rules.bird_ex import BirdEx
from birdplay.grading.rules.interact import Interact
from birdplay.grading.rules.rule import Rule
from birdplay.grading.rules.spider import Spider
from birdplay.grading.rules.strict import Strict
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.task import Task

RULES: dict[str, Rule] = {
    rule.name: rule for rule in (Strict(Interact()), Interact(), BirdEx(), Spider())
}


def rule_of(database: Database, task: Task) -> Rule:
    """The official rule has faults, so it is the default only where it is the benchmark's."""
    named = RULES.get(task.scoring.strip().lower())
    if isinstance(named, Strict) and database.spider_schema:
        return Strict(RULES[Spider.name])
    return named or RULES[Interact.name if database.is_official_or_demo else Strict.name]


def rules_of(dataset: Dataset, tasks: Iterable[Task]) -> Counter[str]:
    """How many of the tasks each rule scores, by its name."""
    found = ((dataset.find_database(task.selected_database), task) for task in tasks)
    return Counter(rule_of(database, task).name for database, task in found if database)


def scored_strictly(dataset: Dataset, tasks: Iterable[Task]) -> int:
    return rules_of(dataset, tasks)[Strict.name]


def why_unknown(name: str) -> str | None:
    """None for a rule, and for a blank, which leaves the choice to the database."""
    if (wanted := name.strip().lower()) in ("", *RULES):
        return None
    near = did_you_mean(wanted, RULES)
    return f"there is no scoring rule “{name.strip()}”.{near} The rules are {', '.join(RULES)}."
