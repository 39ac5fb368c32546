import pytest

from birdplay.solvers.problem import Problem
from birdplay.solvers.stages.losses import Loss, diagnose
from birdplay.solvers.stages.outputs import (
    Candidate,
    Candidates,
    Choice,
    Columns,
    Groups,
    Kind,
    Tournament,
)
from birdplay.solvers.stages.records import Ending, Trial
from birdplay.solvers.stages.trace import PipelineTrace, Stage
from tests.model_server import says
from tests.search.served import NOTHING_PREPARED, answering, tagged
from tests.support import task

RIGHT, WRONG = "SELECT name FROM items", "SELECT name FROM items WHERE id = 1"
BOTH, NAME, ID = ("name", "price"), ("name",), ("id",)


def schema(name, columns, **more):
    return Stage(name=name, kind=Kind.SCHEMA, output=Columns(kept={"items": columns}, **more))


def wrote(name, kind=Kind.GENERATION, after=(), **queries):
    found = [Candidate(name=each, sql=sql) for each, sql in queries.items()]
    return Stage(name=name, kind=kind, after=after, output=Candidates(candidates=found))


def chose(chosen, **scores):
    return Stage(name="Choose", kind=Kind.CHOICE, output=Choice(chosen=chosen, scores=scores))


def lost(*stages, needed=BOTH, ending=Ending.FINISHED):
    """Each stage waits for the one before, unless it says otherwise."""
    problem = Problem(dataset="d", database="d", dumps_digest="", dialect="sqlite", question="?")
    trace = PipelineTrace(id="t", pipeline="p", model="scripted", problem=problem, ending=ending)
    for place, stage in enumerate(stages):
        after = stage.after or tuple(each.name for each in trace.stages[-1:])
        trace.stages.append(stage.model_copy(update={"after": after, "place": (place,)}))
    trace.results = {sql: Trial(sql=sql, digest=sql) for sql in (RIGHT, WRONG)}
    found = diagnose(trace, RIGHT.__eq__, lambda: None if needed is None else {"items": needed})
    return found.loss, found.stages, found.names, found.majority


def test_a_right_answer_was_not_lost_whatever_happened_on_the_way():
    assert lost(schema("Select", ID), wrote("Write", a=RIGHT)) == (None, (), (), True)
    assert lost(wrote("Write", a=WRONG), wrote("Fix", Kind.REPAIR, a=RIGHT))[0] is None
    assert lost(wrote("Write", a=WRONG, b=WRONG, c=RIGHT), chose("c")) == (None, (), (), False)


def test_a_column_is_lost_where_it_was_dropped_for_good():
    write = wrote("Write", a=WRONG)
    found = lost(schema("Filter", BOTH), schema("Tables", NAME), schema("Columns", ID), write)
    assert found == (Loss.PRUNED, ("Tables",), ("items.price",), False)
    found = lost(schema("Filter", ID), schema("Restore", BOTH), schema("Columns", NAME), write)
    assert found[:3] == (Loss.PRUNED, ("Columns",), ("items.price",))


@pytest.mark.parametrize(
    ("schemas", "needed"),
    [
        ([schema("Link", ID, advisory=True)], BOTH),
        ([schema("First", ID), schema("Second", BOTH)], BOTH),
        ([Stage(name="Skipped", kind=Kind.SCHEMA, output=Columns())], BOTH),
        ([schema("Select", ID)], ()),
        ([schema("Select", ID)], None),
    ],
)
def test_a_schema_that_kept_nothing_from_the_generator_is_not_blamed(schemas, needed):
    found = lost(*schemas, wrote("Write", a=WRONG), needed=needed)
    assert found[:2] == (Loss.NEVER_GENERATED, ("Write",))


def test_one_generator_that_saw_every_needed_column_is_enough():
    narrow = schema("Narrow", ID), wrote("One", a=WRONG)
    found = lost(*narrow, schema("Wide", BOTH), wrote("Two", b=WRONG))
    assert found[:2] == (Loss.NEVER_GENERATED, ("One", "Two"))
    assert lost(*narrow, schema("Wide", NAME), wrote("Two", b=WRONG))[0] is Loss.PRUNED


