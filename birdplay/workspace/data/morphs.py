"""The mutations of a workspace: make them, find them again, and report on their runs."""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from birdplay.errors import FileError, InputError
from birdplay.llm.client import CallContext
from birdplay.llm.endpoint import Role
from birdplay.metrics.scores import NOT_ASKED_FOR
from birdplay.morph.ratings import Rating, Ratings, rewritten_task
from birdplay.morph.records import MUTATION_FILE, Filter, Mutation, Rename, join_settings
from birdplay.morph.source import Progress, Source
from birdplay.settings import DEFAULT_EXPANSIONS, DEFAULT_ISOMORPHIC
from birdplay.store.ratings import load_ratings, save_rating
from birdplay.tasks.gold import with_later_gold
from birdplay.tasks.lineage import EXPANSIONS, RENAMINGS, Lineage, Variant
from birdplay.tasks.selection import Selection
from birdplay.tasks.textfiles import read_records, validate
from birdplay.workspace.runs.service import Runs
from birdplay.workspace.services import Services

if TYPE_CHECKING:
    from birdplay.morph.errors.report import ErrorReport, Header
    from birdplay.reporting.morphs import MorphReport
    from birdplay.store.error_reports import StoredErrorReports
    from birdplay.workspace.data.studies import Studies

_Cancel = threading.Event | None
_Names = Sequence[str] | None
_Model = str | bool | None


