"""Choose which field of a record, or column of a table, holds the prediction."""

import re
from collections.abc import Sequence
from pathlib import Path

from birdplay.errors import FileError, did_you_mean
from birdplay.llm.reply_text import find_sql
from birdplay.options import SQL_FIELD
from birdplay.runs.pairing import Pair
from birdplay.runs.prediction_file import Prediction, holds_sql, words_of
from birdplay.tasks.task_file import some

_HARNESS = re.compile("predsqls")
_SQL = r"(?:sqls?|query|queries|sqlquery)"
_REPLY = r"(?:response|output|completion|reply|answer|text)s?"
_PREDICTED = rf"(?:model)?(?:pred|predict(?:ed|ion)?|generated|gen|hyp(?:othesis)?)s?{_SQL}?"
_NAMED_PREDICTION = re.compile(rf"{_SQL}?{_PREDICTED}|(?:model|llm){_SQL}")
_NAMED_REPLY = re.compile(rf"(?:raw|full)?(?:model|llm|generated)?(?:{_REPLY}|generation)|raw")
_NAMED_SQL = re.compile(_SQL)
"""BIRD-SQL's and Spider's names for the gold, which people give their predictions too."""
_NAMED_EITHER = re.compile(rf"(?:original|orig|actual|answer|human|annotated)?{_SQL}?")
_NAMED_GOLD = re.compile(
    r"\b(?:gold(?:en|standard)?|gt|answer key|ground(?:truth)?|truth|true|ref(?:erence)?|expected"
    rf"|target|label|sol(?:ution)?|correct|oracle)s?{_SQL}?\d*\b"
)
_NAMED_OTHER = re.compile(
    r"\b(?:prompt|input|evidence|hint|schema|error|reasoning|thought|thinking|preprocess"
    r"|clean up|test cases|snippet|toks|tokens|amb)s?\b"
)
# Mini-Dev corrects some of the gold of dev.json, and no model repeats most of it to the letter.
_SHARE_OF_GOLD = 0.8


def is_usual(name: str) -> bool:
    """Whether people give this name to SQL, predicted or gold."""
    usual = (_NAMED_PREDICTION, _NAMED_REPLY, _NAMED_SQL)
    is_word = len(words_of(name)) < 4 and not any(map(str.isdecimal, name))
    return any(_is(each, name) for each in usual) or (is_word and is_gold(name))


def is_gold(name: str) -> bool:
    return bool(_NAMED_GOLD.search(" ".join(words_of(name))))


def candidates(entries: Sequence[Prediction]) -> list[str]:
    """The fields that could be the prediction, going by the file alone."""
    names = [
        name
        for name in _names(entries)
        if not is_gold(name) and not _NAMED_OTHER.search(" ".join(words_of(name)))
    ]
    with_sql = {name for name in names if _mostly_sql(entries, name)}
    # A model that failed on most tasks still made the predictions.
    named = {name for name in names if _is(_NAMED_PREDICTION, name)}
    if not named & with_sql:
        with_sql |= named
    if all(_is(_NAMED_SQL, name) for name in with_sql):
        replies = {name for name in names if _is(_NAMED_REPLY, name)}
        with_sql |= {name for name in replies if any(map(holds_sql, _texts(entries, name)))}
    return [name for name in names if name in with_sql] or list(filter(is_usual, names))


def chosen_field(
    entries: Sequence[Prediction], pairs: Sequence[Pair], wanted: str | None, path: Path
) -> tuple[str, list[str]]:
    """The field, and what should be said of the choice. It is blank for a form without fields."""
    if not (names := _names(entries)):
        if wanted:
            raise FileError(path, f"it has no named fields, so {SQL_FIELD} does not apply.")
        return "", []
    name = _named(wanted, names, path) if wanted else _inferred(entries, pairs, path)
    if (
        wanted
        and not any(map(holds_sql, _texts(entries, name)))
        and name not in candidates(entries)
    ):
        raise FileError(path, f"{name} holds no SQL.")
    if _is(_HARNESS, name):
        return name, []
    if is_gold(name) or (_repeats_gold(pairs, name) and not _is(_NAMED_PREDICTION, name)):
        return name, [f"What was graded is {name}, which seems to be the gold itself."]
    others = [each for each in candidates(entries) if each != name and not wanted]
    return name, [f"What was graded is {name}, and not {some(others)}."] if others else []


def _named(wanted: str, names: list[str], path: Path) -> str:
    alike = [name for name in names if name == wanted or words_of(name) == words_of(wanted)]
    if not alike:
        advice = did_you_mean(wanted, names) or f" It has: {some(names)}."
        raise FileError(path, f"it has no field {wanted} that could hold SQL.{advice}")
    return wanted if wanted in alike else alike[0]


def _inferred(entries: Sequence[Prediction], pairs: Sequence[Pair], path: Path) -> str:
    found = candidates(entries)
    if official := [name for name in found if _is(_HARNESS, name)]:
        return official[0]
    if any(_is(_NAMED_PREDICTION, name) for name in found):
        found = [n for n in found if not _is(_NAMED_SQL, n) and not _is(_NAMED_REPLY, n)]
    golds = [n for n in found if _is(_NAMED_EITHER, n) and _repeats_gold(pairs, n)]
    # Alone, it is a perfect prediction, unless it stands beside the question as in a task file.
    if len(found) > 1 or any(entry.question for entry in entries):
        found = [name for name in found if name not in golds]
    if not found:
        if gold := [
            *golds,
            *(n for n in _names(entries) if is_gold(n) and _mostly_sql(entries, n)),
        ]:
            problem = (
                f"its only SQL is the gold, in {some(gold)}, so it holds no predictions. "
                f"To grade that all the same, choose it with {SQL_FIELD(gold[0])}."
            )
        else:
            problem = f"no field holds SQL. It has: {some(_names(entries))}."
        raise FileError(path, problem)
    answers = ([find_sql(text).sql for text in _texts(entries, name)] for name in found)
    if len(found) > 1 and len(set(map(tuple, answers))) > 1:
        problem = f"the prediction could be {' or '.join(found)}. Say which, with {SQL_FIELD}."
        raise FileError(path, problem)
    return found[0]


def _is(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.fullmatch("".join(words_of(name))))


def _names(entries: Sequence[Prediction]) -> list[str]:
    return list(dict.fromkeys(name for entry in entries for name in entry.fields))


def _texts(entries: Sequence[Prediction], name: str) -> list[str]:
    return [text for entry in entries for text in entry.fields.get(name, ())]


def _mostly_sql(entries: Sequence[Prediction], name: str) -> bool:
    texts = _texts(entries, name)
    sample = texts[:: len(texts) // 100 + 1]
    return bool(sample) and 2 * sum(map(holds_sql, sample)) >= len(sample)


def _repeats_gold(pairs: Sequence[Pair], name: str) -> bool:
    def bare(texts: Sequence[str]) -> str:
        return "".join("".join(texts).split()).rstrip(";")

    same = [bare(e.fields.get(name, ())) == bare(t.sol_sql) for t, e in pairs if t.sol_sql]
    return bool(same) and sum(same) >= _SHARE_OF_GOLD * len(same)
