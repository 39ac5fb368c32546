import pytest

from birdplay import ServerError
from birdplay.players.users.scripted.user import ScriptedUser


@pytest.fixture
def crashing(monkeypatch):
    def answer(*_):
        raise RecursionError

    monkeypatch.setattr(ScriptedUser, "answer", answer)
    return monkeypatch


def test_a_crash_of_the_scripted_user_pauses_and_costs_nothing(workspace, crashing):
    session = workspace.start_session("demo", "cafe_3", mode="c", agent="scripted")
    with pytest.raises(ServerError, match="scripted user failed"):
        session.run()
    view = session.view()
    assert view.state.pause and view.state.budget_left == view.budget
    crashing.undo()
    assert session.step() and session.view().state.budget_left == view.budget - 1


def test_in_a_run_it_is_an_outage_that_resuming_plays_again(workspace, crashing):
    run = workspace.run("demo", agent="scripted", tasks=["cafe_3"])
    assert (run.results[0].failure, run.left) == ("outage", 1)
    crashing.undo()
    assert workspace.runs.play(run.id)[0].results[0].phases_passed
