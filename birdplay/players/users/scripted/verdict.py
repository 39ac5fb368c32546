"""The words that open a reply: yes or no, or the option that was chosen."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from birdplay.players.users.scripted import rules, words
from birdplay.players.users.scripted.aspects import Aspect, any_of
from birdplay.players.users.scripted.fact import NAMED, Fact, Reach
from birdplay.players.users.scripted.question import NEGATION, Claim, Question, Stance
from birdplay.players.users.scripted.ranking import NEARLY_AS_LIKELY, Match

_THE_OTHER_WAY = any_of(rules.EVERYTHING.pattern, "only|just|enough|leave|not")
_EQUATES = any_of("you mean|means|same as|that is|i assume|right$|correct$|yes$")
_MOST_WORDS = 20
"""A longer claim mostly has several parts, of which a rule sees only one."""
_LACKING = Aspect.BLANKS, Aspect.UNMATCHED
_NAME = re.compile(r"[A-Z][a-z]+(?:[ -][A-Z][a-z]+)+")


def verdict(question: Question, facts: Sequence[Fact], reply: str, plain: Collection[str]) -> str:
    """Blank if it is not certain.

    `facts` are those that the question is about. `plain` are stems that any option may have.
    """
    claims = question.claims
    if any(len(each.text.split()) > _MOST_WORDS for each in claims):
        return ""
    # That a site's name plays no part says nothing of a site that has no turbines.
    if facts[0].is_denial and question.is_on(*_LACKING) and facts[0].aspects.isdisjoint(_LACKING):
        return ""
    first = re.split(r"\bor\b", question.typed)[0].rstrip()
    if len(claims) == 2 and not first.endswith(",") and _is_one_proposal(claims):
        claims = (Claim(f"{claims[0].text} {claims[1].text}", claims[0].setting),)
    if len(claims) == 1:
        holds = _holds(claims[0], facts)
        if holds is None and len(question.claims) == 1:
            holds = _repeats(question, facts[0]) or _is_said(claims[0], reply, plain) or None
        return {True: "Yes.", False: "No.", None: ""}[holds]
    if len(claims) != 2 or (chosen := _choice(claims, facts, reply, plain)) is None:
        return ""
    return ("The former.", "The latter.")[chosen]


def deciding(ranked: Sequence[Match], said: Sequence[Fact]) -> list[Fact]:
    """The facts whose rules may speak: the best, and the near ones that the reply puts in words.

    A denial speaks only if nothing that the gold does is nearly as likely.
    """
    best = ranked[0]
    if best.fact.is_negative:
        near = (e for e in ranked if e.score >= NEARLY_AS_LIKELY * best.score)
        is_unsure = any(
            e.stems if e.fact.reach is Reach.SUBJECT else e.fact.reach is Reach.ASPECT
            for e in near
            if not e.fact.is_negative
        )
        return [replace(best.fact, rule=None) if is_unsure and best.fact.is_denial else best.fact]
    if best.fact.reach is not Reach.SUBJECT:
        return [best.fact]
    family = {e for fact in said for e in (fact, *fact.rests_on)}
    voiced = (
        each.fact
        for each in ranked
        if each.fact.reach is not Reach.BOTH and not each.fact.is_negative
        if each.stems or not best.stems
    )
    # "Even if it was refunded" agrees with a status that makes no difference.
    affirmed = {stem for stem, is_so in words.stances(said[0].text).items() if is_so}
    agreeing = (
        each.fact
        for each in ranked
        if each.fact.is_negative and each.fact.reach is Reach.SUBJECT and each.stems
        if best.stems == each.stems <= affirmed and each.fact.keys[min(each.stems)] >= NAMED
    )
    return [best.fact, *(e for e in voiced if not family.isdisjoint(e.lineage)), *agreeing]


def _is_one_proposal(claims: Sequence[Claim]) -> bool:
    """As in "do charity or plan clients count?", where the two share a verb."""
    stances = {each.stance("read") for each in claims}
    is_contrast = any(each.has(_THE_OTHER_WAY) or words.numbers(each.text) for each in claims)
    return None in stances and bool(stances & {Stance.IN, Stance.OUT}) and not is_contrast


def _holds(claim: Claim, facts: Sequence[Fact]) -> bool | None:
    found = {fact.rule(claim) for fact in facts if fact.rule} - {None}
    return found.pop() if len(found) == 1 else None


def _repeats(question: Question, fact: Fact) -> bool:
    """For "the same rounding as before?"."""
    claim = question.claims[0]
    is_plain = claim.stance("read") in (None, Stance.ONLY) and not claim.has(NEGATION)
    return fact.is_unchanged and question.is_on(Aspect.AS_BEFORE) and is_plain


def _is_said(claim: Claim, reply: str, plain: Collection[str]) -> bool:
    """For "by reaching them, you mean email?", where the reply affirms each telling word."""
    telling = words.terms(claim.text).difference(plain)
    is_plain = claim.has(_EQUATES) and not claim.has(NEGATION) and not claim.stance("read")
    return is_plain and bool(telling) and all(map(words.stances(reply).get, telling))


def _choice(
    claims: Sequence[Claim], facts: Sequence[Fact], reply: str, plain: Collection[str]
) -> int | None:
    held = [_holds(each, facts) for each in claims]
    if held.count(True) == 1:
        # In "does a trial, or a gift, count?" the first part is no option, but half of a subject.
        is_a_subject = held == [None, True] and not claims[0].has(_THE_OTHER_WAY)
        return None if is_a_subject and claims[1].stance("read") is Stance.IN else held.index(True)
    is_about_amounts = any(words.numbers(each.text) for each in claims)
    if (
        set(held) == {False, None}
        and claims[held.index(None)].has(_THE_OTHER_WAY)
        and not is_about_amounts
    ):
        return held.index(None)
    if set(held) != {None} or any(each.has(NEGATION) for each in claims):
        return None
    first, second = (words.terms(each.text).difference(plain) for each in claims)
    options = first - second, second - first
    numbers = [{each for each in option if each[0].isdigit()} for option in options]
    if all(numbers):
        told = [not each.isdisjoint(words.terms(reply)) for each in numbers]
        is_plain = not NEGATION.search(reply.lower().partition(". ")[0])
        return told.index(True) if told.count(True) == 1 and is_plain else None
    if any(each.stance("read") for each in claims) or facts[0].is_negative:
        return None
    # A name such as "Offshore-Ready Technician" affirms none of its words.
    said = words.stances(_NAME.sub("", re.split(r"(?<=[.!]) ", reply)[0]))
    shares = [sum(bool(said.get(e)) for e in option) / (len(option) or 1) for option in options]
    denied = [any(said.get(each) is False for each in option) for option in options]
    best = shares.index(max(shares))
    is_clear = shares[best] == 1 or (shares[best] > 0 and denied[1 - best])
    return best if is_clear and all(options) and not shares[1 - best] and not denied[best] else None
