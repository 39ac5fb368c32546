"""A chart's table holds what it draws, and its figure for a paper cuts no label."""

import csv
import io
import json

from birdplay.reporting import figures, paper
from birdplay.reporting.costs import Cost
from birdplay.reporting.scaling import sweeps
from birdplay.reporting.slices import Facet
from birdplay.runs.attempt import Attempt
from birdplay.runs.run import Run

LONG = "=a database whose name is <b>far</b> too long for any page to show"


def run_of(patience, *rewards):
    results = tuple(
        Attempt(case=str(n), task=str(n), database=LONG, ending="", reward=each, questions=2)
        for n, each in enumerate(rewards)
    )
    fields = {"dataset": "d", "digest": "d", "agent": "scripted", "mode": "a", "patience": patience}
    return Run(id=f"r{patience}", tasks=tuple(e.key for e in results), results=results, **fields)


def rows_of(figure):
    return list(csv.DictReader(io.StringIO(paper.table_csv(figure).decode("utf-8-sig"))))


def test_a_long_label_is_whole_and_stays_text():
    figure = figures.slices(run_of(0, 1, 0), Facet.DATABASE)
    (row,) = rows_of(figure)
    assert (row["Database"], row["Reward"], row["Tasks"]) == (f"'{LONG}", "0.5", "2")
    assert float(row["95% from"]) < 0.5 < float(row["95% to"])
    (label,) = json.loads(paper.for_paper(figure))["layout"]["yaxis"]["ticktext"]
    assert label.replace("<br>", " ") == f"{LONG} (2)".replace("<", "&lt;").replace(">", "&gt;")


def test_each_mark_of_a_series_is_a_row():
    runs = [run_of(0, 0, 0), run_of(3, 1, 0.7)]
    swept = rows_of(figures.patience(sweeps(runs), phase_1=False))
    costed = rows_of(figures.cost(runs, Cost.QUESTIONS))
    for rows in (swept, costed):
        assert [(each["Patience"], each["Reward"]) for each in rows] == [
            ("0", "0.0"),
            ("3", "0.85"),
        ]
