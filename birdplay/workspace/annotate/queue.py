"""The tasks as one annotator's queue lists them, and how far everybody has come."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from birdplay.annotation.draft import Status
from birdplay.tasks.task import Task
from birdplay.workspace.annotate.overlay import DRAFT, Overlay, status_of


class Item(NamedTuple):
    """A line of one annotator's queue."""

    task: Task
    request: str
    status: Status
    labels: int
    disputed: bool
    author: str
    others: dict[str, Status]


@dataclass(frozen=True)
class Filter:
    """What is blank does not narrow it."""

    status: str = ""
    database: str = ""
    words: str = ""

    def admits(self, item: Item) -> bool:
        text = f"{item.task.key} {item.request} {'disputed' * item.disputed}".casefold()
        return (
            (self.status == item.status or self.status not in list(Status))
            and self.database.lower() in ("", item.task.selected_database.lower())
            and all(word in text for word in self.words.casefold().split())
        )


def items_of(overlay: Overlay, annotator: str) -> list[Item]:
    bodies = overlay.bodies(DRAFT)

    def item(key: str, task: Task) -> Item:
        own, author = bodies[key].get(annotator), overlay.author(key)
        draft = overlay.base(key, annotator).under(own or {}) if own or author else None
        others = {n: status_of(e) for n, e in bodies[key].items() if n != annotator}
        return Item(
            task,
            draft.request if draft else task.request,
            status_of(own),
            len(draft.labels if draft else task.ambiguities),
            bool(draft and draft.disputes),
            author,
            others,
        )

    return [item(*each) for each in overlay.tasks.items()]


def progress_of(overlay: Overlay) -> dict[str, Counter[Status]]:
    found = dict[str, Counter[Status]]()
    for key, bodies in overlay.bodies(DRAFT).items():
        for name, body in bodies.items() if key in overlay.tasks else ():
            counts = found.setdefault(name, Counter({Status.TO_DO: len(overlay.tasks)}))
            counts[Status.TO_DO] -= 1
            counts[status_of(body)] += 1
    return found
