"""Take predictions or official results, show what matched, and go on to the failures."""

import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from birdplay.importing.readers.registry import PREDICTION_READERS, RESULT_READERS, listed
from birdplay.importing.uploads import saved
from birdplay.jobs import Progress
from birdplay.options import KEYS, SQL_FIELD
from birdplay.runs.run import Run
from birdplay.settings import MAX_TEXT_FILE_BYTES
from birdplay.workspace.runs.preview import Offer, Preview
from birdplay.workspace.workspace import Workspace
from components.shell.page import DEBUG
from components.shell.switching import switch_page
from components.text import counted, figures, html, literal, note, quiet, show, table
from components.widgets.live import Slow, Watched

_PHASES = {1: "The first request", 2: "The follow-up"}


@dataclass
class _Dropped:
    """What a tab has dropped. It outlasts the uploader, which is emptied at once."""

    job: str
    """It stands in the URL while the job runs, so that a reload finds it and no other tab does."""
    edition: int = 0
    files: Sequence[UploadedFile] = ()
    choices: dict[str, Any] = field(default_factory=dict)
    """Keywords of `Grading.preview`."""
    doing: str = ""

    def replace(self, files: Sequence[UploadedFile] = ()) -> None:
        self.edition, self.files, self.choices = self.edition + 1, files, {}


