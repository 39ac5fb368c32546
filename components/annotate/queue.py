"""One annotator's queue: progress, filters, and the way to a new task."""

from collections import Counter
from textwrap import shorten
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.annotation.draft import Status
from birdplay.workspace.access.allowed import AnyAnnotations
from birdplay.workspace.annotate.queue import Filter, Item
from components.shell.page import ANNOTATE
from components.shell.url import in_url
from components.text import empty_state, html, joined, literal, show, table, tag
from components.widgets.clicks import link
from components.widgets.pager import one_page

_ALL = "All"
_PAGE_SIZE = 100
_REQUEST_WIDTH = 60
_TONES = {Status.DONE: "pass", Status.DRAFT: "scripted"}
_SHADES = {Status.DONE: 0, Status.DRAFT: 1, Status.SKIPPED: 2}


def status_tag(status: Status, label: str = "") -> Markup:
    return tag(label or status, _TONES.get(status, ""))


def task_link(label: str, key: str, **more: str) -> Markup:
    """It keeps the filters, which the way to the next task follows."""
    kept = {name: each for name, each in st.query_params.items() if name != "tab"}
    return link(label, ANNOTATE, urlencode({**kept, "task": key, **more}))


def progress_bar(counts: Counter[Status]) -> Markup:
    total = counts.total() or 1
    parts = (
        html('<div class="bp-shade-{}" style="width: {}%"></div>', n, 100 * counts[status] / total)
        for status, n in _SHADES.items()
        if counts[status]
    )
    return html('<div class="bp-spending">{}</div>', joined(parts))


def queue_tab(team: AnyAnnotations, name: str) -> None:
    items = team.queue(name)
    counts = Counter(item.status for item in items)
    databases = sorted({item.task.selected_database for item in items}, key=str.lower)
    statuses = [_ALL, *(each.value for each in Status)]
    with st.container(horizontal=True, vertical_alignment="center"):
        status = st.segmented_control(
            "Status",
            statuses,
            required=True,
            label_visibility="collapsed",
            format_func=str.capitalize,
            **in_url("status", statuses),
        )
        database = st.selectbox(
            "Database",
            ["", *databases],
            format_func=lambda each: each or "Every database",
            label_visibility="collapsed",
            width=170,
            **in_url("database", ["", *databases]),
        )
        words = st.text_input(
            "Search",
            placeholder="Words, or “disputed”",
            label_visibility="collapsed",
            **in_url("words"),
        )
        pages = st.container(width="content")
        _deleted(team, name)
        _new_task(team, name, database)
    if not items:
        empty_state(
            "There is no task here yet. Press New task, or begin with Knowledge and meanings."
        )
        return
    entry = '<span><i class="bp-shade-{}"></i><b>{}</b> {}</span>'
    shades = {**_SHADES, Status.TO_DO: "none"}
    legend = joined(html(entry, shade, counts[each], each) for each, shade in shades.items())
    show(progress_bar(counts) + html('<div class="bp-legend" id="progress">{}</div>', legend))
    within = Filter(status, database, words or "")
    if not (found := list(filter(within.admits, items))):
        empty_state("No task fits these filters.")
        return
    rows = map(_row, one_page(pages, "Tasks", found, _PAGE_SIZE, f"tasks:{len(found)}"))
    listed = table(("Task", "You", "Labels", "Others", "Request"), rows, "bp-cases")
    show(html('<div class="bp-scroll bp-queue" tabindex="0">{}</div>', listed))


def _row(item: Item) -> tuple[object, ...]:
    task = item.task
    marks = {"new": item.author, "disputed": item.disputed}
    return (
        task_link(task.instance_id, task.key)
        + joined(tag(mark) for mark, holds in marks.items() if holds),
        status_tag(item.status),
        item.labels,
        joined(status_tag(status, f"{name}: {status}") for name, status in item.others.items()),
        html('<div class="bp-one-line">{}</div>', item.request),
    )


def _deleted(team: AnyAnnotations, name: str) -> None:
    def restore(key: str) -> None:
        if key in team.deleted_tasks(name):  # Another tab may have brought it back.
            team.restore_task(key, name)

    if found := team.deleted_tasks(name):
        with st.popover(f"Deleted ({len(found)})"):
            for key, request in reversed(found.items()):
                words = shorten(request, _REQUEST_WIDTH, placeholder="…") or "No request"
                label = f"Bring back {key.partition('/')[2]}: {words}"
                st.button(literal(label), type="tertiary", on_click=restore, args=(key,))


def _new_task(team: AnyAnnotations, name: str, chosen: str) -> None:
    def begin(database: str) -> None:
        key = team.new_task(database, name, reuse=True).key
        st.query_params.from_dict({"dataset": team.dataset.name, "as": name, "task": key})

    databases = [each.name for each in team.dataset.databases]
    databases = [each for each in databases if each.lower() == chosen.lower()] or databases
    if len(databases) == 1:
        st.button("New task", type="primary", icon=":material/add:", on_click=begin, args=databases)
    elif databases:
        with st.popover("New task", type="primary", icon=":material/add:"):
            for each in databases:
                st.button(f"On {literal(each)}", type="tertiary", on_click=begin, args=(each,))
