"""The search with a model on a loopback server, on both engines."""

import threading

import pytest

from birdplay import InputError, ServerError
from birdplay.db.snapshot import Snapshot
from birdplay.errors import CancelledError
from tests.model_server import HANG, error
from tests.search.served import NOTHING_PREPARED, action_of, answering, grown, tagged, text_of
from tests.support import eventually, task

ONE, TWO = (f"SELECT name FROM items WHERE id = {n}" for n in (1, 2))
NONE = "SELECT name FROM items WHERE id = 0"


@pytest.fixture
def search(workspace, shop, model_server):
    def search(answer, rollouts=2, **settings):
        model_server.will(answer)
        return workspace.search(shop, "t1", model="model:m", rollouts=rollouts, **settings)

    return search


def first(tree, action):
    return next(node for node in tree.nodes if node.action == action)


def asked(server, action):
    return [text_of(each) for each in server.requests if action_of(each) == action]


def test_the_root_has_one_child_for_each_distinct_reply(search, model_server):
    selections = [
        '{"items": ["name"]}',
        '{"ITEMS": ["NAME", "no"], "x": []}',
        '{"items": ["price"]}',
    ]
    tree = search(answering(rephrase=["a", "b", "c"], values=["a", "a", "b"], schema=selections))
    actions = sorted(each.action.label for each in tree.children(tree.root))
    assert actions == ["Functions", *["Rephrase"] * 3, *["Schema"] * 2, *["Values"] * 2, "Write"]
    sent = {(action_of(r), r.get("n"), r["temperature"], r["top_p"]) for r in model_server.requests}
    assert sent >= {
        ("rephrase", 3, 0.8, 0.8),
        ("generation", 5, 0.8, 0.8),
        ("keywords", None, 0.2, 0.8),
    }


def test_a_node_inherits_its_path_and_rephrasing_sees_no_schema(search, model_server):
    tree = search(answering(), rollouts=60)
    assert not any("CREATE TABLE" in each for each in asked(model_server, "rephrase"))
    for node in (each for each in tree.nodes if each.action == "generation"):
        prompt = tree.prompt_of(tree.calls_for(node)[0])
        above = {each.action for each in tree.path(node)}
        assert ("their names?" in prompt) == ("rephrase" in above) != ("every item" in prompt)
        assert ("price" not in prompt) == ("schema_selection" in above)
        assert ("No filter." in prompt) == ("values" in above)
        assert ("No function." in prompt) == ("functions" in above)


@pytest.mark.parametrize(
    ("queries", "reward", "rows"),
    [
        ([ONE, TWO, f"{ONE} ORDER BY 1", TWO.lower(), f"{TWO} LIMIT 9"], 0.6, [("Banana",)]),
        ([NONE] * 5, 1.0, []),
        ([NONE, NONE, ONE, ONE, TWO], 0.4, [("apple",)]),
        (["SELECT 2.50", "SELECT 2.5", "SELECT 5 / 2.0", "SELECT '2.5'", "SELECT 2"], 0.6, None),
    ],
)
def test_the_reward_is_the_share_that_gives_the_commonest_result(search, queries, reward, rows):
    tree = search(answering(generation=tagged(*queries)))
    node = first(tree, "generation")
    assert node.reward == reward
    assert rows is None or list(tree.trials[node.trial].grid.rows) == rows


def test_one_query_that_runs_among_failures_earns_little(search):
    replies = iter([tagged(ONE, *["SELECT no"] * 4)])
    answer = answering(**NOTHING_PREPARED, generation=lambda _: next(replies, tagged("SELECT no")))
    tree = search(answer, rollouts=1)
    node = first(tree, "generation")
    assert (tree.trials[node.trial].sql, node.reward) == (ONE, 0.2)
    assert sum(len(call.samples) for call in tree.calls_for(node)) == 17


def test_a_revision_is_told_the_result_and_then_why_its_own_try_failed(search, model_server):
    def revision(prompt):
        return tagged(TWO if "SELECT wrong_again" in prompt else "SELECT wrong_again")

    tree = search(answering(**NOTHING_PREPARED, generation=tagged(ONE), revision=revision))
    before, after = asked(model_server, "revision")
    assert f"{ONE}\n</sql>\nIt ran. Rows: 1. Its result begins:\nname\napple" in before
    assert "refused it" in after and after.count("wrong_again") >= 2
    assert tree.trials[first(tree, "revision").trial].sql == TWO


def test_replies_that_cannot_be_read_end_the_search(search, model_server):
    tree = search(answering(**NOTHING_PREPARED, keywords="__import__('os')", generation="Hm."), 24)
    assert (tree.ending, len(tree.nodes), tree.candidates()) == ("dead_end", 1, [])
    assert len(model_server.requests) == 6 * 3
    assert "no SQL between" in tree.calls[-1].samples[0].problem


def test_it_cannot_write(search, workspace, shop):
    writes = [
        "DELETE FROM items",
        "SELECT 1; DROP TABLE items",
        "WITH gone AS (DELETE FROM items RETURNING 1) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM items",
        "SELECT nextval('items_id_seq')",
    ]
    tree = search(answering(generation=tagged(*writes), revision=tagged(*writes)))
    assert [bool(each.error) for each in tree.trials] == [True] * 5
    assert tree.candidates() == [] and tree.scores()[0] == (2, 0)
    assert workspace.sql(shop, "shop", "SELECT count(*) FROM items").rows == (("3",),)