@dataclass
class DropZone:
    _workspace: Workspace
    _dropped: _Dropped
    _watched: Watched

    @classmethod
    def of(cls, workspace: Workspace) -> "DropZone":
        """Leaves the page if its job has just made a run."""
        job = st.query_params.get("job") or secrets.token_hex(4)
        dropped: _Dropped = st.session_state.setdefault("dropped", _Dropped(job))
        watched = Watched.of(workspace.jobs, f"grade:{dropped.job}")
        result, watched.result = watched.result, None
        if isinstance(result, Run):
            dropped.replace()
            if any(each.failed for each in result.results):
                switch_page(DEBUG, {"run": result.id})
            st.query_params.from_dict({"view": "One run", "run": result.id})
        elif isinstance(result, str):
            dropped.edition, dropped.choices = dropped.edition + 1, {"dataset": result}
        return cls(workspace, dropped, watched)

    @property
    def fills_page(self) -> bool:
        return bool(self._dropped.files) or self._watched.running

    def draw(self) -> None:
        dropped, key = self._dropped, f"drop:{self._dropped.edition}"

        def take() -> None:
            self._hold(st.session_state[key])

        with st.container(key="drop-zone"):
            st.file_uploader(
                "Drop predictions or official results here",
                accept_multiple_files=True,
                key=key,
                on_change=take,
                max_upload_size=MAX_TEXT_FILE_BYTES >> 20,
                disabled=self._watched.running,
                help=f"Predictions: {listed(PREDICTION_READERS)}.\n\n"
                f"Results: {listed(RESULT_READERS)}.",
            )
        if dropped.files:
            with st.container(border=True, key="dropped"):
                self._panel()
        elif self._watched.running:
            self._watched.draw("Grading…")
            self._watched.watch()
        elif problem := self._watched.problem:
            self._watched.problem = None
            show(note(problem, "fail"))

    def _hold(self, files: Sequence[UploadedFile] = ()) -> None:
        self._dropped.replace(files)
        self._watched.problem = None

    def _panel(self) -> None:
        dropped, slow = self._dropped, Slow.of("dropped")
        files, choices = dropped.files, dict(dropped.choices)
        names = files[0].name if len(files) == 1 else counted(len(files), "file")

        def look(_: threading.Event) -> Preview:
            with saved(files) as path:
                return self._workspace.grading.preview(path, **choices)

        given = (dropped.edition, *choices.items(), *self._workspace.dataset_names())
        seen = slow.get("Reading…", given, look)
        if isinstance(seen, Preview):
            kind = "official result" if seen.are_results else "prediction"
            show(html("<b>{}</b>: {}", names, counted(seen.count, kind)))
            self._pickers(seen)
            _matches(seen)
        else:
            show(html("<b>{}</b>", names))
            if seen:
                show(note(str(seen), "fail"))
        if not self._watched.running:
            with st.container(horizontal=True):
                if isinstance(seen, Preview):
                    self._actions(seen)
                st.button("Discard", on_click=self._hold)
        self._watched.draw(dropped.doing)
        slow.watch(st.container(horizontal=True, vertical_alignment="center"))
        self._watched.watch()

    def _pickers(self, seen: Preview) -> None:
        datasets = {name: name for name in self._workspace.dataset_names()}
        with st.container(horizontal=True):
            if seen.are_results:
                none = {"": "None: only read them"}
                self._picker("dataset", "Dataset", none | datasets, seen.dataset or "")
                return
            self._picker("dataset", "Dataset", datasets, seen.dataset)
            if len(seen.sql_fields) > 1 or (seen.sql_fields and seen.problem):
                fields = {name: name for name in seen.sql_fields}
                self._picker("sql_field", SQL_FIELD.control, fields, seen.sql_field or None)
            if seen.has_keys:
                self._picker("keys", KEYS.control, {"": "As fits", **KEYS.choices}, "")
            if seen.phase:
                self._picker("phase", "Grade against", _PHASES, seen.phase)

    def _picker(self, keyword: str, label: str, options: dict[Any, str], usual: object) -> None:
        dropped = self._dropped
        key = f"drop:{dropped.edition}:{keyword}"
        value = dropped.choices.get(keyword) or usual
        st.session_state[key] = value if value in options else None

        def choose() -> None:
            chosen = st.session_state[key]
            if keyword == "dataset":
                dropped.choices.pop("phase", None)
            dropped.choices[keyword] = chosen if keyword == "dataset" else chosen or None

        st.selectbox(
            label,
            options,
            format_func=options.__getitem__,
            key=key,
            on_change=choose,
            placeholder="Choose one",
            disabled=self._watched.running,
            width=230,
        )

    def _actions(self, seen: Preview) -> None:
        is_ready = not seen.problem and bool(seen.are_results or seen.dataset)
        if seen.offer:
            label = literal(f"Import {seen.offer.task_file} and go on")
            work = partial(self._import_offered, seen.offer)
            kind: Any = "secondary" if is_ready else "primary"
            st.button(label, type=kind, on_click=self._start, args=("Importing…", work))
        if is_ready or not seen.offer:
            work = partial(self._make_run, seen, self._dropped.files, dict(self._dropped.choices))
            st.button(
                "Import" if seen.are_results else "Grade",
                type="primary",
                disabled=not is_ready,
                on_click=self._start,
                args=("Importing…" if seen.are_results else "Grading…", work),
            )

    def _start(self, doing: str, work: Callable[[threading.Event, Progress], object]) -> None:
        self._dropped.doing, st.query_params["job"] = doing, self._dropped.job
        self._watched.start(work)

    def _import_offered(self, offer: Offer, cancel: threading.Event, progress: Progress) -> object:
        return self._workspace.grading.import_offered(offer, on_progress=progress, cancel=cancel)

    def _make_run(
        self,
        seen: Preview,
        files: Sequence[UploadedFile],
        choices: dict[str, Any],
        cancel: threading.Event,
        progress: Progress,
    ) -> object:
        job: dict[str, Any] = {"on_progress": progress, "cancel": cancel}
        with saved(files) as path:
            if seen.are_results:
                return self._workspace.runs.import_file(path, seen.dataset, **job)
            choices = choices | {"dataset": seen.dataset}
            return self._workspace.grading.grade(path=path, **choices, **job)


def _matches(seen: Preview) -> None:
    if seen.problem:
        show(note(seen.problem, "fail"))
    if offer := seen.offer:
        said = (
            f"They fit the {counted(offer.tasks, 'task')} of {offer.task_file}, another task file "
            f"of the folder that {offer.beside} was imported from. It is not a dataset yet."
        )
        show(note(said))
    if seen.facts:
        show(figures(seen.facts))
    for each in seen.notes:
        show(quiet(each))
    if seen.samples:
        line = '<div class="bp-one-line">{}</div>'
        rows = (
            (s.task, html(line, s.request), html(line, html("<code>{}</code>", s.sql)))
            for s in seen.samples
        )
        show(table(("Task", "Request", "Prediction"), rows, "bp-samples"))
