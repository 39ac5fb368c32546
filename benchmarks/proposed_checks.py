"""How well proposed check queries judge the demo's Management phases, with nothing edited.

The proposal sees the gold and the requests, but neither the readings nor the demo's test cases.
"""

import sys
import tempfile
import threading
import time
from collections import Counter

from birdplay import Workspace
from birdplay.annotation import proof
from birdplay.grading.findings import NOTHING


def main() -> None:
    passed, tried, cancel = Counter[str](), Counter[str](), threading.Event()
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        team = workspace.annotations("demo")
        for task in team.dataset.tasks:
            for phase in (n for n in (1, 2) if task.phase(n).tests):
                began = time.monotonic()
                team.editor(task.key, "Benchmark").checks(phase).accept()
                seconds, editor = time.monotonic() - began, team.editor(task.key, "Benchmark")
                readings = proof.readings_of(editor.draft) if phase == 1 else {}
                answers = [
                    ("accept the gold", "the gold", editor.draft.golds(phase)[-1]),
                    ("reject doing nothing", "doing nothing", NOTHING[0]),
                    *(("reject a wrong reading", name, sql) for sql, name in readings.items()),
                ]
                count = len(editor.task.phase(phase).checks)
                print(f"{task.instance_id}, phase {phase}: {count} checks in {seconds:.1f} s")
                for measure, name, sql in answers:
                    right = editor.compare(sql, cancel, phase).verdict.passed == (
                        name == "the gold"
                    )
                    tried[measure] += 1
                    passed[measure] += right
                    if not right:
                        print(f"  They misjudge {name}.")
    for measure, count in tried.items():
        print(f"They {measure}: {passed[measure]} of {count}")
    sys.exit(passed["accept the gold"] < tried["accept the gold"])


if __name__ == "__main__":
    main()
