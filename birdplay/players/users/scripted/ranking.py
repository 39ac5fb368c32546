"""Weigh how far a question is about each fact. A word that only one fact has counts about 1."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.aspects import STRONG, VOCABULARY, Aspect
from birdplay.players.users.scripted.fact import MENTIONED, NAMED, RELATED, SAID, Fact, Reach
from birdplay.players.users.scripted.question import Form, Question
from birdplay.session.events import Route

# How much a score says that a question is about a fact.
POSSIBLE, SURE, PLAIN, DEFINING = 0.45, 0.9, 1.8, 3.0
NEARLY_AS_LIKELY, AS_LIKELY = 0.55, 0.8
"""As shares of the best score."""

_SINGLED_OUT = 20.0
_DEFINES_THE_NAME = 3.0
_WHOLE_NAME = 0.5
_QUOTED = 1.0
_LABELLED = 1.1

# What a word is worth, against one that is telling.
_SYNONYM = 0.65
_ALSO_AFFIRMED = 0.6
_OF_THE_REQUEST = 0.4
_OF_A_NAME = 0.6
_VAGUE_WORD = 0.25
_NOT_WHAT_IS_MISSING = 0.35
_SHARED = 0.1
_MOST_SHARING = 7
_LEAST_DENIAL = 0.6

# What a strong cue is worth. Some aspects are cued in passing, by questions on other things.
_CUE = 2.6
_CUES = {
    Aspect.SCOPE: 0.65,
    Aspect.AS_BEFORE: 0.8,
    Aspect.FORMULA: 0.8,
    Aspect.CHANGE: 1.4,
    Aspect.BLANKS: 1.0,
    Aspect.UNMATCHED: 1.2,
    Aspect.BOUND: 1.5,
    Aspect.THE_REST: 1.4,
    Aspect.AGGREGATE: 1.3,
    Aspect.UNITS: 1.5,
    Aspect.AFRESH: 1.6,
    Aspect.GRAIN: 1.8,
    Aspect.PERIOD: 1.8,
    Aspect.SPELLING: 2.0,
    Aspect.COLUMNS: 2.0,
    Aspect.TIES: 3.2,
    Aspect.ZERO_DIVISION: 3.6,
}
_HINT = 0.45
_ONLY_DENIES = 0.8
_IN_PASSING = 0.6
_WITHOUT_ITS_ASPECT = 0.3
# Words that could be in a question on nearly anything.
VAGUE = words.stems(
    """measure score value number index level rate type factor data result total name count list
    row line column show include leave only every whole full time first last put keep take come
    go single own figure however whatever anybody everything everybody even add together call end
    down off back turn kind part group fine stay record exclude ignore right correct treat left
    need matter never yet nobody none without many few lot long enough per got itself already
    between under before after assume okay ok rest anyone here now missing blank null empty known
    unknown nothing gave given different able possible based towards altogether appear
    shown entire particular general simply plain real ever though happen
    high low date text code table next apply took metric indicator"""
) | {"0", "1"}


_CUE_WORDS = words.stems(" ".join(VOCABULARY))


class Match(NamedTuple):
    fact: Fact
    score: float
    stems: frozenset[str]
    """The question's telling words that the fact has as its own."""


