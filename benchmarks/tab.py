"""A browser's tab without the browser: a WebSocket that speaks Streamlit's protobufs."""

import asyncio
import http.client
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState, ContextInfo
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets import Subprotocol
from websockets.asyncio.client import connect

PATIENCE_SECONDS = 120
_CACHED_RUNS = 2


class Screen:
    """What the app has drawn, as read from its messages."""

    def __init__(self) -> None:
        self.query = self.page = ""
        self.cache: dict[str, tuple[ForwardMsg, int]] = {}
        self.timers: dict[str, float] = {}
        """The seconds between reruns, by fragment."""
        self.drawn = asyncio.Event()
        self.drawn_at = 0.0
        self._deltas: dict[tuple[int, ...], Any] = {}
        self.received = self._runs = 0
        self._polls: set[str] = set()
        self._begun = False
        self.redrawn: set[tuple[int, ...]] = set()
        """The places that the last run drew."""

    def receive(self, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        message = ForwardMsg.FromString(data)
        if not message.HasField("session_status_changed"):  # It trails a run that has ended.
            self.received += len(data)
        place = tuple(message.metadata.delta_path)
        if message.ref_hash:
            message = self.cache[message.ref_hash][0]
        if message.metadata.cacheable:
            self.cache[message.hash] = message, self._runs
        match message.WhichOneof("type"):
            case "new_session":
                self.redrawn, self._begun = set(), True
                if not message.metadata.run.fragment_ids:
                    self.timers = {}
            case "delta":
                self._deltas[place] = message.delta
                self.redrawn.add(place)
            case "navigation":
                self.page = message.navigation.page_script_hash
            case "page_info_changed":
                self.query = message.page_info_changed.query_string
            case "auto_rerun":
                self._polls.add(message.auto_rerun.fragment_id)
                self.timers[message.auto_rerun.fragment_id] = message.auto_rerun.interval
            case "stop_auto_rerun":
                for fragment in message.stop_auto_rerun.fragment_ids:
                    self.timers.pop(fragment, None)
            case "script_finished" if (
                message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            ):
                self._finish(set(message.metadata.run.fragment_ids))

    def _finish(self, fragments: set[str]) -> None:
        """A timer's fragment only looks for a change, and answers nobody's action."""
        if fragments and fragments <= self._polls:
            return
        roots = [at for at, each in self._deltas.items() if each.fragment_id in fragments]
        root = min(roots, key=len, default=())
        for place in [at for at in self._deltas if at[: len(root)] == root]:
            if place not in self.redrawn:
                del self._deltas[place]
        self._runs += not fragments
        oldest = self._runs - _CACHED_RUNS
        self.cache = {key: kept for key, kept in self.cache.items() if kept[1] >= oldest}
        if self._begun:
            self.drawn_at = time.perf_counter()
            self.drawn.set()

    def expect_answer(self) -> None:
        """A run that is already under way will not be it."""
        self.drawn.clear()
        self._begun = False

    async def until_answered(self) -> float:
        """A slow move is first drawn as under way. Gives the seconds from then until its answer."""
        began = self.drawn_at
        while self.shows("Running for"):
            self.drawn.clear()
            await asyncio.wait_for(self.drawn.wait(), PATIENCE_SECONDS)
        return self.drawn_at - began

    def all(self, kind: str) -> list[Any]:
        elements = (each.new_element for each in self._deltas.values())
        return [getattr(each, kind) for each in elements if each.HasField(kind)]

    def fragment_of(self, kind: str, widget: Any) -> str:
        """Blank if it stands in none."""
        drawn = self._deltas.values()
        return str(
            next(e.fragment_id for e in drawn if getattr(e.new_element, kind).id == widget.id)
        )

    def control(self, kind: str, name: str) -> Any:
        """By the start of its label, or by its key. None if the page lacks it."""
        for each in self.all(kind):
            if each.label.startswith(name) or getattr(each, "id", "").endswith(f"-{name}"):
                return each
        return None

    def component(self, name: str) -> Any:
        return next(e for e in self.all("bidi_component") if e.component_name == f"birdplay_{name}")

    def shows(self, text: str) -> bool:
        return any(text in each.body for each in self.all("html"))


class Tab:
    """Each action waits until its page has arrived, and gives the seconds that that took."""

    def __init__(self, url: str) -> None:
        self.url, self.screen = url, Screen()
        self.sent: list[ClientState] = []
        self.cookies = ""
        self._values: dict[str, WidgetState] = {}

    async def open(self, path: str) -> float:
        self._socket = await connect(
            f"ws://{urlsplit(self.url).netloc}/_stcore/stream",
            subprotocols=[Subprotocol("streamlit")],
            additional_headers={"Origin": self.url, "Cookie": self.cookies},
            max_size=None,
            open_timeout=PATIENCE_SECONDS,
            ping_interval=None,
            proxy=None,
        )
        self._listener = asyncio.create_task(self._listen())
        page, _, self.screen.query = path.removeprefix("/").partition("?")
        return await self._rerun(page_name=page)

    async def close(self) -> None:
        await self._socket.close()
        await self._listener

    async def fetch(self, paths: Sequence[str]) -> None:
        """The files that a browser would not have in its cache."""
        if paths:
            await self._request("GET", paths)

    async def _request(self, method: str, paths: Sequence[str], body: str = "") -> list[int]:
        def request() -> Iterator[int]:
            with closing(http.client.HTTPConnection(urlsplit(self.url).netloc)) as server:
                for path in paths:
                    server.request(method, path, body or None, {"Accept-Encoding": "gzip"})
                    (response := server.getresponse()).read()
                    yield response.status

        return await asyncio.to_thread(list, request())

    async def fill(self, label: str, text: str) -> None:
        box = self.screen.control("text_input", label)
        self._values[box.id] = WidgetState(id=box.id, string_value=text)

    async def click(self, name: str) -> float:
        async with asyncio.timeout(PATIENCE_SECONDS):  # The page may still be arriving.
            while not (button := self.screen.control("button", name)):
                await asyncio.sleep(0.05)
        pressed = WidgetState(id=button.id, trigger_value=True)
        seconds = await self._rerun(pressed, fragment_id=self.screen.fragment_of("button", button))
        for each in self.screen.all("bidi_component"):
            if each.component_name == "birdplay_cookie":
                self.cookies = "{name}={value}".format(**_data(each))
        return seconds

    async def follow(self, label: str) -> float:
        link = self.screen.control("page_link", label)
        self.screen.page, self.screen.query = link.page_script_hash, link.query_string
        self.screen.timers = {}
        return await self._rerun(states=[])

    async def ask(self, question: str) -> float:
        (box,) = self.screen.all("chat_input")
        said = WidgetState(id=box.id)
        said.chat_input_value.data = question
        return await self._rerun(said, fragment_id=self.screen.fragment_of("chat_input", box))

    async def type(self, sql: str) -> float:
        """And then pause, so that the draft is saved."""
        self._sql, began = sql, time.perf_counter()
        address = _data(self.screen.component("toolbar"))["post_to"]
        draft = json.dumps({"sql": sql, "at": time.time() * 1000})
        (status,) = await self._request("POST", [f"/{address}"], draft)
        assert status == http.client.NO_CONTENT
        return time.perf_counter() - began

    async def press(self, tool: str) -> float:
        data = _data(toolbar := self.screen.component("toolbar"))
        click = {"tool": tool, "sql": self._sql, "spans": [], "at": time.time() * 1000}
        click |= {name: data[name] for name in ("visit", "position")}
        report = json.dumps({"click": click})
        self._values[toolbar.id] = WidgetState(id=toolbar.id, json_value=report)
        return await self._rerun(fragment_id=self.screen.fragment_of("bidi_component", toolbar))

    async def _rerun(
        self, *triggers: WidgetState, states: list[WidgetState] | None = None, **fields: Any
    ) -> float:
        self.screen.expect_answer()
        began = time.perf_counter()
        await self._send([*self._states(), *triggers] if states is None else states, **fields)
        await asyncio.wait_for(self.screen.drawn.wait(), PATIENCE_SECONDS)
        return self.screen.drawn_at - began

    async def _send(self, states: list[WidgetState], **fields: Any) -> None:
        state = ClientState(
            query_string=self.screen.query,
            page_script_hash=self.screen.page,
            cached_message_hashes=self.screen.cache,
            context_info=ContextInfo(url=self.url, locale="en-US", color_scheme="light"),
            **fields,
        )
        state.widget_states.widgets.extend(states)
        self.sent = [*self.sent[-20:], state]
        await self._socket.send(BackMsg(rerun_script=state).SerializeToString())

    def _states(self) -> Iterator[WidgetState]:
        """A browser sends the value of every widget that it shows."""
        shown, values = self.screen.all, self._values
        for each in shown("checkbox"):
            yield WidgetState(id=each.id, bool_value=each.default)
        for each in shown("number_input"):
            yield WidgetState(id=each.id, int_value=int(each.default))
        for each in shown("selectbox"):
            if each.HasField("default") and each.options:
                yield WidgetState(id=each.id, string_value=each.options[each.default])
        for each in shown("text_input"):
            yield values.get(each.id) or WidgetState(id=each.id, string_value=each.default)
        yield from (values[each.id] for each in shown("bidi_component") if each.id in values)

    async def _listen(self) -> None:
        ticking: dict[tuple[str, float], asyncio.Task[None]] = {}
        try:
            async for data in self._socket:
                self.screen.receive(data)
                for timer in ticking.keys() ^ self.screen.timers.items():
                    if timer in ticking:
                        ticking.pop(timer).cancel()
                    else:
                        ticking[timer] = asyncio.create_task(self._tick(*timer))
        finally:
            for task in ticking.values():
                task.cancel()

    async def _tick(self, fragment: str, seconds: float) -> None:
        while True:
            await asyncio.sleep(seconds)
            if fragment in self.screen.timers:
                await self._send(list(self._states()), fragment_id=fragment, is_auto_rerun=True)


def _data(component: Any) -> Any:
    return json.loads(component.json or component.mixed.json)
