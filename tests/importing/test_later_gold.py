import json
import threading
import zipfile

import pytest

from birdplay import InputError
from birdplay.annotation import edits
from birdplay.errors import CancelledError
from birdplay.importing.uploads import saved
from birdplay.workspace.access.visitor import for_visitor
from birdplay.workspace.runs.plans import Plan
from tests.annotation.conftest import Annotator
from tests.importing.test_bird_sql import question, write_bird
from tests.support import (
    python_test,
    read_jsonl,
    run_birdplay,
    task,
    write_jsonl,
    write_sqlite_dataset,
)
from tests.workspace.test_visitor import upload

NAMES, PRICES = "SELECT name FROM items", "SELECT price FROM items"
DELETE = "DELETE FROM items WHERE id = 1"


def gold(instance_id="t1", sql=NAMES, **fields):
    return {"instance_id": instance_id, "sol_sql": [sql], **fields}


@pytest.fixture
def add(workspace, tmp_path):
    def add_(name, *lines, **options):
        return workspace.add_gold(name, write_jsonl(tmp_path / "gold.jsonl", lines), **options)

    return add_


def test_the_dataset_becomes_what_an_import_with_the_gold_would_be(workspace, tmp_path, name):
    tasks = [task(gold=None, Follow_Up={"query": "And the prices?"}), task("t2", None)]
    lines = [gold(follow_up={"sol_sql": PRICES}, external_knowledge=[0]), gold("other")]
    folder, file = write_sqlite_dataset(tmp_path, tasks), write_jsonl(tmp_path / "g.txt", lines)
    workspace.import_dataset(folder, f"{name}-both", gold=file)
    workspace.import_dataset(folder, name)
    workspace.check(name)
    done = run_birdplay(workspace.home, "datasets", "add-gold", name, file, "--json")
    report = json.loads(done.stdout)
    assert (report["merged"], report["unmatched"]) == (1, ["other"])
    assert workspace.dataset(name).digest == workspace.dataset(f"{name}-both").digest
    assert workspace.task(name, "t1").follow_up_gold == [PRICES]
    assert workspace.last_check(name) is None
    assert workspace._library.summary(name).warnings[0].endswith("gold file: t2.")
    assert workspace.add_gold(name, file).unchanged == 1
    workspace.export_dataset(name, tmp_path / "out")
    assert read_jsonl(tmp_path / "out" / "bird_interact_data.jsonl")[0]["sol_sql"] == [NAMES]


def test_an_open_session_plays_on_and_is_graded(workspace, add_either, add):
    name = add_either(task(gold=None))
    session, ended = (workspace.start_session(name, "t1") for _ in range(2))
    other_tab = workspace.session(session.id)
    left = session.act("ask_user", question="Which things?").budget_left
    assert not session.act("submit_sql", sql=NAMES).accepted
    ended.end()
    add(name, gold())
    assert session.view().state.budget_left == left
    assert session.act("submit_sql", sql=NAMES).accepted and session.view().state.reward == 0.7
    assert other_tab.review()[0].gold == (NAMES,)
    assert ended.review()[0].gold == ()
    case = workspace.debugger.case(ended.id)
    assert workspace.debugger.diagnose(case, 1, NAMES).examined.verdict.passed
    workspace.remove_dataset(name)
    assert workspace.session(session.id).review()[0].gold == (NAMES,)


def test_labels_stay_on_their_words(workspace, add_sqlite, add):
    name = add_sqlite(task(follow_up={"query": "And the prices?"}), task("t2", None))
    team = workspace.annotations(name)
    Annotator(team, "Ada").marks("things", "name")
    Annotator(team, "Ada", "t2").does(edits.mark, "things", (12, 18), None)
    add(name, gold(follow_up={"sol_sql": [PRICES]}), gold("t2"))
    now = workspace.annotations(name)
    assert now.id == team.id and not now.set_aside()
    first, second = (Annotator(now, "Ada", key).draft for key in ("t1", "t2"))
    assert (first.next_gold, first.labels[0].sql_snippet) == (PRICES, "name")
    assert (second.gold, second.labels[0].term) == (NAMES, "things")


