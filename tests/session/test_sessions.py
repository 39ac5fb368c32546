import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from birdplay import ConflictError, InputError
from birdplay.errors import CancelledError
from birdplay.session.actions import Action
from birdplay.session.events import Asked, Entry
from birdplay.store.sessions import StoredLog
from tests.support import SHOP, python_test, task, write_dataset

NAMES = "SELECT string_agg(name, ' ' ORDER BY id) FROM items"
SECRETIVE = task(
    gold="SELECT name AS secret_gold FROM items",
    query="secret clear query",
    user_query_ambiguity={
        "critical_ambiguity": [
            {"term": "things", "sql_snippet": "secret_snippet", "clarification": "Fruit."}
        ]
    },
    knowledge_ambiguity=[{"term": "secret term", "deleted_knowledge": 0}],
    follow_up={"query": "secret follow-up", "sol_sql": "SELECT 2 AS secret"},
)
KNOWLEDGE = [
    {"id": 0, "knowledge": "Hidden", "definition": "secret definition"},
    {
        "id": 1,
        "knowledge": "Cheap",
        "definition": "Under 2.",
        "type": "secret",
        "children_knowledge": [0],
    },
]
MEANINGS = {"shop|Items|Price": "In euros.", "shop|items|name": {"column_meaning": "Its name."}}


@pytest.fixture(scope="module")
def secretive(add_dataset):
    return add_dataset(SECRETIVE, knowledge=KNOWLEDGE, meanings=MEANINGS)


@pytest.fixture
def session(workspace, secretive):
    return workspace.start_session(secretive, "t1", patience=10)


def test_each_look_up_gives_what_it_says_at_its_price(session):
    cheap = {"id": 1, "knowledge": "Cheap", "description": "", "definition": "Under 2."}
    steps = [
        session.act("get_schema"),
        session.act("get_column_meaning", table_name="ITEMS", column_name="price"),
        session.act("get_all_column_meanings"),
        session.act("get_all_external_knowledge_names"),
        session.act("get_knowledge_definition", knowledge_name="cheap"),
        session.act("get_all_knowledge_definitions"),
    ]
    assert [step.cost for step in steps] == [1, 0.5, 1, 0.5, 0.5, 1]
    assert steps[0].observation.startswith("CREATE TABLE items")
    assert steps[1].observation == "In euros."
    meanings = {key.lower(): value for key, value in MEANINGS.items()}
    assert [json.loads(step.observation) for step in steps[2:]] == [
        meanings,
        ["Cheap"],
        cheap,
        [cheap],
    ]


def test_a_deleted_entry_looks_like_one_that_never_was(session):
    deleted, unknown = (
        session.act("get_knowledge_definition", knowledge_name=n) for n in ("Hidden", "?")
    )
    assert (deleted.observation, deleted.cost) == (unknown.observation, 0.5)


@pytest.mark.parametrize("mode", "ac")
def test_the_agents_view_holds_no_secret(workspace, secretive, mode):
    session = workspace.start_session(secretive, "t1", mode=mode)
    session.act("get_all_knowledge_definitions")
    assert session.act("ask_user", question="Which things?").observation == "Fruit."
    assert (
        session.act("submit_sql", sql="SELECT 1").observation
        == "Phase 1 failed. Your SQL is not correct."
    )
    assert list(session.view().acquired.definitions) == [1]
    assert "secret" not in repr(session.view())
    with pytest.raises(InputError, match="hidden until"):
        session.review()


def test_the_follow_up_comes_when_phase_1_passes(session):
    assert session.act("submit_sql", sql="SELECT name FROM items").observation.endswith(
        "secret follow-up"
    )


def test_an_agent_learns_the_databases_error(session):
    assert 'column "nom" does not exist' in session.act("submit_sql", sql="SELECT nom").observation


@pytest.mark.parametrize(
    ("sql", "lines", "words"),
    [
        ("SELECT generate_series(1, 500)", 102, 105),
        ("SELECT repeat('a ', 50) FROM generate_series(1, 99)", 12, 500),
    ],
)
def test_a_model_sees_at_most_100_rows_and_500_words(session, sql, lines, words):
    text = session.act("execute_sql", sql=sql).observation
    assert (len(text.splitlines()), len(text.split())) == (lines, words)
    assert text.endswith("[The result is truncated.]")


