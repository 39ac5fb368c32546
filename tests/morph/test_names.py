import json
import re
import shutil
import threading
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdplay import InputError
from birdplay.errors import CancelledError, ModelError
from birdplay.morph.changes import Changed
from birdplay.morph.names.words import abbreviations, naturalness
from birdplay.morph.records import Fate
from birdplay.tasks.dataset import DEMO_FOLDER
from birdplay.tasks.readings import options, sql_of
from tests.model_server import error, says
from tests.support import SHOP, python_test, read_jsonl, run_birdplay, task, write_jsonl

NAMES = {
    "shop.author": "ath",
    "shop.author.name": "a_nm",
    "shop.author.mentor_id": "mnt_id",
    "shop.book": "bk",
    "shop.book.name": "b_nm",
    "shop.book.author_id": "ath_id",
    "shop.book.Unit Price": "un_pr",
    "shop.book.date": "d_t",
    "shop.review": "rvw",
    "shop.review.book_id": "bk_id",
    "shop.review.stars": "sts",
    "shop.loan": "ln_",
    "shop.loan.book_id": "bk_id",
    "shop.loan.reader": "rdr",
}
CASES = re.findall(
    r"# title: (.*)\n(.*)\n(.*)", Path(__file__).with_name("renamed.sql").read_text()
)


def test_each_name_is_rewritten_by_its_scope(workspace, add_library, engine, name):
    cases = [case for case in CASES if case[0].split(": ")[0] in (engine, case[0])]
    source = add_library(*(task(title, sql) for title, sql, _ in cases), engine=engine)
    mutation = workspace.morphs.names(source, name, renames=NAMES)
    assert [each.reason for each in mutation.candidates if each.fate is not Fate.KEPT] == []
    golds = {each.instance_id: each.sol_sql[0] for each in workspace.dataset(name).tasks}
    assert golds == {title: expected for title, _, expected in cases}


@pytest.mark.parametrize(
    ("name", "rating"),
    [
        *[(each, "N1") for each in ("first_name", "EyeColour", "signalclass", "Free Meal Count")],
        *[(each, "N2") for each in ("hero_id", "height_cm", "qty", "freq_cd")],
        *[(each, "N3") for each in ("spp", "BwHz", "prd_mth", "A2")],
    ],
)
def test_a_name_is_rated_by_its_words(name, rating):
    assert naturalness(name) == rating


@given(st.text(min_size=1, max_size=70), st.integers(0, 9))
def test_any_name_has_many_plain_abbreviations(name, seed):
    found = list(islice(abbreviations(name, seed), 30))
    assert all(re.fullmatch(r"[a-z][a-z0-9_]{0,62}", each) for each in found)
    assert len(set(found)) >= 10 and found[0] == next(abbreviations(name, seed))


@given(st.text("ab ,", max_size=20), st.text("ab ,", max_size=20))
def test_a_change_turns_the_old_text_into_the_new(old, new):
    changed = Changed.between(old, new)
    assert changed.new == new and changed.now((0, len(old))) in new


def test_proposals_are_seeded_and_never_collide_or_spell_a_keyword(workspace, add_dataset):
    # "ask" and "bay" shorten to keywords, and the rest to one another, or to a name in use.
    words = [
        "asks",
        "bay",
        "ton",
        "ten",
        "tin",
        "tan",
        "tn",
        "Größe",
        "名前",
        "2nd place",
        "order",
        "spp",
    ]
    columns = ", ".join(f'"{word}" int' for word in words)
    source = add_dataset(task(gold="SELECT 1"), dumps={"a.sql": f"CREATE TABLE things ({columns})"})
    proposals = [workspace.morphs.propose(source, seed=seed) for seed in (0, 0, 1, 2)]
    assert proposals[0] == proposals[1] != proposals[2]
    for proposal in proposals:
        new = [each.new for each in proposal if each.changes]
        assert len(set(new)) == len(new) == 11 and not set(new) & set(words)
        created = workspace.sql(source, "shop", f"CREATE TABLE t ({' int, '.join(new)} int)")
        assert not created.error


