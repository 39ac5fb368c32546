"""Split one answer file at its headings, such as `-- cafe_3`, and take the SQL out of fences."""

import re
from dataclasses import dataclass, field

from birdplay.importing.answers.task_names import Mention, TaskNames, is_follow_up, words_of

_FENCE = re.compile(r"\s*(?:```+|~~~+)\s*([\w-]*)\s*")
_SQL_FENCES = re.compile(r"(?i)\w*(sql|postgres)\w*|")
_MARKED = re.compile(r"\s*(--|#+\s|\*\*|//\s|/\*.*\*/\s*$)")
_STUDENT = re.compile(r"(?im)^\W*(?:student|name|author)(?: name)?\W*?:[\s*]*?([^\n*]*\w)")
_LEADING = re.compile(r"((answers?|solution|task|question|q|exercise|problem|to|for|\d+) ?)*")
_LONGEST_HEADING = 400


@dataclass
class Section:
    heading: Mention | None
    """None for what stands before the first heading."""
    line: int
    _fenced: list[str] = field(default_factory=list)
    _plain: list[str] = field(default_factory=list)

    @property
    def sql(self) -> str:
        """Beside a fence, all else is taken for prose."""
        return "\n".join(self._fenced or self._plain).strip()

    def add(self, line: str, *, fenced: bool) -> None:
        (self._fenced if fenced else self._plain).append(line)


def student_in(text: str) -> str:
    """The name that a line such as `-- Name: Ann Lee` gives near the top, or a blank."""
    return found[1].strip() if (found := _STUDENT.search(text[:_LONGEST_HEADING])) else ""


def sections_of(text: str, names: TaskNames, named: Mention | None) -> list[Section]:
    """`named` is the task that the file's name gives. A bare number is a last resort."""
    found = _split(text, names, named, bare=False)
    return found if named or found[1:] else _split(text, names, named, bare=True)


def _split(text: str, names: TaskNames, named: Mention | None, *, bare: bool) -> list[Section]:
    sections, fence, between = [Section(None, 1)], None, True
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if edge := _FENCE.fullmatch(line):
            fence, between = edge[1] if fence is None else None, True
            continue
        current = sections[-1].heading or named
        heading = _heading(line, names, current, bare=bare, between=between)
        if heading and not (sections[1:] and current and heading[:2] == current[:2]):
            sections.append(Section(heading, number))
        elif not heading and (fence is None or _SQL_FENCES.fullmatch(fence)):
            sections[-1].add(line, fenced=fence is not None)
        if not line.lstrip().startswith("--"):
            between = bool(heading) or line.rstrip()[-1:] in ("", ";")
    return sections


def _heading(
    line: str, names: TaskNames, current: Mention | None, *, bare: bool, between: bool
) -> Mention | None:
    """Inside a statement, or with no comment's mark, a line must hold nothing but the name."""
    marked, line = bool(_MARKED.match(line)), line[:_LONGEST_HEADING]
    if not (marked or between):
        return None
    found = names.find(line, bare=bare)
    if found and _LEADING.fullmatch(" ".join(words_of(found.before))):
        alone = not words_of(found.after) and (marked or not re.search(r"[(,;]", line))
        titled = marked and between and not found.said.isdecimal()
        return found if alone or titled or (marked and re.match(r"\s*:", found.after)) else None
    if current and is_follow_up(line) and (marked or len(words_of(line)) <= 2):
        return current._replace(phase=2)
    return None
