"""A session as its agent may see it. No type here can hold gold, labels or the clear query."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from birdplay.db.grid import Grid
from birdplay.llm.usage import Usage
from birdplay.session import observations, rules
from birdplay.session.actions import Mode, Tool
from birdplay.session.events import (
    Answer,
    Asked,
    Event,
    GaveUp,
    Move,
    Observed,
    Proposed,
    Refused,
    Replied,
    Seat,
    Seats,
    Started,
    Submitted,
    Withdrawn,
)
from birdplay.session.inquiry import Inquiry
from birdplay.session.lookups import Definition, column_of, unavailable, visible_knowledge
from birdplay.session.trace import Trace
from birdplay.tasks.dataset import Database, Dialect
from birdplay.tasks.knowledge import Meaning, meanings_by_column
from birdplay.tasks.lineage import question_by, wording_label

FOLLOW_UP = "\nFollow-up: "


@dataclass(frozen=True)
class Step:
    """One action and what came of it."""

    tool: Tool
    args: dict[str, str]
    accepted: bool
    observation: str
    """The text that a model would be shown."""
    cost: float
    budget_left: float
    phase: int
    position: int
    """Its place in the log."""
    seconds: float = 0.0
    failed: bool = False
    """The SQL gave an error, the look-up found nothing, or the submission did not pass."""
    grid: Grid | None = None
    follow_up: str | None = None
    """The second request, on the step that revealed it. The observation ends with it."""
    thought: str = ""
    usage: Usage | None = None
    """What the agent's model took to choose it."""
    waiting: bool = False
    """The user has not answered it, so it has no observation and has cost nothing."""
    answered_at: int | None = None
    stock_reply: bool = False
    effect: str = ""
    """What a submission to the user's own question did, if it gave no rows."""
    by: str = ""
    """The agent who took it, if that was before a fork."""
    answered_by: str = ""
    trace: Trace | None = None
    """How a solver arrived at its SQL, if one wrote it."""
    inquiries: tuple[Inquiry, ...] = ()
    earned: float = 0.0
    """What it added to the reward."""
    reward: float = 0.0
    """All that has been earned, up to and with it."""
    ending: rules.Ending | None = None
    """How the session ended, if it did so with this step or before it."""

    @property
    def next_position(self) -> int:
        """The length of the log after this step, and after the user's answer if it has one."""
        return (self.answered_at or self.position) + 1

    @property
    def result_text(self) -> str:
        """The observation without the follow-up."""
        return self.observation.removesuffix(f"{FOLLOW_UP}{self.follow_up}")


@dataclass
class Acquired:
    """What the agent has bought, or in c-Interact was given."""

    schema: str | None = None
    meanings: dict[tuple[str, str], Meaning] = field(default_factory=dict)
    has_all_meanings: bool = False
    knowledge_names: list[str] | None = None
    definitions: dict[int, Definition] = field(default_factory=dict)
    has_all_definitions: bool = False

    def add_all_definitions(self, definitions: Sequence[Definition]) -> None:
        self.definitions = {each.id: each for each in definitions}
        self.knowledge_names = [each.knowledge for each in definitions]
        self.has_all_definitions = True

    def add(self, event: Observed) -> None:
        text = event.observation
        match event.action.tool:
            case Tool.GET_SCHEMA:
                self.schema = text
            case Tool.GET_ALL_COLUMN_MEANINGS:
                self.meanings, self.has_all_meanings = meanings_by_column(json.loads(text)), True
            case Tool.GET_COLUMN_MEANING:
                nested = text.startswith('{\n  "')
                self.meanings[column_of(event.action)] = json.loads(text) if nested else text
            case Tool.GET_ALL_EXTERNAL_KNOWLEDGE_NAMES:
                self.knowledge_names = json.loads(text)
            case Tool.GET_ALL_KNOWLEDGE_DEFINITIONS:
                self.add_all_definitions([Definition(**each) for each in json.loads(text)])
            case Tool.GET_KNOWLEDGE_DEFINITION:
                definition = Definition(**json.loads(text))
                self.definitions[definition.id] = definition


@dataclass(frozen=True)
class AgentView:
    dataset: str
    database: str
    task: str
    mode: Mode
    seats: Seats
    budget: float
    request: str
    """The first request. `phase_request` is the one at hand."""
    state: rules.State
    steps: tuple[Step, ...]
    acquired: Acquired
    updated: datetime
    position: int
    """The length of the log. An action taken on this view expects it to be unchanged."""
    dialect: Dialect = Dialect.POSTGRES
    own_question: bool = False
    usage: Usage = field(default_factory=Usage)
    """What all the calls to models took, in both seats."""
    wording: str = ""
    """Who reworded the request, if a mutation did."""
    annotator: str = ""
    """Whose draft the task is, if it is not the dataset's own."""
    unavailable: dict[Tool, str] = field(default_factory=dict)
    """The tools that a task without its database lacks, each with the reason."""
    seed: int = 0
    """For an agent that draws at random. Each trial has its own."""

    @property
    def follow_up(self) -> str | None:
        """The second request, once it has been revealed."""
        return next((step.follow_up for step in self.steps if step.follow_up), None)

    @property
    def phase_request(self) -> str:
        """What the user wants in the phase at hand."""
        return self.follow_up or self.request

    @property
    def awaited(self) -> Step | None:
        """The question or submission that the user has yet to answer."""
        waiting = (step for step in reversed(self.steps) if step.waiting)
        return next(waiting) if self.state.turn is Seat.USER else None

    def price(self, tool: Tool) -> float:
        return rules.price(self.mode, tool)

    def refusal(self, tool: Tool) -> str | None:
        return rules.tool_refusal(self.state, tool) or self.unavailable.get(tool)


