import pytest

from birdplay.debugging.disagreement import disagreement
from tests.support import task

NAMES = "SELECT name FROM items"


@pytest.mark.parametrize(
    ("scoring", "gold", "sql", "said"),
    [
        ("interact", NAMES, f"{NAMES} UNION ALL {NAMES}", "does not count duplicates."),
        ("bird_ex", NAMES, f"{NAMES} UNION ALL {NAMES}", "not how often each comes."),
        ("strict", NAMES, f"{NAMES} UNION ALL {NAMES}", "The strict verdict fails it: the rows"),
        ("spider", "SELECT id, name FROM items", "SELECT name, id FROM items", "in any order."),
        ("interact", "SELECT timestamp '2024-01-01 09:00'", "SELECT date '2024-01-01'", "of day."),
        (
            "interact",
            "SELECT count( DISTINCT id % 2) FROM items",
            "SELECT count(id % 2) FROM items",
            "rewrites both queries",
        ),
        ("interact", "SELECT 0.1", "SELECT 0.1::float", "The official verdict fails it"),
    ],
)
def test_verdicts_that_disagree_say_why(workspace, add_dataset, scoring, gold, sql, said):
    session = workspace.start_session(add_dataset(task(gold=gold, scoring=scoring)), "t1")
    session.act("submit_sql", sql="SELECT 'neither'")
    session.act("submit_sql", sql=sql)
    session.end()
    wrong, disputed = (disagreement(verdict) for _, verdict in session.review()[0].submissions)
    assert wrong == "" and said in disputed
