"""The knowledge and column meanings that annotators lay over a database's own."""

from dataclasses import replace

from pydantic import BaseModel, ConfigDict

from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.knowledge import KnowledgeEntry, Meaning


class Additions(BaseModel):
    """It is stored, so a field may be added but never changed."""

    model_config = ConfigDict(frozen=True)

    knowledge: dict[int, KnowledgeEntry] = {}
    meanings: dict[str, Meaning] = {}
    """By `database|table|column`, in lower case."""
    removed: tuple[int, ...] = ()
    """The ids of the database's own entries that are taken out."""

    def __bool__(self) -> bool:
        return bool(self.knowledge or self.meanings or self.removed)

    def over(self, database: Database) -> Database:
        knowledge = {entry.id: entry for entry in database.knowledge} | self.knowledge
        kept = tuple(entry for entry in knowledge.values() if entry.id not in self.removed)
        return replace(database, knowledge=kept, meanings=database.meanings | self.meanings)

    def in_dataset(self, dataset: Dataset, database: str) -> Dataset:
        if not self:
            return dataset
        own = dataset.find_database(database)
        databases = (self.over(each) if each is own else each for each in dataset.databases)
        return replace(dataset, databases=tuple(databases))
