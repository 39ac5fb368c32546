"""Tell a noun, which may name a table or a column, from another word that is spelled like it.

In doubt it is no noun: a mention that keeps its words costs less than a sentence that is lost.
"""

import re

from birdplay.morph.english import can_be_verb, is_modifier, singular

_DETERMINERS = """a an the each every any all no some these those my our your his her its their
    whose what many much same other first last total average most least top per"""
_PREPOSITIONS = "of in on at by for from with without about into among between than as"
_BEFORE_A_NOUN = frozenset(f"{_DETERMINERS} {_PREPOSITIONS} has have had".split())
_BEFORE_A_VERB = frozenset(
    """i we you he she they it who people not never ever also still please can cannot could will
    would shall should may might must""".split()  # noqa: SIM905
)
_AUXILIARY = re.compile(r"\b(?:do|does|did|can|could|will|would|should|must)(?:n['’]t)?\b")
_OBJECT = re.compile(
    r" (?:[$€£]?\d|(?:the|an?|their|them|its?|his|her|him|me|us|our|my|your|each|every|all|this|"
    r"these|those|more|less|most|least|over|under|at least|at most|down|out|up)\b)"
)
_CLAUSE_END = re.compile(r"(?: (?:in|on|at|for|from|to|with))?\s*(?:[,.?!;:]|$)")
_IDIOMS = re.compile(
    r"(?i)\b(?:(?:in|alphabetical|\w+scending|chronological|numerical|reverse|any) order"
    r"|(?:number|count|percentage|part|kind|sort) of|in (?:total|case|fact|full|place|terms)"
    r"|on average|t(?:ake[sn]?|ook|aking) place|to date|at (?:a|the same) time|many times"
    r"|as a result|with respect|on behalf|by means)\b"
)


def is_noun(text: str, start: int, end: int) -> bool:
    """Of the one word that stands there."""
    said, after = text[start:end].lower(), text[end:].lower()
    clause = re.split(r"[,.?!;:(]", text[:start].lower())[-1]
    earlier, previous = ["", "", *clause.split()][-2:]
    if clause.endswith("-") or re.match(r"-\w", after) or _is_in_an_idiom(text, start, end):
        return False
    leads_to_a_noun = previous in _BEFORE_A_NOUN or bool(
        re.search(r"(?:est|['’]s|s['’])$", previous)
    )
    if is_modifier(word := singular(said)):
        return leads_to_a_noun and bool(re.match(r" of\b|\s*(?:[,.?!;:]|$)", after))
    if leads_to_a_noun or not can_be_verb(word):
        return True
    is_plain = said == word
    is_relative = previous in ("that", "which") and earlier not in ("", *_PREPOSITIONS.split())
    return not (
        previous in _BEFORE_A_VERB
        or re.search(r"n['’]t$|['’](?:ll|d)$", previous)
        or is_relative
        or _OBJECT.match(after)
        or (is_plain and (previous == "to" or singular(previous) != previous))
        or (is_plain and _AUXILIARY.search(clause) and _CLAUSE_END.match(after))
    )


def _is_in_an_idiom(text: str, start: int, end: int) -> bool:
    return any(each.start() <= start and end <= each.end() for each in _IDIOMS.finditer(text))
