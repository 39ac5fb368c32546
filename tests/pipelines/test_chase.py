"""CHASE-SQL: its three generators, and its tournament."""

import itertools
import re

import pytest

from birdplay.llm.replies import Reply
from birdplay.reporting import top_k
from birdplay.solvers.chase.synthetic import read_examples
from birdplay.solvers.registry import SOLVERS
from tests.pipelines.ensembles import (
    NAMES,
    asked,
    counts,
    played,
    played_with,
    prompt_of,
    serve,
    sql,
)
from tests.support import task

GENERATORS = ("divide", "plan", "synthetic")


@pytest.fixture(scope="module")
def items(add_either):
    return add_either(task())


def test_candidates_that_agree_take_24_calls_and_one_for_each_column(
    workspace, items, model_server
):
    serve(model_server, column=lambda text: "Yes" if "Column: name" in text else "No")
    trace = played(workspace, items, "chase:m")
    assert counts(model_server) == {"keywords": 1, "column": 3, "invent": 2} | dict.fromkeys(
        GENERATORS, 7
    )
    assert trace.chosen.name == "DC1" and trace.longest_chain == 4
    assert sorted("price" in prompt_of(e) for e in asked(model_server, "invent")) == [False, True]
    for request in asked(model_server, "synthetic"):
        assert prompt_of(request).count("How many items are there?") == 2
        assert "price" in prompt_of(request) and request["temperature"] == 0.5


def test_it_takes_at_most_63_fixes_and_420_verdicts(workspace, add_sqlite, model_server):
    numbers, dataset = itertools.count(), add_sqlite(task())

    def fixed(text):
        tried = re.search(r"SELECT (no_*)", text)[1]
        return sql(f"SELECT {next(numbers) if tried == 'no__' else tried + '_'}")

    serve(model_server, **dict.fromkeys(GENERATORS, sql("SELECT no")), repair=fixed)
    played(workspace, dataset, "chase:m", calls_at_once=32)
    assert (counts(model_server)["repair"], counts(model_server)["judge"]) == (63, 420)
    chase = SOLVERS["chase"]
    _, most = chase.calls(chase.options(), workspace.tables(dataset, "shop"))
    assert len(model_server.requests) == most


def test_the_worked_example(workspace, items, model_server):
    winners = {"AC": "C", "CA": "C", "BC": "B", "CB": "C", "AD": "A", "DA": "D"}
    winners |= {"BD": "B", "DB": "D", "CD": "C", "DC": "C"}

    def judge(text):
        pair = "".join(re.findall(r'AS "(\w)"', text))
        return f"Answer: {'AB'[pair.index(winners[pair])]}"

    serve(model_server, **dict.fromkeys(GENERATORS, ""), repair="", judge=judge)
    results = {"A": "id", "B": "id", "C": "name", "D": "price"}
    queries = {name: f'SELECT {each} AS "{name}" FROM items' for name, each in results.items()}
    trace = played(workspace, items, "chase:m", judge_model="tuned")
    trace = played_with(workspace, trace, "Query plan", queries | {"E": "SELECT 1 FROM nope"})
    choice = trace.stage("Choose").output
    assert [each["model"] for each in asked(model_server, "judge")] == ["tuned"] * 10
    assert (choice.scores, choice.chosen) == ({"A": 2, "B": 3, "C": 5, "D": 2}, "C")
    assert choice.reason.endswith("A majority vote picks A, whose result 2 of 4 give.")
    assert trace.stand_ins[0] == "As the judge, tuned stands in for a fine-tuned Gemini 1.5 Flash."
    call = next(each for each in trace.stage("Tournament").calls if each.label == "A against C")
    assert "name text" in trace.prompt_of(call) and "price" not in trace.prompt_of(call)


def test_a_run_reports_the_judge_beside_a_majority_vote(workspace, add_sqlite, model_server):
    def judge(text):
        return "Answer: A" if text.index(NAMES) < text.index("SELECT 'x'") else "Answer: B"

    turns = itertools.chain([NAMES], ["SELECT 'x'"] * 2, itertools.repeat(""))
    serve(model_server, **dict.fromkeys(GENERATORS, lambda _: sql(next(turns))), judge=judge)
    run = workspace.run(add_sqlite(task()), agent="chase:m", mode="single")
    shown = dict(zip(top_k.HEADER, top_k.row(run, []), strict=True))
    assert (shown["Top-1"], shown["Majority vote"]) == ("100.0%", "0.0%")


def test_an_unreadable_verdict_scores_nobody_and_the_earliest_wins_a_tie(
    workspace, items, model_server
):
    serve(model_server, divide=sql("SELECT 1"), plan=sql("SELECT 2"), synthetic="", judge="Both.")
    choice = played(workspace, items, "chase:m").stage("Choose").output
    assert counts(model_server)["judge"] == 14**2 - 2 * 7**2
    assert (set(choice.scores.values()), choice.chosen) == ({6}, "DC1")


@pytest.mark.parametrize(
    "reply",
    [
        Reply(f"Sure.\n\nQuestion: One?\n{sql('SELECT 1')}\n\nQuestion: Two?\n{sql('SELECT 2')}"),
        Reply(
            "1. **Question:** One?\n**SQL:** `SELECT 1`\n2. **Question:** Two?\nSELECT 2\n\nBye."
        ),
        Reply(f"### Question 1: One?\nSQL:\n{sql('SELECT 1')}\nQuestion 2: Two?\nSQL: SELECT 2"),
        Reply(
            "Question: One?\nSELECT 1\nQuestion: Two?\nSELECT 2\nQuestion: 3?\nSELECT", cut_off=True
        ),
    ],
)
def test_examples_are_read_however_they_are_laid_out(reply):
    wanted = (f"Question: One?\n{sql('SELECT 1')}", f"Question: Two?\n{sql('SELECT 2')}")
    assert read_examples(reply, 38) == wanted