class Ranker:
    def __init__(self, facts: Sequence[Fact], request: str, tables: str) -> None:
        self._facts = facts
        self._request = words.terms(request)
        self._vague = VAGUE | {e for table in words.stems(tables) for e in words.synonyms_of(table)}
        self._index: dict[str, list[tuple[Fact, float]]] = defaultdict(list)
        subjects, self._affirmed = set(), set()
        for fact in facts:
            for stem, weight in fact.keys.items():
                self._index[stem].append((fact, weight))
                if weight >= RELATED and fact.reach is Reach.SUBJECT:
                    subjects.add((stem, fact.lineage[-1]))
                if weight >= SAID and not fact.is_negative and fact.reach is Reach.SUBJECT:
                    self._affirmed.add(stem)
        self._spread = Counter(stem for stem, _ in subjects)
        named = (each for each in facts if each.names or each.route is Route.AMB)
        self._roots = {e: words.roots(" . ".join([e.subject, *e.names])) for e in named}
        self._freeing = set(filter(_frees_a_column, facts))
        self._cued = {
            aspect: [each for each in facts if aspect in each.aspects and _needs_no_link(each)]
            for aspect in Aspect
        }

    def familiarity(self, question: Question) -> float:
        """The share of its words that belong to the task's world, or to asking about any task."""
        own = {each for each in question.stems - VAGUE if not each[0].isdigit()}
        own = own or set(question.stems & self._request)
        known = (
            any(words.kindred(each, self._index)) or each in self._request or each in _CUE_WORDS
            for each in own
        )
        return (
            sum(known) / len(own)
            if own
            else float(bool(question.aspects or (question.claims and question.stems)))
        )

    def telling(self, question: Question) -> frozenset[str]:
        """Its stems, without those that any question on this request might have."""
        return question.stems - self._vague - self._request - _CUE_WORDS

    def ranked(self, question: Question) -> list[Match]:
        """The likeliest first. A fact that nothing points to is left out."""
        links: dict[Fact, dict[str, float]] = defaultdict(dict)
        own: dict[Fact, set[str]] = defaultdict(set)
        for stem in sorted(question.stems):
            is_telling = stem not in self._vague and stem not in self._request
            for key in words.kindred(stem, self._index):
                for fact, weight in self._index[key]:
                    # To deny the wrong thing misleads, so a denial needs the very word.
                    if key == stem or not fact.is_negative:
                        worth = weight * self._worth(stem, key, fact, question)
                        links[fact][stem] = max(worth, links[fact].get(stem, 0.0))
                        if is_telling and weight >= MENTIONED:
                            own[fact].add(stem)
        telling = {each for each in self.telling(question) if not each[0].isdigit()}
        telling = {each for each in telling if self._spread[each] <= _MOST_SHARING}
        # Most of a database's facts share nothing with a question, and would all score 0.
        roots = words.roots(" . ".join([question.text, *question.phrases]))
        reached = {fact for fact, its in self._roots.items() if not its or its & roots}
        reached.update(links, *(self._cued[aspect] for aspect in question.aspects))
        found = []
        for fact in filter(reached.__contains__, self._facts):
            if not (frees := fact in self._freeing) or own[fact] & telling:
                link = sum(links[fact].values())
                score = self._score(question, fact, link, is_told=bool(own[fact]))
                if score and (not frees or score >= _LEAST_DENIAL):
                    found.append(Match(fact, score, frozenset(own[fact])))
        return sorted(found, key=lambda each: -each.score)

    def _worth(self, stem: str, key: str, fact: Fact, question: Question) -> float:
        worth = (1 if stem == key else _SYNONYM) / (1 + _SHARED * max(0, self._spread[key] - 1))
        if fact.reach is Reach.BOTH and Aspect.BLANKS in fact.aspects:
            if stem in question.missing and stem not in VAGUE:
                is_a_key = fact.subject.endswith(" id") and fact.keys[key] == NAMED
                is_plain = stem in self._vague and not is_a_key
                return max(worth, _SYNONYM) * (_OF_THE_REQUEST if is_plain else 1)
            worth *= _NOT_WHAT_IS_MISSING
        if stem[0].isdigit() and fact.aspects == {Aspect.BOUND}:
            return 2 * worth
        if stem in self._vague or key in self._vague:
            worth *= _VAGUE_WORD
        elif stem in self._request:
            worth *= _OF_A_NAME if key in words.stems(" ".join(fact.names)) else _OF_THE_REQUEST
        return worth * (_ALSO_AFFIRMED if fact.is_negative and stem in self._affirmed else 1)

    def _score(self, question: Question, fact: Fact, link: float, *, is_told: bool) -> float:
        """`is_told` is whether a telling word is among those that link the two."""
        fit = max((question.aspects.get(each, 0.0) for each in fact.aspects), default=0.0)
        cues = (_CUES.get(e, _CUE) for e in fact.aspects if fit and question.aspects.get(e) == fit)
        cue = max(cues, default=0.0)
        cue = cue if fit == STRONG else min(cue / 2, _HINT)
        if fact.reach is Reach.ASPECT:
            score = cue + link * (0.7 if fit else _WITHOUT_ITS_ASPECT)
        elif fact.reach is Reach.BOTH:
            score = link * (1 + 0.5 * fit if fit else _WITHOUT_ITS_ASPECT) + cue * min(1.0, link)
            score *= _ONLY_DENIES if fact.is_negative else 1
            score *= _WITHOUT_ITS_ASPECT if question.wants_a_definition and fit < STRONG else 1
        else:
            # A question that proposes something repeats the request's words in passing.
            is_named = any(words.stems(e) - VAGUE & question.stems for e in fact.names)
            link *= 1 if is_told or is_named or question.form is Form.OPEN else _IN_PASSING
            score = link * (1 + 0.2 * fit) + cue * min(1.0, link + 0.35 * (not fact.is_negative))
        is_offered = fact in self._freeing and question.stems & words.stems(fact.subject)
        if is_offered and question.is_on(Aspect.COLUMNS):
            score /= 2
        score += max((self._of_name(question, fact, name) for name in fact.names), default=0.0)
        if singles_out(question, fact) and not question.claims:
            score += _SINGLED_OUT
        elif not fact.is_negative and fact.names:
            phrases = [each for each in map(words.stems, question.phrases) if each - self._vague]
            worth = _QUOTED if question.claims else _DEFINES_THE_NAME
            score += worth * any(each <= words.stems(fact.subject) for each in phrases)
        return score * (_LABELLED if fact.route is Route.AMB else 1.0)

    def _of_name(self, question: Question, fact: Fact, name: str) -> float:
        if not (parts := words.stems(name)):
            return 0.0
        asked = words.unified(question.stems, parts)
        weights = {each: _VAGUE_WORD if each in self._vague else 1.0 for each in parts}
        share = sum(weights[each] for each in sorted(parts & asked)) / sum(sorted(weights.values()))
        is_whole = words.has_phrase(question.text, name)
        share *= is_whole or bool(parts & asked - self._vague)
        # "Too many" points to "take too many", though neither word alone says anything.
        pairs = map(" ".join, pairwise(words.split(name)))
        if not parts - self._vague and any(f" {e} " in f" {question.text} " for e in pairs):
            share = 1.0
        is_open = question.form is Form.OPEN
        if fact.is_negative:
            return _DEFINES_THE_NAME * is_whole * question.wants_a_definition * is_open
        # An open question of nothing but the name's words can only ask what they mean.
        defines = question.wants_a_definition or (is_open and asked - VAGUE <= parts)
        whole = _WHOLE_NAME * is_whole * (3 if fact.is_secret and defines else 1)
        return whole + _DEFINES_THE_NAME * share**2 * defines * (1 if is_open else 0.5)


def _needs_no_link(fact: Fact) -> bool:
    """Whether a question on its aspect gives it a score even if they share no word."""
    return fact.reach is Reach.ASPECT or (fact.reach is Reach.SUBJECT and not fact.is_negative)


def _frees_a_column(fact: Fact) -> bool:
    return fact.is_denial and Aspect.SCOPE in fact.aspects


def is_asked_for(question: Question, fact: Fact) -> bool:
    """Whether the question is on the fact's aspect, in words that are never said in passing."""
    firm = (each for each in fact.aspects if _CUES.get(each, _CUE) >= _CUE)
    return fact.reach is Reach.ASPECT and question.is_on(*firm)


def singles_out(question: Question, fact: Fact) -> bool:
    """Whether it asks what that very name means."""
    names = [fact.subject, *fact.names] if fact.names or fact.route is Route.AMB else []
    for name in (" ".join(words.split(each)) for each in names):
        if name == question.text or (question.wants_a_definition and name in question.phrases):
            return True
    return False
