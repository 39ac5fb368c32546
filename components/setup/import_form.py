"""Bring a dataset or a database in, from a path, an upload or a server."""

import os
import threading
import zoneinfo
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from birdplay.db.contrib import download_notice
from birdplay.errors import InputError
from birdplay.grading.rules.registry import RULES
from birdplay.importing.readers.registry import DATASET_READERS, listed
from birdplay.importing.report import ImportReport
from birdplay.importing.sheets.plan import Preview
from birdplay.importing.uploads import saved
from birdplay.jobs import Progress
from birdplay.options import DUMPS, GOLD, NAME, TASKS, TRUST_TESTS
from birdplay.workspace.workspace import Workspace
from components.setup.sheet_preview import Review
from components.shell.auth import is_host, takes_the_host_link
from components.shell.page import ANNOTATE, EXPLORE, page_link
from components.text import counted, note, quiet, show
from components.widgets.live import Watched

_UPLOAD, _PATH, _SERVER = _WAYS = "An upload", "A path", "A server"
_ENGINES = {None: "That of its files", "postgres": "PostgreSQL", "sqlite": "SQLite"}


@dataclass
class _Form:
    edition: int = 0
    """Raised by each import that works, so that no file, path or trust passes to the next."""
    sent: bool = False
    """Whether this tab asked for the import. A job may be another tab's."""


def import_form(workspace: Workspace) -> Watched:
    watched = Watched.of(workspace.jobs, "import")
    form: _Form = st.session_state.setdefault("import-form", _Form())
    report = watched.result if isinstance(watched.result, ImportReport) else None
    if form.sent and isinstance(watched.result, Preview):
        st.rerun()  # It has only just come, and takes the whole tab.
    if form.sent and not watched.running:
        form.edition, form.sent = form.edition + bool(report), False
    st.subheader("Import", anchor=False)
    with st.container():  # Below the form it would be out of sight.
        if report and report.dataset in workspace.dataset_names():
            _report(report)
        if watched.running:
            watched.draw(lambda: download_notice() or "Importing…")
    show(quiet(f"birdplay reads {listed(DATASET_READERS)}. Files may be zipped."))
    way = st.segmented_control(
        "From",
        _WAYS,
        default=_PATH if is_host() else _UPLOAD,
        required=True,
        label_visibility="collapsed",
    )
    if way == _UPLOAD or is_host():
        _form(workspace, way, form, watched)
    else:
        takes_the_host_link(f"Naming {way.lower()} for birdplay to read")
    return watched


def _form(workspace: Workspace, way: str, form: _Form, watched: Watched) -> None:
    key = f"import:{form.edition}"
    with st.form(key, border=False):
        path = server = ""
        files: Sequence[UploadedFile] = ()
        if way == _UPLOAD:
            files = st.file_uploader(
                "One file, or several dumps or spreadsheets",
                accept_multiple_files=True,
                key=f"{key}:files",
                disabled=watched.running,
            )
        if way == _SERVER:
            example = "postgresql://user:password@localhost:5432/database"
            server = st.text_input(
                "Connection string", key=f"{key}:server", type="password", placeholder=example
            )
        if way != _UPLOAD:
            label = "The tasks’ folder, if there are tasks" if way == _SERVER else "Folder or file"
            path = st.text_input(
                label, key=f"{key}:{way}", placeholder="On the computer that runs birdplay"
            )
        name = st.text_input(NAME.control, key=f"{key}:name", placeholder="That of the file")
        options = _options(key, way, watched.problem)
        if not st.form_submit_button("Import", type="primary", disabled=watched.running):
            return

    def source() -> AbstractContextManager[Path | None]:
        return saved(files) if files else nullcontext(_path(path))

    def load(choices: dict[str, Any], cancel: threading.Event, progress: Progress) -> ImportReport:
        if not (files or path.strip() or server or options.get("tasks")):
            raise InputError("Say what to import.")
        with ExitStack() as uploads:
            given: dict[str, Any] = {
                keyword: uploads.enter_context(saved([v])) if isinstance(v, UploadedFile) else v
                for keyword, v in options.items()
            }
            return workspace.import_dataset(
                uploads.enter_context(source()),
                server=server or None,
                on_progress=progress,
                cancel=cancel,
                **{"name": name.strip() or None, **given, **choices},
            )

    def look(choices: dict[str, Any], cancel: threading.Event, progress: Progress) -> object:
        """A source that has no preview is imported at once."""
        with source() as given:
            found = given and workspace.preview_import(given, cancel=cancel, **choices)
        return found or load(choices, cancel, progress)

    form.sent = True
    Review(look, load, name.strip()).expect()
    watched.start(partial(look, {}))
    st.rerun()


def _options(key: str, way: str, problem: str | None) -> dict[str, Any]:
    options: dict[str, Any] = {}
    with st.expander(
        "Gold, dumps, engine and scoring" if is_host() else "Gold, engine and scoring"
    ):
        for option in (TASKS, GOLD, DUMPS):
            own_key = f"{key}:{option.keyword}"
            if way == _UPLOAD and option is not DUMPS:
                options[option.keyword] = st.file_uploader(option.control, key=f"{own_key}:upload")
            elif is_host():
                hint = "A path, if it is not found by itself"
                options[option.keyword] = _path(
                    st.text_input(option.control, key=own_key, placeholder=hint)
                )
        options["engine"] = st.selectbox(
            "Engine", _ENGINES, format_func=_ENGINES.__getitem__, key=f"{key}:engine"
        )
        options["scoring"] = st.selectbox(
            "Scoring",
            [None, *RULES],
            format_func=lambda name: (
                RULES[name].label if name else "Its benchmark’s rule, or else strict"
            ),
            key=f"{key}:scoring",
        )
        options["time_zone"] = st.selectbox(
            "Time zone of its databases",
            _time_zones(),
            None,
            key=f"{key}:zone",
            placeholder="That of its files or its benchmark, or else UTC",
        )
    if problem:  # Below the button it would be out of sight.
        show(note(problem, "fail"))
    options["trust_tests"] = st.checkbox(
        TRUST_TESTS.control,
        key=f"{key}:trust",
        help="They are Python code, and run with the rights of the account that runs birdplay.",
        disabled=not is_host(),
    )
    if not is_host():
        takes_the_host_link("Trusting code")
    return options


@cache
def _time_zones() -> list[str]:
    return sorted(zoneinfo.available_timezones())


def _path(typed: str) -> Path | None:
    """Windows puts quotes around a path that is copied."""
    return Path(os.path.expanduser(bare)) if (bare := typed.strip().strip('"')) else None  # noqa: PTH111


def _report(report: ImportReport) -> None:
    lines = [f"✓ Imported {report.dataset}: {counted(report.tasks, 'task')}."]
    lines += [
        f"{each.name}: {counted(each.tables, 'table')}, {counted(each.rows, 'row')}"
        for each in report.databases
    ]
    show(note("\n".join(lines), "pass"))
    if report.databases:
        page_link(EXPLORE, "Explore it", dataset=report.dataset)
    if report.databases and not report.tasks:
        page_link(ANNOTATE, "Write its knowledge and tasks", dataset=report.dataset)
    if report.warnings:
        show(note("\n\n".join(report.warnings)))
