"""A solver pays no coins for its SQL, so its sessions are marked wherever a run goes."""

import csv
import io
import json

import pytest

from birdplay.reporting.comparison import Comparison
from birdplay.reporting.leaderboard import Leaderboard
from birdplay.runs.summary import UNPAID
from tests.model_server import calls, says
from tests.support import task

SQL = "SELECT name FROM items"


@pytest.fixture
def play(workspace, add_dataset, model_server):
    name = add_dataset(task())
    model_server.will(lambda r: calls("submit_sql", sql=SQL) if "tools" in r else says(SQL))
    return lambda agent, **terms: workspace.run(name, agent=agent, **terms)


@pytest.mark.parametrize(
    ("agent", "mode", "comparable"),
    [
        ("mac:m", "a", False),
        ("mac:m", "c", False),
        ("mac:m", "single", True),
        ("model:m", "a", True),
    ],
)
def test_every_export_says_whether_a_run_is_comparable(workspace, play, agent, mode, comparable):
    run = play(agent, mode=mode)

    def exported(name):
        export = workspace.runs.export(run, name, suffix="json")
        assert (UNPAID not in export.warnings) == comparable
        return export.content.decode("utf-8-sig")

    (row,) = csv.DictReader(io.StringIO(exported("csv")))
    (trajectory,) = json.loads(exported("atif"))
    marks = {
        "title": "not comparable" not in run.title,
        "warnings": UNPAID not in run.warnings,
        "summary": run.summary["comparable"],
        "frame": run.to_frame()["comparable"].item(),
        "csv": row["comparable"] == "1",
        "html": UNPAID not in exported("html"),
        "adk": json.loads(exported("adk"))["birdplay"]["comparable"],
        "atif": trajectory["extra"]["comparable"],
        "atif's notes": UNPAID not in trajectory["notes"],
    }
    assert marks == dict.fromkeys(marks, comparable)


def test_the_mark_survives_an_import_and_a_regrade(workspace, play, tmp_path):
    solver, plain = play("mac:m"), play("model:m")
    imported = []
    for run in (solver, plain):
        (path := tmp_path / f"{run.id}.json").write_bytes(workspace.runs.as_adk(run))
        imported.append(workspace.runs.import_file(path, dataset=run.dataset))
    assert [each.comparable for each in imported] == [False, True]
    assert not workspace.regrade(imported[0].id).comparable
    for pair in ((solver, plain), imported):
        board = Leaderboard.of(pair)
        assert not board.rankings
        assert "for free" in {run.id: why for run, why in board.apart}[pair[0].id]
        assert "not comparable" in " ".join(Comparison.of(*pair, lambda _: None).warnings)
