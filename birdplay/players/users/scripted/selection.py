"""Choose the facts of a reply: the likeliest, and whatever else the question plainly touches."""

from collections.abc import Collection, Iterator, Sequence

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.aspects import Aspect
from birdplay.players.users.scripted.fact import GOLD, SAID, Fact, Reach
from birdplay.players.users.scripted.question import Form, Question
from birdplay.players.users.scripted.ranking import (
    AS_LIKELY,
    DEFINING,
    NEARLY_AS_LIKELY,
    PLAIN,
    POSSIBLE,
    Match,
    is_asked_for,
)
from birdplay.session.events import Route

_MOST_FACTS = 3
_NAMES_A_COLUMN = 0.7
_MOSTLY_SAID = 0.6
_UNRIVALLED, _BEYOND_DOUBT = 1.2, 5.0
_IN_PASSING = {Aspect.SCOPE, Aspect.FORMULA, Aspect.CHANGE, Aspect.AS_BEFORE}


def chosen(question: Question, ranked: Sequence[Match], telling: Collection[str]) -> list[Fact]:
    """`telling` are those of the question's stems that not just any question would have."""
    best = _best(ranked)
    facts, reached = _in_own_words(best, question), set(best.stems)
    for match in sorted(ranked, key=lambda each: not is_asked_for(question, each.fact)):
        if len(facts) < _MOST_FACTS and match is not best and _adds(match, best, facts, question):
            facts = joined(facts, _in_own_words(match, question))
            reached |= match.stems
    is_left = bool(_unsaid(set(telling) - reached, facts)) and question.form is not Form.OPEN
    if is_left and len(facts) == 1:  # The knowledge behind a term may have what the term lacks.
        facts = joined(facts, [e for e in facts[0].rests_on if e.subject != facts[0].subject][:1])
    closing = set(filter(question.is_on, _left_open(best, facts, is_left=is_left)))
    return joined(facts, [e.fact for e in ranked if e.fact.is_general and e.fact.aspects & closing])


def _left_open(best: Match, facts: Sequence[Fact], *, is_left: bool) -> Iterator[Aspect]:
    """The aspects on which the general answer should follow. `is_left` is of a word unanswered."""
    fact = best.fact
    is_loose = not best.stems and not any(each.is_negative for each in facts)
    if fact.reach is Reach.SUBJECT:
        yield from [Aspect.SCOPE] * (is_left and is_loose and best.score < PLAIN)
        yield from [Aspect.FORMULA] * (is_left and not fact.is_negative)
        yield from [Aspect.PERIOD] * (is_loose and not fact.secret)
    elif is_loose and fact.reach is Reach.ASPECT and fact.aspects == {Aspect.BLANKS}:
        yield Aspect.BLANKS


def is_doubtful(question: Question, ranked: Sequence[Match]) -> bool:
    """Whether the best fact is too weak, or has too near a rival, to be said without a warning."""
    best = ranked[0]
    is_named = any(words.has_phrase(question.text, name) for name in best.fact.names)
    if is_asked_for(question, best.fact) or best.score >= (DEFINING if is_named else _BEYOND_DOUBT):
        return False
    topic = best.fact.secret or best.fact.lineage[-1]
    rivals = (e.score for e in ranked if (e.fact.secret or e.fact.lineage[-1]) is not topic)
    return best.score < _UNRIVALLED or next(rivals, 0.0) > NEARLY_AS_LIKELY * best.score


def joined(facts: Sequence[Fact], more: Sequence[Fact]) -> list[Fact]:
    """One question buys one critical ambiguity, and nothing is said twice."""
    found = list(facts)
    for fact in more:
        secrets = {each.secret for each in (*found, fact)} - {None}
        own, said = words.terms(fact.text), words.terms(" ".join(each.text for each in found))
        if len(secrets) < 2 and len(own & said) <= _MOSTLY_SAID * len(own):
            found.append(fact)
    return found[:_MOST_FACTS]


def _best(ranked: Sequence[Match]) -> Match:
    best = ranked[0]
    if best.fact.is_general:  # It is the last word, if something in particular is nearly as likely.
        near = (e for e in ranked if e.score >= AS_LIKELY * best.score and not e.fact.is_general)
        if best.fact.aspects == {Aspect.PERIOD}:
            near = (e for e in ranked if Aspect.PERIOD in e.fact.aspects and not e.fact.is_general)
        best = next(near, best)
    # A term that only names a hidden one gives way to it, if that has what the question asks.
    named = (e for e in best.fact.rests_on if words.has_phrase(best.fact.text, e.subject))
    hidden = {each.secret for each in named} - {None, best.fact.secret}
    deeper = (e for e in ranked if e.fact.secret in hidden)
    return next((e for e in deeper if _has(e.fact, _unsaid(e.stems, [best.fact]))), best)