@pytest.mark.parametrize(
    ("renames", "message"),
    [
        ({"shop.items.name": "select"}, "is a keyword"),
        ({"shop.items.name": "xmin"}, "is a keyword"),
        ({"shop.items.name": "x; DROP TABLE items"}, "is not up to 63 letters"),
        (
            {"shop.items.name": "a", "shop.items.price": "A"},
            "is or was the name of shop.items.name",
        ),
        ({"shop.items.name": "price"}, "is or was the name of shop.items.price"),
        ({"shop.items": "items_pkey"}, "names a view, an index or a type"),
        ({"shop.item": "a"}, "nothing to rename at shop.item"),
    ],
)
def test_a_bad_name_is_refused_and_nothing_is_made(workspace, add_dataset, name, renames, message):
    source = add_dataset(task())
    before = workspace.dataset_names()
    with pytest.raises(InputError, match=message):
        workspace.morphs.names(source, name, renames=renames)
    assert workspace.dataset_names() == before


def test_the_four_variants_differ_in_just_their_schema_and_question(
    workspace, add_library, engine, name, fingerprint
):
    asked = "Name the authors of books with a review, but not “Big Book” or the Review Club."
    gold = "SELECT name FROM author WHERE name <> 'Big Book'"
    record = task("q", gold, amb_user_query="", query=asked, evidence="low means `Unit Price` < 7")
    source = add_library(record, engine=engine)
    before = fingerprint(source)
    mutation = workspace.morphs.names(source, name, renames=NAMES)
    assert mutation.datasets == [name, *(f"{name}-{v}" for v in ("schema", "question", "original"))]
    short = "Name the ath of bk with a rvw, but not “Big Book” or the Review Club."
    renamed = "SELECT a_nm FROM ath WHERE a_nm <> 'Big Book'"
    tasks = [workspace.dataset(each).task("q") for each in mutation.datasets]
    assert [(each.query, *each.sol_sql) for each in tasks] == [
        (short, renamed),
        (asked, renamed),
        (short, gold),
        (asked, gold),
    ]
    assert [each.evidence.split("`")[1] for each in tasks] == ["un_pr", "Unit Price"] * 2
    for dataset, each in zip(mutation.datasets, tasks, strict=True):
        assert workspace.dataset(dataset).lineage.source == source
        assert len(workspace.sql(dataset, "shop", each.sol_sql[0]).rows) == 3
    assert workspace.sql(name, "shop", gold).error
    schema = workspace.dataset(name).database("shop").schema_text
    assert "REFERENCES ath(id)" in schema and "author" not in schema
    assert fingerprint(source) == before


def test_labels_knowledge_and_meanings_follow_and_outlive_the_source(
    workspace, add_library, name, tmp_path
):
    label = {
        "term": "good reviews",
        "sql_snippet": "stars  >= 4",
        "clarification": "Those with stars > 3.",
    }
    read = {
        "term": "books",
        "sql_snippet": "b.name",
        "clarification": "Titles.",
        "readings": [{"meaning": "By author_id", "sql_snippet": "b.author_id"}],
    }
    record = task(
        gold="SELECT b.name FROM book b JOIN review r ON r.book_id = b.id WHERE stars >= 4",
        amb_user_query="Which books have good reviews on the Star Scale?",
        user_query_ambiguity={"critical_ambiguity": [label, read]},
        knowledge_ambiguity=[
            {"term": "Star Scale", "sql_snippet": "AVG(stars)", "deleted_knowledge": 0}
        ],
        preprocess_sql=["DELETE FROM review WHERE stars = 4"],
        follow_up={"query": "And each reader?", "sol_sql": "SELECT reader FROM loan"},
    )
    definition = r"The stars of a review: $\text{stars} / \text{book\_id}$, by review.stars."
    source = add_library(
        record,
        knowledge=[{"id": 0, "knowledge": "Star Scale", "definition": definition}],
        meanings={
            "shop|book|name": "A title.",
            "shop|author|name": {"column_meaning": "See book.name"},
        },
    )
    workspace.morphs.names(source, name, renames=NAMES)
    workspace.remove_dataset(source)
    workspace.export_dataset(name, tmp_path / "out")
    workspace.import_dataset(tmp_path / "out", again := f"{name}-again")
    (new,) = read_jsonl(tmp_path / "out" / "bird_interact_data.jsonl")
    assert new["amb_user_query"] == "Which bk have good rvw on the Star Scale?"
    assert new["user_query_ambiguity"]["critical_ambiguity"] == [
        {"term": "good rvw", "sql_snippet": "sts >= 4", "clarification": "Those with sts > 3."},
        {
            "term": "bk",
            "sql_snippet": "b.b_nm",
            "clarification": "Titles.",
            "readings": [{"meaning": "By ath_id", "sql_snippet": "b.ath_id"}],
        },
    ]
    assert new["knowledge_ambiguity"] == [
        {"term": "Star Scale", "sql_snippet": "AVG(sts)", "deleted_knowledge": 0}
    ]
    assert new["follow_up"] == {"query": "And each rdr?", "sol_sql": "SELECT rdr FROM ln_"}
    database = workspace.dataset(again).database("shop")
    assert (
        database.knowledge[0].definition
        == r"The stars of a review: $\text{sts} / \text{bk\_id}$, by rvw.sts."
    )
    assert database.meanings == {
        "shop|bk|b_nm": "A title.",
        "shop|ath|a_nm": {"column_meaning": "See bk.b_nm"},
    }
    assert workspace.run(again, agent="oracle").reward == 1


