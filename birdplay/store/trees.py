"""Search trees in the store."""

from functools import lru_cache

from birdplay.solvers.alpha_sql.summary import TreeSummary
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.store.file import StoreFile
from birdplay.tasks.textfiles import storable


class StoredTrees:
    """Safe for many threads."""

    def __init__(self, store: StoreFile) -> None:
        self._store = store
        self._parsed = lru_cache(maxsize=16)(self._parse)

    def put(self, tree: Tree) -> None:
        summary, body = TreeSummary.of(tree).model_dump_json(), tree.model_dump_json()
        self._store.write(
            "INSERT INTO trees VALUES (?, ?, 1, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "revision = revision + 1, summary = excluded.summary, body = excluded.body",
            *(tree.id, tree.run, summary, body),
        )

    def get(self, tree: str) -> Tree | None:
        """Readers share it, so whoever would change it must copy it first."""
        revision = self.revision(tree)
        return self._parsed(tree, revision) if revision else None

    def revision(self, tree: str) -> int:
        """0 if there is no such tree."""
        return self._store.value("SELECT revision FROM trees WHERE id = ?", storable(tree)) or 0

    def summaries(self) -> list[TreeSummary]:
        """The newest first, without those of runs."""
        rows = self._store.read("SELECT summary FROM trees WHERE run = '' ORDER BY rowid DESC")
        return [TreeSummary.model_validate_json(summary) for (summary,) in rows]

    def remove(self, tree: str) -> None:
        with self._store.transaction() as store:
            store.execute("DELETE FROM labels WHERE id GLOB ? || '-*'", (tree,))
            store.execute("DELETE FROM trees WHERE id = ?", (tree,))

    def _parse(self, tree: str, _revision: int) -> Tree | None:
        body = self._store.value("SELECT body FROM trees WHERE id = ?", tree)
        return Tree.model_validate_json(body) if body else None
