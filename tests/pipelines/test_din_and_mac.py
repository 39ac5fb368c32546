"""DIN-SQL and MAC-SQL, stage by stage, against a model server on loopback."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from birdplay.db.catalog import Table, TableColumn
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.din import replies
from birdplay.solvers.mac import selection
from birdplay.solvers.stages.replies import read_query
from tests.model_server import says
from tests.pipelines.served import GOLD, answering, fenced, played, prompt_of, stage_of
from tests.support import SHOP_SQLITE, task

WIDE = f"""{SHOP_SQLITE}
CREATE TABLE wide (c1 int PRIMARY KEY, c2 int, c3 int, c4 int, c5 int, c6 int, c7 int, c8 int,
                   c9 int REFERENCES items (id), c10 int);
CREATE TABLE people (paid text, "Home Town" text, day date, age int, kids int, contact text,
                     page text, story text, email text, gone text);
INSERT INTO people (paid, "Home Town", day, age, kids) VALUES
  {", ".join(f"('p', 'town {max(n, 5)}', '2024-01-{max(n, 2):02}', {n}, {n % 2})" for n in range(12))};
INSERT INTO people (paid, day, kids, contact, page, story, email) VALUES
  ('p', '2024-01-02', 0, 'a@b.org', 'see https://b.org', '{"x" * 51}', 'none');
"""


@pytest.fixture(scope="module", params=["postgres", "sqlite"])
def wide(request, add_dataset, add_sqlite):
    if request.param == "sqlite":
        return add_sqlite(task(), script=WIDE)
    return add_dataset(task(), dumps={"a.sql": WIDE.replace("id integer", "id serial")})


@pytest.fixture(scope="module")
def small(add_sqlite):
    return add_sqlite(task())


def stages(server):
    return list(map(stage_of, server.requests))


def table(*names):
    columns = (TableColumn(str(each), "int", True, False, None, str(each)) for each in names)
    return Table("main", "t", "t", False, tuple(columns))


@pytest.mark.parametrize(
    ("said", "generator"),
    [
        ("It is not nested.\nClass: EASY", "easy"),
        ('**Label:** "non_nested"', "non_nested"),
        ("Non-nested.", "non_nested"),
        ("Sub-questions:\n1. Which, if any, are cheap?\nClass: NESTED", "nested"),
        ("Hard to say.", "nested"),
    ],
)
def test_din_makes_four_calls_and_generates_as_the_class_needs(
    workspace, wide, model_server, said, generator
):
    model_server.will(answering(classify=said))
    trace = played(workspace, wide, "din:m")
    assert stages(model_server) == ["link", "classify", generator, "correct"]
    assert {each["temperature"] for each in model_server.requests} == {0}
    prompts = list(map(prompt_of, model_server.requests))
    assert all("CREATE TABLE wide" in each and "3 | cherry | 4" in each for each in prompts)
    assert [("Links: [items.name]" in each) for each in prompts] == [False, True, True, False]
    assert ("- Which, if any, are cheap?" in prompts[2]) == ("cheap" in said)
    assert (trace.sql, trace.usage.calls, trace.longest_chain) == (GOLD, 4, 4)


def test_din_corrects_blindly_and_keeps_line_breaks(workspace, small, model_server):
    model_server.will(answering(easy=fenced("SELECT nmae\nFROM items"), correct="It is right."))
    trace = played(workspace, small, "din:m")
    assert trace.sql == "SELECT nmae\nFROM items"
    assert trace.sql in (asked := prompt_of(model_server.requests[-1]))
    assert trace.results[trace.sql].error not in asked


def test_links_are_not_split_inside_values(workspace, wide, model_server):
    links = (
        """[people."Home Town", Wide.C9 = items.id, 'Vik, [North]', O'Brien, f(a, b), no.such]"""
    )
    model_server.will(answering(link=f"Links: [x]\nOn second thought:\n**Schema_links:** {links}."))
    found = played(workspace, wide, "din:m").stage("Link").output
    assert found.kept == {"items": ("id",), "people": ('"Home Town"',), "wide": ("c9",)}
    assert found.links == ("Wide.C9 = items.id", "'Vik, [North]'", "O'Brien", "f(a, b)", "no.such")


@pytest.mark.parametrize(
    ("widths", "skipped"),
    [((7, 6), True), ((6,) * 5, True), ((7, 7), False), ((6,) * 6, False)],
)
def test_the_selector_is_skipped_for_a_small_schema(
    workspace, add_sqlite, model_server, widths, skipped
):
    script = "".join(
        f"CREATE TABLE t{n} ({', '.join(f'c{c} int' for c in range(width))});"
        for n, width in enumerate(widths)
    )
    dataset = add_sqlite(task(gold="SELECT 1"), script=script)
    model_server.will(answering(decomposer=fenced("SELECT 1")))
    assert played(workspace, dataset, "mac:m").stage("Selector").skipped == skipped
    assert stages(model_server) == ["selector"] * (not skipped) + ["decomposer"]


