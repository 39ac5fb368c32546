"""Read "More than 30 minutes" as a reading of its own, for a term that stands for a threshold."""

import re

from birdplay.players.agents.hints.phrases import IDLE, bounds, in_digits
from birdplay.players.users.scripted import words
from birdplay.tasks.readings import options
from birdplay.tasks.task import Ambiguity, Reading, Task

_THRESHOLD = re.compile(r"(?is)((?:(?!\b(?:and|or)\b).)+?)\s*[<>]=?\s*\d+(?:\.\d+)?")
_UNIT = re.compile(r"(?<=[\d+]) ?(sec|min|hour|day|week|month|year|percent|%)(?:ond|ute)?s?(?!\w)")


def thresholds(clause: str, task: Task) -> dict[str, Reading]:
    """By term. Empty unless the clause's words fit just one of the figures that have a bound."""
    text = in_digits(clause.casefold())
    text = re.sub(r"\b(?:long|old)er than\b", "more than", text)
    text = re.sub(r"\b(?:short|young)er than\b", "less than", text)
    units = set(_UNIT.findall(text))
    tests, rest = bounds(_UNIT.sub("", text))
    by_figure: dict[str, list[Ambiguity]] = {}
    for term in task.ambiguities:
        found = (_THRESHOLD.fullmatch(each.sql_snippet) for each in options(term, task))
        if figure := next(filter(None, found), None):
            by_figure.setdefault(figure[1], []).append(term)
    fitting = [each for each, own in by_figure.items() if _fits(rest, units, each, own, task)]
    if len(tests) != 1 or len(fitting) != 1:
        return {}
    own = Reading(meaning=clause, sql_snippet=f"{fitting[0]} {tests[0]}")
    return {by_figure[fitting[0]][0].term: own}


def _fits(rest: str, units: set[str], figure: str, terms: list[Ambiguity], task: Task) -> bool:
    """Hours are not taken for minutes, nor "bills over 500" for days."""
    meanings = " ".join(each.meaning for term in terms for each in options(term, task))
    counted_in = set(_UNIT.findall(in_digits(meanings.casefold())))
    names = [figure, *(each.term for each in terms), meanings * (units == counted_in)]
    known = words.stems(" ".join(names))
    said = (each for each in words.split(rest) if each not in IDLE)
    return units <= counted_in and all(words.stem(each) in known for each in said)
