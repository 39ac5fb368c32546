"""Work out whose a file is from its path, and find that student in the class."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from birdplay.importing.answers.task_names import TaskNames, folded, words_of

_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<rest>.*)")
_CANVAS = re.compile(
    r"(?i)(?P<name>\D+?)_(?P<late>late_)?(?P<id>\d+)_(?:\d+_|(?=text$))(?P<rest>.*?)(?:-\d+)?"
)
_COPY = re.compile(r"(?i)^copy of |(\s*\(\d+\)|[\s_-]+(copy( \d+)?|v\d+))+$")
_NO_NAME = re.compile(
    r"(?i)(?<![^\W_])(answers?|solutions?|submissions?|uploads?|archive|homework|hw|assignment|lab"
    r"|week|group|section|class|students|sql|quer(y|ies)|tasks?|final|late|onlinetext"
    r"|draft|fixed|updated|revised|corrected|resubmi(t|tted|ssion)|version|attempt)"
    r"([\s_-]*\d+|[\s_-][a-z])?(?![^\W_])"
)
_LONG_NUMBER = re.compile(r"\d{4,}")


class Signature(NamedTuple):
    """What a path says of its student."""

    name: str
    id: str = ""
    """The course system's, which tells namesakes apart."""
    late: bool = False


def from_course_system(
    parts: Sequence[str], names: TaskNames
) -> tuple[Signature | None, list[str]]:
    """The student of a download from Moodle or Canvas, and the path as they handed it in."""
    for at, part in enumerate(parts):
        found = _MOODLE.fullmatch(part) or _CANVAS.fullmatch(part)
        if found and (found.re is _MOODLE or not names.find(part[: found.end("id")])):
            late = bool(found.groupdict().get("late"))
            student = Signature(_tidy(found["name"]), found["id"], late)
            return student, [found["rest"], *parts[at + 1 :]]
    return None, list(parts)


def without_copy_mark(stem: str) -> str:
    return _COPY.sub("", stem)


class Roster:
    """The class's names. Letter case, accents, punctuation and the order of words do not count."""

    def __init__(self, members: Iterable[str], title: str = "") -> None:
        self.members = list(members)
        self._title = words_of(title)
        self._by_key: dict[str, set[str]] = defaultdict(set)
        for member in self.members:
            for key in _keys(member):
                self._by_key[key].add(member)

    def matches(self, name: str) -> list[str]:
        """The members that it can mean. A student number beside the name is passed over."""
        if same := [each for each in self.members if each.casefold() == name.casefold()]:
            return same
        for each in (name, _LONG_NUMBER.sub("", name), *_LONG_NUMBER.findall(name)):
            if found := {member for key in _keys(each) for member in self._by_key.get(key, ())}:
                return sorted(found)
        return []

    def near(self, name: str) -> list[str]:
        """The members who may be meant, as Ann by Ann Lee. Only the teacher can tell."""
        own = set(_spelt(name))

        def is_near(other: set[str]) -> bool:
            return bool(other) and (other <= own or own <= other)

        return [each for each in self.members if own and is_near(set(_spelt(each)))]

    def choose(self, candidates: Sequence[str]) -> str:
        """The first that is a member's name, or else the first that can be anybody's."""
        names = [_tidy(each) for each in candidates if words_of(each) != self._title]
        bare = [_tidy(_NO_NAME.sub(" ", each)) for each in names]
        known = (each for each in (*names, *bare) if each and self.matches(each))
        return next(known, "") or next(filter(None, bare), "")


def identify(
    found: Iterable[Signature], roster: Roster, chosen: Mapping[str, str]
) -> dict[Signature, tuple[str, list[str]]]:
    """For each, its name in the files, and who it can be: a member, a newcomer, or several.

    Spellings of one name are one student, unless their ids differ. `chosen` overrules all that.
    """
    by_key: dict[str, str] = {}
    spelling: dict[str, str] = {}
    ids: dict[str, set[str]] = defaultdict(set)
    signatures = sorted(set(found), key=lambda each: (each.name.islower(), each))
    for each in signatures:
        known = next((by_key[key] for key in _keys(each.name) if key in by_key), each.name)
        # Two members may differ by no more than an accent.
        name = known if roster.matches(known) == roster.matches(each.name) else each.name
        by_key |= dict.fromkeys(_keys(each.name), name)
        spelling[each.name] = name
        ids[name] |= {each.id} - {""}
    labels = {
        each: f"{name} {each.id}".strip() if len(ids[name := spelling[each.name]]) > 1 else name
        for each in signatures
    }
    meant = {label: roster.matches(label) for label in labels.values()}
    numbers: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for each, label in labels.items():
        for member in meant[label]:
            numbers[member] |= {tuple(filter(None, [each.id, *_LONG_NUMBER.findall(each.name)]))}

    def members(label: str) -> list[str]:
        if label in chosen:
            return roster.matches(chosen[label]) or [chosen[label]]
        if meant[label][1:] or label in roster.members:
            return meant[label]
        # Of two namesakes, neither can be taken for the one member of that name.
        return [each for each in meant[label] if len(numbers[each] - {()}) < 2] or [label]

    return {each: (label, members(label)) for each, label in labels.items()}


def _tidy(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).strip(" -.,()[]")


def _spelt(name: str) -> list[str]:
    """Unlike a task's name, it keeps its leading zeros."""
    return re.findall(r"[^\W_]+", re.sub(r"['’]", "", folded(name)))


def _keys(name: str) -> list[str]:
    """Canvas runs the family name and the given names together, in that order."""
    words = _spelt(name)
    turned = ("".join(words[at:] + words[:at]) for at in range(len(words)))
    return list(dict.fromkeys(turned))
