"""A scripted search follows a hint, or says that it did not understand it."""

import json
from functools import cache

import pytest

from birdplay import InputError
from birdplay.solvers.alpha_sql import steering
from tests.support import run_birdplay, task


@pytest.fixture(scope="module")
def fresh(workspace):
    @cache
    def first(name):
        return workspace.search("demo", name, vague=True, rollouts=1).id

    return lambda name: workspace.trees.copy(first(name)).id


@pytest.mark.parametrize(
    ("name", "hint", "there", "gone"),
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
        ("cafe_1", "Count all orders", [], ["status"]),
        ("cafe_5", "Don’t filter on status", ["WHERE c."], ["status"]),
        ("cafe_2", "Include refunded orders too", ["'paid' OR o.status IN ('refunded')"], []),
        ("cafe_2", "All orders but the cancelled ones", ["<> 'cancelled'"], ["paid"]),
        ("cafe_2", "Ignore discounts", ["* m.price)"], ["discount_pct"]),
        ("cafe_1", "Price between 3 and 4, and o.status = 'paid'", ["BETWEEN 3 AND 4"], []),
        ("cafe_1", "Only orders after February 2025", ["ordered_at >= '2025-03-01'"], []),
        ("cafe_1", "Until 15 February 2025", ["ordered_at < '2025-02-16'"], []),
        ("cafe_3", "Count all orders", ["EXTRACT(HOUR"], []),
        ("cafe_3", "Group by channel", ["SELECT channel"], []),
        ("cafe_5", "More than 12 orders", ["COUNT(*) > 12"], []),
        ("vetclinic_2", "More than 30 minutes", ["FILTER (WHERE v.wait_min > 30)"], []),
        ("vetclinic_2", "A wait of 45 minutes or more", ["FILTER (WHERE v.wait_min >= 45)"], []),
        ("vetclinic_5", "Older than 60 days", ["iss_dt > 60"], []),
    ],
)
def test_every_query_below_a_hint_follows_it(workspace, fresh, name, hint, there, gone):
    added = workspace.trees.add_hint(tree_id := fresh(name), 0, hint)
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
        "Not all orders",
        "Show all items",
        "On 31 February 2025",
        "In March and April",
        "Orders before March",
        "'; DROP TABLE orders; --",
    ],
)
def test_a_hint_that_is_not_understood_is_refused(workspace, fresh, hint):
    before = workspace.trees.get(tree_id := fresh("cafe_1"))
    with pytest.raises(InputError, match="not understood"):
        workspace.trees.add_hint(tree_id, 0, hint)
    assert workspace.trees.get(tree_id).nodes == before.nodes


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("vetclinic_2", "More than 1 hour"),
        ("vetclinic_2", "More than 10 visits"),
        ("vetclinic_5", "Bills over 500"),
    ],
)
def test_a_threshold_is_not_set_by_a_figure_of_another_kind(workspace, fresh, name, hint):
    with pytest.raises(InputError, match="not understood"):
        workspace.trees.add_hint(fresh(name), 0, hint)


@pytest.fixture(scope="module")
def on_sqlite(add_sqlite):
    script = """
    CREATE TABLE Clubs (id INTEGER PRIMARY KEY, "Club City" TEXT);
    CREATE TABLE Events (Name TEXT, Status TEXT, Held TEXT, Cost REAL, club REFERENCES Clubs (id));
    INSERT INTO Clubs VALUES (1, 'Oslo'), (2, 'Lima');
    INSERT INTO Events VALUES ('Gala', 'Closed', '2019-11-19T12:00', 50, 1),
        ('Quiz', 'Closed', '2020-03-10T18:00', 5, 2), ('Fair', 'Open', '2020-04-01T09:00', 20, 1),
        ('Talk', 'Planning', '2020-05-01T09:00', 8, 2), ('Walk', 'Closed', '2020-06-01', 0, 2);
    """
    gold = (
        "SELECT T1.name FROM events AS T1 WHERE T1.status = 'Closed' AND `cost` > 1 ORDER BY cost"
    )
    term = {
        "term": "things",
        "sql_snippet": "`cost` > 1",
        "clarification": "Those that cost more than one euro",
        "readings": [{"meaning": "Those that cost over two euros", "sql_snippet": "`cost` > 2"}],
    }
    marked = {"critical_ambiguity": [term], "non_critical_ambiguity": []}
    return add_sqlite(task(gold=gold, user_query_ambiguity=marked), script=script)


@pytest.mark.parametrize(
    ("hint", "names"),
    [
        ("Only open events", "Fair"),
        ("Include open events", "Quiz Fair Gala"),
        ("Only open events, and also planning", "Talk Fair"),
        ("Ignore the status Open", "Quiz Gala"),
        ("All events", "Quiz Talk Fair Gala"),
        ("Only Oslo", "Gala"),
        ("Only March 2020", "Quiz"),
        ("Any status, but only since April 2020", "Talk Fair"),
        ("Cost over 10", "Gala"),
        ("Just the highest", "Gala"),
        ("The top two, sorted by name", "Gala Quiz"),
    ],
)
def test_hints_are_followed_on_sqlite(workspace, on_sqlite, hint, names):
    tree = workspace.search(on_sqlite, "t1", vague=True, rollouts=1)
    added = workspace.trees.add_hint(tree.id, 0, hint)
    tree = workspace.trees.grow(tree.id, 1)
    tried = [tree.trials[n.trial] for n in tree.unpruned(added) if n.trial is not None]
    assert {" ".join(row[0] for row in each.grid.rows) for each in tried} == {names}
    assert not added.not_understood


def test_the_command_names_the_part_that_was_not_understood(workspace, fresh):
    words = ("trees", "continue", fresh("cafe_1"), "--hint", "Paid orders from Mars. Be snappy.")
    found = json.loads(run_birdplay(workspace.home, *words, "--json").stdout)
    assert found["rollouts"] == 5 and "not followed: “Mars”, “Be snappy”" in found["warnings"][0]


def test_a_hint_has_a_vote_of_its_own_branch(workspace):
    tree = workspace.search("demo", "cafe_1", vague=True, rollouts=8)
    words = ("trees", "continue", tree.id, "--hint", "Only paid orders, top seven")
    said = run_birdplay(workspace.home, *words).stdout
    ((hint, leader, votes),) = steering.hint_votes(tree := workspace.trees.get(tree.id))
    assert "LIMIT 7" in leader.sql and leader.votes == votes < len(tree.nodes)
    assert f"Below {hint.name}, result" in said and f"with {votes} of {votes} votes" in said


def test_the_oracle_takes_no_hint(workspace):
    tree = workspace.search("demo", "cafe_1", model="oracle", rollouts=1)
    with pytest.raises(InputError, match="whatever it is told"):
        workspace.trees.add_hint(tree.id, 0, "The top five")


def test_a_hint_from_the_first_release_is_not_passed_off_as_followed(workspace, fresh):
    tree = workspace.trees.get(fresh("cafe_1")).copied()
    hint = steering.add_hint(tree, tree.root, "Only count paid orders")
    assert "may not have been understood" in steering.hint_report(tree, hint)[1]
