from components.text import note


def test_the_line_that_an_error_points_at_is_set_apart_and_stays_text():
    shown = note('column "x" does not exist\nLINE 1: SELECT x <b>\n               ^\nHINT: y')
    pointed = '<span class="bp-pointed">LINE 1: SELECT x &lt;b&gt;\n               ^\n</span>'
    assert f"exist\n{pointed}HINT: y" in shown
