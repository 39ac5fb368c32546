import pytest

from birdplay.db import catalog
from birdplay.grading.grader import Stage
from birdplay.players.scripted_user.user import ScriptedUser
from birdplay.tasks.dataset import DEMO, DEMO_FOLDER, Dataset
from birdplay.tasks.knowledge import meanings_by_column

DATASET = Dataset.read(DEMO, DEMO_FOLDER, trust_tests=True)
each_task = pytest.mark.parametrize("task", DATASET.tasks, ids=lambda task: task.instance_id)


@each_task
def test_the_gold_earns_the_full_reward_under_both_verdicts(workspace, task):
    session = workspace.start_session(DEMO, task.key)
    for number in (1, 2):
        session.act("submit_sql", sql=task.phase(number).gold[0])
    assert session.view().state.reward == 1.0
    assert all(verdict.strict for phase in session.review() for _, verdict in phase.submissions)


@each_task
def test_every_other_reading_runs_and_fails(workspace, task):
    stage = Stage.first(DATASET.database(task.selected_database), task)
    (gold,) = task.sol_sql
    assert workspace._engine.grader.grade(stage, ["SELECT 1"]).outcome == "wrong"
    for ambiguity in task.costly_ambiguities:
        assert gold.count(ambiguity.sql_snippet) == 1
        assert ambiguity.readings
        for reading in ambiguity.readings:
            sql = gold.replace(ambiguity.sql_snippet, reading.sql_snippet)
            assert workspace._engine.grader.grade(stage, [sql]).outcome == "wrong", reading.meaning


@each_task
def test_asking_about_a_term_gets_its_clarification(task):
    user = ScriptedUser(task, DATASET.database(task.selected_database), 1)
    for ambiguity in task.costly_ambiguities:
        assert user.answer(f"What do you mean by {ambiguity.term}?").text == ambiguity.clarification


@each_task
def test_no_limit_cuts_through_a_tie(workspace, task):
    golds = [gold for number in (1, 2) for gold in task.phase(number).gold]
    for query, _, limit in (gold.partition("LIMIT ") for gold in golds if "LIMIT " in gold):
        rows = workspace.sql(DEMO, task.selected_database, query).rows[: int(limit) + 1]
        assert len({row[-1] for row in rows}) == int(limit) + 1


@pytest.mark.parametrize("database", DATASET.databases, ids=lambda database: database.name)
def test_the_descriptions_match_the_live_catalogue(workspace, database):
    tables = workspace.tables(DEMO, database.name)
    columns = {(table.name, column.name) for table in tables for column in table.columns}
    assert set(meanings_by_column(database.meanings)) == columns
    with workspace._engine.sandboxes.open(database) as snapshot:
        assert database.schema_text == catalog.schema_text(snapshot)


def test_search_never_looks_at_the_clear_query():
    assert [task.instance_id for task in DATASET.search("BEST customers")] == ["cafe_2"]
    assert DATASET.search("Net Spend") == []