def test_a_model_sees_100_characters_of_a_cell_and_a_person_all(session):
    step = session.act("execute_sql", sql="SELECT repeat('a', 300) AS a, NULL AS a, true")
    assert step.observation.splitlines()[1] == "a" * 99 + "… | NULL | true"
    assert step.grid.rows == (("a" * 300, None, "true"),)


@pytest.mark.parametrize("sql", [" \n", "x" * 100_001], ids=["empty", "too long"])
def test_unusable_sql_is_refused_for_free(session, sql):
    step = session.act("submit_sql", sql=sql)
    assert (step.accepted, step.cost) == (False, 0)


def test_phase_2_starts_from_the_preparation_the_accepted_sql_and_the_clean_up(
    workspace, add_dataset
):
    def adds(name):
        return f"INSERT INTO items (name) VALUES ('{name}')"

    passes = python_test(
        f"assert execute_queries({NAMES!r})[0][0][0].split()[3:] in (['pre', 'gold'], ['pre', 'mine'])",
        f"execute_queries({adds('test')!r})",
    )
    record = task(
        gold=adds("gold"),
        category="Management",
        test_cases=[passes],
        preprocess_sql=adds("pre"),
        clean_up_sqls=[adds("clean"), "DROP TABLE only_the_gold_makes"],
        follow_up={"query": "And now?", "category": "Query", "sol_sql": NAMES},
    )
    session = workspace.start_session(add_dataset(record), "t1", patience=10)

    def names():
        return (
            session.act("execute_sql", sql=NAMES)
            .grid.rows[0][0]
            .removeprefix("apple Banana cherry ")
        )

    session.act("execute_sql", sql=adds("explored"))
    assert session.act("submit_sql", sql=adds("wrong")).failed
    assert names() == "pre"
    assert not session.act("submit_sql", sql=adds("mine")).failed
    assert session.act("submit_sql", sql="DELETE FROM items RETURNING name").failed
    assert names() == "pre mine clean"
    session.act("submit_sql", sql="SELECT 'apple Banana cherry pre mine clean'")
    assert session.view().state.reward == 1.0


def test_temporary_tables_are_part_of_the_state(workspace, add_dataset):
    record = task(
        gold="TABLE prepared",
        preprocess_sql="CREATE TEMP TABLE prepared AS SELECT 1",
        follow_up={"query": "And?", "sol_sql": "SELECT 2"},
    )
    session = workspace.start_session(add_dataset(record), "t1")
    session.act("submit_sql", sql="CREATE TEMP TABLE mine AS SELECT 2; TABLE prepared")
    session.act("submit_sql", sql="TABLE mine")
    assert session.view().state.reward == 1.0


def test_a_follow_up_that_the_agents_own_answer_spoiled_is_not_a_broken_task(
    workspace, add_dataset
):
    record = task(gold="SELECT 1", follow_up={"query": "And?", "sol_sql": "TABLE items"})
    session = workspace.start_session(add_dataset(record), "t1")
    session.act("submit_sql", sql="DELETE FROM items; SELECT 1")
    assert not session.phase_is_broken()
    assert session.act("submit_sql", sql="SELECT 2").observation.endswith("not correct.")


def test_another_process_takes_up_a_session_in_phase_2(workspace, open_workspace):
    first = workspace.start_session("demo", "cafe_4")
    first.act(
        "submit_sql", sql="UPDATE menu_items SET price = price + 0.5 WHERE item_id IN (7, 11, 12)"
    )
    first.save_draft("SELECT 'é'")
    second = open_workspace().session(first.id)
    assert (second.view(), second.draft()) == (first.view(), "SELECT 'é'")
    assert second.act("execute_sql", sql="SELECT max(price) FROM menu_items").grid.rows == (
        ("8.30",),
    )


