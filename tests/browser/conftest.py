import shutil
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from birdplay.llm.endpoint import Role
from tests.browser.expectations import expect
from tests.support import ROOT, birdplay_command, environment, eventually

_WHOLE = "document.querySelector('.stApp')?.dataset.testScriptState === 'notRunning'"
# With no graphics card, drawing Streamlit's animations is a fifth of the browser's work.
SCREEN = {"viewport": {"width": 1366, "height": 768}, "reduced_motion": "reduce"}
_FLAGS = [
    "--disable-background-networking",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--js-flags=--no-maglev --no-turbofan",  # No page lives long enough to repay the optimising.
]
_reservations = []


def reserved_port():
    """No other test run is given it, even while the server that is to listen on it is down."""
    _reservations.append(holder := socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    if sys.platform != "linux":  # Only Linux lets a server listen on a port that is held so.
        holder.close()
    return port


class App:
    """`birdplay serve`, on the home that the other tests use."""

    def __init__(self, home, *options, address="127.0.0.1"):
        self._home, self._options, self._address = home, options, address
        self._port = reserved_port()
        self.url = f"http://{address}:{self._port}"

    def command(self):
        return birdplay_command("serve", "--port", self._port, "--no-browser", *self._options)

    def start(self, **how):
        how = {"env": environment(self._home), "cwd": self._home} | how
        self.process = subprocess.Popen(self.command(), **how)
        assert eventually(self._listens, 60)

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex((self._address, self._port)) == 0


class Bare(App):
    """`streamlit run app.py`."""

    def command(self):
        options = {"address": self._address, "port": self._port, "headless": "true"}
        given = (f"--server.{name}={value}" for name, value in options.items())
        return [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", *given]


class Player:
    """A person at a browser. `received` is all that the app has sent to it."""

    def __init__(self, page, app):
        self.page, self.app, self.received = page, app, []
        page.on("websocket", self.listen)
        self.conversation = page.get_by_role("log")
        frame = page.frame_locator(".st-key-editor iframe")
        self.editor = frame.locator(".ace_content").first
        self._input = frame.get_by_label("SQL editor")

    def listen(self, socket):
        socket.on("framereceived", lambda data: self.received.append(data))

    def open(self, session):
        self.page.goto(f"{self.app.url}/Play?session={session.id}")

    def type_sql(self, sql):
        self.page.locator(".toolbar[data-ready=true]").wait_for()
        self.editor.click()
        # After a click inside a selection, Ace takes the focus back on a timer.
        expect(self._input).to_be_focused()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(sql)

    def button(self, name):
        return self.page.get_by_role("button", name=name).first

    def submit(self, sql):
        self.type_sql(sql)
        self.button("Submit").click()

    def ask(self, question):
        box = self.page.get_by_test_id("stChatInputTextArea")
        box.fill(question)
        box.press("Enter")

    def has(self, left):
        expect(self.page.locator("#budget b")).to_have_text(str(left))
        self.settles()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()
        self.settles()

    def settles(self):
        """A page arrives piece by piece. Until the last, what is absent may yet come."""
        self.page.wait_for_function(_WHOLE)

    def keeps_pass(self):
        self.page.wait_for_function("/birdplay-\\d+=\\w/.test(document.cookie)")

    def was_sent(self, text):
        self.settles()
        return any(text.encode() in data for data in self.received)


@pytest.fixture
def model(workspace, model_server):
    """The app has an environment of its own, so it learns of the server from the home."""
    for role in Role:
        workspace.models.choose(role, model="big", address=model_server.address)
    yield model_server
    for name in ("models.json", "keys.json"):
        (workspace.home / name).unlink(missing_ok=True)


@pytest.fixture
def host(player, workspace):
    """The `player`, once their browser has opened the host link."""
    player.page.goto(f"{player.app.url}/?host={workspace.classroom.rules().host_key}")
    player.keeps_pass()
    return player


@pytest.fixture(scope="session")
def browser():
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_FLAGS)


@pytest.fixture(scope="session")
def app(browser, workspace):
    app = App(workspace.home)
    app.start()
    yield app
    app.stop()


@pytest.fixture(scope="session")
def idle_pages():
    """Most of a first page load goes on compiling Streamlit's scripts, which a used tab has kept."""
    return []


@pytest.fixture
def visitor(browser, idle_pages):
    """Gives one more `Player` of an app, in a browser that has been emptied of all but its cache."""
    people = []

    def visitor_(app):
        page = idle_pages.pop() if idle_pages else browser.new_context(**SCREEN).new_page()
        page.goto(f"{app.url}/_stcore/health")
        page.evaluate("localStorage.clear(); sessionStorage.clear()")
        page.context.clear_cookies()
        people.append(Player(page, app))
        return people[-1]

    yield visitor_
    for person in reversed(people):
        person.page.remove_listener("websocket", person.listen)
        for page in person.page.context.pages:
            if page is person.page:
                page.goto("about:blank")
                idle_pages.append(page)
            else:
                page.close()
    assert not any(b"Something went wrong" in data for each in people for data in each.received)


@pytest.fixture
def player(visitor, app):
    return visitor(app)


@pytest.fixture
def other(visitor, app):
    return visitor(app)
