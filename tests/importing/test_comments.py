import pytest

from birdplay.db import overlay
from birdplay.session.actions import Action, Tool
from birdplay.session.lookups import column_of, look_up
from birdplay.tasks.knowledge import meanings_by_column
from tests.support import task, write_dataset

NAMESAKES = """
CREATE SCHEMA staging;
CREATE TABLE public.orders (total int, note text);
CREATE TABLE staging.orders (total int, note text);
CREATE TABLE "Users" (login text);
CREATE TABLE users (login text);
CREATE TABLE staging."Order Lines" ("Unit Price" int, "Code" text, code text);
COMMENT ON COLUMN public.orders.total IS 'Paid';
COMMENT ON COLUMN public.orders.note IS 'For the courier';
COMMENT ON COLUMN staging.orders.total IS 'Claimed';
COMMENT ON COLUMN "Users".login IS 'Old';
COMMENT ON COLUMN users.login IS 'New';
COMMENT ON COLUMN staging."Order Lines"."Unit Price" IS 'In euros';
COMMENT ON COLUMN staging."Order Lines"."Code" IS 'Theirs';
COMMENT ON COLUMN staging."Order Lines".code IS 'Ours';
"""


@pytest.fixture(scope="session")
def imported(workspace, tmp_path_factory):
    tasks = [task(gold="SELECT total FROM orders")]
    folder = write_dataset(tmp_path_factory.mktemp("source"), tasks, {"a.sql": NAMESAKES})
    (folder / "shop/shop_column_meaning_base.json").unlink()
    workspace.import_dataset(folder, "namesakes")
    return "namesakes"


def shown(workspace, name):
    meanings = meanings_by_column(workspace.dataset(name).databases[0].meanings)
    return {
        column.comment: overlay.of_column(meanings, table.schema, table.name, column.name) or ""
        for table in workspace.explore(name, "shop").tables()
        for column in table.columns
    }


@pytest.mark.parametrize(
    ("table", "column", "meaning"),
    [
        ("orders", "total", "Paid"),
        ("PUBLIC.Orders", " Total ", "Paid"),
        ("staging.orders", "total", "Claimed"),
        ('"staging"."orders"', '"total"', "Claimed"),
        ("staging.orders", "note", None),
        ('"Users"', "login", "Old"),
        ("Users", "login", "Old"),
        ("users", "login", "New"),
        ('"users"', "login", "New"),
        ('staging."Order Lines"', '"Unit Price"', "In euros"),
        ("order lines", "unit price", "In euros"),
        ("`Order Lines`", "[Unit Price]", "In euros"),
        ('"Order Lines"', '"Code"', "Theirs"),
        ('"Order Lines"', "code", "Ours"),
    ],
)
def test_a_comment_is_found_by_any_spelling_of_its_column(
    workspace, imported, table, column, meaning
):
    dataset = workspace.dataset(imported)
    action = Action.of(Tool.GET_COLUMN_MEANING, table_name=table, column_name=column)
    found = look_up(action, dataset.databases[0], dataset.tasks[0])
    assert (None if found.failed else found.observation) == meaning


def test_a_meaning_that_was_bought_is_shown_at_its_own_column(workspace, imported):
    action = Action.of(Tool.GET_COLUMN_MEANING, table_name='"Users"', column_name='"login"')
    bought = {column_of(action): "Bought"}
    tables = workspace.explore(imported, "shop").tables()
    at = [t.name for t in tables if overlay.meaning_of(bought, t, t.columns[0]) == "Bought"]
    assert at == ["Users"]


def test_namesakes_are_no_mismatch(workspace, imported):
    explorer = workspace.explore(imported, "shop")
    found = overlay.mismatches(explorer.database, explorer.tables())
    assert found == overlay.Mismatches([], [], ["staging.orders.note"])


def test_each_namesake_keeps_its_own_meaning_when_it_is_renamed(workspace, imported, name):
    mutation = workspace.morphs.names(imported, name)
    found = shown(workspace, name)
    workspace.morphs.remove(mutation)
    assert len(found) == 9 and all(comment == meaning for comment, meaning in found.items())