def test_a_snippet_that_becomes_a_repeat_keeps_its_readings(workspace, add_library, name):
    label = {
        "term": "things",
        "sql_snippet": "stars",
        "clarification": "Stars.",
        "readings": [{"meaning": "Ids", "sql_snippet": "id"}],
    }
    record = task(
        gold="SELECT 'posts', stars FROM review",
        user_query_ambiguity={"critical_ambiguity": [label]},
    )
    workspace.morphs.names(add_library(record), name, renames=NAMES)
    (new,) = workspace.dataset(name).tasks
    _, other = options(ambiguity := new.ambiguities[0], new)
    assert sql_of(new, [(ambiguity, other)]) == "SELECT 'posts', id FROM rvw"


def test_each_task_that_cannot_be_carried_over_has_its_reason(workspace, add_library, name):
    golds = {
        "fine": "SELECT 1",
        "no gold": None,
        "broken": "SELECT nothing FROM book",
        "keys": "SELECT to_jsonb(review) FROM review",
        "lots": "SELECT random()",
    }
    follow_up = {"query": "Now?", "sol_sql": "SELECT count(*) FROM pg_class WHERE relname = 'book'"}
    source = add_library(
        *(task(*each) for each in golds.items()), task("later", "SELECT 1", follow_up=follow_up)
    )
    mutation = workspace.morphs.names(source, name)
    assert (mutation.kept, mutation.discarded) == (1, 5)
    assert [(each.fate, each.reason[:47]) for each in mutation.candidates[1:]] == [
        ("uncheckable", "It has no gold SQL, so it can be explored but n"),
        ("broken", 'The gold fails: column "nothing" does not exist'),
        ("changed", "The gold gives another result once renamed."),
        ("changed", "The gold gives another result each time that it"),
        ("changed", "The follow-up’s gold gives another result once "),
    ]


def test_test_cases_are_rewritten_or_wrapped_and_still_tell_right_from_wrong(
    workspace, add_library, name
):
    def asserts(sql, value):
        return python_test(f"assert execute_queries({sql!r}, db_name, conn)[0] == [({value!r},)]")

    record = task(
        gold="CREATE VIEW tops AS SELECT stars, book_id FROM review WHERE stars = 5; UPDATE loan SET reader = 'Ed'",
        category="Management",
        amb_user_query="Make a view tops of the best reviews, with stars and book_id. Lend all to Ed.",
        test_cases=[
            asserts("SELECT stars + book_id FROM tops", 6),
            asserts('SELECT min(to_jsonb(l)::text) LIKE \'%"rea_er": "Ed"%\' FROM loan l', True),
        ],
    )
    workspace.morphs.names(add_library(record), name, renames=NAMES)
    requests = [
        workspace.dataset(name + end).tasks[0].request for end in ("", "-schema", "-question")
    ]
    assert [re.search(r"best (.*)\. ", each)[1] for each in requests] == [
        "rvw, with sts and bk_id",
        "reviews, with sts and bk_id",
        "rvw, with stars and book_id",
    ]
    (new,) = workspace.dataset(name).tasks
    assert ["RENAME" in each for each in new.test_cases] == [False, True]
    for sql, reward in [(new.sol_sql[0], 0.7), (new.sol_sql[0].split(";")[0], 0)]:
        session = workspace.start_session(name, "t1")
        session.act("submit_sql", sql=sql)
        assert (session.view().state.reward > 0) == bool(reward)


