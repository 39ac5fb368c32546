"""The commands for a teacher's results: the gradebook, the handout, and marking answer files."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Json
from birdplay.errors import InputError

if TYPE_CHECKING:
    from birdplay.workspace.classroom.gradebook import Gradebook, Mark
    from birdplay.workspace.classroom.marking import Marking

app = typer.Typer(rich_markup_mode=None)
_Assignment = Annotated[str, Argument(help="An assignment's name or id.")]


@app.command()
def gradebook(
    assignment: Annotated[
        str | None, Argument(help="An assignment's name or id. Default: the whole course.")
    ] = None,
    out: Annotated[Path | None, Option(help="Write it as CSV into this new file.")] = None,
    format: Annotated[
        Literal["spreadsheet", "moodle", "canvas"], Option(help="What is to read the CSV.")
    ] = "spreadsheet",
    as_json: Json = False,
) -> None:
    """Show a class's results, or write them as CSV."""
    from birdplay.workspace.classroom.grade_files import as_csv

    if format != "spreadsheet" and not out:
        raise InputError("--format is that of a file. Name the file with --out.")
    with birdplay.Workspace() as workspace:
        book = workspace.classroom.gradebook(assignment)
    if out:
        output.write_file(out, as_csv(book, format))
    if as_json:
        output.print_json(_described(book) | {"out": out and str(out)})
    elif out:
        output.say(f"Wrote the results of {output.count(len(book.rows), 'student')} to {out}.")
    elif not book.columns:
        output.say("There is no assignment yet. Make one on the Class page.")
    else:
        header = ["Student", f"Total of {book.possible:g}", *(each.name for each in book.columns)]
        output.print_table(
            header, ([e.student, *map(_cell, (e.total, *e.marks))] for e in book.rows)
        )


def _cell(mark: "Mark") -> str:
    best = "-" if mark.best is None else f"{mark.best:.1f}"
    return f"{best} ({', '.join(mark.remarks)})" if mark.remarks else best


def _described(book: "Gradebook") -> dict[str, Any]:
    return {
        "name": book.name,
        "possible": book.possible,
        "columns": [each._asdict() for each in book.columns],
        "students": [
            {"student": e.student, "total": asdict(e.total), "marks": list(map(asdict, e.marks))}
            for e in book.rows
        ],
    }


@app.command()
def handout(
    assignment: _Assignment,
    out: Annotated[Path, Option(help="A new HTML file.")],
    follow_ups: Annotated[bool, Option(help="Print the follow-ups too.")] = True,
    as_json: Json = False,
) -> None:
    """Write an assignment as a page to print, with no gold and no hidden knowledge."""
    with birdplay.Workspace() as workspace:
        found = workspace.classroom.assignment(assignment)
        output.write_file(out, workspace.classroom.handout(found, follow_ups=follow_ups))
    said = f"Wrote {out}. Open it in a browser to print it."
    output.done({"assignment": found.id, "out": str(out)}, said, as_json)


@app.command()
def mark(
    assignment: _Assignment,
    path: Annotated[Path, Argument(help="A folder of answer files, a zip or one file.")],
    student: Annotated[
        list[str] | None,
        Option(metavar="FOUND=NAME", help="Who a name in the files is. It may be repeated."),
    ] = None,
    preview: Annotated[
        bool, Option("--preview", help="Show the matches and store nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Mark students' answer files into an assignment."""
    if wrong := next((each for each in student or () if "=" not in each), None):
        raise InputError(f'--student takes two names, as in "Ann Lee=Ann", and not {wrong}.')
    students = {a.strip(): b for a, _, b in (each.partition("=") for each in student or ())}
    with birdplay.Workspace() as workspace, output.progress("Marking") as on_progress:
        room = workspace.classroom
        if preview:
            done = room.match_answers(assignment, path, students=students)
        else:
            done = room.mark_answers(assignment, path, students=students, on_progress=on_progress)
    if as_json:
        output.print_json(_document(done) | {"marked": 0 if preview else len(done.unmarked)})
    else:
        _print(done, preview)


def _document(done: "Marking") -> dict[str, Any]:
    return {
        "assignment": done.assignment.id,
        "students": [each._asdict() for each in done.students],
        "answers": [
            {name: getattr(each, name) for name in ("student", "task", "reward", "marked_before")}
            | {"files": each.origin.files, "session": each.session}
            for each in done.answers
        ],
        "left_out": [each._asdict() for each in done.left_out],
        "warnings": done.warnings,
    }


def _print(done: "Marking", preview: bool) -> None:
    rows = [
        (
            e.student,
            e.task,
            "" if e.reward is None else f"{e.reward:.1f}",
            "\n".join(e.origin.files),
        )
        for e in done.answers
    ]
    output.print_table(("Student", "Task", "Reward", "From"), rows)
    for each in done.left_out:
        output.say(f"Left out {each.file}: {each.reason}")
    for found, name, _, near, _ in done.students:
        if near and preview:
            output.say(f'If {name} is {near[0]}, add --student "{found}={near[0]}".')
        elif near:
            output.warn([f"{name} was added as a new student, though {near[0]} is in the class."])
    output.warn(done.warnings)
    if done.newcomers:
        output.say(f"New to the class: {', '.join(done.newcomers)}.")
    count, before = len(done.unmarked), len(done.answers) - len(done.unmarked)
    said = f"{'Would mark' if preview else 'Marked'} {output.count(count, 'answer')}."
    output.say(said + f" {before:,} had been marked already." * bool(before))
