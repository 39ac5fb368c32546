"""With no model, a script asks about the terms on which the candidates differ."""

import json
from itertools import product

import pytest

from birdplay import InputError
from birdplay.players.agents.questions import question_about
from birdplay.players.registry import agent_of
from birdplay.session.inquiry import inquiries
from birdplay.solvers.alpha_sql.ruled_out import ruled_out_nodes, ruled_out_results
from birdplay.solvers.registry import SOLVERS
from birdplay.tasks.readings import followed_by, options, sql_of
from components.search.picture import letters
from tests.support import run_birdplay


def asked(session):
    return [step.args["question"] for step in session.view().steps if step.tool == "ask_user"]


@pytest.mark.parametrize("mode", ["a", "c"])
@pytest.mark.parametrize("solver", [n for n, each in SOLVERS.items() if not each.needs_model])
def test_every_solver_asks_its_way_to_the_answer(workspace, solver, mode):
    session = workspace.start_session("demo", "cafe_1", agent=f"{solver}:scripted", mode=mode)
    while workspace.session(session.id).step():
        pass
    assert session.state().reward == 1
    terms = session.started.task.ambiguities
    # Candidates never differ on the third term, which has no other reading.
    wanted = terms[:2] if agent_of(f"{solver}:scripted").solver.has_candidates else terms
    assert sorted(asked(session)) == sorted(map(question_about, wanted))


@pytest.fixture(scope="module")
def asked_tree(workspace):
    session = workspace.start_session("demo", "cafe_1", agent="search:scripted", mode="c")
    session.run()
    return workspace.trees.get(next(iter(inquiries(session.view().steps))))


def test_what_is_ruled_out_is_what_misreads_the_term(workspace, asked_tree):
    inquiry = workspace.trees.with_inquiry(asked_tree).inquiry
    meant = {"most popular items": "LIMIT 3", "sold": "o.status = 'paid'"}
    left = dict(enumerate(inquiry.groups))
    for question in inquiry.questions:
        wrong = [rank for rank, each in left.items() if meant[question.about] not in each.sql]
        assert list(question.ruled_out) == wrong != []
        left = {rank: each for rank, each in left.items() if rank not in wrong}
    assert inquiry.scripted and len(inquiry.questions) == 2


def test_a_branch_is_ruled_out_only_if_all_its_votes_are(workspace, asked_tree):
    tree = workspace.trees.with_inquiry(asked_tree)
    out, ranked = ruled_out_nodes(tree), tree.candidates()
    ends = (end for rank in tree.inquiry.left for end in ranked[rank].nodes)
    assert out.isdisjoint(node.id for end in ends for node in tree.path(end))
    assert out > {end.id for rank in tree.inquiry.ruled_out for end in ranked[rank].nodes} != set()


def test_an_export_and_a_copy_keep_the_questions_however_they_grow(workspace, asked_tree, tmp_path):
    trees, path = workspace.trees, tmp_path / "tree.json"
    original = trees.with_inquiry(asked_tree)
    run_birdplay(workspace.home, "export", "tree", original.id, "--out", path)
    assert trees.import_file(path).inquiry == original.inquiry is not None
    copy = trees.copy(original.id)
    for end in copy.candidates()[0].nodes:
        trees.prune(copy.id, end.id)
    grown = trees.grow(copy.id, 2)
    assert letters(original).items() <= letters(grown).items()
    assert ruled_out_results(grown) == ruled_out_results(original) != set()

    record = json.loads(path.read_bytes())
    record["inquiry"]["questions"][0]["between"] = [0, 99]
    path.write_text(json.dumps(record))
    with pytest.raises(InputError, match="inquiry must be about results that it has"):
        trees.import_file(path)


def test_a_refusal_rules_nothing_out(workspace):
    session = workspace.start_session("demo", "cafe_1", agent="search:scripted", user="person")
    while not session.state().has_submitted:
        session.run()
        if session.view().awaited:
            session.user.refuse()
    (inquiry,) = inquiries(session.view().steps).values()
    assert (inquiry.ruled_out, inquiry.submitted, len(set(asked(session)))) == (set(), 0, 2)


def test_the_reading_that_a_query_follows_is_recognised(workspace):
    for task in workspace.dataset("demo").tasks:
        terms = [each for each in task.ambiguities if options(each, task)]
        for readings in product(*(options(each, task) for each in terms)):
            sql = sql_of(task, zip(terms, readings, strict=True))
            # Where two terms cover the same SQL, the one's reading hides the other's.
            found = [followed_by(sql, *pair) for pair in product(terms, [task])]
            kept = [(term, each) for term, each in zip(terms, found, strict=True) if each]
            assert task.is_management or sql_of(task, kept) == sql, task.instance_id


def test_a_reading_is_not_found_within_a_longer_number(workspace):
    task = workspace.dataset("demo").task("cafe_5")
    loyal, regular = (each for each in task.ambiguities if each.sql_snippet == "COUNT(*) >= 12")
    sql = sql_of(task, [(regular, regular.readings[0])])
    assert (loyal.readings[0].sql_snippet, "COUNT(*) >= 20" in sql) == ("COUNT(*) >= 2", True)
    assert followed_by(sql, loyal, task) is None
