import csv
import io
import json
import subprocess
import threading

import pytest

from birdplay import InputError, ServerError
from birdplay.errors import CancelledError
from birdplay.tasks.selection import Selection
from birdplay.workspace.runs.plans import Plan
from tests.model_server import HANG, calls, error, says
from tests.support import birdplay_command, environment, eventually, run_birdplay, task

CAFE = ["cafe_1", "cafe_2", "cafe_3", "cafe_4"]
GIVES_UP = calls("give_up")


def planned(workspace, **terms):
    (run,) = workspace.runs.plan(Plan("demo", "model:big", selection=Selection(CAFE), **terms))
    return run


def test_filters_choose_tasks_in_any_letter_case(workspace):
    demo = workspace.dataset("demo")
    part = Selection(databases=["CAFE", "windfarm"], categories=["management"], limit=3).of(demo)
    assert [each.is_management for each in part] == [True] * 3
    assert part[0].selected_database == "cafe" and part[-1].selected_database == "windfarm"


def test_tasks_are_played_at_once_and_kept_in_order(workspace, model_server):
    together = threading.Barrier(4, timeout=20)
    model_server.will(lambda _: (together.wait(), GIVES_UP)[1])
    run = workspace.run("demo", agent="model:big", tasks=CAFE)
    assert [(each.task, each.ending) for each in run.results] == [(t, "gave_up") for t in CAFE]
    assert run.digest == workspace.dataset("demo").digest
    assert (run.server_version, run.models["agent"].temperature) == (workspace.server_version(), 0)


def test_a_killed_run_resumes_with_no_task_or_step_repeated(workspace, model_server):
    model_server.will(GIVES_UP, GIVES_UP, calls("get_schema"), HANG)
    arguments = ("--agent", "model:big", "--tasks", ",".join(CAFE), "--workers", 1)
    command = birdplay_command("run", "demo", *arguments)
    with subprocess.Popen(command, env=environment(workspace.home)) as process:
        try:
            assert eventually(lambda: len(model_server.requests) == 4, 60)
            run = workspace.runs.all()[0]
            assert workspace.runs.under_way(run)
            with pytest.raises(InputError, match="under way already"):
                workspace.runs.play(run.id)
        finally:
            process.kill()
    assert (run.left, workspace.runs.under_way(run)) == (2, False)
    model_server.will(GIVES_UP)
    printed = run_birdplay(workspace.home, "run", "--resume", run.id, "--json")
    (resumed,) = json.loads(printed.stdout)["runs"]
    assert (resumed["run"], len(model_server.requests)) == (run.id, 6)
    assert [each["usage"]["calls"] for each in resumed["results"]] == [1, 1, 2, 1]


def test_a_run_is_cancelled_from_another_process_and_keeps_what_has_finished(
    workspace, model_server
):
    model_server.will(GIVES_UP, HANG)
    run = planned(workspace)
    job = workspace.runs.play_in_background(run.id, workers=1)
    assert eventually(lambda: len(model_server.requests) == 2)
    with pytest.raises(InputError, match="under way"):
        workspace.runs.remove(run.id)
    assert run_birdplay(workspace.home, "runs", "cancel", run.id).returncode == 0
    with pytest.raises(CancelledError):
        job.result()
    assert (workspace.runs.get(run.id).left, workspace.runs.stopped_by(run)) == (3, None)
    model_server.will(GIVES_UP)
    assert workspace.runs.play(run.id)[0].summary["endings"] == {"gave_up": 4}


@pytest.mark.parametrize("mode", ["a", "single"])
def test_an_outage_counts_as_zero_and_is_all_that_resuming_plays(workspace, model_server, mode):
    answer = GIVES_UP if mode == "a" else says("SELECT 1")
    model_server.will(error(404, "Gone"), answer)
    (run,) = workspace.runs.play(planned(workspace, mode=mode).id)
    assert [run.summary[name] for name in ("tasks", "outages")] == [4, 1]
    (run,) = workspace.runs.play(run.id)
    assert (run.summary["outages"], len(model_server.requests)) == (0, 5)


def test_a_run_does_not_resume_on_a_changed_dataset(workspace, add_dataset):
    name = add_dataset(task())
    (run,) = workspace.runs.plan(Plan(name, "oracle"))
    workspace.remove_dataset(name)
    workspace.import_dataset(workspace._library.folder(add_dataset(task(gold="SELECT 1"))), name)
    with pytest.raises(InputError, match="has changed since"):
        workspace.runs.play(run.id)


def test_a_broken_task_stays_in_the_denominator(workspace, add_dataset):
    run = workspace.run(
        add_dataset(task(), task("t2", "SELECT nothing")), agent="oracle", mode="single"
    )
    assert [run.summary[name] for name in ("reward", "broken")] == [0.5, 1]


def test_a_single_turn_gets_the_clear_query_and_the_hidden_knowledge(workspace, model_server):
    demo = workspace.dataset("demo")
    chosen = next(each for each in demo.tasks if each.deleted_knowledge and not each.is_management)
    model_server.will(says(f"Like so:\n```sql\n{chosen.sol_sql[0]}\n```"))
    run = workspace.run("demo", agent="model:big", mode="single", tasks=[chosen.key])
    prompt = model_server.requests[0]["messages"][0]["content"]
    knowledge = demo.database(chosen.selected_database).knowledge
    assert chosen.query in prompt and all(each.definition in prompt for each in knowledge)
    assert chosen.sol_sql[0] not in prompt
    assert (run.reward, run.patience, run.metrics["ex"]) == (1, None, 1)


