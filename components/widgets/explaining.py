"""Have runs explained in the background, and show how far that has come."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from birdplay.jobs import Job
from birdplay.reporting.slices import LUCKY, Facet, parts, tasks_of
from birdplay.runs.run import Run
from birdplay.workspace.workspace import Workspace
from components.shell.page import DEBUG
from components.text import counted, html, note, show
from components.widgets import live
from components.widgets.clicks import link

_FIRST_REDRAW = 10
_MOST_DRAWING_SECONDS, _BROWSER_SECONDS = 5, 0.7


@dataclass
class Explaining:
    _workspace: Workspace
    _jobs: list[Job] = field(default_factory=list)
    _place: DeltaGenerator | None = None
    _redraw_at: int = 0

    def give_way(self) -> None:
        """The work waits until `watch`, since it would slow the page that is being drawn."""
        self._workspace.explanations.pause(_MOST_DRAWING_SECONDS)

    def draw(self, runs: Sequence[Run]) -> None:
        """Starts unasked, once a run has been played. One that was cancelled waits for a click."""
        stored, explanations = self._workspace.runs, self._workspace.explanations
        stopped: dict[str, int] = {}
        for run in runs:
            job, left = explanations.job(run.id), explanations.left(run)
            if not job and left and not stored.under_way(run):
                job = explanations.start(run.id)
            if job and not job.wait(0):
                self._jobs.append(job)
            elif job and stored.get(run.id).results != run.results and not stored.under_way(run):
                st.rerun()  # It was read just before its job ended.
            elif job and left:
                stopped[run.id] = left
                if job.problem:
                    show(note(job.problem, "fail"))
        self._place = st.container(horizontal=True, vertical_alignment="center", key="explaining")
        done = self._done()
        self._redraw_at = 2 * done + _FIRST_REDRAW
        if self._jobs and (waited_for := [run.id for run in runs if _unexplained_failures(run)]):
            # Failures come first, and should not wait for the slow search among the passes.
            left = sum(_unexplained_failures(stored.get(each)) for each in waited_for)
            self._redraw_at = min(self._redraw_at, done + left)
        if self._jobs:
            self._place.button("Cancel", key="stop-explaining", on_click=self.cancel)
        elif stopped and self._place.button(
            f"Explain {counted(sum(stopped.values()), f'more {runs[0].unit}')}"
        ):
            for run_id in stopped:
                explanations.start(run_id)
            st.rerun()

    def cancel(self) -> None:
        for job in self._jobs:
            job.cancel()

    def watch(self) -> None:
        """Call it last. The page is drawn again when the failures are done, or the work doubles."""

        def changed() -> bool:
            return any(job.wait(0) for job in self._jobs) or self._done() >= self._redraw_at

        self._workspace.explanations.pause(_BROWSER_SECONDS)
        if self._jobs and self._place:
            with self._place:
                live.watch(changed, self._jobs[0], "Explaining…", every=1)

    def _done(self) -> int:
        return sum(job.progress.done for job in self._jobs)


def _unexplained_failures(run: Run) -> int:
    return sum(each.failed and each.submitted and not each.gist for each in run.results)


def lucky_passes(run: Run, said: str) -> Markup:
    """What is `said` leads to them, if there are any."""
    if not parts(run, Facet.LUCK):
        return html("{}", said)
    return link(said, DEBUG, tasks_of(run, Facet.LUCK, LUCKY))
