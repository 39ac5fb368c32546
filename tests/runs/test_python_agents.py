import asyncio
import functools
import json
import sys
import threading

import pytest

from birdplay import InputError
from birdplay.errors import CancelledError, NotAllowedError
from birdplay.players.agents.python import PythonAgent
from birdplay.reporting.leaderboard import _why_unranked
from birdplay.settings import MAX_MODEL_TURNS
from birdplay.workspace.access.visitor import for_visitor
from birdplay.workspace.runs.plans import Plan
from tests.model_server import error, says
from tests.support import run_birdplay, task

NAMES, COUNT = "SELECT name FROM items", "SELECT count(*) FROM items"
ANSWERS = {"Show me the things.": NAMES, "How many?": COUNT}


@pytest.fixture(scope="module")
def dataset(add_dataset):
    follow_up = {"query": "How many?", "sol_sql": [COUNT]}
    knowledge = [{"id": 1, "knowledge": "Cheap", "definition": "Under 2."}]
    return add_dataset(task("t1", follow_up=follow_up), task("t2"), knowledge=knowledge)


def solve(seat, answers=ANSWERS):
    while not (view := seat.view()).state.finished:
        seat.act("submit_sql", sql=answers[view.phase_request])


async def solve_later(seat):
    await asyncio.sleep(0)
    solve(seat)


class Solver:
    def __call__(self, seat):
        solve(seat)

    def play(self, seat):
        solve(seat)


@pytest.mark.parametrize(
    ("agent", "named"),
    [
        (solve, "solve"),
        (solve_later, "solve_later"),
        (lambda seat: solve(seat), "lambda"),
        (functools.partial(solve, answers=ANSWERS), "solve"),
        (Solver(), "Solver"),
        (Solver().play, "Solver.play"),
    ],
)
def test_any_callable_plays_an_ordinary_run(workspace, dataset, agent, named):
    run = workspace.run(dataset, agent=agent)
    assert [(each.ending, each.reward) for each in run.results] == [("solved", 1), ("solved", 0.7)]
    assert run.player == f"Python agent ({__name__}.{named})"
    assert run.results[0].spent == {"submit_sql": 6}
    assert workspace.session(run.results[0].session).view().state.reward == 1
    assert (run.warnings, _why_unranked(run)) == ([], None)


def test_each_trial_has_its_own_seed_and_an_early_return_gives_up(workspace, dataset):
    seeds = []
    run = workspace.run(dataset, agent=lambda seat: seeds.append(seat.view().seed), trials=3)
    assert len(set(seeds)) == 3
    assert {(each.ending, each.failure) for each in run.results} == {("gave_up", "no_submission")}


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda seat: json.loads("{"), "JSONDecodeError"),
        (lambda seat: sys.exit(3), "SystemExit"),
        (lambda seat: seat.act("guess"), "InputError"),
    ],
)
def test_an_error_fails_its_own_attempt_with_its_line(workspace, dataset, fault, said):
    def agent(seat):
        seat.act("submit_sql", sql=NAMES)
        if seat.view().task == "t1":
            fault(seat)

    run = workspace.run(dataset, agent=agent)
    failed, passed = run.results
    where = f"{said} at test_python_agents.py, line {fault.__code__.co_firstlineno}:"
    assert (failed.ending, failed.failure, failed.reward) == ("aborted", "agent_error", 0.7)
    assert where in failed.problem and where in run.warnings[0]
    assert where in workspace.debugger.case(failed.case).sentence(2)
    last = workspace.session(failed.session).view().steps[-1]
    assert where in last.observation and not last.thought
    assert (passed.ending, run.left) == ("solved", 0)


def test_async_agents_share_one_loop_which_outlives_an_exit(workspace, dataset):
    loops = set()

    async def agent(seat):
        loops.add(asyncio.get_running_loop())
        sys.exit()

    run = workspace.run(dataset, agent=agent, workers=1)
    assert (len(loops), run.summary["endings"]) == (1, {"aborted": 2})


