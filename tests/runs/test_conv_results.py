import itertools
import json
import shutil

import pytest

from birdplay import InputError
from birdplay.importing.results import are_results, read_results
from birdplay.importing.uploads import transfer_folder
from birdplay.runs.claims import recount
from tests.support import read_jsonl, run_birdplay, task, write_jsonl

RIGHT, WRONG, BROKEN = "SELECT name FROM items", "SELECT 'x'", "SELECT nam FROM items"
COUNT = "SELECT count(*) FROM items"
STAGES = ["sql_results", "sql_results_debug", "sql_results_fu", "sql_results_fu_debug"]
# Each task's questions, its submissions, and what those earn.
STORIES = {
    "first": (1, [RIGHT, COUNT], 1.0),
    "retried": (2, [BROKEN, RIGHT, COUNT], 0.8),
    "retried_twice": (0, [WRONG, RIGHT, WRONG, COUNT], 0.7),
    "follow_up_retried": (0, [RIGHT, WRONG, COUNT], 0.9),
    "follow_up_failed": (1, [RIGHT, WRONG, WRONG], 0.7),
    "failed": (1, [WRONG, WRONG], 0.0),
}
TASKS = [task(name, follow_up={"query": "Count them.", "sol_sql": [COUNT]}) for name in STORIES]


def write_run(folder, names=tuple(STORIES), prompts=True):
    """The files that the pipeline leaves, with its habit of listing all where none is due."""
    folder.mkdir(parents=True)
    lines = {each["instance_id"]: {**each, "max_turn": 3} for each in TASKS}
    lines = {name: lines[name] for name in names}
    replies, routes = (json.loads(json.dumps(lines)) for _ in range(2))
    left = {name: list(STORIES[name][1]) for name in names}

    def turn(line, told, said):
        number = line["final_turn"] = line.get("final_turn", 0) + 1
        line[f"prediction_turn_{number}"] = said
        if prompts:
            before = line.get(f"prompt_turn_{number - 1}", "The schema.")
            line[f"prompt_turn_{number}"] = f"{before}\n\n### Turn {number}: \n{told}\n- You: "

    for name, line in lines.items():
        for number in range(1, STORIES[name][0] + 1):
            turn(line, "# Format", f"Unclear. <s>Which {number}?</s>")
            replies[name][f"prediction_turn_{number}"] = f"All {number}.</s>"
            routes[name][f"prediction_turn_{number}"] = '<s>labeled("things")</s>'
            if prompts:
                line[f"prompt_turn_{number}"] += f"Which {number}?\n- User: All {number}."
    told = ["# Format", *["# Your sql may have problem.", "# Here is a follow up question."] * 2]
    status = {}
    for number, stage in enumerate(STAGES):
        due = [n for n, was in status.items() if was == ("success" if number == 2 else "failed")]
        for name in due if number else lines:
            if left[name]:
                lines[name]["sql"] = sql = left[name].pop(0)
                turn(lines[name], told[number], f"Now. <t>```postgresql\n{sql}\n```</t>")
        listed = due if number > 1 and due else list(lines)
        records = [{**lines[n], "pred_sqls": [lines[n]["sql"]]} for n in listed]
        write_jsonl(folder / f"{stage}.jsonl", records)
        for each in records:
            passed = each["sql"] == (COUNT if number > 1 else RIGHT)
            error = '[exec_err_flg] - Execution_Error: no column "nam"' * (each["sql"] == BROKEN)
            each |= {"status": "success" if passed else "failed", "error_msg": error}
        write_jsonl(folder / f"{stage}_output_with_status.jsonl", records)
        status = {each["instance_id"]: each["status"] for each in records}
    for name, each in {"system": lines, "user_1": routes, "user_2": replies}.items():
        write_jsonl(folder / f"{name}_interaction.jsonl", each.values())
    return folder


def counted(path):
    file = read_results(path)
    return {each.task: recount(each, file.mode) for each in file.claims}, file.notes


def test_the_folder_reads_as_a_run(workspace, add_dataset, tmp_path):
    folder = write_run(tmp_path / "results" / "patience_3" / "gpt-x")
    command = ("import-run", folder, "--dataset", add_dataset(*TASKS), "--json")
    told = json.loads(run_birdplay(workspace.home, *command).stdout)
    assert {e["task"]: e["reward"] for e in told["sessions"]} == {
        name: story[2] for name, story in STORIES.items()
    }
    run = workspace.runs.get(told["run"])
    assert (run.mode, run.agent, run.patience, run.warnings) == ("c", "model:gpt-x", 3, [])
    assert [each.questions for each in run.results] == [each[0] for each in STORIES.values()]
    assert [each.failure for each in run.results] == [None] * 4 + ["values"] * 2
    transcript = workspace.debugger.case(run.results[1].case).transcript
    assert (transcript.request, transcript.follow_up) == ("Show me the things.", "Count them.")
    assert [(*t.args.values(), t.observation, t.budget_left) for t in transcript.turns] == [
        ("Which 1?", "All 1.", 2),
        ("Which 2?", "All 2.", 1),
        (BROKEN, 'SQL failed Phase 1. SQL error: no column "nam"', 1),
        (RIGHT, "Phase 1 correct!", 1),
        (COUNT, "Phase 2 correct!", 1),
    ]
    first, *_, last = transcript.turns
    assert (first.thought, first.route, first.subject) == ("Unclear.", "AMB", "things")
    assert last.thought == "Now."
    (tmp_path / "again").write_bytes(workspace.runs.as_adk(run))
    assert workspace.runs.import_file(tmp_path / "again").reward == run.reward


