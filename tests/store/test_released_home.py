"""A home that the first release wrote, with every kind of record, opens whole.

`released/write_home.py` made it, and `released/read.json` is what that release read in it.
Neither is ever written again.
"""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from birdplay import ServerError, Workspace
from birdplay.llm.endpoint import Role
from birdplay.metrics.inference import interval
from birdplay.runs.summary import UNPAID
from tests.model_server import calls
from tests.search.served import action_of, answering
from tests.store.released.readings import readings
from tests.support import ROOT, run_birdplay

RELEASED = Path(__file__).with_name("released")
THEN = json.loads((RELEASED / "read.json").read_text("utf-8"))
IDS = THEN.pop("ids")
TWO_TRIALS = ("imported", "2 trials · imported")
ONLY_OFFICIALLY_RIGHT = "SELECT name FROM items UNION ALL SELECT name FROM items"


def unpacked(folder, *statements):
    home = shutil.copytree(RELEASED / "home", folder / "home")
    os.utime(
        home / "datasets/own/birdplay.json", (0, 0)
    )  # It was imported before it was annotated.
    with closing(sqlite3.connect(home / "birdplay.sqlite")) as store:
        store.executescript(";".join([(home / "birdplay.sql").read_text("utf-8"), *statements]))
    return home


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    with Workspace(unpacked(tmp_path_factory.mktemp("released"))) as workspace:
        yield workspace