def test_an_agent_that_repeats_a_refused_step_is_stopped(workspace, dataset):
    def agent(seat):
        while True:
            try:
                seat.act("submit_sql", sql=NAMES if seat.view().task == "t2" else " ")
            except Exception:
                continue

    stuck, solved = workspace.run(dataset, agent=agent).results
    assert (stuck.ending, solved.ending, solved.problem) == ("out_of_turns", "solved", None)
    assert len(workspace.session(stuck.session).view().steps) == MAX_MODEL_TURNS + 1


def test_an_interrupt_stops_the_run_and_only_the_same_function_resumes_it(workspace, dataset):
    budgets = []

    def agent(seat):
        budgets.append(seat.view().state.budget_left)
        seat.act("get_schema")
        if len(budgets) == 2:
            raise KeyboardInterrupt
        solve(seat)

    with pytest.raises(KeyboardInterrupt):
        workspace.run(dataset, agent=agent, workers=1)
    run = workspace.runs.all()[0]
    assert run.left == 1
    for other in (None, solve):
        with pytest.raises(InputError, match=rf"{__name__}:agent"):
            workspace.resume(run, agent=other)
    assert workspace.resume(run.id, agent=agent).summary["endings"] == {"solved": 2}
    assert budgets == [12, 12, 12]


def test_a_cancel_does_not_wait_for_an_agent_that_hangs(workspace, dataset):
    cancel, woken = threading.Event(), threading.Event()
    agent = PythonAgent.of(lambda seat: (cancel.set(), woken.wait()))
    (run,) = workspace.runs.plan(Plan(dataset, agent))
    with pytest.raises(CancelledError):
        workspace.runs.play(run.id, agent=agent, cancel=cancel)
    woken.set()
    assert workspace.runs.get(run.id).left == 2


def test_an_outage_of_the_user_is_not_the_agents_fault(workspace, dataset, model_server):
    def agent(seat):
        seat.act("ask_user", question="Which things?")
        solve(seat)

    model_server.will(error(500, "Down."))
    run = workspace.run(dataset, agent=agent, user="model:m", tasks=["t2"])
    assert (run.results[0].failure, run.left) == ("outage", 1)
    assert workspace.debugger.case(run.results[0].case).transcript.turns
    model_server.will(says('{"route": "UNA"}'))
    assert workspace.resume(run, agent=agent).reward == 0.7


def test_a_single_turn_gives_the_clear_query_and_takes_one_submission(workspace, dataset):
    seen = {}

    def agent(seat):
        view = seat.view()
        sql = NAMES if view.task == "t1" else COUNT
        steps = [
            seat.act("execute_sql", sql=sql),
            *(seat.act("submit_sql", sql=e) for e in (sql, NAMES)),
        ]
        known = [each.definition for each in view.acquired.definitions.values()]
        seen[view.task] = view.phase_request, "items" in view.acquired.schema, known
        assert [each.accepted for each in steps] == [False, True, False]
        assert seat.view().state.finished

    run = workspace.run(dataset, agent=agent, mode="single")
    assert [(each.reward, each.problem) for each in run.results] == [(1, None), (0, None)]
    assert seen["t1"] == ("List the name of every item.", True, ["Under 2."])


@pytest.mark.parametrize(
    ("agent", "said"),
    [
        (lambda: None, "cannot be given the seat alone"),
        (lambda seat: (yield), "is a generator"),
        (7, "cannot be called"),
        ("python:json", "is written python:MODULE:FUNCTION"),
        ("agents/v2.py:play", "of your own is python:MODULE:FUNCTION"),
        ("python:json:lods", "Did you mean loads"),
        ("python:json:__name__", "cannot be called"),
        ("python:no_such.module:play", "no module no_such.module"),
        ("python:absent.py:play", "no file absent.py"),
    ],
)
def test_what_is_no_agent_is_refused_before_a_run_is_stored(workspace, dataset, agent, said):
    before = len(workspace.runs.all())
    with pytest.raises(InputError, match=said):
        workspace.run(dataset, agent=agent)
    assert len(workspace.runs.all()) == before


