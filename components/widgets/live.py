"""Draw the page again when something outside it has changed."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeVar, cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from birdplay.errors import BirdplayError, CancelledError
from birdplay.jobs import Job, Jobs, Progress
from components.text import html, note, show
from components.widgets.waking import wake_when

_SECONDS = 0.5
_IDLE_SECONDS = 60.0
_CLOCK_SECONDS = 1.0
_T = TypeVar("_T")
Doing = str | Callable[[], str]


def watch(
    changed: Callable[[], bool], job: Job | None = None, doing: Doing = "", every: float = _SECONDS
) -> None:
    """Shows what the `job` is `doing`, and for how long.

    Another thread calls `changed` for the tab, so it cannot use Streamlit.
    Call it last: Streamlit can drop the rest of a page when a fragment runs just after it.
    """
    timer = _CLOCK_SECONDS if job else _IDLE_SECONDS

    @st.fragment(run_every=timer)
    def poll() -> None:
        try:
            stale = changed()
        except BirdplayError:
            stale = True  # The whole page will meet the error too, and knows how to show it.
        if stale:
            st.rerun()
        words = doing() if callable(doing) else doing
        wake_when(changed, every, timer)
        if job and job.progress.total:
            done, total = job.progress.done, job.progress.total
            st.progress(done / total, f"{words} {done:,} of {total:,} · {job.waiting}".rstrip(" ·"))
        elif job and (waiting := job.waiting):
            show(html('<div class="bp-quiet bp-busy">{}</div>', waiting))
        elif job:
            show(html('<div class="bp-quiet bp-busy">{} {} s</div>', words, f"{job.seconds:.0f}"))

    poll()


@dataclass
class Watched:
    """A job that counts its progress. A reloaded page finds it again, if it is still running."""

    _jobs: Jobs
    _key: str
    _job: Job | None = None
    _drawn: tuple[Job, DeltaGenerator, Doing] | None = None
    result: object = None
    problem: str | None = None

    @classmethod
    def of(cls, jobs: Jobs, key: str) -> "Watched":
        watched: Watched = st.session_state.setdefault(f"watched:{key}", cls(jobs, key))
        job = watched._job = watched._job or jobs.running(key)
        if job and job.wait(0):
            watched._job = None
            try:
                watched.result = job.result()
            except CancelledError:
                watched.problem = "Cancelled, and nothing was kept."
            except BirdplayError as error:
                watched.problem = str(error)
        return watched

    @property
    def running(self) -> bool:
        return self._job is not None

    def start(self, work: Callable[[threading.Event, Progress], object]) -> None:
        progress = Progress()
        self.result = self.problem = None
        self._job = self._jobs.start(self._key, lambda cancel: work(cancel, progress), progress)

    def draw(self, doing: Doing) -> None:
        """Its error, or the place for its progress, which `watch` then fills."""
        if self.problem:
            show(note(self.problem, "fail"))
        if self._job:
            place = st.container(horizontal=True, vertical_alignment="center")
            place.button("Cancel", key=f"cancel:{self._key}", on_click=self._job.cancel)
            self._drawn = self._job, place, doing

    def watch(self) -> None:
        """Watches the job that was drawn, though a later `of` may have found it finished."""
        if self._drawn:
            (job, place, doing), self._drawn = self._drawn, None
            with place:
                watch(lambda: job.wait(0), job, doing)


@dataclass
class Slow:
    """Results that one tab needs, each made once on a thread, since any may take long."""

    _jobs: dict[str, tuple[Hashable, Job]] = field(default_factory=dict)
    _awaited: list[tuple[Job, str]] = field(default_factory=list)

    @classmethod
    def of(cls, key: str) -> "Slow":
        slow: Slow = st.session_state.setdefault(f"slow:{key}", cls())
        return slow

    def get(
        self,
        doing: str,
        given: Hashable,
        work: Callable[[threading.Event], _T],
        wait: float = _SECONDS,
    ) -> _T | BirdplayError | None:
        """None until it is ready. It is made again when what it is `given` changes.

        The page waits for it only in its first `wait` seconds.
        """
        known, job = self._jobs.get(doing, (None, None))
        if job is None or known != given:
            if job:
                job.cancel()
            self._jobs[doing] = given, (job := Job(work))
        if not job.wait(max(0, wait - job.seconds)):
            self._awaited.append((job, doing))
            return None
        try:
            return cast("_T", job.result())
        except CancelledError:
            return BirdplayError("Cancelled.")
        except BirdplayError as error:
            return error

    def watch(self, place: DeltaGenerator) -> None:
        """Call it last."""
        awaited = [(job, doing) for job, doing in self._awaited if self._jobs[doing][1] is job]
        self._awaited = []
        if awaited:
            with place:
                st.button("Cancel", key="cancel-slow", on_click=awaited[0][0].cancel)
                watch(lambda: any(job.wait(0) for job, _ in awaited), *awaited[0])
