"""A student who joins a class and plays task after task, in either kind of tab."""

import asyncio
import itertools
import random
import re
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qs

from benchmarks.chromium_tab import ChromiumTab
from benchmarks.tab import Tab
from birdplay import Workspace
from birdplay.tasks.task import Task

TASKS = ("cafe_1", "cafe_4", "windfarm_1", "vetclinic_2", "windfarm_4", "cafe_5")
"""Four are queries, and two change the database."""
Files = dict[tuple[str, bool], list[str]]
"""What a browser fetches after each kind of move, and whether that was its first of the kind."""
_numbers = itertools.count(1)


class Move(NamedTuple):
    kind: str
    seconds: float


@dataclass
class Student:
    tab: Tab | ChromiumTab
    name: str
    files: Files
    pause: float = 0.0
    """The mean seconds between moves."""
    sent: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    """The tool and the text of each move, by session."""
    _made: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._chance = random.Random(self.name)

    async def join(self, key: str) -> None:
        await self._move("open", self.tab.open(f"/?join={key}"))
        await self.tab.fill("Your name", self.name)
        await self._move("join", self.tab.click("Join"))

    async def start(self, task: Task) -> Move:
        return await self._move("start", self.tab.click(f"play:{task.key}"))

    async def play(self, tasks: Iterable[Task], solving: Iterable[bool]) -> AsyncIterator[Move]:
        """An unsolved session ends on a wrong try, which its debrief then has to repair."""
        for task, solves in zip(tasks, solving, strict=False):
            await self.think()
            yield await self._move("choose a task", self.tab.follow("Play"))
            await self.think()
            yield await self.start(task)
            async for move in self._session(task, solves=solves):
                yield move

    @property
    def finished(self) -> bool:
        return self.tab.screen.shows('id="spent"')

    async def think(self, share: float = 1.0) -> None:
        await asyncio.sleep(self.pause * share * self._chance.uniform(0.5, 1.5))

    async def _session(self, task: Task, *, solves: bool) -> AsyncIterator[Move]:
        first, second = (";\n".join(task.phase(n).gold) for n in (1, 2))
        terms = [each.term for each in task.costly_ambiguities]
        kind = "Management" if task.is_management else "Query"
        plan = [
            ("get_schema", ""),
            ("ask_user", f"What do you mean by {terms[0]}?"),
            ("execute_sql", _near_miss(first)),
            ("submit_sql", _near_miss(first)),
            ("ask_user", f"How should I read “{terms[-1]}” here?"),
            ("execute_sql", first),
            ("submit_sql", first),
            ("submit_sql", second if solves else _near_miss(second)),
            ("give_up", ""),
        ]
        for tool, text in itertools.takewhile(lambda _: not self.finished, plan):
            if tool.endswith("_sql"):
                text = f"-- Try {next(_numbers)}\n{text}"
                for typed in (text[: len(text) // 2], text):
                    await self.think(1 / 3)
                    yield await self._move("save a draft", self.tab.type(typed))
            await self.think(1 / 3 if tool.endswith("_sql") else 1)
            yield await self.act(tool, text, kind)

    async def act(self, tool: str, text: str, kind: str = "") -> Move:
        """SQL has been typed already. `kind` is that of the task."""
        session = parse_qs(self.tab.screen.query)["session"][0]
        self.sent.setdefault(session, []).append((tool, text))
        match tool:
            case "get_schema":
                return await self._move("look up", self.tab.click("use:get_schema"))
            case "ask_user":
                return await self._move("ask", self.tab.ask(text))
            case "give_up":
                return await self._move("give up", self.tab.click("Yes, give up"))
        verb = "run" if tool == "execute_sql" else "submit"
        return await self._move(f"{verb}, {kind}", self.tab.press(tool))

    async def _move(self, kind: str, action: Awaitable[float]) -> Move:
        seconds, key = await action, (kind, not self._made[kind])
        seconds += await self.tab.screen.until_answered()
        self._made[kind] += 1
        if isinstance(self.tab, ChromiumTab):
            self.files.setdefault(key, self.tab.fetched)
            self.tab.fetched = []
        await self.tab.fetch(self.files.get(key, []))
        if self.tab.screen.shows("Something went wrong"):
            raise RuntimeError(f"The page failed when {self.name} tried to {kind}.")
        return Move(kind, seconds)

    def stored(self, workspace: Workspace) -> int:
        """How many of the moves that were sent are in the store, once each and in their order."""
        count = 0
        for session, sent in self.sent.items():
            steps = workspace.session(session).view().steps
            kept = [(e.tool, "".join(e.args.values())) for e in steps if e.accepted]
            count += sum(map(tuple.__eq__, sent, kept)) - max(0, len(kept) - len(sent))
        return count


def _near_miss(sql: str) -> str:
    """It runs, and one comparison or one direction of sorting is the wrong way round."""
    opposites = {" < ": " > ", " > ": " < ", " >= ": " < ", " <= ": " > ", " DESC": " ASC"}
    wrong = re.sub("|".join(opposites), lambda found: opposites[found[0]], sql, count=1)
    return wrong if wrong != sql else re.sub(r"(WHERE \S+) (=|IN) ", _negated, sql, count=1)


def _negated(found: re.Match[str]) -> str:
    return f"{found[1]} {'<>' if found[2] == '=' else 'NOT IN'} "
