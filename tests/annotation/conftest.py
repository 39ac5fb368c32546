import pytest

from birdplay.annotation.draft import Status
from birdplay.annotation.edits import mark, set_status
from tests.support import task

REQUEST = "Show me the cheap things, the best first."
GOLD = "SELECT name FROM items WHERE price < 2 ORDER BY id DESC"
KNOWLEDGE = [
    {"id": 0, "knowledge": "Bargain", "definition": "Under 2.", "children_knowledge": -1},
    {"id": 1, "knowledge": "Hit", "definition": "A new Bargain.", "children_knowledge": [0]},
]


def cheap(instance_id="t1", **fields):
    own = {"amb_user_query": REQUEST, "conditions": {"order": True}, "external_knowledge": [1]}
    return task(instance_id, GOLD, **own | fields)


def span(text, words):
    return text.index(words), text.index(words) + len(words)


class Annotator:
    """An editor is good for one change, so this takes a new one each time."""

    def __init__(self, team, name, key="t1"):
        self.team, self.name, self.key = team, name, key

    @property
    def editor(self):
        return self.team.editor(self.key, self.name)

    @property
    def draft(self):
        return self.editor.draft

    def does(self, change, *args, **hand):
        self.editor.edit(change, *args, **hand)
        return self

    def marks(self, words, snippet=None, id_=None):
        draft = self.draft
        spans = words and span(draft.request, words), snippet and span(draft.gold, snippet)
        return self.does(mark, id_ or words, *spans)

    def finishes(self):
        return self.does(set_status, Status.DONE)


@pytest.fixture
def team(workspace, add_dataset):
    return workspace.annotations(add_dataset(cheap(), cheap("t2"), knowledge=KNOWLEDGE))


@pytest.fixture
def ada(team):
    return Annotator(team, "Ada")


@pytest.fixture
def bo(team):
    return Annotator(team, "Bo")
