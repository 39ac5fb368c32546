"""What SmolLM2-1.7B-Instruct really replied about a climbing gym, and other slips of those kinds."""

import json
from functools import partial
from pathlib import Path

import pytest

from birdplay.db.catalog import Table, TableColumn
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.solvers.chase.synthetic import read_examples
from birdplay.solvers.chess import tester
from birdplay.solvers.din import replies as din
from birdplay.solvers.mac import selection as mac
from birdplay.solvers.stages import selection
from birdplay.solvers.stages.choice import read_pick
from birdplay.solvers.stages.replies import read_keywords, read_query
from tests.pipelines.ensembles import sql

_STORED = Path(__file__).with_name("smollm2_replies.json").read_text(encoding="utf-8")
REAL = {name: Reply(**each) for name, each in json.loads(_STORED).items()}
GYM = [
    Table("main", name, name, False, tuple(TableColumn(c, "", True, False, None, c) for c in own))
    for name, own in [
        ("climbers", ("climber_id", "name", "city", "age", "level", "joined", "coach")),
        ("visits", ("visit_id", "climber_id", "wall", "minutes", "price", "status", "month")),
    ]
]
LOOP = "What is the name of the climber who paid for a paid visit?"


def flat(kept):
    return " ".join(f"{table[0]}.{each}" for table, own in kept.items() for each in own)


def columns(reply):
    return flat(selection.read_chosen_columns(reply, GYM))


def tables(reply):
    return [each.name for each in selection.read_tables(reply, GYM)]


def links(reply):
    return flat(din.linked(din.read_links(reply), GYM).kept)


def plan(reply):
    found = din.read_class(reply)
    return found.label, found.items[-1], len(found.items)


def last_line(reply):
    return read_query(reply).splitlines()[-1]


READ = {
    "keywords": (read_keywords, ("paid visits", "climbers", "Leeds", "paid", "status", "P")),
    "keywords as an object": (lambda r: read_keywords(r)[:2], ("wall", "WALL")),
    "keywords as objects": (
        read_keywords,
        ("paid visits", "P", "amount", "climbers from Leeds", "LEEDS", "paid"),
    ),
    "links with conditions": (links, "c.name v.status"),
    "links with no label": (links, "c.climber_id c.city v.month"),
    "class lost in a loop": (plan, ("", LOOP, 1)),
    "class first": (plan, ("NESTED", "Which month is the most popular with novices?", 2)),
    "selector with an example's table": (lambda r: list(mac.read(r, GYM)), ["climbers", "visits"]),
    "columns of the example": (columns, "c.climber_id c.city v.climber_id"),
    "columns left empty": (columns, ""),
    "columns in lines": (columns, "c.climber_id c.name c.age c.level c.joined v.climber_id"),
    "columns in quotes": (columns, "c.climber_id c.city c.level v.climber_id v.price v.month"),
    "columns in the wrong table": (columns, "c.city"),
    "tables": (tables, ["climbers"]),
    "tables in lines": (tables, ["climbers"]),
    "bare query": (last_line, ");"),
    "query before a remark": (last_line, "WHERE c.city = 'Leeds' AND visits.status = 'P';"),
    "query with only a closing fence": (
        last_line,
        "WHERE age > (SELECT AVG(age) FROM climbers WHERE level = 'expert')",
    ),
    "query in a loop": (read_query, None),
    "sub-questions": (lambda r: read_query(r)[:19], "SELECT SUM(v.price)"),
    "tests": (lambda r: len(tester.read_tests(r)), 3),
    "tests with no numbers": (lambda r: len(tester.read_tests(r)), 3),
    "verdicts in a loop": (partial(tester.read_verdicts, names=("DC1", "QP1")), (True, False)),
    "yes before its reason": (selection.read_yes_or_no, True),
    "no before its reason": (selection.read_yes_or_no, False),
    "neither yes nor no": (selection.read_yes_or_no, None),
    "pick before its reason": (partial(read_pick, labels="AB"), 1),
    "pick by number": (partial(read_pick, labels="123"), 1),
    "pick that quotes its query": (partial(read_pick, labels="123"), 1),
    "examples": (lambda r: len(read_examples(r, 9)), 2),
}


def read_or_none(read, reply):
    try:
        return read(reply)
    except UnusableReplyError:
        return None


@pytest.mark.parametrize("name", REAL)
def test_a_real_reply_is_read(name):
    read, wanted = READ[name]
    assert read_or_none(read, REAL[name]) == wanted


def looping(text):
    return Reply(text, cut_off=True)


@pytest.mark.parametrize(
    ("read", "reply", "wanted"),
    [
        (read_keywords, Reply('["Leeds", 2019, 1.5,]'), ("Leeds", "2019", "1.5")),
        (read_keywords, Reply("Keywords: Leeds, paid visits"), ("Leeds", "paid visits")),
        (read_keywords, Reply("- Leeds\n- **paid**"), ("Leeds", "paid")),
        (read_keywords, looping('["Leeds", "paid", "Leeds", "pa'), ("Leeds", "paid")),
        (read_keywords, Reply("See [1]."), None),
        (columns, Reply('{"why": "Age.", "columns": {"climbers": ["age"]}}'), "c.age"),
        (columns, Reply('{"columns": ["climbers.age", "visits.wall"]}'), "c.age v.wall"),
        (columns, Reply("It needs main.climbers.age."), "c.age"),
        (columns, Reply('{"columns": ["age"]}'), "c.age"),
        (columns, Reply('{"parcels": ["weight", "city"]}'), None),
        (tables, looping('Tables: ["visits"]\nNot climbers.\nNot cli'), ["visits"]),
        (read_query, Reply(f"{sql('SELECT 1')}\n\nQuestion: And?\n{sql('SELECT 2')}"), "SELECT 1"),
        (read_query, looping(f"{sql('SELECT 1')}\n{sql('SELECT 1')}\n```sql\nSELECT"), "SELECT 1"),
        (read_query, looping(f"{sql('SELECT 1')}\nAnd the whole:\n```sql\nSELECT 2 FR"), None),
        (partial(read_pick, labels="AB"), looping("Answer: B\nIt joins.\nIt jo"), 1),
        (partial(read_pick, labels="AB"), looping("Query A is correct so far.\nBut"), None),
        (selection.read_yes_or_no, Reply("Answer: yes or no"), None),
    ],
)
def test_other_slips_of_the_same_kinds(read, reply, wanted):
    assert read_or_none(read, reply) == wanted
