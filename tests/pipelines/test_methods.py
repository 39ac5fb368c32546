"""Methods side by side: the same tasks, and figures that agree with the lists behind them."""

from urllib.parse import parse_qs

import pytest

from birdplay.reporting import method_figures
from birdplay.reporting.costs import Cost
from birdplay.reporting.methods import fields
from birdplay.reporting.slices import Facet
from birdplay.solvers.stages.losses import Loss
from birdplay.workspace.runs.debugger import Query
from tests.model_server import says
from tests.pipelines.served import GOLD, answering, fenced
from tests.support import task


def test_methods_are_compared_on_the_tasks_that_all_answered(workspace, add_sqlite, model_server):
    shop = add_sqlite(task(), task("t2", "SELECT id FROM items"), task("t3", "SELECT 3"))
    two = {"mode": "single", "tasks": ["t1", "t2"]}
    model_server.will(says(fenced(GOLD)))
    runs = [workspace.run(shop, agent="model:m", mode="single")]
    model_server.will(answering(correct=fenced("SELECT 0")))
    runs += [workspace.run(shop, agent=each, **two) for each in ("din:m", "din:m", "mac:oracle")]
    runs += [workspace.run(shop, agent="mac:oracle", mode="single", limit=1)]
    runs += [workspace.run(shop, agent="mac:oracle", mode="c")]
    most, fewer = fields(runs[::-1])
    assert (most.task_count, fewer.task_count) == (2, 1)
    assert [(e.name, e.accuracy, e.cost(Cost.CALLS), e.is_part) for e in most.methods] == [
        ("MAC-SQL · oracle, no model", 1, 1, False),
        ("One shot · m", 0.5, 1, True),
        ("DIN-SQL · m", 0, 4, False),
    ]
    mac, _, din = most.methods
    assert din.run.id == runs[2].id and din.cost(Cost.TOKENS) == 440
    assert din.losses == {Loss.BROKEN: 1, Loss.NEVER_GENERATED: 1}
    assert din.stages_of(Loss.BROKEN) == [("Correct", 1)]
    assert mac.cost(Cost.TOKENS) is None and mac.upper_bound is None
    assert method_figures.choosing(most.methods) is None
    assert [each.x for each in method_figures.against_cost(most.methods, Cost.TOKENS).data] == [
        (110,),
        (440,),
    ]
    lost = workspace.debugger.find(Query(din.run.id, facet=Facet.LOSS, value=Loss.BROKEN.label))
    assert [each.attempt.task for each in lost] == ["t1"]


def test_each_bar_leads_to_the_tasks_that_it_counts(workspace):
    run = workspace.run("demo", agent="chase:scripted", mode="single", databases=["cafe"])
    ((method,),) = (each.methods for each in fields([run]))
    assert method.upper_bound >= max(method.accuracy, method.majority)
    bars = method_figures.choosing([method]).data[-1]
    for share, link in zip(bars.x, bars.customdata, strict=True):
        given = {name: value for name, (value,) in parse_qs(link).items()}
        found = workspace.debugger.find(Query(run.id, facet=Facet(given["by"]), value=given["is"]))
        assert len(found) == pytest.approx(share * method.run.task_count, abs=1e-3)
