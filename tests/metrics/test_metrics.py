import json
import math
from collections import Counter
from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from birdplay.metrics import bird, inference
from birdplay.metrics.greedy import greedy_pairs
from birdplay.metrics.metric import Pair
from birdplay.metrics.registry import METRICS, measure
from birdplay.metrics.scores import Speed, Technique
from birdplay.metrics.table import Table

GOLD = Table(("id", "name"), ((1, "a"), (2, "b")))
SETS = st.lists(st.frozensets(st.integers(0, 6), max_size=4), max_size=8)
CELLS = st.sampled_from([None, 0, 1, 1.5, Decimal("2.5"), "a", "1", b"x", date(2020, 1, 1)])
TABLES = st.lists(st.tuples(CELLS, CELLS), max_size=6).map(
    lambda rows: Table(("a", "b"), tuple(rows))
)


class ByFirstLetter:
    """Texts are the same if they begin alike, and otherwise have a cosine of a half."""

    def embed(self, texts):
        return np.array(
            [[1, *(text[0].lower() == c for c in "ijkn123abx")] for text in texts], np.float32
        )


def table(columns, rows):
    return None if rows is None else Table(tuple(columns), tuple(map(tuple, rows)))


def compare(*arguments, **options):
    return measure(Pair(*arguments, **options))


def triple(predicted, technique, gold=GOLD, **options):
    found = compare(gold, predicted, ByFirstLetter(), **options).techniques[technique]
    return pytest.approx((found.exp, found.exr, found.f1), abs=1e-6)


def test_every_public_bird_case(data):
    cases = json.loads((data / "metric-cases/bird.json").read_text())
    assert len(cases) == 15
    for case in cases:
        pair = Pair(table((), case["gold_rows"]), table((), case["pred_rows"]))
        assert (METRICS["ex"].score(pair), METRICS["soft_f1"].score(pair)) == pytest.approx(
            (case["ex"], case["soft_f1"])
        )


def test_every_public_sqlmorph_case(data):
    cases = json.loads((data / "metric-cases/sqlmorph.json").read_text())
    assert len(cases) == 21
    for case in cases:
        scores = compare(
            table(case["gold_columns"], case["gold_rows"]),
            table(case["pred_columns"], case["pred_rows"]),
            ignore_extra_columns=not case["options"]["penalize_extra_pred_cols"],
        )
        for technique, expected in (case["expected"] | case.get("recommended", {})).items():
            found = scores.techniques[technique].model_dump() | {"ex": scores.ex}
            assert {name: found[name.lower()] for name in expected} == pytest.approx(
                expected, abs=1e-6
            ), case["name"]


def test_soft_f1_pairs_rows_by_position_and_cells_by_value():
    assert bird.soft_f1([(1, "a"), (2, "b")], [(2, "b"), (1, "a")]) == 0
    assert bird.soft_f1([(1, "a")], [("a", 1), ("a", 1)]) == 1
    assert bird.soft_f1([(1, 2)], [(1, 1, 1)]) == pytest.approx(6 / 7)


@given(SETS, SETS, st.booleans())
def test_the_heap_pairs_as_trying_every_pair_would(gold, predicted, jaccard):
    def likeness(pair):
        one, other = gold[pair[0]], predicted[pair[1]]
        return len(one & other) / (len(one | other) if jaccard else 1)

    left = [
        (g, p) for g, one in enumerate(gold) for p, other in enumerate(predicted) if one & other
    ]
    expected = []
    while left:
        g, p = max(left, key=likeness)
        expected.append((g, p, len(gold[g] & predicted[p])))
        left = [pair for pair in left if pair[0] != g and pair[1] != p]
    assert list(greedy_pairs(gold, predicted, jaccard=jaccard)) == expected


@given(TABLES, TABLES)
def test_scores_of_any_mix_of_types_lie_from_0_to_1(gold, predicted):
    scores = compare(gold, predicted, ByFirstLetter()).techniques
    assert all(
        0 <= value <= 1 for each in scores.values() for value in (each.exp, each.exr, each.f1)
    )
    assert scores[Technique.EXACT_PARTIAL].f1 >= scores[Technique.EXACT_EXACT].f1


