import json
from collections import Counter

import pytest

from birdplay import InputError
from birdplay.metrics.scores import Technique
from birdplay.morph.records import Candidate, Fate, JoinGraph, Mutation, Wording
from birdplay.morph.study.balance import balanced_sample
from birdplay.reporting.study.distributions import cyclic
from birdplay.reporting.study.failures import failures
from birdplay.reporting.study.section import Cell, trials_of
from birdplay.reporting.study.shapes import TECHNIQUES, shape_sensitivity
from birdplay.tasks.dataset import Dialect
from tests.support import run_birdplay, task, write_jsonl

NAMES, WIDE = "SELECT name FROM book", "SELECT id, name FROM book"
BY_NAME = Technique.EXACT_EXACT


@pytest.fixture
def grade(workspace, tmp_path):
    """The gold is predicted for every task that is not named."""

    def graded(dataset, file, **answers):
        records = [
            {"instance_id": t.instance_id, "pred_sqls": [answers.get(t.instance_id, t.sol_sql[0])]}
            for t in workspace.dataset(dataset).tasks
        ]
        return workspace.grade(dataset, write_jsonl(tmp_path / f"{file}.jsonl", records))

    return graded


@pytest.fixture
def books(add_library, name):
    return add_library(*(task(each, f"{NAMES} -- {name}") for each in "abcd"), engine="sqlite")


def means(subset):
    return subset["tasks"], pytest.approx(list(subset["techniques"][BY_NAME].values()))


def listed(section, title):
    """The tasks behind each of a chart's marks."""
    parts = (each for trace in section.charts[title].data[-1:] for each in trace.customdata)
    return [[row[0] for row in section.parts[each].rows] if each else [] for each in parts]


def test_failures_are_scored_alone_and_shared_with_and_without_the_penalty(workspace, books, grade):
    grade(books, "first", a=WIDE, b=f"{NAMES} WHERE id = 1", d="SELEC")
    grade(books, "second", b="SELEC", c="SELECT 1", d=f"{NAMES} WHERE id < 3")
    summary = json.loads(run_birdplay(workspace.home, "morph", "report", books, "--json").stdout)
    (found,) = summary["failures"]
    first, second = found["systems"]
    # EXP, EXR and F1, and then EXP and F1 without the penalty.
    assert means(first["own"]) == (3, [1 / 2, 4 / 9, 7 / 18, 2 / 3, 1 / 2])
    assert means(first["shared"]) == (2, [1 / 2, 1 / 6, 1 / 4, 1 / 2, 1 / 4])
    assert means(second["shared"]) == (2, [1 / 2, 1 / 3, 2 / 5, 1 / 2, 2 / 5])
    assert (first["all"]["ex"], found["shared"]) == (0.25, ["shop/b", "shop/d"])
    section = workspace.morphs.study.report(books).failures(books, technique=BY_NAME)
    assert listed(section, "Which systems fail a task") == [
        ["shop/b", "shop/d"],
        ["shop/a"],
        ["shop/c"],
    ]
    box = section.charts["F1: middle half and range"].layout.meta["rows"][0]
    assert list(box) == ["A, own", "0.5", "0.0", "0.25", "0.583333", "0.666667", "3"]
    assert "38.9%" in run_birdplay(workspace.home, "morph", "report", books).stdout


def test_a_failure_is_shared_only_if_every_system_tried_the_task(workspace, books, grade):
    grade(books, "all", a=WIDE, b=WIDE)
    workspace.run(books, agent=lambda seat: seat.act("give_up"), mode="single", tasks=["b", "c"])
    found = workspace.morphs.study.report(books).failures(books).summary
    assert found["shared"] == ["shop/b"]
    assert means(found["systems"][1]["own"]) == (2, [0, 0, 0, 0, 0])


def test_a_task_that_a_file_leaves_out_was_not_tried(workspace, books, grade, tmp_path):
    grade(books, "all", a=WIDE, b=WIDE)
    part = write_jsonl(tmp_path / "part.jsonl", [{"instance_id": "a", "pred_sqls": [WIDE]}])
    workspace.grade(books, part)
    found = workspace.morphs.study.report(books).failures(books).summary
    assert (found["shared"], found["systems"][1]["all"]["tasks"]) == (["shop/a"], 1)


def test_a_task_counts_once_by_the_mean_of_its_failed_trials(workspace, books):
    answers = {"a": [WIDE, NAMES, "SELECT 1"], "b": [WIDE] * 3, "c": [NAMES] * 3}

    def agent(seat):
        seat.act("submit_sql", sql=answers[seat.view().task].pop())

    workspace.run(books, agent=agent, mode="single", tasks=list(answers), trials=3)
    (found,) = workspace.morphs.study.report(books).failures(books).summary["systems"]
    assert means(found["own"]) == (2, [3 / 8, 3 / 4, 1 / 2, 3 / 4, 3 / 4])
    assert found["all"]["ex"] == pytest.approx(4 / 9)


