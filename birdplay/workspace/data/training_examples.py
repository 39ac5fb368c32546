"""Make the examples of a dataset, or of one of its runs, for people who train elsewhere."""

from collections.abc import Sequence
from dataclasses import replace

from birdplay.errors import InputError, did_you_mean
from birdplay.runs.run import Run
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.selection import Selection
from birdplay.training.examples import FORMATS, Examples
from birdplay.training.pairs import usable
from birdplay.training.preferences import preferences
from birdplay.workspace.data.official_gold import gold_is_withheld
from birdplay.workspace.runs.service import Runs
from birdplay.workspace.services import Services


class TrainingExamples:
    _services: Services
    runs: Runs

    def training_examples(
        self,
        dataset: str,
        *,
        format: str | None = None,
        evidence: bool = False,
        run: str | Run | None = None,
        tasks: Sequence[str] | None = None,
        databases: Sequence[str] | None = None,
        categories: Sequence[str] | None = None,
        difficulties: Sequence[str] | None = None,
        limit: int | None = None,
    ) -> Examples:
        """T5 pairs or chats with the gold, or with a `run` its chosen and rejected pairs."""
        name = (format or ("t5" if run is None else "chat")).strip().lower()
        if name not in FORMATS:
            known, nearest = " or ".join(FORMATS), did_you_mean(name, FORMATS)
            raise InputError(f"The format must be {known}, not {format!r}.{nearest}")
        selection = Selection(tasks, databases, categories, difficulties, limit)
        library = self._services.library
        with library.using(dataset) as source:
            if run is None:
                found = _of_gold(self._services, source, selection, name, evidence)
            else:
                stored = self.runs.get(run if isinstance(run, str) else run.id)
                _require_fit(stored, source, name, evidence)
                conversations = self.runs.conversations(self.runs.subset(stored, selection))
                found = preferences(conversations, self.runs.record)
        names = {each["database"] for each in found.ids}
        return replace(found, withheld=any(gold_is_withheld(e, source, library) for e in names))


def _of_gold(
    services: Services, dataset: Dataset, selection: Selection, format: str, evidence: bool
) -> Examples:
    found = usable(dataset, selection.of(dataset))
    return Examples(
        [FORMATS[format](dataset, task, services.tables, evidence) for task in found.tasks],
        [{"database": task.selected_database, "task": task.instance_id} for task in found.tasks],
        found.warnings,
    )


def _require_fit(run: Run, dataset: Dataset, format: str, evidence: bool) -> None:
    if run.dataset.casefold() != dataset.name.casefold():
        raise InputError(
            f"The run {run.id} is of {run.dataset or 'no dataset'}, not {dataset.name}."
        )
    if format != "chat":
        raise InputError(f"A run’s chosen and rejected pairs are chats, and have no {format} form.")
    if evidence and not run.evidence:
        raise InputError(f"A pair has the prompt of its run, and {run.id} was given no evidence.")