@pytest.fixture
def module(tmp_path, monkeypatch, name):
    """An agent's file in the current folder, which leaves a mark when it is imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / f"{name}_sql.py").write_text(f"SQL = {NAMES!r}")
    (path := tmp_path / f"{name}.py").write_text(
        f"from {name}_sql import SQL\n"
        "open('imported', 'w').close()\n"
        "def play(seat):\n"
        "    seat.act('submit_sql', sql=SQL)\n"
    )
    return path


@pytest.mark.parametrize("by_path", [False, True])
def test_the_command_finds_a_module_here_or_a_file(
    workspace, dataset, module, by_path, monkeypatch
):
    if by_path:
        monkeypatch.chdir(module.parent.parent)
    agent = f"python:{module if by_path else module.stem}:play"
    done = run_birdplay(workspace.home, "run", dataset, "--agent", agent, "--json")
    assert json.loads(done.stdout)["runs"][0]["summary"]["reward"] == 0.7
    assert workspace.runs.all()[0].agent == f"python:{module.stem}:play"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("\nimport absent_library", "ModuleNotFoundError at {}, line 2"),
        ("\ndef (", "SyntaxError at {}, line 2"),
    ],
)
def test_a_module_that_fails_is_named_with_its_line(workspace, dataset, module, source, said):
    module.write_text(source)
    done = run_birdplay(workspace.home, "run", dataset, "--agent", f"python:{module.stem}:play")
    assert (done.returncode, said.format(module.name) in done.stderr) == (2, True)


def test_a_file_that_shares_a_librarys_name_is_refused(module):
    module.rename("json.py")
    with pytest.raises(InputError, match=r"Rename json\.py"):
        PythonAgent.of("python:json:play")


def test_only_a_name_that_the_host_types_is_ever_imported(workspace, dataset, module, monkeypatch):
    monkeypatch.syspath_prepend(module.parent)
    named, visitor = f"python:{module.stem}:play", for_visitor(workspace)
    played = workspace.run(dataset, agent=PythonAgent(named, solve), tasks=["t1"])
    (waiting,) = workspace.runs.plan(Plan(dataset, PythonAgent(named, solve)))
    case = workspace.debugger.case(played.results[0].case)
    workspace.session(case.id).run()
    workspace.debugger.fork(case, 1).run()
    workspace.regrade(played, dataset)
    (exported := module.with_suffix(".json")).write_bytes(workspace.runs.as_adk(played))
    workspace.resume(workspace.runs.import_file(exported, dataset))
    for deed in (
        lambda: workspace.runs.play(waiting.id),
        lambda: workspace.runs.plan(Plan(dataset, named)),
        lambda: workspace.start_session(dataset, "t1", agent=named),
        lambda: workspace.debugger.fork(case, 1, agent=named),
        lambda: workspace.search(dataset, "t1", model=named),
    ):
        with pytest.raises(InputError):
            deed()
    for deed in (
        lambda: visitor.run(dataset, agent=named),
        lambda: visitor.run(dataset, agent=f" Python :{module.stem}:play"),
        lambda: visitor.resume(waiting.id, agent=named),
    ):
        with pytest.raises(NotAllowedError):
            deed()
    refused = run_birdplay(workspace.home, "run", "--resume", waiting.id)
    assert (refused.returncode, f"--agent {named}" in refused.stderr) == (2, True)
    assert not module.with_name("imported").exists()
    assert not run_birdplay(
        workspace.home, "run", "--resume", waiting.id, "--agent", named
    ).returncode
    assert module.with_name("imported").exists() and not workspace.runs.get(waiting.id).left


@pytest.mark.parametrize("evidence", [False, True])
def test_a_single_turn_gives_only_its_own_evidence_and_only_if_asked(workspace, bird, evidence):
    given = []

    def agent(seat):
        given.extend(each.knowledge for each in seat.view().acquired.definitions.values())
        raise ValueError

    run = workspace.run(
        "bird", agent=agent, mode="single", databases=["superhero"], limit=1, evidence=evidence
    )
    assert given == ["Evidence"] * evidence
    assert (run.results[0].failure, run.evidence) == ("agent_error", evidence)
