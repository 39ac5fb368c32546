"""Make predictions of bare texts and of records, whichever file they came from."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from birdplay.runs.prediction_file import Prediction, PredictionFile, only_count, words_of
from birdplay.runs.sql_field import is_usual
from birdplay.tasks.textfiles import Record

BIRD_SEPARATOR = "----- bird -----"
# The first of each that a file has is taken.
_IDS = (
    *("instanceid", "questionid", "qid", "taskid", "queryid", "exampleid", "sampleid", "id"),
    *("itemid", "questionno", "questionnumber", "uid", "task"),
)
_COUNTERS = (
    *("questionidx", "questionindex", "idx", "sqlidx", "index", "position", "row", "number"),
    *("no", "nr", "#", "unnamed0", ""),
)
_DATABASES = ("selecteddatabase", "dbid", "databaseid", "dbname", "databasename", "database", "db")
_QUESTIONS = ("question", "nlq", "utterance", "nl", "request")
_LIKE_AN_ID = {"id", "idx", "index", "key", "number", "num", "no", "nr", "#", "question", "query"}
_NOTHING = {"", "none", "null", "nan", "n/a", "#n/a", "na"}
_AFTER_TAB = re.compile(r"\t[ \t]*(?!(?:asc|desc|end|null)\b)([^\W\d][\w.-]*)\s*\Z", re.IGNORECASE)
_UNFINISHED = re.compile(r"(?:[\n,=<>(+*/-]|\b(?:from|join|by|as|and|or))\s*\Z", re.IGNORECASE)
_MOST_DEPTH = 2


def is_known(name: str) -> bool:
    """Whether a file of predictions usually has a field of this name."""
    known = (*_IDS, *_COUNTERS, *_DATABASES, *_QUESTIONS)
    return bool(_plain(name)) and (_plain(name) in known or is_usual(name))


def is_id(name: str) -> bool:
    return _plain(name) in _IDS


def of_text(value: Any, line: int) -> Prediction:
    """A word after a last tab is the database, unless the SQL needs it."""
    if not isinstance(value, str):
        return Prediction(_texts(value), line=line)
    sql, _, database = value.partition(BIRD_SEPARATOR)
    after = None if database else _AFTER_TAB.search(sql)
    if after and not _UNFINISHED.search(sql[: after.start()]):
        sql, database = sql[: after.start()], after[1]
    return Prediction(_texts(sql), database=database.strip(), line=line)


def of_records(records: Sequence[tuple[int, Record]], unit: str) -> PredictionFile:
    """An empty record is a gap."""
    spelled: dict[str, str] = {}
    rows = [
        (line, {spelled.setdefault(_plain(n), n.strip()): value for n, value in _flat(record)})
        for line, record in records
    ]

    def first(names: Sequence[str]) -> str | None:
        present = (spelled[name] for name in names if name in spelled)
        return next((n for n in present if any(_word(row.get(n)) for _, row in rows)), None)

    if len(rows) > 1 and len({_word(row.get(spelled.get("task", ""))) for _, row in rows}) == 1:
        spelled.pop("task", None)  # It names the benchmark.
    key, database, question = first((*_IDS, *_COUNTERS)), first(_DATABASES), first(_QUESTIONS)
    others = [n for n in spelled.values() if n != key and _LIKE_AN_ID & {*words_of(n)[-1:]}]
    entries = []
    for line, row in rows:
        keys = {name: _word(row.get(name)) for name in others}
        named = [
            _word(row.pop(n, None)) if n is not None else "" for n in (key, database, question)
        ]
        fields = {name: _texts(value) for name, value in row.items()}
        is_gap = not any(named) and not any(fields.values())
        entries.append(Prediction((), named[0], named[1], named[2], line, fields, is_gap, keys))
    if key is not None and is_id(key):
        return PredictionFile(entries, "id", unit)
    return numbered(entries, unit)


def numbered(entries: list[Prediction], unit: str) -> PredictionFile:
    """For keys that may be ids or positions."""
    if only_count([each.key for each in entries if not each.is_gap]):
        return PredictionFile([replace(e, key="") for e in entries if not e.is_gap], None, unit)
    return PredictionFile(entries, None, unit)


def distinct(names: Sequence[str]) -> list[str]:
    """A table's names, with a number after each repeat. An unnamed first column stays so."""
    seen: Counter[str] = Counter()
    found = []
    for place, given in enumerate(names, 1):
        name = given if _plain(given) or place == 1 else f"column {place}"
        seen[_plain(name)] += 1
        found.append(name if seen[_plain(name)] == 1 else f"{name} ({seen[_plain(name)]})")
    return found


def _plain(name: str) -> str:
    return "".join(words_of(name))


def _flat(record: Record, depth: int = 0) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        is_chat = name in ("messages", "choices") and isinstance(value, list) and bool(value)
        if is_chat and isinstance(reply := value[-1 if name == "messages" else 0], dict):
            yield from ((f"{name}.{inner}", each) for inner, each in _flat(reply))
        elif isinstance(value, dict) and depth < _MOST_DEPTH:
            yield from ((f"{name}.{inner}", each) for inner, each in _flat(value, depth + 1))
        else:
            yield name, value


def _word(value: Any) -> str:
    """A spreadsheet, or pandas, makes 7.0 of the id 7."""
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    return re.sub(r"\A(\d+)[.,]0+\Z", r"\1", text)


def _texts(value: Any) -> tuple[str, ...]:
    if isinstance(value, str) and re.fullmatch(r"""\[(['"].*['"])?\]""", value, re.DOTALL):
        try:
            value = ast.literal_eval(value)  # A list, as pandas writes one into a cell.
        except (ValueError, SyntaxError, RecursionError):
            return (value,)
    texts = [each for each in (value if isinstance(value, list) else [value]) if type(each) is str]
    bare = (text.partition(BIRD_SEPARATOR)[0].strip() for text in texts)
    return tuple(text for text in bare if text.lower() not in _NOTHING)
