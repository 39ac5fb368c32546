import json

import pytest

from birdplay import InputError, ServerError
from birdplay.db.downloads import as_csv, as_json
from birdplay.llm.client import CallContext
from birdplay.metrics.table_file import read_table
from tests.conftest import NO_HUB
from tests.model_server import Raw
from tests.support import run_birdplay

GOLD = "name,city\nAda,London\nBo,Oslo\n"
SEMANTIC = "semantic_column_and_exact_cell"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "gold.csv").write_text(GOLD)
    rows = [["Ada", "London", 1], ["Bo", "Oslo", 2]]
    predicted = {"columns": ["name", "town", "n"], "rows": rows}
    (tmp_path / "predicted.json").write_text(json.dumps(predicted))
    return tmp_path / "gold.csv", tmp_path / "predicted.json"


def test_the_command_scores_two_files_and_says_what_needs_a_model(workspace, files):
    def scores(*options):
        return json.loads(
            run_birdplay(workspace.home, "compare", *files, "--json", *options).stdout
        )

    found, lenient = scores(), scores("--ignore-extra-columns")
    assert (found["ex"], found["soft_f1"]) == (0, pytest.approx(0.8))
    by_name = [each["techniques"]["exact_column_and_exact_cell"] for each in (found, lenient)]
    assert [(each["exp"], each["exr"]) for each in by_name] == [(1 / 3, 0.5), (1, 0.5)]
    unscored = [each["note"] for each in found["techniques"].values() if each["f1"] is None]
    assert len(unscored) == 3 and all("needs a model" in note for note in unscored)


@pytest.mark.parametrize(
    "content",
    [
        GOLD.replace("\n", "\r\n\r\n").encode("utf-16"),
        GOLD.replace(",", ", ").encode(),
        GOLD.replace(",", ";").encode("utf-8-sig"),
        ("\n" + GOLD.replace(",", "\t").replace("\n", "\r")).encode(),
    ],
)
def test_another_spelling_of_a_file_is_the_same_table(files, tmp_path, content):
    (tmp_path / "other.csv").write_bytes(content)
    assert read_table(tmp_path / "other.csv") == read_table(files[0])


def test_between_semicolons_a_comma_is_the_decimal_mark(tmp_path):
    (tmp_path / "a.csv").write_text("round(a, 1, 2);b\n-1,5;1,2,3\n")
    assert read_table(tmp_path / "a.csv").rows == ((-1.5, "1,2,3"),)


def test_our_two_downloads_of_a_result_are_equal(workspace, tmp_path):
    sql = "SELECT 1, 2.50, '=x', '007', NULL, true, date '2020-01-02', 'a,\"b\"'"
    result = workspace.sql("demo", "cafe", sql)
    (tmp_path / "a.csv").write_bytes(as_csv(result))
    (tmp_path / "b.json").write_text(json.dumps(as_json(result)))
    assert workspace.compare(tmp_path / "a.csv", tmp_path / "b.json").ex == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n3\n", "line 3"),
        ("", "empty"),
        ('{"columns": ["a"], "rows": [[1, 2]]}', "row 1"),
        ('{"columns": ["a"], "rows": null}', "gold’s query failed"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(workspace, files, text, cause):
    files[0].write_text(text)
    with pytest.raises(InputError, match=cause):
        workspace.compare(*files)


def test_a_servers_embeddings_are_paid_for_once(workspace, files, model_server, monkeypatch):
    def embed(request):
        words = ("Ada", "London", "n")
        vectors = [[float(word in text) for word in words[:2]] + [0.1] for text in request["input"]]
        return Raw(200, {"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)]})

    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", "tiny")
    model_server.will(embed)
    scores = workspace.compare(*files)
    paid = len(model_server.requests)
    assert (scores.techniques[SEMANTIC].exp, scores.techniques[SEMANTIC].exr) == (2 / 3, 1)
    assert workspace.compare(*files) == scores and len(model_server.requests) == paid > 0


@pytest.fixture
def local(workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", "local")
    try:
        workspace.models.embeddings().embed(["ready"], CallContext())
    except ServerError as error:
        if "cannot be downloaded" not in str(error):
            raise
        pytest.skip(NO_HUB)
    return workspace.models.embeddings()


def test_a_local_model_pairs_columns_by_meaning(workspace, files, local):
    assert workspace.compare(*files).techniques[SEMANTIC].exr == 1
    run = workspace.run("demo", agent="scripted", patience=0, tasks=["cafe_1"])
    assert run.metrics["techniques"][SEMANTIC]["f1"] is None
    measured = workspace.runs.measure(run.id, semantic=True).metrics["techniques"]
    assert 0.5 < measured["unified_column_and_semantic_row"]["f1"] < 1


def test_padding_does_not_change_a_local_embedding(local):
    (alone,) = local.embed(["Oslo"], CallContext())
    padded, _ = local.embed(["Oslo", "a long text " * 500], CallContext())
    assert len(alone) == 384 and padded == pytest.approx(alone, abs=1e-4)


def test_a_models_folder_must_hold_its_files(workspace, files, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_EMBEDDING_MODEL", f"local:{tmp_path}")
    with pytest.raises(InputError, match=r"has no tokenizer\.json"):
        workspace.compare(*files)
