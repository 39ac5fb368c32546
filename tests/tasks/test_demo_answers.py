import json
import re
import shutil

import pytest

from birdplay import Workspace
from birdplay.importing import library
from birdplay.tasks.dataset import DEMO, DEMO_FOLDER, Dataset
from birdplay.tasks.demo_answers.merging import FOLDER

DATASET = Dataset.read(DEMO, DEMO_FOLDER, trust_tests=True)
each_task = pytest.mark.parametrize("task", DATASET.tasks, ids=lambda task: task.instance_id)


def answers_of(dataset):
    return [task.phase(number).written_answers for task in dataset.tasks for number in (1, 2)]


def test_every_answer_is_for_phases_that_exist():
    known = {task.instance_id + phase for task in DATASET.tasks for phase in ("", "/1", "/2")}
    answers = [each for path in FOLDER.glob("*.json") for each in json.loads(path.read_bytes())]
    assert answers and {name for each in answers for name in each["for"]} <= known


@each_task
def test_each_phase_has_whole_statements_for_questions_that_differ(task):
    for number in (1, 2):
        answers = task.phase(number).written_answers
        questions = [question for each in answers for question in each.questions]
        assert len(answers) >= 8 and len(questions) == len(set(questions))
        for each in answers:
            assert len(each.questions) >= 2
            assert not re.search(r"^(Yes|No)[,.]|SELECT|WHERE|[=<>*]", each.answer)


@each_task
def test_the_answers_settle_each_costly_ambiguity_and_name_no_other(task):
    first, second = ({each.term for each in task.phase(n).written_answers} - {""} for n in (1, 2))
    assert (first, second) == ({each.term for each in task.costly_ambiguities}, set())


def test_an_export_holds_the_answers_in_its_tasks(workspace, tmp_path):
    workspace.export_dataset(DEMO, tmp_path / "out")
    exported = Dataset.read(DEMO, tmp_path / "out", trust_tests=True)
    assert answers_of(exported) == answers_of(DATASET)


def test_a_home_from_before_the_answers_gains_them_and_keeps_its_work(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(library, "DEMO_FOLDER", shutil.copytree(DEMO_FOLDER, tmp_path / DEMO))
        with Workspace(tmp_path / "home") as workspace:
            assert not any(answers_of(workspace.dataset(DEMO)))
            session = workspace.start_session(DEMO, "cafe_3").id
            run = workspace.run(DEMO, agent="scripted", tasks=["cafe_3"])
            workspace.annotations(DEMO).dispute("cafe_3", "Ann", "The rush lasts until ten.")
    with Workspace(tmp_path / "home") as workspace:
        assert run.digest == workspace.dataset(DEMO).digest
        assert [each.annotator for each in workspace.annotations(DEMO).disputes()] == ["Ann"]
        (resumed := workspace.session(session)).act("ask_user", question="Do weekends count?")
        assert resumed.started.task == DATASET.task("cafe_3")
