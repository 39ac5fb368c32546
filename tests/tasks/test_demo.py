import re
from itertools import pairwise

import pytest

from birdplay.db import catalog
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.players.users.scripted.user import ScriptedUser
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
    setup = PhaseSetup.first(DATASET.database(task.selected_database), task)
    (gold,) = task.sol_sql
    for ambiguity in task.costly_ambiguities:
        assert gold.count(ambiguity.sql_snippet) == 1
        assert ambiguity.clarification and ambiguity.readings
        for reading in ambiguity.readings:
            sql = gold.replace(ambiguity.sql_snippet, reading.sql_snippet)
            assert workspace._runtime.grader.grade(setup, [sql]).outcome == "wrong", reading.meaning


@each_task
def test_doing_nothing_fails_each_phase(workspace, task):
    database = DATASET.database(task.selected_database)
    for setup in (
        PhaseSetup.first(database, task),
        PhaseSetup.second(database, task, task.sol_sql),
    ):
        assert workspace._runtime.grader.grade(setup, ["SELECT 1"]).outcome == "wrong"
    assert bool(task.phase(1).tests) == task.is_management


def test_the_demo_has_no_findings(workspace):
    assert workspace.check(DEMO).findings == ()


@each_task
def test_two_snippets_are_the_same_or_do_not_overlap(task):
    (gold,) = task.sol_sql
    snippets = {each.sql_snippet for each in task.costly_ambiguities}
    spans = sorted((gold.index(each), gold.index(each) + len(each)) for each in snippets)
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))


def test_the_tasks_cover_every_tier_type_and_kind_of_change():
    tasks = DATASET.tasks
    assert len(tasks) == 30 and all(task.phase_count == 2 for task in tasks)
    assert {task.difficulty_tier for task in tasks} == {"Simple", "Moderate", "Challenging"}
    changes = [task.sol_sql[0] for task in tasks if task.is_management]
    assert len(changes) == 10
    for word in ("INSERT", "UPDATE", "DELETE", "ALTER TABLE", "VIEW", "FUNCTION", "TRIGGER"):
        assert any(word in gold for gold in changes), word
    assert {each.kind for task in tasks for each in task.ambiguities} == {
        *("lexical", "syntactic", "semantic", "intent", "schema_linking", "knowledge_linking"),
        *("knowledge", "sort", "decimal", "null", "join", "distinct", "rank", "divide_zero"),
    }


@pytest.mark.parametrize("database", DATASET.databases, ids=lambda database: database.name)
def test_knowledge_is_three_levels_deep_and_the_large_ones_lose_a_middle_link(database):
    below = {entry.id: set(entry.children_knowledge) - {-1} for entry in database.knowledge}
    middle = {child for children in below.values() for child in children if below[child]}
    tasks = [task for task in DATASET.tasks if task.selected_database == database.name]
    assert middle
    if database.name != "cafe":
        assert len(below) >= 30 and any(task.deleted_knowledge & middle for task in tasks)


@each_task
def test_asking_about_a_term_gets_its_clarification(task):
    user = ScriptedUser(task, DATASET.database(task.selected_database), 1)
    for ambiguity in task.costly_ambiguities:
        assert user.answer(f"What do you mean by {ambiguity.term}?").text == ambiguity.clarification


@each_task
def test_no_limit_cuts_through_a_tie(workspace, task):
    golds = [gold for number in (1, 2) for gold in task.phase(number).gold]
    for gold in (gold for gold in golds if re.search(r"\nLIMIT \d+$", gold)):
        with_ties = re.sub(r"\nLIMIT (\d+)$", r" FETCH FIRST \1 ROWS WITH TIES", gold)
        plain, tied = (
            workspace.sql(DEMO, task.selected_database, sql) for sql in (gold, with_ties)
        )
        assert plain.rows and len(plain.rows) == len(tied.rows)


@pytest.mark.parametrize("database", DATASET.databases, ids=lambda database: database.name)
def test_the_descriptions_match_the_live_catalogue(workspace, database):
    tables = workspace.tables(DEMO, database.name)
    columns = {(table.name, column.name) for table in tables for column in table.columns}
    assert set(meanings_by_column(database.meanings)) == columns
    with workspace._runtime.sandboxes.open(database) as snapshot:
        assert database.schema_text == catalog.schema_text(snapshot)


def test_search_never_looks_at_the_clear_query():
    assert [task.instance_id for task in DATASET.search("BEST customers")] == ["cafe_2"]
    assert DATASET.search("Net Spend") == []
