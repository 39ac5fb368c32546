"""Methods side by side: the same tasks, and figures that agree with the lists behind them."""

import re
from urllib.parse import parse_qsl

import pytest

from birdplay.reporting import method_figures
from birdplay.reporting.costs import Cost
from birdplay.reporting.methods import fields
from birdplay.reporting.slices import Facet
from birdplay.solvers.stages.losses import Loss
from components.debug.attempts import query_of
from components.widgets.chart_markup import markup
from tests.model_server import says
from tests.pipelines.served import GOLD, answering, fenced
from tests.support import run_birdplay, task


def behind(workspace, link):
    return [each.attempt.task for each in workspace.debugger.find(query_of(dict(parse_qsl(link))))]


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
    assert [(e.name, e.accuracy, e.cost(Cost.CALLS), bool(e.among)) for e in most.methods] == [
        ("MAC-SQL · oracle, no model", 1, 1, False),
        ("One shot · m", 0.5, 1, True),
        ("DIN-SQL · m", 0, 4, False),
    ]
    mac, one_shot, din = most.methods
    assert din.run.id == runs[2].id and din.cost(Cost.TOKENS) == 440
    assert din.losses == {Loss.BROKEN: 1, Loss.NEVER_GENERATED: 1}
    assert din.stages_of(Loss.BROKEN) == [("Correct", 1)]
    assert mac.cost(Cost.TOKENS) is None and mac.upper_bound is None
    assert method_figures.choosing(most.methods) is None
    assert [each.x for each in method_figures.against_cost(most.methods, Cost.TOKENS).data] == [
        (110,),
        (440,),
    ]
    assert behind(workspace, din.link(Facet.LOSS, Loss.BROKEN.label)) == ["t1"]
    assert behind(workspace, one_shot.link()) == ["t1", "t2"]


def test_costs_that_lie_far_apart_are_drawn_on_a_log_scale(workspace, add_sqlite, model_server):
    shop, runs = add_sqlite(task()), []
    for model, tokens in (("a", 100), ("b", 1000), ("c", 10_000)):
        (reply := says(fenced(GOLD))).body["usage"] = {"prompt_tokens": tokens}
        model_server.will(reply)
        runs.append(workspace.run(shop, agent=f"mac:{model}", mode="single"))
    html = markup(method_figures.against_cost(fields(runs)[0].methods, Cost.TOKENS).to_dict())
    ticks = {text: place for place, text in re.findall(r'left: ([\d.]+%)">([^<]+)', html)}
    marks = dict(re.findall(r'for ([\d,]+) tokens a task" style="left: ([\d.]+%)', html))
    assert marks == {"100": ticks["100"], "1,000": "50.00%", "10,000": ticks["10,000"]}


def test_each_bar_leads_to_the_tasks_that_it_counts(workspace):
    run = workspace.run("demo", agent="chase:scripted", mode="single", databases=["cafe"])
    ((method,),) = (each.methods for each in fields([run]))
    assert method.upper_bound >= max(method.accuracy, method.majority)
    bars = method_figures.choosing([method]).data[-1]
    for share, link in zip(bars.x, bars.customdata, strict=True):
        assert len(behind(workspace, link)) == pytest.approx(
            share * method.run.task_count, abs=1e-3
        )


def test_an_estimate_starts_no_run(workspace, add_sqlite):
    shop = add_sqlite(task(), task("t2"))
    arguments = workspace.home, "run", shop, "--mode", "single", "--estimate", "--agent"
    assert "and so 8 calls for 2 questions" in run_birdplay(*arguments, "din:m").stdout
    assert "only for a pipeline" in run_birdplay(*arguments, "model:m").stderr
    assert shop not in {each.dataset for each in workspace.runs.all()}