def test_each_distinct_query_runs_once_even_when_the_search_goes_on(search, workspace, monkeypatch):
    search(answering())
    ran, query = [], Snapshot.query
    monkeypatch.setattr(
        Snapshot, "query", lambda s, sql, limits: ran.append(sql) or query(s, sql, limits)
    )
    same = tagged(ONE, f"{ONE.lower()};", f"/* a */ {ONE}", TWO, "SELECT 'A'")
    tree = search(answering(generation=same, revision=tagged(ONE, "SELECT 'a'")), rollouts=6)
    workspace.trees.grow(tree.id, 6)
    assert len(ran) == 4


def test_the_gold_and_the_labels_never_reach_the_model(workspace, add_either, model_server):
    label = {"term": "things", "sql_snippet": "secret", "clarification": "secret"}
    record = task(
        gold="SELECT name AS secret FROM items",
        query="A secret.",
        user_query_ambiguity={"critical_ambiguity": [label]},
    )
    model_server.will(answering())
    tree = workspace.search(add_either(record), "t1", model="model:m", vague=True, rollouts=3)
    assert "Show me the things." in model_server.prompt(0)
    assert "secret" not in f"{model_server.requests} {workspace.trees.as_json(tree)}"


def test_the_cap_counts_every_request_and_the_search_can_go_on(search, workspace, model_server):
    tree = search(answering(), rollouts=8, max_calls=12)
    assert (tree.ending, tree.usage.calls, len(model_server.requests)) == ("call_cap", 12, 12)
    assert "cap of 12 calls" in tree.why_stopped and len(tree.nodes) > 1
    for _ in range(8):
        tree = workspace.trees.grow(tree.id)
    assert grown(tree) == grown(search(answering(), rollouts=8))


def test_a_server_that_ignores_or_refuses_parameters_gives_as_many_samples(search):
    varied = {"values": ["a", "b", "c"], "generation": tagged(ONE, TWO)}
    whole = search(answering(**varied))
    assert grown(search(answering(most=1, **varied))) == grown(whole)

    def strict(request):
        refused = {"n", "top_p"} & request.keys()
        return error(400, f"Unknown: {min(refused)}") if refused else answering(**varied)(request)

    assert grown(search(strict)) == grown(whole)


def test_independent_calls_are_under_way_together(search):
    at_the_root = threading.Barrier(5, timeout=20)
    arrived = []

    def answer(request):
        if action_of(request) != "keywords" and len(arrived) < 5:
            arrived.append(action_of(request))
            at_the_root.wait()
        return answering()(request)

    assert search(answer, rollouts=1).usage.calls >= 7 and not at_the_root.broken
    assert len(set(arrived)) == 5


def test_a_cancel_or_an_outage_keeps_the_partial_tree(search, workspace, shop, model_server):
    whole, searches = search(answering(), rollouts=6), workspace.trees
    model_server.requests.clear()
    model_server.will(*[answering()] * 12, HANG)
    tree = searches.plan(shop, "t1", model="model:m", rollouts=6)
    job = searches.grow_in_background(tree.id)
    assert eventually(lambda: len(model_server.requests) > 12) and searches.under_way(tree.id)
    with pytest.raises(InputError, match="under way already"):
        searches.add_hint(tree.id, 0, "Not now.")
    searches.cancel(tree.id)
    with pytest.raises(CancelledError):
        job.result()
    kept = searches.get(tree.id)
    assert kept.ending == "cancelled" and 1 < len(kept.nodes) < len(whole.nodes)
    model_server.will(error(404, "No such model"))
    with pytest.raises(ServerError):
        searches.grow(tree.id)
    assert "No such model" in searches.get(tree.id).why_stopped
    model_server.will(answering())
    assert grown(searches.grow(tree.id)) == grown(whole)


def test_votes_and_not_rewards_choose_and_any_query_counts_for_the_upper_bound(search, workspace):
    backwards, right = (f"SELECT name FROM items ORDER BY id {way}" for way in ("DESC", "ASC"))
    tree = search(answering(**NOTHING_PREPARED, generation=tagged(ONE), revision=tagged(ONE)))
    searches = workspace.trees
    for sql in (backwards, right):
        searches.add_sql(tree.id, 0, sql)
    tree = searches.grow(tree.id, 2)
    assert [(each.votes, each.reward) for each in tree.candidates()] == [(4, 1.0), (2, 0.0)]
    searches.prune(tree.id, first(tree, "generation").id)
    searches.prune(tree.id, [node for node in tree.nodes if node.action == "revision"][-1].id)
    tree = searches.get(tree.id)
    assert [(each.sql, each.votes) for each in tree.candidates()] == [(backwards, 2), (ONE, 1)]
    assert dict(searches.judge(tree)) == {"accepted": (False, False), "upper_bound": True}


def test_a_free_question_has_no_gold(workspace, shop, model_server):
    model_server.will(answering())
    searches = workspace.trees
    tree = searches.grow(
        searches.plan_question(shop, "SHOP", "Fruit?", model="model:m", rollouts=1).id
    )
    assert tree.candidates() and searches.case_id(tree, 0) is None
    with pytest.raises(InputError, match="no gold"):
        searches.judge(tree)


def test_it_sees_the_database_as_the_task_prepares_it(workspace, add_either, model_server):
    prepared = task(
        gold="SELECT n FROM extra", preprocess_sql="CREATE TABLE extra AS SELECT 7 AS n"
    )
    model_server.will(
        answering(**dict.fromkeys(("generation", "revision"), tagged("SELECT n FROM extra")))
    )
    tree = workspace.search(add_either(prepared), "t1", model="model:m", rollouts=1)
    assert "CREATE TABLE extra" in asked(model_server, "values")[0]
    assert workspace.trees.judge(tree).top(1)
