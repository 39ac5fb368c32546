"""A step late in a long session against one early in it, in Python and on the Play page."""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.serving import served
from benchmarks.tab import Tab
from birdplay import Session, Workspace
from birdplay.settings import MAX_PATIENCE

_SHORT, _LONG = 30, 300
_REPEATS = 15


def grown(workspace: Workspace, steps: int) -> tuple[Session, float]:
    """With the seconds that its steps took. Each costs half a coin, so that the coins last."""
    session = workspace.start_session("demo", "cafe_1", patience=MAX_PATIENCE)
    began = time.perf_counter()
    for _ in range(steps):
        step = session.act("get_column_meaning", table_name="menu_items", column_name="price")
        assert step.accepted
    return session, time.perf_counter() - began


def _median_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(_REPEATS))


async def _on_the_page(url: str, *sessions: Session) -> list[float]:
    """Their tabs take turns, so that whatever else slows the machine slows both."""
    times: dict[Tab, list[float]] = {Tab(url): [] for _ in sessions}
    for tab, session in zip(times, sessions, strict=True):
        await tab.open(f"/Play?session={session.id}")
    for number in range(_REPEATS):
        for tab, own in times.items():
            await tab.type(f"SELECT {number}")
            own.append(await tab.press("execute_sql"))
    for tab in times:
        await tab.close()
    return [statistics.median(own) for own in times.values()]


def _report(title: str, short: float, long: float) -> None:
    print(f"{title}: {short * 1000:.2f} ms and {long * 1000:.2f} ms, ratio {long / short:.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        grown(workspace, _SHORT)
        (short, short_seconds), (long, long_seconds) = (
            grown(workspace, n) for n in (_SHORT, _LONG)
        )
        print(f"After {_SHORT} steps and after {_LONG}:")
        _report("All the steps", short_seconds, long_seconds)
        _report("A step, on average", short_seconds / _SHORT, long_seconds / _LONG)
        _report("A view", *(_median_seconds(each.view) for each in (short, long)))
        with served(Path(folder)) as (url, _):
            _report("Run, on Play", *asyncio.run(_on_the_page(url, short, long)))


if __name__ == "__main__":
    main()
