"""Scripted searches, steering, files and the command line."""

import json

import pytest

from birdplay import InputError
from birdplay.solvers.alpha_sql import replay
from birdplay.solvers.alpha_sql.state import State
from tests.search.served import grown
from tests.support import run_birdplay, spawn_birdplay


@pytest.fixture
def tree(workspace):
    return workspace.search("demo", "cafe_1", vague=True, rollouts=6)


def test_a_scripted_search_repeats_exactly(workspace):
    def output(seed, run=run_birdplay):
        command = ("search", "demo", "cafe_2", "--model", "scripted", "--seed", seed, "--json")
        done = run(workspace.home, *command)
        assert done.returncode == 0 and "stored as the tree" in done.stderr
        return done.stdout

    first = output(1)
    assert first == output(1, spawn_birdplay) != output(2)
    found = json.loads(first)
    assert (found["model"], found["rollouts"], found["nodes"][0]["visits"]) == ("scripted", 24, 24)
    assert found["nodes"][1].keys() >= {"id", "parent", "action", "visits", "value"}
    assert found["sql"] == found["candidates"][0]["sql"]


def test_a_branch_can_agree_with_itself_and_be_wrong(workspace):
    tree = workspace.search("demo", "cafe_1", vague=True, seed=1)
    found, judgement = tree.candidates(), workspace.trees.judge(tree)
    assert judgement.accepted.count(True) == 1 and not judgement.top(1) and judgement.upper_bound
    assert any(node.reward == 1 for node in found[0].nodes)
    assert any(each.error for each in tree.trials)
    assert [each.label for each in workspace.trees.disagreement(tree, *(c.sql for c in found[:2]))]


def test_a_hint_is_tried_next_and_settles_what_it_speaks_of(workspace, tree):
    searches, said = workspace.trees, "Only orders that were paid, and just the top three."
    hint = searches.add_hint(tree.id, 0, said)
    tree = searches.grow(tree.id, 1)
    added, selected, *_, last = (each for each in replay.steps(tree) if each.rollout == 7)
    assert added.sentence == f"A person added Hint {hint.id}." and selected.path[-1].id == hint.id
    end = last.path[-1]
    assert State.at(tree, end).hints == (said,) and said in tree.prompt_of(tree.calls[-1])
    assert workspace.debugger.case(searches.case_id(tree, end.trial)).attempt.reward == 1


def test_own_sql_goes_where_sql_can_stand_and_gets_a_vote(workspace, tree):
    end = tree.candidates()[0].nodes[0]
    own = workspace.trees.add_sql(tree.id, end.id, "SELECT 'mine'")
    assert (own.action, tree.nodes[own.parent].action, own.reward) == ("revision", "generation", 0)
    assert "SELECT 'mine'" in [each.sql for each in workspace.trees.grow(tree.id, 1).candidates()]


def test_pruning_takes_votes_away_until_it_is_undone(workspace, tree):
    searches, before = workspace.trees, tree.candidates()
    for child in tree.children(tree.root):
        searches.prune(tree.id, child.id)
    pruned = searches.grow(tree.id, 3)
    assert (pruned.ending, len(pruned.rollouts), pruned.candidates()) == ("dead_end", 6, [])
    for child in tree.children(tree.root):
        searches.prune(tree.id, child.id, pruned=False)
    assert searches.get(tree.id).candidates() == before


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("add_hint", (0, " "), "hint is empty"),
        ("add_hint", (-1, "x"), "no node -1"),
        ("add_sql", (0, "SELECT nope"), "not added. column"),
        ("add_sql", (0, "DROP TABLE orders CASCADE"), "changes nothing"),
        ("add_sql", (0, "SELEC 1"), "No query begins with “SELEC”"),
        ("prune", (0,), "root cannot"),
        ("grow", (495,), "up to 494 more"),
    ],
)
def test_bad_steering_changes_nothing(workspace, tree, method, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(workspace.trees, method)(tree.id, *arguments)
    assert workspace.trees.get(tree.id).model_dump() == tree.model_dump()


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("cafe_4", {}, "only reads"),
        ("cafe_1", {"model": "person"}, "must be scripted, oracle or model:NAME"),
        ("cafe_1", {"model": "model:m"}, "neither a server"),
        ("cafe_1", {"rollouts": 0}, "rollouts"),
        ("cafe_1", {"depth": 3}, "no setting depth"),
    ],
)
def test_a_search_that_cannot_be_made_stores_nothing(workspace, task, options, message):
    before = workspace.trees.all()
    with pytest.raises(InputError, match=message):
        workspace.search("demo", task, **options)
    assert workspace.trees.all() == before