def test_an_older_run_has_no_score_without_the_penalty_and_says_so(books, grade):
    fields = grade(books, "old", a=WIDE).model_dump()
    for attempt in fields["results"]:
        for each in attempt["scores"]["techniques"].values():
            del each["exp_without_penalty"]
    section = failures(books, {"Old": trials_of([type(grade(books, "new"))(**fields)])})
    own = section.summary["systems"][0]["own"]["techniques"]
    assert (own[BY_NAME]["exp"], own[BY_NAME]["exp_without_penalty"]) == (0.5, None)
    assert own[Technique.VALUE_SETS]["exp_without_penalty"] == 0.5
    assert "Regrade it" in section.notes[0]


def expansion(key, joins, clause="a FROM t", *, cycle=False, fate=Fate.KEPT):
    edges = [(n, n + 1, "") for n in range(joins - cycle)] + [(0, joins - 1, "")] * cycle
    graph = JoinGraph(nodes=[("t", "t")] * (joins + 1 - cycle), edges=edges)
    after = Wording(question="", sql=f"SELECT {clause}", graph=graph)
    database, _, own = key.partition("/")
    return Candidate(source=f"{database}/seed", task=own, fate=fate, after=after)


def test_the_sample_takes_the_fewest_of_each_stratum_that_has_every_size():
    filtered = "a FROM t, u WHERE t.x = u.x AND (t.y > 1 OR t.z BETWEEN 1 AND 2)"
    counts = {"plain": (3, 2, 5, 2), "short": (4, 4, 4, 0), "two": (1, 2, 1, 1), "wide": (1,) * 4}
    clauses = {"short": "a, b FROM t", "two": filtered, "wide": "a, b, c, d, e, f, g FROM t"}
    candidates = [
        expansion(f"d/{name} {joins} {n}", joins, clauses.get(name, "a FROM t"), fate=fate)
        for name, sizes in counts.items()
        for joins, size in enumerate(sizes, 1)
        for n, fate in zip(range(size), [Fate.KEPT, Fate.REPEATED_SHAPE] * 3, strict=False)
    ]
    candidates += [
        expansion("d/cyclic", 4, "a, b FROM t", cycle=True),
        expansion("d/dropped", 4, "a, b FROM t", fate=Fate.EMPTY),
        expansion("other/elsewhere", 4, "a, b FROM t"),
        expansion("d/two 1 alike", 1, "a FROM t WHERE x = 1 AND y = 2"),
    ]
    mutation = Mutation(kind="joins", name="m", source="s", source_digest="", candidates=candidates)
    dialects = dict.fromkeys(("d", "other"), Dialect.SQLITE)
    sample = balanced_sample(mutation, dialects)
    assert sample == balanced_sample(mutation, dialects)
    assert Counter(key.rsplit(" ", 1)[0] for key in set(sample.keys)) == {
        f"d/{name} {joins}": count
        for name, count in (("plain", 2), ("two", 1))
        for joins in range(1, 5)
    }


@pytest.mark.parametrize(("clause", "strata"), [("a FROM t", 3), ("a, b FROM t", 1)])
def test_a_small_sample_takes_the_sizes_it_has_and_at_worst_balances_by_database(clause, strata):
    made = [expansion("d/2", 2), expansion("d/4", 4, clause)]
    mutation = Mutation(kind="joins", name="m", source="s", source_digest="", candidates=made)
    sample = balanced_sample(mutation, {"d": Dialect.POSTGRES})
    assert (sample.joins, sample.keys, len(sample.strata)) == ((2, 4), ["d/2", "d/4"], strata)


def test_a_condition_counts_in_a_join_as_it_does_in_where():
    made = [
        expansion("d/on", 1, "a FROM t JOIN u ON t.x = u.x AND u.y = 1"),
        expansion("d/none", 2, "a FROM t JOIN u JOIN v ON t.x = u.x AND u.x = v.x"),
        expansion("d/where", 3, "a FROM t JOIN u JOIN v JOIN w WHERE t.y = 1"),
    ]
    mutation = Mutation(kind="joins", name="m", source="s", source_digest="", candidates=made)
    assert balanced_sample(mutation, {"d": Dialect.SQLITE}).keys == ["d/on", "d/where"]


@pytest.fixture
def joined(workspace, add_library, name):
    golds = "SELECT reader FROM loan", "SELECT stars FROM book b JOIN review r ON b.id = r.book_id"
    source = add_library(
        *(task(key, f"{gold} -- {name}") for key, gold in zip("ab", golds, strict=True)),
        engine="sqlite",
    )
    return workspace.morphs.joins(source, name, filter="sqlmorph", max_isomorphic=1)