class Morphs:
    """A `model` is a name, True for the agent's, False for none, or None for the agent's if set.

    sqlglot and NetworkX are slow to import, so each method imports what it needs.
    """

    def __init__(self, services: Services, runs: Runs) -> None:
        self._services = services
        self._library = services.library
        self._runs = runs

    @cached_property
    def study(self) -> "Studies":
        from birdplay.workspace.data.studies import Studies

        return Studies(self._services, self._runs, self)

    def all(self) -> dict[str, Lineage]:
        """One of each mutation's datasets that are still here."""
        found: dict[tuple[str, str, bool], tuple[str, Lineage]] = {}
        for name, each in self._library.lineages().items():
            found.setdefault((each.source, each.mutation, each.variant in EXPANSIONS), (name, each))
        return dict(found.values())

    def get(self, dataset: str) -> Mutation:
        """The mutation that made a dataset."""
        if not (found := self._library.open(dataset)).lineage:
            raise InputError(f"No mutation made the dataset {found.name}.")
        path = self._library.folder(dataset) / MUTATION_FILE
        return _read(path, path.stat().st_mtime_ns if path.exists() else 0)

    def datasets(self, mutation: Mutation) -> dict[Variant, str]:
        """Those of its datasets that have not been removed."""
        here = self._library.lineages()
        return {
            variant: name
            for variant, name in mutation.variants.items()
            if here.get(name)
            == Lineage(source=mutation.source, mutation=mutation.name, variant=variant)
        }

    def has_source(self, mutation: Mutation) -> bool:
        here = mutation.source in self._library.names()
        return here and bool(self._library.as_it_was(mutation.source, mutation.source_digest))

    def remove(self, mutation: Mutation) -> None:
        for name in self.datasets(mutation).values():
            self._library.remove(name, self._services.runtime.sandboxes.templates)

    def usual_model(self) -> str:
        """The one that writes unless told otherwise. Blank if there is none."""
        return self._services.models.endpoint(Role.AGENT).model

    def joins(
        self,
        dataset: str,
        name: str,
        *,
        num_tables: int | None = None,
        max_queries: int = DEFAULT_EXPANSIONS,
        max_isomorphic: int = DEFAULT_ISOMORPHIC,
        sort_asc: bool = True,
        filter: str = Filter.SOUND,
        graph_first: bool = False,
        model: _Model = None,
        on_progress: Progress = None,
        cancel: _Cancel = None,
    ) -> Mutation:
        """Join one more table to each flat query. After an error, nothing of it remains."""
        from birdplay.morph.joins.mutation import expand

        settings = join_settings(
            num_tables=num_tables,
            max_queries=max_queries,
            max_isomorphic=max_isomorphic,
            sort_asc=sort_asc,
            filter=filter,
            graph_first=graph_first,
        )
        with self._adding(name, EXPANSIONS) as folders:
            source = self._source(dataset, model, cancel)
            return expand(source, name, settings, folders, on_progress)

    def propose(
        self,
        dataset: str,
        *,
        seed: int = 0,
        model: _Model = None,
        on_progress: Progress = None,
        cancel: _Cancel = None,
    ) -> list[Rename]:
        """A row for every table and column, to be shown before `names` is called."""
        from birdplay.morph.names.proposal import Naming

        return Naming(self._source(dataset, model, cancel)).propose(seed, on_progress)

    def names(
        self,
        dataset: str,
        name: str,
        *,
        seed: int = 0,
        model: _Model = None,
        proposed: Sequence[Rename] | None = None,
        renames: Mapping[str, str] | None = None,
        on_progress: Progress = None,
        cancel: _Cancel = None,
    ) -> Mutation:
        """Abbreviate the schema and the questions. After an error, nothing of it remains.

        `renames` overrules the proposal, by `database.table` or `database.table.column`.
        """
        from birdplay.morph.names.mutation import rename
        from birdplay.morph.names.proposal import Naming

        with self._adding(name, RENAMINGS) as folders:
            source = self._source(dataset, model, cancel)
            naming = Naming(source)
            naming.edited(naming.unchanged, renames or {})  # Finds a typo before a model is paid.
            chosen = naming.edited(proposed or naming.propose(seed, on_progress), renames or {})
            if problems := list(naming.problems(chosen)):
                raise InputError("\n".join(["Nothing was made.", *problems[:10]]))
            return rename(source, name, chosen, seed, folders, on_progress)

    def errors(
        self,
        dataset: str,
        *,
        depth: int = 1,
        seed: int = 0,
        tasks: _Names = None,
        databases: _Names = None,
        categories: _Names = None,
        difficulties: _Names = None,
        limit: int | None = None,
        semantic: bool = False,
        on_progress: Progress = None,
        cancel: _Cancel = None,
    ) -> "ErrorReport":
        """Inject up to `depth` errors into each gold, and score the mutants.

        The report is kept, in the place of any that was made of the same tasks in the same way.
        """
        from birdplay.morph.errors.mutants import check_depth
        from birdplay.morph.errors.report import ErrorReport, Header
        from birdplay.morph.errors.scoring import Injection

        check_depth(depth)
        cancel = cancel or threading.Event()
        embedder = self._services.embedder(cancel) if semantic else NOT_ASKED_FOR
        if semantic and isinstance(embedder, str):
            raise InputError(f"The semantic techniques cannot be measured. {embedder}")
        with self._library.using(dataset) as source:
            chosen = Selection(tasks, databases, categories, difficulties, limit).of(source)
            injection = Injection(self._services.runtime, source, depth, seed, embedder)
            mutated = injection.run(chosen, on_progress, cancel)
        terms = (source.name, source.digest, depth, seed, semantic, [task.key for task in chosen])
        header = Header(
            id=hashlib.sha256(ascii(terms).encode()).hexdigest()[:16],
            dataset=source.name,
            depth=depth,
            seed=seed,
            tasks=len(chosen),
            at=datetime.now(UTC),
        )
        self._stored().save(report := ErrorReport(header, mutated))
        return report

    def error_reports(self) -> list["Header"]:
        """The newest first."""
        return self._stored().headers()

    def error_report(self, report_id: str) -> "ErrorReport":
        return self._stored().get(report_id)

    def remove_error_report(self, report_id: str) -> None:
        self._stored().remove(report_id)

    def rate(self, dataset: str, task: str, rating: str | None) -> None:
        """Say how well a rewritten question fits its gold. None takes the rating back."""
        mutation, given = self.get(dataset), None if rating is None else Rating.named(rating)
        save_rating(self._services.store, mutation, rewritten_task(mutation, task).key, given)

    def ratings(self, dataset: str) -> Ratings:
        return load_ratings(self._services.store, self.get(dataset))

    def selections(self, mutation: Mutation) -> dict[str, list[str] | None]:
        """The datasets that its reports need runs on, and the tasks where not all are needed."""
        found: dict[str, list[str] | None] = dict.fromkeys(self.datasets(mutation).values())
        if mutation.kind == "joins" and self.has_source(mutation):
            seeds = dict.fromkeys(each.source for each in mutation.candidates if each.task)
            return {mutation.source: list(seeds), **found}
        return found

    def report(self, dataset: str, runs: Sequence[str] = ()) -> "MorphReport":
        """The `runs` count as one system's. With none, all are grouped by player and terms."""
        from birdplay.reporting.morphs import MorphReport

        mutation = self.get(dataset)
        digests = {self._library.open(n).digest: v for v, n in self.datasets(mutation).items()}
        known = {**dict.fromkeys(self._source_digests(mutation)), **digests}
        if runs:
            found = MorphReport.of_one_system(mutation, known, list(map(self._runs.get, runs)))
        else:
            found = MorphReport.of(mutation, known, self._runs.all())
        return replace(found, dataset=dataset, ratings=self.ratings(dataset))

    def _stored(self) -> "StoredErrorReports":
        from birdplay.store.error_reports import StoredErrorReports

        return StoredErrorReports(self._services.runtime.settings.home)

    def _source_digests(self, mutation: Mutation) -> list[str]:
        """The source is still the same for having gained gold, but not if gold was replaced."""
        name, digests = mutation.source, [mutation.source_digest]
        if name in self._library.names() and (was := self._library.as_it_was(name, digests[0])):
            now = self._library.open(name)
            if tuple(map(with_later_gold, was.tasks, now.tasks)) == now.tasks:
                digests.append(now.digest)
        return digests

    def _adding(
        self, name: str, variants: Sequence[Variant]
    ) -> AbstractContextManager[Callable[[str], Path]]:
        """A name that is taken is refused before the database server is started."""
        for each in (names := [variant.dataset(name) for variant in variants]):
            self._library.check_new(each)
        return self._library.adding_several(names, self._services.runtime.sandboxes.templates)

    def _source(self, dataset: str, model: _Model, cancel: _Cancel) -> Source:
        wanted = bool(self.usual_model()) if model is None else model is not False
        named = model.strip().removeprefix("model:") if isinstance(model, str) else ""
        return Source(
            self._library.open(dataset),
            self._library.folder(dataset),
            self._services.runtime,
            self._services.models.client(Role.AGENT, named) if wanted else None,
            CallContext(cancel or threading.Event()),
        )


@lru_cache(maxsize=4)
def _read(path: Path, _stamp: int) -> Mutation:
    for line, record in read_records(path):
        if record.get("version") != 1:
            raise FileError(path, "a newer birdplay made this mutation. Upgrade to open it.")
        return validate(Mutation, record, path, line)
    raise FileError(path, "the file is empty.")
