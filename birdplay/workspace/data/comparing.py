"""Score one result against another. That needs no database, and so no whole workspace."""

import threading
from pathlib import Path

from birdplay.db.result import Result
from birdplay.errors import InputError
from birdplay.llm.client import CallContext
from birdplay.llm.endpoint import Role
from birdplay.llm.models import Models
from birdplay.metrics.metric import Pair
from birdplay.metrics.registry import measure
from birdplay.metrics.scores import NEEDS_A_MODEL, Embedder, Scores
from birdplay.metrics.table import Table
from birdplay.metrics.table_file import read_table
from birdplay.workspace.home import Home, PathLike


def compare(
    gold: Result | PathLike,
    predicted: Result | PathLike,
    embedder: Embedder | str,
    ignore_extra_columns: bool,
) -> Scores:
    wanted, given = (
        Table.of(each) if isinstance(each, Result) else read_table(Path(each))
        for each in (gold, predicted)
    )
    if wanted is None:
        raise InputError("The gold’s query failed, so there is nothing to compare with.")
    ours, theirs = (each.sql if isinstance(each, Result) else () for each in (gold, predicted))
    return measure(Pair(wanted, given, embedder, ignore_extra_columns, ours, theirs))


def compare_files(gold: Path, predicted: Path, ignore_extra_columns: bool) -> Scores:
    """With the usual home's model for embeddings."""
    with Home() as home:
        models = Models(home.settings.home, home.settings.model_timeout)
        embedder = embedder_of(home.settings.home, models, threading.Event())
        return compare(gold, predicted, embedder, ignore_extra_columns)


def embedder_of(home: Path, models: Models, cancel: threading.Event) -> Embedder | str:
    """The model for embeddings, with the home's cache, or else the reason why there is none."""
    try:
        if not models.endpoint(Role.EMBEDDINGS).model:
            return NEEDS_A_MODEL
        model = models.embeddings()
    except InputError as error:
        return f"It needs a model for embeddings. {error}"
    from birdplay.store.embeddings import CachedEmbedder  # NumPy is slow to import.

    return CachedEmbedder(
        home / "embeddings.sqlite",
        f"{model.address} {model.name}",
        lambda texts: model.embed(texts, CallContext(cancel)),
    )
