"""XiYan-SQL: M-Schema, its two schemas, its generators and its selector."""

import json
import re

import pytest

from birdplay.solvers.stages.losses import Loss
from birdplay.solvers.stages.outputs import Columns
from birdplay.solvers.xiyan.generators import GENERATORS
from tests.pipelines.ensembles import asked, counts, played, played_with, prompt_of, serve, sql
from tests.support import task

SHOP = """
CREATE TABLE users (id INTEGER PRIMARY KEY, mail VARCHAR(40));
CREATE TABLE orders (user_id INTEGER REFERENCES users (id), day DATE, note TEXT);
INSERT INTO users VALUES (1, 'a@b.org'), (2, NULL), (3, NULL), (4, NULL);
INSERT INTO orders VALUES (2, '2024-01-05', 'gift'), (NULL, '2024-02-01', NULL),
                          (1, NULL, 'leave it at the back door');
"""
USERS = """# Table: users
[
(id:INTEGER, Primary Key, Examples: [1, 2, 3]),
(mail:VARCHAR, contact)
]"""
ORDERS = """# Table: orders, sales
[
(user_id:INTEGER, Examples: [2, 1]),
(day:DATE, Examples: [2024-01-05]),
(note:TEXT, Examples: [gift])
]"""


@pytest.fixture(scope="module")
def items(add_either):
    return add_either(task())


def tables_in(request):
    return re.search(r"(?s)# The tables\n\n(.*?)\n\n", prompt_of(request))[1]


def test_the_worked_example_of_m_schema(workspace, add_dataset, add_sqlite, model_server):
    wanted = (
        f"【DB_ID】 shop\n【Schema】\n{ORDERS}\n{USERS}\n【Foreign keys】\norders.user_id=users.id"
    )
    dump = f"{SHOP} COMMENT ON TABLE orders IS 'sales';"
    own = task(gold="SELECT 1")
    dataset = add_dataset(own, dumps={"a.sql": dump}, meanings={"shop|users|mail": "contact"})
    serve(model_server, keywords="[]", columns='{"orders": ["note"]}', style=sql("SELECT 1"))
    played(workspace, dataset, "xiyan:m")
    assert tables_in(asked(model_server, "columns")[0]) == wanted
    assert "【Foreign keys】" not in tables_in(asked(model_server, "style")[0])
    model_server.requests.clear()
    played(workspace, add_sqlite(own, script=SHOP), "xiyan:m")
    undescribed = wanted.replace(", sales", "").replace(", contact", "")
    assert tables_in(asked(model_server, "columns")[0]) == undescribed


def test_candidates_that_agree_take_13_calls_on_two_schemas(workspace, items, model_server):
    def columns(text):
        return json.dumps({"items": ["name" if "(name:" in text else "price"]})

    serve(model_server, columns=columns)
    trace = played(workspace, items, "xiyan:m", generator_model="tuned")
    assert counts(model_server) == {"keywords": 1, "columns": 2, "style": 10}
    assert trace.stage("Schema 1").output.kept == {"items": ("id", "name")}
    assert trace.stage("Schema 2").output.kept == {"items": ("id", "name", "price")}
    written = asked(model_server, "style")
    assert len(set(map(prompt_of, written))) == 10
    assert sum("(price:" in prompt_of(each) for each in written) == 5
    assert sorted(each["model"] for each in written) == ["m"] * 2 + ["tuned"] * 8
    assert {each["temperature"] for each in model_server.requests} == {0}


@pytest.mark.parametrize(
    ("stage", "loss"), [("Schema 1", Loss.PRUNED), ("Schema 2", Loss.NEVER_GENERATED)]
)
def test_a_column_is_pruned_only_if_neither_schema_has_it(
    workspace, items, model_server, stage, loss
):
    serve(model_server, style=sql("SELECT id FROM items"))
    traces, trace = workspace.traces, played(workspace, items, "xiyan:m")
    serve(model_server, columns='{"items": ["price"]}', style=sql("SELECT id FROM items"))
    copy = traces.play(traces.edit(trace.id, stage, Columns(kept={"items": ["id"]})).id)
    found = traces.review(copy).diagnosis
    assert (found.loss, stage in found.stages) == (loss, loss is Loss.PRUNED)


def test_each_is_refined_once_by_its_own_generator_in_24_calls(workspace, items, model_server):
    def refined(text):
        return sql("SELECT 1" if GENERATORS[1].style in text else "SELECT 2 WHERE 1 = 0")

    serve(model_server, style=sql("SELECT nope"), repair=refined, select="Answer: 9")
    trace = played(workspace, items, "xiyan:m", generator_model="tuned", selector_model="small")
    assert len(model_server.requests) == 24 and model_server.requests[-1]["model"] == "small"
    assert [each.model for each in trace.stage("Refine").calls] == (["tuned"] * 4 + ["m"]) * 2
    assert trace.chosen.name == "Stepwise 1"


@pytest.mark.parametrize(
    ("results", "shown", "chosen"),
    [("xyyxy", "bcead", "c"), ("xyyxz", "dce", "c"), ("xxxxx", "", "e")],
)
def test_the_worked_example(workspace, items, model_server, results, shown, chosen):
    serve(model_server, style="", select="Answer: 2")
    lengths = zip("abcde", results, (50, 40, 30, 20, 10), strict=True)
    queries = {name: "SELECT".ljust(length - 3) + f"'{result}'" for name, result, length in lengths}
    sources = {name: each.name for name, each in zip("abcde", GENERATORS, strict=True)}
    trace = played(workspace, items, "xiyan:m")
    trace = played_with(workspace, trace, "Generate on schema 1", queries, sources)
    assert trace.stage("Select").output.shown == tuple(shown) and trace.chosen.name == chosen
    assert counts(model_server)["select"] == bool(shown)


def test_a_column_scores_by_its_table_and_its_keyword(
    workspace, add_sqlite, model_server, monkeypatch
):
    def embed(text):
        number = re.fullmatch(r"c(\d+)", text)
        return [1, int(number[1]) / 10] if number else [1, 9] if text.startswith("far") else [1, 0]

    columns = ", ".join(f"c{n} int" for n in range(12))
    script = f"CREATE TABLE far ({columns}); CREATE TABLE near ({columns}, PRIMARY KEY (c11));"
    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", "small")
    serve(model_server, embed, keywords='["one"]', style=sql("SELECT 1"))
    trace = played(workspace, add_sqlite(task(gold="SELECT 1"), script=script), "xiyan:m")
    kept = {"near": (*(f"c{n}" for n in range(10)), "c11")}
    assert trace.stage("Retrieve columns").output.kept == kept
