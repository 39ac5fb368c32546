"""The time to open one run of 600 tasks by 5 trials on the Dashboard, against an empty page's."""

import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.serving import chromium, opening, served, served_bare
from birdplay import Workspace
from birdplay.runs.attempts import case_id
from birdplay.session.events import Entry, Event
from birdplay.store.sessions import StoredLog
from birdplay.workspace.services import new_id

_TASKS, _TRIALS, _ROUNDS = 600, 5, 7
_MOST = 3
_OTHER_RUNS = (5, 1, 1, 1, 1, 1)
"""The trials of each."""
_EMPTY = 'import streamlit as st\nst.text("Empty")\n'
_DRAWN = ".bp-facts"
"""The last thing on the page. All the charts are above it."""


def fill(home: Path) -> None:
    """With copies of sessions that were really played. The run to open is the newest."""
    with Workspace(home) as workspace:
        played, services = workspace.run("demo", agent="scripted", patience=0), workspace._services
        records = [workspace.runs.record(each) for each in played.results]
        logs: list[list[Event]] = [workspace.session(e.case).events() for e in played.results]
        workspace.runs.remove(played.id)
        for number, trials in enumerate((*_OTHER_RUNS, _TRIALS)):
            run_id, copies = new_id(), []
            for position in range(_TASKS * trials):
                (trial, task), case = divmod(position, _TASKS), case_id(run_id, position)
                # A task's trials are of different sessions, so that some tasks are flaky.
                source = (task + trial % 2) % len(logs)
                own = {"task": f"task_{task}", "database": f"db_{task % 22}", "trial": trial}
                copies.append(records[source].with_(case=case, session=case, **own))
                if number == len(_OTHER_RUNS):  # Opening it starts explaining it.
                    started, *events = logs[source]
                    events = [started.model_copy(update={"run": run_id}), *events]
                    entries = [Entry(str(n), each) for n, each in enumerate(events)]
                    StoredLog(services.store, case).create(entries)
            keys = tuple(each.attempt.key for each in copies)
            terms = {"id": run_id, "group": run_id, "tasks": keys, "patience": number}
            services.runs.add([(played.model_copy(update=terms), copies)])


def round_of(browser: Browser, home: Path, script: Path) -> dict[str, float]:
    """The app is new, and has shown only Home before. No browser has a cache."""
    with served_bare(script) as (url, _):
        times = {"empty": min(opening(browser, url, ".stText") for _ in range(2))}
    with served(home) as (url, _):
        times["home"] = min(opening(browser, url, ".bp-hero") for _ in range(2))
        for name in ("first opened after a start", "opened again"):
            times[name] = opening(browser, f"{url}/Dashboard?view=One run", _DRAWN)
    return times


def measure(_: Workspace) -> bool:
    """It has a home of its own, which an app then serves."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        fill(home := Path(folder) / "home")
        (script := Path(folder) / "empty.py").write_text(_EMPTY)
        browser = chromium(playwright)
        rounds = [round_of(browser, home, script) for _ in range(_ROUNDS)]
    times = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
    empty, home_page = times.pop("empty"), times.pop("home")
    print(f"Home, for comparison: {home_page:.2f} s against {empty:.2f} s: {home_page / empty:.2f}")
    for name, took in times.items():
        ratio = f"{took / empty:.2f} (at most {_MOST})"
        print(f"One run, {name}: {took:.2f} s against {empty:.2f} s: {ratio}")
    return max(times.values()) <= _MOST * empty
