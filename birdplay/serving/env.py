"""A dataset as a Gymnasium environment, whose observations and actions are text."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from birdplay.errors import InputError
from birdplay.serving import env_text
from birdplay.serving.env_actions import read_action
from birdplay.serving.forms import step_text, view_text
from birdplay.serving.spaces import Unicode
from birdplay.session.actions import Action
from birdplay.session.view import AgentView
from birdplay.settings import DEFAULT_PATIENCE, MAX_ENV_CHARACTERS, MAX_MODEL_TURNS
from birdplay.tasks.selection import Selection
from birdplay.workspace.episodes.lending import borrowed
from birdplay.workspace.episodes.terms import RunTerms

if TYPE_CHECKING:
    from birdplay.workspace.play.agent_seat import AgentSeat

Info = dict[str, Any]
_ID, _ENTRY_POINT = "birdplay/Env-v0", f"{__name__}:Env"
_SEEDS = 2**31
_CUT = "\n[The rest is too long to show.]"


class Env(gymnasium.Env[str, str | Mapping[str, Any]]):
    """An episode is one task. Each `Env` is for one thread at a time, and many can be open.

    With `store`, its episodes become the run `run_id`. A `split` is "train" or "test".
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        dataset: str,
        *,
        mode: str = "a",
        patience: int = DEFAULT_PATIENCE,
        store: bool = True,
        user: str = "scripted",
        max_questions: int | None = None,
        split: str | None = None,
        test_share: float = 0.2,
        tasks: Sequence[str] | None = None,
        databases: Sequence[str] | None = None,
        categories: Sequence[str] | None = None,
        difficulties: Sequence[str] | None = None,
        name: str = "",
        home: str | os.PathLike[str] | None = None,
        postgres: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        given = {key: value for key, value in locals().items() if key != "self"}
        self.spec = EnvSpec(_ID, _ENTRY_POINT, kwargs=given)
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"The render_mode must be ansi or None, not {render_mode!r}.")
        self.render_mode = render_mode
        self.observation_space = Unicode(MAX_ENV_CHARACTERS)
        self.action_space = Unicode(MAX_ENV_CHARACTERS)
        selection = Selection(tasks, databases, categories, difficulties)
        terms = RunTerms(
            dataset, name, user, mode, patience, selection, max_questions=max_questions
        )
        with contextlib.ExitStack() as held:
            episodes = held.enter_context(borrowed(home, postgres))
            self._practice = episodes.practice(terms, split, test_share, store=store)
            held.callback(self._practice.close)
            self._held: contextlib.ExitStack | None = held.pop_all()
        self._seat: AgentSeat | None = None
        self._refused = 0

    @property
    def tasks(self) -> tuple[str, ...]:
        """The ids of those that can be played, within the split and the filters."""
        return self._practice.tasks

    @property
    def run_id(self) -> str | None:
        """None until an episode has been stored."""
        return self._practice.run_id

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, Info]:
        """Begin the task that `options["task"]` names, or else one that is drawn at random."""
        self._require_open()
        if unknown := set(options or ()) - {"task"}:
            raise InputError(f"There is no option {min(map(str, unknown))}. The only one is task.")
        super().reset(seed=seed)
        drawn = self.tasks[self.np_random.integers(len(self.tasks))]
        task = drawn if (named := (options or {}).get("task")) is None else str(named)
        self._seat = self._practice.begin(task, int(self.np_random.integers(1, _SEEDS)))
        self._refused = 0
        view = self._seat.view()
        return _fitted(env_text.opening(view)), _info(view)

    def step(self, action: str | Mapping[str, Any]) -> tuple[str, float, bool, bool, Info]:
        """The reward is what this step earned. An action that cannot be read is refused."""
        self._require_open()
        if not (seat := self._seat):
            raise InputError("No episode has begun. Call reset first.")
        if isinstance(read := read_action(action), Action):
            step = seat.act(read.tool, **read.args)
            view = seat.view()
            text = step_text(step, view.mode, view.state.questions_left)
            accepted, cost, earned = step.accepted, step.cost, step.earned
        else:
            text = env_text.malformed(read, view := seat.view())
            accepted, cost, earned = False, 0.0, 0.0
        self._refused += not (accepted or view.state.finished)
        # Refusals are free, so nothing else would end an agent that is stuck on one.
        truncated = self._refused >= MAX_MODEL_TURNS
        if truncated and not view.state.finished:
            self._practice.end("out_of_turns")
            text = env_text.truncated(view := seat.view())
        info = _info(view) | {"accepted": accepted, "cost": cost}
        return _fitted(text), earned, view.state.finished and not truncated, truncated, info

    def render(self) -> Any:
        """With the mode "ansi", the episode so far as text."""
        return view_text(self._seat.view()) if self.render_mode and self._seat else None

    def close(self) -> None:
        """End an open episode. The last `Env` of a home to close frees its copies and server."""
        held, self._held = self._held, None
        if held:
            held.close()

    def _require_open(self) -> None:
        if not self._held:
            raise InputError("This environment has been closed.")


gymnasium.register(_ID, _ENTRY_POINT)


def _info(view: AgentView) -> Info:
    state = view.state
    return {
        "task": view.task,
        "database": view.database,
        "request": view.phase_request,
        "phase": state.phase,
        "budget_left": state.budget_left,
        "reward": state.reward,
        "ending": state.ending and state.ending.value,
    }


def _fitted(text: str) -> str:
    return (
        text if len(text) <= MAX_ENV_CHARACTERS else text[: MAX_ENV_CHARACTERS - len(_CUT)] + _CUT
    )