@pytest.mark.parametrize(("evidence", "cot"), [(True, False), (False, True)])
def test_birds_baseline_has_two_switches(workspace, bird, model_server, evidence, cot):
    dataset = workspace.dataset("bird")
    chosen = next(t for t in dataset.tasks if t.selected_database == "superhero" and t.evidence)
    model_server.will(says(chosen.sol_sql[0]))
    switches = {"evidence": evidence, "cot": cot}
    run = workspace.run("bird", agent="model:big", mode="single", tasks=[chosen.key], **switches)
    prompt = model_server.requests[0]["messages"][0]["content"]
    assert (chosen.evidence.strip() in prompt, "step by step" in prompt) == (evidence, cot)
    assert "CREATE TABLE superhero" in prompt and "First 3 rows" not in prompt
    assert (run.reward, run.options) == (1, switches)


def test_timing_gives_ves_to_right_answers_only(workspace, add_either, tmp_path):
    name = add_either(task(), task("t2"))
    path = tmp_path / "predictions.jsonl"
    answers = {"t1": "SELECT name FROM items", "t2": "SELECT 1"}
    path.write_text(
        "\n".join(json.dumps({"instance_id": t, "pred_sqls": [s]}) for t, s in answers.items())
    )
    run = workspace.runs.get(workspace.grade(name, path).id)
    assert run.metrics["ves"] is None
    right, wrong = (run := workspace.runs.measure(run.id, ves=True, repeats=3)).results
    assert right.speed.executing > 0 == wrong.speed.executing
    assert run.metrics["ves"] == pytest.approx(right.speed.executing**0.5 / 2)
    assert run.metrics["r_ves"] in [reward**0.5 / 2 for reward in (0.25, 0.5, 0.75, 1, 1.25)]


def test_removing_a_run_takes_its_sessions_and_labels(workspace):
    run = workspace.run("demo", agent="oracle", tasks=["cafe_1"])
    case = workspace.debugger.case(run.results[0].case)
    workspace.debugger.label(case, "gold", "Doubtful.")
    assert run.id in run_birdplay(workspace.home, "runs").stdout
    assert run_birdplay(workspace.home, "runs", "remove", run.id, "--yes").returncode == 0
    assert run.id not in [each.id for each in workspace.runs.all()]
    assert not workspace._store.read("SELECT 1 FROM labels WHERE id = ?", case.id)
    with pytest.raises(InputError, match="no session"):
        workspace.debugger.case(case.id)


def test_a_user_model_with_nothing_usable_is_an_outage_and_not_the_agents_failure(
    workspace, model_server
):
    model_server.will(says(""))
    run = workspace.run("demo", agent="scripted", user="model:big", tasks=CAFE[:2])
    assert (run.summary["failures"], run.left) == ({"outage": 2}, 2)


def test_only_outages_stop_a_sweep_and_they_do_so_even_at_its_end(workspace, model_server):
    arguments = ("run", "demo", "--agent", "model:big", "--limit", 4, "--workers", 1, "--json")
    model_server.will(GIVES_UP, error(404, "Gone"))
    printed = run_birdplay(workspace.home, *arguments)
    assert printed.returncode == 2 and "--resume" in printed.stderr
    model_server.will(says("Hello."))
    printed = run_birdplay(workspace.home, *arguments, "--patience", "0,3")
    assert (printed.returncode, len(json.loads(printed.stdout)["runs"])) == (0, 2)


def test_a_run_cut_short_has_the_same_denominators_everywhere(workspace):
    (run,) = workspace.runs.plan(
        Plan("demo", "oracle", mode="single", selection=Selection(limit=6))
    )
    cancel = threading.Event()
    with pytest.raises(CancelledError, match="run was cancelled"):
        workspace.runs.play(run.id, workers=1, cancel=cancel, on_progress=lambda *_: cancel.set())
    run = workspace.runs.get(run.id)
    assert (run.reward, run.metrics["ex"]) == (pytest.approx(1 / 6, abs=1e-6), 1 / 4)
    assert len(list(csv.reader(io.StringIO(workspace.runs.as_csv(run).decode())))) == 1 + 6


def test_a_technique_has_no_mean_until_every_task_is_measured(workspace, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", "tiny")
    model_server.will(error(401, "No"))
    run = workspace.run("demo", agent="scripted", patience=0, tasks=["cafe_3", "cafe_1"])
    with pytest.raises(ServerError):
        workspace.runs.measure(run.id, semantic=True)
    means = workspace.runs.get(run.id).metrics["techniques"]
    assert [each["f1"] for name, each in means.items() if "semantic" in name] == [None] * 3


@pytest.mark.parametrize("mode", ["a", "single"])
@pytest.mark.parametrize("refused", [False, True])
def test_a_run_records_the_temperature_that_was_sent(workspace, model_server, mode, refused):
    reply = GIVES_UP if mode == "a" else says("```sql\nSELECT 1\n```")
    model_server.will(*[error(400, "temperature takes only 1")] * refused, reply)
    run = workspace.run("demo", agent="model:big", mode=mode, tasks=["cafe_1"])
    sent = model_server.requests[-1].get("temperature")
    exported = json.loads(workspace.runs.as_adk(run))["birdplay"]["models"]["agent"]
    assert sent == exported["temperature"] == (None if refused else 0)


def test_a_run_and_its_report_read_no_run_on_another_dataset(
    workspace, open_workspace, add_sqlite, name
):
    own = add_sqlite(task(name))
    earlier, _ = (workspace.run(each, agent="oracle") for each in (own, add_sqlite(task())))
    fresh = open_workspace()
    run = fresh.run(own, agent="oracle")
    assert set(fresh._services.runs._read) == {run.id}
    fresh.runs.as_html(run)
    assert set(fresh._services.runs._read) == {run.id, earlier.id}
    assert [each.id for each in fresh.runs.on_dataset(run.digest)] == [run.id, earlier.id]