def test_untrusted_tests_are_not_run(workspace, add_dataset, name, tmp_path):
    test = python_test(f"open({str(tmp_path / 'ran')!r}, 'w')")
    source = add_dataset(task(category="Management", test_cases=[test]), trust_tests=False)
    with pytest.raises(InputError, match=r"No task could be carried over.*trusted"):
        workspace.morphs.names(source, name)
    assert not (tmp_path / "ran").exists() and name not in workspace.dataset_names()


def test_functions_triggers_schemas_and_partitions_still_work_and_twice_over(
    workspace, add_dataset, name
):
    dumps = {
        "a.sql": "CREATE TABLE zoo.animals (item integer REFERENCES items, weight integer) PARTITION BY RANGE (weight);"
        "CREATE TABLE zoo.light PARTITION OF zoo.animals DEFAULT;"
        "CREATE FUNCTION heavier() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.weight := NEW.weight + (SELECT count(*) FROM items); RETURN NEW; END $$;"
        "CREATE TRIGGER t BEFORE INSERT ON zoo.animals FOR EACH ROW EXECUTE FUNCTION heavier();"
        "CREATE FUNCTION cost(name text) RETURNS numeric LANGUAGE sql AS $$ SELECT price FROM items i WHERE i.name = $1 $$;"
        "CREATE TABLE parent (colour text); CREATE TABLE child () INHERITS (parent);",
        "zzz.sql": f"CREATE SCHEMA zoo; {SHOP}",
    }
    gold = "INSERT INTO zoo.animals (item, weight) VALUES (1, 1) RETURNING weight, cost('cherry')"
    workspace.morphs.names(add_dataset(task(gold=gold), dumps=dumps), name)
    workspace.morphs.names(
        name,
        twice := f"{name}x",
        renames={"shop." + workspace.tables(name, "shop")[1].sql_name: "other"},
    )
    for dataset in (name, twice):
        (new,) = workspace.dataset(dataset).tasks
        assert "weight" not in new.sol_sql[0]
        assert workspace.sql(dataset, "shop", new.sol_sql[0]).rows == (("4", "4.00"),)


def test_sqlites_virtual_tables_and_broken_views_are_left_alone(workspace, add_library, name):
    more = "CREATE VIRTUAL TABLE notes USING fts5(body); CREATE VIEW gone AS SELECT * FROM nowhere;"
    source = add_library(task(gold="SELECT count(*) FROM notes, book"), engine="sqlite", more=more)
    mutation = workspace.morphs.names(source, name)
    assert mutation.kept == 1 and not any("notes" in each.table for each in mutation.renames)


def test_databases_that_shared_a_dump_still_do(workspace, tmp_path, name):
    (tmp_path / "MINIDEV_postgresql").mkdir()
    (tmp_path / "MINIDEV_postgresql/BIRD_dev.sql").write_text(
        f'{SHOP} CREATE TABLE "order" AS SELECT 1 AS amount'
    )
    golds = {"shop": ("items", "name"), "zoo": ("order", "amount")}
    for database, (table, column) in golds.items():
        (folder := tmp_path / "MINIDEV/dev_databases" / database / "database_description").mkdir(
            parents=True
        )
        (folder / f"{table}.csv").write_text(
            f"original_column_name,column_description\n{column},It"
        )
    questions = [
        {"db_id": d, "question": "What?", "SQL": f'SELECT {c} FROM "{t}"'}
        for d, (t, c) in golds.items()
    ]
    write_jsonl(tmp_path / "MINIDEV/mini_dev_postgresql.json", questions)
    workspace.import_dataset(tmp_path, source := f"{name}-source", engine="postgres")
    assert workspace.morphs.names(source, name).kept == 2
    shop, zoo = workspace.dataset(name).databases
    assert shop.dumps_digest == zoo.dumps_digest
    assert [len(workspace.tables(name, each)) for each in golds] == [1, 1]


