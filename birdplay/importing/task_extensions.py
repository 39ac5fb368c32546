"""Get the extensions that tasks' own SQL creates, since a sandbox cannot fetch them."""

import threading
from collections.abc import Iterable

from birdplay.db import extensions
from birdplay.db.sandboxes import Sandboxes
from birdplay.errors import ServerError
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Task


def add_extensions_for(
    tasks: Iterable[Task], database: Database, sandboxes: Sandboxes, cancel: threading.Event
) -> list[str]:
    """The database's other tasks can do without them, so a failure gives only a warning."""
    texts = (
        text
        for task in tasks
        if task.selected_database.lower() == database.name.lower()
        for text in (*task.preprocess_sql, *task.phase(1).gold, *task.phase(2).gold)
    )
    try:
        if not extensions.ALLOWED.isdisjoint(extensions.created_by("\n".join(texts))):
            sandboxes.cluster.add_extensions(cancel)
    except ServerError as error:
        return [f"{database.name}: the SQL of a task creates an extension, and will fail. {error}"]
    return []
