import sqlite3
from contextlib import closing

import pytest

from birdplay import InputError, ServerError, Workspace
from tests.support import ROOT


@pytest.mark.parametrize(
    ("version", "cause"), [(999, "newer birdplay"), (6, "format 6, from before .* first release")]
)
def test_a_store_of_an_unknown_format_is_refused_untouched(tmp_path, version, cause):
    path = tmp_path / "birdplay.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA user_version = {version}")
    before = path.read_bytes()
    with pytest.raises(InputError, match=cause):
        Workspace(tmp_path)
    assert path.read_bytes() == before


def test_a_damaged_store_is_named(tmp_path):
    (tmp_path / "birdplay.sqlite").write_text("not a database" * 20)
    with pytest.raises(ServerError, match=r"birdplay\.sqlite"):
        Workspace(tmp_path)


def stored(home, version):
    """Each fixture is a dump of a real store. It must never be rewritten."""
    with closing(sqlite3.connect(home / "birdplay.sqlite")) as connection:
        connection.executescript((ROOT / f"tests/store/format_{version}.sql").read_text("utf-8"))
    return Workspace(home)


def test_a_store_of_format_9_opens_whole(tmp_path):
    with stored(tmp_path, 9) as workspace:
        (ended,) = workspace.classroom.assignments()
        (standing,) = workspace.classroom.board(ended).standings
        assert not ended.is_open and standing.guest.name == "Zoë"
        ((_, verdict),) = workspace.session(standing.best.session).review()[0].submissions
        assert (verdict.passed, verdict.official) == (True, False)
        (run,) = workspace.runs.all()
        assert (run.scored_strictly, run.verdicts) == (1, {"official": 0, "strict": 1})