def test_a_model_abbreviates_and_the_rules_mend_what_it_gets_wrong(
    workspace, add_dataset, name, model_server
):
    def answer(request):
        prompt = request["messages"][0]["content"]
        if "hard to read" in prompt:
            return says('Sure! {"items": "ITM", "name": "select", "price": "itm"}')
        if "over 2" in prompt:
            return says('{"request": "Which itm cost over 3?"}')
        return says('{"request": "Which itm are there?"}')

    model_server.will(answer)
    questions = ("Which goods are there?", "Which items cost over 2?")
    source = add_dataset(
        *(task(str(n), amb_user_query="", query=q) for n, q in enumerate(questions))
    )
    mutation = workspace.morphs.names(source, name, model="big")
    assert {each.old: each.by for each in mutation.renames if each.changes} == {
        "items": "model:big",
        "name": "rules",
        "price": "rules",
    }
    assert [(each.query, each.morph["question_by"]) for each in workspace.dataset(name).tasks] == [
        ("Which itm are there?", "model:big"),
        ("Which itm cost over 2?", "rules"),
    ]
    assert mutation.usage.calls == len(model_server.requests) == 5


def test_an_outage_a_cancel_or_a_taken_name_leaves_nothing(
    workspace, add_dataset, name, model_server
):
    source, cancel = add_dataset(task("1"), *(task(f"t{n}") for n in range(40))), threading.Event()
    workspace.import_dataset(workspace._library.folder(source), f"{name}-taken-question")
    before = workspace.dataset_names()
    model_server.will(error(503, "Down."))
    with pytest.raises(ModelError, match="Down"):
        workspace.morphs.names(source, name, model="big")
    with pytest.raises(CancelledError):
        workspace.morphs.names(source, name, cancel=cancel, on_progress=lambda *_: cancel.set())
    with pytest.raises(InputError, match=f"already a dataset {name}-taken-question"):
        workspace.morphs.names(source, f"{name}-taken")
    assert workspace.dataset_names() == before


def test_birds_golds_keep_their_results(workspace, bird, name, fingerprint):
    before = fingerprint("bird")
    done = run_birdplay(workspace.home, "morph", "names", "bird", "--name", name, "--json")
    found = json.loads(done.stdout)
    assert (found["kept"], found["discarded"], len(found["datasets"])) == (287, 0, 4)
    assert "1,247 tasks" in done.stderr and fingerprint("bird") == before
    for new in workspace.dataset(name).tasks[::10]:
        old = workspace.dataset("bird").task(new.key)
        results = [
            workspace.sql(d, t.selected_database, t.sol_sql[0])
            for d, t in (("bird", old), (name, new))
        ]
        assert old.sol_sql != new.sol_sql and results[0].rows == results[1].rows


def test_the_renamed_demo_still_plays(workspace, name, tmp_path):
    """The café's tasks, and from the large databases three queries and a trigger."""
    large = {"windfarm_1", "windfarm_9", "windfarm_12", "vetclinic_1"}
    file = shutil.copytree(DEMO_FOLDER, tmp_path / "demo") / "bird_interact_data.jsonl"
    chosen = [
        each
        for each in read_jsonl(file)
        if each["selected_database"] == "cafe" or each["instance_id"] in large
    ]
    workspace.import_dataset(write_jsonl(file, chosen).parent, f"{name}x", trust_tests=True)
    assert workspace.morphs.names(f"{name}x", name).kept == len(chosen)
    assert workspace.run(name, agent="oracle").reward == 1
    tasks = [each.key for each in workspace.dataset(name).tasks if not each.is_management]
    asking = [
        workspace.run(d, agent="scripted", patience=20, tasks=tasks).reward for d in ("demo", name)
    ]
    assert asking[0] == asking[1] > 0.9


def test_northwind_is_renamed_too(workspace, data, add_dataset, name):
    gold = "SELECT company_name, sum(quantity) FROM customers JOIN orders USING (customer_id) NATURAL JOIN order_details GROUP BY 1"
    dumps = {path.name: path.read_bytes() for path in (data / "northwind").glob("*.sql")}
    mutation = workspace.morphs.names(add_dataset(task(gold=gold), dumps=dumps), name)
    assert mutation.kept == 1 and sum(each.changes for each in mutation.renames) > 100


def test_requests_that_come_out_unchanged_are_counted(workspace, add_dataset, name):
    requests = {"t1": "Show me the items.", "t2": "Show me everything."}
    source = add_dataset(*(task(id_, amb_user_query=text) for id_, text in requests.items()))
    assert "In 1 of them, the request came" in workspace.morphs.names(source, name).authorship
