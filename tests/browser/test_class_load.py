"""The simulated tabs of the class's benchmark, and what the app spares itself. Nothing is timed."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.async_api import async_playwright

from benchmarks.class_load import Lesson
from benchmarks.long_session import grown
from benchmarks.serving import CHROMIUM
from benchmarks.tab import Tab
from tests.browser.conftest import App


@pytest.fixture(scope="module")
def shared(browser, workspace):
    app = App(workspace.home, "--share")
    app.start()
    yield app
    app.stop()


@pytest.fixture
def lesson(shared, workspace, name):
    yield Lesson(shared.url, workspace, name)
    workspace.classroom.unassign()
    for guest in workspace.classroom.guests():
        workspace.classroom.sign_out(guest)


def run(work):
    """The other tests' browser has this thread's event loop."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, work).result()


def shape(message):
    """What decides the app's work: how much is drawn again, and which widgets say what."""
    said = [
        (kind, sorted(json.loads(each.json_value)) if kind == "json_value" else None)
        for each in message.widget_states.widgets
        if (kind := each.WhichOneof("value")) in ("trigger_value", "chat_input_value", "json_value")
    ]
    return bool(message.fragment_id), bool(message.cached_message_hashes), sorted(said)


def test_simulated_students_send_what_chromium_does_and_lose_no_move(lesson, workspace):
    async def play(student, task):
        sent = []
        async for move in student.play([task], solving=[True]):
            sent.append((move.kind, [shape(e) for e in student.tab.sent if not e.is_auto_rerun]))
            student.tab.sent = []
        await student.tab.close()
        return sent

    async def play_together():
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=CHROMIUM)
            students = [await lesson.enrol(each) for each in (browser, None, None)]
            query, management = lesson.tasks[:2]
            return await asyncio.gather(*map(play, students, (query, query, management)))

    real, simulated, _ = run(play_together())
    assert simulated == real
    assert any("/component/" in path for paths in lesson.files.values() for path in paths)
    for student in lesson.students:
        ((session, moves),) = student.sent.items()
        assert student.stored(workspace) == len(moves) >= 8
        assert workspace.session(session).view().state.reward == 1


def test_an_idle_tab_asks_for_nothing_until_there_is_news(lesson, workspace):
    async def wait_for_news():
        tab = (await lesson.enrol()).tab
        timers = set(tab.screen.timers.values())
        tab.screen.drawn.clear()
        workspace.classroom.assign("demo", "cafe_1", "a", 3)
        await asyncio.wait_for(tab.screen.drawn.wait(), 30)
        await tab.close()
        return timers, tab.screen

    timers, screen = run(wait_for_news())
    assert timers == {60} == set(screen.timers.values())
    assert screen.shows("The class’s task")


def test_a_move_sends_no_more_after_300_steps_than_after_50_and_a_draft_nothing(lesson, workspace):
    async def bytes_of_a_move(session):
        host = workspace.classroom.rules().host_key
        await (tab := Tab(lesson.url)).open(f"/Play?session={session.id}&host={host}")
        before = tab.screen.received
        await tab.type("SELECT 1")
        assert (tab.screen.received, session.draft()) == (before, "SELECT 1")
        await tab.press("execute_sql")
        await tab.close()
        assert tab.screen.shows("earlier steps not shown")
        return tab.screen.received - before

    early, late = (run(bytes_of_a_move(grown(workspace, n)[0])) for n in (50, 300))
    assert late < 1.2 * early
