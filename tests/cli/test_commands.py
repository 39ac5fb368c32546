import json
import socket

import pytest

from tests.support import run_birdplay, spawn_birdplay, task, write_dataset, write_jsonl


@pytest.fixture
def birdplay(workspace):
    def run(*arguments):
        finished = run_birdplay(workspace.home, *arguments)
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout) if "--json" in arguments else finished.stdout

    return run


def test_import_grade_list_and_remove(birdplay, tmp_path, name):
    report = birdplay("import", write_dataset(tmp_path / "d", [task()]), "--name", name, "--json")
    assert (report["dataset"], report["tasks"]) == (name, 1)
    assert report["databases"] == [
        {"name": "shop", "engine": "postgres", "tables": 1, "columns": 3, "rows": 3}
    ]
    file = write_jsonl(
        tmp_path / "p.jsonl", [{"instance_id": "t1", "pred_sqls": ["SELECT name FROM items"]}]
    )
    (result,) = birdplay("grade", name, file, "--json")["results"]
    assert [result[key] for key in ("task", "official", "strict", "outcome")] == [
        "t1",
        True,
        True,
        "pass",
    ]
    assert "Official 100.0%" in birdplay("grade", name, file)
    assert f"{name}: 1 task on shop" in birdplay("datasets")
    birdplay("datasets", "remove", name)
    assert name not in [each["name"] for each in birdplay("datasets", "--json")["datasets"]]


def test_sql_gives_json_values_only_where_they_are_exact(birdplay):
    sql = """-- a comment first
    SELECT 1 AS a, 2.50 AS a, 0.12345678901234567890, 'NaN'::float8, NULL, true, ARRAY[1.5],
           '{"k": 1}'::jsonb, DATE '2025-01-02', '\\x00'::bytea"""
    result = birdplay("sql", "demo", "cafe", sql, "--json")
    assert result["columns"][:2] == ["a", "a"]
    assert result["rows"] == [
        [
            1,
            2.5,
            "0.12345678901234567890",
            "NaN",
            None,
            True,
            [1.5],
            {"k": 1},
            "2025-01-02",
            "\\x00",
        ]
    ]
    assert (result["error"], result["truncated"]) == (None, False)


def test_sql_that_fails_is_still_a_job_done(birdplay):
    assert (
        "time limit"
        in birdplay("sql", "demo", "cafe", "SELECT pg_sleep(50)", "--timeout", 0.2, "--json")[
            "error"
        ]
    )


def test_cells_cannot_style_or_drive_the_terminal(birdplay):
    assert "[/red] \\x1b[2J" in birdplay(
        "sql", "demo", "cafe", "SELECT '[/red] ' || chr(27) || '[2J'"
    )


def test_a_terminal_without_utf8_still_gets_its_result(workspace, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    finished = spawn_birdplay(workspace.home, "sql", "demo", "cafe", "SELECT 'café'")
    assert finished.returncode == 0 and "caf\\xe9" in finished.stdout


def test_play_gives_one_step_for_each_line(birdplay, tmp_path):
    script = write_jsonl(
        tmp_path / "s.jsonl",
        [
            {"tool": "ask_user", "args": {"question": "What are the busy hours?"}},
            {"tool": "get_schema"},
            *[{"tool": "submit_sql", "args": {"sql": "SELECT 1"}}] * 3,
        ],
    )
    played = birdplay(
        "play", "demo", "cafe/cafe_3", "--mode", "c", "--patience", 0, "--script", script, "--json"
    )
    assert (played["budget"], played["reward"], played["finished"]) == (3, 0, True)
    assert [step["accepted"] for step in played["steps"]] == [True, False, True, True, False]
    assert (played["steps"][0]["route"], played["steps"][0]["budget_left"]) == ("AMB", 2)
    assert "scripted user" in birdplay("play", "demo", "cafe_3", "--script", script)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "absent", "cafe", "SELECT 1"], "no dataset absent"),
        (["sql", "demo", "absent", "SELECT 1"], "no database absent. It has: cafe"),
        (["sql", "demo", "cafe", "SELECT 1", "--timeout", "0"], "time limit"),
        (["import", "absent", "--name", "x"], "absent: there is no such"),
        (["grade", "demo", "absent.jsonl"], "absent.jsonl: cannot be read"),
        (["play", "demo", "cafe", "--script", "{good}"], "no task cafe"),
        (["play", "demo", "cafe_1", "--script", "{good}", "--patience", "-1"], "Patience"),
        (
            ["play", "demo", "cafe_1", "--script", "{bad}"],
            "line 2: ask_user takes the args question",
        ),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(workspace, tmp_path, arguments, message):
    good = write_jsonl(tmp_path / "good.jsonl", [{"tool": "get_schema"}])
    bad = write_jsonl(tmp_path / "bad.jsonl", [{"tool": "get_schema"}, {"tool": "ask_user"}])
    finished = run_birdplay(
        workspace.home, *(each.format(good=good, bad=bad) for each in arguments)
    )
    assert (finished.returncode, finished.stdout) == (2, "")
    assert message in finished.stderr
    assert "Traceback" not in finished.stderr


def test_a_bad_setting_is_named(workspace):
    assert (
        "BIRDPLAY_SQL_TIMEOUT"
        in run_birdplay(workspace.home, "datasets", sql_timeout="soon").stderr
    )


def test_a_port_in_use_is_reported(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = run_birdplay(workspace.home, "--port", taken.getsockname()[1])
    assert finished.returncode == 2
    assert "is in use" in finished.stderr
