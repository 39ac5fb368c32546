"""CHESS in both its configurations."""

import re

import pytest

from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.chess import tester
from birdplay.solvers.stages.outputs import Groups, Matrix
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
from tests.support import SHOP_SQLITE, task

SS = {"configuration": "IR+SS+CG"}
SALES = f"""{SHOP_SQLITE}
CREATE TABLE buyers (id integer PRIMARY KEY, town text, age int);
CREATE TABLE sales (item int REFERENCES items (id), buyer int REFERENCES buyers (id), day text);
"""


@pytest.fixture(scope="module")
def items(add_either):
    return add_either(task())


def test_candidates_that_agree_take_21_calls(workspace, items, model_server):
    serve(model_server, keywords='["Apple"]')
    trace = played(workspace, items, "chess:m")
    assert counts(model_server) == {"keywords": 1, "divide": 10, "plan": 10}
    assert trace.chosen.name == "DC1" and trace.longest_chain == 2
    assert [each["temperature"] for each in model_server.requests] == [0.2, *[0.5] * 20]
    prompts = [prompt_of(each) for each in asked(model_server, "divide")]
    assert len(set(prompts)) > 1 and all("-- Examples: 'apple'" in each for each in prompts)


def test_candidates_that_differ_only_in_order_take_43(workspace, items, model_server):
    serve(model_server, divide=sql(f"{NAMES} ORDER BY 1"), plan=sql(f"{NAMES} ORDER BY 1 DESC"))
    trace = played(workspace, items, "chess:m")
    assert len(model_server.requests) == 43 and trace.longest_chain == 4
    assert trace.stage("Run tests").output.tests[20:] == (tester.FIXED_TEST,)
    (writing,) = asked(model_server, "tests")
    assert writing["temperature"] == 0.8 and "columns: 1" in prompt_of(writing)
    assert "name text" in prompt_of(writing) and "price" not in prompt_of(writing)
    assert {each["temperature"] for each in asked(model_server, "test")} == {0}


def test_with_one_group_the_first_that_runs_is_chosen(workspace, items, model_server):
    serve(model_server, divide=sql("SELECT nope"), repair="It cannot be done.")
    assert played(workspace, items, "chess:m").chosen.name == "QP1"
    assert counts(model_server) == {"keywords": 1, "divide": 10, "plan": 10, "repair": 30}


@pytest.mark.parametrize(
    ("passing", "scores", "winner"),
    [(["AC", "ABC", "D"], [2, 1, 2, 1], "C"), (["AC", "ABC", "D", "A"], [3, 1, 2, 1], "A")],
)
def test_the_worked_example(workspace, items, model_server, passing, scores, winner):
    def verdicts(text):
        passes = re.search(r"# The test\n\n(.*)", text)[1].partition("Passed by ")[2]
        return "\n".join(f"{name}: {'pass' if name in passes else 'fail'}" for name in "DCBA")

    tests = "\n".join(f"- Passed by {each}" for each in passing)
    serve(model_server, divide="", plan="", tests=tests, test=verdicts)
    queries = {"A": "SELECT 1", "B": "SELECT 2", "C": "SELECT 1 + 1", "D": "SELECT 3"}
    trace = played_with(workspace, played(workspace, items, "chess:m"), "Query plan", queries)
    assert trace.stage("Group by result").output.groups == (("A",), ("B", "C"), ("D",))
    assert list(trace.stage("Choose").output.scores.values()) == scores
    assert trace.chosen.name == winner


def test_a_tie_outside_the_largest_group_goes_to_the_first_that_runs():
    matrix = Matrix(
        tests=("t", "u"), candidates=tuple("XABCD"), passes=((1, 1, 0, 0, 1), (1, 0, 0, 0, 0))
    )
    assert tester.most_passes(Groups(groups=(("A",), ("B", "C"), ("D",))), matrix).chosen == "A"


