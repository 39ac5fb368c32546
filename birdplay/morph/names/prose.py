"""Find where ordinary text speaks of tables and columns, and put the new names there."""

import re
from collections.abc import Iterable, Iterator

from birdplay.morph.changes import Changed, Edit
from birdplay.morph.english import singular
from birdplay.morph.names.mapping import Mapping
from birdplay.morph.names.nouns import is_noun
from birdplay.morph.names.words import words_of
from birdplay.tasks.knowledge import FORMULA
from birdplay.tasks.spans import Span, overlap

QUOTED = re.compile(r"""(?<!\w)'.*?'(?!\w)|"[^"]*"|“[^”]*”|‘.*?’(?!\w)""")
# LaTeX writes an underscore with a backslash.
_NAME = re.compile(r"`(?P<ticked>[^`]+)`|(?<![\\\w])[^\W\d](?:\\_|\w)*")
_CODE_BEFORE = re.compile(r"(?:\w\.|\w\(|\b(?:refers? to|DISTINCT|[Tt]able|[Cc]olumn) )$")
_CODE_AFTER = re.compile(r"\.[^\W\d]|\s*(?:[=<>]|!=|->)|\s+(?:IS|IN|LIKE|BETWEEN|table|column)\b")
_WORD = re.compile(r"(?<![\w'’])[^\W\d_]+(?!\w)")
_COMMANDS = {"list", "name", "state", "order", "rank", "count", "group", "show", "date", "type"}
_GLUE = {"to", "from", "of", "in", "on", "at", "by", "is", "for", "and", "or", "with", "has", "the"}
_LONGEST_PHRASE = 6


def code_renamed(
    text: str, mapping: Mapping, context: str = "", *, plain: Iterable[str] = ()
) -> Changed:
    """Only what is written as code, such as `unit_cost` or `price > 3`, and the `plain` words."""
    return Changed(text, _code_edits(text, mapping, context, set(plain)))


def abbreviated(text: str, mapping: Mapping, spared: Iterable[str]) -> Changed:
    """Everyday mentions too, such as "eye colours", unless they lie within something `spared`."""
    code = list(_code_edits(text, mapping, "", set()))
    kept = [found.span() for found in QUOTED.finditer(text)] + [(e.start, e.end) for e in code]
    kept += [span for phrase in spared for span in occurrences(phrase, text)]
    edits = [e for e in _phrase_edits(text, mapping) if not any(overlap(e[:2], k) for k in kept)]
    return Changed(text, [*code, *edits])


def occurrences(phrase: str, text: str) -> list[Span]:
    pattern = rf"(?i)(?<!\w){re.escape(phrase)}(?:e?s)?(?!\w)"
    return [found.span() for found in re.finditer(pattern, text)] if phrase.strip() else []


def _code_edits(text: str, mapping: Mapping, context: str, plain: set[str]) -> Iterator[Edit]:
    values = [found.span() for found in QUOTED.finditer(text)]
    formulas = [found.span() for found in FORMULA.finditer(text)]
    for found in _NAME.finditer(text):
        start, end = found.span("ticked") if found["ticked"] else found.span()
        name = text[start:end].replace("\\_", "_")
        owner = re.search(r"(\w+)\.$", text[max(0, start - 80) : start])
        table = mapping.table_by_word(name)
        column = mapping.column_by_word(name, owner[1] if owner else "", context, text)
        new = (table or column) if re.match(r"\.\w", text[end : end + 2]) else (column or table)
        if not new:
            continue
        # A formula's \text{…} holds words, and quotes hold values, unless they spell a name.
        spelled = found["ticked"] or not (name.isalpha() and len(words_of(name)) == 1)
        in_formula = any(overlap((start, end), span) for span in formulas)
        after_a_word = re.search(r"[^\W\d] $", text[max(0, start - 2) : start])
        alone = not after_a_word and not re.match(r" [^\W\d]", text[end:])
        as_code = (
            _CODE_BEFORE.search(text[max(0, start - 12) : start])
            or _CODE_AFTER.match(text, end)
            or (in_formula and alone)
        )
        within = next((span for span in values if overlap((start, end), span)), None)
        if within and not (
            spelled
            and within == (start - 1, end + 1)
            and not re.search(r"[=(]\s*$", text[: start - 1])
        ):
            continue
        if (spelled or as_code or name.lower() in plain) and text[end : end + 1] != "(":
            latex = "\\_" in text[start:end] or in_formula
            yield Edit(start, end, new.replace("_", "\\_") if latex else new)


def _phrase_edits(text: str, mapping: Mapping) -> Iterator[Edit]:
    phrases, words = _phrases(mapping), list(_WORD.finditer(text))
    said = [word[0].lower() for word in words]
    at = 0
    while at < len(words):
        for size in range(min(_LONGEST_PHRASE, len(words) - at), 0, -1):
            start, end = words[at].start(), words[at + size - 1].end()
            new = phrases.get(_phrase(said[at : at + size]))
            if (
                new
                and re.fullmatch(r"[\w -]+", text[start:end])
                and not _is_another_use(text, start, end)
                and (size > 1 or is_noun(text, start, end))
            ):
                yield Edit(start, end, new)
                break
        at += size


def _is_another_use(text: str, start: int, end: int) -> bool:
    """A command, as in "Name the…", a function, or a part of a proper name."""
    said, before = text[start:end], text[:start].rstrip()
    opens = not before or before[-1] in ".?!;:" or before.lower().endswith("please")
    if text[end : end + 1] == "(" or (
        said.lower() in _COMMANDS and re.match(r" (the|all|them|down|out)\b", text[end:])
    ):
        return True
    return said.lower() in _COMMANDS if opens else said[0].isupper() and not said.isupper()


def _phrases(mapping: Mapping) -> dict[tuple[str, ...], str]:
    """A key such as `eye_colour_id` is also spoken of without its last word."""
    found: dict[tuple[str, ...], str] = {}
    for each in sorted(mapping.renames, key=lambda each: bool(each.column)):
        if not (words := words_of(each.old)) or _GLUE.issuperset(words):
            continue
        found.setdefault(_phrase(words), each.new)
        if len(words) > 2 and words[-1] == "id":
            found.setdefault(_phrase(words[:-1]), each.new.removesuffix("_id"))
    return found


def _phrase(words: list[str]) -> tuple[str, ...]:
    """Only its last word may be a plural: "items cost" is no mention of `item_cost`."""
    return *words[:-1], singular(words[-1])
