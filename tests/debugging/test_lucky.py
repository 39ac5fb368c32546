import re
import threading
from pathlib import Path

import pytest

from birdplay.db.snapshot import Snapshot
from birdplay.debugging.lucky import search
from birdplay.debugging.lucky.search import find_witness
from birdplay.debugging.lucky.witness import Witness
from birdplay.errors import CancelledError
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.tasks.task import Task
from tests.support import python_test, task

FOLDER = Path(__file__).with_name("lucky")
ENGINES = ("postgres", "sqlite")
SCHOOL = (FOLDER / "school.sql").read_text()
OVER_60, FROM_60 = (f"SELECT count(*) FROM members WHERE age {sign} 60" for sign in (">", ">="))
ONLY_POSTGRES = """
CREATE TYPE mood AS ENUM ('low', 'high');
CREATE TABLE probes (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "Mood" mood NOT NULL, facts jsonb,
    size integer NOT NULL, twice integer GENERATED ALWAYS AS (size * 2) STORED);
INSERT INTO probes ("Mood", facts, size) VALUES ('low', '{"heat": {"top": 9}}', 1), ('high', NULL, 2);
"""
ONLY_SQLITE = """
CREATE TABLE "order" ("the key" text PRIMARY KEY, size integer, image blob,
                      lost text REFERENCES notes (body)) WITHOUT ROWID;
INSERT INTO "order" VALUES ('it''s', 1, x'00ff', 'late');
"""


def cases(name):
    found = re.findall(r"\n\n-- (.+?)(?:: (\d+))?\n(.+);\n(.+);", (FOLDER / name).read_text())
    for title, most, gold, answer in found:
        options = title.split(", ")
        for engine in [each for each in ENGINES if each in options] or ENGINES:
            yield pytest.param(
                engine, options, gold, answer, int(most or 0), id=f"{engine}-{title}"
            )


@pytest.fixture(scope="module")
def phase_of(workspace, add_dataset, add_sqlite):
    names = {
        "postgres": add_dataset(task(), dumps={"school.sql": SCHOOL + ONLY_POSTGRES}),
        "sqlite": add_sqlite(task(), script=SCHOOL + ONLY_SQLITE),
    }

    def phase_of(engine, gold, options=(), **fields):
        rule = next((each for each in ("interact", "bird_ex", "spider") if each in options), "")
        if "tested" in options:
            fields |= {"category": "Management", "test_cases": [python_test("pass")]}
        fields |= {"scoring": rule, "conditions": {"order": "ordered" in options}}
        database = workspace.dataset(names[engine]).find_database("shop")
        return PhaseSetup.first(database, Task.model_validate(task(gold=gold, **fields)))

    return phase_of


def reproduces(workspace, setup, answer, witness):
    """On a copy in which the engine itself enforces the foreign keys."""
    runtime = workspace._runtime
    limits = runtime.grader.limits(None)
    table = re.match(r"(?:UPDATE|DELETE FROM|INSERT INTO) (\w+)", answer)
    enforce = ["PRAGMA foreign_keys = ON"] * bool(setup.database.sqlite)
    results = []
    with runtime.sandboxes.open(setup.database) as snapshot, snapshot.clone() as copy:
        assert not copy.run([*enforce, *witness.statements], limits).error
        for sql in (answer, *setup.phase.gold):
            left = f"; SELECT * FROM {table[1]} ORDER BY 1" if table else ""
            left = "; SELECT * FROM elders" if sql.startswith("CREATE") else left
            results.append(copy.execute(f"BEGIN; {sql}{left}", limits))
            copy.execute("ROLLBACK", limits)
    for result, shown in zip(results, (witness.answer, witness.gold), strict=True):
        assert (result.error, len(result.rows)) == (None, shown.row_count)
    return not setup.rule.matches(*results, setup.phase, lambda: None)


@pytest.mark.parametrize(("engine", "options", "gold", "answer", "most"), [*cases("lucky.sql")])
def test_a_lucky_pass_has_a_small_witness(workspace, phase_of, engine, options, gold, answer, most):
    setup = phase_of(engine, gold, options)
    witness = find_witness(workspace._runtime, setup, [answer])
    assert witness
    assert len(witness.changes) <= most
    assert reproduces(workspace, setup, answer, witness)


@pytest.mark.parametrize(("engine", "options", "gold", "answer", "_"), [*cases("equivalent.sql")])
def test_an_equivalent_query_has_none(
    workspace, phase_of, monkeypatch, engine, options, gold, answer, _
):
    """The likeliest changes are tried first, and the rest would only slow the suite."""
    monkeypatch.setattr(search, "MAX_WITNESS_TRIES", 25 if engine == "postgres" else 70)
    assert find_witness(workspace._runtime, phase_of(engine, gold, options), [answer]) is None


