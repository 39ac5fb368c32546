import pytest

from birdplay import InputError
from birdplay.reporting import facts, figures
from birdplay.reporting.slices import LUCKY, Facet
from birdplay.workspace.runs.debugger import Query
from tests.support import eventually, task, write_jsonl

DEAR = "SELECT name FROM items WHERE price > 1.5"
SLIP, OTHER_SLIP = DEAR.replace(">", ">="), DEAR.replace("1.5", "9")


@pytest.fixture
def graded(workspace, add_sqlite, tmp_path):
    """Gives an explained run of four tasks, whose last passes by luck."""
    name = add_sqlite(
        *(task(f"t{n}", DEAR) for n in (1, 2, 3)), task("t4", f"{DEAR} AND price < 9")
    )

    def graded_(*answers):
        texts = enumerate([*answers, f"{DEAR} AND price <= 9"], 1)
        lines = [{"instance_id": f"t{n}", "pred_sqls": [sql]} for n, sql in texts]
        run = workspace.grade(name, write_jsonl(tmp_path / "p", lines))
        assert figures.edits(workspace.runs.get(run.id)) is None
        workspace.explain(run.id)
        return workspace.runs.get(run.id)

    return graded_


def test_failures_are_grouped_by_kind_and_lucky_passes_are_listed(workspace, graded):
    run = graded(SLIP, SLIP, OTHER_SLIP)
    bars = figures.edits(run)
    assert (bars.layout.yaxis.ticktext, bars.data[-1].x) == (("Operator", "Literal"), (2, 1))
    for facet, value, tasks in ((Facet.EDIT, "Literal", ["t3"]), (Facet.LUCK, LUCKY, ["t4"])):
        found = workspace.debugger.find(Query(run.id, facet, value))
        assert [each.attempt.task for each in found] == tasks
    assert facts.luck_sentence(run) == "1 of 1 pass was lucky"


def test_only_tasks_that_every_run_fails_in_one_way_suggest_a_wrong_gold(workspace, graded):
    run, other = graded(SLIP, SLIP, SLIP), graded(SLIP, SLIP.lower(), OTHER_SLIP)
    two, third = (workspace.runs.compare(run, each) for each in (other, graded(DEAR, SLIP, SLIP)))
    assert [each["task"] for each in two.summary["failed_alike"]] == ["t1", "t2"]
    assert [[a.task for a in group] for group in two.failed_alike([third])] == [["t2"] * 3]
    report = workspace.runs.as_html(run, two).decode()
    for said in ("fail in the same way", facts.EDITS_TITLE, "1 of 1 pass was lucky", "`&gt;"):
        assert said in report


def test_a_run_and_its_regrade_are_not_said_to_fail_alike(workspace, graded):
    run = graded(SLIP, SLIP, SLIP)
    assert workspace.runs.compare(run, workspace.regrade(run, disputes=True)).same_answers
    assert not workspace.runs.compare(run, graded(SLIP, SLIP, SLIP)).same_answers


def test_explaining_gives_way_when_its_dataset_is_removed(workspace, add_sqlite, tmp_path):
    name = add_sqlite(*(task(f"t{n}", DEAR) for n in range(20)))
    lines = [{"instance_id": f"t{n}", "pred_sqls": [SLIP]} for n in range(20)]
    job = workspace.explanations.start(workspace.grade(name, write_jsonl(tmp_path / "p", lines)).id)
    assert eventually(lambda: job.progress.done)
    workspace.remove_dataset(name)
    assert job.wait(0) and job.problem is None and name not in workspace.dataset_names()


def test_a_debrief_repairs_the_last_try_only_once_the_session_has_ended(workspace, add_sqlite):
    session = workspace.start_session(add_sqlite(task(gold=DEAR)), "t1")
    for sql in (OTHER_SLIP, SLIP):
        session.act("submit_sql", sql=sql)
    with pytest.raises(InputError, match="gold stays hidden"):
        session.explain()
    session.end()
    assert session.explain().repaired_sql == DEAR
