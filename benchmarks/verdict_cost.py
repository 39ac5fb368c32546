"""What a verdict costs, in runs of the query that was submitted: for a right answer and wrong ones.

Each round runs the answer in the sandbox, and then grades it, with the strict verdict and the
cause. The gold has been graded once before, as it has for all but a task's first answer.
"""

import argparse
import secrets
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.setting import with_alien
from birdplay import Workspace
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.tasks.task import Task

TARGET = 5.0
_ROWS = "SELECT SignalRegistry, TimeMark, FreqMhz, SnrRatio, ModType FROM Signals"
# Each answer is its gold with one text replaced by another.
ANSWERS = {
    "5": {
        "right": ("", ""),
        "another factor": ("THEN 1.5", "THEN 1.6"),
        "another value in every cell of JSON": ("'snr', s.SnrRatio", "'snr', s.SnrRatio + 1"),
        "another aggregate": ("AVG(s.SnrRatio)", "SUM(s.SnrRatio)"),
        "a group too few": ("IS NOT NULL", "<> 'AM'"),
        "rows too few in each group": ("IS NOT NULL", "IS NOT NULL AND s.SnrRatio > 0"),
        "a column too few": ("COUNT(*) AS signal_count,", ""),
        "a column too many": ("COUNT(*) AS", "MIN(s.FreqMhz), COUNT(*) AS"),
        "another type": ("COUNT(*) AS", "COUNT(*)::text AS"),
        "less precise": ("AVG(s.SnrRatio)", "AVG(s.SnrRatio)::numeric(9, 1)"),
        "another letter case": ("    s.ModType,\n", "    lower(s.ModType),\n"),
    },
    "a thousand sorted rows": {
        "right": ("", ""),
        "another value in every row": ("SnrRatio,", "SnrRatio + 1,"),
        "rows too few": ("FROM Signals", "FROM Signals WHERE SnrRatio > -5"),
        "another order": ("ORDER BY FreqMhz", "ORDER BY FreqMhz DESC"),
        "columns swapped": ("FreqMhz, SnrRatio", "SnrRatio, FreqMhz"),
    },
}


def setups(workspace: Workspace) -> Iterator[tuple[str, PhaseSetup]]:
    dataset = workspace.dataset("alien")
    database, task = dataset.database("alien"), dataset.task("5")
    yield "5", PhaseSetup.first(database, task)
    listing = {"sol_sql": [f"{_ROWS} ORDER BY FreqMhz"], "conditions": {"order": True}}
    rows = Task.model_validate(task.model_dump(by_alias=True) | listing)
    yield "a thousand sorted rows", PhaseSetup.first(database, rows)


def measure(workspace: Workspace, setup: PhaseSetup, sql: str, rounds: int) -> tuple[float, float]:
    """The medians of a run and of a verdict, in milliseconds."""
    grader = workspace._runtime.grader
    runs, verdicts = [], []
    for _ in range(rounds):
        # Other text each time, so that no cache of answers could help.
        texts = [f"/* {secrets.token_hex(8)} */ {sql}"]
        started = time.perf_counter()
        setup.run(grader.sandboxes, texts, grader.limits(None))
        ran = time.perf_counter()
        grader.grade(setup, texts)
        runs.append(ran - started)
        verdicts.append(time.perf_counter() - ran)
    return statistics.median(runs) * 1000, statistics.median(verdicts) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=25)
    arguments = with_alien(parser)
    worst = 0.0
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        workspace.import_dataset(arguments.folder, "alien", trust_tests=True)
        print(f"PostgreSQL {workspace.server_version()}, medians of {arguments.rounds} rounds")
        for task, setup in setups(workspace):
            print(f"task {task}")
            for name, (old, new) in ANSWERS[task].items():
                sql = setup.phase.gold[0].replace(old, new)
                verdict = workspace._runtime.grader.grade(setup, [sql])
                if verdict.error or verdict.passed != (old == new):
                    sys.exit(f"“{name}” has the outcome {verdict.outcome}. {verdict.note}")
                run, graded = measure(workspace, setup, sql, arguments.rounds)
                worst = max(worst, graded / run)
                print(
                    f"  {name} ({verdict.cause or 'passes'}): a run {run:.1f} ms, "
                    f"the verdict {graded:.1f} ms, {graded / run:.1f} runs"
                )
    print(f"The dearest verdict costs {worst:.1f} runs (target {TARGET:g})")
    sys.exit(worst > TARGET)


if __name__ == "__main__":
    main()
