"""A training is stopped, killed and resumed, and is shared between two processes."""

import json
import signal
import subprocess

import psutil
import pytest

from birdplay.training.events import Began, Saved
from birdplay.training.folder import ModelFolder
from birdplay.training.process import TrainerProcess
from tests.support import birdplay_command, environment, eventually, run_birdplay, task

TASKS = [task(f"t{n}", f"SELECT name FROM items WHERE id = {n}", query=f"{n}?") for n in (1, 2, 3)]


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def test_the_same_command_resumes_after_ctrl_c_and_a_kill(workspace, add_sqlite, tiny_t5, name):
    arguments = ("train", add_sqlite(*TASKS), "--base", tiny_t5, "--name", name, "--steps", 600)

    def started(past, *words):
        command = birdplay_command(*words)
        process = subprocess.Popen(
            command,
            env=environment(workspace.home),
            stderr=subprocess.PIPE,
            # Tests that run in the background inherit an ignored Ctrl+C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        mine = lambda: [each for each in workspace.training.all() if each.name == name]  # noqa: E731
        assert eventually(lambda: any(each.checkpoint > past for each in mine()), 240)
        return process, psutil.Process(process.pid).children()

    process, _ = started(0, *arguments)
    assert "under way" in run_birdplay(workspace.home, *arguments).stderr
    process.send_signal(signal.SIGINT)
    assert b"The same command goes on from it" in process.communicate()[1]
    stopped = workspace.training.get(name)
    assert stopped.checkpoint == stopped.step < 600

    other = run_birdplay(workspace.home, *arguments, "--batch", 2)
    assert (other.returncode, "other settings: batch 4" in other.stderr) == (2, True)
    assert "other tasks" in run_birdplay(workspace.home, *arguments, "--tasks", "t1").stderr
    assert (
        "not finished"
        in run_birdplay(workspace.home, "run", "demo", "--agent", f"t5:{name}").stderr
    )

    process, children = started(stopped.checkpoint, "trained", "resume", name)
    process.kill()
    process.communicate()
    assert eventually(lambda: not any(map(is_alive, children)))
    killed = workspace.training.get(name)

    done = json.loads(run_birdplay(workspace.home, *arguments, "--json").stdout)
    assert (done["resumed_from"], done["steps"]) == (killed.checkpoint, 600)
    assert (done["first_loss"], done["validation_ex"]) == (stopped.first_loss, 1)
    record = workspace.training.get(name)
    assert [step for step, _ in record.validations] == list(range(60, 601, 60))
    steps, losses = zip(*record.losses, strict=True)
    assert list(steps) == sorted(set(steps))
    assert losses[steps.index(killed.checkpoint) + 1] < stopped.first_loss / 2
    assert run_birdplay(workspace.home, "trained", "remove", name).returncode == 0
    assert not (workspace.home / "models" / name).exists()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_two_processes_share_the_batches_and_the_validation(workspace, add_sqlite, tiny_t5, name):
    """As two GPUs would."""
    workspace.training.plan(add_sqlite(*TASKS), base=str(tiny_t5), name=name, steps=10, batch=2)
    folder = ModelFolder(workspace.home / "models" / name)
    with TrainerProcess(folder, processes=2) as trainer:
        events = list(trainer.events())
    assert [each.device for each in events if isinstance(each, Began)] == ["2 × CPU"]
    (saved,) = [each for each in events if isinstance(each, Saved)]
    assert (saved.step, sorted(saved.answers)) == (10, ["shop/t1", "shop/t2", "shop/t3"])
    state = json.loads((folder.checkpoint(10) / "trainer_state.json").read_text())
    assert state["train_batch_size"] == 1
    workspace.training.remove(name)
