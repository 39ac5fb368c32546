import json
import re
from itertools import combinations

import networkx as nx
import pytest
import sqlglot

from birdplay import InputError
from birdplay.morph.joins.graphs import shape
from birdplay.morph.records import Fate
from birdplay.tasks.readings import options, sql_of
from tests.model_server import says
from tests.support import run_birdplay, task, write_jsonl


def as_in_the_paper(workspace, source, name, **options):
    return workspace.morphs.joins(source, name, filter="sqlmorph", **options)


def clauses(mutation, *fates):
    found = (each.after.sql for each in mutation.candidates if each.fate in fates)
    return [
        re.search(r"INNER JOIN \w+ AS t\d ON .*?(?= WHERE| GROUP|$)", sql)[0][11:] for sql in found
    ]


def candidate_for(workspace, add_library, name, gold, table, engine="postgres"):
    mutation = as_in_the_paper(workspace, add_library(task(gold=gold), engine=engine), name)
    return next(each for each in mutation.candidates if each.table == table)


def test_every_combination_of_conditions_is_tried_in_order(workspace, add_library, engine, name):
    source = add_library(task(gold="SELECT name FROM book"), engine=engine)
    mutation = as_in_the_paper(workspace, source, name, max_isomorphic=4)
    assert clauses(mutation, Fate.KEPT) == [
        "author AS t2 ON book.author_id = t2.id",
        "author AS t2 ON book.editor_id = t2.id",
        "author AS t2 ON book.author_id = t2.id AND book.editor_id = t2.id",
        "loan AS t2 ON book.id = t2.book_id",
    ]
    assert clauses(mutation, Fate.EMPTY) == ["recall AS t2 ON book.id = t2.book_id"]
    assert clauses(mutation, Fate.REPEATED_SHAPE) == ["review AS t2 ON book.id = t2.book_id"]
    assert mutation.datasets == [name, f"{name}-discarded"]
    assert (mutation.kept, mutation.discarded) == (4, 1)
    new = workspace.dataset(name).task("t1_j003")
    assert new.sol_sql[0].startswith("SELECT book.name FROM book INNER")
    assert new.request == (
        "Show me the things. Consider only books that have at least one loan, "
        "and take each once for every such loan."
    )
    assert new.morph == {
        "source": source,
        "task": "t1",
        "variant": "kept",
        "root": {"key": "shop/t1", "terms": []},
        "question_by": "template",
    }
    assert workspace.run(name, agent="oracle").rate(1) == 1


def test_siblings_are_joined_and_an_implied_condition_is_pruned(workspace, add_library, name):
    source = add_library(task("7", "SELECT stars FROM book b, review r WHERE (r.book_id = b.id)"))
    mutation = as_in_the_paper(workspace, source, name, sort_asc=False)
    assert [each for each in clauses(mutation, Fate.KEPT) if "loan" in each] == [
        "loan AS t3 ON b.id = t3.book_id",
        "loan AS t3 ON r.book_id = t3.book_id",
    ]
    first = mutation.candidates[0]
    assert (first.fate, first.reason) == (
        "redundant",
        "The other conditions imply r.book_id = t3.book_id.",
    )
    assert workspace.dataset(name).tasks[0].instance_id == "110007002"


def test_keys_that_are_used_but_not_equal_make_no_join_redundant(workspace, add_library, name):
    gold = "SELECT 1 FROM review a JOIN review b ON a.book_id = b.id"
    mutation = as_in_the_paper(workspace, add_library(task(gold=gold)), name, max_isomorphic=99)
    assert "book AS t3 ON a.book_id = t3.id AND b.book_id = t3.id" in clauses(mutation, Fate.KEPT)


def test_children_of_different_columns_are_no_siblings(workspace, add_library, name):
    more = (
        "CREATE UNIQUE INDEX ON book (name); CREATE TABLE tag (title text REFERENCES book (name));"
    )
    mutation = as_in_the_paper(
        workspace, add_library(task(gold="SELECT 1 FROM loan"), more=more), name
    )
    assert {each.table for each in mutation.candidates} == {"book", "recall", "review"}


