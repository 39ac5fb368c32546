"""Knowledge and column meanings, written with no task."""

import json
import zipfile

import pytest

from birdplay import ConflictError, InputError
from birdplay.annotation import describing, edits
from birdplay.annotation.revision import Hand
from birdplay.session.events import Seat
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.knowledge_use import named_in
from tests.annotation.conftest import KNOWLEDGE, Annotator, cheap
from tests.support import SHOP

_NOTES = """CREATE TABLE notes (body jsonb, raw text);
INSERT INTO notes VALUES ('{"size": {"cm": 3}, "tags": [{"name": "ripe"}]}', '{"a": [1]}'),
    ('{"size": null, "kept": true}', '{not JSON');"""


@pytest.fixture
def bare(workspace, name, tmp_path):
    (dump := tmp_path / "shop.sql").write_text(SHOP + _NOTES)
    workspace.import_dataset(dump, name)
    return workspace.annotations(name)


def shop(team, name="Ada"):
    return team.database_editor("shop", name)


def adds(team, title, definition="", *children):
    id_ = shop(team).add_entry()
    shop(team).describe(describing.write_entry, id_, "knowledge", title)
    shop(team).describe(describing.write_entry, id_, "definition", definition)
    for child in children:
        shop(team).describe(describing.toggle_child, id_, child)
    return id_


def test_a_hidden_link_reaches_play_the_export_and_an_import(workspace, bare, name, tmp_path):
    bargain = adds(bare, "Steal", "An item that costs under two euros.")
    hit = adds(bare, "Hit", "Any Bargain.", bargain)
    shop(bare).describe(describing.write_field, "notes", "body", ["size", "cm"], "Its length.")
    ada = Annotator(bare, "Ada", bare.new_task("shop", "Ada").key)
    ada.does(edits.write, "vague", "List the hits.")
    ada.does(edits.write, "gold", "SELECT name FROM items WHERE price < 2")
    ada.does(edits.toggle_needed, "knowledge", hit).editor.toggle_hidden("h", bargain)
    shop(bare).describe(describing.write_entry, bargain, "knowledge", "Bargain")
    ada.finishes()
    assert bare.annotated("shop").task(ada.key).deleted_knowledge == {bargain}
    bare.export(out := tmp_path / "out.zip")
    with zipfile.ZipFile(out) as archive:
        (path,) = (each for each in archive.namelist() if each.endswith("shop_kb.jsonl"))
        written = list(map(json.loads, archive.read(path).splitlines()))
    assert [each["children_knowledge"] for each in written] == [-1, [bargain]]
    workspace.import_dataset(out, f"{name}x")
    for session in (ada.editor.play(Seat.AGENT), workspace.start_session(f"{name}x", ada.key)):
        bought = session.act("get_all_knowledge_definitions").observation
        assert "Any Bargain." in bought and "two euros" not in bought
        meaning = session.act("get_column_meaning", table_name="notes", column_name="body")
        assert json.loads(meaning.observation)["fields_meaning"] == {"size": {"cm": "Its length."}}
        assert "two euros" in session.act("ask_user", question="What is a bargain?").observation


def test_descriptions_alone_go_to_another_team(workspace, bare, name, tmp_path):
    adds(bare, "Bargain", "Under 2.")
    bare.export(out := tmp_path / "out.zip")
    workspace.import_dataset(out, f"{name}x")
    assert workspace.dataset(f"{name}x").database("shop").knowledge[0].definition == "Under 2."
    workspace.import_dataset(tmp_path / "shop.sql", f"{name}y")
    adds(theirs := workspace.annotations(f"{name}y"), "Hit")
    assert theirs.import_file(out, "Bo").tasks == 0
    assert [each.knowledge for each in shop(theirs).entries.values()] == ["Hit", "Bargain"]