def test_a_repair_is_blamed_only_if_it_left_no_right_candidate():
    write, fix = wrote("Write", a=RIGHT, b=WRONG), wrote("Fix", Kind.REPAIR, a=WRONG, b=WRONG)
    assert lost(schema("Select", ID), write, fix) == (Loss.BROKEN, ("Fix",), ("a",), False)
    again = wrote("Fix again", Kind.REPAIR, a=WRONG, b=RIGHT)
    assert lost(write, fix, again, chose("a"))[:3] == (Loss.NOT_CHOSEN, ("Choose",), ("b",))
    last = wrote("Last fix", Kind.REPAIR, a=WRONG, b=WRONG)
    assert lost(write, fix, again, last)[:3] == (Loss.BROKEN, ("Last fix",), ("a", "b"))


def test_the_judge_is_blamed_for_its_scores_and_the_choice_for_a_tie():
    write = wrote("Write", a=WRONG, b=RIGHT, c=RIGHT)
    judge = Stage(name="Judge", kind=Kind.TOURNAMENT, output=Tournament())
    found = lost(write, judge, chose("a", a=3, b=1, c=2))
    assert found == (Loss.NOT_CHOSEN, ("Judge",), ("b", "c"), True)
    assert lost(write, judge, chose("a", a=2, b=2))[1] == ("Choose",)
    groups = Stage(name="Group", kind=Kind.GROUPS, output=Groups(groups=(("a",),)))
    assert lost(write, groups, chose("a"))[1] == ("Group",)


def test_no_stage_is_blamed_for_what_the_cap_cut_short():
    waiting = Stage(name="Judge", kind=Kind.TOURNAMENT)
    found = lost(wrote("Write", a=WRONG, b=RIGHT), waiting, ending=Ending.CALL_CAP)
    assert found[:2] == (Loss.CUT_SHORT, ("Judge",))


@pytest.mark.parametrize(
    ("written", "corrected", "loss"),
    [
        (RIGHT, WRONG, Loss.BROKEN),
        (WRONG, WRONG, Loss.NEVER_GENERATED),
        (WRONG, RIGHT, None),
        (None, None, Loss.NEVER_GENERATED),
    ],
)
def test_a_single_turn_stores_its_diagnosis(
    workspace, add_dataset, model_server, written, corrected, loss
):
    queries = (says(f"```sql\n{sql}\n```" if sql else "No.") for sql in (written, corrected))
    model_server.will(says("[items.id]"), says("EASY"), *queries)
    run = workspace.run(add_dataset(task()), agent="din:big", mode="single")
    (attempt,) = workspace.runs.get(run.id).results
    assert (attempt.diagnosis.loss, attempt.diagnosis.majority) == (loss, loss is None)
    assert (
        workspace.traces.review(workspace.traces.get(attempt.case)).diagnosis == attempt.diagnosis
    )


@pytest.mark.parametrize(
    ("gold", "names"),
    [
        ("SELECT * FROM items", ("items.price",)),
        ("WITH c AS (SELECT * FROM items i) SELECT price AS name FROM c", ("items.price",)),
        ("WITH c AS (SELECT * FROM items i) SELECT upper(name) AS price FROM c", ()),
        ("SELECT count(*) FROM items", ()),
    ],
)
def test_the_gold_needs_the_columns_that_it_reads(workspace, add_either, model_server, gold, names):
    model_server.will(says(f"```sql\n{WRONG}\n```"))
    traces = workspace.traces
    played = traces.play(traces.plan(add_either(task(gold=gold)), "t1", "mac:big").id)
    edited = traces.edit(played.id, "Selector", Columns(kept={"items": ("id", "name")}))
    found = traces.review(traces.play(edited.id)).diagnosis
    assert (found.loss, found.names) == (Loss.PRUNED if names else Loss.NEVER_GENERATED, names)


@pytest.mark.parametrize(
    ("written", "revised", "loss"),
    [(RIGHT, RIGHT, None), (WRONG, WRONG, Loss.NEVER_GENERATED)],
)
def test_the_search_is_diagnosed_too(workspace, add_dataset, model_server, written, revised, loss):
    replies = {"generation": tagged(written), "revision": tagged(revised)}
    model_server.will(answering(**NOTHING_PREPARED, **replies))
    run = workspace.run(add_dataset(task()), agent="search:big", mode="single", rollouts=3)
    assert run.results[0].diagnosis.loss is loss
    _, found = workspace.trees.review(workspace.trees.get(run.results[0].case))
    assert found.diagnosis == run.results[0].diagnosis
