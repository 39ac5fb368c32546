"""Bring a dataset or a database in, from a path, an upload or a server."""

import contextlib
import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from birdplay.errors import InputError, trouble
from birdplay.importing.report import ImportReport
from birdplay.jobs import Progress
from birdplay.workspace.workspace import Workspace
from components.live import Watched
from components.shell import EXPLORE
from components.text import counted, note, show

_PATH, _UPLOAD, _SERVER = "A path", "An upload", "A server"
_ENGINES = {None: "That of its files", "postgres": "PostgreSQL", "sqlite": "SQLite"}
_KINDS = (
    "BIRD-Interact, Mini-Interact, LiveSQLBench, BIRD-SQL or Mini-Dev; or a database of your "
    "own, as "
    "a dump, a folder of dumps or a SQLite file. Any of them may be zipped."
)


def import_form(workspace: Workspace) -> Watched:
    watched = Watched.of(workspace.jobs, "import")
    st.subheader("Import", anchor=False)
    st.caption(_KINDS)
    way = st.segmented_control(
        "From",
        [_PATH, _UPLOAD, _SERVER],
        default=_PATH,
        required=True,
        label_visibility="collapsed",
    )
    with st.form("import", border=False):
        path = server = ""
        files: Sequence[UploadedFile] = ()
        if way == _UPLOAD:
            files = st.file_uploader("One file, or several dumps", accept_multiple_files=True)
        if way == _SERVER:
            example = "postgresql://user:password@localhost:5432/database"
            server = st.text_input("Connection string", type="password", placeholder=example)
        if way != _UPLOAD:
            label = "The tasks’ folder, if there are tasks" if way == _SERVER else "Folder or file"
            path = st.text_input(label, placeholder="On the computer that runs birdplay")
        name = st.text_input("Name", placeholder="What to call the dataset")
        options = _options()
        sent = st.form_submit_button("Import", type="primary", disabled=watched.running)
    if sent:

        def work(cancel: threading.Event, progress: Progress) -> ImportReport:
            if not (files or path.strip() or server):
                raise InputError("Say what to import.")
            with tempfile.TemporaryDirectory(prefix="birdplay-upload-") as folder:
                source = saved_upload(files, Path(folder) / "upload") if files else _path(path)
                return workspace.import_dataset(
                    source,
                    name.strip(),
                    server=server or None,
                    on_progress=progress,
                    cancel=cancel,
                    **options,
                )

        watched.start(work)
        st.rerun()
    watched.draw("Importing…")
    if (
        isinstance(report := watched.result, ImportReport)
        and report.dataset in workspace.dataset_names()
    ):
        _report(report)
    return watched


def _options() -> dict[str, Any]:
    with st.expander("Gold, dumps and engine"):
        labels = {"tasks": "The task file", "gold": "The file of gold SQL", "dumps": "The dumps"}
        options: dict[str, Any] = {
            name: _path(st.text_input(label, placeholder="A path, if it is not found by itself"))
            for name, label in labels.items()
        }
        options["engine"] = st.selectbox("Engine", _ENGINES, format_func=_ENGINES.__getitem__)
    options["trust_tests"] = st.checkbox(
        "Trust its test cases", help="They are Python code, and run with your account’s rights."
    )
    return options


def _path(typed: str) -> Path | None:
    """Windows puts quotes around a path that is copied."""
    return Path(os.path.expanduser(bare)) if (bare := typed.strip().strip('"')) else None  # noqa: PTH111


@contextlib.contextmanager
def uploaded(file: UploadedFile) -> Iterator[Path]:
    """An error names the file, and not the place where it lay for a moment."""
    with tempfile.TemporaryDirectory(prefix="birdplay-upload-") as folder:
        path = saved_upload([file], Path(folder) / "upload")
        try:
            yield path
        except InputError as error:
            error.args = (str(error).replace(str(path), path.name),)
            raise


def saved_upload(files: Sequence[UploadedFile], folder: Path) -> Path:
    paths = [folder / Path(file.name).name for file in files]
    if len(set(paths)) < len(paths):
        raise InputError("Two of the files have the same name.")
    try:
        folder.mkdir()
        for path, file in zip(paths, files, strict=True):
            path.write_bytes(file.getbuffer())
    except OSError as error:
        raise InputError(f"The upload cannot be saved: {trouble(error)}.") from None
    return paths[0] if len(paths) == 1 else folder


def _report(report: ImportReport) -> None:
    lines = [f"✓ Imported {report.dataset}: {counted(report.tasks, 'task')}."]
    lines += [
        f"{each.name}: {counted(each.tables, 'table')}, {counted(each.rows, 'row')}"
        for each in report.databases
    ]
    show(note("\n".join(lines), "pass"))
    if report.databases:
        st.page_link(
            EXPLORE,
            label="Explore it",
            icon=":material/schema:",
            query_params={"dataset": report.dataset},
        )
    if report.warnings:
        show(note("\n\n".join(report.warnings)))