def _adds(match: Match, best: Match, facts: Sequence[Fact], question: Question) -> bool:
    """Whether a further fact is worth saying after the `facts` that the best one led to."""
    fact, share, unsaid = match.fact, match.score / best.score, _unsaid(match.stems, facts)
    new = fact.aspects.difference(*(each.aspects for each in (best.fact, *facts)))
    is_asked = fact.reach is Reach.ASPECT and question.is_on(*new - _IN_PASSING)
    if is_asked and is_asked_for(question, fact):
        return True
    if fact.is_general:
        return share >= (1 if best.stems else AS_LIKELY)
    is_on_a_subject = best.fact.reach is Reach.SUBJECT and not best.fact.is_negative
    if fact.is_denial:
        named = sum(fact.keys.get(each, 0.0) for each in sorted(unsaid - best.stems))
        if best.fact.aspects == {Aspect.COLUMNS}:
            return share >= AS_LIKELY  # "The emergencies too" may be rows, and not a column.
        is_on_a_subject &= bool(question.claims)  # Otherwise its value is mostly an example.
        return is_on_a_subject and fact.reach is Reach.SUBJECT and named >= _NAMES_A_COLUMN
    if best.fact.aspects == {Aspect.THE_REST} and fact.reach is Reach.SUBJECT:
        return (
            Aspect.SCOPE in fact.aspects
            and not any(Aspect.SCOPE in e.aspects for e in facts)
            and match.score >= POSSIBLE / 2
        )
    if not is_on_a_subject:
        is_rival = (fact.reach is Reach.SUBJECT or bool(new)) and match.score >= POSSIBLE
        if best.fact.is_denial:
            is_rival &= bool(match.stems) or is_asked or not question.is_on(Aspect.SCOPE)
            return is_rival and share >= NEARLY_AS_LIKELY
        return is_rival and share >= (
            NEARLY_AS_LIKELY if is_asked or best.fact.is_general else AS_LIKELY
        )
    family = {*best.fact.lineage, *(each for told in facts for each in told.rests_on)}
    if family.isdisjoint(fact.lineage):
        is_new = is_asked or bool(unsaid - best.stems) or question.is_on(*new - {Aspect.SCOPE})
        return share >= (NEARLY_AS_LIKELY if is_new else AS_LIKELY)
    if fact.reach is Reach.ASPECT and fact.aspects == {Aspect.BOUND}:
        is_said = any("exactly" in each.text.lower() for each in facts)
        return question.is_on(Aspect.BOUND) and not is_said
    return is_asked or (fact.reach is Reach.SUBJECT and _has(fact, unsaid))


def _in_own_words(match: Match, question: Question) -> list[Fact]:
    """The user's own words for it, and then the detail, if they leave it out."""
    fact = match.fact
    spoken = [each for each in fact.lineage if each.answers]
    own = [each for each in spoken if each.answers[0].source != GOLD]
    if not own:
        return spoken[:2][::-1]
    lead = next((each for each in own if each.route is Route.AMB), own[0])
    facts = [lead]
    is_on_its_part = Aspect.FORMULA in question.aspects and not question.wants_a_definition
    if lead is fact and lead.route is Route.LOC and own[1:] and is_on_its_part:
        facts.append(own[1])  # The entry that builds on it says what part it plays.
    if own[0].subject != lead.subject and (
        own[0] is fact or _has(own[0], _unsaid(match.stems, facts))
    ):
        facts.append(own[0])
    if fact in own or not fact.answers:
        return facts
    is_finer = fact.reach is not Reach.SUBJECT and Aspect.LIMIT not in fact.aspects
    is_finer &= lead.reach is not Reach.ASPECT or fact.reach is Reach.BOTH
    return [*facts, fact] if is_finer or _has(fact, _unsaid(match.stems, facts)) else facts


def _unsaid(stems: Collection[str], facts: Sequence[Fact]) -> set[str]:
    said = words.terms(" ".join(each.text for each in facts))
    return {each for each in stems if not any(words.kindred(each, said))}


def _has(fact: Fact, stems: Collection[str]) -> bool:
    """Whether one of the stems is in its text, or names something that its text speaks of."""
    own = words.terms(fact.text) | {each for each, weight in fact.keys.items() if weight >= SAID}
    return bool(fact.answers) and any(any(words.kindred(each, own)) for each in stems)
