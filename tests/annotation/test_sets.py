"""Annotations belong to a dataset, whatever else takes its name."""

import itertools
import json

import pytest

from birdplay import InputError
from birdplay.annotation import describing, edits
from tests.annotation.conftest import GOLD, KNOWLEDGE, Annotator, cheap
from tests.support import SHOP, run_birdplay, write_dataset

OTHER_TABLES = {"a.sql": "CREATE TABLE pets (name text); INSERT INTO pets VALUES ('Rex');"}


@pytest.fixture
def replace(workspace, name, tmp_path):
    """Import under the one name, in place of what has it."""
    folders = (tmp_path / str(number) for number in itertools.count())

    def imported(*tasks, knowledge=KNOWLEDGE, **files):
        if name in workspace.dataset_names():
            workspace.remove_dataset(name)
        folder = write_dataset(next(folders), tasks, knowledge=knowledge, **files)
        source = folder if tasks else next(folder.rglob("*.sql")).rename(folder / "shop.sql")
        workspace.import_dataset(source, name)
        return workspace.annotations(name)

    return imported


def work_on(team):
    ada = Annotator(team, "Ada").marks("cheap", "price < 2").finishes()
    ada.editor.describe(describing.write_field, "items", "price", (), "Euros")
    Annotator(team, "Ada", team.new_task("shop", "Ada").key).does(edits.write, "gold", GOLD)
    team.set_blind(True)
    return team.gather()


def as_in_format_7(workspace, name):
    with workspace._store.transaction() as store:
        store.execute("DELETE FROM annotated_datasets WHERE name = ?", (name,))


@pytest.mark.parametrize(
    ("tasks", "files"),
    [
        ([cheap(amb_user_query="Who is cheap?")], {}),
        ([cheap() | {"sol_sql": ["SELECT 1"]}], {}),
        ([cheap("other")], {}),
        ([cheap()], {"dumps": OTHER_TABLES}),
        ([cheap()], {"knowledge": [{"id": 0, "knowledge": "Tax"}]}),
        ([], {}),
    ],
)
def test_another_dataset_gets_none_and_the_first_gets_all_back(replace, tasks, files):
    before = work_on(replace(cheap()))
    other = replace(*tasks, **files)
    assert not (other.progress() or other.blind or other.gather().descriptions)
    assert len(other.queue("Ada")) == len(tasks)
    assert [each[1:3] for each in other.set_aside()] == [(["Ada"], 2)]
    other.new_task("shop", "Bo")
    first = replace(cheap())
    assert first.gather() == before and first.blind
    assert list(replace(*tasks, **files).progress()) == ["Bo"]


@pytest.mark.parametrize(
    ("tasks", "files"),
    [
        ([cheap(), cheap("t2")], {}),
        ([cheap() | {"sol_sql": []}], {}),
        ([cheap()], {"dumps": {"new.sql": f"-- Dumped again.\n{SHOP}"}}),
    ],
)
def test_the_same_dataset_keeps_them_with_more_or_less_of_it(replace, tasks, files):
    work_on(replace(cheap()))
    team = replace(*tasks, **files)
    assert team.editor("t1", "Ada").draft.labels[0].term == "cheap" and not team.set_aside()


def test_a_bare_database_is_known_by_its_tables(replace):
    key = replace().new_task("shop", "Ada").key
    assert not replace(dumps=OTHER_TABLES).queue("Ada")
    assert [each.task.key for each in replace().queue("Ada")] == [key]


def test_a_new_version_can_take_the_old_one_s_work_and_give_it_up(workspace, replace, name):
    work_on(replace(cheap()))
    team = replace(cheap(amb_user_query="Now: the cheap things, please."))
    Annotator(team, "Bo").marks("things")
    report = json.loads(run_birdplay(workspace.home, "annotations", name, "--json").stdout)
    team.take_up(report["set_aside"][0]["id"])
    team = workspace.annotations(name)
    assert team.editor("t1", "Ada").draft.labels[0].span == (9, 14)
    team.take_up(team.set_aside()[0].id)
    assert list(workspace.annotations(name).progress()) == ["Bo"]
    with pytest.raises(InputError, match="no other annotations"):
        team.take_up("demo")


def test_what_was_opened_on_the_old_dataset_cannot_write_to_the_new(replace):
    old = replace(cheap())
    replace(cheap(amb_user_query="Who?"))
    with pytest.raises(InputError, match="been imported anew"):
        old.editor("t1", "Ada")


def test_work_that_has_only_a_name_opens_whole(workspace, replace, name):
    before = work_on(replace(cheap()))
    as_in_format_7(workspace, name)
    assert workspace.annotations(name).gather() == before


@pytest.mark.parametrize("other", [cheap(amb_user_query="Who is cheap?"), cheap("other")])
def test_work_that_has_only_a_name_waits_for_the_dataset_that_it_quotes(
    workspace, replace, name, other
):
    before = work_on(replace(cheap()))
    workspace.remove_dataset(name)
    as_in_format_7(workspace, name)
    assert not replace(other).progress()
    assert replace(cheap()).gather() == before


def test_questions_on_another_dataset_of_the_name_are_not_suggested(workspace, replace, name):
    replace(cheap())
    workspace.start_session(name, "t1").act("ask_user", question="Who decides what is best?")
    assert not replace(cheap(amb_user_query="Who?")).editor("t1", "Ada").questions()
    assert replace(cheap()).editor("t1", "Ada").questions()
