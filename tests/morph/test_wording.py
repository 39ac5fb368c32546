"""What the questions say when no model writes them."""

import pytest

from birdplay.morph.english import plural, singular
from birdplay.morph.names.nouns import is_noun
from birdplay.morph.records import Fate, Mend
from tests.support import task

CLINIC = """
CREATE TABLE branches (br_id integer PRIMARY KEY, br_nm text);
CREATE TABLE vets (id integer PRIMARY KEY, home_br integer REFERENCES branches, grd text);
CREATE TABLE visits (
    id integer PRIMARY KEY, br_id integer REFERENCES branches, vet_id integer REFERENCES vets
);
INSERT INTO branches VALUES (1, 'North'), (2, 'South'), (3, 'West');
INSERT INTO vets VALUES (1, 1, 'Senior'), (2, 2, 'Junior');
INSERT INTO visits VALUES (1, 1, 1), (2, 1, 2), (3, 2, 2), (4, 3, NULL);
"""


@pytest.fixture
def expand(workspace, add_library, name):
    def candidates(question, gold, **files):
        seed = task(gold=gold, amb_user_query=question)
        source = add_library(seed, more=CLINIC, **files)
        return workspace.morphs.joins(source, name, max_isomorphic=99).candidates

    return candidates


@pytest.mark.parametrize(
    ("question", "gold", "expected"),
    [
        (
            "How many authors are there?",
            "SELECT count(*) FROM author",
            [
                "Among authors that are the author of at least one book, how many authors are there?",
                "Among authors that are both the author and the editor of at least one book, "
                "how many authors are there?",
            ],
        ),
        (
            "Which books were reviewed?",
            "SELECT book_id FROM review",
            ["Among books that have at least one loan, which books were reviewed?"],
        ),
        (
            "I need the dates. Sort them",
            "SELECT date FROM book",
            ["I need the dates. Sort them. Consider only books whose author’s name is “Ann”."],
        ),
        (
            "List the visits.",
            "SELECT id FROM visits",
            [
                "Among visits whose branch’s name is “North”, list the visits.",
                "Among visits whose branch has at least one vet, list the visits.",
                "Among cases where the visit’s vet belongs to the visit’s branch, list the visits.",
            ],
        ),
    ],
)
def test_a_join_is_asked_for_by_things_and_their_roles(expand, question, gold, expected):
    asked = [each.after.question for each in expand(question, gold) if each.task]
    assert [each for each in expected if each not in asked] == []


def test_two_keys_to_one_row_are_said_once_with_their_condition(workspace, add_library, name):
    more = """
    CREATE TABLE colour (id integer PRIMARY KEY, colour text);
    CREATE TABLE cats (eye_colour_id integer REFERENCES colour, fur_colour_id integer REFERENCES colour);
    INSERT INTO colour VALUES (1, 'Blue'), (2, 'Grey'); INSERT INTO cats VALUES (1, 1), (2, 2), (1, 2);
    """
    seed = task(gold="SELECT count(*) FROM cats", amb_user_query="How many cats are there?")
    mutation = workspace.morphs.joins(add_library(seed, more=more), name)
    assert mutation.candidates[-1].after.question == (
        "Among cats whose eye colour and fur colour are the same colour, “Blue”, "
        "how many cats are there?"
    )


def test_a_key_that_must_only_have_a_match_is_on_record(workspace, add_library, name):
    seed = task(gold="SELECT stars FROM review", amb_user_query="List the reviews.")
    first = workspace.morphs.joins(add_library(seed), name, filter="sqlmorph").candidates[0]
    assert first.after.question == "Among reviews whose book is on record, list the reviews."


def test_a_join_that_a_test_for_null_would_replace_gets_a_condition(expand):
    found = expand("List the visits.", "SELECT id FROM visits")
    (vet,) = (e for e in found if " ON visits.vet_id = t2.id" in e.after.sql and e.task)
    assert vet.mends == (Mend.CONDITION,)


def test_a_table_that_is_read_twice_must_be_told_apart(expand):
    gold = "SELECT a.id FROM review a JOIN review b ON a.book_id = b.book_id AND a.id < b.id"
    with pytest.raises(Exception, match="no word tells which is meant"):
        expand("Which reviews came first?", gold)


@pytest.mark.parametrize(
    "text",
    [
        "What is the item that was [spent] most on?",
        "Who [spent] money?",
        "Which expenses were not [approved]?",
        "List the events with [remaining] budget.",
        "Break it down by how people [order].",
        "Which customers [order] tea?",
        "Sort them in alphabetical [order].",
        "Add a drink, and [price] it at 3.",
        "Which items [cost] more than tea?",
        "List the items that [cost] less.",
        "Which item [costs] the most?",
        "How much does a latte [cost]?",
        "Whom can’t I [email]?",
        "I want to [review] our sales.",
        "What is the [number] of vets?",
        "Which events took [place] in May?",
        "Who works full-[time]?",
    ],
)
def test_a_word_that_is_only_spelled_like_a_name_is_no_noun(text):
    assert not is_noun(text.replace("[", "").replace("]", ""), text.index("["), text.index("]") - 1)


@pytest.mark.parametrize(
    "text",
    [
        "How many [orders] do we get?",
        "Which [order] came first?",
        "Who is at that [site]?",
        "What is the total [cost] of the pizzas?",
        "Show the serious [alarms].",
        "What is Angela's [major]?",
        "Which events do not have a [budget]?",
        "List name and [price].",
    ],
)
def test_a_mention_is_a_noun(text):
    assert is_noun(text.replace("[", "").replace("]", ""), text.index("["), text.index("]") - 1)


@pytest.mark.parametrize(
    "word", ["note", "course", "address", "category", "branch", "superhero", "status", "box"]
)
def test_a_plural_leads_back_to_its_singular(word):
    assert singular(plural(word)) == singular(word) == word


def test_only_the_nouns_of_a_question_are_abbreviated(workspace, add_library, name):
    asked = "Which books did readers review? Do not count a review that I cannot date."
    source = add_library(task(gold="SELECT name FROM book", amb_user_query=asked))
    renames = {"shop.book": "bk", "shop.review": "rvw", "shop.loan.reader": "rdr"}
    mutation = workspace.morphs.names(source, name, renames=renames)
    assert mutation.candidates[0].fate is Fate.KEPT
    assert workspace.dataset(name).task("t1").request == (
        "Which bk did rdr review? Do not count a rvw that I cannot date."
    )


def test_a_part_of_a_composite_key_is_named_as_the_column_that_it_is(workspace, add_library, name):
    seats = """
    CREATE TABLE seat (hall text, place integer, PRIMARY KEY (hall, place));
    CREATE TABLE ticket (hall text, place integer, FOREIGN KEY (hall, place) REFERENCES seat);
    INSERT INTO seat VALUES ('A', 1), ('A', 2), ('B', 3); INSERT INTO ticket VALUES ('A', 1);
    """
    source = add_library(task(gold="SELECT place FROM seat"), more=seats)
    mutation = workspace.morphs.joins(source, name)
    assert [e.after.question.partition("only ")[2] for e in mutation.candidates] == [
        "seats whose hall is the hall of at least one ticket.",
        "seats whose place is the place of at least one ticket.",
        "cases where at least one ticket has the seat’s hall as its hall and has the seat’s place "
        "as its place.",
    ]