def test_an_earlier_run_keeps_its_terms_and_can_be_resumed(workspace, add_sqlite, add):
    name = add_sqlite(task(), task("t2", None))
    (planned,) = workspace.runs.plan(Plan(name, "oracle"))
    add(name, gold("t2"))
    (old,), new = workspace.runs.play(planned.id), workspace.run(name, agent="oracle")
    assert [[each.reward for each in run.results] for run in (old, new)] == [[0.7, 0], [0.7, 0.7]]
    assert old.digest == planned.digest != new.digest


def test_other_gold_is_replaced_only_on_request(workspace, add_sqlite, add):
    name = add_sqlite(task(), task("t2", None))
    session, before = workspace.start_session(name, "t1"), workspace.dataset(name).digest
    with pytest.raises(InputError, match=r"other gold already: t1\..*replace=True"):
        add(name, gold("t2"), gold(sql=PRICES))
    assert workspace.dataset(name).digest == before
    assert add(name, gold(sql=f"{NAMES};\r\n")).unchanged == 1
    assert add(name, gold(sql=PRICES), replace=True).replaced == ["t1"]
    assert workspace.task(name, "t1").gold == [PRICES]
    later = workspace.start_session(name, "t1")
    for each in (session, later):
        each.act("submit_sql", sql=NAMES)
    assert [each.view().state.reward for each in (session, later)] == [0.7, 0]


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("", "the file is empty"),
        (json.dumps(gold("t2")) + '\n{"instance_id": ', "line 2: not valid JSON"),
        (json.dumps([gold("t2"), gold("t2", PRICES)]), "gives other gold for shop/t2"),
        (json.dumps(gold()), "t1 is ambiguous"),
        (json.dumps(gold("nobody")), "another set's gold"),
        (json.dumps(task("t2", None)), "public file of tasks"),
        (json.dumps(gold("t2", "SELECT price::int FROM items")), "on SQLite.*another engine"),
        (json.dumps(gold("t2", "withheld")), "1 of its 1 new queries cannot run"),
        (f"{NAMES}\tshop\n", "1 lines for 3 questions"),
    ],
)
def test_a_bad_file_changes_nothing(workspace, add_sqlite, tmp_path, text, refusal):
    name = add_sqlite(task(gold=None), task("t2", None), task(gold=None, selected_database="zoo"))
    before = workspace.dataset(name)
    (file := tmp_path / "gold.txt").write_text(text)
    with pytest.raises(InputError, match=refusal):
        workspace.add_gold(name, file)
    assert workspace.dataset(name) is before


def test_a_cancel_changes_nothing(workspace, add_sqlite, add):
    name, cancel = add_sqlite(task(gold=None)), threading.Event()
    with pytest.raises(CancelledError):
        add(name, gold(), cancel=cancel, on_progress=lambda *_: cancel.set())
    assert not workspace.tasks(name)[0].has_gold


def test_one_broken_gold_is_warned_of_and_another_engines_refused(add_dataset, add):
    name = add_dataset(*(task(f"t{n}", None) for n in range(3)))
    theirs = [gold(f"t{n}", "SELECT IIF(price > 2, 1, 0) FROM items") for n in range(2)]
    with pytest.raises(InputError, match=r"2 of its 3 new queries .* PostgreSQL"):
        add(name, *theirs, gold("t2"))
    assert "cannot run on PostgreSQL: t0." in add(name, theirs[0], gold("t2")).warnings[0]


def test_the_gold_of_a_copy_from_sqlite_is_translated(workspace, tmp_path, name, add):
    folder = write_sqlite_dataset(tmp_path / "in", [task(gold=None)])
    workspace.import_dataset(folder, name, engine="postgres")
    line = gold(sql="SELECT `name` FROM items WHERE name LIKE 'b%'")
    assert "translated from SQLite" in add(name, line).warnings[0]
    assert workspace.sql(name, "shop", *workspace.task(name, "t1").gold).rows == (("Banana",),)
    assert add(name, line).unchanged == 1


def test_a_zip_may_hold_a_readme_but_only_one_gold(workspace, add_sqlite, tmp_path):
    name = add_sqlite(task(gold=None))
    with zipfile.ZipFile(file := tmp_path / "mail.zip", "w") as archive:
        archive.writestr("README.txt", "Dear all")
        archive.writestr("lite/gold.jsonl", json.dumps(gold()).encode("utf-16"))
    assert workspace.add_gold(name, file).merged == 1
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("full/more.jsonl", "{}")
    with pytest.raises(InputError, match=r"mail\.zip: .* holds more\.jsonl, gold\.jsonl"):
        workspace.add_gold(name, file)