@pytest.mark.parametrize(
    ("gold", "expected"),
    [
        (
            "SELECT * FROM review;",
            "SELECT review.* FROM review INNER JOIN loan AS t2 ON review.book_id = t2.book_id;",
        ),
        (
            "SELECT id AS stars, count(*)\nFROM review t2 -- all\nGROUP BY id ORDER BY stars, id",
            "SELECT t2.id AS stars, count(*)\nFROM review t2\nINNER JOIN loan AS t3 ON t2.book_id = t3.book_id -- all\nGROUP BY t2.id ORDER BY stars, t2.id",
        ),
        (
            'SELECT id IS DISTINCT FROM 1, "Unit Price" FROM book "B" LIMIT 1',
            'SELECT "B".id IS DISTINCT FROM 1, "B"."Unit Price" FROM book "B" INNER JOIN loan AS t2 ON "B".id = t2.book_id LIMIT 1',
        ),
        (
            "SELECT id FROM book JOIN author USING (id) ORDER BY id",
            "SELECT book.id FROM book JOIN author USING (id) INNER JOIN loan AS t3 ON book.id = t3.book_id ORDER BY book.id",
        ),
    ],
)
def test_columns_are_qualified_and_the_rest_keeps_its_spelling(
    workspace, add_library, engine, name, gold, expected
):
    candidate = candidate_for(workspace, add_library, name, gold, "loan", engine)
    assert (candidate.after.sql, candidate.fate) == (expected, Fate.KEPT)


@pytest.mark.parametrize(
    ("gold", "table", "fate"),
    [
        ("SELECT count(*) FROM book", "recall", Fate.EMPTY),
        ("SELECT max(id) FROM book", "recall", Fate.EMPTY),
        ("SELECT 0 FROM book WHERE id = 3", "loan", Fate.KEPT),
        ("SELECT upper(name) AS reader FROM book GROUP BY reader", "loan", Fate.CAPTURED),
        ("SELECT 1 / (id - 2) FROM book", "review", Fate.ERROR),
        ("SELECT generate_series(1, 4000) FROM book", "review", Fate.TOO_LARGE),
    ],
)
def test_what_is_dropped(workspace, add_library, name, gold, table, fate):
    seeds = task(gold=gold), task("fine", "SELECT 1 FROM loan")
    mutation = as_in_the_paper(workspace, add_library(*seeds), name, max_isomorphic=99)
    assert next(each.fate for each in mutation.candidates if each.table == table) is fate


def test_each_task_that_is_no_seed_has_its_reason(workspace, add_library, name):
    reasons = {
        "SELECT 1 FROM book WHERE id IN (SELECT 1)": "has a subquery",
        "WITH c AS (SELECT 1) SELECT * FROM c": "has a WITH",
        "SELECT 1 FROM book UNION SELECT 2": "not one plain SELECT",
        "SELECT name FROM cheap": "No foreign key",
        "SELECT 1": "reads no table",
        "SELECT FROM (": "not one statement",
        "SELECT 1 FROM book, loan": "would have 3 tables",
        "": "no gold",
    }
    tasks = [task(str(n), sql) for n, sql in enumerate([*reasons, "SELECT 1 FROM book"])]
    mutation = as_in_the_paper(workspace, add_library(*tasks), name, num_tables=2, max_queries=2)
    for candidate, reason in zip(mutation.candidates, reasons.values(), strict=False):
        assert candidate.fate is Fate.NOT_A_SEED and reason in candidate.reason
    assert mutation.fates == {Fate.KEPT: 2, Fate.NOT_REACHED: 4, Fate.NOT_A_SEED: 8}
    with pytest.raises(InputError, match=r"nothing was made. Most often: Its gold reads no table"):
        as_in_the_paper(workspace, add_library(tasks[4]), f"{name}x")
    with pytest.raises(InputError, match="num_tables"):
        as_in_the_paper(workspace, "demo", f"{name}x", num_tables=1)


def test_combinations_are_capped(workspace, add_library, name):
    keys = ", ".join(f"k{n} integer DEFAULT 1 REFERENCES author" for n in range(30))
    more = f"CREATE TABLE wide ({keys}); INSERT INTO wide DEFAULT VALUES;"
    mutation = as_in_the_paper(
        workspace, add_library(task(gold="SELECT 1 FROM wide"), more=more), name, max_queries=1
    )
    assert sum(each.table == "author" for each in mutation.candidates) == 63


