"""Choose a dataset and one of its databases. The choice goes along from page to page."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from birdplay.tasks.dataset import Database, Dataset
from birdplay.workspace.access.guest import AnyWorkspace
from components.shell import cookies
from components.shell.page import SET_UP, page_link
from components.shell.url import in_url
from components.text import empty_state


def database_choice(
    workspace: AnyWorkspace, first: DeltaGenerator, second: DeltaGenerator
) -> tuple[Dataset, Database]:
    """It stops the page if the dataset has no database."""
    last_dataset, _, last_database = cookies.recall("database").partition("/")
    name = remembered(first, "Dataset", workspace.dataset_names(), last_dataset)
    dataset = workspace.dataset(name)
    if not dataset.databases:
        empty_state("This dataset came with tasks, but with no database.")
        page_link(SET_UP, "Import one", "upload", tab="Datasets")
        st.stop()
    chosen = remembered(
        second, "Database", [each.name for each in dataset.databases], last_database
    )
    with second:
        cookies.remember("database", f"{name}/{chosen}")
    return dataset, dataset.database(chosen)


def remembered(place: DeltaGenerator, label: str, options: list[str], usual: str = "") -> str:
    """A select box whose value always stands in the URL, and follows it."""
    name = label.lower()
    chosen: str = place.selectbox(label, options, **in_url(name, options, usual))
    if st.query_params.get(name) != chosen:
        st.query_params[name] = chosen
    return chosen
