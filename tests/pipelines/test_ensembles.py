"""What holds for CHESS, CHASE-SQL and XiYan-SQL alike."""

import itertools

import pytest

from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.registry import SOLVERS
from birdplay.solvers.stages.choice import read_pick
from birdplay.solvers.stages.records import Ending
from tests.model_server import says
from tests.pipelines.ensembles import NAMES, USUAL, counts, played, serve, sql
from tests.support import SHOP_SQLITE, task

SS = {"configuration": "IR+SS+CG"}
ALL = [("chess", {}), ("chess", SS), ("chase", {}), ("xiyan", {})]
STAGES = [
    "keywords divide plan repair tests test",
    "keywords column tables columns divide repair",
    "keywords column invent divide plan synthetic repair judge",
    "keywords columns style repair select",
]
PLACES = f"""{SHOP_SQLITE}
CREATE TABLE schools (code varchar(9) PRIMARY KEY, county text, "Mail Address" text, fundings int);
INSERT INTO schools VALUES ('Alameda', 'Alameda', 'Alameda', 1), ('b', 'Alamedas', 'x', 2),
                           ('c', 'Alameda Bay', 'y', 3), ('d', 'Los Angeles', 'z', 4);
"""


@pytest.fixture(scope="module")
def items(add_sqlite):
    return add_sqlite(task())


def disagreeing():
    """The first query needs a repair, and the second differs from the rest."""
    turns = itertools.chain(["SELECT nothing", "SELECT price FROM items"], itertools.repeat(NAMES))
    return dict.fromkeys(("divide", "plan", "synthetic", "style"), lambda _: sql(next(turns)))


@pytest.mark.parametrize(
    ("pipeline", "options", "stage"),
    [(*own, each) for own, stages in zip(ALL, STAGES, strict=True) for each in stages.split()],
)
def test_an_unreadable_reply_at_any_stage_is_recorded_and_passed_over(
    workspace, items, model_server, pipeline, options, stage
):
    serve(model_server, **disagreeing() | {stage: "I would rather talk of {the weather]."})
    trace = played(workspace, items, f"{pipeline}:m", **options)
    unread = [call for each in trace.stages for call in each.calls if call.problem]
    assert trace.ending is Ending.FINISHED
    assert len(unread) == counts(model_server)[stage] > 0
    no_answer = stage == "style" or (options and stage in ("divide", "repair"))
    assert bool(trace.votes) is not bool(no_answer)


@pytest.mark.parametrize(("pipeline", "options"), ALL)
@pytest.mark.parametrize("reply", [says(""), says("1. Question: SELECT", finish="length")])
def test_a_run_in_which_no_reply_can_be_read_ends(
    workspace, items, model_server, pipeline, options, reply
):
    serve(model_server, **dict.fromkeys(USUAL, reply))
    run = workspace.run(items, agent=f"{pipeline}:m", mode="single", **options)
    assert [each.failure for each in run.results] == ["unusable_replies"]


@pytest.mark.parametrize(("pipeline", "options"), ALL)
def test_with_no_model_it_plays_the_demo(workspace, pipeline, options):
    given = {"mode": "single", "categories": ["query"], "limit": 4, **options}
    assert all(e.reward for e in workspace.run("demo", agent=f"{pipeline}:oracle", **given).results)
    run = workspace.run("demo", agent=f"{pipeline}:scripted", **given)
    assert any(each.reward for each in run.results)
    assert "No model plays" in run.method[-1] and not run.warnings


@pytest.mark.parametrize(("pipeline", "options"), ALL)
def test_on_a_wide_database_it_takes_the_calls_that_it_says(workspace, alien, pipeline, options):
    trace = workspace.traces.plan("alien", "5", f"{pipeline}:oracle", **options)
    trace = workspace.traces.play(trace.id)
    solver, tables = SOLVERS[pipeline], workspace.tables("alien", "alien")
    least, most = solver.calls(solver.options(**options), tables)
    assert trace.ending is Ending.FINISHED
    assert least <= sum(len(each.calls) for each in trace.stages) <= most


@pytest.mark.parametrize("pipeline", ["chess", "chase", "xiyan"])
def test_a_run_says_when_spelling_stands_in_for_embeddings(
    workspace, items, model_server, monkeypatch, pipeline
):
    def said():
        run = workspace.run(items, agent=f"{pipeline}:m", mode="single")
        trace = played(workspace, items, f"{pipeline}:m")
        return ["by their spelling" in " ".join(each) for each in (run.notes, trace.stand_ins)]

    serve(model_server, embed=lambda _: [1, 0])
    assert said() == [True, True]
    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", "small")
    assert said() == [False, False]


def test_only_the_values_near_a_columns_best_are_kept(
    workspace, add_either, model_server, monkeypatch, request
):
    is_sqlite = "sqlite" in request.node.name
    script = (
        {"script": PLACES}
        if is_sqlite
        else {"dumps": {"a.sql": PLACES.replace("id integer", "id serial")}}
    )
    dataset = add_either(task(), **script)

    def found(embed=None):
        keywords = '["in Alameda", "county = \'los angeles\'", "Funding"]'
        serve(model_server, embed, keywords=keywords)
        return played(workspace, dataset, "xiyan:m").stage("Values").output

    values = found()
    assert values.by_column == {("schools", "county"): ["Alameda", "Los Angeles", "Alamedas"]}
    assert values.columns == {"schools": ("county", "fundings")}
    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", "small")
    cosines = {"Alamedas": [0.8, 0.6], "Los Angeles": [0.5, 0.9]}
    values = found(lambda text: cosines.get(text, [1, 0]))
    assert values.by_column == {("schools", "county"): ["Alameda"]}


@pytest.mark.parametrize(
    ("text", "picked"),
    [
        ("A filters, and B does not.\nAnswer: B", "B"),
        ("**Answer:** Query A", "A"),
        ("The answer is a matter of taste, but I choose B.", "B"),
        ("Answer: A? No.\nFinal answer: `B`", "B"),
        ("B", "B"),
        ("Query A is wrong. Query B is the better one.", "B"),
        ("Answer: A\n```sql\nSELECT answer B FROM t\n```", "A"),
        ("A query needs a join.", None),
        ("Query A is correct. Query B is correct.", None),
        ("Answer: C", None),
    ],
)
def test_a_pick_is_read_however_it_is_worded(text, picked):
    if picked:
        assert "AB"[read_pick(Reply(text), ("A", "B"))] == picked
    else:
        with pytest.raises(UnusableReplyError):
            read_pick(Reply(text), ("A", "B"))
