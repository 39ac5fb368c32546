import re
import subprocess
from datetime import timedelta

import pytest

from birdplay.session.assignment import now
from tests.browser.conftest import SCREEN, App, Bare, Player
from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.browser.test_play import MARKUP
from tests.browser.test_seats import choose, exactly
from tests.support import ROOT, task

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
def arrive(visitor, shared, workspace):
    """Each person has a browser of their own. With a name, they join."""

    def arrive_(link, name=None):
        person = visitor(shared)
        person.page.goto(link)
        if name:
            person.page.get_by_role("textbox", name="Your name").fill(name)
            person.button("Join").click()
            person.sees("Joined as")
        if name or link.startswith(shared.host):
            person.keeps_pass()
        return person

    yield arrive_
    workspace.classroom.allow(gold=False, model_calls=0)
    for each in workspace.classroom.assignments():
        workspace.classroom.remove_assignment(each)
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
    host.button("QR code").click()
    expect(host.page.get_by_test_id("stPopoverBody").locator("img")).to_be_visible()
    host.page.keyboard.press("Escape")
    assert "host=" not in host.page.url
    host.button("Set the task").click()
    ann.button("Play it").click()
    ann.ask(f"What do you mean by most popular? {MARKUP}")
    row = host.page.locator(".bp-class tbody tr", has_text=MARKUP[:45])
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
    guest.page.wait_for_function("!/birdplay-\\d+=\\w/.test(document.cookie)")
    guest.page.goto(shared.join)
    guest.sees("Join the class")
    twin.sees("You have been signed out")  # Every page looks for news, and so finds out.
    host.button("Sign everybody out").click()
    host.button("Yes, sign them all out").click()
    host.sees("Make them a new link")


def test_the_board_keeps_results_and_a_signed_out_tab_is_told(
    arrive, shared, workspace, add_dataset, name
):
    workspace.classroom.assign(dataset := add_dataset(task()), "t1", "a", 3)
    host, ann = arrive(shared.host), arrive(shared.join, name)
    row = host.page.locator(".bp-class tbody tr", has_text=name)
    ann.button("Play it").click()
    ann.submit("SELECT name FROM items")
    ann.sees("Solved")
    ann.page.get_by_role("link", name="Home").click()
    ann.sees("Your best reward, 0.7")
    ann.button("Try again").click()
    expect(row).to_contain_text(re.compile("Solved.*try 1 of 2.*trying again.*0.7"))
    host.button("End it").click()
    host.sees("Set the task")
    expect(row).to_contain_text("Solved")
    choose(host, "Dataset", dataset)
    expect(host.page.get_by_role("combobox", name="Task")).to_have_value(re.compile("^t1"))
    host.button("Set the task").click()
    host.sees("The class’s task is")
    expect(row).to_contain_text("Solved")
    host.page.get_by_role("tab", name="Access").click()
    host.button("Sign everybody out").click()
    host.button("Yes, sign them all out").click()
    host.sees("Make them a new link")
    ann.sees("You have been signed out")
    host.page.get_by_role("tab", name="Board").click()
    expect(row).to_contain_text(re.compile("signed out.*Solved"))


def test_homework_from_the_form_to_another_device_and_its_closing(
    arrive, browser, shared, workspace, add_dataset, name
):
    room, dataset = workspace.classroom, add_dataset(task(), task("t2", "SELECT id FROM items"))
    ann = arrive(shared.join, name)
    code = ann.page.locator("#code").text_content()
    with (
        browser.new_context(**SCREEN, timezone_id="Asia/Tokyo") as east,
        browser.new_context(**SCREEN, timezone_id="Asia/Dubai") as west,
    ):
        (host := Player(east.new_page(), shared)).page.goto(f"{shared.host}&view=Assignments")
        host.button("New assignment").click()
        host.page.get_by_role("textbox", name="Name").fill(title := MARKUP[:44])
        choose(host, "Dataset", dataset)
        for place, each in enumerate(("t2", "t1"), 1):
            host.settles()
            choose(host, "Add a task", f"{each}: Show me the things.")
            host.sees(f"{place}. {each}")
        host.page.get_by_text("Allow hints").click()
        host.button("Set the assignment").click()
        ann.sees(f"The host has set “{title}”")
        host.sees("23:59 JST")
        ann.button("Start").click()
        ann.submit("SELECT price FROM items")
        ann.button("Take a hint").click()
        ann.sees("Look at the SELECT list")
        ann.button("Give up").click()
        ann.button("Yes, give up").click()
        ann.sees("appear here when")
        assert not (ann.was_sent("SELECT id") or ann.was_sent("List the name of every"))
        (phone := Player(west.new_page(), shared)).page.goto(shared.url)
        phone.page.get_by_text("Come back with your code").click()
        phone.page.get_by_role("textbox", name="The name that").fill(name)
        phone.page.get_by_role("textbox", name="Your code").fill(code.upper())
        exactly(phone, "Come back").click()
        phone.sees("18:59 UTC+04")
        phone.sees("1 of 2 done")
        phone.button("Continue").click()
        phone.sees(f"{dataset} · t1")
        room.open_assignment(title, closes=now() + timedelta(seconds=1))
        phone.sees("later moves do not count")
    ann.sees("List the name of every item.")


def test_a_tab_that_held_the_old_host_link_cannot_take_the_new_one(arrive, shared, workspace):
    room = workspace.classroom
    host = arrive(f"{shared.host}&view=Access")
    host.sees("Renew both links")
    before, renewed = room.rules(), room.renew_links()
    try:
        host.button("Renew both links").click()
        host.sees("You have been signed out")
        assert room.rules() == renewed
    finally:
        room.stored.change(lambda _: before)


def test_each_of_a_pair_resumes_their_own_seat(arrive, shared, workspace, name):
    workspace.classroom.allow(gold=True)
    user, agent = arrive(shared.join, f"{name} U"), arrive(shared.join, f"{name} A")
    visit(user, "Play?search=chalkboard&user-seat=A+person")
    exactly(user, "Play").click()
    user.sees("One link for each seat")
    agent.page.goto(link := user.page.locator("pre code").first.text_content())
    agent.ask("How many are the most popular?")
    user.page.get_by_role("link", name="Take the agent’s seat").click()
    user.sees(f"{name} A has the agent’s seat")
    user.page.go_back()
    user.page.get_by_role("link", name="Take the user’s seat").click()
    user.sees("Your turn")
    for person, own in ((user, "Secret brief"), (agent, "Give up")):
        visit(person, "").get_by_role("link", name="Resume").click()
        person.sees(own)
    user.page.goto(link.partition("&")[0])
    user.sees("Secret brief")
    rows = arrive(shared.host).page.locator(".bp-class tbody tr")
    expect(rows.filter(has_text=f"agent, with {name} U")).to_contain_text("How many")
    expect(rows.filter(has_text=f"User for {name} A")).not_to_contain_text("How many")


def test_streamlit_run_on_another_address_asks_for_a_link_too(browser, workspace):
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
