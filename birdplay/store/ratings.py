"""The ratings that people give to a mutation's questions."""

from birdplay.morph.ratings import Rating, Ratings
from birdplay.morph.records import Mutation
from birdplay.store.file import StoreFile


def save_rating(store: StoreFile, mutation: Mutation, task: str, rating: Rating | None) -> None:
    if rating:
        store.write("REPLACE INTO ratings VALUES (?, ?, ?)", _id(mutation), task, rating.value)
    else:
        store.write("DELETE FROM ratings WHERE mutation = ? AND task = ?", _id(mutation), task)


def load_ratings(store: StoreFile, mutation: Mutation) -> Ratings:
    rows = store.read("SELECT task, rating FROM ratings WHERE mutation = ?", _id(mutation))
    return Ratings({task: Rating(rating) for task, rating in rows}, len(mutation.rewritten))


def _id(mutation: Mutation) -> str:
    return f"{mutation.name} {mutation.at.isoformat()}"
