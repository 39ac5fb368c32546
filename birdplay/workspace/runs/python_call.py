"""Call a Python agent on one task, so that nothing that it does can stop or hold up the run."""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable
from functools import cache
from typing import Protocol

from birdplay.errors import CancelledError, ServerError
from birdplay.players.agents.python import Function, described
from birdplay.session.actions import Action
from birdplay.session.view import AgentView, Step
from birdplay.settings import MAX_MODEL_TURNS
from birdplay.workspace.access.redaction import Redaction
from birdplay.workspace.play.agent_seat import AgentSeat
from birdplay.workspace.services import new_id

_POLL_SECONDS = 0.1
_DETERRENT_SECONDS = 1.0


class TaskOver(BaseException):
    """Unwinds an agent that acts when it no longer may. `except Exception` lets it through."""


class Game(Protocol):
    """A session, or a single turn."""

    def view(self) -> AgentView: ...

    def perform(self, action: Action, action_id: str, *, cancel: threading.Event) -> Step: ...


class PythonCall:
    """The function runs on a thread of its own, which is left behind if it does not return."""

    def __init__(self, game: Game, redaction: Redaction, cancel: threading.Event) -> None:
        self._game, self._redaction, self._cancel = game, redaction, cancel
        self._acting, self._over = threading.Lock(), threading.Event()
        self._refused, self._told = 0, False
        self._fault: BaseException | None = None
        self.error: str | None = None
        """What the agent raised, and where."""

    @property
    def is_stuck(self) -> bool:
        """Refusals are free, so nothing else would end an agent that repeats one."""
        return self._refused >= MAX_MODEL_TURNS

    def play(self, function: Function) -> None:
        """Raises what is not the agent's fault: a cancel, Ctrl+C, or an outage of ours."""
        threading.Thread(target=self._call, args=(function,), name="agent", daemon=True).start()
        while not self._over.wait(_POLL_SECONDS):
            if self._cancel.is_set():
                self._end(CancelledError())
        with self._acting:  # Another of the agent's threads may be in the midst of a step.
            if self._fault:
                raise self._fault

    def _call(self, function: Function) -> None:
        try:
            returned = function(AgentSeat(self._view, self._act, self._redaction))
            if inspect.isawaitable(returned):
                awaited = asyncio.run_coroutine_threadsafe(_outcome(returned), _event_loop())
                if error := awaited.result():
                    raise error
        except KeyboardInterrupt as interrupt:
            self._end(interrupt)
        except BaseException as error:
            if not self._over.is_set():
                self.error = f"The agent raised {described(error)}"
        finally:
            self._end()

    def _view(self) -> AgentView:
        self._require_turn()
        return self._game.view()

    def _act(self, tool: str, /, **args: str) -> Step:
        self._require_turn()
        with self._acting:
            if self._over.is_set():
                raise TaskOver
            try:
                step = self._game.perform(Action.of(tool, **args), new_id(), cancel=self._cancel)
            except (ServerError, CancelledError) as error:
                self._end(error)
                raise TaskOver from None
            self._refused += not step.accepted
            if self.is_stuck:
                self._end()
            return step

    def _require_turn(self) -> None:
        if self._over.is_set():
            # One that catches even this must not take the processor from the other tasks.
            time.sleep(_DETERRENT_SECONDS * self._told)
            self._told = True
            raise TaskOver

    def _end(self, fault: BaseException | None = None) -> None:
        if not self._over.is_set():
            self._fault = fault
            self._over.set()


async def _outcome(awaitable: Awaitable[object]) -> BaseException | None:
    """An exit or an interrupt that reached the loop would stop it for every task."""
    try:
        await awaitable
    except BaseException as error:
        return error
    return None


_starting = threading.Lock()


def _event_loop() -> asyncio.AbstractEventLoop:
    """One for all tasks, since the clients and locks that they share are bound to a loop."""
    with _starting:
        return _started_loop()


@cache
def _started_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="agents", daemon=True).start()
    return loop
