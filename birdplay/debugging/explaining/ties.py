"""Find the ambiguity, the knowledge entry or the evidence that an edit falls in."""

import re
from collections.abc import Sequence

from birdplay.debugging.explaining.phrases import unqualified
from birdplay.debugging.explanation import Tie
from birdplay.debugging.repair.edit import Edit, EditKind, joined
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.knowledge_use import foundations
from birdplay.tasks.spans import Span, find_snippet, overlap, sql_span
from birdplay.tasks.task import Ambiguity, Task

_WORD = re.compile(r"\d+(?:\.\d+)?(?!\w)|\w+")
_COMPARISON = re.compile(r"[<>!]=|<>|[<>=]")
# Any SQL has these, so they tie it to nothing in particular.
_COMMON = re.compile(
    "an?|and|as|asc|by|case|cast|desc|distinct|else|end|float|from|group|having|id|iif|in|inner|"
    "integer|is|join|left|like|limit|not|null|numeric|of|on|or|order|real|select|text|the|then|"
    "when|where|count|sum|avg|min|max|round|0|1"
)
_CONDITION = re.compile(r"\w+\s*(?:[<>=]|\blike\b)")
_LONGEST_QUOTE = 160


def ties_of(edit: Edit, sql: str, task: Task, phase: int, database: Database) -> tuple[Tie, ...]:
    """At most one ambiguity, and one entry or piece of evidence."""
    gold = joined(task.phase(phase).gold)
    ambiguities = _ambiguities(edit, sql, gold, task) if phase == 1 else []
    hidden = [id_ for each in ambiguities for id_ in each.deleted_knowledge]
    named = [*task.phase(phase).knowledge_ids, *(task.deleted_knowledge if phase == 1 else ())]
    needed = {each for id_ in named for each in foundations(id_, database.knowledge)}
    entries = [each for each in database.knowledge if each.id in needed]
    # Evidence is split at semicolons, which may leave the mere end of a formula.
    entries = [
        e
        for e in entries
        if e.type != "evidence" or e.definition.count(")") <= e.definition.count("(")
    ]
    entry = _entry(edit, gold, entries) or next((e for e in entries if e.id in hidden), None)
    ties = [_of_entry(edit, entry, task)] if entry else []
    for each in ambiguities[:1]:
        sentence = f"This falls in the ambiguity “{each.term}”."
        ties.insert(0, Tie(source="ambiguity", name=each.term, sentence=sentence))
    return tuple(ties)


def _ambiguities(edit: Edit, sql: str, gold: str, task: Task) -> list[Ambiguity]:
    """The likeliest first."""

    def is_misread(each: Ambiguity) -> bool:
        """Whether the edit lies in a reading that is not meant, taken word for word."""
        readings = (r.sql_snippet for r in each.readings if not find_snippet(r.sql_snippet, gold))
        return any(overlap(edit.span, find_snippet(r, sql, edit.span[0])) for r in readings)

    def rank(each: Ambiguity) -> tuple[bool, bool, bool, int]:
        is_met = bool(find_snippet(each.sql_snippet, sql))
        return (
            is_met,
            not is_misread(each),
            each not in task.costly_ambiguities,
            len(each.sql_snippet),
        )

    found = (
        e for e in task.ambiguities if overlap(edit.gold_span, sql_span(e, gold)) or is_misread(e)
    )
    return sorted(found, key=rank)


def _entry(edit: Edit, gold: str, entries: Sequence[KnowledgeEntry]) -> KnowledgeEntry | None:
    """The one that has most of the words that change, and then most of those around them."""
    old, new = _words(edit.old), _words(edit.new)
    around = _words(edit.new_context or edit.old_context)
    alias = _alias_after(gold, edit.gold_span)
    is_column = edit.kind is EditKind.COLUMNS and edit.clause == "SELECT"

    def fit(entry: KnowledgeEntry) -> tuple[float, bool, int]:
        # That an entry tests a column is no reason to select it.
        words = _words(_CONDITION.sub("", entry.definition) if is_column else entry.definition)
        # An operator has no words, so there the entry must have those of its condition.
        sides = [side for side in (new - old, old - new) if side] or [around]
        share = max(len(side & words) / (len(side) or 1) for side in sides)
        names = {re.sub(r"\W|_", "", each).casefold() for each in re.split("[()]", entry.knowledge)}
        return share * (share > 0.5), alias in names - {""}, len((around | new) & words)

    best = max(entries, key=fit, default=None) if edit.new or not is_column else None
    return best if best and any(fit(best)[:2]) else None


def _alias_after(gold: str, span: Span | None) -> str:
    """The name that the gold gives to the item in which the span lies, as a formula is named."""
    depth = 0
    for token in re.finditer(
        r'(?i)[(),]|\bas\s+"?(\w+)|\b(?:from|select)\b', gold[span[1] :] if span else ""
    ):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth <= 0 and token[1] and not _COMMON.fullmatch(token[1].lower()):
            return token[1].replace("_", "").casefold()
        if token[0].lower() in ("from", "select") or (token[0] == "," and depth == 0):
            break
    return ""


def _of_entry(edit: Edit, entry: KnowledgeEntry, task: Task) -> Tie:
    if entry.type != "evidence":
        hidden = ", which the task hides" * (entry.id in task.deleted_knowledge)
        sentence = f"It concerns the knowledge entry “{entry.knowledge}”{hidden}."
        return Tie(source="knowledge", name=entry.knowledge, sentence=sentence)
    fact = entry.definition.rstrip(". ")
    quote = fact if len(fact) <= _LONGEST_QUOTE else f"{fact[:_LONGEST_QUOTE]}…"
    whose = " sides with the answer" if _sides_with_answer(edit, fact) else " says"
    return Tie(source="evidence", name=fact, sentence=f"The evidence{whose}: “{quote}”.")


def _sides_with_answer(edit: Edit, fact: str) -> bool:
    """Whether it has the answer's own spelling of what the edit replaces, and not the gold's."""

    def has(sql: str) -> bool:
        bare = re.escape(" ".join(unqualified(sql).split()))
        return bool(re.search(rf"(?<![\w<>]){bare}(?![\w=])", fact))

    if _COMPARISON.fullmatch(edit.old):
        return has(edit.old_context) and not has(edit.new_context)
    return bool(edit.old and edit.new) and has(edit.old) and not has(edit.new)


def _words(text: str) -> set[str]:
    """Names and values, without letter case and underscores: `NoiseFloor` is `noise_floor`."""
    plain = unqualified(text.replace("\\_", "_")).casefold()
    return {word.replace("_", "") for word in _WORD.findall(plain) if not _COMMON.fullmatch(word)}
