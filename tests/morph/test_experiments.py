import json
import threading

import pytest

from birdplay import InputError
from birdplay.errors import CancelledError, ServerError
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.stages.selection import read_yes_or_no
from tests.model_server import error, says
from tests.support import run_birdplay, task

SCRIPT = """
CREATE TABLE book (id integer PRIMARY KEY, title text, price real);
CREATE TABLE loan (book_id integer REFERENCES book (id), reader text);
INSERT INTO book VALUES (1, 'Sea', 4), (2, 'Sky', 6);
INSERT INTO loan VALUES (1, 'Cy');
"""
ORIGINAL, SCHEMA = "original_nl_original_sql", "original_nl_new_sql"
SCORES = ("precision", "recall", "f1", "fpr", "slr")


@pytest.fixture
def renamed(workspace, add_sqlite, name):
    tasks = [
        task("a", "SELECT title FROM book WHERE price > 5", query="Each dear book's title."),
        task("b", "SELECT reader FROM loan", query="Who borrows?"),
        task("counts", "SELECT count(*) FROM loan"),
    ]
    return workspace.morphs.names(add_sqlite(*tasks, script=SCRIPT), name, model=False).name


def scores(summary, variant=ORIGINAL):
    own = (each for each in summary["scores"] if each["variant"] == variant)
    return {each["linker"]: pytest.approx([each[name] for name in SCORES]) for each in own}


def linker(request):
    """It knows only the original names, and takes every question to need the same columns."""
    text = request["messages"][0]["content"]
    if "# One column" in text:
        return says("Answer: yes" if "Column: title" in text or "Column: reader" in text else "No.")
    if "Choose the tables" in text:
        return says('The loan is of no use.\nTables: ["Book"]')
    assert "CREATE TABLE loan" not in text
    return says('{"book": ["id", "book.Title", "price", "unknown"], "loan": ["reader"]}')


def test_the_linkers_are_scored_on_each_variant(workspace, renamed, model_server):
    model_server.will(linker)
    experiment = workspace.morphs.study.linking(renamed, model="m")
    assert experiment.estimate == (2, 2, 2 * 4 * (2 + 5)) and not model_server.requests
    experiment.run()
    assert len(model_server.requests) == 56 and experiment.estimate == (2, 0, 0)
    (found,) = workspace.morphs.study.report(renamed).summary["linking"]
    wanted = {
        "full": [(2 / 5 + 1 / 5) / 2, 1, (4 / 7 + 1 / 3) / 2, (3 / 5 + 4 / 5) / 2, 1],
        "tcsl": [(2 / 3 + 0) / 2, 1 / 2, 0.8 / 2, (1 / 3 + 1) / 2, 1 / 2],
        "scsl": [1 / 2, (1 / 2 + 1) / 2, (1 / 2 + 2 / 3) / 2, 1 / 2, 1 / 2],
    }
    assert scores(found) == wanted
    assert scores(found, SCHEMA) == wanted | dict.fromkeys(("tcsl", "scsl"), [0] * 5)
    change = next(e for e in found["scores"] if (e["linker"], e["variant"]) == ("scsl", SCHEMA))
    assert (change["change"]["recall"], change["kept"]) == (-0.75, 0)
    assert "0.0% (−75.0)" in run_birdplay(workspace.home, "morph", "report", renamed).stdout


def test_the_stand_in_matches_words_and_is_labelled(workspace, renamed):
    arguments = "morph", "link", renamed, "--no-model"
    done = run_birdplay(workspace.home, *arguments)
    assert "scripted stand-in, no model" in done.stdout and "Calls to a model: none" in done.stderr
    found = json.loads(run_birdplay(workspace.home, *arguments, "--json").stdout)
    # For the first task, TCSL keeps book's id and title, and SCSL its title and loan's book_id.
    assert scores(found)["tcsl"] == [1 / 4] * 4 + [0] == scores(found)["scsl"]
    assert scores(found, SCHEMA)["scsl"] == [0] * 5


def test_the_stand_in_looks_in_every_table_if_the_question_names_none(workspace, add_sqlite, name):
    source = add_sqlite(task("a", "SELECT title FROM book", query="Each title."), script=SCRIPT)
    workspace.morphs.names(source, name, model=False)
    workspace.morphs.study.linking(name, model=False, linkers=["tcsl"]).run()
    (found,) = workspace.morphs.study.report(name).summary["linking"]
    assert scores(found) == {"tcsl": [1, 1, 1, 0, 1]}