def test_ten_thousand_rows_that_all_differ_are_paired():
    gold = Table(("a", "b", "c"), tuple((n, n % 3, "x") for n in range(10_000)))
    predicted = Table(("a", "b", "c"), tuple((n, n % 3, "y") for n in range(10_000)))
    assert compare(gold, predicted).techniques[Technique.EXACT_PARTIAL].f1 == pytest.approx(2 / 3)


def test_past_its_limit_a_technique_says_so(monkeypatch):
    monkeypatch.setattr("birdplay.metrics.cells.MAX_PAIRED_ROWS", 1)
    monkeypatch.setattr("birdplay.metrics.semantic.MAX_EMBEDDED_ROWS", 1)
    scores = compare(GOLD, Table(GOLD.columns, ((1, "x"), (2, "x"))), ByFirstLetter()).techniques
    assert Counter(each.note and each.note[:8] for each in scores.values()) == {
        None: 3,
        "Too many": 4,
    }


def test_without_a_model_the_semantic_techniques_say_so():
    unscored = {
        name: each.note for name, each in compare(GOLD, GOLD).techniques.items() if each.f1 is None
    }
    assert len(unscored) == 3 and all(
        "semantic" in name and "needs a model" in note for name, note in unscored.items()
    )


@pytest.mark.parametrize("technique", [Technique.SEMANTIC_EXACT, Technique.SEMANTIC_PARTIAL])
def test_the_references_faults_with_embedded_columns_are_mended(technique):
    names = Table(("name",), (("a",), ("b",)))
    assert triple(GOLD, technique, names) == (0.5, 1, 2 / 3)
    assert triple(Table(("n", "ident"), (("a", 1), ("b", 2))), technique) == (1, 1, 1)
    assert triple(Table(("name", "name"), (("a", "a"), ("b", "b"))), technique, names) == (
        0.5,
        1,
        2 / 3,
    )
    unrelated = Table(("k",), (("a",), ("x",)))
    assert triple(unrelated, technique, names, ignore_extra_columns=True) == (0, 0, 0)
    assert triple(unrelated, technique, Table(("name",), ()), ignore_extra_columns=True) == (
        0,
        0,
        0,
    )


def test_unified_rows_are_assigned_with_no_threshold_and_scaled_by_coverage():
    assert triple(Table(GOLD.columns, ((1, "a"), (3, "b"), (3, "x"))), Technique.UNIFIED) == (
        0.5,
        0.75,
        0.6,
    )
    assert triple(Table(("id",), ((1,), (2,))), Technique.UNIFIED) == (0.5, 0.5, 0.5)
    assert triple(Table(GOLD.columns, ()), Technique.UNIFIED) == (0, 0, 0)


def test_a_time_ratio_drops_outliers_and_survives_no_variance_and_no_time():
    assert bird.time_ratio([(2, 1)] * 50 + [(1000, 1)]) == 2
    assert bird.time_ratio([(2, 1)] * 3) == 2
    assert bird.time_ratio([(0, 0)]) == 1


@pytest.mark.parametrize(
    ("ratio", "reward"),
    [(0, 0), (0.1, 0.25), (0.25, 0.5), (0.5, 0.75), (0.99, 0.75), (1, 1), (2, 1.25), (90, 1.25)],
)
def test_ves_and_r_ves(ratio, reward):
    scores, speed = compare(GOLD, GOLD), Speed(executing=ratio, fetching=ratio)
    found = [METRICS[name].stored(scores, speed) for name in ("ves", "r_ves")]
    assert found == [math.sqrt(ratio), math.sqrt(reward)]


@given(st.integers(0, 40), st.integers(0, 40))
def test_the_interval_and_the_test_are_scipys(wins, losses):
    pairs = [(1, 0.7)] * wins + [(0, 1)] * losses + [(1, 1)]
    found = inference.paired_test(pairs)
    assert (found.better, found.worse) == (wins, losses)
    if not wins + losses:
        assert found.p_value == 1
        return
    test = stats.binomtest(wins, wins + losses)
    assert found.p_value == pytest.approx(test.pvalue)
    assert inference.interval(test.statistic, test.n) == pytest.approx(
        tuple(test.proportion_ci(method="wilson")), abs=1e-9
    )
