"""The home's datasets, each to be explored, checked, given its gold, exported or removed."""

import shutil
from collections import Counter
from pathlib import Path

import streamlit as st
from markupsafe import Markup

from birdplay.errors import BirdplayError
from birdplay.grading.findings import CheckReport
from birdplay.grading.obstacles import obstacles_of
from birdplay.importing.uploads import transfer_folder
from birdplay.tasks.dataset import DEMO, Dataset
from birdplay.tasks.task_file import some
from birdplay.workspace.workspace import Workspace
from components.setup.gold_form import gold_button, gold_form
from components.shell.page import EXPLORE, MUTATE, page_link
from components.text import counted, empty_state, html, joined, literal, note, quiet, show, tag
from components.widgets.live import Watched
from components.widgets.pager import one_page

_PAGE_SIZE = 5
_MOST_FINDINGS = 500


def dataset_list(workspace: Workspace) -> list[Watched]:
    """A page at a time, since only those that are drawn are read. One just imported is first."""
    newest = getattr(Watched.of(workspace.jobs, "import").result, "dataset", "")
    names = sorted(workspace.dataset_names(), key=lambda name: name != newest)
    bar = st.container(horizontal=True, vertical_alignment="center")
    bar.subheader("Datasets", anchor=False)
    if len(names) > _PAGE_SIZE or st.query_params.get("find"):
        words = bar.text_input(
            "Find a dataset",
            key="find",
            placeholder=f"Find among {len(names):,}",
            type="search",
            live=True,
            bind="query-params",
            label_visibility="collapsed",
            width=200,
        ).casefold()
        names = [e for e in names if all(w in e.casefold() for w in words.split())]
        if not names:
            empty_state("No dataset has that in its name.")
    checks = []
    for name in one_page(bar, "Datasets", names, _PAGE_SIZE, f"datasets:{len(names)}"):
        with st.container(border=True, key=f"dataset-{name}", gap="xsmall"):
            try:
                checks += _card(workspace, workspace.dataset(name))
            except BirdplayError as error:
                show(note(f"{name} cannot be opened. {error}", "fail"))
                _remove_button(workspace, name)
    return checks


def _card(workspace: Workspace, dataset: Dataset) -> list[Watched]:
    name = dataset.name
    watched = Watched.of(workspace.jobs, f"check:{name}")
    adding = Watched.of(workspace.jobs, f"gold:{name}")
    if adding.result:
        dataset = workspace.dataset(name)  # The job may have ended since it was read.
    engines = sorted({database.dialect.label for database in dataset.databases})
    show(
        html(
            '<b>{}</b>{}<div class="bp-quiet">{}</div>',
            name,
            joined(map(tag, [counted(len(dataset.tasks), "task"), *engines]))
            + joined(_lacks(dataset)),
            some(database.name for database in dataset.databases) or "No database",
        )
    )
    if origin := dataset.lineage:
        made = f"Made of {origin.source}: {origin.variant.label.lower()}"
        page_link(MUTATE, literal(made), mutation=name)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if st.button("Check", key=f"check:{name}", disabled=watched.running):
            watched.start(
                lambda cancel, progress: workspace.check(name, on_progress=progress, cancel=cancel)
            )
            st.rerun()
        st.download_button(
            "Export",
            lambda: _zipped(workspace, name),
            f"{name}.zip",
            key=f"export:{name}",
            on_click="ignore",
        )
        if name != DEMO and dataset.tasks and not origin:
            gold_button(name, adding)
        if name != DEMO:
            _remove_button(workspace, name)
        page_link(EXPLORE, "Explore", dataset=name)
    gold_form(workspace, name, adding)
    watched.draw("Checking…")
    if not watched.running and (report := workspace.last_check(name)):
        _findings(report)
    return [watched, adding]


def _lacks(dataset: Dataset) -> list[Markup]:
    counts = Counter(each for task in dataset.tasks for each in obstacles_of(dataset, task))
    return [tag(f"{each.label}: {n:,}", "fail") for each, n in counts.items()]


def _remove_button(workspace: Workspace, name: str) -> None:
    with st.popover("Remove", key=f"remove:{name}"):
        st.write("Remove the dataset and its databases? Its sessions are kept.")
        if st.button("Yes, remove it", key=f"sure:{name}"):
            workspace.remove_dataset(name)
            Watched.of(workspace.jobs, f"gold:{name}").result = None
            st.rerun()


def _zipped(workspace: Workspace, name: str) -> bytes:
    with transfer_folder() as folder:
        workspace.export_dataset(name, folder / name)
        return Path(shutil.make_archive(f"{folder}/{name}", "zip", folder, name)).read_bytes()


def _findings(report: CheckReport) -> None:
    unchecked = joined(map(quiet, filter(None, [report.coverage, *report.warnings])))
    if report.checked_nothing and not report.findings:
        show(note(report.coverage, "fail") + joined(map(quiet, report.warnings)))
        return
    if not report.findings:
        show(note("✓ The check found nothing wrong.", "pass") + unchecked)
        return
    findings = sorted(report.findings, key=lambda each: each.kind.is_warning)
    counts = Counter(each.kind for each in findings)
    rows = joined(
        html(
            '<tr><td><b>{}</b>{}<br>{}</td><td class="bp-text">{}</td></tr>',
            each.task or each.database,
            " · follow-up" * (each.phase == 2),
            tag(each.kind.label, "first" if each.kind.is_warning else "first fail"),
            each.detail,
        )
        for each in findings[:_MOST_FINDINGS]
    )
    cut = f"These are the first {_MOST_FINDINGS}. The command birdplay check lists all."
    show(
        html(
            '<details class="bp-more"><summary>{}, with evidence that quotes the gold{}</summary>'
            '<table class="bp-terms">{}</table>{}{}</details>',
            counted(len(findings), "finding"),
            joined(
                tag(f"{kind.label}: {n:,}", "" if kind.is_warning else "fail")
                for kind, n in counts.items()
            ),
            rows,
            cut if len(findings) > _MOST_FINDINGS else "",
            unchecked,
        )
    )
