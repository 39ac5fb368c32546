"""Abbreviate what a task says of the schema, and leave its values alone."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy

from birdplay.db import lexer
from birdplay.errors import ModelReplyError
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.morph import labels
from birdplay.morph.changes import Changed
from birdplay.morph.names import prose
from birdplay.morph.names.mapping import Mapping
from birdplay.morph.prompts import prompt
from birdplay.morph.source import Source
from birdplay.tasks import fields
from birdplay.tasks.dataset import Database
from birdplay.tasks.lineage import RULES
from birdplay.tasks.spans import overlap
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import Record, storable

_PATHS = {
    "vague_request": ("amb_user_query",),
    "request": ("query",),
    "evidence": ("evidence",),
    "follow_up": ("follow_up", "query"),
}
Texts = dict[str, Changed]


def _texts_of(record: Record) -> dict[str, str]:
    found = {name: fields.get(record, path) for name, path in _PATHS.items()}
    return {name: text for name, text in found.items() if isinstance(text, str) and text.strip()}


def with_texts(record: Record, texts: Texts) -> Record:
    request = texts.get("vague_request") or texts.get("request")
    record = labels.with_terms(record, request) if request else deepcopy(record)
    for name, changed in texts.items():
        fields.put(record, _PATHS[name], changed.new)
    return record


def with_code_renamed(record: Record, mapping: Mapping, plain: dict[str, set[str]]) -> Record:
    texts = _texts_of(record).items()
    renamed = {name: prose.code_renamed(text, mapping, plain=plain[name]) for name, text in texts}
    return with_texts(record, renamed)


def abbreviate(source: Source, task: Task, mapping: Mapping) -> tuple[Texts, str]:
    """The new texts, and who wrote them. If the model's replies are unusable, the rules do."""
    texts = _texts_of(source.records[task.key])
    spared = list(_values(task, source.database(task)))
    if source.client:
        with suppress(ModelReplyError):
            return _by_model(source, texts, mapping, spared), source.model
    return {name: prose.abbreviated(text, mapping, spared) for name, text in texts.items()}, RULES


def sparing(texts: Texts, mapping: Mapping, plain: dict[str, set[str]]) -> Texts:
    """Without the changes to what is written as code, or is one of the `plain` words."""

    def spared(name: str, text: Changed) -> Changed:
        code = prose.code_renamed(text.old, mapping, plain=plain[name]).edits
        others = (e for e in text.edits if not any(overlap(e[:2], c[:2]) for c in code))
        return Changed(text.old, others)

    return {name: spared(name, text) for name, text in texts.items()}


def _values(task: Task, database: Database) -> Iterator[str]:
    """The gold's strings, and the names by which knowledge is looked up."""
    for number in range(1, task.phase_count + 1):
        for text in task.phase(number).gold:
            tokens = (t for each in lexer.split(text, database.dialect) for t in each.tokens)
            yield from (t[1:-1].replace("''", "'").strip("%") for t in tokens if t[0] == "'")
    yield from (entry.knowledge for entry in database.knowledge if entry.type != "evidence")


def _by_model(source: Source, texts: dict[str, str], mapping: Mapping, spared: list[str]) -> Texts:
    new_names = {each.new for each in mapping.renames}
    new_names |= {name.removesuffix("_id") for name in new_names}

    def checked(old: str, new: object) -> Changed:
        if not isinstance(new, str):
            raise UnusableReplyError(
                f"Reply with one JSON object with the keys {', '.join(texts)}."
            )
        changed = Changed.between(old, storable(new.strip()))
        values = prose.QUOTED.findall(old) + re.findall(r"\d+", old)
        values += [old[start:end] for each in spared for start, end in prose.occurrences(each, old)]
        if lost := next((value for value in values if value not in new), None):
            raise UnusableReplyError(f"{lost} must stay as it is.")
        added = {word.lower() for edit in changed.edits for word in re.findall(r"\w+", edit.text)}
        strange = any(new_names.isdisjoint({word, word.removesuffix("s")}) for word in added)
        if strange or len(new) < len(old) / 3:
            raise UnusableReplyError("Change nothing but the mentions of tables and columns.")
        return changed

    def read(reply: Reply) -> Texts:
        found = next(iter(reply.objects()), {})
        return {name: checked(old, found.get(name)) for name, old in texts.items()}

    listed = "\n".join(dict.fromkeys(f"{each.old}: {each.new}" for each in mapping.renames))
    text = prompt("mentions", names=listed, texts=json.dumps(texts, ensure_ascii=False))
    return source.ask(text, read)