@pytest.fixture(scope="module")
def now(opened, tmp_path_factory):
    def command(*arguments):
        done = run_birdplay(opened.home, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return readings(opened, command, IDS, tmp_path_factory.mktemp("exports"))


@pytest.fixture
def home(opened, now):
    """For tests that change it, once it has been read."""
    return opened


def differences(then, now, path=""):
    """Keys may have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from differences(value, now.get(key, "(absent)"), f"{path}/{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{path}/{number}")
    elif then != now and not is_meant(then, now, path):
        yield path, then, now


def is_meant(then, now, path):
    """Warnings may be reworded, and a CSV's score is now blank exactly where it is not gradable."""
    if "/csv/" in path:
        return {then, now} in ({"", "0"}, {"", "0.0"})
    if path.endswith("/elapsed_seconds"):  # A null crashed the ADK's report.
        return (then, now) == (None, 0)
    if path.startswith(("lists/runs/runs/2/", "runs/imported/")):  # Its one task comes twice.
        as_trials = {"tasks": 1, "0": interval(1, 1)[0], "title": str(then).replace(*TWO_TRIALS)}
        if now == as_trials.get(path.rpartition("/")[2], then):
            return True
    if path.startswith("runs/search/") and now in (f"{then} · not comparable", [UNPAID]):
        return True  # Its search paid no coins.
    return "/warnings/" in path


@pytest.mark.parametrize("part", THEN)
def test_users_read_what_they_read_then(now, part):
    found = list(differences(THEN[part], now[part], part))
    assert not found, "\n".join(map(str, found))


def test_the_pages_find_their_records(home):
    assert home.models.choice(Role.AGENT).model == "big"
    assert [each.kind for each in home.last_check("own").findings] == ["duplicate_id"] * 2
    assert home.session(IDS["sessions"]["unfinished"]).draft() == "SELECT 7"
    (failed,) = home.played_run(IDS["runs"]["single"]).results
    assert home.debugger.case(failed.case).label.note == "It counted."
    assert home.session(IDS["sessions"]["forked"]).started.parent == IDS["sessions"]["a"]
    assert [each.trial for each in home.played_run(IDS["runs"]["imported"]).results] == [0, 1]


def test_a_graded_run_keeps_its_verdicts_and_the_sql_that_was_not_graded(home):
    run = home.played_run(IDS["runs"]["graded"])
    verdicts = [(each.official, each.strict) for each in run.results]
    assert verdicts == [(True, False), (False, False), *[(None, None)] * 3]
    assert home.runs.record(run.results[3]).transcript.ungraded_sql == ("SELECT 'kept'",)


def test_a_console_keeps_its_history_and_its_copy(home):
    console = home.console("own", "shop", "me")
    assert [run.failed for run in console.history.latest(10)] == [True, False]
    assert console.history.draft() == "SELECT 1"
    ((_, result),) = console.run("SELECT count(*) FROM items").batch.results
    assert result.rows == (("2",),)


def test_annotations_keep_their_history(home):
    team = home.annotations("own")
    history = team.editor("t1", "Ada").document.history()
    assert [each.summary for each in history] == ["Undid a change", "Edited the gold SQL"]
    assert b"In euros." in team.gather().files["shop/shop_column_meaning_base.json"]


def test_a_class_keeps_its_links_and_its_board(home):
    room, keys = home.classroom, IDS["keys"]
    assert room.is_host(keys["host"]) and room.may_join(keys["join"])
    assert (room.rules().gold, room.rules().model_calls) == (True, 9)
    assert {each.name: bool(each.key) for each in room.guests()} == {"Zoë": True, "Cy": False}
    (standing,) = (each for each in room.board(room.assignment("t1")).standings if each.best)
    assert (standing.guest, standing.questions) == (room.guest(keys["guest"]), ["Which things?"])


def test_each_task_that_was_set_keeps_its_board_as_it_was_counted(tmp_path):
    """Zoë began t1 in its first time and asked after that had ended, which then still counted."""
    script = (ROOT / "birdplay/store/migrations/008_seats_and_assignments.sql").read_text("utf-8")
    began = (
        "(SELECT max(json_extract(body, '$.at')) FROM events JOIN guest_sessions USING (session) "
        "WHERE position = 1)"
    )
    earlier = (
        "INSERT INTO ended_assignments (body) VALUES (json_object('dataset', 'own', 'task', "
        "'shop/{}', 'mode', 'a', 'patience', 3, 'at', '{}', 'ended', {}))"
    )
    statements = (
        earlier.format("t2", "2020-01-01T00:00:00Z", "'2020-01-02T00:00:00Z'"),
        earlier.format("t1", "2021-01-01T00:00:00Z", began),
        "UPDATE class SET body = json_set(body, '$.assignment.at', '2026-12-30T00:00:00Z', "
        "'$.assignment.patience', 9)",
    )
    with Workspace(unpacked(tmp_path, script, *statements, "PRAGMA user_version = 8")) as workspace:
        live, ended = (room := workspace.classroom).assignments()
        assert (live.name, live.is_live_task, ended.name, ended.is_open) == (
            "t1",
            True,
            "t2",
            False,
        )
        assert [each.patience for each in live.periods] == [3, 9]
        (line,) = (each for each in room.board(live).standings if each.best)
        assert (line.questions, line.remarks) == (["Which things?"], ())
        assert room.come_back("zoë", room.stored.code(line.guest.id)).key == IDS["keys"]["guest"]


def test_sessions_go_on_under_the_rule_that_they_began_with(home, model_server):
    model_server.will(calls("submit_sql", sql=ONLY_OFFICIALLY_RIGHT))
    second_try, paused, pair = (
        home.session(IDS["sessions"][name]) for name in ("unfinished", "paused", "two people")
    )
    second_try.act("submit_sql", sql=ONLY_OFFICIALLY_RIGHT)
    paused.run()
    pair.user.reply("Yes.")
    assert (second_try.view().state.reward, paused.view().state.reward) == (0.5, 0.7)
    assert pair.view().steps[-1].observation == "Yes."
    assert home.start_session("own", "t2").act("submit_sql", sql=ONLY_OFFICIALLY_RIGHT).failed


def test_a_run_goes_on_under_the_rule_that_it_began_with(home, model_server):
    model_server.will(calls("submit_sql", sql=ONLY_OFFICIALLY_RIGHT))
    (run,) = home.runs.play(IDS["runs"]["unfinished"])
    assert [each.reward for each in run.results] == [1, 0.7, 0.7, 0, 0]
    tools = [step.tool for step in home.session(run.results[1].session).view().steps]
    assert tools == ["get_all_external_knowledge_names", "submit_sql"]


def test_a_run_of_searches_goes_on_with_its_tree(home, model_server):
    written = f"<sql>{ONLY_OFFICIALLY_RIGHT}</sql>"
    model_server.will(answering(generation=written, revision=written))
    (run,) = home.runs.play(IDS["runs"]["unfinished search"])
    assert [each.reward for each in run.results] == [1, 1, 1, 0, 0]
    assert run.summary["search"]["top1"] == 1
    assert [action_of(each) for each in model_server.requests].count("keywords") == 2


def test_old_answers_are_debugged_under_the_rule_that_judged_them(home):
    for case in (IDS["sessions"]["a"], home.played_run(IDS["runs"]["graded"]).results[0].case):
        assert home.debugger.diagnose(home.debugger.case(case), 1).verdict.passed


def test_a_tree_grows_on(home):
    assert len(home.trees.grow(IDS["tree"], 2).rollouts) == 3


def test_a_store_of_format_8_opens(tmp_path):
    script = (ROOT / "birdplay/store/migrations/008_seats_and_assignments.sql").read_text("utf-8")
    with Workspace(unpacked(tmp_path, script, "PRAGMA user_version = 8")) as workspace:
        summary = workspace.graded_run(IDS["runs"]["graded"]).summary
    assert not list(differences(THEN["graded"]["summary"], summary))


def test_a_removed_run_leaves_nothing_behind(tmp_path):
    with Workspace(unpacked(tmp_path)) as workspace:
        for run in IDS["runs"].values():
            workspace.runs.remove(run)
    with closing(sqlite3.connect(workspace.home / "birdplay.sqlite")) as store:
        for table in ("runs", "attempts", "transcripts", "labels"):
            assert not store.execute(f"SELECT * FROM {table}").fetchall()


def test_a_migration_that_fails_changes_nothing(tmp_path):
    home = unpacked(tmp_path, "UPDATE attempts SET body = 'damaged' WHERE position = 1")

    def contents():
        with closing(sqlite3.connect(home / "birdplay.sqlite")) as store:
            return [*store.execute("PRAGMA user_version"), *store.iterdump()]

    before = contents()
    with pytest.raises(ServerError, match="malformed JSON"):
        Workspace(home)
    assert contents() == before
