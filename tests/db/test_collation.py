"""Text is sorted as on the official server, or birdplay knows that it is not."""

import shutil
import sys

import pytest

from birdplay import Workspace
from birdplay.db import collation
from birdplay.db.installation import Installation
from tests.support import SHOP, cluster_of, task

WORDS = (
    "SELECT string_agg(upper(w), ' ' ORDER BY w) FROM unnest('{Zoo,éclair,_fig,apple}'::text[]) w"
)


def is_official(workspace, name):
    return workspace._runtime.sandboxes.sorts_officially(workspace.dataset(name).databases[0])


if sys.platform == "linux":

    def test_the_order_needs_nothing_of_the_machine_and_an_older_home_gets_it(
        tmp_path, monkeypatch
    ):
        monkeypatch.setenv("PATH", str(tmp_path))  # So there is no localedef.
        with monkeypatch.context() as older:
            older.setattr(collation, "LOCALES", ())
            with Workspace(tmp_path) as workspace:
                assert not is_official(workspace, "demo")
                server = Installation(cluster_of(workspace).folder).folder
        shutil.rmtree(server / "locale")
        with Workspace(tmp_path) as workspace:
            assert workspace.sql("demo", "cafe", WORDS).rows == (("APPLE ÉCLAIR _FIG ZOO",),)
            assert is_official(workspace, "demo")


@pytest.mark.parametrize(
    ("part", "value", "named"),
    [("LOCALES", ("LOCALE 'C'",), "C"), ("_SAMPLE", ["B", "a"], "(unlike glibc’s)")],
)
def test_another_order_is_known_by_any_name(
    workspace, add_dataset, monkeypatch, part, value, named
):
    monkeypatch.setattr(collation, part, value)
    name = add_dataset(task(), dumps={"items.sql": f"{SHOP} -- {part}"})
    assert not is_official(workspace, name)
    assert workspace._runtime.sandboxes.describe(workspace.dataset(name).databases[0])[1].endswith(
        named
    )


def test_sqlite_sorts_alike_everywhere(workspace, add_sqlite):
    assert is_official(workspace, add_sqlite(task()))
