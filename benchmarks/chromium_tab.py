"""A real browser's tab, with the actions of a `Tab`. Its times end when the page is drawn."""

import asyncio
from collections.abc import Awaitable, Sequence
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Locator, WebSocket
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState

from benchmarks.serving import SCREEN
from benchmarks.tab import PATIENCE_SECONDS, Screen

_DRAWING_SECONDS = 0.4
_TYPE = "(area, sql) => { area.closest('.ace_editor').env.editor.setValue(sql, 1); }"


class ChromiumTab:
    def __init__(self, url: str, browser: Browser) -> None:
        self.url, self._browser, self.screen = url, browser, Screen()
        self.sent: list[ClientState] = []
        self.fetched: list[str] = []
        """The files that it has asked the app for."""
        self._cached: set[str] = set()

    async def open(self, path: str) -> float:
        page = self._page = await self._browser.new_page(viewport=SCREEN, reduced_motion="reduce")
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        await page.add_init_script(path=Path(__file__).with_name("player.js"))
        page.on("websocket", self._listen)
        network = await page.context.new_cdp_session(page)
        await network.send("Network.enable")
        network.on("Network.requestServedFromCache", lambda e: self._cached.add(e["requestId"]))
        network.on("Network.responseReceived", self._note_response)
        return await self._timed(page.goto(self.url + path))

    async def close(self) -> None:
        await self._page.close()

    async def fetch(self, paths: Sequence[str]) -> None:
        """It fetches what it needs by itself."""

    async def fill(self, label: str, text: str) -> None:
        await self._page.get_by_label(label).fill(text)

    async def click(self, name: str) -> float:
        if name.startswith("Yes, "):
            await self._page.get_by_role("button", name=name.removeprefix("Yes, ")).first.click()
        key = "".join(each if each.isalnum() or each == "_" else "-" for each in name)
        button = self._page.get_by_role("button", name=name)
        return await self._click(button.or_(self._page.locator(f".st-key-{key} button")))

    async def follow(self, label: str) -> float:
        return await self._click(self._page.get_by_test_id("stPageLink").get_by_text(label))

    async def ask(self, question: str) -> float:
        box = self._page.get_by_test_id("stChatInputTextArea")
        await box.fill(question)
        return await self._timed(box.press("Enter"))

    async def type(self, sql: str) -> float:
        await self._page.locator(".toolbar[data-ready=true]").wait_for()
        area = self._page.frame_locator(".st-key-editor iframe").get_by_label("SQL editor")
        async with self._page.expect_event("response", lambda each: "/drafts/" in each.url) as sent:
            await area.evaluate(_TYPE, sql)
        return float((await sent.value).request.timing["responseStart"]) / 1000

    async def press(self, tool: str) -> float:
        return await self._click(self._page.locator(f'[data-tool="{tool}"]'))

    async def _click(self, control: Locator) -> float:
        return await self._timed(control.filter(visible=True).first.click())

    async def _timed(self, action: Awaitable[object]) -> float:
        self.screen.expect_answer()
        await action
        await asyncio.wait_for(self.screen.drawn.wait(), PATIENCE_SECONDS)
        await asyncio.sleep(_DRAWING_SECONDS)
        return float(await self._page.evaluate("lastRoundTrip()")) / 1000

    def _listen(self, socket: WebSocket) -> None:
        socket.on("framereceived", lambda data: self.screen.receive(data))
        socket.on("framesent", lambda data: self._note_message(data))

    def _note_message(self, data: Any) -> None:
        message = BackMsg.FromString(data)
        if message.HasField("rerun_script"):
            self.sent = [*self.sent[-20:], message.rerun_script]

    def _note_response(self, event: dict[str, Any]) -> None:
        response = event["response"]
        is_file = response["url"].startswith(self.url) and event["type"] != "Fetch"
        if is_file and not (response["fromDiskCache"] or event["requestId"] in self._cached):
            self.fetched.append(response["url"].removeprefix(self.url))
