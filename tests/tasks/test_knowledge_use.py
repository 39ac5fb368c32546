from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.knowledge_use import relatives, use_of
from birdplay.tasks.task import Task
from tests.support import task

BELOW = {0: -1, 1: [0], 2: [1, 3, 99], 3: -1, 4: [1], 5: [6], 6: [5]}
KNOWLEDGE = [KnowledgeEntry(id=i, knowledge=str(i), children_knowledge=c) for i, c in BELOW.items()]


def use(needs, hides):
    record = task(external_knowledge=needs, knowledge_ambiguity=[{"deleted_knowledge": hides}])
    return use_of(Task.model_validate(record), KNOWLEDGE)


def test_hiding_an_entry_breaks_what_the_task_needs_above_it():
    found = use([2], 0)
    assert (found.needed, found.broken, found.chains) == ({0, 1, 2, 3}, {1, 2}, ((2, 1, 0),))


def test_cycles_and_unknown_ids_do_no_harm():
    assert use([5, 42], [6, 43]).chains == ((5, 6),)
    assert relatives(1, KNOWLEDGE) == {0, 1, 2, 4}
