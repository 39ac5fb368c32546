"""How many of the injected errors that pass get a witness, and how many published passes do."""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.equivalence import why_equivalent
from benchmarks.rewrites import rewritten
from birdplay import Workspace
from birdplay.debugging.lucky.query import read
from birdplay.debugging.lucky.schema import schema_of
from birdplay.debugging.lucky.search import find_witness
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.morph.errors.mutants import Mutant, mutants_of

WITNESSED = 0.9
_FLAGGED = "equivalent, and yet with a witness"
_ONE_AND_TWO = ("SELECT 1", "SELECT 1 UNION ALL SELECT 1")


def phases(workspace: Workspace, name: str) -> Iterator[tuple[str, PhaseSetup]]:
    """One for each gold, since Spider asks most of its questions twice."""
    dataset, seen = workspace.dataset(name), set()
    for task in dataset.tasks:
        database = dataset.find_database(task.selected_database)
        for number in (1, 2)[: 1 + bool(task.follow_up)]:
            if database and database.has_data and (gold := task.phase(number).gold) not in seen:
                seen.add(gold)
                yield f"{name} {task.instance_id}", PhaseSetup.of_gold(database, task, number)


def equivalence(runtime: Runtime, setup: PhaseSetup, mutant: Mutant) -> str | None:
    rule, database = setup.rule, setup.database
    with runtime.sandboxes.open(database, *setup.steps) as snapshot:
        schema = schema_of(snapshot, database.spider_schema, runtime.grader.limits(None))
        once, twice = (snapshot.run([sql], runtime.grader.limits(None)) for sql in _ONE_AND_TWO)
    ours = read(rule.rewrite_answer(mutant.sql), schema)
    theirs = read(rule.rewrite(setup.phase.gold[0]), schema)
    sets = rule.matches(twice, once, setup.phase, lambda: None)
    return why_equivalent(mutant.operators[0], ours, theirs, sets=sets) if ours and theirs else None


def injected(workspace: Workspace, name: str, step: int) -> Counter[str]:
    """The equivalent mutants of every `step`th gold are searched too."""
    runtime, counts = workspace._runtime, Counter[str]()
    for number, (title, setup) in enumerate(phases(workspace, name)):
        for mutant in mutants_of(setup.phase.gold[0], setup.database.dialect):
            if not runtime.grader.grade(setup, [mutant.sql]).passed:
                continue
            if reason := equivalence(runtime, setup, mutant):
                counts[f"equivalent: {reason}"] += 1
                if number % step == 0:
                    counts += _searched(runtime, setup, mutant.sql, f"{title}, {reason}")
            elif witness := find_witness(runtime, setup, [mutant.sql]):
                counts["with a witness"] += 1
                counts["with a witness of one row"] += len(witness.changes) == 1
            else:
                counts["with none"] += 1
                print(f"  No witness: {title}, {mutant.operators[0]}")
    return counts


def _searched(runtime: Runtime, setup: PhaseSetup, equivalent: str, title: str) -> Counter[str]:
    if is_flagged := bool(find_witness(runtime, setup, [equivalent])):
        print(f"  A false alarm: {title}")
    return Counter({"equivalent queries searched": 1, _FLAGGED: int(is_flagged)})


def rewrites(workspace: Workspace, name: str, step: int) -> Counter[str]:
    runtime, counts = workspace._runtime, Counter[str]()
    for title, setup in islice(phases(workspace, name), 0, None, step):
        with runtime.sandboxes.open(setup.database, *setup.steps) as snapshot:
            schema = schema_of(snapshot, setup.database.spider_schema, runtime.grader.limits(None))
        gold = read(setup.phase.gold[0], schema)
        if gold and not setup.phase.tests and (sql := rewritten(gold)) != gold.sql(gold.tree):
            counts["equivalent rewrites of golds"] += 1
            counts += _searched(runtime, setup, sql, title)
    return counts


def published(workspace: Workspace, name: str, file: Path) -> None:
    runtime, dataset = workspace._runtime, workspace.dataset(name)
    started = time.perf_counter()
    run = workspace.grade(name, file)
    grading, searching, found = time.perf_counter() - started, 0.0, []
    for attempt in (each for each in run.results if each.phases_passed):
        task = dataset.task(attempt.task)
        setup = PhaseSetup.first(dataset.database(task.selected_database), task)
        sql, started = workspace.debugger.case(attempt.case).sql(1), time.perf_counter()
        found.append(find_witness(runtime, setup, sql))
        searching += time.perf_counter() - started
    print(
        f"{file.name}: {sum(map(bool, found))} of {len(found)} passes are lucky. "
        f"The search took {searching:.0f} s, {searching / grading:.0f} times as long as grading."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(os.environ.get("BIRDPLAY_TEST_DATA", "../shared/data"))
    parser.add_argument("folder", nargs="?", type=Path, default=default, help="the public data")
    parser.add_argument(
        "--step", type=int, default=1, help="search the equivalents of only every Nth gold"
    )
    arguments = parser.parse_args()
    if not (bird := arguments.folder / "bird-sql").is_dir():
        parser.error(f"{arguments.folder} has no bird-sql folder.")
    os.environ.setdefault("BIRDPLAY_SQL_TIMEOUT", "2")  # A join without its ON may run for long.
    total, step = Counter[str](), arguments.step
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        workspace.import_dataset(bird, "bird")
        workspace.import_dataset(arguments.folder / "spider", "spider")
        for name in ("demo", "bird", "spider"):
            counts = injected(workspace, name, step) + rewrites(workspace, name, step)
            print(name, *(f"{n:5} {what}" for what, n in sorted(counts.items())), sep="\n")
            total += counts
        share = total["with a witness"] / (total["with a witness"] + total["with none"])
        print(f"{share:.1%} of those that pass and are not equivalent have a witness.")
        print(f"{total[_FLAGGED]} equivalent queries are flagged.")
        published(workspace, "bird", bird / "predictions" / "alpha_sql_dev_pred_sqls.json")
    sys.exit(share < WITNESSED or total[_FLAGGED] > 0)


if __name__ == "__main__":
    main()
