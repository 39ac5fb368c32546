"""Pipelines' traces in the store. Each is removed with its run or its session."""

from functools import lru_cache

from birdplay.solvers.stages.trace import PipelineTrace, TraceSummary
from birdplay.store.file import StoreFile
from birdplay.tasks.textfiles import storable


class StoredTraces:
    """Safe for many threads."""

    def __init__(self, store: StoreFile) -> None:
        self._store = store
        self._parsed = lru_cache(maxsize=16)(self._parse)

    def put(self, trace: PipelineTrace) -> None:
        summary, body = TraceSummary.of(trace).model_dump_json(), trace.model_dump_json()
        self._store.write(
            "INSERT INTO traces VALUES (?, ?, ?, 1, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "revision = revision + 1, summary = excluded.summary, body = excluded.body",
            *(trace.id, trace.run, trace.session, summary, body),
        )

    def get(self, trace: str) -> PipelineTrace | None:
        """Readers share it, so whoever would change it must copy it first."""
        revision = self.revision(trace)
        return self._parsed(trace, revision) if revision else None

    def revision(self, trace: str) -> int:
        """0 if there is no such trace."""
        return self._store.value("SELECT revision FROM traces WHERE id = ?", storable(trace)) or 0

    def summaries(self) -> list[TraceSummary]:
        """The newest first, without those of runs."""
        rows = self._store.read("SELECT summary FROM traces WHERE run = '' ORDER BY rowid DESC")
        return [TraceSummary.model_validate_json(summary) for (summary,) in rows]

    def remove(self, trace: str) -> None:
        self._store.write("DELETE FROM traces WHERE id = ?", trace)

    def _parse(self, trace: str, _revision: int) -> PipelineTrace | None:
        body = self._store.value("SELECT body FROM traces WHERE id = ?", trace)
        return PipelineTrace.model_validate_json(body) if body else None
