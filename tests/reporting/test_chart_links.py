"""Every mark of every chart leads to its own tasks, or is not drawn as a link."""

import inspect
import pkgutil
import re
from html import unescape
from importlib import import_module
from urllib.parse import parse_qsl

import plotly.graph_objects as go
import pytest

import birdplay.reporting
from birdplay.metrics.scores import Technique
from birdplay.reporting import figures, method_figures, trial_figures
from birdplay.reporting.costs import Cost
from birdplay.reporting.methods import fields
from birdplay.reporting.plotting import plot
from birdplay.reporting.scaling import sweeps
from birdplay.reporting.slices import Facet
from components.debug.attempts import query_of, visible_cases
from components.widgets.chart_markup import markup
from tests.morph.conftest import LIBRARY
from tests.support import task, write_jsonl

_LEFT_OUT = ("plotting", "paper", "study", "training_figures")


def charts():
    """The public functions that draw one. The study's have their own tests, and a training's no tasks."""
    for each in pkgutil.iter_modules(birdplay.reporting.__path__):
        if each.name not in _LEFT_OUT:
            module = import_module(f"birdplay.reporting.{each.name}")
            for name, function in inspect.getmembers(module, inspect.isfunction):
                draws = "Figure" in str(inspect.signature(function).return_annotation)
                if draws and function.__module__ == module.__name__ and name[0] != "_":
                    yield function


def marks(workspace, figure):
    """Each mark's label, and the attempts that Debug lists for its link."""
    found = re.findall(r'<a class="point(.*?)aria-label="(.*?)"', str(markup(figure.to_dict())))
    assert found
    for target, label in found:
        given = dict(parse_qsl(unescape(re.search(r'href="Debug\?(.*?)"', target)[1])))
        yield unescape(label), [e.attempt for e in visible_cases(workspace, query_of(given))]


def test_every_mark_lists_the_tasks_that_it_counts(workspace, add_dataset, name, tmp_path):
    golds = {"a": "SELECT reader FROM loan", "b": f"SELECT '{name}' FROM book"}
    source = add_dataset(*(task(*each) for each in golds.items()), dumps={"a.sql": LIBRARY})
    mutation = workspace.morphs.joins(source, name, filter="sqlmorph", max_isomorphic=2)
    for dataset in (source, *mutation.datasets):
        tasks = workspace.dataset(dataset).tasks
        wrong = [{"instance_id": t.instance_id, "pred_sqls": ["SELECT 'Cy'"]} for t in tasks]
        graded = workspace.grade(dataset, write_jsonl(tmp_path / "wrong.jsonl", wrong))
    workspace.explain(graded)
    graded = workspace.runs.get(graded.id)
    played = workspace.run("demo", agent="scripted", tasks=["cafe_1", "cafe_2"], trials=2)
    searched = workspace.run("demo", agent="chase:scripted", mode="single", databases=["cafe"])
    methods = fields([searched])[0].methods
    said = {
        # What to draw it of, and where a mark's label gives the number of its tasks.
        figures.funnel: ((played,), r": (\d+) ·"),
        figures.causes: ((graded,), r": (\d+)$"),
        figures.edits: ((graded,), r": (\d+)$"),
        figures.slices: ((played, Facet.AMBIGUITY), r"on (\d+) tasks"),
        figures.overlap: ((graded, list(Technique)[-2]), r"^(\d+) at"),
        figures.ex_by_join_count: ((workspace.morphs.report(name),), r"of (\d+)$"),
        figures.spending: ((played,), None),
        figures.patience: ((sweeps([played]),), None),
        figures.cost: (([played], next(c for c in Cost if c.of(played))), None),
        method_figures.against_cost: ((methods, Cost.CALLS), None),
        method_figures.choosing: ((methods,), None),
        trial_figures.curves: ((played,), None),
    }
    assert set(charts()) == set(said), "A new chart needs a row here."
    for draw, (arguments, count) in said.items():
        options = {"phase_1": True} if draw is figures.patience else {}
        for label, listed in marks(workspace, draw(*arguments, **options)):
            counts = {len(listed), len({each.key for each in listed})}
            assert listed and (not count or int(re.search(count, label)[1]) in counts), label
    workspace.morphs.remove(mutation)


def test_a_mark_needs_a_link_and_one_without_tasks_is_drawn_as_none():
    def drawn(**links):
        trace = go.Scatter(x=[1, 2], y=[1, 2], mode="markers", hovertext="", **links)
        trace.marker = {"size": 9, "color": "red"}
        return markup(plot([trace], {"title": "x"}, {"title": "y"}).to_dict())

    assert drawn(customdata=["run=1", ""]).count("href=") == 1
    for links in ({}, {"customdata": ["run=1"]}):
        with pytest.raises(ValueError, match="Each mark needs a link"):
            drawn(**links)
