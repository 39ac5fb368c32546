"""Each operator makes its one error, in the outer query, and leaves the rest of the text alone."""

import pytest

from birdplay.errors import InputError
from birdplay.morph.errors.mutants import mutants_of
from birdplay.morph.errors.operators import OPERATORS
from birdplay.tasks.dataset import Dialect

PG, LITE = Dialect.POSTGRES, Dialect.SQLITE
FULL = (
    "SELECT DISTINCT a, SUM(b) FROM t JOIN u ON t.i = u.i WHERE c > 1 AND d <= 2 "
    "GROUP BY a HAVING COUNT(*) > 3 ORDER BY a LIMIT 10"
)


def made(operator, gold, dialect):
    found = (each for seed in range(25) for each in mutants_of(gold, dialect, 1, seed))
    return {each.sql for each in found if each.operators == (operator,)}


@pytest.mark.parametrize(
    ("operator", "gold", "expected"),
    [
        ("drop_column", "SELECT f(a, 1), b FROM t", ["SELECT b FROM t", "SELECT f(a, 1) FROM t"]),
        ("drop_column", "SELECT a FROM (SELECT a, b FROM t) s", []),
        (
            "drop_column",
            "SELECT 1, 2 UNION SELECT 3, 4",
            ["SELECT 1 UNION SELECT 3", "SELECT 2 UNION SELECT 4"],
        ),
        ("drop_column", "SELECT a, b + 1 AS c ORDER BY C", ["SELECT b + 1 AS c ORDER BY C"]),
        ("drop_column", "SELECT a, b, c GROUP BY 2", ["SELECT a, b GROUP BY 2"]),
        ("add_star", "SELECT a -- x\nFROM t;", ["SELECT a, * -- x\nFROM t;"]),
        ("add_star", "SELECT * FROM t", []),
        ("remove_distinct", "SELECT COUNT(DISTINCT a) FROM t", ["SELECT COUNT(a) FROM t"]),
        ("remove_distinct", "SELECT DISTINCT(a) FROM t", ["SELECT (a) FROM t"]),
        ("remove_distinct", "SELECT a IS DISTINCT FROM b FROM t", []),
        (
            "drop_predicate",
            "SELECT 1 WHERE a OR b AND c",
            ["SELECT 1 WHERE b AND c", "SELECT 1 WHERE a OR c", "SELECT 1 WHERE a OR b"],
        ),
        (
            "drop_predicate",
            "SELECT 1 WHERE NOT (a OR b)",
            ["SELECT 1 WHERE NOT (a)", "SELECT 1 WHERE NOT (b)"],
        ),
        ("drop_predicate", "SELECT 1 WHERE a BETWEEN 1 AND 2", []),
        ("drop_predicate", "SELECT 1 WHERE CASE WHEN a AND b THEN c END", []),
        ("remove_where", "SELECT a FROM t WHERE(b)LIMIT 1", ["SELECT a FROM t LIMIT 1"]),
        ("remove_where", "WITH w AS (SELECT 1 WHERE a) SELECT SUM(b) FILTER (WHERE c) FROM w", []),
        ("remove_where", "DELETE FROM t WHERE t.end IS NOT DISTINCT FROM 1;", ["DELETE FROM t;"]),
        ("flip_where", "UPDATE t SET a = 1 WHERE b != '='", ["UPDATE t SET a = 1 WHERE b = '='"]),
        ("flip_where", "SELECT 1 WHERE a >> 1 IN (SELECT b = 1)", []),
        ("make_inclusive", "SELECT a > 1 WHERE b<-1", ["SELECT a > 1 WHERE b<=-1"]),
        ("make_strict", "SELECT 1 WHERE (b >= 1)", ["SELECT 1 WHERE (b > 1)"]),
        ("flip_having", "SELECT 1 HAVING MAX(a) <= 1", ["SELECT 1 HAVING MAX(a) >= 1"]),
        ("remove_having", "SELECT a GROUP BY a HAVING b LIMIT 1", ["SELECT a GROUP BY a LIMIT 1"]),
        ("left_join", "select 1 from t join u on a", ["select 1 from t left join u on a"]),
        ("left_join", "SELECT 1 FROM t LEFT JOIN u ON a CROSS JOIN v", []),
        ("swap_aggregate", "SELECT COUNT(*), min(a) FROM t", ["SELECT COUNT(*), max(a) FROM t"]),
        ("swap_aggregate", "SELECT ROUND(AVG(a)) FROM t", ["SELECT ROUND(SUM(a)) FROM t"]),
        ("raise_limit", "SELECT 1 LIMIT 3", [f"SELECT 1 LIMIT {n}" for n in range(7, 12)]),
        ("lower_limit", "SELECT 1 LIMIT 5 OFFSET 4", ["SELECT 1 LIMIT 2 OFFSET 4"]),
        ("lower_limit", "SELECT 1 LIMIT 1", []),
    ],
)
@pytest.mark.parametrize("dialect", Dialect)
def test_an_operator_changes_one_site(operator, gold, expected, dialect):
    assert made(operator, gold, dialect) == set(expected)


