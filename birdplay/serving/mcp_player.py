"""One MCP client's way through its run: the task at hand, and what each call is told."""

import contextlib
import logging
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from birdplay.errors import BirdplayError, InputError, OutageError, did_you_mean
from birdplay.serving.forms import StepForm, ViewForm, step_text, view_text
from birdplay.session.actions import ARGUMENTS, PRICES, Action, Mode, Tool
from birdplay.session.observations import ENDINGS
from birdplay.session.rules import tools_of
from birdplay.session.view import Step
from birdplay.tasks.textfiles import explain, storable
from birdplay.workspace.episodes.episode import Episode
from birdplay.workspace.episodes.errors import UnknownError
from birdplay.workspace.episodes.service import Episodes, Standing
from birdplay.workspace.episodes.terms import RunTerms

_log = logging.getLogger(__name__)

NEXT_TASK = "next_task"
_NO_TASK = f"No task is open. Call {NEXT_TASK} first."
_UNFINISHED = "This task is not finished. Carry on with it, or call give_up to move on."
_ASK_AGAIN = "To go on waiting, call ask_user again with the same question. It is charged once."
_WAITING = f"They answer on birdplay’s Play page. {_ASK_AGAIN}"
_NOT_MADE = "This call was not made, and cost nothing, because your earlier question came first:"


@dataclass(frozen=True)
class Reply:
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    """The same for a program."""
    is_error: bool = False
    waiting: bool = False
    """The user has yet to answer. Making the same call again is free."""


class McpPlayer:
    """For one thread at a time. It stores nothing until it is asked for a task.

    A client that stops waiting for a reply will try again. So a step is owed until it has been
    `delivered`, and the same call gets that step again at no cost.
    """

    def __init__(self, episodes: Episodes, terms: RunTerms, *, carry_on: bool = False) -> None:
        self._episodes, self._terms, self._carry_on = episodes, terms, carry_on
        self._mode = Mode(terms.mode)
        self._run = ""
        self._episode: Episode | None = None
        self._owed: Step | None = None

    def call(self, tool: str, args: dict[str, Any]) -> Reply:
        try:
            return self._next_task() if tool == NEXT_TASK else self._act(self._action(tool, args))
        except UnknownError as error:
            self._run, self._episode, self._owed = "", None, None
            return Reply(f"{error} Call {NEXT_TASK} to begin a new one.", is_error=True)
        except OutageError as error:
            self._owed = self._episode.view().awaited if self._episode else None
            return Reply(f"The user cannot answer now. {error} {_ASK_AGAIN}", is_error=True)
        except BirdplayError as error:
            return Reply(storable(str(error)), is_error=True)

    def delivered(self) -> None:
        if self._owed and not self._owed.waiting:
            self._owed = None

    def leave(self) -> None:
        """Its client has gone, perhaps for good. An open task keeps its budget."""
        with contextlib.suppress(BirdplayError):
            self._episodes.let_go(self._run)

    def _action(self, tool: str, args: dict[str, Any]) -> Action:
        if tool not in PRICES:
            known = [NEXT_TASK, *tools_of(self._mode)]
            raise InputError(f"There is no tool {tool[:100]}.{did_you_mean(tool[:100], known)}")
        # Some clients make up an argument for a tool that takes none.
        given = args if tool in ARGUMENTS else {}
        try:
            return Action.model_validate({"tool": tool, "args": given})
        except ValidationError as error:
            raise InputError(f"Refused, at no cost: {explain(error)}") from None

    def _next_task(self) -> Reply:
        if not (self._episode and not self._episode.view().state.finished):
            self._episode = self._start()
        if not (episode := self._episode):
            standing = self._episodes.standing(self._run)
            return Reply(
                _summary(standing), {"done": True, "standing": standing.model_dump(mode="json")}
            )
        view, standing = episode.view(), self._episodes.standing(self._run)
        self._owed = view.awaited
        progress = f"Tasks played: {standing.played:,} of {standing.episodes - standing.skipped:,}."
        advice = _ASK_AGAIN if view.awaited else _UNFINISHED if view.steps else ""
        data = ViewForm.of(view).model_dump(mode="json", exclude={"tools"})
        data |= {"done": False, "run": self._run, "episode": episode.id, "trial": episode.trial}
        return _advised(f"{progress}\n\n{view_text(view)}", data, advice)

    def _start(self) -> Episode | None:
        if not self._run:
            self._run = self._unfinished() or self._episodes.begin(self._terms)
            _log.info("An agent plays the run %s. Watch it on the Play page.", self._run)
        self._owed = None
        return self._episodes.start(self._run)

    def _unfinished(self) -> str | None:
        return self._episodes.take_up(self._terms) if self._carry_on else None

    def _at_hand(self, action: Action) -> Episode:
        """A client that has connected anew may be in the middle of a task."""
        if not self._run and (run := self._unfinished()):
            self._run = run
            if self._episodes.standing(run).open and (episode := self._start()):
                self._episode, view = episode, episode.view()
                asked = (e for e in view.steps[-1:] if e.tool is Tool.ASK_USER and e.accepted)
                self._owed = view.awaited or next((e for e in asked if _is(e, action)), None)
        if not self._episode:
            raise InputError(_NO_TASK)
        return self._episode

    def _act(self, action: Action) -> Reply:
        episode, owed = self._at_hand(action), self._owed
        if owed and _is(owed, action):
            return self._told(episode.reply(owed))
        if (
            owed
            and owed.tool is Tool.ASK_USER
            and owed.accepted
            and action.tool is not Tool.GIVE_UP
        ):
            told = self._told(episode.reply(owed))
            text = f"{_NOT_MADE} {owed.args['question']}\n\n{told.text}"
            return Reply(text, told.data | {"advice": text}, is_error=True, waiting=told.waiting)
        return self._told(episode.act(action))

    def _told(self, step: Step) -> Reply:
        self._owed = step
        data, advice = StepForm.of(step).model_dump(mode="json"), _WAITING * step.waiting
        if step.ending:
            standing = self._episodes.standing(self._run)
            advice = f"Call {NEXT_TASK} to go on." if standing.left else _summary(standing)
            why = ENDINGS[step.ending]
            advice = advice if why in step.observation else f"{why} {advice}"
            data["standing"] = standing.model_dump(mode="json")
        text = step_text(step, self._mode)
        return _advised(text, data, advice, is_error=not step.accepted, waiting=step.waiting)


def _is(step: Step, action: Action) -> bool:
    return (step.tool, step.args) == (action.tool, action.args)


def _advised(text: str, data: dict[str, Any], advice: str, **how: bool) -> Reply:
    """Some clients show their model the data alone, so that holds the advice too."""
    if not advice:
        return Reply(text, data, **how)
    return Reply(f"{text}\n{advice}", data | {"advice": advice}, **how)


def _summary(standing: Standing) -> str:
    skipped = f" Skipped, as they cannot be graded: {standing.skipped:,}." * bool(standing.skipped)
    elsewhere = f" Open in other clients: {standing.left:,}." * bool(standing.left)
    return (
        f"No tasks are left. Tasks played: {standing.played:,}.{skipped}{elsewhere} "
        f"Mean reward: {standing.reward:.3f}. The run is {standing.run} on birdplay’s Dashboard."
    )
