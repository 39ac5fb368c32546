import sys

from birdplay.settings import MAX_PATIENCE


def work_of(workspace, act):
    """Calls of functions, and instructions of SQLite's engine."""
    counted, store = [], workspace._store
    for connection in (store._connection, store._reader):
        connection.set_progress_handler(lambda: counted.append("instruction"), 1)
    sys.setprofile(lambda _frame, kind, _argument: counted.append(kind))
    try:
        act()
    finally:
        sys.setprofile(None)
        for connection in (store._connection, store._reader):
            connection.set_progress_handler(None, 1)
    return len(counted)


def test_a_step_and_a_view_take_no_more_work_after_300_steps_than_after_30(workspace):
    session = workspace.start_session("demo", "cafe_1", patience=MAX_PATIENCE)

    def step():
        assert session.act("get_column_meaning", table_name="orders", column_name="status").accepted

    def drawn_again():
        workspace.is_hidden(session.id, "")
        workspace.seated_session(session.id, "agent").view()

    def work_after(steps):
        while len(session.view().steps) < steps:
            step()
        drawn_again()
        return [work_of(workspace, each) for each in (step, session.view, drawn_again)]

    for early, late in zip(work_after(30), work_after(300), strict=True):
        assert late <= 1.05 * early


def test_a_view_does_not_change_with_later_steps(workspace):
    session = workspace.start_session("demo", "cafe_1")
    before = session.view()
    session.act("get_column_meaning", table_name="menu_items", column_name="price")
    session.act("get_schema")
    assert (before.steps, before.acquired.meanings, before.acquired.schema) == ((), {}, None)
    assert session.view().acquired.meanings
    assert session.view() == workspace.session(session.id).view()
