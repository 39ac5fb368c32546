import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdplay.metrics.metric import Pair
from birdplay.metrics.registry import METRICS
from birdplay.metrics.spider.hardness import hardness
from birdplay.metrics.spider.parser import parse
from birdplay.metrics.table import Table
from birdplay.tasks.spider_schema import SpiderSchema
from tests.spider.zoo import cases

MATCHES, LEVELS = cases("exact_match"), cases("hardness")
WORDS = sorted({word for case in MATCHES.values() for word in case["sql"].split()})


@pytest.fixture(scope="module")
def score(workspace, add_spider):
    schema = workspace.dataset(add_spider("SELECT name FROM pet")).database("zoo").spider_schema

    def score(sql, gold):
        pair = Pair(Table((), ()), None, gold_sql=[gold], predicted_sql=[sql], spider_schema=schema)
        return METRICS["exact_match"].score(pair)

    return score


@pytest.mark.parametrize("title", MATCHES)
def test_exact_match(score, title):
    case = MATCHES[title]
    assert score(case["sql"], case["gold"]) == case["match"]


@pytest.mark.parametrize("title", LEVELS)
def test_hardness(title):
    assert hardness(parse(LEVELS[title]["gold"])) == LEVELS[title]["hardness"]


@given(words=st.lists(st.sampled_from([*WORDS, "(", ")", "'", "\0"]), max_size=12))
def test_any_text_gets_a_score(score, words):
    assert score(f"SELECT {' '.join(words)}", "SELECT kind, kind, kind FROM pet") == 0


def test_endless_nesting_is_no_match(score):
    assert score("SELECT * FROM (" * 2000, "SELECT * FROM pet") == 0


def test_a_key_that_bridges_two_groups_does_not_merge_them():
    a, b, c, d = columns = [(table, "id") for table in "abcd"]
    schema = SpiderSchema(columns=columns, foreign_keys=[(b, a), (d, c), (c, b)])
    assert schema.linked == {a: a, b: a, c: c, d: c}