@pytest.mark.parametrize(
    ("verdict", "kept"),
    [
        (["c7"], "c1 c7 c9 c2 c3 c4"),
        (["wide.C7", "nothing", 3], "c1 c7 c9 c2 c3 c4"),
        ("drop_all", "c1 c2 c3 c4 c5 c6"),
        ("keep_all", "c1 c2 c3 c4 c5 c6 c7 c8 c9 c10"),
        ({"what": "else"}, "c1 c2 c3 c4 c5 c6 c7 c8 c9 c10"),
    ],
)
def test_what_the_selector_keeps_is_what_the_decomposer_sees(
    workspace, wide, model_server, verdict, kept
):
    model_server.will(answering(selector=json.dumps({"Wide": verdict, "items": ["name"]})))
    found = played(workspace, wide, "mac:m").stage("Selector").output.kept
    assert (found["wide"], found["items"]) == (tuple(kept.split()), ("id", "name"))
    assert len(found["people"]) == 10
    shown = prompt_of(model_server.requests[1]).split("Table wide\n")[1].split("\n\n")[0]
    assert [line.split()[1] for line in shown.splitlines()] == kept.split()


def test_macs_schema_shows_the_commonest_values_of_fit_columns(workspace, wide, model_server):
    model_server.will(answering())
    played(workspace, wide, "mac:m")
    asked = prompt_of(model_server.requests[0])
    lines = (line.partition(" Values: ") for line in asked.splitlines())
    assert {column.split(" (")[0][2:]: values for column, _, values in lines if values} | {
        "name": "",
        "price": "",
    } == {
        "name": "",
        "price": "",
        '"Home Town"': "NULL, 'town 5', 'town 10', 'town 11', 'town 6', 'town 7', 'town 8'",
        "day": "'2024-01-02'",
        "kids": "0, 1",
    }
    assert "Foreign keys\n- wide.c9 = items.id" in asked


@pytest.mark.parametrize(
    ("sql", "complaint"),
    [
        ("SELECT error FROM items", "The database refused it"),
        ("SELECT name FROM items WHERE id > 9", "no rows"),
        ("SELECT nullif(id, 3) FROM items", "hold NULL"),
        ("SELECT nullif(age, 5) FROM people WHERE age >= 0 ORDER BY age", None),
        ("SELECT 'error'", None),
    ],
)
def test_what_the_refiner_rewrites(workspace, wide, model_server, sql, complaint):
    model_server.will(answering(decomposer=f"1. {fenced('SELECT 0')}\n2. {fenced(sql)}"))
    trace = played(workspace, wide, "mac:m")
    assert stages(model_server) == ["selector", "decomposer"] + ["refiner"] * bool(complaint)
    assert [each.sql for _, each in trace.lineage("Query")] == [sql] + [GOLD] * bool(complaint)
    assert not complaint or complaint in prompt_of(model_server.requests[-1])
    assert {each["temperature"] for each in model_server.requests} == {0.1}


def test_the_third_rewrite_stands(workspace, wide, model_server):
    tries = [fenced(f"SELECT wrong{n} FROM items") for n in range(5)]
    model_server.will(answering(decomposer=tries[0], refiner=tries[1:]))
    trace = played(workspace, wide, "mac:m")
    assert (trace.sql, trace.chosen.repairs) == ("SELECT wrong3 FROM items", 3)
    assert len(model_server.requests) == trace.longest_chain == 5


def test_on_spider_only_errors_are_refined(workspace, add_sqlite, model_server):
    model_server.will(answering(decomposer=fenced("SELECT NULL")))
    assert played(workspace, add_sqlite(task(scoring="spider")), "mac:m").sql == "SELECT NULL"


def test_a_query_that_times_out_is_kept(open_workspace, small, model_server):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n"
    model_server.will(answering(decomposer=fenced(endless)))
    trace = played(open_workspace(sql_timeout=0.2), small, "mac:m")
    assert (trace.sql, len(model_server.requests)) == (endless, 1)


UNREADABLE = [
    says(""),
    says("I cannot help with that."),
    says('Links: [a, {"items": [\n```sql\nSELECT name FR', finish="length"),
    says("```python\nprint('\0 \ud800')\n```"),
]


@pytest.mark.parametrize(
    ("pipeline", "stage", "named", "calls", "sql"),
    [
        ("din", "link", "Link", 4, GOLD),
        ("din", "classify", "Classify", 4, GOLD),
        ("din", "easy", "Generate", 4, GOLD),
        ("din", "correct", "Correct", 4, GOLD),
        ("mac", "selector", "Selector", 3, GOLD),
        ("mac", "decomposer", "Decomposer", 2, None),
        ("mac", "refiner", "Refiner", 5, "SELECT nothing"),
    ],
)
def test_an_unreadable_reply_is_recorded_and_the_pipeline_goes_on(
    workspace, wide, model_server, pipeline, stage, named, calls, sql
):
    for reply in UNREADABLE:
        model_server.will(answering(**{"decomposer": fenced("SELECT nothing"), stage: reply}))
        trace = workspace.traces.get(played(workspace, wide, f"{pipeline}:m").id)
        assert (trace.ending, trace.usage.calls, trace.sql) == ("finished", calls, sql)
        assert trace.stage(named).calls[0].problem


PIECES = ["Links:", "Class:", "Sub-questions:", "NESTED", "```sql\n", "```", "SELECT", '{"t":']


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*PIECES, *"[](){}'\",=-\n 1a"]), max_size=14).map("".join))
def test_a_reader_gives_something_or_says_why_not(text):
    def read_selection(reply):
        return selection.read(reply, [table("a")])

    for read in (replies.read_links, replies.read_class, read_query, read_selection):
        try:
            assert read(Reply(text)) is not None
        except UnusableReplyError as error:
            assert str(error).endswith(".")
