"""An app that is not shared: what anybody at this computer may do, and what takes the link."""

import re
import stat
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests.browser.conftest import App, Bare, Player
from tests.browser.expectations import expect
from tests.browser.test_debug_and_dashboard import visit
from tests.support import environment, eventually, write_sqlite


def test_without_the_link_one_uploads_but_names_no_path_server_or_trust(
    player, workspace, tmp_path, name
):
    page = visit(player, "Set-up?host=guess")
    player.sees("no longer valid")
    expect(page.get_by_role("textbox", name="Address").first).to_be_disabled()
    page.get_by_role("tab", name="Datasets").click()
    expect(page.get_by_role("checkbox", name="Trust its test cases")).to_be_disabled()
    page.locator("input[type=file]").first.set_input_files(write_sqlite(tmp_path / "fruit.db"))
    page.get_by_role("textbox", name="Name").fill(name)
    player.sees("fruit.db")
    player.button("Import").click()
    player.sees("fruit: 1 table, 3 rows")
    with page.expect_download() as download:
        page.locator(f".st-key-dataset-{name}").get_by_role("button", name="Export").click()
    assert download.value.path().stat().st_size
    for way in ("path", "server"):
        page.get_by_text(f"A {way}", exact=True).click()
        player.sees(f"Naming a {way} for birdplay to read takes the host link")
        expect(page.get_by_role("textbox")).to_have_count(0)
    visit(player, "Class")
    player.sees("Only this computer")
    assert not player.was_sent(workspace.classroom.rules().host_key)


def test_a_guests_old_link_is_not_the_hosts(player, workspace, name):
    guest = (room := workspace.classroom).join(room.rules().join_key, name)
    visit(player, f"Set-up?guest={guest.key}")
    player.sees("takes the host link")
    room.sign_out(guest)


def test_another_name_for_this_computer_takes_the_link(browser, workspace):
    (app := Bare(workspace.home)).start()
    try:
        with browser.new_context() as context:
            person = Player(context.new_page(), app)
            person.page.goto(app.url.replace("127.0.0.1", "other.localhost"))
            person.sees("under another name than localhost")
            assert not person.was_sent("Play a first task")
    finally:
        app.stop()


def test_streamlit_run_prints_the_link_once_when_it_is_first_needed(browser, workspace, tmp_path):
    with (log := tmp_path / "out").open("w") as out:
        (app := Bare(workspace.home)).start(stdout=out)
    try:
        with browser.new_context() as context:
            visit(person := Player(context.new_page(), app), "")
            person.sees("Play a first task")
            assert "host=" not in log.read_text()
            for path in ("Set-up", "Set-up?tab=Datasets"):
                visit(person, path)
                person.sees("takes the host link")
            (link,) = re.findall(r"Host link.*: (http\S+)", log.read_text())
            person.page.goto(link)
            person.keeps_pass()
            visit(person, "Set-up?tab=Datasets")
            expect(person.page.get_by_role("textbox", name="Folder or file")).to_be_enabled()
    finally:
        app.stop()


def test_birdplay_opens_the_browser_as_the_host_with_no_secret_on_its_command_line(
    browser, workspace, tmp_path
):
    class Opening(App):
        def command(self):
            return [each for each in super().command() if each != "--no-browser"]

    (opener := tmp_path / "opener").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/opened\n')
    opener.chmod(0o700)
    settings = environment(workspace.home) | {"BROWSER": str(opener), "DISPLAY": ":none"}
    (app := Opening(workspace.home)).start(env=settings)
    try:
        opened = tmp_path / "opened"
        link = eventually(lambda: opened.exists() and opened.read_text().strip())
        assert workspace.classroom.rules().host_key not in link
        assert stat.S_IMODE(Path(unquote(urlsplit(link).path)).stat().st_mode) == 0o600
        with browser.new_context() as context:
            (person := Player(context.new_page(), app)).page.goto(link)
            person.sees("Play a first task")
            person.page.get_by_role("link", name="Set-up").click()
            expect(person.page.get_by_role("textbox", name="Address").first).to_be_enabled()
            assert "host=" not in person.page.url
    finally:
        app.stop()


def test_two_browsers_on_one_computer_each_resume_their_own_seat(player, other, workspace):
    session = workspace.start_session("demo", "cafe_1", user="person")
    for person, seat, own in ((player, "user", "Secret brief"), (other, "agent", "Give up")):
        visit(person, "").get_by_role("link", name="Resume").first.click()
        person.page.get_by_role("link", name=f"Take the {seat}’s seat").click()
        person.sees(own)
        person.page.wait_for_function(f"document.cookie.includes('{session.id}')")
        visit(person, "").get_by_role("link", name="Resume").first.click()
        person.sees(own)
    session.end()