@pytest.mark.parametrize(
    ("dialect", "operator", "gold", "expected"),
    [
        (LITE, "remove_on", "t INNER JOIN u ON a AND b WHERE c", "t INNER JOIN u WHERE c"),
        (PG, "remove_on", "t INNER JOIN u ON LEFT(a, 1) = b, v", "t CROSS JOIN u, v"),
        (PG, "remove_on", "t LEFT JOIN u ON a", "t LEFT JOIN u ON TRUE"),
        (LITE, "lower_limit", "t LIMIT 8, 4", "t LIMIT 8, 2"),
        (PG, "lower_limit", "t FETCH FIRST 4 ROWS ONLY", "t FETCH FIRST 2 ROWS ONLY"),
        (PG, "flip_where", "t WHERE d->'a'->>'b' = 'c'", "t WHERE d->'a'->>'b' <> 'c'"),
    ],
)
def test_each_engine_gets_its_own_spelling(dialect, operator, gold, expected):
    assert made(operator, f"SELECT 1 FROM {gold}", dialect) == {f"SELECT 1 FROM {expected}"}


def test_errors_stack_without_hiding_each_other():
    mutants = mutants_of(FULL, PG, 3)
    stacks = [set(each.operators) for each in mutants]
    assert [each.operators for each in mutants[:15]] == [(name,) for name in OPERATORS]
    assert {len(each) for each in stacks} == {1, 2, 3}
    assert len({each.sql for each in mutants}) == len(mutants)
    assert {"drop_predicate", "make_strict", "add_star"} in stacks
    for apart in (
        {"flip_where", "make_inclusive", "make_strict"},
        {"raise_limit", "lower_limit"},
        {"remove_where", "drop_predicate"},
        {"remove_where", "flip_where"},
        {"remove_having", "flip_having"},
        {"remove_on", "left_join"},
    ):
        assert all(len(each & apart) < 2 for each in stacks)


def test_the_seed_alone_decides():
    assert mutants_of(FULL, PG, 2, 1) == mutants_of(FULL, PG, 2, 1) != mutants_of(FULL, PG, 2, 2)
    assert mutants_of(FULL, PG, 2, 1)[:15] == mutants_of(FULL, PG, 1, 1)


@pytest.mark.parametrize("gold", ["", "SELEC a, b FROM", "SELECT 'a", "SELECT 1, 2; SELECT 3"])
def test_what_is_not_one_statement_has_no_mutants(gold):
    assert mutants_of(gold, PG) == []


@pytest.mark.parametrize("depth", [0, 4])
def test_the_depth_is_bounded(depth):
    with pytest.raises(InputError, match="from 1 to 3"):
        mutants_of(FULL, PG, depth)