def test_labels_follow_and_a_model_must_keep_their_terms(
    workspace, add_library, name, model_server, monkeypatch
):
    readings = [
        {"meaning": "Ids", "sql_snippet": "id"},
        {"meaning": "None", "sql_snippet": "nothing"},
    ]
    label = {
        "term": "things",
        "sql_snippet": "name",
        "clarification": "Titles.",
        "readings": readings,
    }
    record = task(
        gold="SELECT name FROM book",
        query="",
        follow_up={"query": "More?"},
        user_query_ambiguity={"critical_ambiguity": [label]},
    )
    monkeypatch.setenv("OPENAI_MODEL", "big")

    def answer(request):
        by_editor = "editor_id = t2.id" in request["messages"][0]["content"]
        return says(
            "Show me what was edited."
            if by_editor
            else 'Question: "Show me the\nthings that have an author."'
        )

    model_server.will(answer)
    source = add_library(record)
    mutation = as_in_the_paper(workspace, source, name, max_queries=2)
    first, second = workspace.dataset(name).tasks
    assert (first.request, first.morph["question_by"]) == (
        "Show me the things that have an author.",
        "model:big",
    )
    assert second.morph["question_by"] == "template" and "1 by model:big" in mutation.authorship
    assert first.phase_count == 1
    _, other = options(ambiguity := first.ambiguities[0], first)
    assert sql_of(first, [(ambiguity, other)]).startswith("SELECT book.id FROM book INNER JOIN")
    calls = len(model_server.requests)
    assert not as_in_the_paper(workspace, source, f"{name}x", model=False).model
    assert len(model_server.requests) == calls == 4


@pytest.mark.parametrize("source", ["bird", "demo"])
def test_what_is_kept_runs_and_has_one_more_table(
    workspace, request, source, name, fingerprint, tmp_path
):
    dialect = "sqlite" if source == "bird" and request.getfixturevalue("bird") else "postgres"
    before = fingerprint(source)
    done = run_birdplay(
        workspace.home, "morph", "joins", source, "--name", name, "--max-queries", 60, "--json"
    )
    tasks = workspace.dataset(name).tasks
    assert json.loads(done.stdout)["kept"] == len(tasks) >= 20 and fingerprint(source) == before
    for database in ("superhero", "student_club") if source == "bird" else ():
        assert sum(each.selected_database == database for each in tasks) >= 20
    for new in tasks:
        old = workspace.dataset(source).task(new.morph["task"])
        counts = [
            len(list(sqlglot.parse_one(t.sol_sql[0], dialect).find_all(sqlglot.exp.Table)))
            for t in (old, new)
        ]
        assert counts[1] == counts[0] + 1 and not new.written_answers
        assert workspace.sql(name, new.selected_database, new.sol_sql[0]).rows
    assert workspace.run(name, agent="oracle").rate(1) == 1
    seeds = [
        {
            "instance_id": t.instance_id,
            "pred_sqls": workspace.dataset(source).task(t.morph["task"]).sol_sql,
        }
        for t in tasks
    ]
    graded = workspace.grade(name, write_jsonl(tmp_path / "seeds.jsonl", seeds))
    assert {each.verdict.outcome for each in graded.results} == {"wrong"}
    workspace.export_dataset(name, tmp_path / "out")
    expanded = json.loads((tmp_path / "out/bird_format/expanded.json").read_bytes())
    lines = (tmp_path / "out/bird_format/expanded_gold.txt").read_text("utf-8").splitlines()
    assert [[*each["SQL"].split(), each["db_id"]] for each in expanded] == [
        each.split() for each in lines
    ]
    assert workspace.import_dataset(tmp_path / "out", f"{name}-again").tasks == len(tasks)


def test_with_no_isomorphs_allowed_no_shape_repeats(workspace, bird, name):
    mutation = as_in_the_paper(workspace, "bird", name, max_isomorphic=0, max_queries=300)
    for database in ("superhero", "student_club"):
        kept = [
            shape(c.after.graph)
            for c in mutation.candidates
            if c.fate is Fate.KEPT and c.database == database
        ]
        golds = [
            shape(each.graph) for key, each in mutation.before.items() if key.startswith(database)
        ]
        assert kept and not any(nx.is_isomorphic(*pair) for pair in combinations(kept, 2))
        assert not any(nx.is_isomorphic(new, old) for new in kept for old in golds)
