"""Read a run of bird_interact_conv: its folder, or any of its files."""

import re
from dataclasses import replace
from pathlib import Path

from birdplay.errors import FileError
from birdplay.importing.readers import conv_files
from birdplay.importing.readers.conv_dialogue import Dialogue
from birdplay.importing.readers.conv_files import AGENT, JUDGED, REPLIES, ROUTES, STAGES, Line
from birdplay.importing.readers.reader import GivenFile
from birdplay.runs.claims import ResultFile
from birdplay.session.actions import Mode

_VERDICTS = [stage + JUDGED for stage in STAGES]


class ConvResults:
    label = "bird_interact_conv’s folder of JSON Lines, or its files that have status"

    def recognises(self, file: GivenFile) -> bool:
        if file.path.is_dir():
            return conv_files.run_folder(file.path) is not None
        role = conv_files.role_of(file.path) if file.path.is_file() else ""
        if role in STAGES:  # With no verdicts beside it, it is predictions.
            return not conv_files.files_in(file.path.parent).keys().isdisjoint(_VERDICTS)
        return bool(role) or _has_verdicts(file)

    def read(self, file: GivenFile) -> ResultFile:
        folder, files = _files_of(file.path)
        if files.keys().isdisjoint(_VERDICTS):
            problem = f"this run has no verdicts. Add its {_VERDICTS[0]}.jsonl, and those like it."
            raise FileError(file.path, problem)
        # A stage's file of verdicts repeats all that is in its file of predictions.
        roles = [role for role in (*_VERDICTS, AGENT, ROUTES, REPLIES) if role in files]
        by_task = _by_task({role: files[role] for role in roles})
        dialogues = [Dialogue(lines) for lines in by_task.values()]
        claims = [each.claim() for each in dialogues]
        lines = [line for each in by_task.values() for line in each.values()]
        if roles == _VERDICTS[:1] and not any(e.said or e.fields.final_turn for e in lines):
            # The evaluator was run by itself, on predictions.
            return ResultFile([replace(each, phases=1) for each in claims], Mode.SINGLE)
        notes = [
            f"{role}.jsonl {'has too few lines' if role in files else 'is missing'}, so {count:,} "
            f"of {len(claims):,} tasks may have earned more than is counted."
            for role in _VERDICTS
            if (count := sum(role in each.wanted for each in dialogues))
        ]
        if file.path.is_file() and len(roles) > 1:
            notes.insert(0, f"The run’s other files were read too, from beside {file.path.name}.")
        # The pipeline writes into results/patience_N/MODEL.
        level = re.fullmatch(r"patience_(\d{1,4})", folder.resolve().parent.name)
        return ResultFile(
            claims,
            Mode.CONVERSATIONAL,
            agent=folder.resolve().name if level else "",
            patience=int(level[1]) if level else None,
            notes=tuple(notes),
        )


def _by_task(files: dict[str, Path]) -> dict[tuple[str, str], dict[str, Line]]:
    """Each task's line in each file. A line that names no database goes by its id alone."""
    by_task: dict[tuple[str, str], dict[str, Line]] = {}
    first_with: dict[str, tuple[str, str]] = {}
    for role, path in files.items():
        for key, line in conv_files.read_lines(path, judged=role in _VERDICTS).items():
            first = first_with.setdefault(key[0], key)
            own = key if key[1] and first[1] else first
            if role not in (ROUTES, REPLIES) or own in by_task:
                by_task.setdefault(own, {})[role] = line
    return by_task


def _has_verdicts(file: GivenFile) -> bool:
    """People's own predictions may have a status too, but not the evaluator's `error_msg`."""
    return {"instance_id", "pred_sqls", "status"} <= file.fields and not file.fields.isdisjoint(
        {"error_msg", "final_turn"}
    )


def _files_of(path: Path) -> tuple[Path, dict[str, Path]]:
    """The run's folder, and its files by their roles."""
    if path.is_file() and not conv_files.role_of(path):
        return path.parent, {conv_files.stage_of(path): path}
    folder = path.parent if path.is_file() else conv_files.run_folder(path) or path
    return folder, conv_files.files_in(folder)