def test_a_repeated_action_id_does_nothing(session):
    steps = [session.act_in_background(Action.of("get_schema"), "click", 1).result() for _ in "12"]
    assert steps[0] == steps[1]
    assert len(session.view().steps) == 1


def test_an_action_on_a_stale_view_is_not_charged(session):
    session.act("get_schema")
    with pytest.raises(ConflictError):
        session.act_in_background(Action.of("get_all_column_meanings"), "click", 1).result()
    assert len(session.view().steps) == 1


def test_of_two_submissions_at_once_only_one_counts(workspace, session):
    slow = "SELECT name FROM items, pg_sleep(1)"
    with ThreadPoolExecutor() as executor:
        both = [
            executor.submit(workspace.session(session.id).act, "submit_sql", sql=slow) for _ in "12"
        ]
    assert {type(each.exception()) for each in both} == {ConflictError, type(None)}
    assert (session.view().state.reward, len(session.view().steps)) == (0.7, 1)


def test_a_cancelled_action_is_not_charged(session):
    job = session.act_in_background(Action.of("submit_sql", sql="SELECT pg_sleep(50)"), "click", 1)
    job.cancel()
    with pytest.raises(CancelledError):
        job.result()
    assert session.view().steps == ()


def test_a_gold_that_defeats_the_scripted_user_does_not_block_the_session(workspace, add_dataset):
    session = workspace.start_session(
        add_dataset(task(gold=f"SELECT {'1 + ' * 2000} 1 AS n")), "t1"
    )
    step = session.act("ask_user", question="Which things?")
    assert "Nothing was charged" in step.observation and not step.accepted
    assert session.view().state.budget_left == session.view().budget
    assert not session.act("submit_sql", sql="SELECT 2001").failed


def test_a_question_left_open_by_a_crash_is_answered(workspace, session):
    asked = Asked(action=Action.of("ask_user", question="Which things?"))
    StoredLog(workspace._store, session.id).append(1, Entry("click", asked))
    assert workspace.session(session.id).view().steps[0].observation == "Fruit."


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (task(gold=None), "no gold"),
        (task(category="Management", test_cases=["1 / 0"]), "trusted"),
    ],
)
def test_a_task_that_cannot_be_graded_can_still_be_explored(workspace, add_dataset, record, reason):
    session = workspace.start_session(add_dataset(record, trust_tests=False), "t1")
    assert session.act("execute_sql", sql="TABLE items").accepted
    assert session.act("ask_user", question="Which things?").accepted
    step = session.act("submit_sql", sql="SELECT 1")
    assert (step.accepted, step.cost) == (False, 0)
    assert reason in step.observation


def test_a_session_outlives_its_dataset_and_never_gains_trust_from_another(
    workspace, add_dataset, tmp_path
):
    name = add_dataset(
        task(category="Management", test_cases=[python_test("pass")]), trust_tests=False
    )
    session = workspace.start_session(name, "t1")
    session.act("get_schema")
    workspace.remove_dataset(name)
    assert session.view().acquired.schema
    workspace.import_dataset(write_dataset(tmp_path / "a", [task()]), name, trust_tests=True)
    assert not session.act("submit_sql", sql="SELECT 1").accepted
    workspace.remove_dataset(name)
    workspace.import_dataset(
        write_dataset(tmp_path / "b", [task()], {"x.sql": SHOP + "TRUNCATE items"}), name
    )
    with pytest.raises(InputError, match="has changed"):
        session.act("execute_sql", sql="SELECT 1")
    assert session.act("give_up").accepted


@pytest.mark.parametrize(
    ("name", "reward", "ending"), [("5", 1.0, "solved"), ("M_1", 0.7, "broken_task")]
)
def test_the_gold_of_the_public_tasks(workspace, alien, name, reward, ending):
    session = workspace.start_session("alien", name)
    for number in (1, 2):
        assert session.phase_is_broken() == (number == 2 and ending == "broken_task")
        session.act("submit_sql", sql=workspace.dataset("alien").task(name).phase(number).gold[0])
    assert (session.view().state.reward, session.view().state.ending) == (reward, ending)
