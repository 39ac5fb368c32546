"""The command that says what is wrong with each answer of a run, and which passes were lucky."""

import shutil
import sys
import textwrap
from collections import defaultdict
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument

import birdplay
from birdplay.cli import output
from birdplay.cli.options import Ids, Json, items

if TYPE_CHECKING:
    from birdplay.debugging.explanation import ExplainedAttempt, Explanation

app = typer.Typer(rich_markup_mode=None)
_EDIT_FIELDS = {"kind", "old", "new", "clause", "span", "sentence", "classic", "ties"}
_OWN_FIELDS = {"phase", "conclusion", "official", "strict", "sql", "repaired_sql"}
_LISTS = {"gold_faults", "classics", "stages"}


@app.command()
def explain(
    run: Annotated[str, Argument(help="A run's id, as `birdplay runs` lists them.")],
    tasks: Ids = None,
    as_json: Json = False,
) -> None:
    """Say what is wrong with each answer of a run, and find the passes that were lucky."""
    from birdplay.reporting.explained import explained_sentence
    from birdplay.runs.gist import summed
    from birdplay.tasks.task_file import some

    with birdplay.Workspace() as workspace, output.progress("Explaining") as on_progress:
        found = workspace.explain(run, tasks=items(tasks), on_progress=on_progress)
    summary = summed([each.gist for each in found])
    if as_json:
        results = [
            each.model_dump(include={"task", "database", "trial", "case"})
            | _described(each)
            | {"other_phase": each.other_phase and _described(each.other_phase)}
            for each in found
        ]
        output.print_json({"run": run, "summary": summary, "results": results})
        return
    unanswered, repeats = defaultdict(list), any(each.trial for each in found)
    for each in found:
        if each.conclusion in ("no_answer", "not_graded"):  # They come by the thousand.
            unanswered[each.sentence].append(each.task)
        elif tasks or any(one.conclusion != "passes" or one.warning for one in each.phases):
            _print(each, repeats)
    for sentence, listed in unanswered.items():
        names = list(dict.fromkeys(listed))
        output.say(f"Task{'s' * (len(names) > 1)} {some(names)}\n{_indented(sentence)}\n")
    unit = "trial" if repeats else "task"
    output.say(explained_sentence(summary, unit=unit) or "This run has no attempts yet.")


def _described(found: "Explanation") -> dict[str, Any]:
    witness = found.witness
    return found.model_dump(mode="json", include=_OWN_FIELDS | _LISTS) | {
        "sentence": found.sentence,
        "edits": [each.model_dump(mode="json", include=_EDIT_FIELDS) for each in found.edits],
        "lucky": found.lucky,
        "witness": list(witness.statements) if witness else [],
        "witness_results": witness and witness.model_dump(mode="json", include={"answer", "gold"}),
    }


def _print(found: "ExplainedAttempt", repeats: bool) -> None:
    kinds = f" ({', '.join(found.kinds)})" if found.edits else ""
    trial = f", trial {found.trial + 1}" if repeats else ""
    output.say(f"Task {found.task}{trial}: {found.conclusion.label}{kinds}")
    for sentence in found.sentences:
        output.say(_indented(sentence))
    for stage in found.stages:
        answer, gold = (
            "?" if n is None else f"{n:,}" for n in (stage.answer_rows, stage.gold_rows)
        )
        if (answer, gold) != ("?", "?"):
            output.say(f"    {stage.name}: {answer} against the gold’s {gold}")
    if found.repaired_sql:
        output.say(f"  Repaired:\n{textwrap.indent(found.repaired_sql.strip(), '    ')}")
    for witness in filter(None, (each.witness for each in found.phases)):
        statements = "\n".join(f"{each.rstrip(';')};" for each in witness.statements)
        output.say(f"  Witness:\n{textwrap.indent(statements, '    ')}")
    output.say("")


def _indented(sentence: str) -> str:
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    return textwrap.fill(sentence, width, initial_indent="  ", subsequent_indent="  ")
