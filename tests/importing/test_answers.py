import zipfile

import pytest

from birdplay.errors import InputError
from birdplay.importing.answers import folder
from birdplay.importing.answers.folder import read_answers
from birdplay.importing.answers.students import Roster
from birdplay.importing.answers.task_names import TaskNames

TASKS = ["cafe_3", "cafe_1", "cafe_10"]
CLASS = ["Ann Lee", "José Núñez", "Bo", "007", "Student 1"]
Q, R = "SELECT 1", "SELECT 2"


def written(root, files):
    for name, content in files.items():
        (path := root / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root / "in"


def read(path, tasks=TASKS, members=CLASS, **chosen):
    roster = Roster(members, "Week one")
    answers, _, left_out = read_answers(path, TaskNames(tasks, ["zoo_1"]), roster).matched(
        roster, chosen
    )
    return [(e.student, tasks[e.task], e.phase, e.sql) for e in answers], dict(left_out)


@pytest.mark.parametrize(
    ("name", "student", "task", "phase"),
    [
        ("Ann Lee/cafe_3.sql", "Ann Lee", "cafe_3", 1),
        ("Week one/LEE, ann/CAFE-03.SQL", "Ann Lee", "cafe_3", 1),
        ("cafe_1/ann.lee.sql", "Ann Lee", "cafe_1", 1),
        ("Ann_Lee_cafe_10.sql.txt", "Ann Lee", "cafe_10", 1),
        ("cafe1_Bo (1).sql", "Bo", "cafe_1", 1),
        ("Bo/hw2/final_cafe_1.sql", "Bo", "cafe_1", 1),
        ("group A/Bo_cafe_3_followup.sql", "Bo", "cafe_3", 2),
        ("Bo/cafe_3_2.sql", "Bo", "cafe_3", 2),
        ("Bo/cafe_3b.sql", "Bo", "cafe_3", 2),
        ("Bo/cafe_3 phase 1.sql", "Bo", "cafe_3", 1),
        ("eli.ross_week1_cafe_3_v2.SQL", "eli.ross", "cafe_3", 1),
        ("Copy of Lee Ann cafe_3 revised.sql", "Ann Lee", "cafe_3", 1),
        ("Bo/task2.sql", "Bo", "cafe_1", 1),
        ("Bo/3.sql", "Bo", "cafe_10", 1),
        ("Bo_Q1 follow-up.txt", "Bo", "cafe_3", 2),
        ("Student 1_cafe_3.sql", "Student 1", "cafe_3", 1),
        ("cafe_3_Fu Wei.sql", "Fu Wei", "cafe_3", 1),
        ("007_cafe_3.sql", "007", "cafe_3", 1),
        ("7_cafe_3.sql", "7", "cafe_3", 1),
        ("Ann Lee 20231234_cafe_3.sql", "Ann Lee", "cafe_3", 1),
        ("Jose\u0301 Nunez/cafe_3.sql", "José Núñez", "cafe_3", 1),
        ("Zoë O'Neil_cafe_3.sql", "Zoë O'Neil", "cafe_3", 1),
        ("李明_cafe_3.sql", "李明", "cafe_3", 1),
        ("Ann Lee_5176_assignsubmission_file_/mine_cafe_3.sql", "Ann Lee", "cafe_3", 1),
        ("Ann Lee_5176_assignsubmission_file_cafe_1.sql", "Ann Lee", "cafe_1", 1),
        ("leeann_340934_208490284_cafe_3-1.sql", "Ann Lee", "cafe_3", 1),
        ("nunezjose_LATE_3409_2084_cafe_3-2.sql", "José Núñez", "cafe_3", 1),
    ],
)
def test_a_path_says_whose_answer_it_is_and_to_what(tmp_path, name, student, task, phase):
    path = written(tmp_path, {name: Q, "Zed/cafe_1.sql": R})
    answers, left_out = read(path)
    answers.remove(("Zed", "cafe_1", 1, R))
    assert (answers, left_out) == ([(student, task, phase, Q)], {})


@pytest.mark.parametrize(
    "text",
    [
        f"-- cafe_3\n{Q}\n-- follow-up\n{R}\n\n-- cafe_1\n{Q}\n-- cafe_10\n-- no idea\n",
        f"/* CAFE 3 */\r\n{Q}\r\n/* Follow-up to cafe_3 */\r\n{R}\r\n--Task 2: popular\r\n{Q}",
        f"# Mine\n## Task 1: cafe_3\nI think:\n```sql\n{Q}\n```\n```text\n1\n```\n"
        f"### Follow-up\n```\n{R}\n```\n**cafe_1**\n~~~SQL\n{Q}\n~~~\nThanks!",
        f"```sql\n-- cafe_3\n{Q}\n-- cafe_3 (phase 2)\n{R}\n-- cafe_1\n{Q}\n```",
        f"cafe_3:\n{Q}\n\nFollow-up:\n{R}\n\ncafe_1\n{Q}",
        f"-- cafe/cafe_3\n-- Q2 2025 only\n{Q}\n-- follow up\n{R}\n-- cafe_1 popular items\n{Q}",
        f"-- 1.\n{Q}\n-- 1b\n{R}\n-- 2)\n{Q}",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_file_holds_several_answers_under_headings(tmp_path, text, encoding):
    answers, left_out = read(written(tmp_path, {"Student 1.sql": text.encode(encoding)}))
    expected = [("cafe_3", 1, Q), ("cafe_3", 2, R), ("cafe_1", 1, Q)]
    assert (answers, left_out) == ([("Student 1", *each) for each in expected], {})


PAID = "SELECT a\nFROM t WHERE b = 'paid';"


@pytest.mark.parametrize(
    "text",
    [
        PAID.replace(" ", "\xa0"),
        PAID.replace("'paid'", "‘paid’"),
        f"Hi Dr Wu,\n\nHere's my answer:\n\n{PAID}\n\nThanks, Bo",
        f"USE cafe;\n{PAID}",
        f"\\c cafe\n{PAID}",
        "cafe=# SELECT a\ncafe-# FROM t WHERE b = 'paid';\n a | set\n---+----\n 1 | 2\n(1 row)",
    ],
)
def test_sql_is_taken_out_of_what_was_pasted_with_it(tmp_path, text):
    path = written(tmp_path, {"Bo_cafe_3.txt": text})
    assert read(path) == ([("Bo", "cafe_3", 1, PAID)], {})
    (warning,) = read_answers(path, TaskNames(TASKS), Roster(CLASS)).warnings
    assert warning.startswith("Bo_cafe_3.txt: its SQL was taken without")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 'it’s\xa0so' -- it’s\xa0so",
        "SELEC a FROM (\nSELECT 1 AS a) t",
        "SELECT a FROM t;\nORDER BY a",
        "BEGIN;\nDELETE FROM t;\nROLLBACK",
        "CREATE VIEW v AS SELECT 1;\nSELECT 2",
    ],
)
def test_a_students_own_sql_is_never_mended(tmp_path, sql):
    assert read(written(tmp_path, {"Bo_cafe_3.sql": sql}))[0] == [("Bo", "cafe_3", 1, sql)]


def test_numbered_headings_need_not_be_written_alike(tmp_path):
    text = f"-- Question 1\n{Q}\n\n2.\n{R}\n\n-- 3)\n{Q}"
    answers, _ = read(written(tmp_path, {"Bo.sql": text}))
    assert [each[1::2] for each in answers] == [("cafe_3", Q), ("cafe_1", R), ("cafe_10", Q)]


def test_a_comment_or_a_name_inside_a_query_is_no_heading(tmp_path):
    sql = f"-- {'1' * 99} x cafe_1\n-- 1. count them\nSELECT\n-- cafe_1 had this too\nq2\nFROM t\n-- like in cafe_1\nWHERE x"
    answers, _ = read(written(tmp_path, {"Bo_cafe_3.sql": sql, "Ann Lee.sql": f"-- cafe_3\n{sql}"}))
    assert answers == [(each, "cafe_3", 1, sql) for each in ("Ann Lee", "Bo")]


def test_a_files_name_overrules_a_number_in_it(tmp_path):
    path = written(tmp_path, {"Bo_cafe_3.sql": f"-- Task 3\n{Q}\n-- Task 3 follow-up\n{R}"})
    assert read(path) == ([("Bo", "cafe_3", 1, Q), ("Bo", "cafe_3", 2, R)], {})


def test_with_one_task_or_numbered_ids_a_name_is_enough(tmp_path):
    path = written(tmp_path / "a", {"Student 1.sql": Q, "answers.sql": f"-- Name: Bo\n{R}"})
    assert [each[0] for each in read(path, ["cafe_3"])[0]] == ["Bo", "Student 1"]
    path = written(tmp_path / "b", {"Bo_2.sql": Q, "007.sql": f"-- 1500\n{R}"})
    assert read(path, ["2", "1500"]) == ([("007", "1500", 1, R), ("Bo", "2", 1, Q)], {})
    path = written(tmp_path / "c", {"Bo.sql": f"-- 5\n{Q}\n-- 6\n{Q}\n-- cafe_3\n{R}"})
    assert read(path, ["5", "cafe_3"]) == (
        [("Bo", "5", 1, Q), ("Bo", "cafe_3", 1, R)],
        {"Bo.sql, line 3": "6 is not a task of this assignment."},
    )


def test_what_cannot_be_used_is_left_out_with_its_reason(tmp_path):
    files = {
        "Bo/cafe_2.sql": "cafe_2 is not a task of this assignment",
        "Bo/zoo 7.sql": "zoo 7 is not a task",
        "Bo/notes.sql": "names no task",
        "Bo/cafe_1.docx": "plain text",
        "Bo/cafe_1.zip": "cannot be unpacked",
        "cafe_1.sql": "does not say whose",
        "Bo/cafe_3.sql": "Bo has 2 answers to cafe_3, which differ",
        "Bo/cafe_3 copy.sql": "which differ",
        "Bo/cafe_10.sql": "no SQL",
        "Ann Lee/cafe_1.sql": "not a text file",
    }
    content = {name: f"SELECT {n}" for n, name in enumerate(files)}
    content |= {"Bo/cafe_10.sql": "-- sorry", "Ann Lee/cafe_1.sql": b"SELECT 1 FROM t\0"}
    litter = dict.fromkeys(["__MACOSX/Bo/._cafe_1.sql", ".DS_Store", "Bo/Thumbs.db"], b"\0")
    answers, left_out = read(written(tmp_path, content | litter))
    assert not answers and left_out.keys() == files.keys()
    assert all(reason in left_out[name] for name, reason in files.items())


def test_namesakes_are_never_merged_and_spellings_are(tmp_path):
    files = {f"Ann Lee_{id_}_assignsubmission_file_/cafe_3.sql": Q for id_ in (11, 12)}
    files |= {"Cy Do_cafe_3.sql": Q, "do_cy_cafe_1.sql": Q, "JOSE_cafe_1.sql": Q}
    path, members = written(tmp_path, files), ["Ann Lee", "José", "Josè"]
    answers, left_out = read(path, members=members)
    assert [each[0] for each in answers] == ["Ann Lee 11", "Ann Lee 12", "Cy Do", "Cy Do"]
    assert left_out == {"JOSE_cafe_1.sql": "JOSE could be Josè or José."}
    answers, _ = read(path, members=members, **{"Ann Lee 12": "ann lee", "JOSE": "José"})
    assert [each[0] for each in answers] == ["Ann Lee", "Ann Lee 11", "Cy Do", "Cy Do", "José"]
    with pytest.raises(InputError, match="Did you mean Cy Do"):
        read(path, **{"Cy Doe": "Bo"})


def test_a_course_systems_zip_is_read_with_the_zips_inside_it(tmp_path):
    with zipfile.ZipFile(inner := tmp_path / "inner.zip", "w") as archive:
        archive.writestr("work/cafe_1.sql", Q)
    with zipfile.ZipFile(path := tmp_path / "SQL101-Week one-77.zip", "w") as archive:
        archive.write(inner, "Bo_1_assignsubmission_file_/mine.zip")
        archive.writestr(
            "Ann Lee_2_assignsubmission_onlinetext_/onlinetext.html",
            "<html><head><title>x</title></head><body><p>-- cafe_3</p><p>SELECT&nbsp;1 &lt; 2</p>",
        )
        archive.writestr("Zoë".encode().decode("cp437") + "\\cafe_3.sql", R)
    assert read(path) == (
        [("Ann Lee", "cafe_3", 1, "SELECT 1 < 2"), ("Bo", "cafe_1", 1, Q), ("Zoë", "cafe_3", 1, R)],
        {},
    )


def test_too_many_files_or_none_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no files"):
        read(tmp_path)
    monkeypatch.setattr(folder, "MAX_ANSWER_FILES", 1)
    with pytest.raises(InputError, match="over 1 files"):
        read(written(tmp_path, {"Bo_cafe_1.sql": Q, "Bo_cafe_3.sql": Q}))
