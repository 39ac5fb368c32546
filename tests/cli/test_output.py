import sys

from rich.cells import cell_len

from birdplay.cli.output import print_table


def test_columns_line_up_across_wide_letters_and_line_breaks(capsys):
    print_table(["name", "n"], [["寿司", 1], ["two\nlines", None], ["\x1b[2J", "[red]"]])
    assert capsys.readouterr().out.splitlines() == [
        "name      n",
        "───────────────",
        "寿司      1",
        "two       NULL",
        "lines     ",
        "\\x1b[2J   [red]",
    ]


def test_a_pipe_gets_a_long_cell_whole_and_the_other_rows_short(capsys):
    long = "a\tb  " * 5_000
    print_table(["text", "n"], [[long, 1], ["short", 2]])
    *_, first, second = capsys.readouterr().out.splitlines()
    assert first == f"{long}   1"
    assert len(second) < 300


def test_on_a_terminal_the_widest_columns_are_folded_to_fit(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "20")
    print_table(["id", "note"], [["t1", "the rows differ in their order"], ["t2", "寿" * 10]])
    lines = capsys.readouterr().out.splitlines()
    assert max(map(cell_len, lines)) == 20
    assert lines[2:] == [
        "t1   the rows differ",
        "     in their order",
        "t2   " + "寿" * 7,
        "     " + "寿" * 3,
    ]


def test_a_result_may_have_no_columns(capsys):
    print_table([], [(), ()])
    assert not capsys.readouterr().out.strip()
