"""One mutation: the datasets that it made, its candidates and its names."""

from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.morph.records import Mutation
from birdplay.workspace.workspace import Workspace
from components.mutate.candidates import candidates
from components.mutate.renames import renames_table
from components.mutate.start import KINDS
from components.mutate.study import study
from components.shell.page import ANNOTATE, DASHBOARD, EXPLORE, MUTATE, PLAY, SET_UP, page_link
from components.shell.switching import switch_page
from components.shell.url import open_tab
from components.text import html, note, quiet, show, table, tag
from components.widgets.clicks import link


def mutation_result(workspace: Workspace, dataset: str) -> None:
    mutation = workspace.morphs.get(dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        tags = tag(KINDS[mutation.kind]) + tag(f"Made of {mutation.source}")
        tags += tag(f"{mutation.kept:,} kept", "pass") + tag(f"{mutation.discarded:,} discarded")
        show(html('<div class="bp-title">{}{}</div>', mutation.name, tags))
        page_link(DASHBOARD, "Runs and reports", view="Mutations", mutation=dataset)
        page_link(MUTATE, "New mutation", "add")
    if mutation.soundness:
        show((note if mutation.is_unchecked else quiet)(mutation.soundness))
    views = ["Candidates", "Datasets", *["Names"] * bool(mutation.renames), "Study"]
    view, tab = open_tab(views)
    with tab:
        if view == "Candidates":
            candidates(workspace, mutation)
        elif view == "Names":
            renames_table(mutation.renames)
        elif view == "Study":
            study(workspace, dataset)
        else:
            _datasets(workspace, mutation)


def _datasets(workspace: Workspace, mutation: Mutation) -> None:
    here = workspace.morphs.datasets(mutation)
    rows: list[tuple[str, ...]] = [
        (
            html("<b>{}</b>", name),
            variant.label,
            f"{mutation.size(variant):,}",
            _links(name) if variant in here else "Removed",
        )
        for variant, name in mutation.variants.items()
    ]
    unchanged = workspace.morphs.has_source(mutation)
    source = _links(mutation.source) if unchanged else "Removed or changed since"
    rows.append((mutation.source, "The source, untouched", f"{len(mutation.before):,}", source))
    settings = ", ".join(
        f"{name} {value}" for name, value in mutation.settings.items() if value is not None
    )
    show(
        table(("Dataset", "What it holds", "Tasks", ""), rows, "bp-gap")
        + quiet(mutation.authorship)
        + quiet(f"Made on {mutation.at:%Y-%m-%d} with {settings}.")
    )
    for warning in mutation.warnings:
        show(note(warning))
    with st.container(horizontal=True, vertical_alignment="center"):
        page_link(SET_UP, "Check or export them", tab="Datasets")
        with st.popover("Remove them"):
            st.write("Remove every dataset of this mutation? Their sessions and runs are kept.")
            if st.button("Yes, remove them"):
                workspace.morphs.remove(mutation)
                switch_page(MUTATE)


def _links(dataset: str) -> Markup:
    pages = {"Play": PLAY, "Explore": EXPLORE, "Annotate": ANNOTATE}
    return Markup(" · ").join(
        link(n, page, urlencode({"dataset": dataset})) for n, page in pages.items()
    )
