import re
import subprocess
import sys

import pytest

from tests.browser.conftest import App, Player
from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.browser.test_play import MARKUP
from tests.support import ROOT

PAGES = ["", *(path.stem for path in sorted(ROOT.glob("pages/*.py")))]
HOSTS = {"Class", "Dashboard", "Mutate", "Search", "Set-up"}


@pytest.fixture(scope="module")
def shared(workspace, tmp_path_factory):
    app = App(workspace.home, "--share")
    with (log := tmp_path_factory.mktemp("class") / "out").open("w") as out:
        app.start(stdout=out)
    app.join, app.host = re.findall(r"link.*: (http\S+)", log.read_text())
    yield app
    app.stop()


@pytest.fixture
def arrive(browser, shared, workspace):
    """Each person has a browser of their own. With a name, they join."""
    people = []

    def arrive_(link, name=None):
        people.append(
            person := Player(browser.new_page(viewport={"width": 1366, "height": 768}), shared)
        )
        person.page.goto(link)
        if name:
            person.page.get_by_role("textbox", name="Your name").fill(name)
            person.button("Join").click()
            person.sees("Joined as")
        if name or link.startswith(shared.host):
            person.page.wait_for_function("document.cookie.includes('birdplay-')")
        return person

    yield arrive_
    for person in people:
        assert not any(b"Something went wrong" in data for data in person.received)
        person.page.close()
    workspace.classroom.allow(gold=False, model_calls=0)
    workspace.classroom.unassign()
    for guest in workspace.classroom.guests():
        workspace.classroom.sign_out(guest)


def test_every_page_turns_a_stranger_away_and_the_hosts_pages_a_guest(
    arrive, shared, workspace, name
):
    session = workspace.start_session("demo", "cafe_1")
    stranger = arrive(f"{shared.url}/?join=guess&host=guess&guest=guess")
    stranger.sees("no longer valid")
    for page in PAGES:
        visit(stranger, f"{page}?session={session.id}&dataset=demo&task=cafe_1&as=Ann")
        stranger.sees("This birdplay is for one class")
    assert not stranger.was_sent("popular")
    guest = arrive(shared.join, name)
    assert "join=" not in guest.page.url
    for page in HOSTS:
        visit(guest, page)
        guest.sees("Only the host can open the")
    refusals = {
        f"Play?session={session.id}&watch=1": "another person’s session",
        "Annotate?task=cafe/cafe_1&as=Ann": "keeps for the debrief",
        "Debug": "keeps for the debrief",
        "Explore?database=cafe&find=Morning+Rush": "Nothing here holds",
        "Play?agent-seat=Oracle": "30 of 30 tasks. In a-Interact",
    }
    for path, text in refusals.items():
        visit(guest, path)
        guest.sees(text)
    assert not guest.was_sent("units_sold") and not guest.was_sent(
        workspace.classroom.rules().host_key
    )


def test_a_lesson_from_the_links_to_the_board_across_a_restart(arrive, shared, workspace):
    host, ann = arrive(shared.host), arrive(shared.join, MARKUP[:45])
    host.sees("Not started")
    assert "host=" not in host.page.url
    host.button("Set the task").click()
    ann.button("Play it").click()
    ann.ask(f"What do you mean by most popular? {MARKUP}")
    row = host.page.locator(".bp-class tbody tr")
    expect(row).to_contain_text(f"most popular? {MARKUP}")
    assert row.locator("img").count() == 0
    shared.process.kill()
    shared.process.wait()
    shared.start()
    ann.page.reload()
    ann.submit(workspace.dataset("demo").task("cafe_1").sol_sql[0])
    ann.sees("follow-up")
    host.page.reload()
    expect(row).to_contain_text("Phase 2")
    row.get_by_role("link").click()
    host.sees("Watching")
    visit(ann, "")
    ann.sees("Resume it")


def test_the_host_opens_the_gold_for_annotating_and_signs_a_guest_out(
    arrive, shared, workspace, name
):
    host, guest = arrive(f"{shared.host}&view=Access"), arrive(shared.join, name)
    twin = arrive(shared.join)
    twin.page.get_by_role("textbox", name="Your name").fill(name.upper())
    twin.button("Join").click()
    twin.sees("already")
    visit(guest, "Annotate?as=Teacher")
    guest.sees("The host keeps the gold hidden")
    host.page.get_by_text("See gold and hidden knowledge").click()
    expect(host.page.get_by_role("switch", name="See gold")).to_be_checked()
    host.settles()
    visit(guest, "Annotate?as=Teacher&task=cafe/cafe_1")
    guest.sees("units_sold")
    guest.sees(f"As {name}")
    (own,) = (each for each in workspace.classroom.guests() if each.name == name)
    twin.page.goto(f"{shared.url}/?guest={own.key}")
    twin.sees(f"Joined as {name}")
    guest.button("Leave").click()
    guest.button("Yes, leave").click()
    guest.sees("This birdplay is for one class")
    expect(guest.page.locator(".st-key-unseen-pass")).to_be_attached()
    guest.page.wait_for_function("!/birdplay-\\d+=\\w/.test(document.cookie)")
    guest.page.goto(shared.join)
    guest.sees("Join the class")
    host.button("Sign everybody out").click()
    host.sees("Make them a new link")
    twin.page.get_by_role("link", name="SQL").click()
    twin.sees("This birdplay is for one class")


def test_streamlit_run_on_another_address_asks_for_a_link_too(browser, workspace):
    class Bare(App):
        def command(self):
            options = [
                "--server.address=127.0.0.2",
                f"--server.port={self._port}",
                "--server.headless=true",
            ]
            return [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", *options]

    (app := Bare(workspace.home, address="127.0.0.2")).start(stdout=subprocess.PIPE, text=True)
    try:
        with browser.new_context() as context:
            visit(person := Player(context.new_page(), app), "Set-up")
            person.sees("This birdplay is for one class")
            link = next(
                line for line in app.process.stdout if line.startswith("Host link")
            ).split()[-1]
            person.page.goto(link)
            person.sees("Set the task")
    finally:
        app.stop()
        app.process.stdout.close()
