"""Download a dataset's examples, or the chosen and rejected pairs of one of its runs."""

import json
from functools import partial

import streamlit as st

from birdplay.errors import BirdplayError
from birdplay.options import WITHHELD_GOLD
from birdplay.tasks.dataset import Dataset
from birdplay.training.examples import WITHHELD, Examples
from birdplay.workspace.workspace import Workspace
from components.setup.training_form import evidence_box
from components.text import counted, html, note, quiet, show
from components.widgets.live import Slow
from components.widgets.run_names import run_name

_PAIRS = "preferences"
_FORMS = {
    "t5": ("T5 pairs", "An input and a target, as in BIRD’s baseline."),
    "chat": ("Chats", "The prompt that a model gets here, and the gold."),
    _PAIRS: ("Preferences", "Chosen and rejected pairs, from the trials of a run."),
}
_SHOWN_CHARACTERS = 20_000


def training_export(workspace: Workspace, dataset: Dataset, slow: Slow) -> None:
    form = st.segmented_control(
        "Form",
        _FORMS,
        default="t5",
        required=True,
        format_func=lambda each: _FORMS[each][0],
        label_visibility="collapsed",
    )
    show(quiet(_FORMS[form][1]))
    if form == _PAIRS:
        headers = (each for each in workspace.runs.headers() if each.run.dataset == dataset.name)
        if not (runs := {each.run.id: each for each in headers if each.run.trials > 1}):
            show(quiet("Start a run of this dataset with several trials, on the Dashboard."))
            return
        run = st.selectbox("Run", runs, format_func=lambda each: run_name(runs[each].run))
        make = partial(workspace.training_examples, dataset.name, run=run)
        given: object = run, runs[run].attempts, runs[run].resumable
    else:
        given = evidence = evidence_box(dataset, "export", from_knowledge=form == "t5")
        make = partial(workspace.training_examples, dataset.name, format=form, evidence=evidence)
    found = slow.get(
        "Making examples…", (dataset.name, dataset.digest, form, given), lambda _: make()
    )
    if isinstance(found, BirdplayError):
        show(note(str(found), "fail"))
    elif found:
        _download(found, f"{dataset.name}-{form}")


def _download(examples: Examples, name: str) -> None:
    for warning in examples.warnings:
        show(quiet(warning))
    confirmed = False
    if examples.withheld:
        show(note(WITHHELD))
        confirmed = st.checkbox(WITHHELD_GOLD.control, key=f"withheld:{name}")
    locked = examples.withheld and not confirmed
    st.download_button(
        f"Download {counted(len(examples.lines), 'example')}",
        lambda: examples.zipped(f"{name}.jsonl", withheld_gold=confirmed),
        f"{name}.zip",
        icon=":material/download:",
        disabled=locked,
        on_click="ignore",
    )
    if not locked:
        first = json.dumps(examples.lines[0], ensure_ascii=False, indent=1)
        shown = first[:_SHOWN_CHARACTERS] + "…" * (len(first) > _SHOWN_CHARACTERS)
        folded = '<details class="bp-more"><summary>The first one, with its answer</summary>'
        show(html(folded + '<code class="bp-text bp-quiet">{}</code></details>', shown))