@pytest.mark.parametrize("as_lines", [True, False])
def test_bird_sqls_gold_comes_as_lines_or_as_questions(workspace, tmp_path, name, as_lines):
    workspace.import_dataset(write_bird(tmp_path, question(7, ""), question(7, "")), name)
    whole = json.dumps([question(7, NAMES), question(7, PRICES)])
    lines = f"{NAMES}\tshop\r\n{PRICES}\tshop\r\n"
    (file := tmp_path / "answers").write_text(lines if as_lines else whole)
    assert workspace.add_gold(name, file).merged == 2
    assert [workspace.task(name, each).gold for each in ("7", "7-2")] == [[NAMES], [PRICES]]


def test_an_import_takes_its_gold_zipped_too(workspace, tmp_path, name):
    with zipfile.ZipFile(file := tmp_path / "mail.zip", "w") as archive:
        archive.writestr("gold.jsonl", json.dumps(gold()))
    workspace.import_dataset(
        write_sqlite_dataset(tmp_path / "in", [task(gold=None)]), name, gold=file
    )
    assert workspace.task(name, "t1").gold == [NAMES]


def test_the_demo_takes_no_gold(add):
    with pytest.raises(InputError, match="demo is built in"):
        add("demo", gold("cafe_1"))


def managed(instance_id="t1"):
    return task(instance_id, None, category="Management")


def with_a_test(instance_id="t1"):
    return gold(instance_id, DELETE, test_cases=[python_test("assert True")])


def test_test_cases_run_only_once_they_are_trusted(workspace, add_dataset, add):
    name = add_dataset(managed(), trust_tests=False)
    session = workspace.start_session(name, "t1")
    assert "not trusted" in add(name, with_a_test()).warnings[0]
    assert not session.act("submit_sql", sql=DELETE).accepted
    assert add(name, with_a_test(), trust_tests=True).warnings == []
    session.act("submit_sql", sql=DELETE)
    assert session.view().state.reward == 0.7


def test_trust_covers_the_awaited_tests_but_no_later_ones(add_sqlite, add):
    name = add_sqlite(managed(), managed("t2"))
    assert not any("not trusted" in each for each in add(name, with_a_test()).warnings)
    with pytest.raises(InputError, match=r"which are code, for t2\..*trust_tests=True"):
        add(name, with_a_test("t2"))
    assert add(name, with_a_test("t2"), trust_tests=True).warnings == []


@pytest.mark.parametrize("trust", [{}, {"trust_tests": None}, {"trust_tests": True}])
def test_a_visitors_code_never_inherits_the_hosts_trust(workspace, add_sqlite, tmp_path, trust):
    name, visitor = add_sqlite(managed(), task("t2", None)), for_visitor(workspace)
    with (
        saved([upload("gold.jsonl", json.dumps(with_a_test()).encode())]) as sent,
        pytest.raises(InputError, match=r"which are code|takes the host link"),
    ):
        visitor.add_gold(name, sent, **trust)
    with pytest.raises(InputError, match="takes the host link"):
        visitor.add_gold(name, write_jsonl(tmp_path / "own.jsonl", [gold("t2")]))
    with saved([upload("gold.jsonl", json.dumps(gold("t2")).encode())]) as sent:
        assert visitor.add_gold(name, sent).merged == 1


def test_a_mutation_keeps_its_source_and_takes_no_gold(workspace, add_dataset, add, name):
    source = add_dataset(task(), task("t2", None))
    mutation = workspace.morphs.names(source, name, model=False)
    add(source, gold("t2"))
    assert workspace.morphs.has_source(mutation)
    with pytest.raises(InputError, match=f"Add the gold to {source}"):
        add(name, gold("t2"))


def test_a_manifest_is_read_again_only_once_another_process_has_changed_it(
    workspace, open_workspace, add_sqlite, tmp_path
):
    library, name = workspace._services.library, add_sqlite(task(gold=None))
    before = library.summary(name)
    assert before.warnings and library.summary(name) is before
    open_workspace().add_gold(name, write_jsonl(tmp_path / "gold.jsonl", [gold()]))
    assert not library.summary(name).warnings
