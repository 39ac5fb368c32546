"""The things that can be asked of any request, whatever its subject. `cues.txt` words them."""

import re
from enum import Enum, auto
from pathlib import Path


class Aspect(Enum):
    # Which rows count.
    SCOPE = auto()
    BOUND = auto()
    BLANKS = auto()
    UNMATCHED = auto()
    PERIOD = auto()
    WEEKDAYS = auto()
    TODAY = auto()
    SPELLING = auto()
    # What is worked out.
    FORMULA = auto()
    AGGREGATE = auto()
    FILTER_FIRST = auto()
    DUPLICATES = auto()
    ZERO_DIVISION = auto()
    NEGATIVES = auto()
    UNITS = auto()
    ROUNDING = auto()
    # The result.
    COLUMNS = auto()
    HEADERS = auto()
    FORMAT = auto()
    GRAIN = auto()
    TOTALS = auto()
    ORDER = auto()
    TIES = auto()
    LIMIT = auto()
    # A change to the database.
    CHANGE = auto()
    THE_REST = auto()
    EXTRAS = auto()
    OBJECT = auto()
    EXISTING = auto()
    INPUTS = auto()
    RETURNS = auto()
    ERRORS = auto()
    # A follow-up.
    AS_BEFORE = auto()
    AFRESH = auto()


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


def words_in(*patterns: re.Pattern[str]) -> list[str]:
    text = " ".join(each.pattern for each in patterns)
    return sorted(set(re.findall(r"(?<![\\a-z])[a-z]{3,}", text)))


FEW = r"(?:\w+ ){0,4}"
STRONG, WEAK = 1.0, 0.4


def _read_cues() -> list[tuple[Aspect, float, re.Pattern[str]]]:
    text = Path(__file__).with_name("cues.txt").read_text(encoding="utf-8")
    sections = re.findall(r"^\[(\w+)( hint)?\]\n((?:[^\[\n].*\n)+)", text, re.MULTILINE)
    return [
        (Aspect[name], WEAK if hint else STRONG, any_of(*lines.replace("… ", FEW).splitlines()))
        for name, hint, lines in sections
    ]


_CUES = _read_cues()
VOCABULARY = words_in(*(cue for _, _, cue in _CUES))


def aspects_of(text: str) -> dict[Aspect, float]:
    """How surely the lower-case words ask about each."""
    # An aspect's hints come after what settles it, and so are overwritten.
    found = {aspect: fit for aspect, fit, cue in reversed(_CUES) if cue.search(text)}
    # "In what order?" is then about them, and not about all the rows.
    if STRONG in (found.get(Aspect.INPUTS), found.get(Aspect.TIES)) or re.search(
        rf"column order|(?:order|sequence) {FEW}columns|columns {FEW}{FEW}order", text
    ):
        found.pop(Aspect.ORDER, None)
    if found.get(Aspect.BLANKS) == STRONG and Aspect.INPUTS in found:
        found[Aspect.INPUTS] = WEAK
    return found
