"""The schema in a prompt, the values found for it, and the reading of replies."""

import random

import pytest
from datasketch import MinHashLSH

from birdplay.llm.endpoint import Role
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.stages import replies, value_index
from birdplay.solvers.stages.retrieval import EDIT_FILTER_ALONE
from birdplay.solvers.stages.schema import Schema
from tests.model_server import Raw
from tests.search.served import answering
from tests.support import SHOP_SQLITE, task

PLACES = f"""{SHOP_SQLITE}
CREATE TABLE lands (id int PRIMARY KEY, code varchar(2) UNIQUE, name text, size int);
CREATE TABLE towns ("Town Name" varchar(40), land varchar(2) REFERENCES lands (code),
                    item int REFERENCES items (id), founded text);
INSERT INTO lands VALUES (1, 'NO', 'Norway', 1), (2, 'SE', 'Sweden', 2), (3, 'FI', 'Finland', 3),
                         (4, 'DK', 'Denmark', 4), (5, 'IS', 'Iceland', 5);
INSERT INTO towns VALUES ('TROMSØ', 'NO', 1, '1794-06-20'), ('King''s Lynn', NULL, 1, '');
"""


@pytest.fixture(scope="module", params=["postgres", "sqlite"])
def places(request, add_dataset, add_sqlite):
    if request.param == "sqlite":
        return add_sqlite(task(), script=PLACES)
    return add_dataset(task(), dumps={"a.sql": PLACES.replace("id integer", "id serial")})


def searched(workspace, dataset, server, keywords, embeddings=None):
    chat = answering(keywords=keywords)
    server.will(lambda request: embeddings(request) if "input" in request else chat(request))
    return workspace.search(dataset, "t1", model="model:m", rollouts=1)


def test_values_are_found_in_any_case_type_and_length(workspace, places, model_server):
    keywords = '["Tromsø", "land=se", "\'1794/06/20\'", "Swedenn", "qq"]'
    tree = searched(workspace, places, model_server, keywords)
    found = {(each.column.strip('"'), each.value) for each in tree.retrieval.matches}
    wanted = {
        ("Town Name", "TROMSØ"),
        ("code", "SE"),
        ("founded", "1794-06-20"),
        ("name", "Sweden"),
    }
    assert wanted <= found and ("code", "NO") not in found
    assert tree.retrieval.notes == (EDIT_FILTER_ALONE,)
    prompt = tree.prompt_of(tree.calls[-1]) + "".join(tree.passages)
    assert "Examples: 'SE'\n" in prompt and "Examples: 'NO'\n" in prompt


def test_embeddings_filter_what_spelling_lets_through(workspace, places, model_server, monkeypatch):
    def embeddings(request):
        vectors = ([1, 0] if text == "Sweden" else [0.1, 1] for text in request["input"])
        return Raw(200, {"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)]})

    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", "small")
    assert workspace.models.endpoint(Role.EMBEDDINGS).address == model_server.address
    found = searched(
        workspace, places, model_server, '["Swedenn", "Norwayy"]', embeddings
    ).retrieval
    assert ([each.value for each in found.matches], found.notes) == (["Norway"], ())


def test_the_index_is_cached_mended_and_removed(
    open_workspace, add_sqlite, model_server, monkeypatch
):
    name = add_sqlite(task(), script=f"{SHOP_SQLITE} INSERT INTO items VALUES (9, 'quince', 1);")

    def values(workspace):
        found = searched(workspace, name, model_server, '["Quince"]').retrieval.matches
        return [each.value for each in found]

    workspace = open_workspace()
    assert values(workspace) == ["quince"]
    digest = workspace.dataset(name).databases[0].dumps_digest
    (path,) = workspace.home.glob(f"values/{digest}*")
    written = path.stat().st_mtime_ns
    assert values(open_workspace()) == ["quince"] and path.stat().st_mtime_ns == written
    path.write_bytes(path.read_bytes()[:100])
    assert values(open_workspace()) == ["quince"]
    path.unlink()
    monkeypatch.setattr(value_index, "MAX_INDEXED_VALUES", 2)
    notes = searched(open_workspace(), name, model_server, '["x"]').retrieval.notes
    assert "Not every value is indexed in items.name." in notes
    workspace.remove_dataset(name)
    assert not path.exists()


def test_the_bands_are_those_that_datasketch_chooses():
    index = MinHashLSH(threshold=0.5, num_perm=128)
    assert (index.b, index.r) == (value_index._BANDS, value_index._ROWS)


def test_a_selection_keeps_the_keys_that_join_its_tables(workspace, places):
    meanings = {"lands|name": "NAME", "towns|town name": "What it\nis called."}
    schema = Schema(workspace.tables(places, "shop"), meanings, {("lands", "name"): ["O'Land"]})
    named = replies.read_columns(Reply('{"`Towns`": ["town name"], "LANDS": ["name", "nope"]}'))
    selection = schema.select(named, random.Random(0))
    assert selection == {"lands": ["id", "code", "name"], "towns": ['"Town Name"', "land"]}
    text = schema.text(selection)
    assert "FOREIGN KEY (land) REFERENCES lands(code)" in text and "items" not in text
    assert text.count("PRIMARY KEY") == 1
    assert "name text, -- Examples: 'O''Land'\n" in text and "-- What it is called.\n" in text
    assert "FOREIGN" not in schema.text(schema.select({("towns", "land")}, random.Random(0)))


@pytest.mark.parametrize(
    ("said", "sql"),
    [
        ("First <sql>SELECT 1</sql>, then <SQL>\nSELECT 2;\n</SQL>", "SELECT 2;"),
        ("I end with <sql> tags: <sql>SELECT a < b</sql>", "SELECT a < b"),
        ("<sql>```sql\nSELECT 3\n```</sql>", "SELECT 3"),
        ("```sql\nSELECT 4\n```", "SELECT 4"),
        ("```sql\nSELECT 4\n``` or <sql>SELECT 5</sql>", "SELECT 5"),
        ('```json\n{"a": 1}\n```\nSo:\n```sql\nSELECT 6\n```', "SELECT 6"),
    ],
)
def test_the_last_query_of_a_reply_is_read(said, sql):
    assert replies.read_sql(Reply(said)) == sql


@pytest.mark.parametrize("said", ["SELECT 1", "<sql>SELECT", "<sql> </sql>", ""])
def test_a_reply_with_no_whole_query_is_unusable(said):
    with pytest.raises(UnusableReplyError):
        replies.read_sql(Reply(said))


@pytest.mark.parametrize(
    ("said", "keywords"),
    [
        ('Here: ["a", "b \\"c\\"", "a", " "]', ("a", 'b "c"')),
        ("['King's Lynn', 'b']", ("King's Lynn", "b")),
        ("[]", ()),
    ],
)
def test_keywords_are_read_and_never_evaluated(said, keywords):
    assert replies.read_keywords(Reply(said)) == keywords
