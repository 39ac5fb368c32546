"""The changes that annotators make to a database's knowledge and column meanings."""

from collections.abc import Collection
from typing import NamedTuple

from birdplay.annotation.edits import within_limit
from birdplay.errors import InputError
from birdplay.tasks.additions import Additions
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import KnowledgeEntry, Meaning
from birdplay.tasks.knowledge_use import foundations
from birdplay.tasks.meanings import key_part

ENTRY_TYPES = ("domain_knowledge", "calculation_knowledge", "value_illustration")
_TEXTS = ("knowledge", "description", "definition", "type")


class Edit(NamedTuple):
    additions: Additions
    summary: str
    typing: bool = False


def next_id(database: Database) -> int:
    return max((entry.id for entry in database.knowledge), default=-1) + 1


def add_entry(additions: Additions, own: Database) -> Edit:
    id_ = next_id(additions.over(own))
    entry = KnowledgeEntry(
        id=id_, knowledge=f"Entry {id_}", type=ENTRY_TYPES[0], children_knowledge=(-1,)
    )
    return Edit(_with_entry(additions, own, entry), f"Added entry {id_}")


def write_entry(additions: Additions, own: Database, id_: int, field: str, text: str) -> Edit:
    entries = _entries(additions, own, id_)
    if field not in _TEXTS:
        raise InputError(f"A knowledge entry has no text {field}.")
    text = within_limit(text)
    if field == "knowledge":
        taken = {entry.knowledge.casefold() for entry in entries.values() if entry.id != id_}
        if not (text := text.strip()) or text.casefold() in taken:
            raise InputError("An entry is looked up by its name, so it needs one of its own.")
    entry = entries[id_].model_copy(update={field: text})
    return Edit(_with_entry(additions, own, entry), f"Edited entry {id_}", True)


def toggle_child(additions: Additions, own: Database, id_: int, child: int) -> Edit:
    entries = _entries(additions, own, id_)
    before = entries[id_].builds_on
    children = tuple(each for each in before if each != child)
    if child not in before:
        if child not in entries or id_ in foundations(child, list(entries.values())):
            raise InputError("An entry cannot build on itself, even by way of others.")
        children = (*before, child)
    entry = entries[id_].model_copy(update={"children_knowledge": children or (-1,)})
    return Edit(_with_entry(additions, own, entry), f"Changed what entry {id_} builds on")


def remove_entry(additions: Additions, own: Database, id_: int, named: Collection[int]) -> Edit:
    """A dataset's own entry only gets its wording back. `named` are the ids that tasks use."""
    entries = _entries(additions, own, id_).values()
    is_new = all(entry.id != id_ for entry in own.knowledge)
    if is_new and (id_ in named or any(id_ in entry.builds_on for entry in entries)):
        raise InputError("A task or another entry needs this one, so it stays.")
    kept = {each: entry for each, entry in additions.knowledge.items() if each != id_}
    return Edit(additions.model_copy(update={"knowledge": kept}), f"Removed entry {id_}")


def write_meaning(additions: Additions, own: Database, table: str, column: str, text: str) -> Edit:
    """The meanings of a JSON column's fields stay."""
    if "|" in table + column:
        raise InputError("The official file cannot name a column or a table with | in it.")
    key, text = "|".join(map(key_part, (own.name, table, column))), within_limit(text)
    was = additions.over(own).meanings.get(key)
    meaning: Meaning = {**was, "column_meaning": text} if isinstance(was, dict) else text
    meanings = additions.meanings | {key: meaning}
    if meaning == own.meanings.get(key, ""):
        del meanings[key]
    changed = additions.model_copy(update={"meanings": meanings})
    return Edit(changed, f"Edited the meaning of {table}.{column}", True)


def merged(
    additions: Additions, own: Database, theirs: Database
) -> tuple[Additions, dict[int, int], list[str]]:
    """Take in the entries and meanings that only another team has.

    Also gives our id for each of their entries, and the names of what the teams word differently.
    """
    ours = additions.over(own)
    by_id = {entry.id: entry for entry in own.knowledge}
    by_name = {entry.knowledge.casefold(): entry for entry in ours.knowledge}
    ids, free = {}, next_id(ours)
    for entry in theirs.knowledge:
        if known := by_id.get(entry.id) or by_name.get(entry.knowledge.casefold()):
            ids[entry.id] = known.id
        else:
            ids[entry.id], free = free, free + 1
    knowledge, meanings, left = dict(additions.knowledge), dict(additions.meanings), []
    for entry in theirs.knowledge:
        children = tuple(ids.get(each, each) for each in entry.children_knowledge)
        entry = entry.model_copy(update={"id": ids[entry.id], "children_knowledge": children})
        if entry != by_id.get(entry.id) and knowledge.setdefault(entry.id, entry) != entry:
            left.append(f"“{entry.knowledge}”")
    for key, meaning in theirs.meanings.items():
        if meaning != own.meanings.get(key) and meanings.setdefault(key, meaning) != meaning:
            left.append(key.partition("|")[2].replace("|", "."))
    return Additions(knowledge=knowledge, meanings=meanings), ids, left


def _entries(additions: Additions, own: Database, wanted: int) -> dict[int, KnowledgeEntry]:
    if wanted not in (entries := {entry.id: entry for entry in additions.over(own).knowledge}):
        raise InputError(f"{own.name} has no knowledge entry {wanted}.")
    return entries


def _with_entry(additions: Additions, own: Database, entry: KnowledgeEntry) -> Additions:
    knowledge = additions.knowledge | {entry.id: entry}
    if entry in own.knowledge:
        del knowledge[entry.id]
    return additions.model_copy(update={"knowledge": knowledge})
