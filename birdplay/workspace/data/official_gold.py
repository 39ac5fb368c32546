"""Whether answers on a database give away gold that BIRD-Interact's authors withhold."""

from birdplay.importing.library import Library
from birdplay.tasks.benchmark import has_official_name, is_official
from birdplay.tasks.dataset import Dataset


def gold_is_withheld(database: str, dataset: Dataset | None, library: Library) -> bool:
    """A mutation may have renamed the tables, so its source decides. With none, the name does."""
    seen = set()
    while dataset and (origin := dataset.lineage):
        seen.add(dataset.name)
        known = origin.source in set(library.names()) - seen
        dataset = library.open(origin.source) if known else None
    if not dataset:
        return has_official_name(database)
    return is_official(database, dataset.described(database).schema_text)