def test_a_zip_a_parent_and_any_one_file_give_the_same_run(tmp_path):
    folder = write_run(tmp_path / "results" / "patience_3" / "gpt-x")
    archive = tmp_path / shutil.make_archive(tmp_path / "run", "zip", tmp_path / "results")
    whole, _ = counted(folder)
    for path in (archive, tmp_path / "results", *folder.iterdir()):
        assert are_results(path) and counted(path)[0] == whole


@pytest.mark.parametrize("prompts", [True, False])
@pytest.mark.parametrize("names", [tuple(STORIES), ("first", "failed"), ("failed",)])
def test_whichever_verdicts_are_missing_no_task_gains_or_loses_unannounced(
    tmp_path, names, prompts
):
    whole = write_run(tmp_path / "whole", names, prompts)
    for number, kept in enumerate(itertools.product([True, False], repeat=5)):
        if not any(kept[:4]) or not (prompts or kept[0]):
            continue
        (folder := tmp_path / str(number)).mkdir()
        files = [f"{each}_output_with_status" for each in STAGES] + ["system_interaction"]
        for name in itertools.compress(files, kept):
            shutil.copy(whole / f"{name}.jsonl", folder)
        found, notes = counted(folder)
        for name, each in found.items():
            assert not each.flags, (kept, name)
            assert each.reward <= STORIES[name][2], (kept, name)
            assert each.reward == STORIES[name][2] or notes, (kept, name)
        assert not (all(kept[:4]) and notes)


def test_the_last_stage_alone_tells_what_came_before(tmp_path):
    name = "sql_results_fu_output_with_status.jsonl"
    shutil.copy(write_run(tmp_path / "whole") / name, tmp_path)
    turns = counted(tmp_path / name)[0]["retried"].transcript.turns
    assert [(*each.args.values(), each.passed) for each in turns[2:]] == [
        (BROKEN, False),
        (RIGHT, True),
        (COUNT, True),
    ]
    assert [each.observation for each in turns[:2]] == ["All 1.", "All 2."]


def test_uploaded_files_that_were_cut_down_still_fit_together(tmp_path):
    whole, _ = counted(folder := write_run(tmp_path / "run", prompts=False))
    replies = [
        {name: value for name, value in each.items() if name.startswith(("instance", "prediction"))}
        for each in read_jsonl(folder / "user_2_interaction.jsonl")
    ]
    write_jsonl(folder / "user_2_interaction.jsonl", replies)
    with transfer_folder() as uploads:
        for each in folder.iterdir():
            shutil.copy(each, uploads / f"{each.stem} (1).JSONL")
        assert (counted(uploads)[0], read_results(uploads).source) == (whole, "11 files")


def test_a_file_beyond_the_limit_for_text_is_read_line_by_line(tmp_path, monkeypatch):
    whole, _ = counted(folder := write_run(tmp_path / "run"))
    monkeypatch.setattr("birdplay.importing.readers.conv_files.MAX_TEXT_FILE_BYTES", 3000)
    assert counted(folder)[0] == whole


def test_predictions_that_the_evaluator_judged_are_a_single_turn(workspace, tmp_path):
    lines = [
        task(name) | {"pred_sqls": [RIGHT], "status": status, "error_msg": ""}
        for name, status in [("t1", "success"), ("t2", "failed")]
    ]
    run = workspace.runs.import_file(write_jsonl(tmp_path / "mine_output_with_status.jsonl", lines))
    assert (run.mode, run.reward, run.warnings) == ("single", 0.5, [])


def test_what_is_not_one_judged_run_is_refused(tmp_path):
    first, _ = write_run(tmp_path / "a"), write_run(tmp_path / "b")
    with pytest.raises(InputError, match=r"several runs \(a, b\)"):
        read_results(tmp_path)
    write_jsonl(first / "sql_results_fu_output_with_status.jsonl", [task() | {"status": "ok"}])
    with pytest.raises(InputError, match=r"fu_output_with_status.jsonl, line 1: status"):
        read_results(first)
    for each in first.glob("*status*"):
        each.unlink()
    with pytest.raises(InputError, match="no verdicts"):
        read_results(first)
    assert not are_results(first / "sql_results.jsonl")
