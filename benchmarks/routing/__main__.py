"""Print the share of each kind of question that is routed rightly."""

import argparse
import json
from collections import Counter
from functools import cache
from pathlib import Path

from birdplay.players.users.scripted.user import ScriptedUser
from birdplay.session.events import Route
from birdplay.tasks.dataset import DEMO, DEMO_FOLDER, Dataset

HELD_OUT = Path(__file__).with_name("held_out.jsonl")
RIGHT_TERM = "AMB, and the right term"


def measure(
    questions: Path, dataset: Dataset, *, misses: bool = False
) -> dict[str, tuple[int, int]]:
    """For each kind, how many were right, and of how many."""

    @cache
    def user(task_id: str) -> ScriptedUser:
        task = dataset.task(task_id)
        return ScriptedUser(task, dataset.database(task.selected_database), 1)

    right: Counter[str] = Counter()
    asked: Counter[str] = Counter()
    for line in questions.read_text("utf-8").splitlines():
        label = json.loads(line)
        reply = user(label["task"]).answer(label["question"])
        checks = {label["route"]: reply.route == label["route"]}
        if label["route"] == Route.AMB:
            checks[RIGHT_TERM] = (reply.route, reply.subject) == (Route.AMB, label["term"])
        asked.update(checks.keys())
        right.update(kind for kind, passed in checks.items() if passed)
        if misses and not all(checks.values()):
            print(f"{line}\n  -> {reply.route} {reply.subject}")
    return {kind: (right[kind], asked[kind]) for kind in (*Route, RIGHT_TERM) if asked[kind]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, nargs="?", default=HELD_OUT)
    parser.add_argument("--dataset", type=Path, default=DEMO_FOLDER, help="Its tasks' folder.")
    parser.add_argument("--misses", action="store_true", help="Never tune on the held-out ones.")
    given = parser.parse_args()
    dataset = Dataset.read(DEMO, given.dataset, trust_tests=False)
    for kind, (right, asked) in measure(given.questions, dataset, misses=given.misses).items():
        print(f"{kind}: {right} of {asked}, {right / asked:.0%}")


if __name__ == "__main__":
    main()
