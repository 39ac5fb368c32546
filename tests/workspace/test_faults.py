"""What breaks around birdplay. Nothing acknowledged is lost, and the next start recovers."""

import resource
import shutil
import subprocess

import pytest

from birdplay import BirdplayError, ServerError, Workspace
from birdplay.annotation import edits
from birdplay.annotation.draft import Status
from birdplay.db.installation import Installation
from birdplay.errors import ModelError
from tests.model_server import HANG, says
from tests.support import (
    SHOP,
    birdplay_command,
    cluster_of,
    environment,
    eventually,
    run_birdplay,
    task,
    write_dataset,
)

COUNT = "SELECT count(*) FROM orders"


def test_a_killed_import_leaves_nothing_and_can_be_made_again(workspace, tmp_path, name):
    source = write_dataset(tmp_path / "a", [task()], {"a.sql": f"{SHOP} SELECT pg_sleep(50);"})
    command = birdplay_command("import", source, "--name", name)
    cluster, loading = (
        cluster_of(workspace),
        "SELECT datname FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    )
    with subprocess.Popen(command, env=environment(workspace.home)) as importing:
        assert eventually(lambda: cluster.query(loading))
        ((draft,),) = cluster.query(loading)
        importing.kill()
    assert name not in workspace.dataset_names()
    again = run_birdplay(
        workspace.home, "import", write_dataset(tmp_path / "b", [task()]), "--name", name
    )
    assert again.returncode == 0 and len(workspace.dataset(name).tasks) == 1
    assert (
        draft not in cluster.databases() and not (workspace.home / "datasets/.unfinished").exists()
    )


@pytest.mark.parametrize("what", ["the home's folder", "the data"])
def test_a_deleted_postgres_folder_is_made_again_even_in_the_middle_of_play(tmp_path, what):
    def delete():
        own = tmp_path / "postgres"
        shutil.rmtree(own if what == "the home's folder" else Installation(own / "embedded").data)

    with Workspace(tmp_path) as workspace:
        session = workspace.start_session("demo", "cafe_1")
        session.act("execute_sql", sql=COUNT)
        delete()

        def works():
            try:
                return session.act("execute_sql", sql=f"DELETE FROM order_lines; {COUNT}")
            except ServerError as error:
                assert "Try again" in str(error)

        assert eventually(works, 40)
    delete()
    with Workspace(tmp_path) as workspace:
        session = workspace.session(session.id)
        session.act("execute_sql", sql=COUNT)
        assert {step.observation for step in session.view().steps} == {"count\n400"}
        assert session.view().state.budget_left == session.view().budget - len(session.view().steps)


def test_a_full_store_says_so_and_keeps_every_acknowledged_move_and_label(
    open_workspace, add_dataset
):
    workspace = open_workspace()
    dataset = add_dataset(task())
    session = workspace.start_session(dataset, "t1", patience=100)
    editor = workspace.annotations(dataset).editor("t1", "Ann")
    editor.edit(edits.set_status, Status.DONE)
    # SQLite answers this limit with the very error that a full disk gives.
    workspace._store.write("PRAGMA max_page_count = 1")
    acknowledged = 0
    with pytest.raises(ServerError, match=r"disk is full.*Free some space"):
        for acknowledged in range(100):
            session.act("execute_sql", sql=f"SELECT {acknowledged} /* {'x' * 90_000} */")
    assert len(session.view().steps) == acknowledged
    restarted = open_workspace()
    assert restarted.annotations(dataset).editor("t1", "Ann").draft.status is Status.DONE
    step = restarted.session(session.id).act("execute_sql", sql="SELECT 1")
    assert step.budget_left == session.view().budget - acknowledged - 1


def test_an_import_that_runs_out_of_room_says_so_and_leaves_nothing(workspace, tmp_path, name):
    size = 2 * max(path.stat().st_size for path in workspace.home.glob("birdplay.sqlite*")) + 2**20
    source = write_dataset(tmp_path, [task()], {"a.sql": f"{SHOP} -- {'x' * size}"})
    done = subprocess.run(
        birdplay_command("import", source, "--name", name),
        env=environment(workspace.home),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
    )
    assert (
        done.returncode == 2 and "Free some space" in done.stderr and "Traceback" not in done.stderr
    )
    assert name not in workspace.dataset_names()
    assert workspace.import_dataset(source, name).tasks == 1


def test_postgres_running_out_of_room_is_no_players_fault(workspace):
    session = workspace.start_session("demo", "cafe_4")
    cluster = cluster_of(workspace)
    with pytest.raises(BirdplayError, match="Free some space"):
        cluster.command("DO $$ BEGIN RAISE disk_full; END $$")
    assert session.act("execute_sql", sql=COUNT).budget_left == session.view().budget - 1


def test_a_model_that_hangs_pauses_the_session_and_charges_nothing(open_workspace, model_server):
    session = open_workspace(model_timeout=0.3).start_session("demo", "cafe_1", user="model:big")
    model_server.will(HANG)
    with pytest.raises(ModelError, match="BIRDPLAY_MODEL_TIMEOUT"):
        session.act("ask_user", question="What is popular?")
    restarted = open_workspace(model_timeout=60).session(session.id)
    view = restarted.view()
    assert (view.state.open_question, view.state.budget_left) == ("What is popular?", view.budget)
    model_server.will(says('{"note": "none"}'))
    assert restarted.step() and restarted.view().state.open_question is None
