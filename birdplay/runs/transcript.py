"""What happened in one attempt, whether it was played here, graded or imported.

A session's is made from its log. Any other is stored, so fields are only added.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel

from birdplay.db import lexer
from birdplay.grading.verdict import Verdict
from birdplay.runs.regrading.records import AcceptedGold
from birdplay.session.actions import Tool
from birdplay.session.debrief import Exchange
from birdplay.session.events import Event, Replied, Route, Started, Submitted
from birdplay.session.trace import StoredTrace, Trace
from birdplay.session.view import AgentView, Step
from birdplay.tasks.dataset import Database
from birdplay.tasks.readings import one_text
from birdplay.tasks.task import Task

if TYPE_CHECKING:
    from birdplay.grading.phase_setup import PhaseSetup


class Turn(BaseModel, frozen=True):
    tool: str
    """An imported one may be none of ours."""
    args: dict[str, str] = {}
    observation: str = ""
    thought: str = ""
    accepted: bool = True
    cost: float = 0.0
    budget_left: float | None = None
    phase: int = 1
    passed: bool = False
    texts: tuple[str, ...] = ()
    """A prediction's SQL, which may come in several texts."""
    verdict: Verdict | None = None
    """Ours. An imported file has only `passed`."""
    route: Route | None = None
    subject: str = ""
    source: str = ""
    by: str = ""
    trace: StoredTrace = None
    uncounted: str = ""
    """In a regrade, why a submission that was made does not count."""

    @classmethod
    def graded(
        cls, texts: Sequence[str], verdict: Verdict, thought: str = "", trace: Trace | None = None
    ) -> "Turn":
        return cls(
            tool=Tool.SUBMIT_SQL,
            args={"sql": one_text(texts)},
            texts=tuple(texts),
            thought=thought,
            passed=verdict.passed,
            verdict=verdict,
            trace=trace,
        )

    @property
    def is_question(self) -> bool:
        return self.accepted and self.tool == Tool.ASK_USER

    @property
    def is_submission(self) -> bool:
        return self.accepted and self.tool == Tool.SUBMIT_SQL and not self.uncounted

    @property
    def sql(self) -> tuple[str, ...]:
        return self.texts or (self.args.get("sql", ""),)


class Transcript(BaseModel, frozen=True):
    request: str
    follow_up: str = ""
    budget: float | None = None
    turns: tuple[Turn, ...] = ()
    task: Task | None = None
    dumps_digest: str = ""
    seconds: float | None = None
    strictly: bool = False
    """As in `Started`."""
    ungraded_sql: tuple[str, ...] = ()
    """A prediction for a task that could not be graded."""
    golds: tuple[AcceptedGold, ...] = ()
    """Those that a regrade accepted in place of the dataset's. `task` has the ones that decided."""

    @classmethod
    def of_session(cls, events: Sequence[Event], view: AgentView) -> "Transcript":
        started = events[0]
        assert isinstance(started, Started)
        return cls(
            request=view.request,
            follow_up=next((step.follow_up for step in view.steps if step.follow_up), ""),
            budget=view.budget,
            turns=tuple(_turn(step, events) for step in view.steps),
            task=started.task,
            dumps_digest=started.dumps_digest,
            seconds=(view.updated - started.at).total_seconds(),
            strictly=started.strictly,
        )

    @property
    def exchanges(self) -> list[Exchange]:
        """The questions whose replies have a route."""
        return [
            Exchange(t.args.get("question", ""), t.observation, t.route, t.subject, "", t.phase)
            for t in self.turns
            if t.route
        ]

    def submissions(self, phase: int) -> list[Turn]:
        return [turn for turn in self.turns if turn.is_submission and turn.phase == phase]

    def decisive(self, phase: int) -> Turn | None:
        """The submission that passed the phase, or else the last."""
        tries = self.submissions(phase)
        return next((turn for turn in tries if turn.passed), tries[-1] if tries else None)

    def judging_gold(self, phase: int) -> AcceptedGold | None:
        sql = self.task.phase(phase).gold if self.task else ()
        return next((each for each in self.golds if (each.phase, each.sql) == (phase, sql)), None)

    def setup(self, database: Database, task: Task, phase: int) -> "PhaseSetup":
        setup = self._setup(database, task, phase)
        return setup.scored_strictly() if self.strictly else setup

    def _setup(self, database: Database, task: Task, phase: int) -> "PhaseSetup":
        from birdplay.grading.phase_setup import PhaseSetup  # It brings psycopg with it.

        accepted = self.decisive(1)
        if phase == 1 or not accepted or not accepted.passed:
            return PhaseSetup.of_gold(database, task, phase)
        if accepted.verdict:
            wrote = accepted.verdict.may_have_written
        else:
            statements = [s for text in accepted.sql for s in lexer.split(text, database.dialect)]
            wrote = task.is_management or not all(each.may_be_read for each in statements)
        return PhaseSetup.second(database, task, accepted.sql if wrote else ())

    @property
    def words(self) -> str:
        """All that was said, thought or tried. What was merely looked up would match anything."""
        parts = [self.request, self.follow_up, *self.ungraded_sql]
        for turn in self.turns:
            parts += [turn.thought, *turn.args.values()]
            erred = turn.observation.lower().startswith("sql error")
            if erred or turn.tool in (Tool.ASK_USER, Tool.SUBMIT_SQL):
                parts.append(turn.observation)
            if turn.verdict:
                parts += [turn.verdict.error or "", turn.verdict.detail or ""]
        return "\n".join(filter(None, parts))


def _turn(step: Step, events: Sequence[Event]) -> Turn:
    move = events[step.position]
    answer = events[step.answered_at] if step.answered_at else None
    reply = answer if isinstance(answer, Replied) else None
    return Turn(
        tool=step.tool,
        args=step.args,
        observation=step.result_text,
        thought=step.thought,
        accepted=step.accepted,
        cost=step.cost,
        budget_left=step.budget_left,
        phase=step.phase,
        passed=step.tool is Tool.SUBMIT_SQL and step.accepted and not (step.failed or step.waiting),
        verdict=move.verdict if isinstance(move, Submitted) else None,
        route=reply.route if reply else None,
        subject=reply.subject if reply else "",
        source=reply.source if reply else "",
        by=step.by,
        trace=step.trace,
    )
