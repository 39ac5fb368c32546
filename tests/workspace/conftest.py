import secrets

import pytest

from birdplay.workspace.access.guest import GuestWorkspace


@pytest.fixture
def room(workspace):
    yield workspace.classroom
    workspace.classroom.allow(gold=False, model_calls=0)
    for assignment in workspace.classroom.assignments():
        workspace.classroom.remove_assignment(assignment)
    for guest in workspace.classroom.guests():
        workspace.classroom.sign_out(guest)


@pytest.fixture
def join(workspace, room):
    def join_(name="Guest"):
        guest = room.join(room.rules().join_key, f"{name} {secrets.token_hex(3)}")
        room.give_calls(guest)  # The home is shared, so calls may have begun in another test.
        return GuestWorkspace(workspace, guest)

    return join_
