"""Find and read the files that bird_interact_conv writes for one run.

Each line holds a whole task, with every prompt and reply until its stage. Only what a transcript
needs is kept, since the prompts of a large run come to gigabytes.
"""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import field_validator

from birdplay.errors import FileError
from birdplay.runs.claims import Text
from birdplay.settings import MAX_TEXT_FILE_BYTES
from birdplay.tasks import layout
from birdplay.tasks.task import FileRecord, Name, Task, Texts
from birdplay.tasks.task_file import some
from birdplay.tasks.textfiles import Record, read_records, validate

STAGES = ("sql_results", "sql_results_debug", "sql_results_fu", "sql_results_fu_debug")
"""Phase 1, its retry, the follow-up, and its retry."""
JUDGED = "_output_with_status"
AGENT, ROUTES, REPLIES = "system_interaction", "user_1_interaction", "user_2_interaction"
_KNOWN = {AGENT, ROUTES, REPLIES, *STAGES, *(stage + JUDGED for stage in STAGES)}
_DEEPEST = 4
"""As in bird_interact_conv/results/patience_3/MODEL."""
_NUMBERED = re.compile(r"(prompt|prediction)_turn_(\d+)")
_RUN_FIELDS = {"max_turn", "final_turn", "pred_sqls", "status", "error_msg", "error_flg"}
_RUN_FIELDS |= {"terminate_flg", "prompt", "response"}
_PROMPT_END = 20_000


class _Fields(FileRecord):
    instance_id: Name
    selected_database: str = ""
    max_turn: int | None = None
    final_turn: int | None = None
    pred_sqls: Texts = ()
    status: Literal["success", "failed"] | None = None
    error_msg: Text = ""

    @field_validator("status", mode="before")
    @classmethod
    def _any_case(cls, status: object) -> object:
        return status.strip().lower() if isinstance(status, str) else status


@dataclass(frozen=True)
class Line:
    fields: _Fields
    task: Task | None
    said: dict[int, str] = field(default_factory=dict)
    """What the file's model wrote, by turn."""
    prompts: dict[int, str] = field(default_factory=dict)
    """The end of what it was sent."""

    @property
    def key(self) -> tuple[str, str]:
        return self.fields.instance_id, self.fields.selected_database.strip()


def role_of(path: Path) -> str:
    """The name that the pipeline gives the file, without what a browser adds to a second copy."""
    name = re.sub(r"( ?\(\d+\))?\.jsonl?$", "", path.name.lower())
    return name if name in _KNOWN and name != path.name.lower() else ""


def stage_of(path: Path) -> str:
    """For a file of verdicts under any name. The evaluator too goes by `_fu`."""
    name = path.name.lower()
    return STAGES[2 * bool(re.search(r"_fu(?![a-z])", name)) + ("_debug" in name)] + JUDGED


def files_in(folder: Path) -> dict[str, Path]:
    """By their roles."""
    found: dict[str, Path] = {}
    for path in layout.entries(folder).values():
        if (role := role_of(path)) and found.setdefault(role, path) != path:
            raise FileError(folder, f"it has both {found[role].name} and {path.name}. Keep one.")
    return found


def run_folder(top: Path) -> Path | None:
    """The folder itself, or the one below it that holds a run."""
    level = [top]
    for _ in range(_DEEPEST):
        if len(found := [each for each in level if files_in(each)]) > 1:
            names = some(each.relative_to(top).as_posix() for each in found)
            raise FileError(top, f"it holds several runs ({names}). Import one at a time.")
        if found:
            return found[0]
        level = [p for each in level for p in layout.entries(each).values() if p.is_dir()]
    return None


def read_lines(path: Path, *, judged: bool) -> dict[tuple[str, str], Line]:
    lines: dict[tuple[str, str], Line] = {}
    for number, record in _records(path):
        line = _line(record, path, number)
        if judged and not line.fields.status:
            raise FileError(path, "the field status is missing.", number)
        if lines.setdefault(line.key, line) != line:
            raise FileError(path, f"an earlier line has other results for {line.key[0]}.", number)
    return lines


def _line(record: Record, path: Path, number: int) -> Line:
    numbered: dict[str, dict[int, str]] = {"prompt": {}, "prediction": {}}
    own, of_run = {}, {}
    for name, value in record.items():
        known = name.strip().lower()
        if found := _NUMBERED.fullmatch(known):
            numbered[found[1]][int(found[2])] = str(value or "")
        elif known not in _RUN_FIELDS:
            own[name] = value
        if known in _Fields.model_fields:
            of_run[name] = value
    task = None
    with contextlib.suppress(ValueError):
        task = Task.model_validate(own)
    prompts = {turn: text[-_PROMPT_END:] for turn, text in numbered["prompt"].items()}
    return Line(validate(_Fields, of_run, path, number), task, numbered["prediction"], prompts)


def _records(path: Path) -> Iterator[tuple[int, Record]]:
    """A file too large to be read whole is taken as the pipeline wrote it, a line at a time."""
    if path.stat().st_size <= MAX_TEXT_FILE_BYTES:
        yield from read_records(path)
        return
    with path.open("rb") as file:
        for number, text in enumerate(iter(lambda: file.readline(MAX_TEXT_FILE_BYTES), b""), 1):
            try:
                if text.strip():
                    yield number, dict(json.loads(text))
            except (ValueError, TypeError, RecursionError):
                raise FileError(path, "expected a JSON object, in { }.", number) from None
