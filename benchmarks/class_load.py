"""Thirty guests, each in a Chromium of their own, submit every five seconds. Then one runs away."""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.serving import chromium, seated, served
from birdplay import Workspace
from birdplay.db.installation import Installation
from birdplay.workspace.access.guest import GuestWorkspace

# Each runs and is wrong, so that a session lasts.
QUERY = [
    ("cafe_1", "SELECT item_id, sum(quantity) + {n} % 9 FROM order_lines GROUP BY 1"),
    ("windfarm_1", "SELECT wtg_id, sum(gross_mwh) + {n} % 9 FROM prod_readings GROUP BY 1"),
    (
        "vetclinic_1",
        "SELECT spp, count(*) + {n} % 9 FROM animals JOIN visits USING (pat_id) GROUP BY 1",
    ),
]
MANAGEMENT = [
    ("cafe_4", "UPDATE menu_items SET price = price + {n} % 9"),
    ("windfarm_4", "DELETE FROM alarms WHERE alm_id < {n} % 9"),
]
_PRODUCT = "FROM order_lines a, order_lines b, order_lines c, order_lines d"
_RUNAWAYS = {
    "counts": f"SELECT count(*) {_PRODUCT}",
    "returns rows": f"SELECT a.item_id {_PRODUCT}",
}
_EVERY_MS = 5_000
_DRAWN = 6
_START = "([how, sql, n, ms, at]) => { window.playing = window[how](sql, n, ms, at - Date.now()); }"
_Times = list[float | None]


class Player(NamedTuple):
    page: Page
    sql: str
    drawn: bool


def a_round(players: Sequence[Player], turns: int, every: int = _EVERY_MS) -> dict[bool, _Times]:
    """By whether they draw. Their turns are spread evenly, in a seeded order."""
    first = time.time() * 1000 + 100 * len(players)
    for place, (page, sql, drawn) in enumerate(random.Random(0).sample(players, len(players))):
        how = "play" if drawn else "playUndrawn"
        page.evaluate(_START, [how, sql, turns, every, first + place * every / len(players)])
    times: dict[bool, _Times] = {True: [], False: []}
    for page, _, drawn in players:
        times[drawn] += page.evaluate("window.playing")
    return times


def high(times: _Times) -> float:
    return statistics.quantiles(filter(None, times), n=20, method="inclusive")[-1]


def report(title: str, times: dict[bool, _Times], alone: dict[bool, _Times]) -> None:
    for drawn, own in times.items():
        if own:
            print(
                f"{title}, {'drawn' if drawn else 'as it arrives'}: "
                f"median {statistics.median(filter(None, own)):.0f} ms, "
                f"95th percentile {high(own):.0f} ms, "
                f"{high(own) / high(alone[drawn]):.2f} times a lone player’s (at most 3); "
                f"{own.count(None)} errors in {len(own)}"
            )


def measure(title: str, players: Sequence[Player], turns: int, alone: dict[bool, _Times]) -> None:
    """Time that a virtual machine's host takes away slows a class, and is none of its doing."""
    psutil.cpu_times_percent()
    report(title, a_round(players, turns), alone)
    shares = psutil.cpu_times_percent()
    stolen = getattr(shares, "steal", 0)
    print(f"The machine was {100 - shares.idle - stolen:.0f}% busy, and {stolen:.1f}% was stolen.")


def footprint(workspace: Workspace, app: psutil.Process) -> str:
    time.sleep(3)  # Clones are dropped after their verdicts.
    cluster = workspace._runtime.sandboxes.cluster
    files = (Installation(cluster.folder).data / "base").rglob("*")
    disk, memory = sum(path.stat().st_size for path in files), app.memory_info().rss
    return f"app {memory >> 20} MiB, {len(cluster.databases())} databases in {disk >> 20} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=30)
    parser.add_argument("--drawn", type=int, default=_DRAWN, help="how many draw their pages")
    parser.add_argument("--turns", type=int, default=8, help="of each player, in each round")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Workspace(folder) as workspace,
        served(Path(folder), "--share") as (url, pid),
        sync_playwright() as playwright,
    ):
        browser, room, app = chromium(playwright), workspace.classroom, psutil.Process(pid)
        players: list[Player] = []
        alone: dict[bool, _Times] = {True: [], False: []}
        for number in range(arguments.players):
            kinds = QUERY if number % 3 else MANAGEMENT
            task, sql = kinds[number // 3 % len(kinds)]
            guest = room.join(room.rules().join_key, f"Player {number}")
            session = GuestWorkspace(workspace, guest).start_session("demo", task, patience=100)
            page = seated(browser, f"{url}/Play?guest={guest.key}&session={session.id}")
            page.evaluate("sql => play(sql, 1, 300, 0)", sql)
            players.append(player := Player(page, sql, number < arguments.drawn))
            # The first six of each kind play alone, which is the class's mix of tasks.
            if sum(each.drawn == player.drawn for each in players) <= _DRAWN:
                alone[player.drawn] += a_round([player], 4, 3000)[player.drawn]
            elif not player.drawn:
                a_round([player], 0)
        report("Alone", alone, alone)
        print(f"Before: {footprint(workspace, app)}")
        for title in ("The class", "The class again"):
            measure(title, players, arguments.turns, alone)
            print(f"After: {footprint(workspace, app)}")
        page = players.pop(1).page
        for doing, sql in _RUNAWAYS.items():
            page.evaluate("sql => { play(sql, 1, 500, 0); }", sql)
            measure(f"Beside a runaway query that {doing}", players, arguments.turns, alone)
            page.get_by_role("button", name="Cancel").click()
            page.get_by_text("Cancelled").wait_for()


if __name__ == "__main__":
    main()
