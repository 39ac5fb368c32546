"""Examples for a trainer other than birdplay's, and the two files that hold them."""

import io
import os
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from birdplay.errors import InputError, require_new
from birdplay.importing.exporter import export_files
from birdplay.options import WITHHELD_GOLD
from birdplay.players import problems
from birdplay.runs.conversations import sql_block
from birdplay.solvers.one_shot import one_shot_prompt
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.readings import gold_text
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import Record, jsonl
from birdplay.training.pairs import Tables, pair_of

WITHHELD = (
    "These examples hold answers to BIRD-Interact’s tasks, whose gold its authors keep from "
    "crawlers. Publish neither the file nor a model that is trained on it."
)


@dataclass(frozen=True)
class Examples:
    lines: Sequence[Record]
    ids: Sequence[Record]
    """One for each line. They are kept apart, since some services refuse unknown fields."""
    warnings: Sequence[str] = ()
    withheld: bool = False
    """Whether they hold gold that its authors withhold, and so are written only if confirmed."""

    def write(self, out: str | os.PathLike[str], *, withheld_gold: bool = False) -> Path:
        """Write a new file, and beside it that of the ids, which is returned. Both or neither."""
        export_files(self._files(Path(out), withheld_gold))
        return _ids_beside(Path(out))

    def zipped(self, name: str, *, withheld_gold: bool = False) -> bytes:
        """Both files. The examples have that `name`."""
        with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in self._files(Path(name), withheld_gold).items():
                archive.writestr(path.name, content)
        return file.getvalue()

    def _files(self, out: Path, confirmed: bool) -> dict[Path, bytes]:
        if self.withheld and not confirmed:
            raise InputError(f"{WITHHELD} Nothing was written. Confirm with {WITHHELD_GOLD}.")
        return {_ids_beside(out): jsonl(self.ids), out: jsonl(self.lines)}


def require_both_new(out: Path) -> None:
    require_new(out)
    require_new(_ids_beside(out))


def _ids_beside(out: Path) -> Path:
    return out.parent / f"{out.stem}.ids.jsonl"


def _t5(dataset: Dataset, task: Task, tables: Tables, evidence: bool) -> Record:
    pair = pair_of(dataset, task, tables, evidence=evidence)
    return {"input": pair.input, "target": pair.target}


def _chat(dataset: Dataset, task: Task, tables: Tables, evidence: bool) -> Record:
    database = dataset.database(task.selected_database)
    problem = problems.of_task(dataset, task, evidence=evidence)
    prompt = one_shot_prompt(problem, database, partial(tables, database), cot=False)
    return {
        "messages": [
            {"role": "user", "content": prompt},
            {"role": "assistant", "content": sql_block(gold_text(task, 1))},
        ]
    }


FORMATS: dict[str, Callable[[Dataset, Task, Tables, bool], Record]] = {"t5": _t5, "chat": _chat}
"""Each gives the line of a task, with or without its evidence."""
