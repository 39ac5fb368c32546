"""Whether a solver earns more on the demo by asking where its candidates disagree.

Every player is scripted, so the figures show the mechanism at work, and say nothing of a model.
"""

import sys
import tempfile
from typing import Any

import birdplay

WAYS: dict[str, dict[str, Any]] = {
    "Never asks": {"max_questions": 0},
    "Asks about each term in turn": {"guess": True},
    "Asks where candidates disagree": {},
}


def main(solver: str = "search", mode: str = "c", patience: str = "0") -> None:
    with tempfile.TemporaryDirectory() as home, birdplay.Workspace(home) as workspace:
        tasks = [each.key for each in workspace.trees.searchable(workspace.dataset("demo"))]
        terms: dict[str, Any] = {
            "agent": f"{solver}:scripted",
            "mode": mode,
            "patience": int(patience),
        }
        print(f"{solver}:scripted, {len(tasks)} tasks, mode {mode}, patience {patience}")
        for way, options in WAYS.items():
            run = workspace.run("demo", tasks=tasks, **terms, **options)
            print(f"{way:32} reward {run.reward:.3f}, {run.summary['questions']:.2f} questions")


if __name__ == "__main__":
    main(*sys.argv[1:])
