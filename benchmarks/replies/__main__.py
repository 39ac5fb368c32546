"""Have the scripted user answer a file of questions, and score a judge's verdicts on that."""

import argparse
import hashlib
import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import median

from birdplay import Workspace
from birdplay.players.users.scripted.recital import Recital
from birdplay.players.users.scripts import script_of
from birdplay.session.events import Replied, Route
from birdplay.tasks.dataset import DEMO
from birdplay.tasks.task import Task

VERDICTS = {
    "useful": "It settles the question, and is true of the gold. For a question that the gold "
    "leaves open, saying so settles it.",
    "unhelpful": "It is on the topic, or says what it took the topic to be, but settles nothing. "
    "So is a refusal.",
    "wrong": "It is false of the gold, or its yes, its no or its choice is.",
    "off topic": "It answers another question, and does not say so.",
}


@dataclass(frozen=True)
class Exchange:
    task: Task
    phase: int
    question: str
    with_written: bool
    reply: Replied
    seconds: float

    @property
    def id(self) -> str:
        """It changes with the reply, so that a verdict on an older one no longer counts."""
        said = json.dumps([self.task.key, self.phase, self.question, self.reply.text])
        return hashlib.sha256(said.encode()).hexdigest()[:8]


def exchanges(workspace: Workspace, name: str, questions: Path) -> Iterator[Exchange]:
    dataset = workspace.dataset(name)
    for line in _lines(questions):
        task, phase = dataset.task(str(line["task"])), int(line.get("phase", 1))
        database = dataset.described(task.selected_database)
        versions = {False: without_written_answers(task)}
        if any(each.phase(n).written_answers for each in dataset.tasks for n in (1, 2)):
            versions[True] = task
        for with_written, version in versions.items():
            user = script_of(version, database, phase, workspace._runtime)
            began = time.thread_time()
            reply = user.answer(line["question"])
            seconds = time.thread_time() - began
            yield Exchange(task, phase, line["question"], with_written, reply, seconds)


def without_written_answers(task: Task) -> Task:
    follow_up = task.follow_up and task.follow_up.model_copy(update={"written_answers": ()})
    return task.model_copy(update={"written_answers": (), "follow_up": follow_up})


def for_a_judge(found: Sequence[Exchange]) -> Iterator[str]:
    yield 'Give each reply a verdict, as a line {"id": "…", "verdict": "…"}:\n'
    yield from (f"- {name}: {meaning}" for name, meaning in VERDICTS.items())
    for (_, phase), group in groupby(found, lambda each: (each.task.key, each.phase)):
        task = (own := list(group))[0].task
        yield f"\n## {task.instance_id}, phase {phase}\n\nRequest: {task.request}"
        yield f"Clear request: {task.query}"
        yield from [f"Follow-up: {task.phase(2).request}"] * (phase == 2)
        yield f"Gold:\n```sql\n{';'.join(task.phase(phase).gold).strip()}\n```"
        for question, replies in groupby(own, lambda each: each.question):
            yield f"\nQ: {question}"
            yield from {each.id: f"[{each.id}] {each.reply.text}" for each in replies}.values()


def scores(found: Sequence[Exchange], verdicts: dict[str, str]) -> Iterator[str]:
    for with_written in sorted({each.with_written for each in found}, reverse=True):
        own = [each for each in found if each.with_written is with_written]
        judged = Counter(verdicts[each.id] for each in own if each.id in verdicts)
        recited = sum(
            Recital(each.task.phase(1).gold + each.task.phase(2).gold).is_in(each.reply.text)
            for each in own
        )
        yield f"{'With' if with_written else 'Without'} written answers, {len(own)} replies:"
        for name in VERDICTS if judged else ():
            share = judged[name] / judged.total()
            yield f"  {name}: {judged[name]} of {judged.total()}, {share:.1%}"
        yield f"  with no verdict on the reply as it is now: {len(own) - judged.total()}"
        yield f"  refused: {sum(each.reply.route is Route.UNA for each in own)}"
        yield f"  reciting the gold: {recited}"
        yield f"  median CPU: {1000 * median(each.seconds for each in own):.1f} ms"


def _lines(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["write", "score"])
    parser.add_argument("questions", type=Path, help='lines of {"task", "phase", "question"}')
    parser.add_argument("verdicts", type=Path, nargs="?", help='lines of {"id", "verdict"}')
    parser.add_argument("--dataset", type=Path, help="a folder to import; by default the demo")
    given = parser.parse_args()
    lines = _lines(given.verdicts) if given.verdicts else []
    verdicts = {each["id"]: each["verdict"] for each in lines}
    if unknown := set(verdicts.values()) - VERDICTS.keys():
        parser.error(f"{min(unknown)!r} is no verdict. They are: {', '.join(VERDICTS)}.")
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        if given.dataset:
            workspace.import_dataset(given.dataset, name="asked")
        found = list(exchanges(workspace, "asked" if given.dataset else DEMO, given.questions))
    if given.command == "write":
        print(*for_a_judge([each for each in found if each.id not in verdicts]), sep="\n")
    else:
        print(*scores(found, verdicts), sep="\n")


if __name__ == "__main__":
    main()
