"""The changes that annotators make to a database's knowledge and column meanings."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from birdplay.annotation.edits import within_limit
from birdplay.errors import InputError
from birdplay.tasks.additions import Additions
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import KnowledgeEntry, Meaning, parts_of
from birdplay.tasks.knowledge_use import named_in, way_down
from birdplay.tasks.meanings import key_part
from birdplay.tasks.task_file import some
from birdplay.tasks.textfiles import Record

ENTRY_TYPES = ("domain_knowledge", "calculation_knowledge", "value_illustration")
_TEXTS = ("knowledge", "description", "definition", "type")
_SENTENCE, _FIELDS = "column_meaning", "fields_meaning"


class Edit(NamedTuple):
    additions: Additions
    summary: str
    typing: bool = False


def next_id(additions: Additions, own: Database) -> int:
    return max([*additions.knowledge, *(entry.id for entry in own.knowledge)], default=-1) + 1


def add_entry(additions: Additions, own: Database) -> Edit:
    id_ = next_id(additions, own)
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
        why = "An entry is looked up by its name, so it needs one of its own."
        if not (text := " ".join(text.split())):
            raise InputError(why)
        for other in entries.values():
            if other.id != id_ and other.knowledge.casefold().split() == text.casefold().split():
                raise InputError(f"There is an entry “{other.knowledge}” already. {why}")
    entry = entries[id_].model_copy(update={field: text})
    return Edit(_with_entry(additions, own, entry), f"Edited entry {id_}", True)


def toggle_child(additions: Additions, own: Database, id_: int, child: int) -> Edit:
    entries = _entries(additions, own, id_)
    before = entries[id_].builds_on
    children = tuple(each for each in before if each != child)
    if child not in before:
        if way := way_down(child, id_, list(_entries(additions, own, child).values())):
            circle = " → ".join(entries[each].knowledge for each in (id_, *way))
            raise InputError(f"An entry cannot build on itself, as it would by {circle}.")
        children = (*before, child)
    entry = entries[id_].model_copy(update={"children_knowledge": children or (-1,)})
    return Edit(_with_entry(additions, own, entry), f"Changed what entry {id_} builds on")


def likely_children(entry: KnowledgeEntry, knowledge: Sequence[KnowledgeEntry]) -> list[int]:
    """The entries that its definition names, and that it could build on but does not yet."""
    return [
        id_
        for id_ in named_in(entry.definition, knowledge)
        if id_ not in entry.builds_on and not way_down(id_, entry.id, knowledge)
    ]


def remove_entry(additions: Additions, own: Database, id_: int, tasks: Sequence[str]) -> Edit:
    """`tasks` are those that need or hide it."""
    entries = _entries(additions, own, id_)
    above = [f"“{each.knowledge}”" for each in entries.values() if id_ in each.builds_on]
    require_unused(entries[id_], tasks, above)
    kept = {each: entry for each, entry in additions.knowledge.items() if each != id_}
    removed = (*additions.removed, *(each.id for each in own.knowledge if each.id == id_))
    changed = additions.model_copy(update={"knowledge": kept, "removed": removed})
    return Edit(changed, f"Removed entry {id_}")


def require_unused(
    entry: KnowledgeEntry, tasks: Sequence[str], entries: Sequence[str] = ()
) -> None:
    if users := [*entries, *(f"the task {each}" for each in tasks)]:
        needs = "needs" if len(users) == 1 else "need"
        raise InputError(f"“{entry.knowledge}” stays, since {some(users)} {needs} this one.")


def restore_entry(additions: Additions, own: Database, id_: int) -> Edit:
    """Give one of the dataset's own entries its texts back."""
    for entry in (each for each in own.knowledge if each.id == id_):
        for field in _TEXTS:
            additions = write_entry(additions, own, id_, field, getattr(entry, field)).additions
    return Edit(additions, f"Took back the edits of entry {id_}")


def write_field(
    additions: Additions, own: Database, table: str, column: str, path: Sequence[str], text: str
) -> Edit:
    """The meaning of the JSON field at `path`, or with none of the column. All others stay."""
    if "|" in table + column:
        raise InputError("The official file cannot name a column or a table with | in it.")
    key, text = "|".join(map(key_part, (own.name, table, column))), within_limit(text)
    meaning = _written(additions.over(own).meanings.get(key), path, text, of_column=True)
    meanings = additions.meanings | {key: meaning}
    if meaning == own.meanings.get(key, ""):
        del meanings[key]
    changed = additions.model_copy(update={"meanings": meanings})
    return Edit(changed, f"Edited the meaning of {'.'.join((table, column, *path))}", True)


def sentences(meaning: object, path: tuple[str, ...] = ()) -> dict[tuple[str, ...], str]:
    """A column's own, and each JSON field's, by path."""
    sentence, fields = parts_of(meaning)
    found = {path: sentence}
    for name, each in fields.items():
        found |= sentences(each, (*path, name))
    return found


def texts_of(own: Database, body: Record) -> dict[Hashable, object]:
    """All that can be edited apart, in a stored `Additions`."""

    def texts(database: Database) -> Iterator[tuple[Hashable, object]]:
        for entry in database.knowledge:
            yield from (((entry.id, field), getattr(entry, field)) for field in _TEXTS)
            yield from (((entry.id, child), True) for child in entry.builds_on)
        for key, meaning in database.meanings.items():
            yield from (((key, path), text) for path, text in sentences(meaning).items() if text)

    return dict(texts(Additions.model_validate(body).over(own)))


def merged(
    additions: Additions, own: Database, theirs: Database
) -> tuple[Additions, dict[int, int], list[str]]:
    """Take in the entries and meanings that only another team has.

    Also gives our id for each of their entries, and the names of what the teams word differently.
    """
    ours = additions.over(own)
    by_id = {entry.id: entry for entry in own.knowledge}
    by_name = {entry.knowledge.casefold(): entry for entry in ours.knowledge}
    ids, free = {}, next_id(additions, own)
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
    left += [
        f"“{by_id[id_].knowledge}”" for id_ in additions.removed if id_ in ids and id_ in by_id
    ]
    return additions.model_copy(update={"knowledge": knowledge, "meanings": meanings}), ids, left


def _written(was: object, path: Sequence[str], text: str, *, of_column: bool = False) -> Meaning:
    """In the official form, where only a column's fields stand under `fields_meaning`."""
    sentence, fields = parts_of(was)
    if not path:
        sentence = text
    elif inner := _written(fields.get(path[0]), path[1:], text):
        fields[path[0]] = inner
    else:
        fields.pop(path[0], None)
    if not fields:
        return sentence
    own: dict[str, Any] = {_SENTENCE: sentence} if sentence or of_column else {}
    return own | ({_FIELDS: fields} if of_column else fields)


def _entries(additions: Additions, own: Database, wanted: int) -> dict[int, KnowledgeEntry]:
    if wanted not in (entries := {entry.id: entry for entry in additions.over(own).knowledge}):
        raise InputError(f"{own.name} has no knowledge entry {wanted}.")
    return entries


def _with_entry(additions: Additions, own: Database, entry: KnowledgeEntry) -> Additions:
    knowledge = additions.knowledge | {entry.id: entry}
    if entry in own.knowledge:
        del knowledge[entry.id]
    return additions.model_copy(update={"knowledge": knowledge})
