"""Say whether a claim is so. A wrong yes or no misleads, so each rule gives None when in doubt."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.aspects import any_of
from birdplay.players.users.scripted.fact import Rule
from birdplay.players.users.scripted.question import NEGATION, Claim, Stance

EVERYTHING = any_of("all|every|everything|everyone|everybody|both|whole|entire|together")
_WANTS = any_of("want|need|should|shall|like|must|have to|matter|preference|preferred|is there")
_DOES_WITHOUT = any_of("ok|okay|fine|alright|enough|leave|keep|skip|only|just|stay|any order|raw")
_ON_THE_LINE = any_of("exactly|sharp|right (?:on|at)|equal to|inclusive")
_OFFERS = any_of("too|as well|also|besides?|next to|alongside|add|extra")
_SHOWS = any_of(r"shown?|display\w*|see|add|columns?|listed")
_OF_THE_COLUMN = any_of("include (?:the|their|its)|become|set|^is (?:every|all)\\w*")
_EXTRAS = any_of(r"back ?up|copy|archiv\w+|log|preview|dry run|index|list|report|notif\w+")
_UNTOUCHED = any_of("untouched|unchanged|alone|as (?:they are|it is)")
_HIGH_FIRST = any_of(r"descending|desc|(?:high|larg|bigg|long|great)est|most")
_LOW_FIRST = any_of(r"ascending|asc|(?:low|small|short|few)est|least")
_ALPHABETICAL = any_of(r"alphabetical\w*|a to z")


def counted(action: str, *, counts: bool) -> Rule:
    """For rows that are all in, or all out."""

    def rule(claim: Claim) -> bool | None:
        if claim.has(any_of("become|set")):
            return None
        return {Stance.IN: counts, Stance.OUT: not counts, None: None}.get(claim.stance(action))

    return rule


def indifferent(action: str) -> Rule:
    """For something that has no bearing on which rows count."""

    def rule(claim: Claim) -> bool | None:
        if claim.has(_OF_THE_COLUMN) or (claim.has(_SHOWS) and claim.has(_OFFERS)):
            return None
        if stance := claim.stance(action):
            return stance is Stance.IN
        return True if claim.has(EVERYTHING) and not claim.has(NEGATION) else None

    return rule


def all_time(claim: Claim) -> bool | None:
    if claim.has(NEGATION) or claim.numbers:
        return None
    return claim.has(EVERYTHING) or (False if claim.stance("read") is Stance.ONLY else None)


def untouched(changed: Collection[str]) -> Rule:
    """`changed` are the stems that name what is changed."""

    def rule(claim: Claim) -> bool | None:
        is_clear = claim.stems.isdisjoint(changed) and not claim.has(NEGATION)
        return True if is_clear and claim.has(_UNTOUCHED) else None

    return rule


def standing_for(meant: Collection[str], others: Collection[str]) -> Rule:
    """For "is the uptime the Calendar Availability?", which ends on a knowledge entry's name."""

    def rule(claim: Claim) -> bool | None:
        if claim.has(NEGATION) or claim.stance("read"):
            return None
        ends = [
            any(
                f" {claim.text}".endswith(" ".join(["", *words.split(name)]) + s)
                for name in names
                for s in ("", "s")
            )
            for names in (meant, others)
        ]
        return ends[0] if ends[0] != ends[1] else None

    return rule


def irrelevant(claim: Claim) -> bool | None:
    """For an amount, where "is it counted?" may ask about its rows or about its sum."""
    return False if claim.stance("read") is Stance.MATTERS else None


def among(action: str, values: Mapping[str, str], kept: Collection[str]) -> Rule:
    """`values` are all that a column holds, each with what people call it."""
    called = {value: words.stems(f"{value} {gloss}") for value, gloss in values.items()}
    uses = Counter(each for stems in called.values() for each in stems)
    own = {value: {e for e in stems if uses[e] == 1} for value, stems in called.items()}

    def rule(claim: Claim) -> bool | None:
        # In "does a trial count as a member?" it is only the trial that is in question.
        said = words.stems(re.sub(r"\bcount(?:s|ed)? (?:as|towards) .*", "", claim.whole))
        named = {value for value, stems in own.items() if stems & said}
        # A mere synonym is enough to doubt that a row counts, but not to say that it does.
        barred = (value for value in own if value not in kept)
        named |= {value for value in barred if any(any(words.kindred(e, said)) for e in own[value])}
        if named and words.has_phrase(claim.text, f"as {min(named)}"):
            return None  # It is on how the value is spelt.
        stance, inside = claim.stance(action), {each in kept for each in named}
        if len(inside) != 1 or NEGATION.search(claim.whole):
            return None
        if stance is Stance.ONLY:
            return named == set(kept)
        return counted(action, counts=inside.pop())(claim)

    return rule


def bounded(action: str, bound: Collection[float], *, inclusive: bool) -> Rule:
    def rule(claim: Claim) -> bool | None:
        is_on_it = _ON_THE_LINE.search(claim.whole) and claim.numbers <= set(bound)
        return counted(action, counts=inclusive)(claim) if is_on_it else None

    return rule


def numbered(number: float) -> Rule:
    def rule(claim: Claim) -> bool | None:
        said = words.numbers(claim.text)
        return (
            number in said
            if len(said) == 1 and not claim.has(NEGATION) and "too" not in claim.text.split()
            else None
        )

    return rule


def unwanted(claim: Claim) -> bool | None:
    """For something that the gold does not do, such as sorting."""
    is_offer = claim.has(_WANTS) and not claim.has(_DOES_WITHOUT) and not claim.has(EVERYTHING)
    return False if is_offer and not claim.has(NEGATION) else None


def no_extras(claim: Claim) -> bool | None:
    return unwanted(claim) if claim.has(_EXTRAS) else None


def shown(others: Collection[str]) -> Rule:
    """`others` are stems that name only what is not in the result."""

    def rule(claim: Claim) -> bool | None:
        offers = claim.has(_OFFERS) and not claim.stems.isdisjoint(others)
        return False if offers and not claim.has(NEGATION) else None

    return rule


def sorted_by(others: Collection[str], *, is_text: bool, descending: bool) -> Rule:
    """`others` are stems that name only the columns that it is not sorted by."""

    def rule(claim: Claim) -> bool | None:
        high, low, by_name = map(claim.has, (_HIGH_FIRST, _LOW_FIRST, _ALPHABETICAL))
        if high + low + by_name != 1 or claim.has(NEGATION) or claim.has(any_of("last|bottom")):
            return None
        if by_name != is_text:
            return False if by_name else None
        return high == descending if claim.stems.isdisjoint(others) else None

    return rule
