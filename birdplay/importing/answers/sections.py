"""Split one answer file at its headings, such as `-- cafe_3`, and take the SQL out of fences."""

import re
from dataclasses import dataclass, field

from birdplay.importing.answers.pasted import STATEMENT
from birdplay.importing.answers.task_names import Mention, TaskNames, is_follow_up, words_of

_FENCE = re.compile(r"\s*(?:```+|~~~+)\s*([\w-]*)\s*")
_SQL_FENCES = re.compile(r"(?i)\w*(sql|postgres)\w*|")
_MARKED = re.compile(r"\s*(--|#+\s|\*\*|//\s|/\*.*\*/\s*$)")
_STUDENT = re.compile(r"(?im)^\W*(?:student|name|author)(?: name)?\W*?:[\s*]*?([^\n*]*\w)")
_LEADING = re.compile(r"answers?|solution|task|question|q|exercise|problem|to|for|\d+")
_DATABASE = re.compile(r"(\w+/)+$")
_LONGEST_HEADING = 400
_LINES_AHEAD = 10


@dataclass
class Section:
    heading: Mention | None
    """None for what stands before the first heading."""
    line: int
    has_sql: bool = False
    _fenced: list[str] = field(default_factory=list)
    _plain: list[str] = field(default_factory=list)

    @property
    def sql(self) -> str:
        """Beside a fence, all else is taken for prose."""
        return "\n".join(self._fenced or self._plain).strip()

    def add(self, line: str, *, fenced: bool) -> None:
        (self._fenced if fenced else self._plain).append(line)
        self.has_sql |= bool(line.strip()) and not _MARKED.match(line)


def student_in(text: str) -> str:
    """The name that a line such as `-- Name: Ann Lee` gives near the top, or a blank."""
    return found[1].strip() if (found := _STUDENT.search(text[:_LONGEST_HEADING])) else ""


def sections_of(text: str, names: TaskNames, named: Mention | None) -> list[Section]:
    """`named` is the task that the file's name gives. A bare number is a last resort."""
    found = _split(text, names, named, bare=not (names.numbered or named))
    return found if named or found[1:] else _split(text, names, named, bare=True)


def _split(text: str, names: TaskNames, named: Mention | None, *, bare: bool) -> list[Section]:
    sections, fence, ended = [Section(None, 1)], None, True
    lines = re.split(r"\r\n?|\n", text)
    for number, line in enumerate(lines, 1):
        if edge := _FENCE.fullmatch(line):
            fence, ended = edge[1] if fence is None else None, True
            continue
        last = sections[-1]
        current = last.heading or named
        ahead = "\n".join(lines[number : number + _LINES_AHEAD])
        between = ended or bool(line and STATEMENT.match(ahead))
        heading = _heading(line, names, current, bare=bare, between=between)
        # Below a task's own name, `Q1` is a quarter or a slip, and not another task.
        owner = named or (None if last.has_sql else last.heading)
        if names.numbered and heading and heading.by_number and owner and not owner.by_number:
            heading = owner._replace(phase=max(heading.phase, (current or owner).phase))
        if heading and not (current and heading[:2] == current[:2]):
            sections.append(Section(heading, number))
        elif not heading and (fence is None or _SQL_FENCES.fullmatch(fence)):
            last.add(line, fenced=fence is not None)
        if heading or not line.lstrip().startswith("--"):
            ended = bool(heading) or line.rstrip()[-1:] in ("", ";")
    return sections


def _heading(
    line: str, names: TaskNames, current: Mention | None, *, bare: bool, between: bool
) -> Mention | None:
    """Inside a statement, or with no comment's mark, a line must hold nothing but the name."""
    marked, line = bool(_MARKED.match(line)), line[:_LONGEST_HEADING]
    if not (line and (marked or between)):
        return None
    words = words_of(line)
    # Headings are seldom written alike: `-- Question 2` may be followed by `-- 3)`.
    if between and current and current.by_number and current.task is not None:
        bare |= words == (str(current.task + 2),) and bool(marked or re.search("[.)]", line))
    found = names.find(line, bare=bare)
    if found and all(map(_LEADING.fullmatch, words_of(_DATABASE.sub("", found.before)))):
        alone = not words_of(found.after) and (marked or not re.search(r"[(,;]", line))
        titled = marked and between and not found.said.isdecimal()
        return found if alone or titled or (marked and re.match(r"\s*:", found.after)) else None
    if bare and marked and between and current and [*map(str.isdecimal, words)] == [True]:
        return Mention(None, 1, words[0], "", "", by_number=True)
    if current and is_follow_up(line) and (marked or len(words) <= 2):
        return current._replace(phase=2)
    return None