@pytest.mark.parametrize("engine", ENGINES)
def test_a_witness_is_the_same_each_time_and_leaves_the_data(workspace, phase_of, engine):
    setup, runtime = phase_of(engine, OVER_60), workspace._runtime
    witness = find_witness(runtime, setup, [FROM_60])
    assert witness.statements == ("UPDATE members SET age = 60 WHERE id = 2",)
    assert witness.sentence == (
        "If the row of `members` with `id` 2 had `age` 60, it would return 2 and the gold 1."
    )
    assert witness.changes[0].changed_columns == ("age",)
    assert (witness.answer.rows, witness.gold.rows) == ((("2",),), (("1",),))
    assert Witness.model_validate_json(witness.model_dump_json()) == witness
    assert find_witness(runtime, setup, [FROM_60]) == witness
    assert runtime.grader.grade(setup, [FROM_60]).passed


def test_the_golds_own_text_makes_no_copy(workspace, phase_of, monkeypatch):
    monkeypatch.setattr(Snapshot, "clone", None)
    for answer in (
        "select COUNT(*)\nfrom Members where age>60; -- the same",
        "SELECT count(*) FROM members AS m WHERE m.age > 60",
    ):
        assert find_witness(workspace._runtime, phase_of("sqlite", OVER_60), [answer]) is None


@pytest.mark.parametrize(
    "answer", ["SELECT 99", "SELECT nothing FROM nowhere", "SELEC", "", "DROP TABLE visits"]
)
def test_an_answer_that_fails_is_not_lucky(workspace, phase_of, answer):
    assert find_witness(workspace._runtime, phase_of("sqlite", OVER_60), [answer]) is None


def test_the_search_starts_after_the_tasks_preparation(workspace, phase_of):
    setup = phase_of("sqlite", OVER_60, preprocess_sql=["UPDATE members SET age = 1 WHERE id = 2"])
    assert find_witness(workspace._runtime, setup, [FROM_60]).changes[0].before[1] == "Di"


def test_a_cancel_raises_and_the_time_limit_gives_nothing(workspace, phase_of, monkeypatch):
    setup, cancel = phase_of("sqlite", OVER_60), threading.Event()
    assert find_witness(workspace._runtime, setup, [FROM_60], cancel)
    cancel.set()
    with pytest.raises(CancelledError):
        find_witness(workspace._runtime, setup, [FROM_60], cancel)
    monkeypatch.setattr(search, "MAX_WITNESS_SECONDS", 0)
    assert find_witness(workspace._runtime, setup, [FROM_60]) is None


def test_a_member_of_json_is_changed_within_it(workspace, phase_of):
    gold = "SELECT id FROM probes WHERE (facts -> 'heat' ->> 'top')::int > 5"
    witness = find_witness(
        workspace._runtime, phase_of("postgres", gold), [gold.replace("> 5", ">= 5")]
    )
    assert witness.statements == (
        """UPDATE probes SET facts = '{"heat": {"top": 5}}' WHERE id = 1""",
    )
    assert "had `facts.heat.top` 5," in witness.sentence


def test_a_new_row_keeps_to_enums_identities_and_generated_columns(workspace, phase_of):
    setup, answer = phase_of("postgres", "SELECT 2"), "SELECT count(*) FROM probes"
    witness = find_witness(workspace._runtime, setup, [answer])
    assert witness.statements[0].startswith('INSERT INTO probes (id, "Mood", facts, size) OVERRI')
    assert reproduces(workspace, setup, answer, witness)


def test_odd_names_and_a_badly_declared_key_do_not_stop_it(workspace, phase_of):
    setup = phase_of("sqlite", 'SELECT image FROM "order" WHERE size < 5')
    witness = find_witness(workspace._runtime, setup, ['SELECT image FROM "order" WHERE size <= 5'])
    assert witness.statements == ("""UPDATE "order" SET size = 5 WHERE "the key" = 'it''s'""",)


def test_the_club_members_nobody_of_whom_is_60(workspace, data):
    workspace.import_dataset(data / "brought/club", "lucky_club")
    dataset = workspace.dataset("lucky_club")
    setup = PhaseSetup.first(dataset.find_database("club"), dataset.task("0"))
    assert find_witness(workspace._runtime, setup, [FROM_60]).changes[0].after[2] == "60"
