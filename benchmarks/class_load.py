"""Thirty guests, each in a Chromium of their own, submit every five seconds. Then one runs away."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.serving import chromium, seated, served
from birdplay import Workspace
from birdplay.db.installation import Installation
from birdplay.workspace.guest import GuestWorkspace

# Each runs and is wrong, so that a session lasts.
QUERY = [
    ("cafe_1", "SELECT item_id, sum(quantity) + {n} FROM order_lines GROUP BY 1"),
    ("windfarm_1", "SELECT wtg_id, sum(gross_mwh) + {n} FROM prod_readings GROUP BY 1"),
    (
        "vetclinic_1",
        "SELECT spp, count(*) + {n} FROM animals JOIN visits USING (pat_id) GROUP BY 1",
    ),
]
MANAGEMENT = [
    ("cafe_4", "UPDATE menu_items SET price = price + {n}"),
    ("windfarm_4", "DELETE FROM alarms WHERE alm_id < {n}"),
]
_RUNAWAY = "SELECT count(*) FROM order_lines a, order_lines b, order_lines c, order_lines d"
_EVERY_MS = 5_000
_Player = tuple[Page, str]


def a_round(players: Sequence[_Player], turns: int) -> list[float | None]:
    """Their turns are spread evenly over the five seconds."""
    for place, (page, sql) in enumerate(players):
        plan = [sql, turns, _EVERY_MS, time.time() * 1000 + 3000 + place * _EVERY_MS / len(players)]
        page.evaluate(
            "([sql, n, ms, at]) => { window.playing = play(sql, n, ms, at - Date.now()); }", plan
        )
    return [each for page, _ in players for each in page.evaluate("window.playing")]


def told(times: Sequence[float | None], lone: float = 0) -> tuple[float, str]:
    good = [each for each in times if each is not None]
    high = statistics.quantiles(good, n=20, method="inclusive")[-1]
    ratio = f", {high / lone:.2f} times a lone player’s (at most 3)" if lone else ""
    middle, errors = statistics.median(good), len(times) - len(good)
    return (
        high,
        f"median {middle:.0f} ms, 95th percentile {high:.0f} ms{ratio}; {errors} errors in {len(times)}",
    )


def footprint(workspace: Workspace, app: psutil.Process) -> str:
    time.sleep(3)  # Clones are dropped after their verdicts.
    cluster = workspace._engine.sandboxes.cluster
    data = Installation(cluster.folder).data
    disk = sum(path.stat().st_size for path in (data / "base").rglob("*") if path.is_file())
    return f"app {app.memory_info().rss >> 20} MiB, {len(cluster.databases())} databases in {disk >> 20} MiB"


def _cpu(browser_too: bool) -> float:
    if browser_too:
        return float(sum(psutil.cpu_times()[:3]))
    every = psutil.Process().children(recursive=True)
    return float(sum(sum(each.cpu_times()[:2]) for each in every if "chrom" in each.name()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=30)
    parser.add_argument("--turns", type=int, default=8, help="of each player, in each round")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Workspace(folder) as workspace,
        served(Path(folder), "--share") as (url, pid),
        sync_playwright() as playwright,
    ):
        browser, room, app = chromium(playwright), workspace.classroom, psutil.Process(pid)

        def player(number: int) -> _Player:
            kinds = QUERY if number % 3 else MANAGEMENT
            task, sql = kinds[number // 3 % len(kinds)]
            guest = room.join(room.rules().join_key, f"Player {number}")
            session = GuestWorkspace(workspace, guest).start_session("demo", task, patience=100)
            return seated(browser, f"{url}/Play?guest={guest.key}&session={session.id}"), sql

        players = [player(number) for number in range(min(6, arguments.players))]
        a_round(players, 1)
        # One at a time, with the class's mix of tasks.
        alone = [
            each
            for one in players
            for each in one[0].evaluate("sql => play(sql, 5, 1500, 0)", one[1])
        ]
        lone, said = told(alone)
        print(f"Alone: {said}")
        players += [player(number) for number in range(len(players), arguments.players)]
        a_round(players, 1)
        print(f"Before: {footprint(workspace, app)}")
        for name in ("The class", "The class again"):
            began, whole, drawing = time.monotonic(), _cpu(True), _cpu(False)
            print(f"{name}: {told(a_round(players, arguments.turns), lone)[1]}")
            seconds = time.monotonic() - began
            busy, drawn = (_cpu(True) - whole) / seconds, (_cpu(False) - drawing) / seconds
            print(f"  {busy:.2f} cores were busy, {drawn:.2f} of them with the browsers")
            print(f"  After: {footprint(workspace, app)}")
        page, _ = players.pop(1)
        page.evaluate("sql => { play(sql, 1, 500, 0); }", _RUNAWAY)
        print(f"Beside a runaway query: {told(a_round(players, arguments.turns), lone)[1]}")


if __name__ == "__main__":
    main()