def test_the_selector_prunes_in_three_steps_and_the_generator_sees_no_more(
    workspace, add_sqlite, model_server
):
    serve(
        model_server,
        keywords='["ages"]',
        column=lambda text: "Yes" if re.search("Column: (name|day)", text) else "No",
        columns='{"items": ["name", "price"]}',
    )
    trace = played(workspace, add_sqlite(task(), script=SALES), "chess:m", **SS)
    assert len(model_server.requests) == 9 + 4
    filtered = {"buyers": ("id", "age"), "items": ("id", "name"), "sales": ("item", "buyer", "day")}
    assert trace.stage("Filter columns").output.kept == filtered
    assert trace.stage("Select tables").output.kept == {t: filtered[t] for t in ("buyers", "items")}
    assert trace.stage("Select columns").output.kept == {"items": ("name",)}
    (request,) = asked(model_server, "divide")
    assert "# The tables\n\nCREATE TABLE items (\n  name text\n);\n\n# The q" in prompt_of(request)
    assert request["temperature"] == 0.01
    assert sum("price" in prompt_of(each) for each in asked(model_server, "column")) == 1


def test_the_generator_is_named_as_a_stand_in(workspace, items, model_server):
    serve(model_server)
    assert "prompted m stands in" in played(workspace, items, "chess:m", **SS).stand_ins[0]
    serve(model_server)
    trace = played(workspace, items, "chess:m", generator_model="coder", **SS)
    assert trace.stand_ins[0].startswith("As the generator, coder stands in for a fine-tuned")
    assert [each["model"] for each in model_server.requests] == [*["m"] * 6, "coder"]


def test_only_the_nearest_descriptions_are_shown(workspace, alien, model_server):
    serve(model_server, keywords='["lunar phase"]', divide=sql("SELECT 1"), plan=sql("SELECT 1"))
    trace = workspace.traces.play(workspace.traces.plan("alien", "5", "chess:m").id)
    described = [c for own in trace.stage("Descriptions").output.columns.values() for c in own]
    assert "lunarstage" in described and 5 <= len(described) <= 10
    shown = re.findall(r"\n  (\w+) .* -- (?!Examples)", prompt_of(model_server.requests[-1]))
    assert sorted(shown) == sorted(described)


@pytest.mark.parametrize(
    "text",
    [
        "DC1: pass\nDC10: fail\nQP1: pass",
        "DC1 fails at first sight.\n\n- **QP1**: Passed\n- **DC10**: Failed\n- **dc1**: passes",
        '{"DC10": false, "DC1": true, "QP1": true}',
        "| DC1, QP1 | pass |\n| DC10 | does not pass |",
    ],
)
def test_verdicts_are_paired_by_name(text):
    assert tester.read_verdicts(Reply(text), ("DC1", "DC10", "QP1")) == (True, False, True)


@pytest.mark.parametrize("text", ["pass\nfail", "DC1: pass", "DC1: pass\nDC2: pass or fail"])
def test_each_candidate_needs_a_verdict(text):
    with pytest.raises(UnusableReplyError, match="DC2"):
        tester.read_verdicts(Reply(text), ("DC1", "DC2"))


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Here they are.\n1. It joins.\n2) It sorts."),
        Reply("**Test 1:** It joins.\n**Test 2:** It sorts."),
        Reply('["It joins.", "It sorts."]'),
        Reply("- It joins.\n- It sorts.\n- It gro", cut_off=True),
    ],
)
def test_tests_are_read_from_any_list(reply):
    assert tester.read_tests(reply) == ("It joins.", "It sorts.")


def test_under_a_cap_the_candidates_that_were_paid_for_vote(workspace, items, model_server):
    serve(model_server)
    (result,) = workspace.run(items, agent="chess:m", mode="single", max_calls=6).results
    assert result.reward == 1 and len(model_server.requests) == 6
    serve(model_server)
    trace = played(workspace, items, "chess:m", max_calls=11)
    assert (trace.ending, len(trace.candidates), trace.sql) == ("call_cap", 10, NAMES)
    trace = workspace.traces.play(trace.id)
    assert (trace.ending, len(trace.candidates), len(model_server.requests)) == ("finished", 20, 21)


def test_a_cap_that_leaves_no_query_is_not_blamed_on_the_model(workspace, items, model_server):
    serve(model_server)
    (result,) = workspace.run(items, agent="chess:m", mode="single", max_calls=2, **SS).results
    assert (result.failure, result.diagnosis.loss) == ("no_submission", "cut_short")
