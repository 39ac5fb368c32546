"""How a message of the core names an option, so that each front can word it in its own way.

A message holds the Python keyword, as in f"Say which, with {KEYS('id')}." The command line turns
that into its flag, and a page into the label of its control.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from shlex import quote

_MENTION = re.compile(r'`(\w+)=(?:"([^`\n]*)"|…|True)`')
OPTIONS: dict[str, "Option"] = {}


@dataclass(frozen=True)
class Option:
    keyword: str
    """Its flag is the same, with hyphens."""
    control: str
    """The label of its control, which the page takes from here."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """What the control calls each value."""
    is_switch: bool = False

    def __post_init__(self) -> None:
        OPTIONS[self.keyword] = self

    def __str__(self) -> str:
        return f"`{self.keyword}={'True' if self.is_switch else '…'}`"

    def __call__(self, value: str) -> str:
        return f'`{self.keyword}="{value}"`'


NAME = Option("name", "Name")
TASKS = Option("tasks", "The task file")
REGRADE_DATASET = Option("dataset", "Dataset")
GOLD = Option("gold", "The file of gold SQL")
DUMPS = Option("dumps", "The dumps")
TRUST_TESTS = Option("trust_tests", "Trust its test cases", is_switch=True)
REPLACE = Option("replace", "Replace other gold", is_switch=True)
KEYS = Option("keys", "Match to tasks", {"id": "By id", "position": "In order"})
SQL_FIELD = Option("sql_field", "The column of SQL")
DATES = Option("dates", "Dates", {"dmy": "Day first", "mdy": "Month first"})
DECIMAL = Option("decimal", "Decimal mark", {"point": "Point", "comma": "Comma"})
WITHHELD_GOLD = Option("withheld_gold", "I will keep this gold private", is_switch=True)
MAX_CALLS = Option("max_calls", "Most calls for a question")


def with_flags(message: str) -> str:
    def flag(option: Option, value: str | None) -> str:
        name = f"--{option.keyword.replace('_', '-')}"
        return name if value is None else f"{name} {quote(value)}"

    return _reworded(message, flag)


def with_controls(message: str) -> str:
    def control(option: Option, value: str | None) -> str:
        chosen = "" if value is None else f": {option.choices.get(value, value)}"
        return f"“{option.control}{chosen}”"

    return _reworded(message, control)


def _reworded(message: str, word: Callable[[Option, str | None], str]) -> str:
    return _MENTION.sub(
        lambda found: word(OPTIONS[found[1]], found[2]) if found[1] in OPTIONS else found[0],
        message,
    )
