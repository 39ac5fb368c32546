import pytest

from birdplay import InputError
from birdplay.reporting.slices import Facet
from birdplay.runs.labels import Fault
from birdplay.tasks.readings import options, sql_of
from birdplay.workspace.runs.debugger import OWN_SESSIONS, Query
from tests.model_server import calls
from tests.support import python_test, task

RAISE = task(
    gold="UPDATE items SET price = 9 WHERE id = 1",
    category="Management",
    test_cases=[
        python_test(
            "rows, _, _ = execute_queries(['SELECT price FROM items WHERE id = 1'], db_name, conn)",
            "assert rows[0][0] == 9, 'The apple is too cheap'",
        )
    ],
)


def case_of(workspace, dataset, name, *answers, ask=None):
    session = workspace.start_session(dataset, name)
    if ask:
        session.act("ask_user", question=ask)
    for sql in answers:
        session.act("submit_sql", sql=sql)
    session.end()
    return workspace.debugger.case(session.id)


@pytest.mark.parametrize(
    ("sql", "sentence"),
    [
        (
            "SELECT name FROM items WHERE id < 3",
            "It has only some of the gold’s rows: 1 row is missing.",
        ),
        ("SELECT name, id FROM items", "It has all of the gold’s columns, and more: it adds id."),
        ("SELECT upper(name) AS name FROM items", "letter case or padding: 3 rows differ in name."),
        ("SELECT id FROM items WHERE id = 0", "It returns no rows: the gold returns 3."),
        ("SELECT nothing FROM items", "The SQL does not run: "),
        ("SELECT name FROM items", "It passes."),
    ],
)
def test_one_sentence_says_why(workspace, add_either, sql, sentence):
    case = case_of(workspace, add_either(task()), "t1", sql)
    assert sentence in workspace.debugger.diagnose(case, 1).sentence
    assert workspace.debugger.faults(case, 1) == []


def test_types_and_rewrites_show_what_the_eye_cannot_see(workspace, add_dataset):
    ordered = task(
        "t2", "SELECT min(price) FROM items", conditions={"order": True}, scoring="interact"
    )
    name = add_dataset(task(gold="SELECT id FROM items"), ordered)
    typed = workspace.debugger.diagnose(
        case_of(workspace, name, "t1", "SELECT id::text FROM items"), 1
    )
    assert typed.sentence.endswith("text against integer.")
    case = case_of(workspace, name, "t2", "SELECT DISTINCT price FROM items WHERE price < 2")
    rewritten = workspace.debugger.diagnose(case, 1)
    assert (rewritten.verdict.cause, rewritten.alignment.counts["extra"]) == ("grader_rewrite", 1)


def test_what_could_not_be_played_is_no_failure_to_debug(workspace, add_dataset):
    run = workspace.run(add_dataset(task(), task("t2", gold=None)), agent="oracle")
    assert [len(workspace.debugger.find(Query(run.id, failed=f))) for f in (True, False)] == [0, 2]


def test_a_broken_task_is_told_from_a_wrong_answer(workspace, add_dataset):
    case = case_of(workspace, add_dataset(task(gold="SELECT lost FROM items")), "t1", "SELECT 1")
    assert "The task is broken" in case.sentence(1)
    assert "lost" in workspace.debugger.faults(case, 1)[0][1]


def test_a_management_task_shows_its_assertion_and_both_effects(workspace, add_either):
    sql = "DELETE FROM items WHERE id = 3; CREATE INDEX cheap ON items (price); CREATE TABLE t (a int)"
    name = add_either(RAISE)
    found = workspace.debugger.diagnose(case_of(workspace, name, "t1", sql), 1)
    assert "too cheap" in found.sentence and found.verdict.assertion.startswith(
        "assert rows[0][0] == 9"
    )
    own, gold = ({change.subject: change for change in each.changes} for each in found.effects)
    assert (set(own), set(gold)) == ({"table t", "index cheap", "rows of items"}, {"rows of items"})
    assert own["rows of items"].rows.counts == {"same": 2, "missing": 1}
    assert found.disagreements[0].rows.counts == {"changed": 1, "same": 1, "missing": 1}
    assert gold["rows of items"].rows.differing_columns == ["price"]
    assert len(workspace.sql(name, "shop", "SELECT * FROM items").rows) == 3


@pytest.mark.parametrize("name", ["cafe_1", "cafe_6"])
def test_a_result_that_another_reading_gives_is_named(workspace, name):
    chosen = workspace.dataset("demo").task(name)
    ambiguity = next(each for each in chosen.costly_ambiguities if options(each, chosen))
    reading = ambiguity.readings[0]
    case = case_of(workspace, "demo", name, f"/* mine */ {sql_of(chosen, [(ambiguity, reading)])}")
    (found,) = workspace.debugger.misreadings(case, workspace.debugger.diagnose(case, 1))
    assert found == (ambiguity, reading) and f"took “{ambiguity.term}” to mean" in found.sentence
    assert not workspace.debugger.misreadings(
        case, workspace.debugger.diagnose(case, 1, "SELECT 1")
    )


