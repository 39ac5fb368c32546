import sqlite3
from contextlib import closing

import pytest

from birdplay import InputError, ServerError, Workspace
from tests.support import ROOT


def test_a_newer_store_is_refused_untouched(tmp_path):
    path = tmp_path / "birdplay.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    with pytest.raises(InputError, match="newer birdplay"):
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


def test_a_store_of_format_1_opens_whole(tmp_path):
    with stored(tmp_path, 1) as workspace:
        (session,) = workspace.recent_sessions()
        view = session.view()
        assert [(step.tool, step.budget_left) for step in view.steps] == [
            ("get_all_external_knowledge_names", 15.5),
            ("ask_user", 13.5),
            ("execute_sql", 12.5),
            ("submit_sql", 12.5),
            ("submit_sql", 9.5),
            ("give_up", 9.5),
        ]
        assert (view.state.reward, view.state.ending, session.draft()) == (
            0.7,
            "gave_up",
            "SELECT 1",
        )
        assert view.steps[2].grid.rows == (("400",),)
        assert [each.status for each in session.debrief().ambiguities].count("asked") == 1
        ((run,),) = workspace._store.read("SELECT id FROM runs")
        assert workspace.graded_run(run).summary["outcomes"] == {"pass": 1, "missing": 4}
        (listed,) = workspace.runs.all()
        assert (listed.id, listed.reward, listed.failures.total()) == (run, 0.2, 4)
        assert workspace.debugger.case(listed.results[0].case).sentence(1)


def test_a_store_of_format_2_opens_whole(tmp_path):
    with stored(tmp_path, 2) as workspace:
        (session,) = workspace.recent_sessions()
        view = session.view()
        assert [(step.thought, step.budget_left) for step in view.steps] == [
            ("Unsure.", 10),
            ("", 7),
            ("", 7),
        ]
        assert view.steps[1].observation.endswith("They said: Again.")
        assert (view.state.ending, view.usage.calls, view.usage.cost) == ("stopped", 3, 0.00024)
        (result,) = workspace.played_run("870236047c178d05").results
        assert workspace.session(result.session).view().state.reward == result.reward == 1.0
        assert workspace.debugger.case(result.case).sentence(2) == "It passes."


def test_a_store_of_format_3_opens_whole(tmp_path):
    with stored(tmp_path, 3) as workspace:
        console = workspace.console("demo", "cafe", "me")
        assert [run.failed for run in console.history.latest(10)] == [False, True, False]
        assert console.history.draft() == "SELECT 1"
        ((_, result),) = console.run("SELECT max(order_id) FROM order_lines").batch.results
        assert result.rows == (("1",),)


def test_a_store_of_format_4_opens_whole(tmp_path):
    with stored(tmp_path, 4) as workspace:
        imported, single, played = workspace.runs.all()
        assert [run.reward for run in (imported, single, played)] == [0, 1, 0]
        assert single.metrics["ves"] > 0 and played.metrics["soft_f1"] == pytest.approx(1 / 3)
        case = workspace.debugger.case(played.results[0].case)
        assert (case.label.fault, case.label.note) == ("agent", "It never asked.")
        assert workspace.debugger.case(imported.results[0].case).sql(1) == case.sql(1)
        (fork,) = workspace.recent_sessions()
        assert [step.by for step in fork.view().steps] == ["scripted"]


def test_a_store_of_format_5_opens_whole(tmp_path):
    with stored(tmp_path, 5) as workspace:
        (listed,) = workspace.trees.all()
        tree = workspace.trees.get(listed.id)
        assert (len(tree.rollouts), tree.nodes[-1].text) == (1, "Paid orders only.")
        assert len(workspace.trees.grow(tree.id, 2).rollouts) == 3


def test_a_store_of_format_6_opens_whole(tmp_path):
    with stored(tmp_path, 6) as workspace:
        team = workspace.annotations("demo")
        export = team.gather()
        (label,) = export.tasks[-1]["user_query_ambiguity"]["critical_ambiguity"]
        assert (label["term"], label["sql_snippet"], team.blind) == ("cheap", "price < 3", True)
        assert [each["reason"] for each in export.disputes] == ["Too few."]
        assert b"Paid or not." in export.files["cafe/cafe_column_meaning_base.json"]
        (session,) = workspace.recent_sessions()
        assert "Entry 1" in session.act("get_all_external_knowledge_names").observation


def test_a_store_of_format_7_opens_whole(tmp_path):
    with stored(tmp_path, 7) as workspace:
        room = workspace.classroom
        assert room.is_host("host-key") and room.may_join("join-key")
        assert (room.rules().gold, room.rules().model_calls) == (True, 9)
        (standing,) = room.board(room.rules().assignment).standings
        assert standing.guest == room.guest("guest-key")
        assert (standing.guest.name, standing.questions) == ("Zoë", ["What is most popular?"])
        assert workspace.session(standing.best.session).draft() == "SELECT 7"
        assert workspace.annotations("demo").progress()["Zoë"]["done"] == 1


def test_a_store_of_format_9_opens_whole(tmp_path):
    with stored(tmp_path, 9) as workspace:
        (ended,) = workspace.classroom.assignments()
        (standing,) = workspace.classroom.board(ended).standings
        assert ended.ended and standing.guest.name == "Zoë"
        ((_, verdict),) = workspace.session(standing.best.session).review()[0].submissions
        assert (verdict.passed, verdict.official) == (True, False)
        (run,) = workspace.runs.all()
        assert (run.scored_strictly, run.verdicts) == (1, {"official": 0, "strict": 1})
