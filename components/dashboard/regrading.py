"""Regrade a run on the Dashboard, and list the tasks that flipped."""

import contextlib
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup
from streamlit.runtime.uploaded_file_manager import UploadedFile

from birdplay.errors import BirdplayError
from birdplay.importing.uploads import saved
from birdplay.jobs import Progress
from birdplay.options import REGRADE_DATASET
from birdplay.reporting import facts, regrades
from birdplay.runs.attempt import Attempt
from birdplay.runs.run import Run
from birdplay.settings import MAX_TEXT_FILE_BYTES
from birdplay.workspace.workspace import Workspace
from components.dashboard.run_forms import OPEN_FORM, close_form
from components.shell.auth import check_pass
from components.shell.page import DASHBOARD, DEBUG
from components.text import counted, heading, html, note, quiet, show, table
from components.widgets.clicks import link
from components.widgets.live import Watched

_FORM = "regrade"
_SHOWN_FLIPS = 500


def watched_regrade(workspace: Workspace) -> Watched:
    """Goes on to the new run once it is made, if its parent is still on the page."""
    watched = Watched.of(workspace.jobs, "regrade")
    made, watched.result = watched.result, None
    if isinstance(made, Run) and st.query_params.get("run") == made.parent:
        st.query_params.from_dict({"view": "One run", "run": made.id, "dataset": made.dataset})
    return watched


def regrade_button(workspace: Workspace, run: Run, watched: Watched) -> None:
    if st.button("Regrade", disabled=watched.running):
        st.session_state[OPEN_FORM], watched.problem = _FORM, None
    if st.session_state.get(OPEN_FORM) == _FORM:
        _form(workspace, run, watched)


@st.dialog("Regrade", on_dismiss=close_form)
def _form(workspace: Workspace, run: Run, watched: Watched) -> None:
    check_pass()
    show(quiet("The same answers are scored against other golds, as a new run. This one stays."))
    names = workspace.dataset_names()
    own = names.index(run.dataset) if run.dataset in names else None
    if not (dataset := st.selectbox(REGRADE_DATASET.control, names, own, placeholder="Choose one")):
        return
    try:
        disputed = workspace.regrader.disputed_tasks(run, dataset)
    except BirdplayError as error:
        show(note(str(error), "fail"))
        return
    label = f"Use the corrected SQL of disputes: {counted(disputed, 'task')}"
    disputes = st.checkbox(label, bool(disputed), disabled=not disputed)
    files = st.file_uploader(
        "Files of corrected gold",
        accept_multiple_files=True,
        max_upload_size=MAX_TEXT_FILE_BYTES >> 20,
        help="SQL by task: a file of gold, exported disputes, or a spreadsheet.",
    )
    keep = st.checkbox("Accept the earlier golds as well")
    if st.button("Start", type="primary"):
        options = {"run_id": run.id, "dataset": dataset, "disputes": disputes, "keep_gold": keep}
        watched.start(partial(_regrade, workspace, files, options))
        st.query_params["run"] = run.id
        close_form()
        st.rerun()


def _regrade(
    workspace: Workspace,
    files: Sequence[UploadedFile],
    options: dict[str, Any],
    cancel: threading.Event,
    progress: Progress,
) -> Run:
    with contextlib.ExitStack() as stack:
        gold = [stack.enter_context(saved([file])) for file in files]
        return workspace.regrader.regrade(**options, gold=gold, on_progress=progress, cancel=cancel)


def flips(run: Run, runs: Sequence[Run]) -> None:
    """Nothing unless it is a regrade. Its parent is linked if it is among the `runs`."""
    if not run.regrade:
        return
    kept = any(each.id == run.parent for each in runs)
    query = urlencode({"view": "One run", "run": run.parent})
    parent = link("Open the parent", DASHBOARD, query) if kept else "The parent has been removed."
    show(html('<div class="bp-note" id="regrade">{} {}</div>', regrades.sentence(run), parent))
    if flipped := run.with_short_names().flipped:
        trials = run.trials
        rows = [_row(run, each, kept, trials) for each in flipped[:_SHOWN_FLIPS]]
        listed = table((*regrades.FLIP_HEADER, "Request"), rows, "bp-cases")
        cut = quiet(f"These are the first {_SHOWN_FLIPS}. The run’s CSV has them all.")
        pane = html('<div class="bp-scroll" style="max-height: 16rem" id="flips">{}</div>', listed)
        show(heading("The tasks that flipped") + pane + cut * (len(flipped) > _SHOWN_FLIPS))


def _row(run: Run, attempt: Attempt, parent_is_kept: bool, trials: int) -> tuple[object, ...]:
    was = attempt.before
    assert was
    before = regrades.outcome(was.reward, was.failure)
    now = regrades.outcome(attempt.reward, attempt.failure_label)
    tone = "pass" if attempt.reward > was.reward else "fail"
    return (
        _case_link(facts.with_trial(attempt.task, attempt, trials), attempt.case),
        _case_link(before, was.case, "bp-tag first") if parent_is_kept else before,
        _case_link(now, attempt.case, f"bp-tag first {tone}"),
        was.judged_by or run.dataset,
        html('<div class="bp-one-line">{}</div>', attempt.request),
    )


def _case_link(label: str, case: str, style: str = "") -> Markup:
    return link(label, DEBUG, urlencode({"case": case}), style)
