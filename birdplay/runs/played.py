"""A run in which automatic players play tasks, one session each."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from birdplay.llm.usage import Usage, total
from birdplay.session.actions import Mode, Tool
from birdplay.session.rules import Ending
from birdplay.session.view import AgentView
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import some


class PlayedTask(BaseModel):
    model_config = ConfigDict(frozen=True)

    task: str
    database: str
    ending: str
    """How its session ended, or `paused`, or `skipped` if it has none."""
    session: str | None = None
    reward: float = 0.0
    phases_passed: int = 0
    questions: int = 0
    usage: Usage = Usage()
    problem: str | None = None

    @classmethod
    def skipped(cls, task: Task, why: str) -> "PlayedTask":
        return cls(
            task=task.instance_id, database=task.selected_database, ending="skipped", problem=why
        )

    @classmethod
    def of(cls, session: str, view: AgentView) -> "PlayedTask":
        return cls(
            task=view.task,
            database=view.database,
            ending=view.state.ending or "paused",
            session=session,
            reward=view.state.reward,
            phases_passed=view.state.phases_passed,
            questions=sum(s.tool is Tool.ASK_USER and bool(s.answered_at) for s in view.steps),
            usage=view.usage,
            problem=view.state.pause,
        )


class PlayedRun(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    id: str
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    dataset: str
    digest: str
    server_version: str
    agent: str
    user: str
    mode: Mode
    patience: int
    max_questions: int | None
    seed: int
    tasks: tuple[str, ...]
    """The keys of all that were to be played. A run that was cut short has fewer results."""
    results: tuple[PlayedTask, ...] = ()

    @property
    def summary(self) -> dict[str, Any]:
        """Scores are over every task, as the official ones are."""

        def mean(value: Callable[[PlayedTask], float]) -> float:
            return round(sum(map(value, self.results)) / len(self.tasks), 6)

        return {
            "tasks": len(self.tasks),
            "reward": mean(lambda each: each.reward),
            "phase1": mean(lambda each: each.phases_passed >= 1),
            "phase2": mean(lambda each: each.phases_passed >= 2),
            "questions": mean(lambda each: each.questions),
            "endings": dict(Counter(each.ending for each in self.results)),
            "usage": total(each.usage for each in self.results).model_dump(),
        }

    @property
    def outage(self) -> str | None:
        """Why it stopped before its end, or no model answered at all."""
        played = [each for each in self.results if each.session]
        cut_short = len(self.results) < len(self.tasks)
        if played and (cut_short or all(each.ending == "paused" for each in played)):
            return played[-1].problem
        return None

    @property
    def warnings(self) -> list[str]:
        problems = Counter((each.ending, each.problem) for each in self.results if each.problem)
        broken = [each.task for each in self.results if each.ending == Ending.BROKEN_TASK]
        return [f"Broken tasks, whose own gold fails: {some(broken)}."] * bool(broken) + [
            f"{count} of {len(self.tasks)} tasks {'was' if count == 1 else 'were'} {ending}, "
            f"and earned nothing more. {problem}"
            for (ending, problem), count in problems.items()
        ]
