import json

import pytest

from birdplay import InputError
from birdplay.annotation import describing, edits
from birdplay.annotation.draft import Draft, Status
from tests.annotation.conftest import GOLD, KNOWLEDGE, Annotator, cheap
from tests.support import read_jsonl, run_birdplay, write_jsonl


@pytest.fixture
def elsewhere(workspace, add_dataset):
    """Another team, on its own copy of the dataset."""
    return workspace.annotations(add_dataset(cheap(), cheap("t2"), knowledge=KNOWLEDGE))


def authored(team, name, entry):
    author = Annotator(team, name, team.new_task("shop", name).key)
    author.does(edits.write, "vague", "The cheap ones").does(edits.write, "gold", GOLD)
    author.editor.describe(describing.add_entry)
    author.editor.describe(describing.write_entry, 2, "knowledge", entry)
    author.editor.toggle_hidden("k", 2)
    return author.finishes()


def test_with_no_edits_the_export_is_the_source(workspace, alien, data, tmp_path):
    team = workspace.annotations("alien")
    for task in team.dataset.tasks:
        Annotator(team, "Ada", task.key).finishes()
    assert len(team.export(tmp_path / "out.jsonl").annotated) == 3
    source = read_jsonl(data / "bird-interact/bird_interact_data.jsonl")
    assert read_jsonl(tmp_path / "out.jsonl") == source


def test_the_dataset_s_files_never_change(workspace, team, ada, tmp_path):
    def files():
        folder = workspace.home / "datasets" / team.dataset.name
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = files()
    authored(team, "Ada", "Windfall")
    ada.marks("cheap").finishes().editor.describe(
        describing.write_field, "items", "price", (), "Euros"
    )
    team.export(tmp_path / "out")
    assert files() == before and len(before) > 3


@pytest.mark.parametrize("out", ["folder", "all.zip"])
def test_the_whole_export_is_a_dataset(workspace, team, ada, tmp_path, name, out):
    key = authored(team, "Ada", "Windfall").key
    ada.editor.describe(describing.write_field, "Items", "price", (), "Euros")
    team.export(tmp_path / out)
    workspace.import_dataset(tmp_path / out, name)
    dataset = workspace.dataset(name)
    assert dataset.task(key).knowledge_ambiguity[0].deleted_knowledge == (2,)
    assert dataset.database("shop").knowledge[2].knowledge == "Windfall"
    assert dataset.database("shop").meanings == {"shop|items|price": "Euros"}


def test_a_new_task_has_what_the_official_harness_reads(team, data):
    authored(team, "Ada", "Windfall")
    record = team.gather().tasks[-1]
    published = read_jsonl(data / "bird-interact/bird_interact_data.jsonl")
    common = set.intersection(*map(set, published)) - {"follow_up", "difficulty_tier", "high_level"}
    assert common <= set(record)
    assert record["knowledge_ambiguity"][0]["deleted_knowledge"] == 2


def test_bird_s_questions_are_exported_as_they_were_imported(workspace, bird):
    team = workspace.annotations("bird")
    source = read_jsonl(workspace.home / "datasets/bird/bird_interact_data.jsonl")
    assert [Draft.of(each).as_record(each) for each in source] == source == team.gather().tasks


def test_a_plain_question_becomes_an_interactive_task(workspace, bird):
    team = workspace.annotations("bird")
    task = next(each for each in team.dataset.tasks if each.selected_database == "superhero")
    ada = Annotator(team, "Ada", task.key)
    assert ada.editor.can_be_made_interactive
    assert not ada.does(edits.make_interactive).editor.can_be_made_interactive
    ada.does(edits.write, "vague", "Which are the strong ones?").marks("strong", "SELECT")
    made = ada.editor.task
    assert (made.query, made.sol_sql) == (task.request, task.sol_sql)
    assert made.request == "Which are the strong ones?" and not made.has_evidence


