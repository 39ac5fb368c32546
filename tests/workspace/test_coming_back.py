"""A guest comes back as themselves, and earns nothing by joining as somebody else."""

import pytest

from birdplay.errors import InputError, ModelError, NotAllowedError
from birdplay.settings import MAX_CODE_GUESSES
from birdplay.store import guests
from birdplay.workspace.access.guest import GuestWorkspace
from tests.model_server import says


def test_a_name_and_a_code_lead_back_however_they_are_typed(workspace, room, join):
    ann = join("Zoë")
    session, name, code = ann.start_session("demo", "cafe_1"), ann.guest.name, ann.code()
    ann.leave()
    room.renew_links()
    for typed in (code, code.upper(), f" {code.replace('-', ' ')} ", code.replace("-", "–")):
        again = GuestWorkspace(
            workspace, room.come_back(f" {name.upper().replace('Ë', 'E')}", typed)
        )
        assert [each.id for each in again.recent_sessions()] == [session.id]
    assert again.code(renew=True) != code
    with pytest.raises(InputError, match="do not go together"):
        room.come_back(name, code)


def test_nobody_takes_a_place_by_its_name_or_by_guessing(room, join, monkeypatch):
    ann, bo = join("Ann"), join("Bo")
    monkeypatch.setattr(guests, "time", clock := type("Clock", (), {"time": lambda: 600}))
    with pytest.raises(InputError, match="come back with your code"):
        room.join(room.rules().join_key, ann.guest.name)
    for guess in ["", bo.code(), *["abcd-2345"] * (MAX_CODE_GUESSES - 2)]:
        with pytest.raises(InputError, match="do not go together"):
            room.come_back(ann.guest.name, guess)
    with pytest.raises(NotAllowedError, match="Wait a minute"):
        room.come_back(ann.guest.name, ann.code())
    assert room.come_back(bo.guest.name, bo.code()).id == bo.guest.id
    clock.time = lambda: 660
    assert room.come_back(ann.guest.name, ann.code()).id == ann.guest.id


def test_a_code_does_not_undo_the_hosts_signing_out(room, join):
    ann = join()
    code = ann.code()
    room.sign_out(ann.guest)
    with pytest.raises(NotAllowedError, match="signed you out"):
        room.come_back(ann.guest.name, code)
    room.readmit(ann.guest)
    with pytest.raises(InputError, match="do not go together"):
        room.come_back(ann.guest.name, code)


def test_joining_again_earns_no_model_calls(workspace, room, join, model_server, monkeypatch, name):
    monkeypatch.setenv("OPENAI_MODEL", "big")
    model_server.will(says("No."))
    room.allow(model_calls=1)

    def refusal(guest):
        """They ask until they are stopped."""
        session = GuestWorkspace(workspace, guest).start_session("demo", "cafe_1", user="model")
        with pytest.raises(ModelError) as stopped:
            for _ in range(3):
                session.act("ask_user", question="What do you mean by most popular?")
        return str(stopped.value)

    def newcomer(number):
        return room.join(room.rules().join_key, f"{name} {number}")

    ann = join()
    assert "used your 1" in refusal(ann.guest)
    code = ann.code()
    ann.leave()
    assert "used your 1" in refusal(room.come_back(ann.guest.name, code))
    late = newcomer(1)
    assert "joined after" in refusal(late) and len(model_server.requests) == 1
    assert (waiting := GuestWorkspace(workspace, late)).waits_for_calls
    room.give_calls(late)
    assert not waiting.waits_for_calls
    room.allow(latecomers=1)
    assert all("used your 1" in refusal(each) for each in (late, newcomer(2)))
    assert "joined after" in refusal(newcomer(3))
    usual, spent = room.rules().class_calls, sum(each.model_calls for each in room.guests())
    room.allow(model_calls=50, class_calls=spent)
    assert "The class has used" in refusal(late) and len(model_server.requests) == 3
    room.allow(class_calls=usual)
