"""Read a folder or a zip of answer files, and say what each is taken for, or why it is not."""

import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from birdplay.db import lexer
from birdplay.errors import FileError, InputError, did_you_mean
from birdplay.importing.answers.files import LeftOut, files_in, left_out_for, text_of
from birdplay.importing.answers.pasted import sql_in
from birdplay.importing.answers.sections import Section, sections_of, student_in
from birdplay.importing.answers.students import (
    Roster,
    Signature,
    from_course_system,
    identify,
    without_copy_mark,
)
from birdplay.importing.answers.task_names import Mention, TaskNames
from birdplay.importing.unpacking import Scratch
from birdplay.settings import MAX_ANSWER_FILES, MAX_SQL_CHARACTERS

_SUFFIX = re.compile(r"(?i)(\.(p?g?sql|sqlite|txt|text|md|markdown|html?))+$")
_TIDIED = "its SQL was taken without the words, prompts or typographic marks around it."
_NAMELESS = "Its name does not say whose it is. Begin it with the student’s, as in Ann Lee_."


class Answer(NamedTuple):
    student: str
    task: int
    """Its place in the assignment, from 0."""
    phase: int
    sql: str
    file: str
    signed_as: str
    late: bool = False
    """The course system says so."""


class _Found(NamedTuple):
    signature: Signature
    task: int
    phase: int
    sql: str
    file: str


@dataclass
class AnswerFiles:
    """What the files hold. It needs them no longer."""

    names: TaskNames
    found: list[_Found] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def matched(
        self, roster: Roster, chosen: Mapping[str, str]
    ) -> tuple[list[Answer], dict[str, str], list[LeftOut]]:
        """The answers, who each name in the files is taken for, and all that is left out."""
        who = identify((e.signature for e in self.found if e.signature.name), roster, chosen)
        students = {label: "" if meant[1:] else meant[0] for label, meant in who.values()}
        if unknown := next((name for name in chosen if name not in students), None):
            raise InputError(f"No file is {unknown}’s.{did_you_mean(unknown, students)}")
        left_out, grouped = list(self.left_out), defaultdict(list)
        for signature, task, phase, sql, file in self.found:
            label, meant = who.get(signature, ("", []))
            if not meant:
                left_out.append(LeftOut(file, _NAMELESS))
            elif meant[1:]:
                left_out.append(LeftOut(file, f"{label} could be {' or '.join(meant)}."))
            else:
                answer = Answer(meant[0], task, phase, sql, file, label, signature.late)
                grouped[answer[:3]].append(answer)
        answers = []
        for (student, task, phase), same in sorted(grouped.items()):
            if len({each.sql for each in same}) == 1:
                answers.append(same[0])
                continue
            what = f"{'the follow-up of ' * (phase == 2)}{self.names.names[task]}"
            reason = f"{student} has {len(same)} answers to {what}, which differ. Keep one."
            left_out += [LeftOut(each.file, reason) for each in same]
        return answers, students, sorted(set(left_out))


def read_answers(
    path: Path, names: TaskNames, roster: Roster, cancel: threading.Event | None = None
) -> AnswerFiles:
    """A file that cannot be used is left out, and does not stop the others."""
    if not path.exists():
        raise FileError(path, "there is no such file or folder.")
    read = AnswerFiles(names)
    with tempfile.TemporaryDirectory(prefix="birdplay-answers-") as folder:
        scratch, files = Scratch(Path(folder), cancel), []
        for each in files_in(path, (path.resolve().name,), scratch, 0, read.left_out):
            files.append(each)
            if len(files) > MAX_ANSWER_FILES:
                raise FileError(path, f"it holds over {MAX_ANSWER_FILES:,} files, the limit.")
        if not (files or read.left_out):
            raise FileError(path, "it holds no files.")
        # The folders that hold everything are seldom named after a student.
        levels = zip(*(parts[:-1] for parts, _ in files), strict=False)
        shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
        for parts, file in files:
            scratch.stop_if_cancelled()
            shown = "/".join(parts[1:] or parts)
            try:
                _read(read, roster, text_of(file, shown, read.warnings), parts, shared, shown)
            except FileError as error:
                read.left_out.append(left_out_for(shown, error, file))
    if not any(each.signature.name for each in read.found) and files:
        # One student's own folder. The one that was given may be called anything.
        own = Signature(roster.choose(files[0][0][1:shared][::-1]))
        read.found = [each._replace(signature=own) for each in read.found]
    return read


def _read(
    read: AnswerFiles, roster: Roster, text: str, parts: Sequence[str], shared: int, shown: str
) -> None:
    names, stem = read.names, without_copy_mark(_SUFFIX.sub("", parts[-1]))
    signature, own = from_course_system([*parts[:-1], stem], names)
    mentions = [names.find(part) for part in own]
    # A folder that holds all the files may be named after the assignment's first task.
    named = _innermost(mentions[0 if signature else shared :])
    sections = sections_of(text, names, named)
    if not (named or sections[1:]):
        is_a_name = not signature and roster.matches(stem)
        if not is_a_name and (names.names[1:] or not names.numbered or own[-1].isdecimal()):
            mentions[-1] = names.find(own[-1], bare=True)
        named = _innermost(mentions) or (None if names.names[1:] else Mention(0, 1, "", "", ""))
        sections = sections_of(text, names, named)
    if not signature:
        rest = [f"{m.before} {m.after}" if m else p for p, m in zip(own, mentions, strict=True)]
        name, outer = roster.choose([*rest[shared:], student_in(text)]), rest[:shared][::-1]
        members = (each for each in (name, *outer) if roster.matches(each))
        signature = Signature(next(members, name))
    _take(read, sections, named, signature, shown)


def _innermost(mentions: Sequence[Mention | None]) -> Mention | None:
    return next(filter(None, reversed(mentions)), None)


def _take(
    read: AnswerFiles, sections: list[Section], named: Mention | None, whose: Signature, shown: str
) -> None:
    """What stands above the first heading answers the `named` task, unless a heading does."""
    answers = [each for each in sections if lexer.split(each.sql)]
    headed = {each.heading[:2] for each in answers if each.heading}
    if not answers:
        read.left_out.append(LeftOut(shown, "It holds no SQL."))
    for section in answers:
        where = f"{shown}, line {section.line}" if sections[1:] else shown
        mention = section.heading or named
        if not section.heading and sections[1:] and (not named or named[:2] in headed):
            if not any(each.may_be_read for each in lexer.split(section.sql)):
                continue  # A title, or the student's name.
            reason = "The SQL above its first heading is not taken for an answer."
        elif not mention:
            reason = (
                f"It names no task. Name it, or head its SQL, like this: {read.names.names[0]}."
            )
        elif mention.task is None:
            reason = f"{mention.said} is not a task of this assignment."
        elif len(section.sql) > MAX_SQL_CHARACTERS:
            reason = f"The SQL is longer than the limit of {MAX_SQL_CHARACTERS:,} characters."
        else:
            if (sql := sql_in(section.sql)) != section.sql:
                read.warnings.append(f"{where}: {_TIDIED}")
            read.found.append(_Found(whose, mention.task, mention.phase, sql, where))
            continue
        read.left_out.append(LeftOut(where, reason))
