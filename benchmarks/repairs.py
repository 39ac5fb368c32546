"""How many wrong answers get a repair, whether its kind is right, and what an explanation costs.

Every answer is graded as a file of predictions, and then explained as Debug or `explain` does it.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from birdplay import Workspace
from birdplay.debugging.explanation import Explanation
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.morph.errors.mutants import mutants_of
from birdplay.morph.errors.operators import OPERATORS
from birdplay.runs.attempt import Attempt
from birdplay.runs.run import Run

REPAIRED, RIGHT_KIND, GOLD_RUNS, FEW_EDITS = 0.70, 0.95, 30, 3
PUBLISHED = (
    ("dev", "dev.json", "alpha_sql_dev_pred_sqls.json"),
    ("mini", "mini_dev_sqlite.json", "predict_mini_dev_gpt-4_sqlite.json"),
)


def failures(run: Run) -> list[Attempt]:
    outcomes = ("wrong", "error")
    return [each for each in run.results if each.verdict and each.verdict.outcome in outcomes]


def gold_seconds(workspace: Workspace, name: str, task_id: str) -> float:
    """The median of five runs in the sandbox."""
    dataset, runtime, times = workspace.dataset(name), workspace._runtime, []
    task = dataset.task(task_id)
    setup = PhaseSetup.first(dataset.database(task.selected_database), task)
    for _ in range(5):
        started = time.perf_counter()
        setup.run(runtime.sandboxes, setup.phase.gold, runtime.grader.limits(None))
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def timed(workspace: Workspace, name: str, file: Path) -> Iterator[tuple[Explanation, float]]:
    """Each failure's explanation, with its cost in runs of the gold."""
    run = workspace.grade(name, file)
    for attempt in failures(run):
        case = workspace.debugger.case(attempt.case)
        gold, started = gold_seconds(workspace, name, attempt.task), time.perf_counter()
        found = workspace.debugger.explain(case, 1)
        yield found, (time.perf_counter() - started) / gold


def published(title: str, found: list[tuple[Explanation, float]]) -> tuple[float, float]:
    sizes = Counter(len(each.edits) for each, _ in found if each.repaired_sql)
    few = sum(count for size, count in sizes.items() if size <= FEW_EDITS)
    cost = statistics.median(cost for _, cost in found)
    spread = ", ".join(f"{count} with {size}" for size, count in sorted(sizes.items()))
    print(
        f"{title}: {few} of {len(found)} ({few / len(found):.0%}) are repaired in at most "
        f"{FEW_EDITS} edits ({spread}); the median explanation costs {cost:.0f} runs of its gold"
    )
    return few / len(found), cost


def injected(workspace: Workspace, name: str, step: int, folder: Path) -> Counter[bool]:
    """Whether each single error that fails gets edits of its own kind, and no others."""
    dataset, right = workspace.dataset(name), Counter[bool]()
    mutants = defaultdict[str, dict[str, str]](dict)
    for task in dataset.tasks[::step]:
        database = dataset.find_database(task.selected_database)
        if database and len(task.sol_sql) == 1:
            for mutant in mutants_of(task.sol_sql[0], database.dialect):
                mutants[mutant.operators[0]][task.instance_id] = mutant.sql
    for operator, answers in mutants.items():
        file = folder / f"{name}-{operator}.jsonl"
        lines = (
            json.dumps({"instance_id": task, "pred_sqls": [answers[task]]}) for task in answers
        )
        file.write_text("\n".join(lines), encoding="utf-8")
        run = workspace.grade(name, file, tasks=list(answers))
        wrong = [attempt.task for attempt in failures(run)]
        for found in workspace.explain(run, tasks=wrong) if wrong else ():
            right[{edit.kind for edit in found.edits} == {OPERATORS[operator].kind}] += 1
    print(f"injected errors in {name}: {right[True]} of {right.total()} get the right kind")
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(os.environ.get("BIRDPLAY_TEST_DATA", "../shared/data"))
    parser.add_argument("data", nargs="?", type=Path, default=default, help="the public test data")
    parser.add_argument("--step", type=int, default=1, help="inject errors into every Nth gold")
    parser.add_argument("--sentences", action="store_true", help="print the published ones'")
    arguments = parser.parse_args()
    bird, spider = arguments.data / "bird-sql", arguments.data / "spider"
    if not bird.is_dir() or not spider.is_dir():
        parser.error(f"{arguments.data} does not hold the folders bird-sql and spider.")
    with tempfile.TemporaryDirectory() as home, Workspace(Path(home) / "home") as workspace:
        found: list[tuple[Explanation, float]] = []
        for name, questions, predictions in PUBLISHED:
            workspace.import_dataset(bird, name, tasks=bird / questions)
            found += timed(workspace, name, bird / "predictions" / predictions)
        for each, _ in found if arguments.sentences else ():
            print(each.sentence)
        repaired, cost = published("BIRD-SQL, Alpha-SQL and GPT-4", found)
        workspace.import_dataset(spider, "spider")
        file = spider / "predictions" / "dail_sql_gpt4.txt"
        published("Spider, DAIL-SQL", list(timed(workspace, "spider", file)))
        names = ("dev", "spider", "demo")
        right = sum(
            (injected(workspace, n, arguments.step, Path(home)) for n in names), Counter[bool]()
        )
    share = right[True] / right.total()
    print(f"injected errors in all: {share:.1%} get the right kind")
    print(f"targets: {REPAIRED:.0%} repaired, {GOLD_RUNS} runs, {RIGHT_KIND:.0%} of the right kind")
    sys.exit(repaired < REPAIRED or cost > GOLD_RUNS or share < RIGHT_KIND)


if __name__ == "__main__":
    main()
