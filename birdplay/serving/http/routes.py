"""What each request of the API does. The table `ROUTES` both serves and describes them."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from birdplay.serving.forms import StepForm
from birdplay.serving.http import bodies
from birdplay.serving.threads import Threads
from birdplay.settings import MAX_OPEN_EPISODES
from birdplay.workspace.episodes.episode import Episode
from birdplay.workspace.episodes.service import Episodes, Standing

_POLL_SECONDS = 0.2


class Api:
    """Each docstring below is shown as its request's description."""

    def __init__(self, episodes: Episodes) -> None:
        self._episodes = episodes
        # One for every episode, so that a slow query or model keeps no other episode waiting.
        self._off_loop = Threads(MAX_OPEN_EPISODES).run

    async def begin_run(self, body: bodies.NewRun) -> Standing:
        """Begin a run.

        A run is a set of tasks, each of which is played once in each trial. It appears on the
        Dashboard at once.
        """
        return await self.read_run(await self._off_loop(lambda: self._episodes.begin(body.terms())))

    async def start_episode(self, run: str, body: bodies.NewEpisode) -> bodies.EpisodeForm | None:
        """Start an episode.

        You get the next task that is neither finished nor open, or 204 with no body if there is
        none. Naming a task that is open gives that episode, with the budget that it has left.
        Naming one that is finished is refused with 409.
        """

        def start() -> bodies.EpisodeForm | None:
            episode = self._episodes.start(
                run, body.task, body.trial, start_id=body.id or "", shared=True
            )
            return _form(episode) if episode else None

        return await self._off_loop(start)

    async def act(self, episode: str, body: bodies.NewAction) -> StepForm:
        """Take an action.

        Sending the same id again is free and gives the same reply, so any request can be retried.
        An action that the rules refuse is answered with 200 and accepted: false. If the reply says
        waiting: true, a person has not answered yet: send the same request again.
        """
        deadline = time.monotonic() + body.wait
        action = body.action()
        while True:
            step = await self._off_loop(
                lambda: self._episodes.episode(episode).act(action, body.id)
            )
            if not step.waiting or time.monotonic() >= deadline:
                return StepForm.of(step)
            await asyncio.sleep(_POLL_SECONDS)

    async def read_episode(self, episode: str) -> bodies.EpisodeForm:
        """Read an episode.

        It is free, and keeps the episode from expiring.
        """
        return await self._off_loop(lambda: _form(self._episodes.episode(episode)))

    async def read_run(self, run: str) -> Standing:
        """Read a run."""
        return await self._off_loop(lambda: self._episodes.standing(run))

    async def list_datasets(self) -> bodies.Datasets:
        """List the datasets."""
        return bodies.Datasets(datasets=await self._off_loop(self._episodes.datasets))

    async def list_tasks(self, dataset: str) -> bodies.Tasks:
        """List a dataset’s tasks."""
        found = await self._off_loop(lambda: self._episodes.tasks(dataset))
        return bodies.Tasks(tasks=[bodies.TaskForm(task=t, database=d) for t, d in found])

    async def check_health(self) -> bodies.Health:
        """Check the token."""
        return bodies.Health()


def _form(episode: Episode) -> bodies.EpisodeForm:
    more = {"episode": episode.id, "run": episode.run, "trial": episode.trial}
    return bodies.EpisodeForm.of(episode.view(), **more)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handler: Callable[..., Awaitable[Any]]
    reply: type[BaseModel]
    body: type[BaseModel] | None = None
    status: int = 200
    if_none: str = ""
    """When it is answered with 204."""


ROUTES = (
    Route("POST", "/runs", Api.begin_run, Standing, bodies.NewRun, 201),
    Route(
        "POST",
        "/runs/{run}/episodes",
        Api.start_episode,
        bodies.EpisodeForm,
        bodies.NewEpisode,
        201,
        if_none="Every task is finished or open.",
    ),
    Route("POST", "/episodes/{episode}/actions", Api.act, StepForm, bodies.NewAction),
    Route("GET", "/episodes/{episode}", Api.read_episode, bodies.EpisodeForm),
    Route("GET", "/runs/{run}", Api.read_run, Standing),
    Route("GET", "/datasets", Api.list_datasets, bodies.Datasets),
    Route("GET", "/datasets/{dataset}", Api.list_tasks, bodies.Tasks),
    Route("GET", "/health", Api.check_health, bodies.Health),
)
