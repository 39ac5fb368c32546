import json

import pytest

from birdplay.morph.records import Fate
from tests.model_server import says
from tests.morph.test_wording import CLINIC
from tests.support import run_birdplay, task

GOLDS = {
    "a": "SELECT name FROM book WHERE date = '2020-01-01'",
    "b": "SELECT name, id FROM book WHERE date > '2020' AND author_id = 1",
    "c": "SELECT b.name FROM book b, review r WHERE r.book_id = b.id AND stars > 3",
}
"""On average 1⅓ projections and 1⅓ conditions, most often of a book's name and of its date."""


@pytest.fixture
def source(add_library, engine):
    return add_library(*(task(*each) for each in GOLDS.items()), engine=engine)


def test_a_query_shows_and_filters_on_what_the_golds_use_most(workspace, source, name):
    options = ("--name", name, "--graph-first", "--filter", "sqlmorph", "--json")
    summary = json.loads(run_birdplay(workspace.home, "morph", "joins", source, *options).stdout)
    tasks = workspace.dataset(name).tasks
    new = next(each for each in tasks if each.instance_id == "a_j003")
    assert new.sol_sql == (
        "SELECT DISTINCT t1.name\nFROM book AS t1\nINNER JOIN loan AS t2 ON t1.id = t2.book_id\n"
        "WHERE t1.date = '2020-01-01'",
    )
    assert new.request == (
        "List without repeats the book’s name, where the book’s date is “2020-01-01”. "
        "Consider only books that have at least one loan."
    )
    assert (new.difficulty_tier, new.morph["question_by"]) == ("Challenging", "template")
    assert summary["fates"][Fate.DUPLICATE] and len({t.sol_sql for t in tasks}) == len(tasks)
    assert workspace.run(name, agent="oracle").rate(1) == 1


def test_by_default_the_result_must_depend_on_the_new_table(workspace, add_library, name):
    stock = "CREATE TABLE stock (book_id integer REFERENCES book); INSERT INTO stock SELECT id FROM book;"
    source = add_library(task(gold="SELECT name FROM book"), more=stock)
    mutation = workspace.morphs.joins(source, name, graph_first=True)
    fates = {each.table: each.fate for each in reversed(mutation.candidates)}
    assert fates == {
        "author": Fate.KEPT,
        "loan": Fate.KEPT,
        "recall": Fate.EMPTY,
        "review": Fate.KEPT,
        "stock": Fate.UNCHANGED,
    }
    assert mutation.candidates[0].after.question == (
        "List without repeats the book’s name, where the name of the book’s author is “Ann”."
    )


def test_a_model_writes_the_question_if_it_keeps_the_values_and_the_things(
    workspace, source, name, model_server, monkeypatch
):
    def reply(request):
        if "JOIN author" in json.dumps(request):
            return says("Which books have an author?")
        return says("Which books of 2020-01-01 have been on loan?")

    monkeypatch.setenv("OPENAI_MODEL", "big")
    model_server.will(reply)
    mutation = workspace.morphs.joins(source, name, graph_first=True, filter="sqlmorph")
    writers = {each.table: each.written_by for each in mutation.candidates if each.task}
    assert writers == {"loan": "model:big", "author": "template", "review": "template"}


def test_the_template_tells_the_ways_to_a_table_apart(workspace, add_library, name):
    gold = "SELECT b.name, b.name FROM review r JOIN book b ON b.id = r.book_id"
    named = "SELECT name, name FROM author"
    source = add_library(task(gold=gold), task("t2", named), task("t3", named))
    mutation = workspace.morphs.joins(source, name, graph_first=True, filter="sqlmorph")
    own = (each for each in mutation.candidates if each.task.startswith("t1"))
    start = "List without repeats the name of the"
    end = "Consider only books that have at least one review."
    assert [each.after.question for each in own if each.table == "author"] == [
        f"{start} book’s author and the book’s name. {end}",
        f"{start} book’s editor and the book’s name. {end}",
        f"{start} book’s author and the book’s name, where the book’s editor is the book’s author. "
        + end,
    ]


def test_a_table_is_reached_by_its_key_if_there_is_one(workspace, add_library, name):
    source = add_library(task(gold="SELECT id FROM visits"), more=CLINIC)
    mutation = workspace.morphs.joins(source, name, graph_first=True, filter="sqlmorph")
    assert (
        "List without repeats the visit’s id, where the visit’s branch is the visit’s vet’s branch."
    ) in [each.after.question for each in mutation.candidates if each.task]
