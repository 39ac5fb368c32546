"""Bring a dataset or a database in, from a path, an upload or a server."""

import os
import threading
import zoneinfo
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from birdplay.errors import InputError
from birdplay.grading.rules.registry import RULES
from birdplay.importing.readers.registry import DATASET_READERS, listed
from birdplay.importing.report import ImportReport
from birdplay.importing.uploads import saved
from birdplay.jobs import Progress
from birdplay.workspace.workspace import Workspace
from components.shell.auth import is_host, takes_the_host_link
from components.shell.page import EXPLORE, page_link
from components.text import counted, note, quiet, show
from components.widgets.live import Watched

_UPLOAD, _PATH, _SERVER = _WAYS = "An upload", "A path", "A server"
_ENGINES = {None: "That of its files", "postgres": "PostgreSQL", "sqlite": "SQLite"}


@dataclass
class _Form:
    edition: int = 0
    """Raised by each import that works, so that no file, path or trust passes to the next."""
    sent: str | None = None
    """The name that this tab last asked for. A job may be another tab's."""


def import_form(workspace: Workspace) -> Watched:
    watched = Watched.of(workspace.jobs, "import")
    form: _Form = st.session_state.setdefault("import-form", _Form())
    report = watched.result if isinstance(watched.result, ImportReport) else None
    if report and report.dataset == form.sent:
        form.edition, form.sent = form.edition + 1, None
    st.subheader("Import", anchor=False)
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
    watched.draw("Importing…")
    if report and report.dataset in workspace.dataset_names():
        _report(report)
    return watched


def _form(workspace: Workspace, way: str, form: _Form, watched: Watched) -> None:
    key = f"import:{form.edition}"
    with st.form(key, border=False):
        path = server = ""
        files: Sequence[UploadedFile] = ()
        if way == _UPLOAD:
            files = st.file_uploader(
                "One file, or several dumps",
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
        name = st.text_input("Name", key=f"{key}:name", placeholder="What to call the dataset")
        options = _options(key)
        if not st.form_submit_button("Import", type="primary", disabled=watched.running):
            return

    def work(cancel: threading.Event, progress: Progress) -> ImportReport:
        if not (files or path.strip() or server):
            raise InputError("Say what to import.")
        with saved(files) if files else nullcontext(_path(path)) as source:
            return workspace.import_dataset(
                source,
                name.strip(),
                server=server or None,
                on_progress=progress,
                cancel=cancel,
                **options,
            )

    form.sent = name.strip()
    watched.start(work)
    st.rerun()


def _options(key: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    with st.expander("Gold, dumps, engine and scoring" if is_host() else "Engine and scoring"):
        labels = {"tasks": "The task file", "gold": "The file of gold SQL", "dumps": "The dumps"}
        for name, label in labels.items() if is_host() else ():
            hint = "A path, if it is not found by itself"
            options[name] = _path(st.text_input(label, key=f"{key}:{name}", placeholder=hint))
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
    options["trust_tests"] = st.checkbox(
        "Trust its test cases",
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
    if report.warnings:
        show(note("\n\n".join(report.warnings)))