def agent_view(started: Started, events: Sequence[Event], database: Database | None) -> AgentView:
    """`events` is the whole log. Without its database, a session can still be read."""
    replay = Replay(started)
    for event in events:
        replay.add(event)
    return replay.view(database)


class Replay:
    """Takes a log one event at a time, each at the same cost however many came before it."""

    def __init__(self, started: Started) -> None:
        self.started = started
        self.events: list[Event] = []
        self.state = rules.begin(started)
        self._steps: list[Step] = []
        self._waiting = 0
        """The index of the last step that had to wait for the user."""
        self._acquired = Acquired()
        self._usage = Usage()
        self._wording = wording_label(question_by(started.task))

    def add(self, event: Event) -> None:
        position, before, after = len(self.events), self.state, rules.apply(self.state, event)
        if isinstance(event, Move):
            follow_up = self.started.task.phase(2).request if after.phase > before.phase else None
            step = describe_move(event, before, after, position, follow_up)
            self._waiting = len(self._steps) if step.waiting else self._waiting
            self._steps.append(step)
        elif isinstance(event, Answer):
            asked = self._steps[self._waiting]
            self._steps[self._waiting] = _answered(asked, event, before, after, position)
        if isinstance(event, Observed) and not event.failed:
            self._acquired.add(event)
        if not isinstance(event, Started) and event.usage:
            self._usage += event.usage
        self.state = after
        self.events.append(event)

    def view(self, database: Database | None) -> AgentView:
        started, bought = self.started, self._acquired
        acquired = replace(bought, meanings={**bought.meanings}, definitions={**bought.definitions})
        if started.mode is Mode.CONVERSATIONAL and database:
            acquired.schema = database.schema_text
            acquired.add_all_definitions(visible_knowledge(database, started.task))
        return AgentView(
            dataset=started.dataset,
            database=started.task.selected_database,
            task=started.task.instance_id,
            mode=started.mode,
            seats=started.seats,
            budget=started.budget,
            request=started.task.request,
            state=self.state,
            steps=tuple(self._steps),
            acquired=acquired,
            updated=self.events[-1].at,
            position=len(self.events),
            dialect=started.dialect,
            own_question=started.own_question,
            usage=self._usage,
            wording=self._wording,
            annotator=started.annotator,
            seed=started.seed,
            unavailable=unavailable(database) if database else {},
        )


def describe_move(
    move: Move, before: rules.State, after: rules.State, position: int, follow_up: str | None = None
) -> Step:
    failed, grid = False, None
    match move:
        case Refused():
            text = move.reason
        case Observed():
            text, failed, grid = move.observation, move.failed, move.grid
        case Asked():
            text = ""
        case Proposed():
            text, grid = "", move.grid
        case Submitted():
            text = observations.of_verdict(move.verdict, before, after)
            failed = not move.verdict.passed
        case GaveUp():
            text = move.why or observations.ENDINGS[rules.Ending(move.ending)]
    return Step(
        tool=move.action.tool,
        args=move.action.args,
        accepted=not isinstance(move, Refused),
        observation=f"{text}{FOLLOW_UP}{follow_up}" if follow_up else text,
        cost=before.budget_left - after.budget_left,
        budget_left=after.budget_left,
        phase=before.phase,
        position=position,
        seconds=move.seconds,
        failed=failed,
        grid=grid,
        follow_up=follow_up,
        thought=move.thought,
        by=move.by,
        trace=move.trace,
        inquiries=move.inquiries,
        usage=move.usage,
        effect=move.observation if isinstance(move, Proposed) and not grid else "",
        waiting=before.turn is Seat.AGENT and after.turn is Seat.USER,
        earned=round(after.reward - before.reward, 2),
        reward=after.reward,
        ending=after.ending,
    )


def _answered(
    step: Step, answer: Answer, before: rules.State, after: rules.State, position: int
) -> Step:
    if isinstance(answer, Withdrawn):
        said = answer.reason or "The question was withdrawn."
        return replace(step, accepted=False, waiting=False, observation=said)
    if isinstance(answer, Replied):
        step = replace(
            step, observation=answer.text, stock_reply=answer.stock, answered_by=answer.by
        )
    else:
        text = observations.of_judgement(answer, after)
        step = replace(step, observation=text, failed=not answer.accepted)
    return replace(
        step,
        cost=before.budget_left - after.budget_left,
        budget_left=after.budget_left,
        waiting=False,
        answered_at=position,
        earned=round(after.reward - before.reward, 2),
        reward=after.reward,
        ending=after.ending,
    )
