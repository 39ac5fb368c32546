"""What every pipeline gets: calls at once, the cap, resuming, edits, runs and scripts."""

import threading
from functools import partial
from subprocess import PIPE, Popen

import pytest

from birdplay.errors import CancelledError, InputError, ModelError
from birdplay.settings import DEFAULT_CALLS_AT_ONCE
from birdplay.solvers.registry import SOLVERS
from birdplay.solvers.stages.candidates import generated, group, sql_ask
from birdplay.solvers.stages.flow import stage
from birdplay.solvers.stages.options import PipelineOptions, fine_tuned
from birdplay.solvers.stages.outputs import Candidate, Candidates, Columns, Kind, Notes
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.workspace.runs.plans import Plan
from tests.model_server import HANG, error, says
from tests.pipelines.served import GOLD, answering, fenced, played, prompt_of, stage_of
from tests.support import birdplay_command, environment, eventually, run_birdplay, task

PIPELINES = [name for name, solver in SOLVERS.items() if isinstance(solver, Pipeline)]
WIDTH = 10


class TwoOptions(PipelineOptions):
    right_model: str = fine_tuned("right generator", "a fine-tuned one")


@stage("Write", Kind.GENERATION)
def write(step, model=""):
    names = [f"{step.name} {n}" for n in range(WIDTH)]
    return generated(step, [sql_ask(each, each, model=model) for each in names])


class Two(Pipeline):
    """Two generators at once, whose prompts are their candidates' names."""

    name = label = method = "two"
    options = TwoOptions

    def stages(self, flow):
        right = partial(write.named("Right"), model=flow.options.right_model)
        both = flow.together(write.named("Left"), right)
        group(flow, [each for own in both for each in own.candidates])

    def calls(self, options, tables):
        return 2 * WIDTH, 2 * WIDTH


@pytest.fixture
def two(monkeypatch):
    monkeypatch.setitem(SOLVERS, "two", Two())


@pytest.fixture(scope="module")
def shop(add_sqlite):
    return add_sqlite(task())


def stored_calls(workspace, trace_id):
    return sum(len(each.calls) for each in workspace.traces.get(trace_id).stages)


def test_independent_calls_and_branches_go_at_once(workspace, shop, model_server, two):
    everybody = threading.Barrier(2 * WIDTH, timeout=30)
    model_server.will(lambda _: says(fenced(f"SELECT {everybody.wait() % 2}")))
    trace = played(workspace, shop, "two:m", right_model="tuned")
    assert [(each.name, each.after) for each in trace.stages] == [
        ("Left", ()),
        ("Right", ()),
        ("Group by result", ("Left", "Right")),
    ]
    assert list(map(len, trace.votes)) == [WIDTH, WIDTH] and trace.longest_chain == 1
    assert len({each["seed"] for each in model_server.requests}) == 2 * WIDTH
    models = {(prompt_of(each).split()[0], each["model"]) for each in model_server.requests}
    assert models == {("Left", "m"), ("Right", "tuned")}
    assert trace.stand_ins == ("As the right generator, tuned stands in for a fine-tuned one.",)


def test_a_server_that_fails_in_a_crowd_is_given_fewer(workspace, shop, model_server, two):
    everybody = threading.Barrier(2 * WIDTH, timeout=30)
    slots, crowded = threading.Semaphore(DEFAULT_CALLS_AT_ONCE), iter(range(2 * WIDTH))

    def answer(_):
        if next(crowded, None) is not None:
            everybody.wait()
        elif slots.acquire(blocking=False):
            threading.Event().wait(0.05)
            slots.release()
            return says(fenced(GOLD))
        return error(400, "No slot is free.")

    model_server.will(answer)
    assert len(played(workspace, shop, "two:m", max_calls=2 * WIDTH).candidates) == 2 * WIDTH


def test_the_cap_stops_it_and_it_goes_on_from_there(workspace, shop, model_server, two):
    model_server.will(says(fenced(GOLD)))
    trace = played(workspace, shop, "two:m", max_calls=12)
    assert (trace.ending, len(model_server.requests)) == ("call_cap", 12)
    assert workspace.traces.play(trace.id).ending == "finished"
    assert len(model_server.requests) == 2 * WIDTH


