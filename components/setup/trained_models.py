"""The models that were trained here, and for one of them its progress, charts and record."""

from collections.abc import Callable
from datetime import timedelta
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.errors import BirdplayError
from birdplay.solvers.t5.record import ModelRecord
from birdplay.workspace.training.service import Training
from birdplay.workspace.workspace import Workspace
from components.dashboard.run_forms import open_new_run
from components.shell.page import PLAY, SET_UP, page_link
from components.text import (
    ago,
    counted,
    empty_state,
    figures,
    html,
    joined,
    note,
    quiet,
    show,
    table,
    tag,
)
from components.widgets.chart_markup import markup
from components.widgets.charts import await_pandas
from components.widgets.clicks import link

_SECONDS = 2.0


def trained_models(workspace: Workspace) -> Callable[[], None]:
    """Gives what draws the open model's record, and keeps that up to date. Call it last."""
    training = workspace.training
    st.subheader("Trained models", anchor=False)
    if not (records := training.all()):
        empty_state(
            "No model yet. Train a T5 on a dataset’s questions and gold, and watch it learn here. "
            "It can then be scored and played like any other agent."
        )
        return lambda: None
    wanted = st.query_params.get("model", "").lower()
    record = next((each for each in records if each.name.lower() == wanted), records[0])
    running = {each.name for each in records if training.under_way(each.name)}
    with st.container(border=True, key="trained-model", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            show(html("<b>{}</b>{}", record.name, _state(record, record.name in running)))
            _actions(workspace, record, record.name in running)
        place = st.container(gap="xsmall")
    if others := [each for each in records if each is not record]:
        header = ("Other models", "Dataset", "Base", "Validation EX", "Begun")
        show(table(header, (_row(each, each.name in running) for each in others)))

    def draw() -> None:
        with place:
            if running:
                _following(training, record.name, running)
            else:
                _record(record, running=False)

    return draw


@st.fragment(run_every=_SECONDS)
def _following(training: Training, name: str, running: set[str]) -> None:
    """The whole page is drawn again when a training ends."""
    try:
        record = training.get(name)
    except BirdplayError:  # It was removed elsewhere.
        st.rerun()
    if not all(map(training.under_way, running)):
        st.rerun()
    _record(record, running=name in running)


def _actions(workspace: Workspace, record: ModelRecord, running: bool) -> None:
    training, name = workspace.training, record.name
    if running:
        if st.button("Cancel", help="It saves a checkpoint, and can be resumed."):
            training.cancel(name)
            st.toast("Stopping after this step.")
        return
    if not record.finished and st.button("Resume", type="primary"):
        training.fit_in_background(name)
        st.rerun()
    if agent := training.agents().get(f"t5:{name}"):
        if st.button("Score it", type="primary", help="Run it on a dataset, on the Dashboard."):
            open_new_run(record.settings.dataset, agent.name)
        seat = {"agent-seat": agent.label}
        page_link(PLAY, "Play it", dataset=record.settings.dataset, **seat)
    with st.popover("Remove", key=f"remove-model:{name}"):
        st.write("Remove the model and its checkpoints? Its runs are kept.")
        if st.button("Yes, remove it"):
            training.remove(name)
            st.rerun()


def _state(record: ModelRecord, running: bool) -> Markup:
    if running or record.finished:
        return tag("Training") if running else tag("Finished", "pass")
    return tag("Failed", "fail") if record.problem else tag("Stopped")


def _row(record: ModelRecord, running: bool) -> tuple[object, ...]:
    query = urlencode({"tab": "Fine-tuning", "model": record.name})
    name = link(record.name, SET_UP, query) + _state(record, running)
    settings = record.settings
    return name, settings.dataset, settings.base, _share(record.validation_ex), ago(record.at)


def _record(record: ModelRecord, *, running: bool) -> None:
    show(quiet(_terms(record)))
    if running:
        _progress(record)
    elif record.problem:
        show(note(record.problem, "fail"))
    elif not record.finished:
        saved = f"It resumes after step {record.checkpoint:,} of {record.steps:,}."
        show(note(saved if record.checkpoint else "It has no checkpoint, so it would begin again."))
    if record.device:
        show(figures(_figures(record)))
        _charts(record)
    kept = f" The checkpoint of step {record.best_step:,} is kept." * bool(record.validations)
    show(joined(map(quiet, [record.validation_sentence + kept, *record.warnings])))


def _terms(record: ModelRecord) -> str:
    settings = record.settings
    tasks = f"{counted(len(record.training_tasks), 'task')} of {settings.dataset}"
    terms = (
        f"{settings.base} on {tasks}, {'with' if settings.evidence else 'without'} evidence",
        f"batch {settings.batch:,}",
        f"learning rate {settings.learning_rate:g}",
        record.device and f"{timedelta(seconds=round(record.seconds))} on {record.device}",
    )
    return " · ".join(filter(None, terms))


def _progress(record: ModelRecord) -> None:
    if not record.step:
        loading = "Loading the base model. The first time, it is downloaded."
        doing = "Taking the first step." if record.device else loading
        show(html('<div class="bp-quiet bp-busy" role="status">{}</div>', doing))
        return
    said = f"Step {record.step:,} of {record.steps:,}{_time_left(record)}"
    st.progress(record.step / record.steps, said)


def _time_left(record: ModelRecord) -> str:
    """By the pace that this tab has seen, since the record's time includes a download."""
    key = f"pace:{record.name}:{record.at}"
    step, seconds = st.session_state.setdefault(key, (record.step, record.seconds))
    if record.step <= step:
        return ""
    minutes = (record.seconds - seconds) / (record.step - step) * (record.steps - record.step) / 60
    left = f"about {counted(round(minutes), 'minute')}" if minutes >= 1 else "under a minute"
    return f" · {left} left"


def _figures(record: ModelRecord) -> dict[str, str]:
    misfits, loss = record.misfits, record.last_loss
    return {
        "Loss": "–" if loss is None else f"{loss:.3f}",
        "Best validation EX": _share(record.validation_ex),
        "Examples too long": f"{misfits.too_long:,}",
        "Targets it cannot write": f"{len(misfits.garbled_targets):,}",
    }


def _charts(record: ModelRecord) -> None:
    from birdplay.reporting import training_figures  # Plotly is slow to import.

    await_pandas()
    charts = (
        (training_figures.loss_curve(record), "The loss appears after the first step."),
        (training_figures.validation_curve(record), "The EX appears after the first validation."),
    )
    for column, (figure, instead) in zip(st.columns(2), charts, strict=True):
        with column:
            if figure:
                show(markup(figure.to_dict()))
            else:
                empty_state(instead)


def _share(ex: float | None) -> str:
    return "–" if ex is None else f"{ex:.0%}"
