"""No command takes away work that it was not asked to."""

import pytest

from birdplay import InputError
from birdplay.errors import CancelledError
from birdplay.runs.labels import Fault, Label
from birdplay.store.labels import save_label
from birdplay.workspace.runs.plans import Plan
from tests.model_server import HANG
from tests.support import eventually, run_birdplay, task


@pytest.fixture
def run(workspace, add_dataset):
    return workspace.run(add_dataset(task()), agent="oracle")


def test_a_report_is_not_written_over_a_file(workspace, run, tmp_path):
    (thesis := tmp_path / "thesis.html").write_text("Mine.")
    printed = run_birdplay(workspace.home, "report", run.id, "--html", thesis)
    assert (printed.returncode, thesis.read_text()) == (2, "Mine.")
    assert "exists already" in printed.stderr


def test_a_run_with_labels_is_removed_only_when_that_is_confirmed(workspace, run):
    save_label(workspace._store, run.results[0].case, Label(next(iter(Fault)), "Mine."))
    refused = run_birdplay(workspace.home, "runs", "remove", run.id)
    assert refused.returncode == 2 and "labelled 1 of" in refused.stderr
    assert workspace.runs.get(run.id)
    assert run_birdplay(workspace.home, "runs", "remove", run.id, "--yes").returncode == 0
    with pytest.raises(InputError, match="no run"):
        workspace.runs.get(run.id)


def test_a_dataset_is_not_removed_from_under_a_run(workspace, add_dataset, model_server):
    model_server.will(HANG)
    name = add_dataset(task())
    (run,) = workspace.runs.plan(Plan(name, "model:big"))
    job = workspace.runs.play_in_background(run.id)
    assert eventually(lambda: model_server.requests)
    refused = run_birdplay(workspace.home, "datasets", "remove", name)
    assert refused.returncode == 2 and "in use" in refused.stderr
    workspace.runs.cancel(run.id)
    with pytest.raises(CancelledError):
        job.result()
    workspace.remove_dataset(name)
    assert name not in workspace.dataset_names()
