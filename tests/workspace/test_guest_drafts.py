from tests.annotation.conftest import KNOWLEDGE, cheap


def test_explore_has_no_draft_of_a_guest_once_the_gold_is_hidden_again(add_dataset, room, join):
    name, guest = add_dataset(cheap(), knowledge=KNOWLEDGE), join()
    room.allow(gold=True)
    guest.annotations(name).editor("t1", "").toggle_hidden("h", 0)
    assert guest.annotations(name).annotated("shop", "me").task("t1").deleted_knowledge == {0}
    room.allow(gold=False)
    assert "price < 2" not in repr(guest.annotations(name).annotated("shop", "me").tasks)
