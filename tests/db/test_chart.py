import secrets

import pytest

from birdplay.db.chart import Mark, Scale, chart
from birdplay.db.grid import Grid
from tests.support import task

DAY = 86_400_000


@pytest.fixture(scope="module")
def console(workspace, add_either):
    return workspace.console(add_either(task()), "shop", secrets.token_hex(4))


def charted(console, values, mark=Mark.BARS):
    return chart(Grid.of(console.run(f"VALUES {values}").last_rows), 0, 1, mark)


def test_null_empty_text_and_the_word_null_are_three_labels(console):
    drawn = charted(console, "(NULL, 1), ('', 2), ('NULL', 3), (' ', 4)", Mark.POINTS)
    assert [(p.x, p.label, p.y) for p in drawn.points] == [
        (0, "NULL", 1),
        (1, "''", 2),
        (2, "'NULL'", 3),
        (3, "' '", 4),
    ]
    assert not drawn.notes


@pytest.mark.parametrize(("mark", "places"), [(Mark.BARS, [0, 1, 2]), (Mark.POINTS, [0, 1, 0])])
def test_rows_that_share_a_label_keep_their_own_values(console, mark, places):
    drawn = charted(console, "('b', 3.25), ('a', 2.5), ('b', 2.75)", mark)
    assert [(p.x, p.y) for p in drawn.points] == list(zip(places, [3.25, 2.5, 2.75], strict=True))
    assert "share a label" in drawn.notes[0]


@pytest.mark.parametrize("mark", Mark)
@pytest.mark.parametrize(
    ("cells", "scale", "steps"),
    [
        (("2024-03-01", "2024-01-01", "2024-01-02"), Scale.DATES, (DAY, 60 * DAY)),
        (("2024/03", "2024/01", "2024/02"), Scale.DATES, (31 * DAY, 60 * DAY)),
        (
            ("2024-01-01 23:00:00-01", "2024-01-01T00:00", "2024-01-01 12:00:00.0"),
            Scale.TIMESTAMPS,
            (DAY / 2, DAY),
        ),
        (("18:00", "06:00:00", "12:00"), Scale.TIMES, (DAY / 4, DAY / 2)),
    ],
)
def test_dates_lie_in_their_order_at_their_distance(console, cells, scale, steps, mark):
    drawn = charted(console, "('{}', 3), ('{}', 1), ('{}', 2)".format(*cells), mark)
    first, *later = drawn.points
    assert (drawn.scale, [point.y for point in drawn.points]) == (scale, [1, 2, 3])
    assert tuple(point.x - first.x for point in later) == steps


def test_text_that_is_only_partly_dates_is_labels(console):
    assert charted(console, "('2024-01-01', 1), ('2024-13-01', 2)").scale is Scale.LABELS


def test_what_cannot_be_drawn_is_counted_and_never_zero(workspace):
    rows = "(date '2024-01-01', 1.0), ('infinity', 2), (NULL, 3), ('2024-01-02', NULL), ('2024-01-03', 'NaN')"
    drawn = charted(workspace.console("demo", "cafe", "charts"), rows)
    assert [point.y for point in drawn.points] == [1, None, None]
    assert drawn.notes == ["Rows that are not drawn, as a value is NULL or out of range: 4."]


def test_an_earlier_result_never_stands_in_for_the_last(console):
    assert console.run("SELECT 1, 2; SELECT id FROM items WHERE id < 0").last_rows.rows == ()
    assert console.run("SELECT 1, 2; SELECT nope").last_rows is None
