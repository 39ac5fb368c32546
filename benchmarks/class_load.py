"""A hundred students play at once, each over a Streamlit connection. Then some SQL runs away."""

import argparse
import asyncio
import contextlib
import itertools
import random
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from playwright.async_api import Browser, async_playwright

from benchmarks.chromium_tab import ChromiumTab
from benchmarks.footprint import Footprint
from benchmarks.serving import CHROMIUM, served
from benchmarks.student import TASKS, Files, Move, Student
from benchmarks.tab import Tab
from birdplay import Workspace

_PRODUCT = "FROM order_lines a, order_lines b, order_lines c, order_lines d"
_RUNAWAYS = (("execute_sql", f"SELECT count(*) {_PRODUCT}"), ("submit_sql", f"SELECT 1 {_PRODUCT}"))
_DRAFT = "save a draft"
_NO_GRAPHICS_CARD = ["--disable-gpu", "--disable-software-rasterizer"]
_LONE_PAUSE = 0.3


@dataclass
class Lesson:
    url: str
    workspace: Workspace
    surname: str = "Student"
    files: Files = field(default_factory=dict)
    students: list[Student] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    drawn: list[Move] = field(default_factory=list)
    """Those that were made in Chromium."""
    begun: asyncio.Event = field(default_factory=asyncio.Event)
    playing: bool = True

    def __post_init__(self) -> None:
        self.tasks = [self.workspace.dataset("demo").task(each) for each in TASKS]

    def set_assignment(self) -> None:
        """Of half the tasks. The others are practice, whose debriefs look for repairs."""
        chosen = [("demo", each.key) for each in self.tasks[: len(TASKS) // 2]]
        self.workspace.classroom.create_assignment("Lesson 1", chosen)

    async def enrol(self, browser: Browser | None = None) -> Student:
        tab = ChromiumTab(self.url, browser) if browser else Tab(self.url)
        self.students.append(
            student := Student(tab, f"{self.surname} {len(self.students)}", self.files)
        )
        await student.join(self.workspace.classroom.rules().join_key)
        return student

    async def alone(self, sessions: int, browser: Browser | None = None) -> list[Move]:
        """Each task is solved in one round, and not in the next."""
        student = await self.enrol(browser)
        student.pause = _LONE_PAUSE
        tasks = itertools.islice(itertools.cycle([*self.tasks, *self.tasks[::-1]]), sessions)
        moves = [move async for move in student.play(tasks, itertools.cycle((True, False)))]
        await student.tab.close()
        return moves

    async def attend(self, student: Student, pause: float, ready: asyncio.Event) -> None:
        """A few moves are made at once and not timed, so that the class is not in step."""
        chance = random.Random(student.name)
        tasks = itertools.cycle(chance.sample(self.tasks, len(self.tasks)))
        moves = student.play(tasks, (chance.random() < 0.5 for _ in itertools.count()))
        for _ in range(chance.randrange(20)):
            await anext(moves)
        student.pause = pause
        ready.set()
        await self.begun.wait()
        await asyncio.sleep(chance.uniform(0, pause))
        async for move in moves:
            (self.moves if isinstance(student.tab, Tab) else self.drawn).append(move)
            if not self.playing:
                break
        await student.tab.close()

    @contextlib.asynccontextmanager
    async def runaways(self, students: int, tabs: int) -> AsyncIterator[None]:
        """Half of them count without end, and half return rows. Each begins again if stopped."""
        opened: list[Tab] = []
        for _ in range(students):
            first = (student := await self.enrol()).tab
            assert isinstance(first, Tab)
            for _ in range(tabs):
                opened.append(tab := Tab(self.url))
                tab.cookies = first.cookies
                await tab.open("/Play?patience=100")
                await tab.click(f"play:{self.tasks[-1].key}")
            await student.tab.close()
        running = list(map(asyncio.create_task, map(_run_away, opened, itertools.cycle(_RUNAWAYS))))
        yield
        for tab, task in zip(opened, running, strict=True):
            task.cancel()
            if tab.screen.shows("Running for"):  # Or else its query was refused, or has just ended.
                await tab.click("Cancel")
            await tab.close()


async def _all_at_once(lesson: Lesson, count: int) -> None:
    """As when a teacher says that time is up. It must lose nothing, however long it takes."""
    students = [await lesson.enrol() for _ in range(count)]
    for student, task in zip(students, itertools.cycle(lesson.tasks)):
        await student.tab.follow("Play")
        await student.start(task)
        await student.tab.type("SELECT 1")
    moves = await asyncio.gather(*(each.act("submit_sql", "SELECT 1") for each in students))
    for student in students:
        await student.tab.close()
    _, median, high = _figures(moves)
    print(f"{len(moves)} submit in one instant: median {median:.0f} ms, p95 {high:.0f} ms.")


async def _run_away(tab: Tab, runaway: tuple[str, str]) -> None:
    while True:
        await tab.type(f"{runaway[1]} -- {time.time()}")
        await tab.press(runaway[0])
        await tab.screen.until_answered()
        await asyncio.sleep(5)


def _figures(moves: Iterable[Move], kind: str = "") -> tuple[int, float, float]:
    """The count, the median and the 95th percentile in ms. A draft is no move unless named."""
    times = [1000 * e.seconds for e in moves if (e.kind == kind if kind else e.kind != _DRAFT)]
    if len(times) < 2:
        return len(times), float("nan"), float("nan")
    high = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return len(times), statistics.median(times), high


def _line(title: str, moves: Sequence[Move], alone: Sequence[Move], kind: str = "") -> None:
    (count, median, high), (_, lone_median, lone_high) = (_figures(e, kind) for e in (moves, alone))
    print(
        f"  {title:19}{count:6,} moves: median {median:4.0f} ms, p95 {high:4.0f} ms; "
        f"alone {lone_median:4.0f} ms, {lone_high:4.0f} ms; p95 ratio {high / lone_high:.2f}"
    )


async def _measure(lesson: Lesson, app: int, browser: Browser, given: argparse.Namespace) -> None:
    footprint = Footprint(psutil.Process(app), lesson.workspace)
    lesson.set_assignment()
    board = ChromiumTab(lesson.url, browser)
    await board.open(f"/Class?host={lesson.workspace.classroom.rules().host_key}")
    await lesson.alone(len(TASKS))  # The first sessions load the databases and the code.
    lone_drawn = await lesson.alone(min(given.alone, len(TASKS)), browser)
    lone = await lesson.alone(given.alone)

    async def period(title: str, minutes: float, *, by_kind: bool = False) -> None:
        print(f"{title}, for {minutes:g} min. The target for all moves is a ratio of at most 3.")
        lesson.moves, lesson.drawn = [], []
        await footprint.follow(minutes * 60)
        moves = list(lesson.moves)
        _line("all", moves, lone)
        _line("drawn in Chromium", lesson.drawn, lone_drawn)
        for kind in sorted({each.kind for each in moves} if by_kind else ()):
            _line(kind, moves, lone, kind)

    async with asyncio.TaskGroup() as group:
        for number in range(given.players):
            student, ready = await lesson.enrol(None if number else browser), asyncio.Event()
            group.create_task(lesson.attend(student, given.every, ready))
            await ready.wait()
        lesson.begun.set()
        await asyncio.sleep(given.every)
        await period(f"{given.players} students", given.minutes, by_kind=True)
        for students, tabs in ((1, 1), (6, 1), (1, 12)) if given.runaway_minutes else ():
            async with lesson.runaways(students, tabs):
                title = f"Beside runaway SQL in {students * tabs} tab(s) of {students} student(s)"
                await period(title, given.runaway_minutes)
        lesson.playing = False
    await _all_at_once(lesson, given.players)
    sent = sum(len(moves) for each in lesson.students for moves in each.sent.values())
    stored = sum(each.stored(lesson.workspace) for each in lesson.students)
    print(f"Moves in sessions: {sent:,} sent, {stored:,} stored.")


async def _main(given: argparse.Namespace) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Workspace(folder) as workspace,
        served(Path(folder), "--share") as (url, app),
    ):
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(
                executable_path=CHROMIUM, args=_NO_GRAPHICS_CARD
            )
            await _measure(Lesson(url, workspace), app, browser, given)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=100, help="the first is in Chromium")
    parser.add_argument("--every", type=float, default=10, help="mean seconds between moves")
    parser.add_argument("--minutes", type=float, default=3, help="of the class by itself")
    parser.add_argument("--runaway-minutes", type=float, default=1, help="of each of three cases")
    parser.add_argument("--alone", type=int, default=24, help="sessions of the lone player")
    asyncio.run(_main(parser.parse_args()))


if __name__ == "__main__":
    main()