def test_disputes_go_in_a_file_of_their_own_and_come_back(team, ada, elsewhere, tmp_path):
    ada.does(edits.write, "dispute_reason", "Too few.").does(edits.write, "dispute_sql", "SELECT 1")
    team.export(tmp_path / "out.jsonl")
    assert read_jsonl(tmp_path / "out.jsonl") == [cheap(), cheap("t2")]
    (dispute,) = read_jsonl(tmp_path / "out.disputes.jsonl")
    said = dispute["annotator"], dispute["reason"], dispute["sol_sql"], dispute["corrected_sql"]
    assert said == ("Ada", "Too few.", GOLD, "SELECT 1")
    elsewhere.import_file(tmp_path / "out.jsonl", "Ada")
    assert elsewhere.gather().disputes == [dispute]


def test_an_export_imports_as_one_more_annotator(team, ada, elsewhere, tmp_path):
    ada.marks("cheap", "price < 2").finishes()
    Annotator(elsewhere, "Bo").marks("cheap", "price < 2").marks("best").finishes()
    elsewhere.export(tmp_path / "bo.jsonl")
    receipt = team.import_file(tmp_path / "bo.jsonl", "Bo")
    assert receipt.tasks == 1 and "not counted as annotated: t2" in receipt.warnings[0]
    assert [row.agreed for row in team.review("t1", "Ada").rows] == [True, False]
    assert team.gather("Bo").tasks == elsewhere.gather().tasks
    assert team.import_file(tmp_path / "bo.jsonl", "bo").annotator == "Bo"
    with pytest.raises(InputError, match="Ada has work of their own"):
        team.import_file(tmp_path / "bo.jsonl", "Ada")


def test_two_teams_new_entries_do_not_clash(team, elsewhere, tmp_path):
    authored(team, "Ada", "Windfall")
    key = authored(elsewhere, "Bo", "Leftover").key
    elsewhere.export(tmp_path / "bo.zip")
    team.import_file(tmp_path / "bo.zip", "Bo")
    editor = team.editor(key, "Bo")
    assert [editor.entries[id_].knowledge for id_ in editor.knowledge_use.hidden] == ["Leftover"]
    assert (editor.draft.status, len(editor.entries)) == (Status.DONE, 4)


def test_tasks_without_their_new_entries_are_not_given_ours(team, elsewhere, tmp_path):
    authored(team, "Ada", "Windfall")
    authored(elsewhere, "Bo", "Leftover")
    elsewhere.export(tmp_path / "bo.jsonl")
    with pytest.raises(InputError, match="Import their whole dataset"):
        team.import_file(tmp_path / "bo.jsonl", "Bo")
    assert elsewhere.import_file(tmp_path / "bo.jsonl", "Cy").tasks == 1


def test_a_bad_import_names_its_line_and_stores_nothing(team, tmp_path):
    path = write_jsonl(tmp_path / "bad.jsonl", [cheap(query="Changed")])
    path.write_text(path.read_text() + "{broken\n")
    with pytest.raises(InputError, match=r"bad\.jsonl, line 2"):
        team.import_file(path, "Bo")
    assert not team.progress()


def test_an_export_overwrites_nothing(team, tmp_path):
    (tmp_path / "out.jsonl").write_text("mine")
    with pytest.raises(InputError, match=r"out\.jsonl"):
        team.export(tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == "mine"


def test_the_commands(workspace, team, ada, tmp_path):
    def run(*arguments):
        done = run_birdplay(workspace.home, *arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    ada.marks("cheap").finishes()
    name, out = team.dataset.name, tmp_path / "out.jsonl"
    assert run("export", "annotations", name, "--out", out)["annotated"] == 1
    assert run("import-annotations", name, out, "--annotator", "Bo")["tasks"] == 1
    report = run("annotations", name)
    assert [(each["name"], each["done"]) for each in report["annotators"]] == [
        ("Ada", 1),
        ("Bo", 1),
    ]
    assert (report["agreement"]["term_f1"], report["unsettled"]) == (1, [])