def test_a_tree_goes_out_and_in_whole_and_grows_on_alike(workspace, tree, tmp_path):
    def command(*words):
        return json.loads(run_birdplay(workspace.home, *words, "--json").stdout)

    command("export", "tree", tree.id, "--out", path := tmp_path / "tree.json")
    assert json.loads(path.read_bytes())["nodes"][0]["visits"] == 6
    path.write_text(path.read_text("utf-8").replace("\n", "\r\n"), "utf-16")
    copy = command("trees", "import", path)["tree"]
    assert copy != tree.id and command("trees", "continue", copy, "--rollouts", 2)["rollouts"] == 8
    assert grown(workspace.trees.get(copy)) == grown(workspace.trees.grow(tree.id, 2))
    command("trees", "remove", copy)
    assert copy not in [each["tree"] for each in command("trees")["trees"]]


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("format",), "other", "not one search tree"),
        (("version",), 2, "newer birdplay"),
        (("model",), "person", "its model must be"),
        (("nodes",), [], "nodes"),
        (("nodes", 2, "parent"), 2, "come after its parent"),
        (("nodes", 1, "action"), "end", "cannot be end"),
        (("nodes", 0, "trial"), 0, "must name a trial"),
        (("rollouts", 0, "leaf"), -1, "no node -1"),
        (("rollouts", 0, "reward"), 7, "reward"),
        (("calls", 0, "prompt"), [10**6], "no passage"),
        (
            ("trials", 0, "grid"),
            {"columns": ["a"], "numeric": [], "rows": [], "truncated": False},
            "as wide",
        ),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(workspace, tmp_path, place, value, message):
    tree = workspace.search("demo", "cafe_1", rollouts=1)
    record = inner = json.loads(workspace.trees.as_json(tree))
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = value
    (path := tmp_path / "tree.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match=f"tree.json.*{message}"):
        workspace.trees.import_file(path)


def test_a_tree_is_read_without_its_dataset(workspace, tree, tmp_path):
    path, searches = tmp_path / "tree.json", workspace.trees
    path.write_bytes(searches.as_json(tree).replace(b'"dataset": "demo"', b'"dataset": "lost"'))
    orphan = searches.import_file(path)
    assert orphan.candidates() and "no dataset lost" in searches.why_unjudged(orphan)
    with pytest.raises(InputError, match="no dataset lost"):
        searches.grow_in_background(orphan.id, 1)


def test_the_examples_are_labelled_records_that_fit_the_demo(workspace):
    searches = workspace.trees
    assert searches.examples()
    for example in searches.examples():
        tree = searches.get(example.id)
        assert tree.model == "model:smollm2" and "SmolLM2-1.7B" in tree.note and tree.max_tokens
        assert len(searches.judge(tree).accepted) == len(tree.candidates()) > 0
        with pytest.raises(InputError, match="Copy it first"):
            searches.prune(tree.id, 1)
        assert searches.prune(searches.copy(tree.id).id, 1).pruned


def test_what_the_search_could_not_go_on_from_is_not_stored(workspace, tree, tmp_path):
    searches = workspace.trees
    (file := tmp_path / "tree.json").write_bytes(
        searches.as_json(tree.copied(model="model:absent"))
    )
    own = searches.import_file(file)
    with pytest.raises(InputError):
        searches.add_hint(own.id, 0, "Only the top three.")
    with pytest.raises(InputError):
        searches.add_sql(own.id, 0, "SELECT 1")
    assert len(searches.get(own.id).nodes) == len(tree.nodes)