def test_the_curve_pools_both_buckets_and_stays_balanced_on_part_of_them(workspace, joined, grade):
    study = workspace.morphs.study
    assert study.report(joined.name).balanced().advice == "Run a player on the 4 sampled tasks."
    sampled = study.sampled(joined.name)
    (one, two), (_, other) = study.report(joined.name).sample().sets
    assert {key for keys in sampled.values() for key in keys} == {one, two, _, other}
    for dataset in joined.datasets:
        grade(dataset, "whole", **{two.partition("/")[2]: "SELECT -1"})
        if some := [key for key in sampled.get(dataset, ()) if key != other]:
            workspace.run(dataset, agent="oracle", mode="single", tasks=some)
    section = study.report(joined.name).balanced()
    whole, part = (each["ex_by_joins"] for each in section.summary["systems"])
    assert whole == [{"joins": 1, "tasks": 2, "ex": 1}, {"joins": 2, "tasks": 2, "ex": 0.5}]
    assert [each["tasks"] for each in part] == [1, 1]
    assert listed(section, "EX by join count, balanced") == [[one], [two]]


def test_cycles_and_deltas_are_counted(workspace, joined, grade):
    report = workspace.morphs.study.report
    assert "Run one player" in report(joined.name).distributions()["delta_ex_counts"].advice
    tasks = [each for each in joined.candidates if each.task]
    grade(joined.source, "system", a="SELECT -1")
    lost = next(each for each in tasks if each.source == "shop/b")
    for dataset in joined.datasets:
        grade(dataset, "system", **{lost.task: "SELECT -1"})
    study, of_a = report(joined.name), sum(each.source == "shop/a" for each in tasks)
    (system,) = study.summary["delta_ex_counts"]["systems"]
    assert system["counts"] == {"-1": 1, "0": len(tasks) - of_a - 1, "1": of_a}
    deltas = study.distributions()["delta_ex_counts"]
    assert listed(deltas, f"ΔEX: {system['system']}")[0] == [lost.key]
    # An equality between two tables' keys to the same book would be redundant.
    assert study.summary["cyclic"]["generated"] == {"queries": len(tasks), "cyclic": 0}


def test_a_triangle_is_cyclic():
    made = [
        expansion("d/a", 3, cycle=True),
        expansion("d/b", 3),
        *(expansion(f"d/{n}", 4, fate=Fate.REPEATED_SHAPE) for n in "cd"),
    ]
    mutation = Mutation(kind="joins", name="m", source="s", source_digest="", candidates=made)
    section = cyclic(mutation)
    assert list(section.charts["The share that is cyclic"].data[-1].x) == [0.25, 0.5]
    assert listed(section, "The share that is cyclic") == [["d/a"], ["d/a"]]


def test_names_are_rated_before_and_after(workspace, add_sqlite, name):
    script = "CREATE TABLE items (name text, qty int, xqz int); INSERT INTO items VALUES (1, 2, 3)"
    source = add_sqlite(task(), script=script)
    workspace.morphs.names(source, name, renames={"shop.items.name": ""})
    (found,) = workspace.morphs.study.report(name).summary["naturalness"]["databases"]
    assert found["before"] == {"N1": 0.5, "N2": 0.25, "N3": 0.25}
    assert found["after"] == {"N1": 0.25, "N2": 0, "N3": 0.75}


@pytest.mark.parametrize("technique", TECHNIQUES)
@pytest.mark.parametrize("penalty", [True, False])
def test_the_sweep_follows_the_papers_formula(technique, penalty):
    for each in shape_sensitivity(technique, penalty=penalty).summary["points"]:
        rows, columns = each["rows"], each["columns"]
        matched = min(rows, 5) * min(columns, 5)
        counted = columns if penalty or technique is Technique.VALUE_SETS else min(columns, 5)
        assert (each["exp"], each["exr"]) == pytest.approx((matched / rows / counted, matched / 25))
        assert each["ex"] == (rows == columns == 5)


def test_the_report_is_one_file_in_which_text_stays_text(workspace, joined, grade, tmp_path):
    for dataset in (joined.source, *joined.datasets):
        grade(dataset, "<b onclick=x>", a="SELECT -1")
    arguments = "morph", "report", joined.name, "--html", tmp_path / "study.html"
    assert "The balanced join curve" in run_birdplay(workspace.home, *arguments).stdout
    page = (tmp_path / "study.html").read_text("utf-8")
    assert "&lt;b onclick" in page and "<b onclick" not in page
    assert "exists already" in run_birdplay(workspace.home, *arguments).stderr
    for section in workspace.morphs.study.report(joined.name).sections():
        cells = [cell for table in section.tables.values() for row in table.rows for cell in row]
        named = {each.part for each in cells if isinstance(each, Cell)}
        named |= {p for chart in section.charts.values() for t in chart.data for p in t.customdata}
        assert named - {""} == set(section.parts)


def test_chosen_runs_must_be_on_the_dataset(workspace, books, joined, grade):
    with pytest.raises(InputError, match=f"is not on {books}"):
        workspace.morphs.study.report(books, [grade(joined.source, "other").id])