def test_after_a_cancel_or_an_outage_only_the_rest_is_done(workspace, renamed, model_server):
    study, cancel = workspace.morphs.study, threading.Event()
    experiment = study.linking(renamed, model="m", linkers=["TCSL"])
    model_server.will(error(400, "Out of order."))
    with pytest.raises(ServerError):
        experiment.run()
    assert experiment.estimate.calls == 16
    model_server.will(says("I cannot tell."))
    with pytest.raises(CancelledError):
        experiment.run(on_progress=lambda *_: cancel.set(), cancel=cancel)
    before, left = len(model_server.requests), experiment.estimate.calls
    assert left < 16
    experiment.run()
    assert len(model_server.requests) == before + left
    (section,) = study.report(renamed).linking()
    assert "Replies that could not be read: 16." in section.notes[0]
    assert scores(section.summary) == {"tcsl": [0] * 5}
    experiment.forget()
    assert experiment.estimate.calls == 16


def test_a_line_that_a_crash_cut_short_is_done_again(workspace, renamed):
    known = set(workspace.home.glob("studies/*/*"))
    (experiment := workspace.morphs.study.linking(renamed, model=False)).run()
    (path,) = set(workspace.home.glob("studies/*/*")) - known
    path.write_bytes(path.read_bytes()[:-9])
    assert experiment.estimate.left == 1
    experiment.run()
    assert experiment.estimate.left == 0


def test_the_control_gives_the_seed_its_expansions_links(workspace, add_sqlite, name, model_server):
    seeds = [
        task("a", "SELECT title FROM book", query="Titles?"),
        task("b", "SELECT price FROM book", query="Prices?"),
        task("c", "SELECT id FROM book", query="Numbers?"),
    ]
    workspace.morphs.joins(add_sqlite(*seeds, script=SCRIPT), name, model=False, max_isomorphic=9)
    expanded = {each.instance_id[0]: each for each in workspace.dataset(name).tasks}
    answers = {expanded[key].query: "SELECT -1" for key in "ac"}
    answers |= {expanded["b"].query: expanded["b"].sol_sql[0], "Titles?": "SELECT title FROM book"}

    def din(request):
        question = request["messages"][0]["content"].split("# The question\n\n")[-1]
        sql = answers.get(question.split("\n\n")[0], "SELECT -1")
        return says(f"Links: [loan.reader, 'wide']\nClass: EASY\n```sql\n{sql}\n```")

    model_server.will(din)
    arguments = workspace.home, "morph", "control", name, "--model", "m", "--json"
    assert json.loads(run_birdplay(*arguments, "--estimate").stdout)["calls"] == 21
    found = json.loads(run_birdplay(*arguments).stdout)
    assert len(model_server.requests) == 21
    counts = {"tasks": 3, "0_to_0": 1, "0_to_1": 1, "1_to_0": 1, "1_to_1": 0, "recovered": 0.5}
    assert found == {"model": "model:m", "by_joins": [{"joins": 1, **counts}], **counts}
    prompts = [each["messages"][0]["content"] for each in model_server.requests]
    of_seed = [each for each in prompts if "# The question\n\nTitles?\n\n" in each]
    assert ["[loan.reader, 'wide']" in each for each in of_seed] == [True, True, False]
    with pytest.raises(InputError, match="choose a model"):
        workspace.morphs.study.control(name, model=False)


def test_the_commands_name_what_is_wrong(workspace, renamed):
    workspace.remove_dataset(f"{renamed}-question")
    for arguments, message in [
        (["control", renamed], "is for datasets made by adding a join"),
        (["link", renamed, "--limit", 0], "at least 1"),
        (["link", renamed], f"{renamed}-question was removed"),
        (["link", "demo"], "No mutation made"),
    ]:
        done = run_birdplay(workspace.home, "morph", *arguments)
        assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Yes, it is shown.", True),
        ("No other column holds it.\n**Answer:** yes", True),
        ('{"relevant": "No"}', False),
        ("It is not used, so no.", False),
        ("Nothing in the notes, yesterday.", None),
    ],
)
def test_a_yes_or_no_is_read_however_it_is_put(text, wanted):
    if wanted is None:
        with pytest.raises(UnusableReplyError):
            read_yes_or_no(Reply(text))
    else:
        assert read_yes_or_no(Reply(text)) is wanted