def test_a_cancel_keeps_the_calls_that_had_finished(workspace, shop, model_server, two):
    model_server.will(lambda asked: HANG if prompt_of(asked)[-1] in "01" else says(fenced(GOLD)))
    trace = workspace.traces.plan(shop, "t1", "two:m")
    job = workspace.traces.play_in_background(trace.id)
    assert eventually(lambda: stored_calls(workspace, trace.id) == 2 * WIDTH - 4)
    assert eventually(lambda: len(model_server.requests) == 2 * WIDTH)
    job.cancel()
    assert eventually(lambda: not workspace.traces.under_way(trace.id))
    assert workspace.traces.get(trace.id).ending == "cancelled"
    model_server.will(says(fenced(GOLD)))
    assert len(workspace.traces.play(trace.id).candidates) == 2 * WIDTH
    again = sorted(map(prompt_of, model_server.requests[2 * WIDTH :]))
    assert again == ["Left 0", "Left 1", "Right 0", "Right 1"]


def test_a_cancel_before_the_start_calls_nothing(workspace, shop, model_server):
    (cancel := threading.Event()).set()
    with pytest.raises(CancelledError):
        workspace.traces.play(workspace.traces.plan(shop, "t1", "din:m").id, cancel=cancel)
    assert not model_server.requests


def test_an_outage_stops_the_calls_that_wait(workspace, shop, model_server, two):
    model_server.will(error(401, "The key is wrong."))
    trace = workspace.traces.plan(shop, "t1", "two:m", calls_at_once=1)
    with pytest.raises(ModelError):
        workspace.traces.play(trace.id)
    assert len(model_server.requests) == 1
    assert workspace.traces.get(trace.id).why_stopped.startswith("An outage stopped")


@pytest.mark.parametrize("mode", ["single", "c"])
def test_a_run_goes_on_after_an_outage_and_is_removed_with_its_traces(
    workspace, shop, model_server, mode
):
    stages = answering(easy=[error(401, "The key is wrong."), fenced(GOLD)])
    own = says('{"thought": "", "tool": "submit_sql", "args": {"sql": "SELECT 1"}}')
    model_server.will(lambda asked: stages(asked) if len(asked["messages"]) == 1 else own)
    run = workspace.run(shop, agent="din:m", mode=mode)
    assert run.outage and "not comparable with the published" in run.method[0]
    assert "4 calls" in workspace.runs.expected_calls(run)
    (run,) = workspace.runs.play(run.id)
    asked = [stage_of(each) for each in model_server.requests if len(each["messages"]) == 1]
    assert asked == ["link", "classify", "easy", "easy", "correct"]
    assert run.summary["phase1"] == 1 and run.usage.calls == len(model_server.requests)
    assert not workspace.runs.expected_calls(run)
    trace = workspace.runs.record(run.results[0]).transcript.turns[-1].trace
    assert trace.kind == "pipeline" and workspace.traces.get(trace.id).sql == GOLD
    workspace.runs.remove(run.id)
    assert not workspace.traces.revision(trace.id)


def test_a_killed_run_repeats_no_finished_call(workspace, shop, model_server):
    model_server.will(answering(easy=[HANG, fenced(GOLD)]))
    command = birdplay_command("run", shop, "--agent", "din:m", "--mode", "single")
    process = Popen(command, env=environment(workspace.home), stderr=PIPE, text=True)
    assert eventually(lambda: len(model_server.requests) == 3)
    process.kill()
    assert "DIN-SQL takes 4 calls for each question" in process.communicate()[1]
    resumed = run_birdplay(workspace.home, "run", "--resume", workspace.runs.all()[0].id)
    assert resumed.returncode == 0
    assert list(map(stage_of, model_server.requests))[2:] == ["easy", "easy", "correct"]


def test_trials_have_their_own_seeds(workspace, shop, model_server):
    model_server.will(answering())
    workspace.run(shop, agent="din:m", mode="single", trials=3)
    assert len({each["seed"] for each in model_server.requests}) == 12


def test_a_run_with_no_readable_reply_ends(workspace, shop, model_server):
    model_server.will(says("Sorry."))
    for name in PIPELINES:
        run = workspace.run(shop, agent=f"{name}:m", mode="single")
        assert run.summary["failures"] == {"unusable_replies": 1}


