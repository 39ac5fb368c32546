from tests.browser.expectations import expect
from tests.importing.test_answers import written
from tests.support import task

RIGHT = "SELECT name FROM items"


def test_a_folder_is_marked_into_the_gradebook_with_no_class_connected(
    host, workspace, add_dataset, name, tmp_path
):
    room, page, dataset = workspace.classroom, host.page, add_dataset(task("t1"), task("t2"))
    week = room.create_assignment("<i>Week</i>", [(dataset, "t1"), (dataset, "t2")])
    member = room.join(room.rules().join_key, name)
    files = {f"{name} Lee/t1.sql": f"{RIGHT} -- <b>mine</b>", f"{name} Lee/t2.pdf": "x"}
    files |= {f"<u>{name}x/t1.sql": "SELECT 1"}
    try:
        page.goto(f"{host.app.url}/Class?view=Hand+in&of={week.id}")
        host.sees("Mark answer files")
        page.locator("input[webkitdirectory]").set_input_files(written(tmp_path, files))
        expect(page.get_by_test_id("stFileChip")).to_have_count(3)
        expect(page.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)
        host.button("Match the files").click()
        host.sees("must be plain text")
        page.get_by_role("combobox", name="perhaps").click()
        page.get_by_role("option", name=name, exact=True).click()
        host.sees("1 of them new")
        assert room.gradebook(week).mark(name, "t1").best is None
        host.button("Mark 2 answers").click()
        page.get_by_role("link", name="Open the gradebook").click()
        expect(page.locator(".bp-grades tbody th").first).to_have_text(f"<u>{name}x")
        host.button("Export CSV").click()
        with page.expect_download() as download:
            host.button("For Moodle").click()
        assert f'"{name}",0.7,,0.7' in download.value.path().read_text("utf-8")
        page.keyboard.press("Escape")
        page.locator(".bp-grades a", has_text="0.7").click()
        host.sees("Handed in as")
        page.reload()
        expect(page.locator(".bp-block")).to_have_text(f"{RIGHT} -- <b>mine</b>")
        page.get_by_role("tab", name="Summary").click()
        expect(page.locator(".bp-projector")).to_contain_text("1 of 2")
        expect(page.locator(".bp-projector")).not_to_contain_text(member.name)
        page.get_by_role("tab", name="Hand in").click()
        host.button("Undo").click()
        host.button("Undo this marking").click()
        expect(page.get_by_text("Marked so far")).to_have_count(0)
        assert room.gradebook(week).mark(name, "t1").best is None
    finally:
        room.remove_assignment(week)
        for each in room.guests():
            room.sign_out(each)