def test_a_refusal_names_its_cause(team, ada):
    top = adds(team, "Star", "", 1)
    with pytest.raises(InputError, match="by Bargain → Star → Hit → Bargain"):
        shop(team).describe(describing.toggle_child, 0, top)
    with pytest.raises(InputError, match="an entry “Hit” already"):
        shop(team).describe(describing.write_entry, top, "knowledge", " hit\n")
    with pytest.raises(InputError, match="since “Star”, the task t1, the task t2 need"):
        shop(team).remove_entry(1)


def test_an_entry_of_the_dataset_is_removed_and_brought_back(workspace, add_dataset, tmp_path):
    team = workspace.annotations(add_dataset(cheap(external_knowledge=[]), knowledge=KNOWLEDGE))
    shop(team).remove_entry(1)
    team.export(out := tmp_path / "out")
    assert "Hit" not in (out / "shop" / "shop_kb.jsonl").read_text()
    assert shop(team).add_entry() == 2
    for _ in range(2):
        shop(team).undo_description()
    assert list(shop(team).entries) == [0, 1]


def test_two_annotators_clash_only_on_the_same_text(team):
    def writes(name, *what):
        shop(team, name).describe(*what, hand=Hand(name, seen=0))

    writes("Ada", describing.write_entry, 0, "definition", "Under 3.")
    writes("Bo", describing.write_entry, 0, "description", "A good buy.")
    writes("Ada", describing.write_field, "items", "name", ["en"], "English.")
    writes("Bo", describing.write_field, "items", "name", ["fr"], "French.")
    writes("Ada", describing.write_entry, 0, "definition", "Under 3 euros.")
    assert [shop(team, e).add_entry(Hand(e, seen=0)) for e in ("Ada", "Bo")] == [2, 3]
    with pytest.raises(ConflictError):
        writes("Bo", describing.write_entry, 0, "definition", "Under 4.")
    with pytest.raises(InputError, match=r"another’s change: Added entry 3 \(Bo\)"):
        shop(team).undo_description()
    database = shop(team).database
    entry = database.knowledge[0]
    assert (entry.definition, entry.description) == ("Under 3 euros.", "A good buy.")
    assert database.meanings["shop|items|name"]["fields_meaning"] == {
        "en": "English.",
        "fr": "French.",
    }


def test_undo_keeps_an_entry_that_a_task_needs(team, ada):
    ada.does(edits.toggle_needed, "knowledge", shop(team).add_entry())
    with pytest.raises(InputError, match="the task t1 needs"):
        shop(team).undo_description()


def test_json_fields_are_found_in_the_data_and_a_cleared_one_leaves_nothing(workspace, bare):
    explorer = workspace.explore(bare.dataset.name, "shop")
    found = explorer.examples(next(each for each in explorer.tables() if each.name == "notes"))
    assert {path: each for path, each in found["body"].items() if each} == {
        ("size", "cm"): ["3"],
        ("tags", "name"): ["ripe"],
        ("kept",): ["true"],
    }
    assert found["raw"] == {("a",): ["[1]"], (): ["{not JSON"]}
    for text in ("Its length.", ""):
        shop(bare).describe(describing.write_field, "notes", "body", ["size", "cm"], text)
    assert not shop(bare).additions


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("net sales over cost", [1]),
        ("$NS - \\text{sales}$", [0, 1]),
        ("ns, wholesales", []),
        ("All loyal_customers", [2]),
        ("列出常客的名字", [3]),
    ],
)
def test_a_text_names_entries(text, named):
    names = "Sales", "Net Sales (NS)", "Loyal Customer", "常客"
    entries = [KnowledgeEntry(id=id_, knowledge=each) for id_, each in enumerate(names)]
    assert named_in(text, entries) == named


def test_a_blank_task_is_used_again_and_holds_nothing_back(bare):
    first = bare.new_task("shop", "Ada").key
    assert bare.new_task("shop", "Ada", reuse=True).key == first
    assert not bare.gather().held_back
    assert bare.new_task("shop", "Bo", reuse=True).key != first