def test_ambiguities_that_were_never_asked_about_are_listed(workspace):
    case = case_of(workspace, "demo", "cafe_1", ask="What do you mean by most popular items?")
    assert [each.term for each in case.ambiguities if each.status == "asked"] == [
        "most popular items"
    ]
    assert (case.transcript.turns[0].route, case.sentence(1)) == ("AMB", "Nothing was submitted.")


def test_the_follow_up_is_graded_on_what_phase_1_left(workspace, add_dataset):
    follow_up = {"query": "The dearest?", "sol_sql": ["SELECT max(price) FROM items"]}
    name = add_dataset(RAISE | {"follow_up": follow_up})
    case = case_of(workspace, name, "t1", "UPDATE items SET price = 9 * id", "SELECT 9")
    found = workspace.debugger.diagnose(case, case.phase)
    assert (case.phase, found.alignment.gold.rows) == (2, (("27.00",),))
    assert workspace.debugger.diagnose(case, 2, "SELECT 27").verdict.official
    assert workspace.debugger.case(case.id) == case


def test_a_session_under_way_keeps_its_gold_hidden(workspace):
    session = workspace.start_session("demo", "cafe_1")
    with pytest.raises(InputError, match="gold stays hidden"):
        workspace.debugger.case(session.id)
    assert session.id not in [each.attempt.case for each in workspace.debugger.find(Query())]


def test_a_case_can_be_read_once_its_dataset_is_gone(workspace, add_dataset):
    case = case_of(workspace, name := add_dataset(task()), "t1", "SELECT id FROM items")
    workspace.remove_dataset(name)
    assert name in workspace.debugger.obstacle(case, 1)
    assert not workspace.debugger.clauses(case, 1, case.sql(1)[0])[0].same


def test_a_fork_goes_its_own_way_and_leaves_the_original(workspace, model_server):
    run = workspace.run("demo", agent="scripted", patience=0, tasks=["cafe_1"])
    case, debugger = workspace.debugger.case(run.results[0].case), workspace.debugger
    events = workspace.session(case.id).events()
    gold = case.transcript.task.sol_sql[0]
    model_server.will(calls("submit_sql", sql=gold), calls("give_up"))
    (by_model := debugger.fork(case, 3, agent="model:other")).run()
    view = by_model.view()
    assert (view.state.reward, view.usage.calls, view.budget) == (0.7, 2, case.transcript.budget)
    assert [step.by for step in view.steps] == ["scripted"] * 3 + [""] * 2
    assert debugger.case(by_model.id).parent == case.id
    as_user = debugger.fork(case, 2, agent="scripted", user="person", keep_question=True)
    assert as_user.view().state.open_question == case.transcript.turns[2].args["question"]
    as_user.user.reply("The top five.")
    assert as_user.view().steps[2].observation == "The top five."
    assert debugger.fork(case, 3, draft="SELECT 'mended'").draft() == "SELECT 'mended'"
    (after_failing := debugger.fork(case, 4, agent="oracle")).run()
    assert after_failing.view().state.reward == 0.7
    assert workspace.session(case.id).events() == events and workspace.played_run(run.id) == run
    with pytest.raises(InputError, match="ended by then"):
        debugger.fork(case, len(case.transcript.turns))


def test_cases_are_found_by_words_labels_and_parts(workspace):
    run = workspace.run("demo", agent="scripted", patience=0, tasks=["cafe_1", "cafe_3", "cafe_6"])
    debugger = workspace.debugger

    def found(**query):
        return [each.attempt.task for each in debugger.find(Query(**{"run": run.id} | query))]

    debugger.label(debugger.case(run.results[2].case), "simulator", "Zu GROSS, 100%")
    assert found(failed=True) == ["cafe_1", "cafe_6"]
    assert found(words="CHALKBOARD popular") == ["cafe_1"]
    assert found(words="groß 100%") == found(label=Fault.SIMULATOR) == ["cafe_6"]
    assert found(facet=Facet.CATEGORY, value="Management") == ["cafe_6"]
    assert found(words="' OR 1 -- zz") == []
    case_of(workspace, "demo", "cafe_2", "SELECT 'xyzzy'")
    assert found(run=OWN_SESSIONS, words="xyzzy") == found(run="", words="xyzzy") == ["cafe_2"]
    debugger.label(debugger.case(run.results[2].case), None)
    assert found(label=Fault.SIMULATOR) == []
