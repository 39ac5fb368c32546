"""The time to open the Dashboard in Chromium over 6,000 sessions, against that over 600."""

import argparse
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.serving import chromium, opening, served
from birdplay import Workspace
from birdplay.runs.attempts import case_id
from birdplay.session.events import Entry, Event
from birdplay.store.sessions import StoredLog
from birdplay.workspace.services import new_id

_SIZES = (600, 6_000)
_VIEWS = {
    "Leaderboard": ".bp-board",
    "One run": ".st-key-chart-overlap .point",
    "Patience and cost": ".st-key-chart-cost .point",
}


def fill(home: Path, sessions: int, tasks: int) -> None:
    """With copies of the demo's 30 sessions, really played once, in runs of so many `tasks`."""
    with Workspace(home) as workspace:
        played, services = workspace.run("demo", agent="scripted", patience=0), workspace._services
        records = [workspace.runs.record(each) for each in played.results]
        logs: list[list[Event]] = [workspace.session(e.case).events() for e in played.results]
        workspace.runs.remove(played.id)
        for number in range(sessions // tasks):
            run_id, copies = new_id(), []
            for position in range(tasks):
                case, (started, *events) = case_id(run_id, position), logs[position % len(logs)]
                events = [started.model_copy(update={"run": run_id}), *events]
                StoredLog(services.store, case).create(
                    [Entry(str(n), e) for n, e in enumerate(events)]
                )
                record = records[position % len(logs)]
                copies.append(record.with_(case=case, session=case, task=f"task_{position}"))
            keys = tuple(each.attempt.key for each in copies)
            terms = {"id": run_id, "group": run_id, "tasks": keys, "patience": number % 10}
            services.runs.add([(played.model_copy(update=terms), copies)])


def round_of(browser: Browser, home: Path) -> dict[str, float]:
    """The app is new, so the first opening reads every attempt from the store."""
    with served(home) as (url, _):
        opening(browser, url, ".bp-hero")
        times = {"First opening": opening(browser, f"{url}/Dashboard", ".bp-board")}
        for view, selector in _VIEWS.items():
            times[view] = opening(browser, f"{url}/Dashboard?view={view}", selector)
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=600, help="in each run; it must divide 600")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        homes = [Path(folder) / str(size) for size in _SIZES]
        for home, size in zip(homes, _SIZES, strict=True):
            fill(home, size, arguments.tasks)
        browser = chromium(playwright)
        rounds = [[round_of(browser, home) for home in homes] for _ in range(arguments.rounds)]
    for view in rounds[0][0]:
        few, many = (statistics.median(each[side][view] for each in rounds) for side in (0, 1))
        print(
            f"{view}: {few:.2f} s over 600, {many:.2f} s over 6,000: {many / few:.2f} (at most 2)"
        )


if __name__ == "__main__":
    main()
