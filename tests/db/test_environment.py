"""What SQL gives depends on the dataset, and on nothing in the caller's environment."""

import json
import os

import pytest

from birdplay import Workspace
from tests.support import (
    cluster_of,
    spawn_birdplay,
    task,
    write_dataset,
    write_sqlite_dataset,
)

# The first time is read in the zone of whoever loads it, and the day in the style of dates.
EVENTS = """
CREATE TABLE events (at timestamptz, day date, name text);
INSERT INTO events VALUES ('2024-03-01 20:00', '03/02/2024', 'é'), ('2024-03-01 20:00Z', NULL, 'z');
"""
SHOWN = "SELECT at, day, name, interval '26 hours', 1234.5::money FROM events"
IN_UTC = (
    ("2024-03-01 20:00:00+00", "2024-03-02", "é", "26:00:00", "$1,234.50"),
    ("2024-03-01 20:00:00+00", None, "z", "26:00:00", "$1,234.50"),
)
MOVING_RESULTS = {
    "PGTZ": "America/Anchorage",
    "PGDATESTYLE": "SQL, DMY",
    "PGGEQO": "nonsense",
    "PGOPTIONS": "-c intervalstyle=iso_8601 -c default_transaction_read_only=on",
    "PGCLIENTENCODING": "SQL_ASCII",
    "TZ": "Pacific/Kiritimati",
    "LANG": "de_DE.UTF-8",
    "LC_ALL": "POSIX",
}
MEANT_FOR_ANOTHER_SERVER = {
    "PGSERVICE": "absent",
    "PGHOSTADDR": "no address",
    "PGUSER": "somebody",
    "PGSSLMODE": "verify-full",
    "PGSSLROOTCERT": "system",
    "PGSSLNEGOTIATION": "direct",
    "PGSSLCERTMODE": "require",
    "PGCHANNELBINDING": "require",
    "PGREQUIREAUTH": "gss",
    "PGREQUIREPEER": "somebody",
    "PGTARGETSESSIONATTRS": "standby",
    "PGCONNECT_TIMEOUT": "soon",
}


def set_all(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


def zoned(folder, zone):
    (folder / "shop" / "shop_time_zone.txt").write_text(zone)
    return folder


def test_the_environment_moves_neither_loading_nor_grading(tmp_path, monkeypatch):
    set_all(monkeypatch, MOVING_RESULTS | MEANT_FOR_ANOTHER_SERVER)
    gold = "SELECT at FROM events WHERE at::date = '2024-03-01' AND day = '2024-03-02'"
    source = write_dataset(tmp_path / "source", [task(gold=gold)], {"events.sql": EVENTS})
    home = tmp_path / "home"
    with Workspace(home) as workspace:
        workspace.import_dataset(source, "events")
        assert workspace.sql("events", "shop", SHOWN).rows == IN_UTC
        assert workspace.sql("events", "shop", f"RESET ALL; {SHOWN}").rows == IN_UTC
        ran = workspace.console("events", "shop", "me").run(f"SET TIME ZONE DEFAULT; {SHOWN}")
        assert ran.batch.results[-1][1].rows == IN_UTC
        answers = tmp_path / "answers.jsonl"
        answer = {"instance_id": "t1", "pred_sqls": ["SELECT timestamptz '2024-03-01 20:00Z'"]}
        answers.write_text(json.dumps(answer))
        graded = spawn_birdplay(home, "grade", "events", answers, "--json")
        assert json.loads(graded.stdout)["results"][0]["official"] is True
    assert os.popen("echo $PGTZ").read().strip() == MOVING_RESULTS["PGTZ"]


def test_nor_do_the_settings_of_an_existing_server(
    workspace, existing_server, tmp_path, monkeypatch
):
    source = write_dataset(tmp_path / "source", [task()], {"events.sql": EVENTS})
    own = {"lc_monetary": "C", "transform_null_equals": "on", "search_path": "nowhere"}
    for name, value in own.items():
        cluster_of(workspace).command("ALTER ROLE ALL SET {} = {}", name, value)
    set_all(monkeypatch, MOVING_RESULTS)
    try:
        with Workspace(tmp_path / "home", postgres=existing_server) as guest:
            guest.import_dataset(source, "events")
            assert guest.sql("events", "shop", SHOWN).rows == IN_UTC
            odd = "SELECT to_char(1, 'FML9'), NULL = NULL"
            assert guest.sql("events", "shop", odd).rows == (("$1", None),)
    finally:
        cluster_of(workspace).command("ALTER ROLE ALL RESET ALL")


def test_one_dump_is_loaded_and_run_in_the_zone_of_each_dataset(workspace, name, tmp_path):
    for suffix, zone in (("utc", "UTC"), ("hk", "Asia/Hong_Kong")):
        folder = write_dataset(tmp_path / suffix, [task()], {"events.sql": EVENTS})
        workspace.import_dataset(zoned(folder, zone), name + suffix)
    times = "SELECT at FROM events"
    for sql in (times, times, f"CREATE TABLE t (); RESET ALL; {times}"):
        assert workspace.sql(f"{name}utc", "shop", sql).rows == (("2024-03-01 20:00:00+00",),) * 2
        assert workspace.sql(f"{name}hk", "shop", sql).rows == (
            ("2024-03-01 20:00:00+08",),
            ("2024-03-02 04:00:00+08",),
        )


@pytest.mark.parametrize(("zone", "hour"), [("UTC", "01 20"), ("Asia/Hong_Kong", "02 04")])
def test_sqlites_local_time_is_the_datasets(workspace, name, tmp_path, monkeypatch, zone, hour):
    set_all(monkeypatch, MOVING_RESULTS | {"TZDIR": str(tmp_path)})
    workspace.import_dataset(zoned(write_sqlite_dataset(tmp_path, [task()]), zone), name)
    local = "SELECT strftime('%d %H', '2024-03-01 20:00', 'localtime')"
    for sql in (local, f"DELETE FROM items; {local}"):
        assert workspace.sql(name, "shop", sql).rows == ((hour,),)


def test_an_official_database_runs_in_hong_kong(workspace, alien):
    assert workspace.sql("alien", "alien", "SHOW TimeZone").rows == (("Asia/Hong_Kong",),)
