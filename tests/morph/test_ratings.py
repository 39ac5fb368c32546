import json

import pytest

from birdplay import InputError, Workspace
from tests.support import run_birdplay, task


def test_ratings_are_kept_changed_taken_back_and_tallied(workspace, add_library, name):
    source = add_library(task(gold="SELECT name FROM book"))
    mutation = workspace.morphs.joins(source, name, filter="sqlmorph", max_isomorphic=4)
    first, second, third, *_, repeated = (each.task for each in mutation.rewritten)
    for each, rating in [(first, "lost"), (first, "aligned"), (second, "Fully aligned")]:
        workspace.morphs.rate(name, each, rating)
    workspace.morphs.rate(name, f"shop/{third}", "partly")
    run_birdplay(workspace.home, "morph", "rate", name, third, "none")
    run_birdplay(workspace.home, "morph", "rate", f"{name}-discarded", repeated, "LOST")
    with Workspace(workspace.home) as again:
        assert again.morphs.ratings(name).sentence == (
            "Rated 3 of 5: 2 fully aligned (66.7%), 1 intent lost (33.3%)."
        )
    report = json.loads(run_birdplay(workspace.home, "morph", "report", name, "--json").stdout)
    assert report["ratings"]["tally"] == {"aligned": 2, "partly": 0, "lost": 1}
    assert "66.7%" in run_birdplay(workspace.home, "morph", "report", name).stdout
    workspace.morphs.remove(mutation)
    workspace.morphs.joins(source, name, filter="sqlmorph")
    assert not workspace.morphs.ratings(name).given


def test_only_a_rewritten_question_takes_one_of_the_ratings(workspace, add_library, name):
    asked = {"a": "Which books?", "b": "What is there?"}
    seeds = (task(n, "SELECT name FROM book", amb_user_query=text) for n, text in asked.items())
    workspace.morphs.names(add_library(*seeds), name)
    with pytest.raises(InputError, match="no rewritten question b"):
        workspace.morphs.rate(name, "b", "lost")
    with pytest.raises(InputError, match="one of aligned, partly, lost, not good"):
        workspace.morphs.rate(name, "a", "good")
    assert workspace.morphs.ratings(name).sentence == "Rated 0 of 1."


def test_the_next_unrated_goes_through_the_kept_at_random_and_then_the_rest(
    workspace, add_library, name
):
    source = add_library(task(gold="SELECT name FROM book"))
    mutation = workspace.morphs.joins(source, name, filter="sqlmorph", max_isomorphic=4)
    shown, seen = mutation.rewritten[0], []
    while shown:
        seen.append(shown)
        workspace.morphs.rate(name, shown.key, "aligned")
        shown = workspace.morphs.ratings(name).next_unrated(mutation.rewritten, shown)
    assert [each.fate for each in seen] == [each.fate for each in mutation.rewritten]
    assert seen != mutation.rewritten