def test_an_edit_runs_on_in_a_copy_and_repeats_no_unchanged_call(workspace, shop, model_server):
    model_server.will(answering())
    original = played(workspace, shop, "din:m")
    copy = workspace.traces.edit(original.id, "Classify", Notes(label="nested", items=("Why?",)))
    edited = workspace.traces.play(copy.id)
    assert list(map(stage_of, model_server.requests[4:])) == ["nested"]
    assert "- Why?" in prompt_of(model_server.requests[-1])
    assert [each.edited for each in edited.stages] == [False, True, False, False]
    assert (edited.edited_from, edited.usage.calls) == (original.id, 1)
    assert workspace.traces.get(original.id).model_dump() == original.model_dump()


def test_an_edit_can_change_which_stages_there_are(workspace, shop, model_server):
    model_server.will(answering(decomposer=fenced("SELECT no"), refiner=fenced("SELECT never")))
    original = played(workspace, shop, "mac:m")
    own = Candidates(candidates=(Candidate(name="Query", sql=GOLD),))
    edited = workspace.traces.play(workspace.traces.edit(original.id, "Decomposer", own).id)
    assert (len(original.stages), len(edited.stages)) == (5, 3)
    assert (edited.sql, edited.usage.calls, edited.stages[-1].calls) == (GOLD, 0, [])


@pytest.mark.parametrize(
    ("name", "output", "said"),
    [
        ("Selecter", Columns(), "Did you mean Selector"),
        ("Selector", Notes(), "gives columns, not notes"),
        ("Selector", Columns(kept={"item": ("name",)}), "no table item"),
        ("Selector", Columns(kept={"items": ("nam",)}), "no column of items named nam"),
        ("Decomposer", Candidates(candidates=(Candidate(name="Query", sql=" "),)), "has no SQL"),
        ("Refiner", Candidates(), "only at the stage that generated it"),
    ],
)
def test_a_bad_edit_is_refused_and_stores_nothing(workspace, shop, name, output, said):
    trace = played(workspace, shop, "mac:oracle")
    with pytest.raises(InputError, match=said):
        workspace.traces.edit(trace.id, name, output)
    assert workspace.traces.all()[0].id == trace.id


def test_a_script_cannot_use_a_column_that_was_pruned(workspace, shop):
    trace = played(workspace, shop, "mac:oracle")
    copy = workspace.traces.edit(trace.id, "Selector", Columns(kept={"items": ("id",)}))
    assert trace.votes and not workspace.traces.play(copy.id).votes


@pytest.mark.parametrize("name", PIPELINES)
def test_on_the_demo_a_script_guesses_within_the_stated_calls(workspace, name):
    run = workspace.run("demo", agent=f"{name}:scripted", mode="single", tasks=["cafe_1"])
    assert "Scripted" in run.title and "No model plays" in run.method[-1] and not run.usage.calls
    plan = partial(workspace.traces.plan, "demo", "cafe_1", f"{name}:scripted", vague=True)
    traces = [workspace.traces.play(plan(seed=seed).id) for seed in range(4)]
    assert len({trace.results[e.sql].digest for trace in traces for e in trace.candidates}) > 1
    tables = workspace._services.tables(workspace.dataset("demo").database("cafe"))
    least, most = SOLVERS[name].calls(SOLVERS[name].options(), tables)
    for trace in traces:
        calls = [call for each in trace.stages for call in each.calls]
        assert {(each.model, each.problem) for each in calls} == {("scripted", "")}
        assert least <= len(calls) <= most


def test_the_calls_are_told_before_a_run(workspace, add_sqlite):
    dataset = add_sqlite(task(), task("t2"), task("t3", category="Management"))
    told = workspace.runs.expected_calls
    assert told(Plan(dataset, "mac:m", mode="single", trials=2)) == (
        "MAC-SQL takes 1 to 4 calls for each question, and so 4 to 16 calls for 4 questions. "
        "That leaves out 2 that it cannot answer, such as changes to the database."
    )
    capped = Plan(dataset, "din:m", patience=(0, 3), options={"max_calls": 3})
    assert "3 calls for each query that it submits: 12 calls" in told(capped)
    assert told(capped).endswith('under its cap of 3. Raise that, with `max_calls="4"`.')
    assert not told(Plan(dataset, "model:m"))
