"""A scripted search follows a hint, or says that it did not understand it."""

import json
from functools import cache

import pytest

from birdplay import InputError
from birdplay.solvers.alpha_sql import steering
from tests.support import run_birdplay


@pytest.fixture(scope="module")
def fresh(workspace):
    @cache
    def first(task):
        return workspace.search("demo", task, vague=True, rollouts=1).id

    return lambda task: workspace.trees.copy(first(task)).id


@pytest.mark.parametrize(
    ("task", "hint", "there", "gone"),
    [
        ("cafe_1", "Only count paid orders", ["o.status = 'paid'"], ["cancelled", "NOT NULL"]),
        ("cafe_1", "ONLY REFUNDED ORDERS, TOP 7!", ["= 'refunded'", "LIMIT 7"], ["paid"]),
        ("cafe_1", "Only app or phone orders", ["o.channel IN ("], []),
        ("cafe_1", "Only Northside customers", ["WHERE district = 'Northside'"], []),
        ("cafe_1", "The two least popular items", ["ORDER BY units_sold LIMIT 2"], []),
        ("cafe_1", "Price above 3.5 and sort by name", ["> 3.5", "AS kept ORDER BY 1"], []),
        ("cafe_1", "Only items that sold more than 100", ["SUM(l.quantity) > 100"], []),
        ("cafe_1", "Just the best seller", ["DESC LIMIT 1"], []),
        ("cafe_5", "At least twenty orders", ["COUNT(*) >= 20"], ["order_id"]),
        ("cafe_1", "Only March 2025", ["LIKE '2025-03-%'"], []),
        ("cafe_2", "Don’t count paid orders", ["<> 'paid'"], ["= 'paid'"]),
        ("cafe_2", "Use menu prices before discount", ["* m.price)"], ["discount_pct"]),
        ("cafe_3", "Leave out cancelled and refunded, highest first", ["NOT orders", "2 DESC"], []),
        ("vetclinic_1", "Only cats", ["a.spp IN (", "'Cat'"], []),
        ("windfarm_9", "Use the median", ["PERCENTILE_CONT"], []),
    ],
)
def test_every_query_below_a_hint_follows_it(workspace, fresh, task, hint, there, gone):
    added = workspace.trees.add_hint(tree_id := fresh(task), 0, hint)
    tree = workspace.trees.grow(tree_id, 1)
    tried = [tree.trials[n.trial] for n in tree.unpruned(added) if n.trial is not None]
    assert tried and added.followed and not added.not_understood
    for trial in tried:
        sql = " ".join(trial.sql.split())
        assert not trial.error
        assert all(each in sql for each in there) and not any(each in sql for each in gone), sql


@pytest.mark.parametrize(
    "hint",
    [
        "Think harder",
        "Only vegan items",
        "Sort by colour",
        "Not the top three",
        "Not only paid orders",
        "The top 2 by name",
        "Include refunded orders too",
        "Orders before March",
        "'; DROP TABLE orders; --",
    ],
)
def test_a_hint_that_is_not_understood_is_refused(workspace, fresh, hint):
    before = workspace.trees.get(tree_id := fresh("cafe_1"))
    with pytest.raises(InputError, match="not understood"):
        workspace.trees.add_hint(tree_id, 0, hint)
    assert workspace.trees.get(tree_id).nodes == before.nodes


def test_the_command_names_the_part_that_was_not_understood(workspace, fresh):
    words = ("trees", "continue", fresh("cafe_1"), "--hint", "Paid orders from Mars. Be snappy.")
    found = json.loads(run_birdplay(workspace.home, *words, "--json").stdout)
    assert found["rollouts"] == 5 and "not followed: “Mars”, “Be snappy”" in found["warnings"][0]


def test_the_oracle_takes_no_hint(workspace):
    tree = workspace.search("demo", "cafe_1", model="oracle", rollouts=1)
    with pytest.raises(InputError, match="whatever it is told"):
        workspace.trees.add_hint(tree.id, 0, "The top five")


def test_a_hint_from_the_first_release_is_not_passed_off_as_followed(workspace, fresh):
    tree = workspace.trees.get(fresh("cafe_1")).copied()
    hint = steering.add_hint(tree, tree.root, "Only count paid orders")
    assert "may not have been understood" in steering.hint_report(tree, hint)[1]
